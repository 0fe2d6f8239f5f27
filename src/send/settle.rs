//! Settling a doubt by looking. Found means published. Absent counts only from a complete answer
//! asked for a margin after the attempt ended, since a first request can land late.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::Activity;
use super::backoff::Backoff;
use super::clerk::{Clerk, Halt, LONGEST_POLL, MOVED};
use crate::channel::{Candidate, Probe, REACH, Receipt, Sighting};
use crate::history::{StepRecord, StepState};

/// After this long, a post that is not there may have been deleted on purpose.
pub const RESEND_WINDOW: Duration = Duration::from_secs(2 * 60 * 60);
/// Servers round both their clock and a post's time down to the second.
const ROUNDING: SignedDuration = SignedDuration::from_secs(2);
/// Parts the attempt's own fault from what looking added to it.
const JOINT: &str = ". Al comprobarlo, ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Settled {
    Live,
    Absent,
    Doubtful,
}

enum Reading {
    Found(Receipt),
    Nothing,
    Working,
    /// With the reason why the answer proves nothing.
    Unclear(&'static str),
}

impl Clerk<'_> {
    /// Looks until it knows or cannot know, and commits which.
    pub async fn settle(&self, name: &str) -> Result<Settled, Halt> {
        let step = self.ledger.get(name);
        let Some(probe) = step.probe.as_deref() else { return Ok(Settled::Doubtful) };
        let cause = step
            .error
            .as_deref()
            .and_then(|it| it.split(JOINT).next())
            .unwrap_or("la ejecución anterior terminó sin anotar la respuesta");
        let trusted_from = step.ended.checked_add(self.margin).unwrap_or(step.ended);
        let began = self.now();
        let (mut polls, mut failures) = (Backoff::default(), Backoff::default());
        let reason = loop {
            if self.run.stop.is_cancelled() {
                return Err(Halt::Interrupted);
            }
            if step.is_foreign_to(&self.destination) {
                break MOVED.into();
            }
            let asked = self.now();
            let left: Duration = trusted_from.duration_since(asked).try_into().unwrap_or_default();
            let probe = &Probe { drift: self.drift(), ..probe.clone() };
            let reading = match self.session.look_up(probe).await {
                Ok(Sighting::Failed(fault)) => {
                    self.mark(name, StepState::Failed, &fault).await?;
                    return Err(Halt::Failed(fault));
                }
                Ok(sighting) => self.read(&step, probe, sighting, asked).await?,
                Err(fault) => match self.back_off(fault, &mut failures).await {
                    Ok(()) => continue,
                    Err(Halt::Failed(fault)) => break fault.to_string(),
                    Err(halt) => return Err(halt),
                },
            };
            let wait = match reading {
                Reading::Found(receipt) => return self.finish(name, receipt).await.map(|()| Settled::Live),
                Reading::Working if self.since(began) > LONGEST_POLL => {
                    break "el canal sigue procesándolo; repite el comando más tarde".into();
                }
                Reading::Working => polls.next(None),
                _ if left > LONGEST_POLL => {
                    break format!("aún no aparece; repite el comando a partir del {}", self.time_after(left));
                }
                _ if !left.is_zero() => polls.next(None).min(left + Duration::from_millis(1)),
                Reading::Unclear(reason) => break reason.into(),
                Reading::Nothing if probe.attested => break "no aparece, aunque el canal dijo que lo tiene".into(),
                Reading::Nothing if self.since(step.ended) > RESEND_WINDOW => {
                    break "no aparece, pero han pasado más de dos horas y alguien pudo borrarlo".into();
                }
                Reading::Nothing => {
                    let error = Some(format!("{cause}{JOINT}no se había publicado"));
                    self.ledger
                        .write(StepRecord { state: StepState::Failed, repeated: true, error, ..self.ledger.get(name) })
                        .await?;
                    return Ok(Settled::Absent);
                }
            };
            self.line.show(Activity::Waiting { reason: "comprobando si salió", wait: left.max(wait) });
            self.sleep(wait).await?;
        };
        self.mark(name, StepState::Unknown, format!("{cause}{JOINT}{reason}")).await?;
        Ok(Settled::Doubtful)
    }

