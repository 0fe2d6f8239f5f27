//! The online half of an adapter: doing one step, and looking for one whose reply was lost.

use std::time::Duration;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Action, Card, Fault, Meter, Post};
use crate::net::Reply;

/// How long before an attempt a listing starts. On a wrong clock, a post that old may be ours.
pub const REACH: SignedDuration = SignedDuration::from_mins(15);
/// `Date` and some servers' times have whole seconds, and a reply takes time to arrive.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_ID: usize = 512;

/// One account on one platform, for the length of a run.
#[async_trait]
pub trait Session: Send + Sync {
    /// How many recipients may be in flight at once.
    fn lanes(&self) -> usize {
        1
    }

    /// Does what can fail before a visible step's intent is written: connecting, logging in,
    /// keeping a pace. It publishes nothing, so no fault of its own is a doubt.
    async fn open(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Makes the step's effect, with at most one request that can publish and without retrying.
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault>;

    /// Reads once the state of a step whose receipt is [`Receipt::unfinished`], which is already
    /// recorded. An invisible step is asked until it is ready; `Stale` has it made again. A visible
    /// step is live whatever this says, so it only serves to learn such things as its link.
    async fn follow_up(&self, _call: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        Ok(Progress::Ready(receipt.clone()))
    }

    /// Looks once for what an attempt may have made. `Refused` means that looking is impossible.
    async fn look_up(&self, _probe: &Probe) -> Result<Sighting, Fault> {
        Err(Fault::refused("este canal no permite consultar lo publicado"))
    }

    /// Replaces a live step's text with the call's, keeping its media. It may be repeated.
    async fn edit(&self, _call: &Call<'_>, _live: &Live<'_>) -> Result<(), Fault> {
        Err(Fault::refused("este canal no permite editar lo publicado"))
    }

    /// Deletes a live step. It may be repeated: what is already gone is a success.
    async fn delete(&self, _live: &Live<'_>) -> Result<(), Fault> {
        Err(Fault::refused("este canal no permite borrar lo publicado"))
    }

    /// Proves the credential without posting, and renews it where the platform allows.
    async fn account(&self) -> Result<Account, Fault>;

    /// Says goodbye on connections that expect it.
    async fn close(&self) {}
}

/// All that one attempt at a step may use.
pub struct Call<'a> {
    pub post: &'a Post,
    pub action: Action,
    /// The step's key: the same on every attempt, and ASCII.
    pub key: &'a str,
    /// The receipts of the step's needs, in their order.
    pub inputs: &'a [Receipt],
    /// The receipts of the step that this one answers and of the first post. The invisible steps of
    /// a reply get them too. Each has an `id`, but one from a person may have no `data`.
    pub parent: Option<&'a Receipt>,
    pub root: Option<&'a Receipt>,
    /// The first attempt that may have had an effect: a time that is the same on every replay.
    pub since: Timestamp,
    /// How far the history's clock, which `since` is on, is ahead of this machine's.
    pub drift: SignedDuration,
    /// Whether an earlier attempt had an unknown result. If so, a refusal such as "duplicate" may
    /// be about our own post, and an invisible step may already exist.
    pub repeated: bool,
    /// What this invisible step gave before its content changed or it expired.
    pub previous: Option<&'a Receipt>,
    pub meter: &'a Meter,
}

impl Call<'_> {
    /// The text that the step carries.
    pub fn text(&self) -> &str {
        match self.action {
            Action::Stage(part) | Action::Publish(part) => &self.post.parts[part].text,
            Action::Comment => self.post.comment.as_deref().unwrap_or_default(),
            Action::Host { .. } | Action::Upload(_) | Action::Mail(_) => "",
        }
    }

    /// The cards of the part that the step carries.
    pub fn cards(&self) -> &[Card] {
        match self.action {
            Action::Stage(part) | Action::Publish(part) => &self.post.parts[part].cards,
            _ => &[],
        }
    }

    pub fn input_ids(&self) -> Vec<&str> {
        self.inputs.iter().filter_map(|input| input.id.as_deref()).collect()
    }

    pub fn parent_id(&self) -> Option<&str> {
        self.parent?.id.as_deref()
    }

    pub fn probe(&self) -> Probe {
        let part = if let Action::Publish(part) = self.action { Some(part) } else { None };
        Probe {
            action: self.action,
            key: self.key.to_owned(),
            drift: self.drift,
            attested: false,
            replayable_until: None,
            text: self.text().to_owned(),
            link: self.post.link.as_ref().filter(|_| part == Some(0)).map(|link| link.url.clone()),
            cards: part.map_or(0, |part| self.post.parts[part].cards.len()),
            inputs: self.inputs.to_vec(),
            parent: self.parent.cloned(),
            root: self.root.cloned(),
            since: self.since,
        }
    }
}

