//! Bluesky, through the account's own data server (PDS).
//!
//! A post's record key is derived from our key, and a repository holds one record per key. So
//! sending again can never make a second post, for as long as the first is not deleted.

mod client;
mod record;
pub mod rich_text;
mod session;
mod video;

use std::time::Duration;

use url::Url;

use crate::channel::{
    Context, Fault, Length, LinkStyle, Mixing, Platform, Post, Profile, Receipt, Recovery, Rules, Session, Setting,
    SettingKind, Settings, Shape, Slot, Step,
};
use crate::media::{ImageLimits, Kind, Limits, VideoLimits};
use crate::piece::Field;
use crate::problem::Findings;
use rich_text::{MOST_BYTES, MOST_GRAPHEMES, RichText};

/// The schema sets no limit; this is where the app stops.
const LONGEST_ALT: usize = 2_000;
/// A blob that no record names is kept for an hour.
const UPLOAD_LIFETIME: Duration = Duration::from_secs(50 * 60);
/// Deleting a post frees its key, so a late replay could bring back what someone took down.
const RECOVERY: Recovery = Recovery { replay: Some(Duration::from_secs(110 * 60)), look_up: true };

/// The app shows only the first frame of an animation.
const IMAGE: ImageLimits =
    ImageLimits { kinds: &[Kind::Jpeg, Kind::Png, Kind::WebP], bytes: 2_000_000, animation: None, ..ImageLimits::ANY };
const THUMBNAIL: ImageLimits = ImageLimits { bytes: 1_000_000, ..IMAGE };
const VIDEO: VideoLimits =
    VideoLimits { kinds: &[Kind::Mp4], bytes: (0, 300_000_000), seconds: (0.0, 600.0), ..VideoLimits::ANY };

static PROFILE: Profile = Profile {
    name: "bluesky",
    title: "Bluesky",
    guide: guide!("bluesky"),
    settings: &[
        Setting::text("usuario", "Nombre de usuario de la cuenta, sin @.", "mi-marca.bsky.social"),
        Setting::secret("password", "Una contraseña de aplicación de la cuenta."),
        Setting::API_URL,
        Setting::new(
            "url_video",
            SettingKind::Url,
            "Servicio que procesa los vídeos. Con «url» y sin este ajuste, van directos al servidor de la cuenta.",
            "",
        )
        .locating(false)
        .optional(),
    ],
    can_delete: true,
    doubt: "sends again under the same record key, or reads that record",
    real_server: Some("the reference PDS"),
    ..Profile::DEFAULT
};

pub struct Bluesky;

impl Platform for Bluesky {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn rules(&self, _settings: &Settings, shape: Shape) -> Rules {
        Rules {
            text: Length { limit: MOST_GRAPHEMES, count: rich_text::length },
            fields: &[Field::Thread, Field::Language],
            // A post has one embed: its cards or a link card.
            link: if shape.cards == 0 { LinkStyle::Card } else { LinkStyle::LastLine },
            cards: (0, 4),
            mixing: Mixing::ImagesOnly,
            media: Limits { image: Some(IMAGE), video: Some(VIDEO), document: None },
            cover: Limits { image: Some(THUMBNAIL), video: None, document: None },
            image_alt: Some(LONGEST_ALT),
            video_alt: Some(LONGEST_ALT),
            ..Rules::TEXT
        }
    }

    fn check(&self, _settings: &Settings, post: &Post, found: &mut Findings) {
        for part in &post.parts {
            let shown = RichText::new(&part.text).text;
            if crate::text::graphemes(&shown) > MOST_GRAPHEMES {
                continue;
            }
            if shown.len() > MOST_BYTES {
                let (bytes, over) = (shown.len(), shown.len() - MOST_BYTES);
                let message = format!("el texto ocupa {bytes} bytes y Bluesky admite {MOST_BYTES}: sobran {over}");
                found.problem(&part.place, message, "Quita algunos emojis: los compuestos ocupan hasta 35 bytes.");
            } else if shown != part.text {
                let message = "para que el texto quepa, sus enlaces se verán abreviados";
                found.notice(&part.place, message, "Seguirán llevando a la dirección completa.");
            }
        }
    }

    fn steps(&self, _settings: &Settings, post: &Post) -> Vec<Step> {
        let has_thumbnail = post.link.as_ref().is_some_and(|link| link.image.is_some());
        Step::thread(post, RECOVERY, |part| {
            let thumbnail = (part == 0 && has_thumbnail).then_some(Slot::LinkImage);
            post.slots(part).chain(thumbnail).map(|slot| Step::upload(post, slot, UPLOAD_LIFETIME)).collect()
        })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        let video = video::Service::configured(settings, &context.http);
        Ok(Box::new(session::Repository { client: client::Client::new(settings, context), video }))
    }

    fn identify(&self, url: &Url) -> Receipt {
        let segments: Vec<&str> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let receipt = match segments[..] {
            ["profile", account, "post", key] => Receipt::new(record::uri(account, key)),
            _ => Receipt::default(),
        };
        receipt.url(Some(url.as_str()))
    }
}
