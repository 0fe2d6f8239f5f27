//! Putting a run's pieces before the guard, all of them before any is sent.

use super::{Conclusion, Move, Names, Orders, Past, PieceOutcome, Ruling, Timing, judge};
use crate::channel::Recovery;
use crate::history::{Error, History, State};
use crate::plan::{Brand, Review};
use crate::problem::{Findings, Problem};

/// A piece after the guard.
pub struct Judged {
    pub review: Review,
    pub ruling: Ruling,
    pub outcome: PieceOutcome,
}

/// A `preview` writes nothing.
pub async fn screen(
    brand: &Brand,
    history: &History,
    names: &Names<'_>,
    reviews: Vec<Review>,
    orders: &Orders,
    preview: bool,
) -> Result<Vec<Judged>, Error> {
    let mut judged = Vec::new();
    for mut review in reviews {
        let past = match names.clash(&review.id) {
            Some(clash) => {
                review.findings.problems.push(clash);
                Past { piece: review.id.clone(), ..Past::default() }
            }
            None => Past::find(history, names, &review).await?,
        };
        let mut ruling = judge(&review, &past, orders, brand, history.clock.now());
        let mut outcome = PieceOutcome::judged(&review, &past, &ruling);
        // A real run learns it when it takes the lock, unless it stops before that.
        let is_stopped = ruling.is_refused() && orders.timing == Timing::Scheduled;
        if (is_stopped || preview && ruling.acts()) && history.is_busy(&past.piece).await? {
            (outcome.conclusion, outcome.findings) = (Conclusion::Busy, Findings::default());
            ruling.withhold();
        }
        let is_stuck = |&(index, _): &(usize, Move)| {
            let delivery = &review.deliveries[index];
            let is_doubtful = past.on(&delivery.channel.name).is_some_and(|it| it.state == State::Doubtful);
            is_doubtful && delivery.steps.iter().all(|step| step.recovery() == Recovery::NONE)
        };
        // Only a person can settle it, so the real run is certain to end in doubt.
        if preview && ruling.acts() && ruling.moves.iter().any(is_stuck) {
            outcome.conclusion = Conclusion::Doubtful;
        }
        if !preview {
            past.remember(history, names, &review).await?;
        }
        judged.push(Judged { review, ruling, outcome });
    }
    // Pieces that are named together are validated together.
    let culprit = judged.iter().find(|it| it.ruling.is_refused() || it.outcome.conclusion == Conclusion::Held);
    if let Some(culprit) = culprit.map(|it| it.review.id.clone()).filter(|_| orders.timing != Timing::Scheduled) {
        for Judged { ruling, outcome, .. } in judged.iter_mut().filter(|it| it.ruling.acts()) {
            ruling.withhold();
            outcome.conclusion = Conclusion::Refused;
            let message = format!("no sale porque va con «{culprit}», que no puede salir");
            outcome.findings.notices.push(Problem::new(message, "Arregla aquella, o envía esta sola."));
        }
    }
    Ok(judged)
}
