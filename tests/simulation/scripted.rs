//! One piece on a platform that answers as a test says, and notes what it is asked and when.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use publicar::channel::*;
use publicar::history::{Clock, DeliveryRecord, History, Sqlite};
use publicar::piece::Content;
use publicar::plan::Brand;
use publicar::send::{Again, Names, Orders, Run, Timing, screen};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::brand::{brand, review};
use crate::disk::Disk;
use crate::network::{Kind, Process};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ask {
    Open,
    Upload,
    Publish,
    FollowUp,
    LookUp,
    Close,
}

/// Whatever a script says, a look-up finds nothing unless it is `Working`.
#[derive(Clone, Copy)]
pub enum Answer {
    Yes,
    /// After this many seconds.
    Slowly(u64),
    /// Yes, and Ctrl-C is pressed meanwhile.
    Interrupted,
    /// Accepted, but not ready.
    Working,
    No(Verdict),
}

#[derive(Clone, Debug)]
pub struct Asked {
    ask: Ask,
    /// Seconds since the scene was set.
    pub at: u64,
    pub probe: Option<Probe>,
    /// The seconds that an adapter would take the attempt to be old.
    pub age: i64,
    pub repeated: bool,
}

/// The answer to the nth request of its kind, from 1.
pub type Script = fn(Ask, usize) -> Answer;

struct Scripted {
    kind: Kind,
    /// False where cards travel with the post.
    uploads: bool,
    script: Script,
    began: Instant,
    log: Mutex<Vec<Asked>>,
    stop: CancellationToken,
    itself: OnceLock<&'static Self>,
}

pub struct Scene {
    platform: &'static Scripted,
    brand: Brand,
    content: Content,
    store: Arc<Sqlite>,
    clock: Clock,
}

impl Scene {
    /// The piece has the steps that it would have on `kind`.
    pub fn new(kind: Kind, content: Content, script: Script) -> Self {
        Self::set(kind, true, content, script)
    }

    pub fn without_uploads(kind: Kind, content: Content, script: Script) -> Self {
        Self::set(kind, false, content, script)
    }

    fn set(kind: Kind, uploads: bool, content: Content, script: Script) -> Self {
        let (log, stop, itself) = Default::default();
        let platform: &'static Scripted =
            Box::leak(Box::new(Scripted { kind, uploads, script, began: Instant::now(), log, stop, itself }));
        platform.itself.get_or_init(|| platform);
        // As a database's can be, the history's clock is not this machine's.
        let clock = Clock::reading(Timestamp::now() + SignedDuration::from_hours(2));
        let store = Arc::new(Sqlite::in_memory().unwrap());
        Self { platform, brand: brand([platform as &dyn Platform]), content, store, clock }
    }

    pub async fn send(&self) -> DeliveryRecord {
        let process = Arc::new(Process::new(Arc::default(), 0.0, 0));
        let disk =
            Disk { store: self.store.clone(), clock: self.clock, alive: Arc::default(), process, owner: 0.into() };
        let history = History::over(Arc::new(disk), "marca");
        let names = Names::load(&history, &|_| true).await.unwrap();
        let orders = Orders { channels: Vec::new(), again: Again::No, timing: Timing::Named };
        let reviews = vec![review(&self.brand, "p", None, [self.content.clone()])];
        let mut judged = screen(&self.brand, &history, &names, reviews, &orders, false).await.unwrap();
        Run::new(&self.brand, &history, &Quiet, "sim", self.platform.stop.clone()).send(&mut judged, &orders).await;
        judged[0].outcome.channels[0].record.clone()
    }

    pub fn asked(&self, ask: Ask) -> Vec<Asked> {
        self.platform.log.lock().unwrap().iter().filter(|it| it.ask == ask).cloned().collect()
    }

    pub fn seconds(&self) -> u64 {
        self.platform.began.elapsed().as_secs()
    }
}

impl Scripted {
    /// Whether it is ready.
    async fn answer(&self, ask: Ask, probe: Option<Probe>, repeated: bool) -> Result<bool, Fault> {
        let age = probe.as_ref().map_or(0, |it| it.age().as_secs());
        let nth = {
            let mut log = self.log.lock().unwrap();
            log.push(Asked { ask, at: self.began.elapsed().as_secs(), probe, age, repeated });
            log.iter().filter(|it| it.ask == ask).count()
        };
        match (self.script)(ask, nth) {
            Answer::Yes => {}
            Answer::Slowly(seconds) => sleep(Duration::from_secs(seconds)).await,
            Answer::Interrupted => self.stop.cancel(),
            Answer::Working => return Ok(false),
            Answer::No(verdict) => return Err(Fault::new(verdict, "no")),
        }
        Ok(true)
    }
}

impl Platform for Scripted {
    fn profile(&self) -> &'static Profile {
        self.kind.profile()
    }

    fn rules(&self, settings: &Settings, shape: Shape) -> Rules {
        self.kind.rules(settings, shape)
    }

    fn steps(&self, settings: &Settings, post: &Post) -> Vec<Step> {
        if self.uploads { self.kind.steps(settings, post) } else { Step::whole(self.kind.recovery()) }
    }

    fn connect(&self, _: &Settings, _: Context) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(*self.itself.get().unwrap()))
    }
}

#[async_trait]
impl Session for &'static Scripted {
    async fn open(&self) -> Result<(), Fault> {
        self.answer(Ask::Open, None, false).await.map(drop)
    }

    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let ask = if matches!(call.action, Action::Upload(_) | Action::Stage(_)) { Ask::Upload } else { Ask::Publish };
        let is_ready = self.answer(ask, Some(call.probe()), call.repeated).await?;
        Ok(Receipt { unfinished: !is_ready, ..Receipt::new(call.key) })
    }

    async fn follow_up(&self, _: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        let is_ready = self.answer(Ask::FollowUp, None, false).await?;
        Ok(if is_ready { Progress::Ready(receipt.clone()) } else { Progress::Working(None) })
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        let is_ready = self.answer(Ask::LookUp, Some(probe.clone()), false).await?;
        Ok(if is_ready { Sighting::NOTHING } else { Sighting::Working })
    }

    async fn account(&self) -> Result<Account, Fault> {
        Ok(Account::default())
    }

    async fn close(&self) {
        self.answer(Ask::Close, None, false).await.unwrap();
    }
}

struct Quiet;

impl publicar::send::Watcher for Quiet {
    fn line(&self, _: &str, _: &str, _: u64, _: &Meter) -> Box<dyn publicar::send::Line> {
        Box::new(Self)
    }
}

impl publicar::send::Line for Quiet {
    fn show(&self, _: publicar::send::Activity<'_>) {}
}
