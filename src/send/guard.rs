//! What may go: a pure function of the piece, its past, the orders and the time.

use std::time::Duration;

use jiff::Timestamp;

use super::Past;
use crate::channel::Step;
use crate::history::{DeliveryRecord, State, StepState};
use crate::piece::Piece;
use crate::plan::{Brand, Delivery, Review};
use crate::problem::{Findings, Problem};
use crate::text::spanish;

#[derive(Clone, Debug)]
pub struct Orders {
    /// `--canal`; empty for all.
    pub channels: Vec<String>,
    pub again: Again,
    pub timing: Timing,
}

/// `--otra-vez`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Again {
    No,
    Next,
    Numbered(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// A person named the piece: it goes however late, but not early.
    Named,
    /// `--ahora`.
    Now,
    /// `--pendientes`.
    Scheduled,
    /// `--prueba`: neither the time nor approval matters.
    Rehearsal,
}

/// What happens to one selected variant, and under which repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Send(u32),
    /// Too late to send, but its doubt can still be looked into.
    Settle(u32),
    Hold(u32),
    Already(u32),
}

impl Move {
    pub fn repeat(self) -> u32 {
        let (Self::Send(repeat) | Self::Settle(repeat) | Self::Hold(repeat) | Self::Already(repeat)) = self;
        repeat
    }

    pub fn acts(self) -> bool {
        matches!(self, Self::Send(_) | Self::Settle(_))
    }
}

#[derive(Default)]
pub struct Ruling {
    /// The id of the piece's rows in the history.
    pub piece: String,
    /// By index into the review's deliveries.
    pub moves: Vec<(usize, Move)>,
    /// The review's and the guard's. With any problem, nothing of the piece goes.
    pub findings: Findings,
    /// Variants that wait for a person, while the others may go.
    pub held: Vec<Problem>,
    /// Doubts on channels that the piece no longer has.
    pub stranded: Vec<DeliveryRecord>,
}

impl Ruling {
    pub fn is_refused(&self) -> bool {
        !self.findings.problems.is_empty()
    }

    /// Has nothing of the piece go, for a reason that lies outside it.
    pub fn withhold(&mut self) {
        for (_, choice) in self.moves.iter_mut().filter(|(_, it)| it.acts()) {
            *choice = Move::Hold(choice.repeat());
        }
    }

    pub fn acts(&self) -> bool {
        !self.is_refused() && self.moves.iter().any(|(_, it)| it.acts())
    }
}

/// Whether a scheduled run has anything to do with a piece. It needs no validation.
pub fn has_work(piece: &Piece, latest: &[DeliveryRecord], now: Timestamp) -> bool {
    piece.variants.iter().any(|variant| {
        let is_due = variant.content.scheduled.as_ref().is_some_and(|it| it.value <= now);
        is_due && !latest.iter().any(|it| it.id.channel == variant.channel && it.is_finished())
    })
}

pub fn judge(review: &Review, past: &Past, orders: &Orders, brand: &Brand, now: Timestamp) -> Ruling {
    let ruling = Ruling { piece: past.piece.clone(), findings: review.findings.clone(), ..Ruling::default() };
    let mut judge = Judge { review, past, orders, brand, now, ruling };
    judge.choose();
    judge.check();
    let mut ruling = judge.ruling;
    // For a person who named the piece, a variant that waits is news; for cron it is a call for help.
    if ruling.acts() && orders.timing != Timing::Scheduled {
        ruling.findings.notices.append(&mut ruling.held);
    }
    ruling
}

struct Judge<'a> {
    review: &'a Review,
    past: &'a Past,
    orders: &'a Orders,
    brand: &'a Brand,
    now: Timestamp,
    ruling: Ruling,
}

