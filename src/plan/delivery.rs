//! One variant, ready for its channel: its post, steps, keys and fingerprints.

use std::sync::Arc;

use jiff::Timestamp;

use crate::channel::{Action, Channel, MAIN_STEP, Part, Post, Rules, Shape, Step};
use crate::digest::Digest;
use crate::mail::{Recipient, Recipients};
use crate::problem::Located;
use crate::text::percent_encode;

/// The hex digits of the content's digest that stand in for a missing `version`.
const VERSION_DIGITS: usize = 12;

pub struct Delivery {
    pub channel: Channel,
    pub post: Post,
    /// The visible steps.
    pub steps: Vec<Step>,
    pub scheduled: Option<Located<Timestamp>>,
    /// The digest of what the user wrote for this channel.
    pub content: Arc<str>,
    /// `marca:pieza:version`, with which every key starts.
    stem: String,
}

impl Delivery {
    pub(super) fn new(
        channel: &Channel,
        post: Post,
        content: String,
        version: Option<&str>,
        scheduled: Option<Located<Timestamp>>,
    ) -> Self {
        let version = version.map_or_else(|| content[..VERSION_DIGITS].to_owned(), |it| format!("v{it}"));
        Self {
            stem: [&post.brand, &post.piece, &version].map(|part| percent_encode(part)).join(":"),
            steps: channel.platform.steps(&channel.settings, &post),
            channel: channel.clone(),
            content: content.into(),
            post,
            scheduled,
        }
    }

    pub fn rules(&self, part: usize) -> Rules {
        let shape = Shape { format: self.post.format, cards: self.post.parts[part].cards.len() };
        self.channel.platform.rules(&self.channel.settings, shape)
    }

    /// The post's key. The first send is repeat 1.
    pub fn key(&self, repeat: u32) -> String {
        let suffix = match repeat {
            _ if self.post.rehearsal => ":prueba".to_owned(),
            1 => String::new(),
            _ => format!(":r{repeat}"),
        };
        format!("{}:{}{suffix}", self.stem, percent_encode(&self.channel.name))
    }

    pub fn step_key(&self, repeat: u32, step: &Step) -> String {
        let parts: Vec<_> = step.name.split(':').map(percent_encode).collect();
        match step.action {
            // A hosted card belongs to no channel or repeat.
            Action::Host { .. } => format!("{}:{}", self.stem, parts[1..].join(":")),
            _ if step.name == MAIN_STEP => self.key(repeat),
            _ => format!("{}:{}", self.key(repeat), parts.join(":")),
        }
    }

    /// The digest of what one step carries, so that an edit elsewhere leaves the step as it is.
    pub fn fingerprint(&self, action: Action) -> Arc<str> {
        let post = &self.post;
        let mut print = Print::default();
        match action {
            Action::Host { slot, .. } => return post.card(slot).media.hash.as_str().into(),
            Action::Upload(slot) => return post.card(slot).digest.as_str().into(),
            Action::Mail(_) => return self.content.clone(),
            _ if post.mailing.is_some() => return self.content.clone(),
            Action::Comment => _ = print.text.optional("comentario", post.comment.as_ref()),
            Action::Stage(0) | Action::Publish(0) => self.print_first_part(&mut print),
            Action::Stage(part) | Action::Publish(part) => print.part(&post.parts[part]),
        }
        format!("{}.{}", print.text.finish(), print.cards.finish()).into()
    }

    /// A fingerprint's text, which a correction can change, and the rest.
    pub fn halves(fingerprint: &str) -> (&str, &str) {
        fingerprint.split_at(fingerprint.find('.').unwrap_or(fingerprint.len()))
    }

    /// Whether a step of its own does `action`.
    pub fn has_step(&self, action: Action) -> bool {
        self.steps.iter().any(|step| step.action == action)
    }

    /// Each hosting step's need for a permanent address.
    pub fn hosting(&self) -> impl Iterator<Item = bool> {
        let needs = self.steps.iter().flat_map(|step| &step.needs).flat_map(Step::tree);
        needs.filter_map(|step| if let Action::Host { permanent, .. } = step.action { Some(permanent) } else { None })
    }

    pub(super) fn rehearse(&mut self, address: &str) {
        let Some(mailing) = &mut self.post.mailing else { return };
        let Recipients { columns, people, is_unread } = mailing.recipients.take().unwrap_or_default();
        // The inbox gets its own row of the list if it has one, and else the first.
        let row = people.iter().find(|it| it.address.eq_ignore_ascii_case(address)).or(people.first());
        let person =
            Recipient { address: address.to_owned(), values: row.map(|it| it.values.clone()).unwrap_or_default() };
        mailing.recipients = Some(Recipients { columns, people: vec![person], is_unread });
        self.post.rehearsal = true;
        self.steps = self.channel.platform.steps(&self.channel.settings, &self.post);
    }

    /// The first part carries all that has no step of its own.
    fn print_first_part(&self, print: &mut Print) {
        let post = &self.post;
        for (index, part) in post.parts.iter().enumerate() {
            if index == 0 || !self.has_step(Action::Publish(index)) {
                print.part(part);
            }
        }
        let link = post.link.as_ref();
        let rest = if self.channel.profile().edits_only_text { &mut print.cards } else { &mut print.text };
        rest.optional("enlace", link.map(|it| &it.url))
            .optional("tarjeta.titulo", link.and_then(|it| it.title.as_ref()))
            .optional("tarjeta.descripcion", link.and_then(|it| it.description.as_ref()))
            .optional("comentario", post.comment.as_ref().filter(|_| !self.has_step(Action::Comment)))
            .optional("idioma", post.language.as_ref())
            .optional("titulo", post.title.as_ref())
            .optional("extracto", post.excerpt.as_ref());
        for (label, names) in [("categoria", &post.categories), ("etiqueta", &post.tags)] {
            for name in names {
                print.text.field(label, name);
            }
        }
        print
            .cards
            .optional("tarjeta.imagen", link.and_then(|it| it.image.as_ref()).map(|it| &it.digest))
            .optional("formato", post.format.map(|it| it.name()))
            .optional("portada", post.cover.as_ref().map(|it| &it.digest));
    }
}

#[derive(Default)]
struct Print {
    text: Digest,
    cards: Digest,
}

impl Print {
    fn part(&mut self, part: &Part) {
        self.text.field("texto", &part.text);
        for card in &part.cards {
            self.cards.field("card", &card.digest);
        }
    }
}
