//! X, through API v2. It honours no key, so a doubt is settled on the account's timeline.

mod count;
mod faults;
mod oauth;
mod session;
pub mod timeline;
pub mod urls;

use std::time::Duration;

use url::Url;

use crate::channel::{
    Context, Fault, Length, Mixing, Part, Platform, Post, Profile, Receipt, Recovery, Rules, Session, Setting,
    Settings, Shape, Step,
};
use crate::media::{AnimationLimits, Codec, ImageLimits, Limits, VideoLimits};
use crate::piece::Field;
use crate::problem::Findings;
use crate::text::spanish;

/// X keeps an unused upload for a day.
const UPLOAD_LIFETIME: Duration = Duration::from_hours(20);
/// A segment may hold 5 MB, and an upload 1,000 segments.
const SEGMENT: u64 = 4 << 20;
const LARGEST_VIDEO: u64 = SEGMENT * 1_000;
/// Up to here every account may post a video; beyond, X decides only once it is uploaded.
const SAFE_VIDEO: (Duration, u64) = (Duration::from_secs(140), 512_000_000);
const INVALID_CHARACTERS: [char; 3] = ['\u{FFFE}', '\u{FEFF}', '\u{FFFF}'];

static PROFILE: Profile = Profile {
    name: "x",
    title: "X",
    guide: guide!("x"),
    settings: &[
        Setting::secret("api_key", "La API Key (Consumer Key) de tu app de X."),
        Setting::secret("api_secret", "El API Key Secret (Consumer Secret) de tu app de X."),
        Setting::secret("token", "El Access Token de la cuenta, con permiso de lectura y escritura."),
        Setting::secret("token_secret", "El Access Token Secret de la cuenta."),
        Setting::API_URL,
    ],
    can_delete: true,
    doubt: "looks in the account's timeline",
    ..Profile::DEFAULT
};

pub struct X;

impl Platform for X {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn rules(&self, _: &Settings, _: Shape) -> Rules {
        let animation = Some(AnimationLimits { bytes: 15_000_000, pixels: u64::MAX });
        let video = VideoLimits {
            codecs: &[Codec::H264],
            bytes: (0, LARGEST_VIDEO),
            seconds: (0.5, 125.0 * 60.0),
            width: (32, u32::MAX),
            height: (32, u32::MAX),
            ratio: (1.0 / 3.0, 3.0),
            frames_per_second: (0.0, 60.0),
            ..VideoLimits::ANY
        };
        Rules {
            text: Length { limit: 280, count: count::weighted_length },
            fields: &[Field::Thread],
            cards: (0, 4),
            mixing: Mixing::StillsOnly,
            media: Limits {
                image: Some(ImageLimits { bytes: 5_000_000, animation, ..ImageLimits::ANY }),
                video: Some(video),
                document: None,
            },
            image_alt: Some(1_000),
            ..Rules::TEXT
        }
    }

    fn check(&self, _: &Settings, post: &Post, found: &mut Findings) {
        let mut texts = std::collections::HashSet::new();
        for part in &post.parts {
            check_part(part, found);
            if part.cards.is_empty() && !part.text.is_empty() && !texts.insert(&part.text) {
                let fix = "Cambia una de las dos: X rechaza los textos repetidos y el hilo quedaría a medias.";
                found.problem(&part.place, "esta parte del hilo repite el texto de otra", fix);
            }
        }
    }

    fn steps(&self, _: &Settings, post: &Post) -> Vec<Step> {
        Step::thread(post, Recovery::LOOK_UP, |part| {
            post.slots(part).map(|slot| Step::upload(post, slot, UPLOAD_LIFETIME)).collect()
        })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(session::Client::new(settings, context.http)))
    }

    fn identify(&self, url: &Url) -> Receipt {
        let mut from_status = url.path().split('/').skip_while(|segment| *segment != "status");
        let id = from_status.nth(1).filter(|id| id.parse::<u64>().is_ok());
        id.map(Receipt::new).unwrap_or_default().url(Some(url.as_str()))
    }
}

/// The receipt of a post. This form of its link needs no user name, which would cost a request.
fn posted(id: String) -> Receipt {
    let url = format!("https://x.com/i/web/status/{id}");
    Receipt::new(id).url(Some(url))
}

fn check_part(part: &Part, found: &mut Findings) {
    if let Some(invalid) = part.text.chars().find(|it| INVALID_CHARACTERS.contains(it)) {
        let message = format!("el texto tiene un carácter invisible que X no admite (U+{:X})", u32::from(invalid));
        found.problem(&part.place, message, "Suele colarse al copiar y pegar. Vuelve a escribir esa frase.");
    }
    if let [first, second, ..] = count::cashtags(&part.text)[..] {
        let message = format!("X admite un solo cashtag por publicación, y aquí están «${first}» y «${second}»");
        found.problem(&part.place, message, "Quita el «$» de todos menos uno.");
    }
    let (duration, bytes) = SAFE_VIDEO;
    let videos = part.cards.iter().filter(|card| card.media.kind.is_video());
    for card in videos.filter(|card| card.media.duration > Some(duration) || card.media.bytes > bytes) {
        let message = format!("el vídeo pasa de {} s o de {}", duration.as_secs(), spanish::bytes(bytes));
        found.notice(&card.place, message, "Según el plan de la cuenta, X puede rechazarlo después de subirlo.");
    }
}
