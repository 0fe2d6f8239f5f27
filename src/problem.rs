//! What is wrong with a user's file: what, where and what to do next.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A file as it was read, kept so that a problem can quote it.
#[derive(Debug, Default)]
pub struct Source {
    /// The path as the user should see it.
    pub name: String,
    pub text: String,
    /// Whether lines may be quoted. Files that can hold a secret never are.
    pub quotable: bool,
}

/// A byte range of a [`Source`].
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Place {
    /// The line on which the range starts, from 1.
    pub fn line(&self) -> usize {
        let before = self.source.text.bytes().take(self.span.start);
        1 + before.filter(|&byte| byte == b'\n').count()
    }
}

/// A value, and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub place: Place,
}

/// One thing that the user must fix or, as a notice, should know. Both sentences are Spanish.
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub fix: String,
    pub channel: Option<String>,
    pub place: Option<Place>,
}

impl Problem {
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        let (message, fix) = (message.into(), fix.into());
        Self { message, fix, channel: None, place: None }
    }

    pub fn at(mut self, place: &Place) -> Self {
        self.place = Some(place.clone());
        self
    }

    pub fn on(mut self, channel: &str) -> Self {
        self.channel = Some(channel.to_owned());
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.", self.message.trim_end_matches('.'))?;
        match self.fix.as_str() {
            "" => Ok(()),
            fix => write!(f, " {fix}"),
        }
    }
}

impl std::error::Error for Problem {}

/// Everything that a check found. Problems stop a piece; notices do not.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub notices: Vec<Problem>,
}

impl Findings {
    pub fn problem(&mut self, place: &Place, message: impl Into<String>, fix: impl Into<String>) {
        self.problems.push(Problem::new(message, fix).at(place));
    }

    pub fn notice(&mut self, place: &Place, message: impl Into<String>, fix: impl Into<String>) {
        self.notices.push(Problem::new(message, fix).at(place));
    }

    /// Whether something is wrong on the line where `place` starts.
    pub fn has_problem_on(&self, place: &Place) -> bool {
        self.problems.iter().any(|problem| problem.place.as_ref().is_some_and(|it| it.line() == place.line()))
    }

    pub fn extend(&mut self, other: Self) {
        self.problems.extend(other.problems);
        self.notices.extend(other.notices);
    }
}

/// The candidate that `typed` most likely meant, if one is near enough.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(100).collect();
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&typed, candidate), candidate))
        .filter(|(distance, candidate)| *distance <= candidate.len().div_ceil(3) && !typed.is_empty())
        .min()
        .map(|(_, candidate)| candidate)
}

/// The fix for a mistyped name: the near name or, failing that, the valid ones.
pub fn suggest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(typed, candidates.iter().copied()) {
        Some(near) => format!("¿Querías decir «{near}»?"),
        None => format!("Las opciones son: {}.", candidates.join(", ")),
    }
}
