//! A run: it takes each piece's lock, asks the guard again under it, and sends the channels side by
//! side. On each channel the pieces go in the order in which they were given.

use std::cell::RefCell;
use std::collections::HashMap;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::clerk::Clerk;
use super::courier::Courier;
use super::ledger::Ledger;
use super::outcome::pending;
use super::{
    Activity, ChannelOutcome, Conclusion, Judged, Move, Orders, Past, PieceOutcome, Ruling, Sessions, Watcher, judge,
};
use crate::channel::{Meter, Step};
use crate::history::{DeliveryRecord, Error, History, State, StepRecord, StepState};
use crate::media::Data;
use crate::plan::{Brand, Delivery, Plan};
use crate::problem::{Findings, Problem};

/// Enough for a slow channel not to hold the others back, and few enough to share with other runs.
const PIECES_AT_ONCE: usize = 8;

pub struct Run<'a> {
    pub brand: &'a Brand,
    pub history: &'a History,
    pub watcher: &'a dyn Watcher,
    /// Who is running it, for the history.
    pub actor: &'a str,
    /// Once cancelled nothing new starts, and what is in flight is still recorded.
    pub stop: CancellationToken,
    pub sessions: Sessions<'a>,
    lost: RefCell<Option<Error>>,
}

/// A piece that this run holds, with a place in the queue of each channel that it will use.
struct Admitted<'p> {
    plan: Plan<'p>,
    past: Past,
    moves: Vec<(usize, Move)>,
    turns: Vec<Turn>,
}

/// Comes when the piece before drops its `done`.
struct Turn {
    before: Option<oneshot::Receiver<()>>,
    done: oneshot::Sender<()>,
}

impl<'a> Run<'a> {
    pub fn new(
        brand: &'a Brand,
        history: &'a History,
        watcher: &'a dyn Watcher,
        actor: &'a str,
        stop: CancellationToken,
    ) -> Self {
        Self { brand, history, watcher, actor, stop, sessions: Sessions::new(brand), lost: None.into() }
    }

    /// Why the history stopped answering, if it did.
    pub fn lost(&self) -> Option<Error> {
        self.lost.borrow().clone()
    }

    pub(super) fn lose_history(&self, error: Error) {
        self.lost.borrow_mut().get_or_insert(error);
        self.stop.cancel();
    }

    /// Sends what the guard let through, and brings each piece's outcome up to date.
    pub async fn send(&'a self, judged: &mut [Judged], orders: &Orders) {
        let going = judged.iter_mut().filter(|it| it.ruling.acts());
        let going: Vec<_> = going.filter_map(|it| Some((it.review.plan()?, &it.ruling, &mut it.outcome))).collect();
        // A lone piece's lock goes with the run, and that saves a commit.
        let unlocks = going.len() > 1;
        let queues = RefCell::new(HashMap::new());
        let admissions = stream::iter(going).then(async |(plan, foreseen, outcome)| {
            let admitted;
            (*outcome, admitted) = self.admit(plan, foreseen, orders, &queues).await.unwrap_or_else(|error| {
                self.lose_history(error);
                (not_started(plan), None)
            });
            (admitted, outcome)
        });
        let sends = admissions.for_each_concurrent(PIECES_AT_ONCE, async |(admitted, outcome)| {
            let Some(admitted) = admitted else { return };
            let piece = admitted.past.piece.clone();
            self.send_piece(admitted, outcome).await;
            if unlocks && self.lost().is_none() {
                self.history.unlock(&piece).await.unwrap_or_else(|error| self.lose_history(error));
            }
        });
        sends.await;
        self.sessions.close().await;
    }