    async fn read(
        &self,
        step: &StepRecord,
        probe: &Probe,
        sighting: Sighting,
        asked: Timestamp,
    ) -> Result<Reading, Halt> {
        Ok(match sighting {
            Sighting::Ours(receipt) => Reading::Found(receipt),
            Sighting::Working | Sighting::Failed(_) => Reading::Working,
            Sighting::OneOf(alike) => Reading::Found(match self.choose(step, probe, alike, asked, true).await? {
                Reading::Found(receipt) => receipt,
                _ => Receipt::default(),
            }),
            Sighting::Listed { alike, complete } => match self.choose(step, probe, alike, asked, false).await? {
                Reading::Nothing if !complete => Reading::Unclear("el canal no da una lista completa de lo publicado"),
                reading => reading,
            },
        })
    }

    /// Which of the posts that read like ours is ours. Where a wrong id would be worse than none,
    /// `sole` demands that there be exactly one.
    async fn choose(
        &self,
        step: &StepRecord,
        probe: &Probe,
        mut alike: Vec<Candidate>,
        asked: Timestamp,
        sole: bool,
    ) -> Result<Reading, Halt> {
        let (history, id) = (self.ledger.history, &self.ledger.id);
        let elapsed = self.now().duration_since(probe.since);
        alike.retain(|it| it.age <= elapsed + REACH);
        if alike.is_empty() {
            return Ok(Reading::Nothing);
        }
        // Read before the owners below: a rival that ends in between is then seen by one or the other.
        let mut rivals = history.open_elsewhere(id).await?;
        rivals.retain(|it| it.probe.as_ref().is_some_and(|theirs| theirs.text == probe.text));
        let (mut free, mut last_taken) = (Vec::new(), None);
        for candidate in alike {
            match history.taken_at(id, &step.name, &candidate.receipt).await? {
                None => free.push(candidate),
                taken => last_taken = last_taken.max(taken),
            }
        }
        // A twin may have taken our post, and then its own can land until its margin ends.
        let nothing_unless = |taken: Option<Timestamp>| match taken.and_then(|it| it.checked_add(self.margin).ok()) {
            Some(trusted_from) if asked < trusted_from => Reading::Working,
            _ => Reading::Nothing,
        };
        if free.is_empty() {
            return Ok(nothing_unless(last_taken));
        }
        if rivals.iter().any(|it| it.state == StepState::Intent && it.ended > self.now()) {
            return Ok(Reading::Working);
        }
        // Identical twins may swap posts, unless the other's key can still give it its own back.
        let may_replay = |it: &StepRecord| it.probe.as_ref().and_then(|it| it.replayable_until) > Some(self.now());
        if rivals.iter().any(|it| it.fingerprint != step.fingerprint || may_replay(it)) {
            return Ok(Reading::Unclear("hay una publicación con el mismo texto, que puede ser de otra pieza en duda"));
        }
        free.sort_by_key(|it| std::cmp::Reverse(it.age));
        let (recent, earlier): (Vec<_>, Vec<_>) = free.into_iter().partition(|it| it.age <= elapsed + ROUNDING);
        if !sole || recent.len() == 1 {
            for Candidate { receipt, .. } in recent {
                if history.claim(id, &step.name, receipt.id.as_deref().unwrap_or(&step.key)).await? {
                    return Ok(Reading::Found(receipt));
                }
            }
        }
        Ok(if earlier.is_empty() {
            nothing_unless(last_taken.max(rivals.iter().map(|it| it.ended).max()))
        } else {
            Reading::Unclear("hay una publicación igual de poco antes, que puede ser esta o no")
        })
    }
}
