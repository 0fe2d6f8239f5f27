//! Sending one variant: its visible steps, each at most once.

use std::cell::Cell;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio::time::Instant;

use super::Activity;
use super::backoff::Backoff;
use super::clerk::{Clerk, Halt, MOVED};
use super::settle::{RESEND_WINDOW, Settled};
use crate::channel::{Action, Call, Fault, MAIN_STEP, Probe, Progress, Receipt, Step, Verdict};
use crate::history::{StepRecord, StepState};
use crate::net::transfer_time;
use crate::plan::Delivery;
use crate::problem::Problem;
use crate::text::spanish;

/// After this many steps in a row go wrong, the trouble is the server's and the rest wait.
const LONGEST_STREAK: u32 = 8;

pub struct Courier<'a> {
    pub clerk: Clerk<'a>,
    pub delivery: &'a Delivery,
    /// False where doubts may be looked into but nothing may go.
    pub may_send: bool,
    /// The piece's channels, whose hosted cards can be shared.
    pub siblings: &'a [&'a str],
}

/// The receipts of the step that a reply answers, and of the first post.
#[derive(Default)]
pub struct Kin {
    pub parent: Option<Receipt>,
    pub root: Option<Receipt>,
}

impl<'a> Courier<'a> {
    /// The steps that this delivery consists of. A mailing's recipients are fixed at its first
    /// intent: later additions are left out, and removals are honoured.
    pub fn agenda(&self, notices: &mut Vec<Problem>) -> Vec<&'a Step> {
        let ledger = self.clerk.ledger;
        let mut steps: Vec<_> = self.delivery.steps.iter().collect();
        if !self.is_mailing() {
            return steps;
        }
        let is_waiting =
            |step: &&Step| matches!(ledger.state(&step.name), Some(StepState::Pending | StepState::Failed));
        // Also a list of which nobody got it or ever will: it can only start again.
        if !steps.iter().any(is_waiting) && ledger.names(StepState::may_be_live).is_empty() {
            ledger.enlist(steps.iter().map(|step| step.name.clone()).collect());
            return steps;
        }
        steps.retain(|step| ledger.state(&step.name).is_some());
        if let added @ 1.. = self.delivery.steps.len() - steps.len() {
            let who = spanish::count(added, "dirección se añadió", "direcciones se añadieron");
            notices.push(Problem::new(
                format!("{who} con el envío ya empezado, y no lo recibe nadie que no estuviera al principio"),
                "",
            ));
        }
        steps.retain(|step| ledger.state(&step.name) != Some(StepState::Declined));
        // Those that failed go last, so that they cannot hold the others back for ever.
        steps.sort_by_key(|step| ledger.state(&step.name) == Some(StepState::Failed));
        steps
    }

    pub async fn deliver(&self, agenda: &[&Step]) {
        let Clerk { ledger, run, .. } = self.clerk;
        ledger.expect(agenda.iter().map(|step| step.name.as_str()));
        ledger.amend(|row| row.error = None);
        // An edit can remove a step, but not the doubt about it.
        if agenda.first().is_some_and(|step| step.recovery().look_up) {
            for name in
                ledger.names(StepState::is_in_doubt).iter().filter(|&name| !agenda.iter().any(|it| *it.name == **name))
            {
                self.note(self.clerk.settle(name).await.map(drop));
            }
        }
        let (streak, done) = (Cell::new(0), Cell::new(0));
        let attend = async |step: &&Step| {
            let before = ledger.state(&step.name);
            if run.stop.is_cancelled() || self.clerk.given_up.get() || streak.get() >= LONGEST_STREAK {
                return;
            }
            self.note(self.visible(step).await);
            match ledger.state(&step.name) {
                _ if before.is_some_and(StepState::may_be_live) => {}
                Some(StepState::Done | StepState::Declined) => streak.set(0),
                _ => streak.update(|it| it + u32::from(step.after.is_none())),
            }
            done.update(|it| it + 1);
            if self.is_mailing() {
                self.clerk.line.show(Activity::Mailing { done: done.get(), total: agenda.len() });
            }
        };
        let lanes = if self.is_mailing() { self.clerk.session.lanes().max(1) } else { 1 };
        stream::iter(agenda).for_each_concurrent(lanes, attend).await;

        ledger.expect(agenda.iter().map(|step| step.name.as_str()));
        let is_cut = streak.get() >= LONGEST_STREAK || !ledger.names(|it| it == StepState::Declined).is_empty();
        ledger.amend(|row| match &row.error {
            None if run.stop.is_cancelled() => row.error = Some("la ejecución se interrumpió antes de terminar".into()),
            None if is_cut => row.error = Some("el servidor no aceptó todas las direcciones".into()),
            _ => {}
        });
    }

    fn is_mailing(&self) -> bool {
        self.delivery.steps.first().is_some_and(|step| matches!(step.action, Action::Mail(_)))
    }

    fn note(&self, result: Result<(), Halt>) {
        match result {
            Ok(()) | Err(Halt::Interrupted) => {}
            Err(Halt::Failed(fault)) if fault.verdict == Verdict::Declined => {}
            Err(Halt::Failed(fault)) => self.clerk.ledger.amend(|row| row.error = Some(fault.to_string())),
            Err(Halt::History(error)) => self.clerk.run.lose_history(error),
        }
    }

    async fn visible(&self, step: &Step) -> Result<(), Halt> {
        let clerk = &self.clerk;
        let mut backoff = Backoff::default();
        let mut may_replay = self.may_send;
        // Why the last attempt of this run did not succeed.
        let mut fault: Option<Fault> = None;
        loop {
            let record = clerk.ledger.get(&step.name);
            if record.state == StepState::Done {
                return self.follow_up(step, record).await;
            }
            let is_doubt = record.state.is_in_doubt();
            let replays = is_doubt && may_replay && self.is_replayable(step, &record);
            if is_doubt && !replays {
                match if step.recovery().look_up { clerk.settle(&step.name).await? } else { Settled::Doubtful } {
                    Settled::Live => continue,
                    Settled::Doubtful => return Ok(()),
                    Settled::Absent => {}
                }
                // It is now certain that nothing is live, whatever the last reply said.
                let absent = clerk.ledger.get(&step.name).error.unwrap_or_default();
                fault = fault.map(|it| {
                    if it.verdict == Verdict::Unknown { Fault::new(Verdict::Retry(None), absent) } else { it }
                });
            }
            if !self.may_send {
                return Ok(());
            }
            if let Some(last) = fault.take() {
                match clerk.back_off(last.clone(), &mut backoff).await {
                    Err(Halt::Failed(_)) if replays => (may_replay, fault) = (false, Some(last)),
                    // The wait may have outlasted the key, so the next turn asks again.
                    result => result?,
                }
                if replays {
                    continue;
                }
            }
            let Some(kin) = self.kin(step)? else { return Ok(()) };
            fault = self.attempt(step, &kin).await?.err();
            if fault.as_ref().is_some_and(|it| it.verdict == Verdict::Stale) {
                may_replay = false;
                self.spoil(&step.needs, true).await?;
            }
        }
    }

    /// Only the identical request, well within the key's lifetime: as it was promised then, and is now.
    fn is_replayable(&self, step: &Step, record: &StepRecord) -> bool {
        let promised = record.probe.as_ref().and_then(|it| it.replayable_until);
        Some(self.clerk.now()) < promised.min(replayable_until(step, record.started)) && self.is_unchanged(step, record)
    }

    fn is_unchanged(&self, step: &Step, record: &StepRecord) -> bool {
        record.key == self.key(step)
            && record.fingerprint == self.delivery.fingerprint(step.action)
            && !record.is_foreign_to(&self.clerk.destination)
    }

    pub fn key(&self, step: &Step) -> String {
        self.delivery.step_key(self.clerk.ledger.id.repeat, step)
    }

    /// `None` while the step that this one answers is not live.
    fn kin(&self, step: &Step) -> Result<Option<Kin>, Halt> {
        let Some(after) = &step.after else { return Ok(Some(Kin::default())) };
        let ledger = self.clerk.ledger;
        let receipt = |name: &str| {
            let record = ledger.get(name);
            if record.state != StepState::Done {
                return Ok(None);
            }
            let (piece, channel) = (&self.delivery.post.piece, &ledger.id.channel);
            let is_foreign = record.is_foreign_to(&self.clerk.destination);
            let current =
                self.delivery.steps.iter().find(|it| it.name == name).map(|it| self.delivery.fingerprint(it.action));
            let obstacle = match record.receipt {
                _ if current != Some(record.fingerprint) => {
                    format!(
                        "«{name}» salió con su contenido anterior. Déjalo como estaba o usa «publicar corregir {piece}»"
                    )
                }
                _ if is_foreign => format!(
                    "«{name}» ya salió, y {MOVED}. Déjalo como estaba o renuncia al resto con «publicar resolver {piece} {channel} --omitir»"
                ),
                Some(receipt) if receipt.id.is_some() => return Ok(Some(receipt)),
                _ => format!(
                    "«{name}» salió, pero no se conoce su id. Indícalo con «publicar resolver {piece} {channel} --paso {name} --salio --url ENLACE»"
                ),
            };
            Err(Halt::Failed(Fault::refused(format!("el paso «{}» no puede salir: {obstacle}", step.name))))
        };
        let Some(parent) = receipt(after)? else { return Ok(None) };
        Ok(Some(Kin { parent: Some(parent), root: receipt(MAIN_STEP)? }))
    }

    /// One intent, one request and its result, all committed.
    async fn attempt(&self, step: &Step, kin: &Kin) -> Result<Result<(), Fault>, Halt> {
        let (clerk, delivery) = (&self.clerk, self.delivery);
        let before = clerk.ledger.get(&step.name);
        let replays = before.state.is_in_doubt();
        let inputs = match before.probe.as_ref().filter(|_| replays) {
            Some(probe) => probe.inputs.clone(),
            None => self.inputs(step, kin).await?,
        };
        let opened = clerk.run.stop.run_until_cancelled(clerk.session.open()).await.ok_or(Halt::Interrupted)?;
        if let Err(fault) = opened {
            clerk.given_up.update(|it| it || fault.verdict == Verdict::Refused);
            return Ok(Err(fault.harmless()));
        }

        let repeated =
            replays || before.repeated && self.is_unchanged(step, &before) && clerk.since(before.ended) < RESEND_WINDOW;
        // As the history keeps it, so that a replay by a later run sees the same time.
        let now = Timestamp::from_millisecond(clerk.now().as_millisecond()).unwrap_or_default();
        let since = if repeated { before.started } else { now };
        let key = self.key(step);
        let call = Call { since, repeated, ..self.call(step, &key, &inputs, kin) };
        let patience = self.patience(step);
        let (deadline, ended) = (Instant::now() + patience, clerk.after(patience));
        clerk.ledger.amend(|row| {
            row.content = delivery.content.clone();
            if step.after.is_none() {
                row.key = delivery.key(row.id.repeat);
            }
        });
        let promised = before.probe.as_ref().filter(|_| replays).map(|it| it.replayable_until);
        let replayable_until = promised.unwrap_or_else(|| replayable_until(step, since));
        let intent = StepRecord {
            visible: true,
            key: key.clone(),
            content: delivery.content.clone(),
            fingerprint: delivery.fingerprint(step.action),
            destination: clerk.destination.clone(),
            repeated,
            started: since,
            ended,
            probe: Some(Box::new(Probe { replayable_until, ..call.probe() })),
            receipt: None,
            ..before.clone()
        };
        clerk.intend(intent).await?;

        if !self.is_mailing() {
            clerk.line.show(Activity::Step(&step.name));
        }
        let performing = clerk.session.perform(&call);
        // "Absent" is counted from the deadline, so nothing that can be looked up may outlive it.
        let result = match step.recovery().look_up {
            true => tokio::time::timeout_at(deadline, performing).await.unwrap_or_else(|_| {
                Err(Fault::unknown(format!("el servidor no respondió en {}", spanish::duration(patience))))
            }),
            false => performing.await,
        };
        match result {
            Ok(receipt) => clerk.finish(&step.name, receipt).await.map(Ok),
            // A later refusal does not clear an earlier unknown.
            Err(fault) if replays && fault.verdict != Verdict::Unknown => {
                let error = Some(format!("se perdió una respuesta y, al repetir la petición, {fault}"));
                let still = StepRecord {
                    state: StepState::Unknown,
                    ended: before.ended,
                    error,
                    ..clerk.ledger.get(&step.name)
                };
                clerk.ledger.write(still).await?;
                Ok(Err(fault))
            }
            Err(fault) => clerk.record_fault(&step.name, &fault).await.map(|()| Err(fault)),
        }
    }

    pub fn call<'c>(&'c self, step: &Step, key: &'c str, inputs: &'c [Receipt], kin: &'c Kin) -> Call<'c> {
        Call {
            post: &self.delivery.post,
            action: step.action,
            key,
            inputs,
            parent: kin.parent.as_ref(),
            root: kin.root.as_ref(),
            since: self.clerk.now(),
            drift: self.clerk.drift(),
            repeated: false,
            previous: None,
            meter: self.clerk.meter,
        }
    }

    /// The wait for a reply, plus the time of any cards that travel with the request.
    fn patience(&self, step: &Step) -> Duration {
        let bytes = match step.action {
            Action::Publish(part) if step.needs.is_empty() => {
                self.delivery.post.parts[part].cards.iter().map(|it| it.media.bytes).sum()
            }
            _ => 0,
        };
        self.clerk.run.sessions.wait() + transfer_time(bytes)
    }

    /// Learns what a live step's receipt lacks. The step is live whatever comes of it.
    async fn follow_up(&self, step: &Step, record: StepRecord) -> Result<(), Halt> {
        let is_here = !record.is_foreign_to(&self.clerk.destination);
        let Some(receipt) = record.receipt.filter(|it| it.unfinished && is_here) else { return Ok(()) };
        let (clerk, kin) = (&self.clerk, self.kin(step).ok().flatten().unwrap_or_default());
        let call = self.call(step, &record.key, &[], &kin);
        let (began, mut backoff) = (clerk.now(), Backoff::default());
        loop {
            let asked = match clerk.session.follow_up(&call, &receipt).await {
                Ok(Progress::Ready(ready)) => {
                    return clerk.finish(&step.name, Receipt { unfinished: false, ..ready }).await;
                }
                Ok(Progress::Working(asked)) => asked,
                Err(fault) if backoff.waits == 0 && fault.verdict == Verdict::Unknown => None,
                Err(_) => return Ok(()),
            };
            let wait = backoff.next(asked);
            if clerk.since(began).saturating_add(wait) > clerk.run.sessions.wait() {
                return Ok(());
            }
            clerk.pause("publicado; falta su enlace", wait).await?;
        }
    }
}

fn replayable_until(step: &Step, since: Timestamp) -> Option<Timestamp> {
    step.recovery().replay.map(|lifetime| since.checked_add(lifetime - lifetime / 10).unwrap_or(Timestamp::MAX))
}
