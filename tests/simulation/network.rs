//! A platform of each kind that the engine must serve, and the truth about what is on it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use publicar::channel::*;
use publicar::media::{ImageLimits, Limits};
use publicar::piece::Field;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::play::Totals;

pub const MARGIN: Duration = Duration::from_secs(60);
pub const KEY_LIFETIME: Duration = Duration::from_secs(3_600);
const UPLOAD_LIFETIME: Duration = Duration::from_secs(3_000);

/// What a platform offers after an unknown result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Nothing,
    Keys,
    /// Ignores keys, and lists its posts by text.
    Listing,
    /// Publishes a container, whose status can be read.
    Containers,
    KeysAndListing,
    Mail,
    MailWithKeys,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Nothing,
        Self::Keys,
        Self::Listing,
        Self::Containers,
        Self::KeysAndListing,
        Self::Mail,
        Self::MailWithKeys,
    ];

    pub fn is_mail(self) -> bool {
        matches!(self, Self::Mail | Self::MailWithKeys)
    }

    pub fn recovery(self) -> Recovery {
        let has_keys = matches!(self, Self::Keys | Self::KeysAndListing | Self::MailWithKeys);
        Recovery {
            replay: has_keys.then_some(KEY_LIFETIME),
            look_up: matches!(self, Self::Listing | Self::Containers | Self::KeysAndListing),
        }
    }

    pub fn platform(self) -> &'static dyn Platform {
        static ALL: [Kind; 7] = Kind::ALL;
        &ALL[self as usize]
    }
}

/// What may exist once: a piece through all its names, a channel, a repeat and a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub piece: usize,
    pub channel: String,
    pub repeat: u32,
    pub step: String,
}

/// A post. Its id is its index.
#[derive(Debug)]
pub struct Made {
    pub unit: Unit,
    pub text: String,
    pub parent: Option<String>,
    pub deleted: bool,
    key: String,
    inputs: Vec<String>,
    created: Instant,
    listed: Instant,
}

#[derive(Default)]
pub struct World {
    pub posts: Vec<Made>,
    uploads: Vec<Instant>,
    pub totals: Totals,
}

/// One run's luck.
pub struct Process {
    pub world: Arc<Mutex<World>>,
    pub trouble: f64,
    pub rng: Mutex<Rng>,
    pub killed: CancellationToken,
    pub stop: CancellationToken,
    /// Whether other runs take it for dead.
    pub is_ghost: std::sync::atomic::AtomicBool,
}

thread_local! {
    /// The process whose future is being polled, for the sessions that it opens.
    pub static CURRENT: RefCell<Option<Arc<Process>>> = const { RefCell::new(None) };
}

impl Process {
    pub fn new(world: Arc<Mutex<World>>, trouble: f64, seed: u64) -> Self {
        let (killed, stop, is_ghost) = Default::default();
        Self { world, trouble, rng: Rng::with_seed(seed).into(), killed, stop, is_ghost }
    }

    pub fn below(&self, limit: u64) -> u64 {
        self.rng.lock().unwrap().u64(..limit)
    }

    pub fn happens(&self, weight: f64, name: &'static str) -> bool {
        let happens = self.rng.lock().unwrap().f64() < weight * self.trouble;
        self.world.lock().unwrap().totals.count(name, happens.into());
        happens
    }

    /// Never returns to a process that is dead.
    pub async fn may_die(&self, weight: f64) {
        if self.killed.is_cancelled() || self.happens(weight, "crashes") {
            self.killed.cancel();
            std::future::pending::<()>().await;
        }
    }
}

/// `p1-r2` is piece 1 after two renames.
pub fn lineage(id: &str) -> usize {
    id[1..2].parse().unwrap()
}

impl Platform for Kind {
    fn profile(&self) -> &'static Profile {
        &Profile { name: "simulada", margin: MARGIN, can_delete: true, ..Profile::DEFAULT }
    }

    fn rules(&self, _: &Settings, _: Shape) -> Rules {
        match self.is_mail() {
            true => Rules { layout: Layout::Mail, fields: &[Field::Subject, Field::Audience], ..Rules::TEXT },
            false => Rules {
                fields: &[Field::Thread, Field::Comment],
                cards: (0, 4),
                media: Limits { image: Some(ImageLimits::ANY), ..Limits::default() },
                ..Rules::TEXT
            },
        }
    }

    fn steps(&self, _: &Settings, post: &Post) -> Vec<Step> {
        let needs = |part| {
            let uploads = post.slots(part).map(|slot| Step::upload(post, slot, UPLOAD_LIFETIME));
            match self {
                Self::Containers => vec![Step::stage("contenedor", part, UPLOAD_LIFETIME).needing(uploads)],
                _ => uploads.collect(),
            }
        };
        if self.is_mail() { Step::mailing(post, self.recovery()) } else { Step::thread(post, self.recovery(), needs) }
    }

    fn connect(&self, settings: &Settings, _: Context) -> Result<Box<dyn Session>, Fault> {
        let process = CURRENT.with_borrow(Clone::clone).unwrap();
        Ok(Box::new(Client { kind: *self, channel: settings.text("nombre"), process }))
    }

    fn identify(&self, url: &url::Url) -> Receipt {
        Receipt::new(&url.path()[1..])
    }
}

struct Client {
    kind: Kind,
    channel: String,
    process: Arc<Process>,
}

