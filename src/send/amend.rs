//! Correcting and withdrawing what is live. Both may be repeated, so a lost reply is just asked again.

use super::backoff::Backoff;
use super::clerk::{Clerk, Halt, MOVED};
use super::ledger::Ledger;
use super::{Activity, ChannelOutcome, Run};
use crate::channel::{Action, Call, Channel, Fault, Live, MAIN_STEP, Meter, Step};
use crate::history::{DeliveryRecord, Error, State, StepRecord, StepState};
use crate::plan::Delivery;
use crate::text::spanish;

#[derive(Clone, Copy)]
pub enum Change<'a> {
    /// To this content.
    Correct(&'a Delivery),
    Withdraw,
}

/// What became, or in a preview would become, of one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Planned,
    Changed,
    /// It stays as it is, for a reason that no retry changes.
    Impossible(String),
    Failed(String),
    Unknown(String),
}

pub struct Item {
    pub step: String,
    pub url: Option<String>,
    pub fate: Fate,
}

pub struct Amendment {
    pub outcome: ChannelOutcome,
    pub items: Vec<Item>,
}

impl<'a> Run<'a> {
    /// Applies a change to one delivery, whose piece's lock must be held unless it is a `preview`.
    /// `channel` is `None` if the config no longer has it.
    pub async fn amend(
        &'a self,
        label: &str,
        row: DeliveryRecord,
        channel: Option<&Channel>,
        change: Change<'_>,
        preview: bool,
    ) -> Result<Amendment, Error> {
        let steps = self.history.steps(&row.id).await?;
        let was = row.state;
        let ledger = Ledger::new(self.history, label, self.actor, row, steps);
        let mut items = Vec::new();
        if preview {
            items = plan(&ledger, channel, change);
        } else if let Err(Halt::History(error)) = self.apply(label, &ledger, channel, change, was, &mut items).await {
            self.lose_history(error);
        }
        Ok(Amendment { outcome: ledger.into_outcome([]), items })
    }

    async fn apply(
        &'a self,
        label: &str,
        ledger: &Ledger<'_>,
        channel: Option<&Channel>,
        change: Change<'_>,
        was: State,
        items: &mut Vec<Item>,
    ) -> Result<(), Halt> {
        let withdraws = matches!(change, Change::Withdraw);
        if withdraws {
            // First of all, so that whatever happens next no cron sends the rest or brings it back.
            ledger.amend(|row| row.closed = true);
            ledger.flush().await?;
        }
        let meter = Meter::default();
        let line = self.watcher.line(label, &ledger.id.channel, 0, &meter);
        let clerk = channel.map(|channel| Clerk::new(self, channel, ledger, &*line, &meter));
        if let Some(Ok(clerk)) = &clerk {
            for name in
                ledger.names(StepState::is_in_doubt).iter().filter(|it| withdraws && Step::recipient(it).is_none())
            {
                if let Err(halt @ Halt::History(_)) = clerk.settle(name).await {
                    return Err(halt);
                }
            }
        }
        *items = plan(ledger, channel, change);
        for item in items.iter_mut().filter(|item| item.fate == Fate::Planned) {
            item.fate = match &clerk {
                Some(Ok(clerk)) => {
                    // What the report says if the history is lost half-way.
                    item.fate = Fate::Unknown("se perdió el historial".into());
                    clerk.change(&item.step, change).await?
                }
                Some(Err(fault)) => Fate::Failed(fault.to_string()),
                None => continue,
            };
        }
        let has = |test: fn(&Fate) -> bool| items.iter().any(|item| test(&item.fate));
        let remains = items.iter().find_map(|it| if let Fate::Impossible(why) = &it.fate { Some(why) } else { None });
        let mut state = was;
        ledger.amend(|row| {
            match change {
                Change::Withdraw if has(|it| matches!(it, Fate::Unknown(_))) => row.state = State::Doubtful,
                Change::Withdraw if !has(|it| matches!(it, Fate::Failed(_))) => {
                    (row.state, row.error) = (State::Withdrawn, remains.map(|why| format!("sigue publicado: {why}")))
                }
                Change::Withdraw if was == State::Published && !has(|it| *it == Fate::Changed) => row.state = was,
                Change::Withdraw => row.state = State::Partial,
                Change::Correct(delivery) if !items.is_empty() && !has(|it| *it != Fate::Changed) => {
                    row.content = delivery.content.clone()
                }
                Change::Correct(_) => {}
            }
            state = row.state;
        });
        line.show(Activity::Finished(state));
        Ok(ledger.flush().await?)
    }
}

