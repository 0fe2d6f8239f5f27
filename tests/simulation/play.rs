//! Playing one schedule.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::pin::pin;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use publicar::channel::Meter;
use publicar::history::{Clock, DeliveryRecord, Filter, History, Sqlite, State, Statement};
use publicar::piece::{Audience, Content, ThreadPart};
use publicar::plan::{Brand, Review};
use publicar::problem::Place;
use publicar::send::*;
use tokio::time::{Instant, sleep};

use crate::brand::{brand, card, located, picture, review};
use crate::checks::{self, Verdict, ensure};
use crate::disk::Disk;
use crate::network::{CURRENT, KEY_LIFETIME, Kind, MARGIN, Process, World};
use crate::schedule::{Draft, Event, Schedule};

/// How often each thing happened.
#[derive(Clone, Debug, Default)]
pub struct Totals(pub BTreeMap<&'static str, u64>);

impl Totals {
    pub fn count(&mut self, name: &'static str, amount: u64) {
        *self.0.entry(name).or_default() += amount;
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, &amount)| self.count(name, amount));
    }
}

static PICTURES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    (0..10).map(|shade| picture(&shade.to_string(), &image::GrayImage::from_pixel(2, 2, [shade].into()))).collect()
});

thread_local! {
    /// Emptied for each schedule, which is quicker than parsing its SQL again.
    static STORE: Arc<Sqlite> = Arc::new(Sqlite::in_memory().unwrap());
}

pub fn play(schedule: &Schedule) -> Result<Totals, String> {
    fastrand::seed(0);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let (store, clock) = (STORE.with(Arc::clone), Clock::reading(jiff::Timestamp::now()));
        let empty = |table| Statement { sql: format!("DELETE FROM publicar_{table}").into(), values: Vec::new() };
        store.run_blocking(["locks", "renames", "deliveries", "steps", "claims"].map(empty).into()).unwrap();
        // From here on the virtual clock is ahead of the wall's, and is the only one that counts.
        sleep(Duration::from_secs(3_600)).await;
        let mut stage = Stage {
            schedule,
            brand: brand(schedule.channels.iter().map(|kind| kind.platform())),
            drafts: schedule.pieces.clone(),
            spare: RefCell::default(),
            unnoticed_renames: Vec::new(),
            repeats_asked: 0,
            began: Instant::now(),
            world: Arc::default(),
            alive: Arc::default(),
            store,
            clock,
        };
        for event in &schedule.events {
            stage.apply(event).await?;
            stage.check().await?;
        }
        stage.converge().await?;
        let mut world = stage.world.lock().unwrap();
        let posts = world.posts.len() as u64;
        world.totals.count("posts", posts);
        Ok(world.totals.clone())
    })
}

struct Stage<'a> {
    schedule: &'a Schedule,
    brand: Brand,
    drafts: Vec<Draft>,
    /// Reviews of the drafts as they are, left by earlier runs: making one costs more than sending it.
    spare: RefCell<Vec<Review>>,
    /// Renamed, and not yet seen by a run. Edited too, a piece would rightly be a new one.
    unnoticed_renames: Vec<usize>,
    repeats_asked: u32,
    began: Instant,
    world: Arc<Mutex<World>>,
    store: Arc<Sqlite>,
    alive: Arc<Mutex<Vec<i64>>>,
    clock: Clock,
}