impl Client {
    /// A request whose `effect` is told how late the server acts and shows it.
    async fn exchange<T>(&self, effect: impl FnOnce(&mut World, Duration) -> Result<T, Fault>) -> Result<T, Fault> {
        let process = &self.process;
        if process.happens(0.02, "interruptions") {
            process.stop.cancel();
        }
        sleep(Duration::from_millis(1 + process.below(80))).await;
        process.may_die(0.08).await;
        let before = [
            (0.04, "refusals", Verdict::Refused),
            (
                0.15,
                "rate limits",
                Verdict::Retry(Some(Duration::from_secs([0, 2, 100, 900][process.below(4) as usize]))),
            ),
            (0.3, "requests lost", Verdict::Unknown),
        ];
        if let Some((_, name, verdict)) = before.into_iter().find(|&(weight, name, _)| process.happens(weight, name)) {
            return Err(Fault::new(verdict, name));
        }
        let is_late = process.happens(0.25, "late writes");
        let lag = Duration::from_millis(if is_late { process.below(MARGIN.as_millis() as u64) } else { 0 });
        let result = effect(&mut process.world.lock().unwrap(), lag);
        sleep(Duration::from_millis(1 + process.below(80))).await;
        process.may_die(0.15).await;
        if process.happens(0.08, "time-outs") {
            sleep(Duration::from_secs(40)).await;
            return Err(Fault::unknown("time-out"));
        }
        if is_late || process.happens(0.4, "replies lost") { Err(Fault::unknown("reply lost")) } else { result }
    }

    fn unit(&self, call: &Call<'_>) -> Unit {
        let repeat = call.key.split(':').nth(4).and_then(|it| it.strip_prefix('r')?.parse().ok()).unwrap_or(1);
        let step = match call.action {
            Action::Mail(index) => Step::recipient_name(
                &call.post.mailing.as_ref().unwrap().recipients.as_ref().unwrap().people[index].identity(),
            ),
            Action::Publish(0) => MAIN_STEP.into(),
            Action::Publish(part) => format!("hilo-{}", part + 1),
            _ => "comentario".into(),
        };
        Unit { piece: lineage(&call.post.piece), channel: self.channel.clone(), repeat, step }
    }
}

fn ids(receipts: &[Receipt]) -> Vec<String> {
    receipts.iter().map(|it| it.id.clone().unwrap()).collect()
}

#[async_trait]
impl Session for Client {
    fn lanes(&self) -> usize {
        3
    }

    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let now = Instant::now();
        let inputs = ids(call.inputs);
        let is_spoilt = !inputs.is_empty() && self.process.happens(0.1, "spoilt uploads");
        let effect = |world: &mut World, lag| {
            let known = |it: &Made| {
                self.kind.recovery().replay.is_some() && it.key == call.key && now < it.created + KEY_LIFETIME
            };
            if let Some(id) = world.posts.iter().position(known) {
                return Ok(Receipt::new(id.to_string()));
            }
            if is_spoilt || inputs.iter().any(|id| now > world.uploads[id.parse::<usize>().unwrap()] + UPLOAD_LIFETIME)
            {
                return Err(Fault::new(Verdict::Stale, "expired"));
            }
            if matches!(call.action, Action::Upload(_) | Action::Stage(_)) {
                world.uploads.push(now);
                return Ok(Receipt {
                    unfinished: self.kind == Kind::Containers,
                    ..Receipt::new((world.uploads.len() - 1).to_string())
                });
            }
            let unit = self.unit(call);
            if unit.step.ends_with("a3@example.com") {
                return Err(Fault::new(Verdict::Declined, "no such user"));
            }
            let (text, parent) = (call.text().to_owned(), call.parent_id().map(str::to_owned));
            // Half the lag is the write's, and the rest the listing's.
            let (created, listed) = (now + lag / 2, now + lag);
            world.posts.push(Made {
                unit,
                text,
                parent,
                deleted: false,
                key: call.key.into(),
                inputs,
                created,
                listed,
            });
            Ok(Receipt::new((world.posts.len() - 1).to_string()))
        };
        self.exchange(effect).await
    }

    async fn follow_up(&self, _: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        let is_working = self.process.below(3) == 0;
        self.exchange(|_, _| Ok(if is_working { Progress::Working(None) } else { Progress::Ready(receipt.clone()) }))
            .await
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        if !self.kind.recovery().look_up {
            return Err(Fault::refused("cannot look"));
        }
        let complete = !self.process.happens(0.15, "partial listings");
        let effect = |world: &mut World, _| {
            let now = Instant::now();
            let shown = world
                .posts
                .iter()
                .enumerate()
                .filter(|(_, it)| complete && it.unit.channel == self.channel && it.listed <= now && !it.deleted);
            let mut alike = shown.filter(|(_, it)| it.text == probe.text && it.parent.as_deref() == probe.parent_id());
            if self.kind == Kind::Containers && !probe.inputs.is_empty() {
                let ours = alike.find(|(_, it)| it.inputs == ids(&probe.inputs));
                return Ok(ours.map_or(Sighting::Listed { alike: Vec::new(), complete }, |(id, _)| {
                    Sighting::Ours(Receipt::new(id.to_string()))
                }));
            }
            let candidate = |(id, it): (usize, &Made)| Candidate {
                receipt: Receipt::new(id.to_string()),
                age: (now - it.created).try_into().unwrap(),
            };
            Ok(Sighting::Listed { alike: alike.map(candidate).collect(), complete })
        };
        self.exchange(effect).await
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let delete = |world: &mut World, _| {
            world.posts[live.id().parse::<usize>().unwrap()].deleted = true;
            Ok(())
        };
        self.exchange(delete).await
    }

    async fn account(&self) -> Result<Account, Fault> {
        Ok(Account::named(&self.channel))
    }
}
