//! One delivery's rows while a run holds its piece. With each step it writes the state that the
//! delivery has if the run dies there, so the history is true at every instant.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::ChannelOutcome;
use crate::channel::{MAIN_STEP, Step};
use crate::history::{Change, DeliveryId, DeliveryRecord, Error, History, State, StepRecord, StepState};
use crate::text::spanish;

pub struct Ledger<'a> {
    pub history: &'a History,
    pub id: DeliveryId,
    /// The piece as the user names it today.
    label: &'a str,
    actor: &'a str,
    /// A test mail, whose rows are not kept and which no person need settle.
    pub is_rehearsal: bool,
    book: RefCell<Book>,
}

struct Book {
    row: DeliveryRecord,
    /// The row as last written.
    saved: DeliveryRecord,
    steps: HashMap<Arc<str>, Box<StepRecord>>,
    tally: Tally,
    /// The recipients that the next intent fixes.
    roster: Vec<String>,
    /// A run that was taken for dead has written a step, so the tally no longer speaks for the row.
    is_overtaken: bool,
}

/// Visible steps by state.
#[derive(Default)]
struct Tally {
    live: i64,
    doubtful: i64,
    declined: i64,
}

impl Tally {
    fn add(&mut self, step: &StepRecord, amount: i64) {
        match step.state {
            _ if !step.visible => {}
            StepState::Done => self.live += amount,
            StepState::Intent | StepState::Unknown => self.doubtful += amount,
            StepState::Declined => self.declined += amount,
            StepState::Pending | StepState::Failed | StepState::Deleted => {}
        }
    }
}

impl<'a> Ledger<'a> {
    pub fn new(
        history: &'a History,
        label: &'a str,
        actor: &'a str,
        row: DeliveryRecord,
        steps: Vec<StepRecord>,
    ) -> Self {
        let (mut tally, saved, mut row) = (Tally::default(), row.clone(), row);
        for step in &steps {
            tally.add(step, 1);
            // A run without the lock records its step, but not the row.
            link(&mut row, step);
        }
        let steps = steps.into_iter().map(|step| (step.name.clone(), Box::new(step))).collect();
        let id = row.id.clone();
        let book = Book { saved, row, steps, tally, roster: Vec::new(), is_overtaken: false };
        Self { history, id, label, actor, is_rehearsal: false, book: book.into() }
    }

    pub fn now(&self) -> Timestamp {
        self.history.clock.now()
    }

    /// The step's row, or a pending one.
    pub fn get(&self, name: &str) -> StepRecord {
        let known = self.book.borrow().steps.get(name).map(|step| (**step).clone());
        known.unwrap_or_else(|| StepRecord { name: name.into(), visible: true, ..StepRecord::default() })
    }

    /// `None` for a step that has no row.
    pub fn state(&self, name: &str) -> Option<StepState> {
        self.book.borrow().steps.get(name).map(|step| step.state)
    }

    /// The visible steps whose state passes `test`, in the order in which they go.
    pub fn names(&self, test: impl Fn(StepState) -> bool) -> Vec<Arc<str>> {
        let book = self.book.borrow();
        let mut names: Vec<_> =
            book.steps.values().filter(|it| it.visible && test(it.state)).map(|it| it.name.clone()).collect();
        names.sort_by_cached_key(order);
        names
    }

    pub fn is_finished(&self) -> bool {
        self.book.borrow().row.is_finished()
    }

    /// Changes the delivery's row, which goes with the next write.
    pub fn amend(&self, change: impl FnOnce(&mut DeliveryRecord)) {
        change(&mut self.book.borrow_mut().row);
    }

    pub fn enlist(&self, roster: Vec<String>) {
        self.book.borrow_mut().roster = roster;
    }

