//! Weighing an account's recent posts against an attempt, where the platform rewrites text.
//!
//! Missing our own post causes a duplicate, and claiming another's a false report. So a post that
//! is nearly ours is neither claimed nor ruled out: unless it is well older than the attempt, it makes
//! the listing inconclusive.

use jiff::{SignedDuration, Timestamp};

use super::{Candidate, Probe, Receipt, Sighting};
use crate::net::Reply;
use crate::text::comparable;

/// A near match this much older than the attempt would take a wrong clock as well to be ours.
const SKEW: SignedDuration = SignedDuration::from_mins(3);

/// From the closest to the furthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// It bears one of our uploads.
    Ours,
    /// It reads the same once the known rewriting is undone.
    Same,
    /// Some rewriting that we do not know could have made it from ours.
    Near,
    Other,
}

impl Likeness {
    /// For two texts that differ: `Near` if only in links, handles, marks, spacing or case.
    pub fn of_unequal(ours: &str, theirs: &str) -> Self {
        if gist(ours) == gist(theirs) { Self::Near } else { Self::Other }
    }

    /// For a text that someone may have edited, which could have been ours whatever it says now.
    pub fn unless_edited(self, is_edited: bool) -> Self {
        if is_edited { self.min(Self::Near) } else { self }
    }
}

/// What the pages read so far have shown.
#[derive(Debug)]
pub struct Listing<'a> {
    probe: &'a Probe,
    ours: Option<Receipt>,
    alike: Vec<Candidate>,
    inconclusive: bool,
}

impl<'a> Listing<'a> {
    pub fn new(probe: &'a Probe) -> Self {
        Self { probe, ours: None, alike: Vec::new(), inconclusive: false }
    }

    /// Takes in a post of `reply`, with its receipt and time if they could be read.
    pub fn weigh(&mut self, reply: &Reply, likeness: Likeness, receipt: Option<Receipt>, created: Option<Timestamp>) {
        match (likeness, receipt, created) {
            (Likeness::Other, ..) => {}
            (Likeness::Near, _, Some(created)) if !self.probe.precedes(reply.age(created) - SKEW) => {}
            (Likeness::Ours, receipt, _) => self.ours = Some(receipt.unwrap_or_default()),
            (Likeness::Same, Some(receipt), Some(created)) => {
                self.alike.push(Candidate { receipt, age: reply.age(created) })
            }
            _ => self.inconclusive = true,
        }
    }

    /// Whether more pages could add nothing.
    pub fn is_settled(&self) -> bool {
        self.ours.is_some()
    }

    /// `whole` says that every page was read, and that none was faulty.
    pub fn finish(self, whole: bool) -> Sighting {
        let complete = whole && !self.inconclusive;
        self.ours.map_or(Sighting::Listed { alike: self.alike, complete }, Sighting::Ours)
    }
}

fn gist(text: &str) -> String {
    let is_link = |word: &str| word.trim_matches(|it: char| !it.is_alphanumeric()).contains('.');
    let text = comparable(text).to_lowercase();
    let words = text.split(' ').filter(|word| !word.starts_with('@') && !is_link(word));
    words.flat_map(str::chars).filter(|it| it.is_alphanumeric()).collect()
}
