//! A channel's settings: what each platform declares, and a config's values checked against it.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use crate::config::{self, Origin, Section, Value};
use crate::digest::Digest;
use crate::net;
use crate::problem::{Findings, Place, Problem, suggest};
use crate::secret::{self, Secret};
use crate::text::INVISIBLE;

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub key: &'static str,
    pub kind: SettingKind,
    pub required: bool,
    /// Whether it is part of [`Settings::destination`], as every address is.
    pub locates: bool,
    /// One Spanish sentence, for the schema and for `iniciar`.
    pub help: &'static str,
    /// What `iniciar` writes for a setting that is no secret.
    pub example: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingKind {
    Text,
    /// Must come from `${NAME}`.
    Secret,
    /// An `https` address, or `http` on this machine.
    Url,
    /// The same, but its path and query are masked like a secret.
    PrivateUrl,
    /// A whole number above zero.
    Number,
}

impl Setting {
    /// What lets a test or a proxy stand in for a hosted API.
    pub const API_URL: Self =
        Self::new("url", SettingKind::Url, "Esquema y servidor de la API, si no es el oficial.", "").optional();

    pub const fn new(key: &'static str, kind: SettingKind, help: &'static str, example: &'static str) -> Self {
        let locates = matches!(kind, SettingKind::Url | SettingKind::PrivateUrl);
        Self { key, kind, required: true, locates, help, example }
    }

    pub const fn text(key: &'static str, help: &'static str, example: &'static str) -> Self {
        Self::new(key, SettingKind::Text, help, example)
    }

    pub const fn secret(key: &'static str, help: &'static str) -> Self {
        Self::new(key, SettingKind::Secret, help, "")
    }

    pub const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    pub const fn locating(self, locates: bool) -> Self {
        Self { locates, ..self }
    }

    /// The name that we suggest for the variable that holds it.
    pub fn variable(&self, owner: &str) -> String {
        format!("{owner}_{}", self.key).to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_")
    }
}

/// A setting whose variable is unset reads as absent, and no session is opened while one is.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    section: Section,
    /// For each secret that no request could carry.
    garbled: Vec<Problem>,
}

impl Settings {
    pub fn read(section: &Section, declared: &[Setting], found: &mut Findings) -> Self {
        let mut settings = Self { section: section.clone(), garbled: Vec::new() };
        for (key, value) in section.values.iter().filter(|(key, _)| key.value != "tipo") {
            match declared.iter().find(|setting| setting.key == key.value) {
                Some(setting) => {
                    found.problems.extend(check(&section.name, setting, value).map(|it| it.at(&value.place)));
                    settings.garbled.extend(garbled(&section.name, setting, value).map(|it| it.at(&value.place)));
                }
                None => found.problem(
                    &key.place,
                    format!("«{}» no es un ajuste de «{}»", key.value, section.name),
                    suggest(&key.value, declared.iter().map(|setting| setting.key)),
                ),
            }
        }
        for setting in declared.iter().filter(|it| it.required && !settings.has(it.key)) {
            let message = format!("a «{}» le falta «{}»", section.name, setting.key);
            found.problem(&section.place, message, format!("Añádelo. {}", setting.help));
        }
        settings
    }

    /// Whether the config names the setting, even with a variable that is unset.
    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some_and(|it| !it.text.is_empty() || it.origin != Origin::Written)
    }

    pub fn is_written_out(&self, key: &str) -> bool {
        self.value(key).is_some_and(|it| it.origin == Origin::Written)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.value(key).filter(|it| !matches!(it.origin, Origin::Unset(_)))?;
        Some(value.text.as_str()).filter(|text| !text.is_empty())
    }

    /// A required setting.
    pub fn text(&self, key: &str) -> String {
        self.get(key).unwrap_or_default().to_owned()
    }

    pub fn secret(&self, key: &str) -> Secret {
        Secret::new(self.get(key).unwrap_or_default())
    }

    pub fn number(&self, key: &str) -> Option<usize> {
        self.get(key)?.parse().ok()
    }

    pub fn duration(&self, key: &str) -> Option<Duration> {
        config::duration(self.get(key)?)
    }

    /// `url` or else `default`, without a final slash.
    pub fn base_url(&self, default: &str) -> String {
        self.get("url").unwrap_or(default).trim_end_matches('/').to_owned()
    }

    /// A digest of the settings that say where a post goes. An id or a key means something only
    /// where it was made: in another chat or on another server it names someone else's post.
    pub fn destination<'a>(&self, declared: impl IntoIterator<Item = &'a Setting>) -> Arc<str> {
        let mut locating: Vec<_> = declared.into_iter().filter(|it| it.locates).collect();
        locating.sort_unstable_by_key(|it| it.key);
        let mut digest = Digest::default();
        for Setting { key, kind, .. } in locating {
            let value = self.get(key).map(|value| value.trim_end_matches('/'));
            // A name is the same with its `@` or at the end of its link.
            let name = value.filter(|_| *kind == SettingKind::Text).and_then(|it| it.rsplit(['/', '@']).next());
            digest.optional(key, name.or(value));
        }
        digest.finish()[..12].into()
    }

    /// Where the setting is, or else its channel.
    pub fn place(&self, key: &str) -> &Place {
        self.value(key).map_or(&self.section.place, |value| &value.place)
    }

    /// A problem for each variable that is not set, or not to anything usable.
    pub fn unset(&self) -> impl Iterator<Item = Problem> {
        let missing = self.section.values.iter().filter_map(|(key, value)| {
            let Origin::Unset(name) = &value.origin else { return None };
            let message = format!("falta la variable {name}, que da «{}» a «{}»", key.value, self.section.name);
            let fix =
                format!("Defínela en el entorno, o añade «{name}=…» al archivo .env que está junto a publicar.yaml.");
            Some(Problem::new(message, fix).at(&value.place))
        });
        missing.chain(self.garbled.iter().cloned())
    }

    fn value(&self, key: &str) -> Option<&Value> {
        self.section.values.iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }
}