    /// Says that the delivery is whole once these steps are, besides those already accounted for.
    pub fn expect<'s>(&self, steps: impl Iterator<Item = &'s str>) {
        let is_counted = |state: StepState| state.may_be_live() || state == StepState::Declined;
        let missing = steps.filter(|name| !self.state(name).is_some_and(is_counted)).count();
        let Book { row, tally, .. } = &mut *self.book.borrow_mut();
        row.expected = u32::try_from(tally.live + tally.doubtful + tally.declined + missing as i64).unwrap_or(u32::MAX);
    }

    /// Commits a step. If that fails, an intent is forgotten, as nothing will be sent under it; a
    /// result is kept, so that the report can show the receipt, unless another run knows better.
    pub async fn write(&self, mut step: StepRecord) -> Result<(), Error> {
        step.revision += 1;
        let (is_intent, is_done) = (step.state == StepState::Intent, step.state == StepState::Done);
        // Only its commit shows that no other run has sent what was not found.
        let is_absence = step.state == StepState::Failed && step.repeated;
        let name = step.name.clone();
        let (before, saving) = {
            let book = &mut *self.book.borrow_mut();
            let before = book.put(step.clone());
            let roster = if is_intent && step.visible { std::mem::take(&mut book.roster) } else { Vec::new() };
            let delivery = book.changed_row(self.actor, self.now());
            (
                before,
                self.history.save(Change { id: &self.id, step: &step, delivery: delivery.as_ref(), roster: &roster }),
            )
        };
        drop(step);
        saving.await.inspect_err(|error| {
            let is_overtaken = matches!(error, Error::Overtaken);
            self.book.borrow_mut().is_overtaken |= is_overtaken;
            if is_intent || is_absence || is_overtaken && !is_done {
                let before = before.map_or_else(|| StepRecord { name, ..StepRecord::default() }, |it| *it);
                self.book.borrow_mut().put(before);
            }
        })
    }

    /// Commits the delivery's row, if it has changed since the last step or is unfinished: that write
    /// fails if another run has taken the piece, and may have sent what this one did not.
    pub async fn flush(&self) -> Result<(), Error> {
        if let Some(advice) = self.doubt_advice() {
            self.amend(|row| row.error = Some(advice));
        }
        let changed = self.book.borrow_mut().changed_row(self.actor, self.now());
        let row = changed.or_else(|| {
            let Book { row, is_overtaken, .. } = &*self.book.borrow();
            (!row.is_finished() && !is_overtaken).then(|| row.clone())
        });
        match row {
            Some(row) => self.history.save_deliveries(&[row]).await,
            None => Ok(()),
        }
    }

    /// `untried` are the steps without a row that the report should still name.
    pub fn into_outcome(self, untried: impl IntoIterator<Item = StepRecord>) -> ChannelOutcome {
        let Book { row, mut steps, .. } = self.book.into_inner();
        steps.retain(|_, step| step.state != StepState::Pending);
        for step in untried {
            steps.entry(step.name.clone()).or_insert_with(|| Box::new(step));
        }
        let mut steps: Vec<_> = steps.into_values().collect();
        steps.sort_by_cached_key(|step| (step.visible, order(&step.name)));
        ChannelOutcome { record: row, acted: true, steps }
    }

    /// What is in doubt and why, what to look at, and the exact commands.
    fn doubt_advice(&self) -> Option<String> {
        if self.book.borrow().row.state == State::Omitted {
            return None;
        }
        let doubts = self.names(StepState::is_in_doubt);
        let first = doubts.first()?;
        let why =
            self.get(first).error.unwrap_or_else(|| "la ejecución anterior terminó sin anotar la respuesta".into());
        if self.is_rehearsal {
            return Some(format!("no se sabe si llegó: {why}. Mira tu buzón, o repite la prueba"));
        }
        let (what, look) = match Step::recipient(first) {
            Some(address) => (format!("llegó a {address}"), "Mira el registro de tu servidor de correo"),
            None if &**first == MAIN_STEP => ("salió".into(), "Mira el canal"),
            None => (format!("salió el paso «{first}»"), "Mira el canal"),
        };
        let (others, flag) = match doubts.len() - 1 {
            0 => Default::default(),
            more => (
                format!(" (y hay {} más)", spanish::count(more, "duda", "dudas")),
                format!(" --paso {}", shell_word(first)),
            ),
        };
        let command = format!("publicar resolver {} {}{flag}", shell_word(self.label), shell_word(&self.id.channel));
        Some(format!(
            "no se sabe si {what}{others}: {why}. {look} y ejecuta «{command} --salio» o «{command} --no-salio»"
        ))
    }
}

impl Book {
    fn put(&mut self, step: StepRecord) -> Option<Box<StepRecord>> {
        self.tally.add(&step, 1);
        link(&mut self.row, &step);
        if step.state == StepState::Failed && step.error.is_some() && self.tally.live == 0 {
            self.row.error.clone_from(&step.error);
        }
        let before = self.steps.insert(step.name.clone(), Box::new(step));
        before.inspect(|before| self.tally.add(before, -1))
    }

    /// The row brought up to date, unless the history already has it so.
    fn changed_row(&mut self, actor: &str, now: Timestamp) -> Option<DeliveryRecord> {
        let Self { row, tally, .. } = self;
        row.state = match () {
            () if row.closed => row.state,
            () if tally.doubtful > 0 => State::Doubtful,
            () if tally.live > 0 && tally.live + tally.declined >= row.expected.into() => State::Published,
            () if tally.live > 0 => State::Partial,
            () if row.error.is_some() => State::Failed,
            () => State::Pending,
        };
        if row.state == State::Published && !row.closed {
            row.error = None;
        }
        (*row != self.saved && !self.is_overtaken).then(|| {
            // A correction does not change who published it, or when.
            if self.saved.state != State::Published || row.state != State::Published {
                (row.actor, row.updated) = (actor.to_owned(), now);
            }
            self.saved = row.clone();
            row.clone()
        })
    }
}

/// A delivery's id and link are its first post's.
fn link(row: &mut DeliveryRecord, step: &StepRecord) {
    if let (MAIN_STEP, StepState::Done, Some(receipt)) = (&*step.name, step.state, &step.receipt) {
        (row.remote_id, row.url) = (receipt.id.clone(), receipt.url.clone());
    }
}

/// Parts by number, then the comment, then everything else by name.
fn order(name: &Arc<str>) -> (usize, Arc<str>) {
    let place = match Step::locate(name) {
        Some((crate::channel::Action::Publish(part), _)) => part,
        Some(_) => usize::MAX - 1,
        None => usize::MAX,
    };
    (place, name.clone())
}

fn shell_word(word: &str) -> String {
    let is_plain = word.chars().all(|it| it.is_alphanumeric() || "-_.:@+".contains(it));
    if is_plain { word.to_owned() } else { format!("\"{word}\"") }
}
