//! Which pieces a scheduled run must look at. The rest are read, and never validated.

use jiff::Timestamp;
use rayon::prelude::*;

use super::Failure;
use super::workspace::Workspace;
use crate::history::{DeliveryRecord, History};
use crate::piece::{self, Piece};
use crate::plan::Review;
use crate::problem::{Findings, Problem};
use crate::send::{Names, has_work};

/// The pieces that are due and unfinished, earliest first, and those that cannot be understood.
pub async fn due(
    workspace: &Workspace,
    history: &History,
    names: &Names<'_>,
    general: &mut Findings,
) -> Result<Vec<Review>, Failure> {
    let Workspace { brand, catalog } = workspace;
    if brand.config.paused {
        general.notices.push(Problem::new(
            "la marca está en pausa, y no sale nada",
            "Quita «pausa» de publicar.yaml para reanudar.",
        ));
        return Ok(Vec::new());
    }
    let now = history.clock.now();
    let read = catalog.entries().par_iter().map(|entry| (entry, piece::read(entry, &brand.config)));
    let mut pieces: Vec<_> =
        read.filter(|(_, (piece, found))| needs_attention(piece.as_ref(), found, &[], now)).collect();

    let ids: Vec<_> = pieces.iter().map(|(entry, _)| names.recorded(&entry.id)).collect();
    let latest = history.latest(&ids).await?;
    pieces.retain(|(entry, (piece, found))| {
        let own = latest.get(names.recorded(&entry.id)).filter(|_| names.clash(&entry.id).is_none());
        needs_attention(piece.as_ref(), found, own.map_or(&[], Vec::as_slice), now)
    });
    // A doubt about a piece that this run leaves alone is still somebody's to settle.
    for doubt in history.doubts().await? {
        let (id, channel) = (names.current(&doubt.id.piece), &doubt.id.channel);
        if !pieces.iter().any(|(entry, _)| entry.id == id) && !history.is_busy(&doubt.id.piece).await? {
            let fix = format!("Mira qué hacer con «publicar historial {id}».");
            general.notices.push(Problem::new(format!("el historial tiene «{id}» en duda"), fix).on(channel));
        }
    }
    let first_time =
        |piece: &Piece| piece.variants.iter().filter_map(|it| Some(it.content.scheduled.as_ref()?.value)).min();
    pieces.sort_by_key(|(_, (piece, _))| piece.as_ref().and_then(first_time));
    Ok(pieces.into_par_iter().map(|(entry, (piece, found))| Review::of(&entry.id, piece, found, brand)).collect())
}

fn needs_attention(piece: Option<&Piece>, found: &Findings, latest: &[DeliveryRecord], now: Timestamp) -> bool {
    let Some(piece) = piece else { return true };
    if found.problems.is_empty() {
        return piece.approved.value && has_work(piece, latest, now);
    }
    // A mistake may hide the approval or the time, so only what is plainly not due is passed over.
    let status = &piece.approved.place;
    let is_draft = !piece.approved.value && !status.span.is_empty() && !found.has_problem_on(status);
    let is_settled = |variant: &piece::Variant| {
        let is_finished = latest.iter().any(|it| it.id.channel == variant.channel && it.is_finished());
        is_finished || variant.content.scheduled.as_ref().is_some_and(|it| it.value > now)
    };
    let is_all_sent = !latest.is_empty() && latest.iter().all(DeliveryRecord::is_finished);
    !(is_draft || piece.variants.iter().all(is_settled) && (is_all_sent || !piece.variants.is_empty()))
}
