//! The offline half of an adapter: what a platform is, takes and needs done.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::{Fault, Post, Receipt, Rules, Session, Setting, Settings, Shape, Step, Store, Vault};
use crate::net::Http;
use crate::problem::Findings;

/// Every method but `connect` is pure, and works while credentials are unset.
pub trait Platform: Sync {
    fn profile(&self) -> &'static Profile;

    /// The network whose look a preview takes.
    fn portrays(&self, _settings: &Settings) -> &'static Profile {
        self.profile()
    }

    /// Checks what [`Profile::settings`] cannot say, such as "this one or that one".
    fn check_settings(&self, _settings: &Settings, _found: &mut Findings) {}

    /// The limits for one part of a post. `plan` enforces all of them.
    fn rules(&self, settings: &Settings, shape: Shape) -> Rules;

    /// Checks what [`Rules`] cannot say.
    fn check(&self, _settings: &Settings, _post: &Post, _found: &mut Findings) {}

    /// The visible steps, each after the one that it depends on.
    fn steps(&self, settings: &Settings, post: &Post) -> Vec<Step>;

    /// Makes no request.
    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault>;

    /// The post behind a link that a person gave, as far as the link alone tells.
    fn identify(&self, url: &Url) -> Receipt {
        Receipt::default().url(Some(url.as_str()))
    }
}

/// Facts about a platform, from which the config's checks, schema and docs are made.
#[derive(Debug)]
pub struct Profile {
    /// Its `tipo`.
    pub name: &'static str,
    /// As people write it.
    pub title: &'static str,
    /// Its set-up page, for `publicar ayuda`.
    pub guide: &'static str,
    pub settings: &'static [Setting],
    /// Whether sending stays on this machine, so that a first run needs no `iniciar`.
    pub local: bool,
    /// How long a request can land late, unless `red.margen` says otherwise.
    pub margin: Duration,
    pub can_edit: bool,
    /// Whether an edit leaves a link's card and a title as they are.
    pub edits_only_text: bool,
    pub can_delete: bool,
    /// How a doubt is settled, in English, for the docs.
    pub doubt: &'static str,
    /// The real server that the tests run against, if there is one.
    pub real_server: Option<&'static str>,
}

impl Profile {
    pub const DEFAULT: Self = Self {
        name: "",
        title: "",
        guide: "",
        settings: &[],
        local: false,
        margin: Duration::from_secs(60),
        can_edit: false,
        edits_only_text: false,
        can_delete: false,
        doubt: "a person decides",
        real_server: None,
    };
}

/// How a network lays a post out, for the preview.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Text, then a grid of cards.
    Feed,
    /// Cards one at a time, then the caption.
    Gallery,
    /// A bubble in a conversation.
    Chat,
    /// `texto` is Markdown under a title.
    Article,
    /// `texto` is Markdown, and the post is a [`Mailing`](super::Mailing).
    Mail,
}

/// What a session may use.
#[derive(Clone)]
pub struct Context {
    pub http: Http,
    /// `red.espera`, if the config sets it. [`Http`] already applies it.
    pub wait: Option<Duration>,
    /// The config's folder.
    pub root: PathBuf,
    pub store: Option<Arc<Store>>,
    pub vault: Vault,
}

impl Context {
    /// `almacen`, which validation guarantees to any post with a hosting step.
    pub fn store(&self) -> Result<&Store, Fault> {
        self.store.as_deref().ok_or_else(|| Fault::refused("falta «almacen» en publicar.yaml"))
    }
}
