//! A piece and the brand's channels into a [`Plan`], or every problem at once.
//!
//! It reads the files that the piece names and nothing else: no network, clock or history.

mod brand;
mod cards;
mod compose;
mod content;
mod delivery;
mod limits;

use std::ops::Deref;

pub use brand::Brand;
pub use delivery::Delivery;

use crate::digest::Digest;
use crate::piece::{self, Entry, Piece};
use crate::problem::{Findings, Problem};

/// A piece as each channel would get it, with all that is wrong with it.
pub struct Review {
    pub id: String,
    /// `None` if the file could not be read at all.
    pub piece: Option<Piece>,
    pub deliveries: Vec<Delivery>,
    pub findings: Findings,
}

/// A review without problems: the only thing that can be sent.
#[derive(Clone, Copy)]
pub struct Plan<'a>(&'a Review);

impl Deref for Plan<'_> {
    type Target = Review;

    fn deref(&self) -> &Review {
        self.0
    }
}

impl Review {
    pub fn read(entry: &Entry, brand: &Brand) -> Self {
        let (piece, findings) = piece::read(entry, &brand.config);
        Self::of(&entry.id, piece, findings, brand)
    }

    /// Reviews a piece that is already read; `findings` are the reader's.
    pub fn of(id: &str, piece: Option<Piece>, mut findings: Findings, brand: &Brand) -> Self {
        let deliveries = piece.as_ref().map(|piece| compose::deliveries(piece, brand, &mut findings));
        Self { id: id.to_owned(), piece, deliveries: deliveries.unwrap_or_default(), findings }
    }

    pub fn plan(&self) -> Option<Plan<'_>> {
        (self.piece.is_some() && self.findings.problems.is_empty()).then_some(Plan(self))
    }

    /// What `aprobar` seals: the id, and each channel with its content.
    pub fn seal(&self) -> String {
        let mut contents: Vec<_> = self.deliveries.iter().map(|it| (&it.channel.name, &it.content)).collect();
        contents.sort();
        let mut digest = Digest::default();
        digest.field("pieza", &self.id);
        for (channel, content) in contents {
            digest.field(channel, content.as_bytes());
        }
        digest.finish()
    }

    /// Why the piece may not go out, if it is not approved.
    pub fn unapproved(&self, requires_seal: bool) -> Option<Problem> {
        let piece = self.piece.as_ref()?;
        let approve = format!("«publicar aprobar {}»", self.id);
        let status = &piece.approved.place;
        let problem = |message: &str, fix: String| Some(Problem::new(message, fix).at(status));
        match &piece.seal {
            // A mistyped `estado` is refused already, and is no draft.
            _ if !status.span.is_empty() && self.findings.has_problem_on(status) => None,
            _ if !piece.approved.value && requires_seal => {
                problem("la pieza es un borrador", format!("Apruébala con {approve}."))
            }
            _ if !piece.approved.value => {
                problem("la pieza es un borrador", format!("Apruébala con {approve}, o escribe «estado: aprobada»."))
            }
            None if requires_seal => {
                problem("esta marca solo publica piezas selladas", format!("Séllala con {approve}."))
            }
            // The content of a piece with problems is incomplete, and says nothing about the seal.
            Some(seal) if self.plan().is_some() && seal.value.digest != self.seal() => problem(
                "la pieza cambió de contenido o de nombre después de aprobarse, y vuelve a ser un borrador",
                format!("Revísala y repite {approve}."),
            ),
            _ => None,
        }
    }

    /// Keeps only the mail, addressed to one inbox and under keys of its own.
    pub fn rehearse(&mut self, address: &str) {
        self.deliveries.retain(|it| it.post.mailing.is_some() && !it.channel.profile().local);
        self.deliveries.iter_mut().for_each(|delivery| delivery.rehearse(address));
    }
}
