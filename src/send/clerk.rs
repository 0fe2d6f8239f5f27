//! What all work on one delivery shares: its ledger, its session, and how it waits and gives up.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::backoff::Backoff;
use super::ledger::Ledger;
use super::{Activity, Line, Run};
use crate::channel::{Channel, Fault, Meter, Receipt, Session, Verdict};
use crate::history::{self, StepRecord, StepState};
use crate::secret::scrub;
use crate::text::spanish;

/// A server that asks for a longer wait is reported, not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(3 * 60);
/// The longest that a platform's processing, or a margin, is waited for.
pub const LONGEST_POLL: Duration = Duration::from_secs(5 * 60);
/// Said of a step that is [foreign](StepRecord::is_foreign_to) to its channel.
pub const MOVED: &str = "el canal apunta ahora a otro servidor, cuenta o chat en publicar.yaml, o tiene otra clave";

/// Why work on a step ended without it.
pub enum Halt {
    /// It certainly was not made by this attempt, and no more attempts follow.
    Failed(Fault),
    Interrupted,
    History(history::Error),
}

impl From<history::Error> for Halt {
    fn from(error: history::Error) -> Self {
        Self::History(error)
    }
}

pub struct Clerk<'a> {
    pub run: &'a Run<'a>,
    pub ledger: &'a Ledger<'a>,
    pub session: Rc<dyn Session>,
    pub line: &'a dyn Line,
    pub meter: &'a Meter,
    pub margin: Duration,
    pub destination: Arc<str>,
    /// Set when no other step of the delivery would fare better.
    pub given_up: Cell<bool>,
}

impl<'a> Clerk<'a> {
    pub fn new(
        run: &'a Run<'a>,
        channel: &Channel,
        ledger: &'a Ledger<'a>,
        line: &'a dyn Line,
        meter: &'a Meter,
    ) -> Result<Self, Fault> {
        let margin = run.brand.config.network.margin.unwrap_or(channel.profile().margin);
        let (session, destination) = (run.sessions.get(channel)?, channel.destination().unwrap_or_default());
        Ok(Self { run, ledger, session, line, meter, margin, destination, given_up: false.into() })
    }

    pub fn now(&self) -> Timestamp {
        self.ledger.now()
    }

    /// How far the history's clock is ahead of this machine's.
    pub fn drift(&self) -> SignedDuration {
        self.now().duration_since(Timestamp::now())
    }

    /// The time since `moment`; zero if it has not come.
    pub fn since(&self, moment: Timestamp) -> Duration {
        self.now().duration_since(moment).try_into().unwrap_or_default()
    }

    pub fn after(&self, wait: Duration) -> Timestamp {
        self.now().checked_add(wait).unwrap_or(Timestamp::MAX)
    }

    /// When a wait ends, as people read it.
    pub fn time_after(&self, wait: Duration) -> String {
        spanish::moment(self.after(wait), self.run.brand.config.zone.as_ref())
    }

    pub fn has_tries(&self, backoff: &Backoff) -> bool {
        backoff.waits + 1 < self.run.brand.config.network.tries
    }

    /// Commits an intent, unless the run has been told to start nothing new.
    pub async fn intend(&self, step: StepRecord) -> Result<(), Halt> {
        if self.run.stop.is_cancelled() {
            return Err(Halt::Interrupted);
        }
        Ok(self.ledger.write(StepRecord { state: StepState::Intent, error: None, ..step }).await?)
    }

    /// Commits a step as done.
    pub async fn finish(&self, name: &str, mut receipt: Receipt) -> Result<(), Halt> {
        receipt.url = receipt.url.map(|url| scrub(&url));
        let step = self.ledger.get(name);
        // What is learnt later about a finished step does not make it younger.
        let ended = if step.state == StepState::Done { step.ended } else { self.now() };
        let step =
            StepRecord { state: StepState::Done, ended, receipt: Some(receipt), probe: None, error: None, ..step };
        Ok(self.ledger.write(step).await?)
    }

    /// Commits a step's state, with the reason for it.
    pub async fn mark(&self, name: &str, state: StepState, reason: impl ToString) -> Result<(), Halt> {
        Ok(self.ledger.write(StepRecord { state, error: Some(reason.to_string()), ..self.ledger.get(name) }).await?)
    }

    /// Commits the end of an attempt that did not succeed.
    pub async fn record_fault(&self, name: &str, fault: &Fault) -> Result<(), Halt> {
        let state = match fault.verdict {
            Verdict::Unknown => StepState::Unknown,
            Verdict::Declined => StepState::Declined,
            Verdict::Refused | Verdict::Retry(_) | Verdict::Stale => StepState::Failed,
        };
        let mut step = StepRecord { state, ended: self.now(), error: Some(fault.to_string()), ..self.ledger.get(name) };
        if let Some(probe) = &mut step.probe {
            probe.attested |= fault.is_attested;
        }
        Ok(self.ledger.write(step).await?)
    }

    /// Waits before another try, or gives up if the fault is final or the tries have run out.
    pub async fn back_off(&self, fault: Fault, backoff: &mut Backoff) -> Result<(), Halt> {
        self.given_up.update(|it| it || fault.is_credential);
        let asked = match fault.verdict {
            Verdict::Refused | Verdict::Declined => return Err(Halt::Failed(fault)),
            Verdict::Retry(asked) => asked,
            Verdict::Stale | Verdict::Unknown => None,
        };
        if let Some(wait) = asked.filter(|&wait| wait > LONGEST_PAUSE) {
            self.given_up.set(true);
            let (length, end) = (spanish::duration(wait), self.time_after(wait));
            return Err(Halt::Failed(Fault::refused(format!(
                "{fault}. La espera es de {length}: repite el comando a partir del {end}"
            ))));
        }
        if !self.has_tries(backoff) {
            return Err(Halt::Failed(fault));
        }
        self.pause(&fault.to_string(), backoff.next(asked)).await
    }

    pub async fn pause(&self, reason: &str, wait: Duration) -> Result<(), Halt> {
        self.line.show(Activity::Waiting { reason, wait });
        self.sleep(wait).await
    }

    pub async fn sleep(&self, wait: Duration) -> Result<(), Halt> {
        self.run.stop.run_until_cancelled(tokio::time::sleep(wait)).await.ok_or(Halt::Interrupted)
    }
}