/// No message quotes the value: it may be a secret in the wrong place.
fn check(owner: &str, setting: &Setting, value: &Value) -> Option<Problem> {
    if matches!(value.origin, Origin::Unset(_)) || value.text.is_empty() {
        return None;
    }
    let key = setting.key;
    let written_out = || {
        let variable = setting.variable(owner);
        (value.origin == Origin::Written).then(|| {
            Problem::new(
                format!("«{key}» de «{owner}» tiene un secreto escrito en un archivo que se comparte"),
                format!("Escribe «{key}: ${{{variable}}}» y pon el valor en .env o en el entorno."),
            )
        })
    };
    let url = Url::parse(&value.text).ok();
    if let Some(password) = url.as_ref().and_then(Url::password) {
        secret::remember(password);
        if let Some(problem) = written_out() {
            return Some(problem);
        }
    }
    match setting.kind {
        SettingKind::Text => None,
        SettingKind::Secret => {
            secret::remember(&value.text);
            written_out()
        }
        SettingKind::Number => (!value.text.parse().is_ok_and(|number: usize| number > 0)).then(|| {
            Problem::new(
                format!("«{key}» de «{owner}» no es un número válido"),
                "Escribe un número entero mayor que cero.",
            )
        }),
        SettingKind::Url | SettingKind::PrivateUrl => {
            let Some(url) =
                url.filter(|url| url.scheme() == "https" || url.scheme() == "http" && net::is_loopback(url))
            else {
                let fix = "Escríbela entera, con https://. Solo se admite http:// en esta misma máquina.";
                return Some(Problem::new(format!("«{key}» de «{owner}» no es una dirección https"), fix));
            };
            if url.scheme() == "https" {
                net::tls::warm_up();
            }
            if setting.kind == SettingKind::PrivateUrl {
                remember_private_parts(&url, value.origin == Origin::Environment);
            }
            None
        }
    }
}

fn garbled(owner: &str, setting: &Setting, value: &Value) -> Option<Problem> {
    let key = setting.key;
    // These are of a person's own choosing, and never travel as they are.
    let takes_accents = ["password", "secret_key"].contains(&key);
    let is_stray = |it: char| it.is_control() || !it.is_ascii() && (!takes_accents || INVISIBLE.contains(&it));
    (setting.kind == SettingKind::Secret && value.text.contains(is_stray)).then(|| {
        let message = format!("«{key}» de «{owner}» tiene un salto de línea, o un carácter invisible o extraño");
        Problem::new(message, "Cópialo de nuevo en su variable, tal como te lo dieron y en una sola línea.")
    })
}

/// A token can be any value of the query, or a long segment of the path. A plain word is taken for
/// one only if it is long and the user kept the address out of the file.
fn remember_private_parts(url: &Url, is_kept_secret: bool) {
    const SHORTEST_TOKEN: usize = 8;
    const LONGEST_WORD: usize = 11;
    let segments = url.path().split('/').map(Into::into);
    let parts = segments.chain(url.query_pairs().map(|(_, value)| value));
    let is_token = |part: &str| {
        let is_word = part.bytes().all(|it| it.is_ascii_lowercase());
        if is_word { is_kept_secret && part.len() > LONGEST_WORD } else { part.len() >= SHORTEST_TOKEN }
    };
    parts.filter(|part| is_token(part)).for_each(|part| secret::remember(&part));
}