    async fn admit<'p>(
        &self,
        plan: Plan<'p>,
        foreseen: &Ruling,
        orders: &Orders,
        queues: &RefCell<HashMap<String, oneshot::Receiver<()>>>,
    ) -> Result<(PieceOutcome, Option<Admitted<'p>>), Error> {
        if self.stop.is_cancelled() {
            return Ok((not_started(plan), None));
        }
        let busy = || (PieceOutcome::bare(&plan.id, Conclusion::Busy, Findings::default()), None);
        let piece = &foreseen.piece;
        if !self.history.lock(piece).await? {
            return Ok(busy());
        }
        let past = Past::load(self.history, piece).await?;
        let ruling = judge(&plan, &past, orders, self.brand, self.history.clock.now());
        let mut outcome = PieceOutcome::judged(&plan, &past, &ruling);
        // If another run finished in between, "otra vez" must not come to mean one more repeat.
        let is_foreseen = ruling.moves.iter().all(|it| !it.1.acts() || foreseen.moves.contains(it));
        if !ruling.acts() || !is_foreseen {
            self.history.unlock(piece).await?;
            return Ok(if is_foreseen { (outcome, None) } else { busy() });
        }
        self.enrol(plan, &past, &ruling, &mut outcome).await?;

        let mut queues = queues.borrow_mut();
        let turn = |&(index, _): &(usize, Move)| {
            let (done, next) = oneshot::channel();
            Turn { before: queues.insert(plan.deliveries[index].channel.name.clone(), next), done }
        };
        let turns = ruling.moves.iter().filter(|(_, it)| it.acts()).map(turn).collect();
        Ok((outcome, Some(Admitted { plan, past, moves: ruling.moves, turns })))
    }

    /// A first send records all the piece's variants as pending, and a repeat the selected ones.
    async fn enrol(
        &self,
        plan: Plan<'_>,
        past: &Past,
        ruling: &Ruling,
        outcome: &mut PieceOutcome,
    ) -> Result<(), Error> {
        let is_first = !past.deliveries.iter().any(DeliveryRecord::has_begun);
        let row = |(index, delivery): (usize, &Delivery)| {
            let acting = ruling.moves.iter().find(|(it, choice)| *it == index && choice.acts());
            let repeat = acting.map(|(_, choice)| choice.repeat()).or(is_first.then_some(1))?;
            let is_new = past.on(&delivery.channel.name).is_none_or(|known| known.id.repeat < repeat);
            let (actor, updated) = (self.actor.to_owned(), self.history.clock.now());
            is_new.then(|| DeliveryRecord { actor, updated, ..pending(&past.piece, delivery, repeat) })
        };
        let rows: Vec<_> = plan.deliveries.iter().enumerate().filter_map(row).collect();
        for channel in &mut outcome.channels {
            if let Some(row) = rows.iter().find(|row| row.id == channel.record.id) {
                channel.record = row.clone();
            }
        }
        if rows.is_empty() { Ok(()) } else { self.history.save_deliveries(&rows).await }
    }

    async fn send_piece(&'a self, admitted: Admitted<'_>, outcome: &mut PieceOutcome) {
        let Admitted { plan, mut past, moves, turns } = admitted;
        let siblings: Vec<_> = plan.deliveries.iter().map(|it| it.channel.name.as_str()).collect();
        let acting = moves.iter().zip(&mut outcome.channels).filter(|((_, choice), _)| choice.acts());
        let sends = acting.zip(turns).map(|((&(index, choice), channel), Turn { before, done })| {
            let delivery = &plan.deliveries[index];
            let steps = past.steps.remove(&delivery.channel.name).unwrap_or_default();
            let siblings = &siblings;
            async move {
                if let Some(before) = before {
                    let _ = before.await;
                }
                let notices = self.send_variant(delivery, choice, steps, siblings, channel).await;
                drop(done);
                notices.into_iter().map(|notice| notice.on(&delivery.channel.name))
            }
        });
        let notices = join_all(sends).await;
        outcome.findings.notices.extend(notices.into_iter().flatten());
        outcome.conclude();
    }

    async fn send_variant(
        &'a self,
        delivery: &Delivery,
        choice: Move,
        steps: Vec<StepRecord>,
        siblings: &[&str],
        outcome: &mut ChannelOutcome,
    ) -> Vec<Problem> {
        let (post, meter) = (&delivery.post, Meter::default());
        let streamed =
            post.cards().filter(|card| matches!(card.media.data, Data::File(_))).map(|card| card.media.bytes);
        let line = self.watcher.line(&post.piece, &post.channel, streamed.sum(), &meter);
        let mut ledger = Ledger::new(self.history, &post.piece, self.actor, outcome.record.clone(), steps);
        ledger.is_rehearsal = post.rehearsal;
        let mut notices = Vec::new();
        let agenda = match Clerk::new(self, &delivery.channel, &ledger, &*line, &meter) {
            Ok(clerk) => {
                let courier = Courier { clerk, delivery, may_send: matches!(choice, Move::Send(_)), siblings };
                let agenda = courier.agenda(&mut notices);
                courier.deliver(&agenda).await;
                agenda
            }
            Err(fault) => {
                ledger.amend(|row| row.error = Some(fault.to_string()));
                Vec::new()
            }
        };
        ledger.flush().await.unwrap_or_else(|error| self.lose_history(error));
        let untried =
            |step: &&Step| StepRecord { key: delivery.step_key(choice.repeat(), step), ..ledger.get(&step.name) };
        let is_untried = |step: &&&Step| ledger.state(&step.name).is_none_or(|it| it == StepState::Pending);
        let untried: Vec<_> = agenda.iter().filter(is_untried).map(untried).collect();
        *outcome = ledger.into_outcome(untried);
        line.show(Activity::Finished(outcome.record.state));

        if outcome.record.state == State::Published && outcome.record.content != delivery.content {
            let fix = format!("Si el canal lo permite, cámbialo con «publicar corregir {}».", post.piece);
            notices.push(Problem::new("lo que está publicado es el contenido anterior a la última edición", fix));
        }
        let declined = outcome.steps.iter().filter(|step| step.state == StepState::Declined);
        notices.extend(declined.map(|step| {
            let (address, why) =
                (Step::recipient(&step.name).unwrap_or(&step.name), step.error.as_deref().unwrap_or_default());
            Problem::new(format!("{address} no lo recibirá: {why}"), "Corrígela o quítala de la lista.")
        }));
        notices
    }
}

fn not_started(plan: Plan<'_>) -> PieceOutcome {
    let problem = Problem::new("la ejecución se detuvo antes de empezar con esta pieza", "Repite el comando.");
    PieceOutcome::bare(&plan.id, Conclusion::Failed, Findings { problems: vec![problem], notices: Vec::new() })
}
