//! The platforms. Each describes its limits and steps and reads its own replies; what to do after
//! a reply is for `send` to decide, and no adapter sees the history, retries or prints.

/// A channel's set-up page.
macro_rules! guide {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/canales/", $name, ".md"))
    };
}

mod draft;
mod fault;
mod listing;
mod newsletter;
mod pace;
mod platform;
mod post;
mod registry;
mod rules;
mod session;
mod settings;
mod step;
mod store;
mod upload;
mod vault;

pub mod platforms;

pub use fault::{Fault, Verdict};
pub use listing::{Likeness, Listing};
pub use pace::Pace;
pub use platform::{Context, Layout, Platform, Profile};
pub use post::{Card, Link, Mailing, Part, Post, Slot};
pub use registry::{Channel, PLATFORMS, platform};
pub use rules::{Length, LinkStyle, Mixing, Rules, Shape};
pub use session::{Account, Call, Candidate, Live, Probe, Progress, REACH, Receipt, Session, Sighting, compact, id_of};
pub use settings::{Setting, SettingKind, Settings};
pub use step::{Action, Effect, MAIN_STEP, Recovery, Step};
pub use store::Store;
pub use upload::Meter;
pub use vault::Vault;
