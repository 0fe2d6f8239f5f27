//! All that the user reads: the terminal, JSON, and what CI shows. Results go to stdout; progress,
//! problems and notices go to stderr.

pub mod accounts;
pub mod amendments;
pub mod calendar;
mod ci;
mod exit;
pub mod history;
pub mod html;
pub mod outcomes;
pub mod preview;
pub mod problems;
mod progress;
mod ui;

pub use exit::Exit;
pub use problems::ProblemJson;
pub use progress::Progress;
pub use ui::{Ui, printable};
