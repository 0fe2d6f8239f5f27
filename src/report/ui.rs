//! The two streams. A reader that has gone away is no failure, but a result that cannot be saved is.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::OnceLock;

use console::{StyledObject, style};
use serde::Serialize;

use super::{Exit, ci, problems};
use crate::history::State;
use crate::problem::{Findings, Problem};

pub struct Ui {
    pub json: bool,
    /// Why the result could not be written.
    lost: OnceLock<String>,
}

impl Ui {
    pub fn new(json: bool) -> Self {
        Self { json, lost: OnceLock::new() }
    }

    /// Prints a command's result: under `--json` the fields of `document` after `ok`, else `text`.
    pub fn result<D: Serialize>(
        &self,
        exit: Exit,
        document: impl FnOnce() -> D,
        text: impl FnOnce() -> String,
    ) -> Exit {
        #[derive(Serialize)]
        struct Document<D> {
            ok: bool,
            #[serde(flatten)]
            rest: D,
        }
        if self.json {
            let mut out = BufWriter::new(io::stdout().lock());
            let written = serde_json::to_writer(&mut out, &Document { ok: exit == Exit::Done, rest: document() });
            self.check(written.map_err(io::Error::from).and_then(|()| writeln!(out)).and_then(|()| out.flush()));
        } else {
            self.write(text().as_bytes());
        }
        exit
    }

    /// Prints a result that has one form only, such as a CSV or a script.
    pub fn write(&self, bytes: &[u8]) {
        let mut out = io::stdout().lock();
        self.check(out.write_all(bytes).and_then(|()| out.flush()));
    }

    fn check(&self, written: io::Result<()>) {
        if let Some(error) = written.err().filter(|it| it.kind() != io::ErrorKind::BrokenPipe) {
            self.lost.get_or_init(|| crate::files::explain(&error));
        }
    }

    /// How a command ends, once its result is out.
    pub fn close(&self, exit: Exit) -> Exit {
        let Some(cause) = self.lost.get() else { return exit };
        self.say(&format!(
            "error: no se pudo guardar el resultado: {cause}. Lo enviado consta en «publicar historial»."
        ));
        if exit == Exit::Done { Exit::Failed } else { exit }
    }

    /// Says something on stderr.
    pub fn say(&self, text: &str) {
        let _ = writeln!(io::stderr().lock(), "{text}");
    }

    /// Shows problems and notices, unless the JSON document will. `piece` names those with no file.
    pub fn findings(&self, piece: Option<&str>, found: &Findings) {
        let mut text = ci::annotations(found);
        if !self.json {
            text += &problems::render(piece, found, io::stderr().is_terminal());
        }
        let _ = io::stderr().lock().write_all(text.as_bytes());
    }

    /// Ends a command that could not do its work.
    pub fn fail(&self, exit: Exit, problems: Vec<Problem>) -> Exit {
        let found = Findings { problems, notices: Vec::new() };
        self.findings(None, &found);
        let document = || serde_json::json!({"piezas": [], "problemas": super::ProblemJson::all(&found.problems)});
        self.result(exit, document, String::new)
    }
}

/// Text from a file or a server, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_obeyed = |it: char| it.is_control() && it != '\n' && it != '\t';
    if text.contains(is_obeyed) { text.replace(is_obeyed, "\u{fffd}").into() } else { text.into() }
}

/// `text` in the colour of `state`.
pub(super) fn tint<D>(state: State, text: D) -> StyledObject<D> {
    match state {
        State::Published => style(text).green(),
        State::Failed => style(text).red(),
        State::Partial | State::Doubtful => style(text).yellow(),
        State::Pending | State::Omitted | State::Withdrawn => style(text).dim(),
    }
}

/// A state's mark, which says the same without colour.
pub(super) fn mark(state: State) -> StyledObject<&'static str> {
    let mark = match state {
        State::Published => "✓",
        State::Failed => "✗",
        State::Partial => "◐",
        State::Doubtful => "?",
        State::Pending => "·",
        State::Omitted | State::Withdrawn => "–",
    };
    tint(state, mark)
}

/// The width of the longest name.
pub(super) fn widest<'a>(names: impl IntoIterator<Item = &'a str>) -> usize {
    names.into_iter().map(crate::text::code_points).max().unwrap_or(0)
}