/// What a step made. It is stored in the history, so it holds no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Whatever else later steps need.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// Whether [`Session::follow_up`] has something to add.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

impl Receipt {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..Self::default() }
    }

    /// The receipt for a JSON id, without which a success is unreadable.
    pub fn of(id: &Value) -> Result<Self, Fault> {
        id_of(id).map(Self::new).ok_or_else(Fault::unreadable)
    }

    pub fn url(self, url: Option<impl Into<String>>) -> Self {
        Self { url: url.map(Into::into), ..self }
    }

    pub fn data(self, data: Value) -> Self {
        Self { data, ..self }
    }

    pub fn unfinished(self) -> Self {
        Self { unfinished: true, ..self }
    }
}

/// An id that JSON gives as a string or as a number. It is stored and shown, so an echo of a secret is none.
pub fn id_of(value: &Value) -> Option<String> {
    let is_clean = |id: &str| match crate::secret::scrub(id) {
        // Some digits of a number can be a short password's by chance.
        masked if !id.contains(char::is_alphabetic) => masked != "***",
        masked => masked == id,
    };
    match value {
        Value::String(id) if (1..=LONGEST_ID).contains(&id.len()) && is_clean(id) => Some(id.clone()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

/// A JSON object without the fields that are null or an empty list, which strict schemas refuse.
pub fn compact(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    }
    object
}

pub enum Progress {
    Ready(Receipt),
    /// Still working; with the wait that the server asked for, if any.
    Working(Option<Duration>),
}

/// What an attempt sent, stored with its intent: the piece may have changed by the look-up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub action: Action,
    pub key: String,
    /// [`Call::drift`], for the run that is looking.
    #[serde(skip)]
    pub drift: SignedDuration,
    /// Set once a reply has been [`Fault::attested`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub attested: bool,
    /// Until when the step may be settled by sending its key again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replayable_until: Option<Timestamp>,
    /// [`Call::text`].
    pub text: String,
    /// The address in [`Post::link`], for the first part.
    pub link: Option<String>,
    /// How many cards the part had.
    pub cards: usize,
    pub inputs: Vec<Receipt>,
    pub parent: Option<Receipt>,
    pub root: Option<Receipt>,
    /// [`Call::since`].
    pub since: Timestamp,
}

impl Probe {
    /// The time since the attempt began.
    pub fn age(&self) -> SignedDuration {
        Timestamp::now().duration_since(self.since) + self.drift
    }

    /// Whether something of this [`Reply::age`] was made after the attempt began.
    pub fn precedes(&self, age: SignedDuration) -> bool {
        age <= self.age() + CLOCK_SLACK
    }

    /// How far back a listing must reach to be complete, on the clock of the server that gave
    /// `reply`. A floor from a clock that is ahead of the server's would hide the post.
    pub fn floor(&self, reply: &Reply) -> Timestamp {
        reply.server_time().checked_sub(self.age() + REACH).unwrap_or_default()
    }

    /// The same on our own clock, for a listing whose silence never allows a blind resend.
    pub fn rough_floor(&self) -> Timestamp {
        self.since.checked_sub(REACH).unwrap_or(self.since)
    }

    pub fn parent_id(&self) -> Option<&str> {
        self.parent.as_ref()?.id.as_deref()
    }
}

/// What a look-up saw. The engine decides when "nothing" means absent.
#[derive(Debug)]
pub enum Sighting {
    /// Certainly ours: it bears our key, container, draft or upload. The id may be unknown.
    Ours(Receipt),
    /// Certainly live, and one of these if exactly one can be ours; else live with no known id.
    OneOf(Vec<Candidate>),
    /// The posts that read like ours. `complete` only if the listing would show ours were it there.
    Listed { alike: Vec<Candidate>, complete: bool },
    /// The platform is still working on it.
    Working,
    /// The platform says that it failed for good, and nothing is live.
    Failed(Fault),
}

impl Sighting {
    /// A trustworthy "not there".
    pub const NOTHING: Self = Self::Listed { alike: Vec::new(), complete: true };
}

#[derive(Debug)]
pub struct Candidate {
    pub receipt: Receipt,
    /// From [`Reply::age`].
    pub age: SignedDuration,
}

/// A step that is live.
pub struct Live<'a> {
    pub action: Action,
    /// The key under which it went.
    pub key: &'a str,
    /// It has an `id`.
    pub receipt: &'a Receipt,
    pub parent: Option<&'a Receipt>,
}

impl Live<'_> {
    pub fn id(&self) -> &str {
        self.receipt.id.as_deref().unwrap_or_default()
    }
}

/// Whom a credential belongs to.
#[derive(Debug, Default)]
pub struct Account {
    pub name: String,
    pub expires: Option<Timestamp>,
    pub renewed: bool,
    /// Anything else worth saying, in Spanish: a missing permission, or that nothing can be checked.
    pub note: Option<String>,
}

impl Account {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}