/// The live steps that the change touches. A thread is withdrawn from its end.
fn plan(ledger: &Ledger<'_>, channel: Option<&Channel>, change: Change<'_>) -> Vec<Item> {
    let names = ledger.names(StepState::may_be_live);
    let (mail, posts): (Vec<_>, Vec<_>) =
        names.iter().map(|name| ledger.get(name)).partition(|it| Step::recipient(&it.name).is_some());
    let profile = channel.map(Channel::profile);
    let (verb, is_able) = match change {
        Change::Correct(_) => ("editar", profile.is_some_and(|it| it.can_edit)),
        Change::Withdraw => ("borrar", profile.is_some_and(|it| it.can_delete)),
    };
    let destination = channel.and_then(Channel::destination);
    let is_moved = |record: &StepRecord| destination.as_ref().is_some_and(|it| record.is_foreign_to(it));
    let wanted = |record: &StepRecord| match change {
        Change::Correct(delivery) => {
            Some(delivery.steps.iter().find(|it| *it.name == *record.name).map(|it| delivery.fingerprint(it.action)))
        }
        Change::Withdraw => None,
    };
    let item = |record: &StepRecord| {
        let receipt = record.receipt.clone().unwrap_or_default();
        // After an edit whose result is unknown, the post may differ from what the row says.
        let is_unsettled = ledger.state(&amendment_name(change, &record.name)).is_some_and(StepState::is_in_doubt);
        let fate = match wanted(record) {
            Some(Some(wanted)) if same_text(&wanted, &record.fingerprint) && !is_unsettled => return None,
            _ if record.state.is_in_doubt() => {
                Fate::Unknown(format!("no se sabe si salió; míralo en el canal, donde quizá haya que {verb}lo a mano"))
            }
            Some(None) => Fate::Impossible("ya no está en la pieza, pero sigue publicado: bórralo a mano".into()),
            _ if profile.is_none() => Fate::Failed("el canal ya no está en publicar.yaml".into()),
            _ if !is_able => {
                Fate::Impossible(format!("este canal no permite {verb} desde aquí: hazlo a mano si se puede"))
            }
            _ if is_moved(record) => Fate::Failed(format!("{MOVED}. Déjalo como estaba, o hay que {verb}lo a mano")),
            _ if receipt.id.is_none() => Fate::Impossible(format!("no se conoce su id: hay que {verb}lo a mano")),
            _ => Fate::Planned,
        };
        Some(Item { step: record.name.to_string(), url: receipt.url, fate })
    };
    let kept = |record: &StepRecord| {
        let differs = Delivery::halves(&wanted(record)??).1 != Delivery::halves(&record.fingerprint).1;
        let what = if profile?.edits_only_text { "las cards, el enlace y el título" } else { "las cards" };
        let why = format!("una corrección conserva {what}. Para cambiar eso, retíralo y publícalo con «--otra-vez»");
        let url = record.receipt.as_ref().and_then(|it| it.url.clone());
        differs.then(|| Item { step: record.name.to_string(), url, fate: Fate::Impossible(why) })
    };
    let mut items = Vec::new();
    for record in &posts {
        let text = item(record);
        // One reason for leaving a post as it is will do.
        let stays = text.as_ref().is_some_and(|it| it.fate != Fate::Planned);
        items.extend(text.into_iter().chain(kept(record).filter(|_| !stays)));
    }
    let is_stale = |it: &&StepRecord| !matches!(change, Change::Correct(delivery) if delivery.content == it.content);
    if let sent @ 1.. = mail.iter().filter(is_stale).count() {
        let fate = Fate::Impossible(format!("un correo enviado no se puede {verb}"));
        items.push(Item { step: spanish::count(sent, "correo", "correos"), url: None, fate });
    }
    match change {
        Change::Withdraw => items.reverse(),
        Change::Correct(delivery) if ledger.is_finished() && !posts.is_empty() => {
            let added = delivery.steps.iter().filter(|it| ledger.state(&it.name).is_none());
            let fate = Fate::Impossible("es nuevo, y una corrección no añade publicaciones".into());
            items.extend(added.map(|it| Item { step: it.name.clone(), url: None, fate: fate.clone() }));
        }
        Change::Correct(_) => {}
    }
    items
}