impl Judge<'_> {
    fn choose(&mut self) {
        let Self { review, past, orders, .. } = *self;
        let is_selected = |it: &Delivery| orders.channels.is_empty() || orders.channels.contains(&it.channel.name);
        let selected: Vec<_> = review.deliveries.iter().enumerate().filter(|(_, it)| is_selected(it)).collect();
        let finished = |it: &Delivery| past.on(&it.channel.name).filter(|record| record.is_finished());
        let sent = selected.iter().filter(|(_, it)| finished(it).is_some()).count();
        // "Otra vez" after a failure must not repeat what worked.
        let again = if sent == selected.len() { orders.again } else { Again::No };
        if again != orders.again && past.deliveries.iter().any(DeliveryRecord::has_begun) {
            let fix = "Cuando esté completa, «--otra-vez» la repetirá.";
            self.notice(Problem::new("a la pieza aún le falta algo por salir: solo se envía lo que falta", fix));
        }
        for (index, delivery) in selected {
            let choice = match (finished(delivery).map(|it| it.id.repeat), again) {
                (None, _) => self.missing(delivery),
                (Some(last), Again::Next) => self.timed(delivery, last.saturating_add(1)),
                (Some(last), Again::Numbered(number)) if number > last => self.timed(delivery, number),
                (Some(last), _) => Some(Move::Already(last)),
            };
            self.ruling.moves.extend(choice.map(|choice| (index, choice)));
        }
    }

    fn missing(&mut self, delivery: &Delivery) -> Option<Move> {
        let (piece, channel) = (&self.review.id, &delivery.channel.name);
        let record = self.past.on(channel);
        let is_named = self.orders.channels.contains(channel) && self.orders.timing != Timing::Scheduled;
        let choice = self.timed(delivery, record.map_or(1, |it| it.id.repeat))?;
        let send = format!("envíala con «publicar {piece} --canal {channel}»");
        let note = format!("anótalo con «publicar resolver {piece} {channel} --salio»");
        let problem = match &self.past.lookalike {
            _ if is_named || !choice.acts() || record.is_some() => return Some(choice),
            Some(other) => Problem::new(
                format!(
                    "la pieza coincide en parte con «{other}» o con su última edición; aquella ya salió y ya no tiene archivo, y esta queda retenida"
                ),
                format!("Si es una pieza nueva, {send}. Si es aquella, devuélvele su nombre."),
            ),
            None if self.past.deliveries.iter().any(DeliveryRecord::has_begun) => Problem::new(
                "la variante se añadió cuando la pieza ya había salido, y queda retenida",
                format!("Si es un canal nuevo, {send}. Si solo cambió de nombre, {note}."),
            ),
            None => return Some(choice),
        };
        self.ruling.held.push(problem.at(&delivery.post.place).on(channel));
        Some(Move::Hold(1))
    }

    /// `None` for what a scheduled run has no business with yet.
    fn timed(&mut self, delivery: &Delivery, repeat: u32) -> Option<Move> {
        let (piece, channel) = (&self.review.id, &delivery.channel.name);
        let config = &self.brand.config;
        let timing = self.orders.timing;
        let Some(time) = delivery.scheduled.as_ref().filter(|_| matches!(timing, Timing::Named | Timing::Scheduled))
        else {
            return (timing != Timing::Scheduled).then_some(Move::Send(repeat));
        };
        let when = spanish::moment(time.value, config.zone.as_ref());
        let problem = match (timing, Duration::try_from(self.now.duration_since(time.value))) {
            (Timing::Scheduled, Err(_)) => return None,
            (_, Err(_)) => Problem::new(
                format!("está programada para el {when}"),
                "Saldrá entonces con «publicar --pendientes». Para enviarla ya, añade «--ahora».",
            ),
            (Timing::Scheduled, Ok(late)) if late > config.tolerance => Problem::new(
                format!("debía salir el {when}, hace {}, y queda retenida", spanish::duration(late)),
                format!(
                    "Envíala con «publicar {piece}», cambia «programada» o descártala con «publicar resolver {piece} {channel} --omitir»."
                ),
            ),
            _ => return Some(Move::Send(repeat)),
        };
        self.ruling.held.push(problem.at(&time.place).on(channel));
        let is_doubtful = self.past.on(channel).is_some_and(|it| it.state == State::Doubtful && !it.closed);
        Some(if is_doubtful { Move::Settle(repeat) } else { Move::Hold(repeat) })
    }

    fn check(&mut self) {
        let Self { review, past, orders, brand, .. } = *self;
        let mut problems = Vec::new();
        if orders.timing != Timing::Rehearsal {
            problems.extend(review.unapproved(brand.config.requires_seal));
            let paused =
                Problem::new("la marca está en pausa", "Quita «pausa» de publicar.yaml para volver a publicar.");
            problems.extend(brand.config.paused.then_some(paused));
        }
        let mut needs_store = false;
        for &(index, choice) in self.ruling.moves.iter().filter(|(_, it)| it.acts()) {
            let delivery = &review.deliveries[index];
            let found = delivery.channel.settings.unset().chain(self.conflict(delivery, choice));
            problems.extend(found.map(|problem| problem.on(&delivery.channel.name)));
            needs_store |= delivery.hosting().next().is_some();
        }
        problems.extend(brand.store.iter().filter(|_| needs_store).flat_map(|store| store.unset()));
        self.ruling.findings.problems.extend(problems);

        if past.piece != review.id {
            self.notice(Problem::new(
                format!("es la pieza «{}» con otro nombre, y conserva su historial", past.piece),
                "",
            ));
        }
        let is_gone = |it: &&DeliveryRecord| !review.deliveries.iter().any(|kept| kept.channel.name == it.id.channel);
        let doubts = past.deliveries.iter().filter(|it| it.state == State::Doubtful && orders.channels.is_empty());
        self.ruling.stranded = doubts.filter(is_gone).cloned().collect();
    }

    /// Why today's content cannot go on from what may be live.
    fn conflict(&self, delivery: &Delivery, choice: Move) -> Option<Problem> {
        let (Move::Send(repeat), Some(plan)) = (choice, self.review.plan()) else { return None };
        let (piece, channel) = (&plan.id, &delivery.channel.name);
        let live =
            || self.past.steps.get(channel).into_iter().flatten().filter(|it| it.visible && it.state.may_be_live());
        let key = delivery.key(repeat);
        let is_under_key =
            |step: &str| step.strip_prefix(&key).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'));
        if live().any(|it| is_under_key(&it.key) && it.content != delivery.content) {
            let place = plan.piece.as_ref()?.version.as_ref().map_or(&delivery.post.place, |it| &it.place);
            let message = format!("la clave {key} ya se usó con otro contenido, que puede estar publicado");
            return Some(Problem::new(message, "Deja la pieza como estaba, o sube la versión.").at(place));
        }
        let is_mailing = delivery.steps.first().is_some_and(|it| Step::recipient(&it.name).is_some());
        let changed = live().find(|record| match Step::recipient(&record.name) {
            Some(_) => !is_mailing,
            None if record.state != StepState::Done => is_mailing,
            None => !delivery
                .steps
                .iter()
                .any(|it| *it.name == *record.name && delivery.fingerprint(it.action) == record.fingerprint),
        })?;
        let fix = format!(
            "Déjalo como estaba, corrige lo publicado con «publicar corregir {piece}» o renuncia al resto con «publicar resolver {piece} {channel} --omitir»."
        );
        let message = format!(
            "el paso «{}» ya salió y ha cambiado desde entonces, así que el resto no puede seguirlo",
            changed.name
        );
        Some(Problem::new(message, fix).at(&delivery.post.place))
    }

    fn notice(&mut self, notice: Problem) {
        self.ruling.findings.notices.push(notice);
    }
}