impl Stage<'_> {
    fn id(&self, piece: usize) -> String {
        format!("p{piece}-r{}", self.drafts[piece].renames)
    }

    fn exists(&self, id: &str) -> bool {
        (0..self.drafts.len()).any(|piece| self.id(piece) == id)
    }

    fn review(&self, index: usize) -> Review {
        let id = self.id(index);
        if let Some(review) = self.spare.borrow_mut().extract_if(.., |it| it.id == id).next() {
            return review;
        }
        let draft = &self.drafts[index];
        let topic = if self.schedule.twins { 0 } else { index };
        let text = |name: &str, what: usize| format!("{name} de {topic}, edición {}", draft.edits[what]);
        let variant = |kind: &Kind| {
            let mut content = Content { text: Some(located(text("texto", 0))), ..Content::default() };
            if kind.is_mail() {
                let (first, last) = draft.list;
                content.subject = Some(located("Asunto".into()));
                content.audience = Some(located(Audience::Addresses(
                    (first..=last).map(|it| located(format!("a{it}@example.com"))).collect(),
                )));
            } else {
                content.cards =
                    (0..draft.cards).map(|it| card(&PICTURES[it * (1 + draft.edits[2] as usize)])).collect();
                content.thread = (0..draft.replies)
                    .map(|_| ThreadPart { text: text("hilo", 1), cards: Vec::new(), place: Place::default() })
                    .collect();
                content.comment = draft.comment.then(|| located(text("comentario", 1)));
            }
            content
        };
        review(&self.brand, &id, draft.version, self.schedule.channels.iter().map(variant))
    }

    /// Runs `work` as a process of its own. `None` if it was killed.
    async fn process<T>(
        &self,
        seed: u64,
        trouble: f64,
        work: impl AsyncFnOnce(&History, &Arc<Process>) -> T,
    ) -> Option<T> {
        let process = Arc::new(Process::new(self.world.clone(), trouble, seed));
        let (store, alive) = (self.store.clone(), self.alive.clone());
        let disk = Arc::new(Disk { store, clock: self.clock, alive, process: process.clone(), owner: 0.into() });
        let history = History::over(disk.clone(), "marca");
        let mut work = pin!(work(&history, &process));
        let work = std::future::poll_fn(|context| {
            CURRENT.set(Some(process.clone()));
            work.as_mut().poll(context)
        });
        let result = process.killed.run_until_cancelled(work).await;
        process.killed.cancel();
        disk.vanish();
        result
    }

    async fn publish(
        &self,
        pieces: &[usize],
        orders: &Orders,
        seed: u64,
        trouble: f64,
    ) -> Result<Option<Vec<PieceOutcome>>, String> {
        let finishes = Finishes { world: self.world.clone(), posts: Rc::default(), of: Default::default() };
        let work = async |history: &History, process: &Arc<Process>| {
            sleep(Duration::from_millis([0, 0, 100, 20_000][process.below(4) as usize])).await;
            let exists = |id: &str| self.exists(id);
            let names = Names::load(history, &exists).await.ok()?;
            let reviews = pieces.iter().map(|&piece| self.review(piece)).collect();
            let mut judged = screen(&self.brand, history, &names, reviews, orders, false).await.ok()?;
            let run = Run::new(&self.brand, history, &finishes, "sim", process.stop.clone());
            run.send(&mut judged, orders).await;
            let (reviews, outcomes): (Vec<_>, Vec<_>) = judged.into_iter().map(|it| (it.review, it.outcome)).unzip();
            self.spare.borrow_mut().extend(reviews.into_iter().filter(|it| it.plan().is_some()));
            Some((outcomes, run.lost(), process.is_ghost.load(std::sync::atomic::Ordering::Relaxed)))
        };
        let Some((outcomes, lost, is_ghost)) = self.process(seed, trouble, work).await.flatten() else {
            return Ok(None);
        };
        // A run that has lost its piece to another says that it stopped, exits 5 and vouches only
        // for its receipts.
        let is_overtaken = lost.is_some_and(|it| is_ghost || matches!(it, publicar::history::Error::Overtaken));
        let mut world = self.world.lock().unwrap();
        for outcome in outcomes.iter().filter(|_| !self.schedule.twins) {
            for channel in outcome.channels.iter().filter(|it| it.acted) {
                let then = finishes.posts.borrow()[&(outcome.piece.clone(), channel.record.id.channel.clone())];
                checks::report_is_true(&world.posts[..then], channel, is_overtaken)?;
                world.totals.count("reports checked", 1);
            }
        }
        Ok(Some(outcomes))
    }

    async fn apply(&mut self, event: &Event) -> Verdict {
        if matches!(event, Event::Edit { .. } | Event::ShiftList { .. }) {
            self.spare.take();
        }
        match *event {
            Event::Publish { ref pieces, channel, again, ref runs, trouble } => {
                let channels = channel.iter().map(|it| format!("c{it}")).collect();
                let orders =
                    Orders { channels, again: if again { Again::Next } else { Again::No }, timing: Timing::Named };
                self.repeats_asked += if again { runs.len() as u32 } else { 0 };
                for outcomes in join_all(runs.iter().map(|&seed| self.publish(pieces, &orders, seed, trouble))).await {
                    if outcomes?.is_some_and(|all| all.iter().all(|it| it.conclusion != Conclusion::Refused)) {
                        self.unnoticed_renames.retain(|piece| !pieces.contains(piece));
                    }
                }
            }
            Event::Withdraw { piece, seed, trouble } => {
                _ = self
                    .process(seed, trouble, async |history, process| self.withdraw(piece, history, process).await)
                    .await
            }
            Event::Resolve { piece, channel } => {
                sleep(MARGIN * 2).await;
                self.process(0, 0.0, async |history, _| self.resolve(piece, channel, history).await).await.unwrap()?;
            }
            Event::Edit { piece, what, bumps_version } if !self.unnoticed_renames.contains(&piece) => {
                let draft = &mut self.drafts[piece];
                draft.edits[what] += 1;
                draft.version = draft.version.map(|it| it + u32::from(bumps_version));
            }
            Event::Rename { piece } if self.drafts[piece].edits == [0; 3] => {
                self.drafts[piece].renames += 1;
                self.unnoticed_renames.push(piece);
            }
            Event::ShiftList { piece } => {
                self.drafts[piece].list = (self.drafts[piece].list.0 + 1, self.drafts[piece].list.1 + 1)
            }
            Event::Wait { seconds } => sleep(Duration::from_secs(seconds)).await,
            Event::Edit { .. } | Event::Rename { .. } => {}
        }
        Ok(())
    }

    async fn withdraw(&self, piece: usize, history: &History, process: &Process) -> Option<()> {
        let exists = |id: &str| self.exists(id);
        let names = Names::load(history, &exists).await.ok()?;
        let past = Past::find(history, &names, &self.review(piece)).await.ok()?;
        history.lock(&past.piece).await.ok().filter(|&held| held)?;
        let finishes = Finishes { world: self.world.clone(), posts: Rc::default(), of: Default::default() };
        let run = Run::new(&self.brand, history, &finishes, "sim", process.stop.clone());
        for row in history.deliveries(&Filter { piece: Some(past.piece), ..Filter::default() }).await.ok()? {
            let channel = self.brand.channel(&row.id.channel);
            run.amend("pieza", row, channel, Change::Withdraw, false).await.ok()?;
        }
        Some(())
    }

    async fn resolve(&self, piece: usize, channel: usize, history: &History) -> Verdict {
        let (review, channel) = (self.review(piece), &self.brand.channels[channel]);
        let exists = |id: &str| self.exists(id);
        let names = Names::load(history, &exists).await.unwrap();
        let past = Past::find(history, &names, &review).await.unwrap();
        ensure(history.lock(&past.piece).await.unwrap(), || "a dead run blocks a piece".into())?;
        for step in
            past.steps.get(&channel.name).into_iter().flatten().filter(|it| it.visible && it.state.is_in_doubt())
        {
            let posts = checks::posts_of(&self.world.lock().unwrap().posts, &past.on(&channel.name).unwrap().id)
                .into_iter()
                .find_map(|(id, it)| (it.unit.step == *step.name).then_some(id));
            let decision =
                posts.map_or(Decision::DidNotGo, |id| Decision::Went(format!("https://example.com/{id}").parse().ok()));
            let resolution = Resolution {
                history,
                actor: "sim",
                label: &review.id,
                review: Some(&review),
                channel: &channel.name,
                configured: Some(channel),
                step: Some(&step.name),
                decision,
            };
            resolution.apply(&Past::load(history, &past.piece).await.unwrap()).await.map_err(|it| it.to_string())?;
            self.world.lock().unwrap().totals.count("doubts left to a person", 1);
        }
        Ok(())
    }

    async fn rows(&self) -> Vec<DeliveryRecord> {
        self.process(0, 0.0, async |history, _| history.deliveries(&Filter::default()).await.unwrap()).await.unwrap()
    }

    async fn check(&self) -> Verdict {
        let rows = self.rows().await;
        let posts = &self.world.lock().unwrap().posts;
        if self.schedule.twins {
            let mut feeds = self.brand.channels.iter().zip(&self.schedule.channels).filter(|(_, kind)| !kind.is_mail());
            return feeds.try_for_each(|(channel, _)| checks::twins_add_up(posts, &rows, &channel.name));
        }
        checks::once_each(posts, self.repeats_asked)?;
        // A piece that was renamed before anything went leaves rows that no longer speak for it.
        let speaks = |row: &&DeliveryRecord| self.exists(&row.id.piece) || row.has_begun() && !row.closed;
        rows.iter().filter(speaks).try_for_each(|row| checks::row_is_true(posts, row))
    }

    /// Once the faults stop, whatever can be asked is finished without a person.
    async fn converge(&self) -> Verdict {
        let orders = Orders { channels: Vec::new(), again: Again::No, timing: Timing::Named };
        for piece in 0..self.drafts.len() {
            let outcome = self.publish(&[piece], &orders, 0, 0.0).await?.unwrap().remove(0);
            let is_edited = self.drafts[piece].edits != [0; 3];
            ensure(outcome.conclusion != Conclusion::Busy, || "a dead run blocks a piece".into())?;
            ensure(outcome.conclusion != Conclusion::Refused || is_edited, || {
                format!("refused: {:?}", outcome.findings)
            })?;
            let steps = self.review(piece).deliveries.into_iter().map(|it| it.steps.len());
            for ((channel, kind), steps) in outcome.channels.iter().zip(&self.schedule.channels).zip(steps) {
                let (record, recovery) = (&channel.record, kind.recovery());
                let window = if recovery.look_up { Duration::from_secs(7_200) } else { KEY_LIFETIME * 9 / 10 };
                let draft = &self.drafts[piece];
                // A replay needs the same key and recipient, and a refusal of it settles nothing.
                let is_replayable = draft.renames == 0 && !(kind.is_mail() && (draft.list.0 > 0 || draft.list.1 >= 3));
                let can_ask = recovery.look_up || recovery.replay.is_some() && is_replayable;
                let must_end =
                    !is_edited && (record.state != State::Doubtful || can_ask && self.began.elapsed() < window);
                let is_unreachable = kind.is_mail() && self.drafts[piece].list == (3, 3);
                ensure(!must_end || record.is_finished() || is_unreachable || self.is_twin_in_doubt(record), || {
                    format!("{record:?} did not converge")
                })?;
                let made = checks::posts_of(&self.world.lock().unwrap().posts, &record.id).len();
                let is_whole =
                    kind.is_mail() || self.schedule.twins || record.state != State::Published || made == steps;
                ensure(is_whole, || format!("{record:?} has {made} of {steps} parts"))?;
            }
        }
        self.check().await
    }

    /// Between look-alikes that are both in doubt, nobody can tell whose an earlier post is.
    fn is_twin_in_doubt(&self, record: &DeliveryRecord) -> bool {
        let is_between_twins = |it: &String| it.contains("una publicación igual") || it.contains("otra pieza en duda");
        self.schedule.twins && record.error.as_ref().is_some_and(is_between_twins)
    }
}

/// Notes how many posts there were when each channel finished: what its report must be true of.
#[derive(Clone)]
struct Finishes {
    world: Arc<Mutex<World>>,
    posts: Rc<RefCell<HashMap<(String, String), usize>>>,
    of: (String, String),
}

impl Watcher for Finishes {
    fn line(&self, piece: &str, channel: &str, _: u64, _: &Meter) -> Box<dyn Line> {
        Box::new(Self { of: (piece.into(), channel.into()), ..self.clone() })
    }
}

impl Line for Finishes {
    fn show(&self, activity: Activity<'_>) {
        if let Activity::Finished(_) = activity {
            self.posts.borrow_mut().insert(self.of.clone(), self.world.lock().unwrap().posts.len());
        }
    }
}