fn same_text(one: &str, other: &str) -> bool {
    Delivery::halves(one).0 == Delivery::halves(other).0
}

fn amendment_name(change: Change<'_>, step: &str) -> String {
    format!("{}:{step}", if matches!(change, Change::Withdraw) { "retirar" } else { "corregir" })
}

impl Clerk<'_> {
    async fn change(&self, name: &str, change: Change<'_>) -> Result<Fate, Halt> {
        let own = amendment_name(change, name);
        let mut backoff = Backoff::default();
        loop {
            let before = self.ledger.get(&own);
            // Once a reply is lost, no later refusal shows that nothing changed.
            let is_unsure = before.state.is_in_doubt();
            let key = format!("{}:{}", self.ledger.get(name).key, own.split(':').next().unwrap_or_default());
            if matches!(change, Change::Withdraw) {
                self.ledger.amend(|row| row.state = State::Doubtful);
            }
            let halt = match self.intend(StepRecord { visible: false, key, started: self.now(), ..before }).await {
                Err(halt) => halt,
                Ok(()) => match self.perform_change(name, change).await {
                    Ok(changed) => {
                        self.ledger.write(changed).await?;
                        return self.finish(&own, Default::default()).await.map(|()| Fate::Changed);
                    }
                    Err(fault) => {
                        self.record_fault(
                            &own,
                            &if is_unsure { Fault::unknown(fault.to_string()) } else { fault.clone() },
                        )
                        .await?;
                        let Err(halt) = self.back_off(fault, &mut backoff).await else { continue };
                        halt
                    }
                },
            };
            let reason = match halt {
                Halt::History(_) => return Err(halt),
                Halt::Failed(fault) => fault.to_string(),
                Halt::Interrupted => "la ejecución se interrumpió".into(),
            };
            let is_unknown = self.ledger.state(&own).is_some_and(StepState::is_in_doubt);
            return Ok(if is_unknown {
                Fate::Unknown(format!("{reason}. Repite el comando"))
            } else {
                Fate::Failed(reason)
            });
        }
    }

    /// Gives the step's row as it is after the change.
    async fn perform_change(&self, name: &str, change: Change<'_>) -> Result<StepRecord, Fault> {
        let record = self.ledger.get(name);
        let (action, after) = Step::locate(name).unwrap_or((Action::Publish(0), None));
        let receipt = record.receipt.clone().unwrap_or_default();
        let parent = after.and_then(|after| self.ledger.get(&after).receipt);
        let root = parent.as_ref().and_then(|_| self.ledger.get(MAIN_STEP).receipt);
        let live = Live { action, key: &record.key, receipt: &receipt, parent: parent.as_ref() };
        self.line.show(if matches!(change, Change::Withdraw) { Activity::Withdrawing } else { Activity::Correcting });
        self.session.open().await.map_err(Fault::harmless)?;
        let Change::Correct(delivery) = change else {
            self.session.delete(&live).await?;
            return Ok(StepRecord { state: StepState::Deleted, ..record });
        };
        let call = Call {
            post: &delivery.post,
            action,
            key: &record.key,
            inputs: &[],
            parent: parent.as_ref(),
            root: root.as_ref(),
            since: record.started,
            drift: self.drift(),
            repeated: false,
            previous: None,
            meter: self.meter,
        };
        self.session.edit(&call, &live).await?;
        // The cards are still the old ones.
        let fingerprint =
            format!("{}{}", Delivery::halves(&delivery.fingerprint(action)).0, Delivery::halves(&record.fingerprint).1);
        Ok(StepRecord { content: delivery.content.clone(), fingerprint: fingerprint.into(), ..record })
    }
}
