//! A brand and its pieces, made in memory.

use std::path::{Path, PathBuf};
use std::time::Duration;

use publicar::channel::{Channel, Platform, Setting, Settings};
use publicar::config::{Config, Network, Section, Value};
use publicar::piece::{Card, Content, Piece, Variant};
use publicar::plan::{Brand, Review};
use publicar::problem::{Findings, Located, Place};

pub fn located<T>(value: T) -> Located<T> {
    Located { value, place: Place::default() }
}

/// Its channels are `c0`, `c1` and so on, and each has its name in the setting `nombre`.
pub fn brand(platforms: impl IntoIterator<Item = &'static dyn Platform>) -> Brand {
    let channel = |(index, platform)| {
        let name = format!("c{index}");
        let section = Section {
            values: vec![(located("nombre".into()), Value { text: name.clone(), ..Value::default() })],
            ..Section::default()
        };
        let settings = Settings::read(&section, &[Setting::text("nombre", "", "")], &mut Findings::default());
        Channel { name, platform, settings }
    };
    let config = Config {
        root: PathBuf::new(),
        brand: "marca".into(),
        zone: Some(jiff::tz::TimeZone::UTC),
        pieces: PathBuf::new(),
        history: Value::default(),
        network: Network { wait: None, tries: 3, margin: None },
        tolerance: Duration::MAX,
        paused: false,
        requires_seal: false,
        suppression: None,
        store: None,
        channels: Vec::new(),
    };
    Brand { config, channels: platforms.into_iter().enumerate().map(channel).collect(), store: None }
}

/// A valid, approved piece with a content for each channel.
pub fn review(brand: &Brand, id: &str, version: Option<u32>, contents: impl IntoIterator<Item = Content>) -> Review {
    let variant =
        |(channel, content): (&Channel, _)| Variant { channel: channel.name.clone(), place: Place::default(), content };
    let piece = Piece {
        id: id.into(),
        path: PathBuf::new(),
        place: Place::default(),
        approved: located(true),
        seal: None,
        version: version.map(|it| located(it.to_string())),
        variants: brand.channels.iter().zip(contents).map(variant).collect(),
    };
    let review = Review::of(id, Some(piece), Findings::default(), brand);
    assert!(review.plan().is_some(), "{:?}", review.findings.problems);
    review
}

pub fn card(file: &Path) -> Card {
    Card { file: file.into(), alt: None, fit: None, place: Place::default() }
}

pub fn picture(name: &str, pixels: &image::GrayImage) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("simulation-{name}.png"));
    // Another campaign may be reading it.
    let draft = path.with_extension(format!("{}.png", std::process::id()));
    pixels.save(&draft).unwrap();
    std::fs::rename(draft, &path).unwrap();
    path
}
