//! Progress on stderr: a live line per channel on a terminal, and plain lines elsewhere.

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use super::printable;
use super::ui::mark;
use crate::channel::{MAIN_STEP, Meter};
use crate::send::{Activity, Line, Watcher};
use crate::text::spanish;

const TICK: Duration = Duration::from_millis(100);
const BAR_WIDTH: u64 = 20;
/// How many plain lines a mailing prints.
const MILESTONES: usize = 10;

#[derive(Clone)]
pub struct Progress(Option<MultiProgress>);

impl Default for Progress {
    fn default() -> Self {
        Self((std::io::stderr().is_terminal() && std::env::var_os("CI").is_none()).then(MultiProgress::new))
    }
}

impl Progress {
    /// Says something above the live lines, on a line apart from the terminal's echo of a key.
    pub fn say(&self, text: &str) {
        let _ = match &self.0 {
            Some(lines) => lines.suspend(|| writeln!(std::io::stderr(), "\n{text}")),
            None => writeln!(std::io::stderr(), "{text}"),
        };
    }

    /// Leaves the terminal to the report.
    pub fn clear(&self) {
        if let Some(lines) = &self.0 {
            let _ = lines.clear();
            lines.set_draw_target(ProgressDrawTarget::hidden());
        }
    }
}

impl Watcher for Progress {
    fn line(&self, piece: &str, channel: &str, bytes: u64, meter: &Meter) -> Box<dyn Line> {
        let name = printable(&format!("{piece} → {channel}")).into_owned();
        let Some(lines) = &self.0 else { return Box::new(Plain { name, last: RefCell::default() }) };
        let meter = meter.clone();
        let upload = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            if let sent @ 1.. = meter.sent().min(bytes) {
                let _ = write!(out, "{} {} de {}  ", bar(sent, bytes), spanish::bytes(sent), spanish::bytes(bytes));
            }
        };
        let style = ProgressStyle::with_template("{spinner:.cyan} {prefix}  {upload}{wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let line = lines.add(ProgressBar::new_spinner().with_style(style.with_key("upload", upload)).with_prefix(name));
        line.enable_steady_tick(TICK);
        Box::new(line)
    }
}

impl Line for ProgressBar {
    fn show(&self, activity: Activity<'_>) {
        match activity {
            Activity::Mailing { done, total } => {
                self.set_message(format!("{} {}", bar(done as u64, total as u64), describe(&activity)))
            }
            Activity::Finished(state) => self.finish_with_message(format!("{} {}", mark(state), state.name())),
            _ => self.set_message(describe(&activity)),
        }
    }
}

struct Plain {
    name: String,
    /// The last reason for waiting, which is said once however long the wait is.
    last: RefCell<String>,
}

impl Line for Plain {
    fn show(&self, activity: Activity<'_>) {
        let is_news = match activity {
            Activity::Mailing { done, total } => done * MILESTONES / total != (done - 1) * MILESTONES / total,
            Activity::Waiting { reason, .. } => self.last.replace(reason.to_owned()) != reason,
            Activity::Step(_) | Activity::Correcting | Activity::Withdrawing => {
                self.last.take();
                true
            }
            Activity::Finished(_) => false,
        };
        if is_news {
            let _ = std::io::stderr().write_all(format!("{}: {}\n", self.name, describe(&activity)).as_bytes());
        }
    }
}

fn describe(activity: &Activity<'_>) -> String {
    let text = match activity {
        Activity::Step(MAIN_STEP) => "enviando".into(),
        Activity::Step(step) => format!("enviando {step}"),
        Activity::Correcting => "corrigiendo".into(),
        Activity::Withdrawing => "retirando".into(),
        Activity::Mailing { done, total } => {
            format!("{done} de {}", spanish::count(*total, "dirección", "direcciones"))
        }
        Activity::Waiting { reason, wait } => format!("esperando {}: {reason}", spanish::duration(*wait)),
        Activity::Finished(state) => state.name().into(),
    };
    printable(&text).into_owned()
}

fn bar(done: u64, total: u64) -> String {
    let filled = (done * BAR_WIDTH / total.max(1)).min(BAR_WIDTH);
    "█".repeat(filled as usize) + &"░".repeat((BAR_WIDTH - filled) as usize)
}
