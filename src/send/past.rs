//! What the history knows of a piece, under whichever id it was first sent.

use std::collections::HashMap;

use crate::history::{DeliveryRecord, Error, History, StepRecord};
use crate::plan::{Delivery, Review};
use crate::problem::Problem;

/// Maps the ids of today's files to the ids in the history.
pub struct Names<'a> {
    /// The original id of each renamed piece, and of each [`edition`] that a run has seen.
    originals: HashMap<String, String>,
    /// The other way, for the renamed pieces that still have a file.
    heirs: HashMap<String, String>,
    exists: &'a dyn Fn(&str) -> bool,
}

impl<'a> Names<'a> {
    /// `exists` says whether a piece with an id has a file.
    pub async fn load(history: &History, exists: &'a dyn Fn(&str) -> bool) -> Result<Self, Error> {
        let originals = history.renames().await?;
        let heirs = originals
            .iter()
            .filter(|(id, _)| exists(id))
            .map(|(id, original)| (original.clone(), id.clone()))
            .collect();
        Ok(Self { originals, heirs, exists })
    }

    pub fn recorded<'n>(&'n self, id: &'n str) -> &'n str {
        self.originals.get(id).map_or(id, String::as_str)
    }

    /// The id that a piece of the history has today.
    pub fn current<'n>(&'n self, recorded: &'n str) -> &'n str {
        self.heirs.get(recorded).map_or(recorded, String::as_str)
    }

    /// A file cannot take the id under which a renamed piece keeps its rows.
    pub fn clash(&self, id: &str) -> Option<Problem> {
        let heir = self.heirs.get(id).filter(|_| (self.exists)(id))?;
        let message = format!("«{id}» es el nombre anterior de «{heir}», y su historial es de aquella");
        Some(Problem::new(message, "Dale a esta pieza otro nombre."))
    }
}

#[derive(Default)]
pub struct Past {
    /// The id of the piece's rows.
    pub piece: String,
    /// Each channel's latest repeat.
    pub deliveries: Vec<DeliveryRecord>,
    /// A piece whose file is gone and that sent only some of this one's variants, or was edited into it.
    pub lookalike: Option<String>,
    /// By channel, for those that are not finished.
    pub steps: HashMap<String, Vec<StepRecord>>,
}

impl Past {
    /// Also recognises a renamed piece: the same content under an id whose file is gone.
    pub async fn find(history: &History, names: &Names<'_>, review: &Review) -> Result<Self, Error> {
        let mut past = Self::load(history, names.recorded(&review.id)).await?;
        if past.deliveries.iter().any(DeliveryRecord::has_begun) {
            return Ok(past);
        }
        let is_gone = |piece: &str| !(names.exists)(names.current(piece));
        // A corrected piece, or a new one written over a sent one's file: only a person knows.
        past.lookalike =
            review.deliveries.iter().filter_map(|it| names.originals.get(&edition(it))).find(|it| is_gone(it)).cloned();
        let contents: Vec<_> = review.deliveries.iter().map(|it| (it.channel.name.as_str(), &*it.content)).collect();
        let twins = history.with_content(&contents).await?;
        for twin in twins.into_iter().filter(|twin| is_gone(twin)) {
            let theirs = Self::load(history, &twin).await?;
            if theirs.edited(review).next().is_none() {
                return Ok(theirs);
            }
            past.lookalike = Some(twin);
        }
        Ok(past)
    }

    /// Records a new name, so that the piece stays sent when it is later edited, and an edit, so
    /// that it is held when it is later renamed.
    pub async fn remember(&self, history: &History, names: &Names<'_>, review: &Review) -> Result<(), Error> {
        let name = (self.piece != names.recorded(&review.id)).then(|| review.id.clone());
        let editions = self.edited(review).map(edition).filter(|it| !names.originals.contains_key(it));
        for alias in name.into_iter().chain(editions).filter(|_| review.plan().is_some()) {
            history.record_rename(&alias, &self.piece).await?;
        }
        Ok(())
    }

    /// The variants that began to go with other content.
    fn edited<'r>(&self, review: &'r Review) -> impl Iterator<Item = &'r Delivery> {
        review.deliveries.iter().filter(|delivery| {
            self.on(&delivery.channel.name).is_some_and(|it| it.has_begun() && it.content != delivery.content)
        })
    }

    /// For a piece that may have no file any more.
    pub async fn named(history: &History, names: &Names<'_>, id: &str, review: Option<&Review>) -> Result<Self, Error> {
        match review {
            Some(review) => Self::find(history, names, review).await,
            None => Self::load(history, names.recorded(id)).await,
        }
    }

    pub async fn load(history: &History, piece: &str) -> Result<Self, Error> {
        let deliveries = history.latest(&[piece]).await?.remove(piece).unwrap_or_default();
        let mut steps = HashMap::new();
        for delivery in deliveries.iter().filter(|it| !it.is_finished()) {
            steps.insert(delivery.id.channel.clone(), history.steps(&delivery.id).await?);
        }
        Ok(Self { piece: piece.to_owned(), deliveries, lookalike: None, steps })
    }

    pub fn on(&self, channel: &str) -> Option<&DeliveryRecord> {
        self.deliveries.iter().find(|it| it.id.channel == channel)
    }
}

/// A name for a variant's content, with a slash so that no file can have it.
fn edition(delivery: &Delivery) -> String {
    format!("{}/{}", delivery.channel.name, delivery.content)
}
