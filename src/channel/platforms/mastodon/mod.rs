//! Mastodon, and the servers that speak its API.
//!
//! The key travels in `Idempotency-Key` but is never relied on: GoToSocial and snac ignore it,
//! Mastodon up to 4.5 takes no lock on it, and 4.6 answers a replay with a 500. So a doubt is
//! settled by reading the account's posts.

mod count;
pub mod likeness;
mod search;
mod session;

use std::time::Duration;

use url::Url;

use crate::channel::{
    Context, Fault, Length, Mixing, Platform, Post, Profile, Receipt, Recovery, Rules, Session, Setting, SettingKind,
    Settings, Shape, Step,
};
use crate::media::{AnimationLimits, ImageLimits, Limits, VideoLimits};
use crate::piece::Field;

const DEFAULT_LIMIT: usize = 500;
/// The limit up to 4.5, which holds on every version.
const LONGEST_ALT: usize = 1_500;
/// An upload that no post has taken is purged after a day.
const UPLOAD_LIFETIME: Duration = Duration::from_secs(20 * 60 * 60);
/// 3840 × 2160: the largest video frame, and what the server would shrink an image to.
const PIXELS: u64 = 8_294_400;
const IMAGE_BYTES: u64 = (16 << 20) - 1;

const MEDIA: Limits = Limits {
    image: Some(ImageLimits {
        bytes: IMAGE_BYTES,
        pixels: 4 * PIXELS,
        animation: Some(AnimationLimits { bytes: IMAGE_BYTES, pixels: 921_600 }),
        ..ImageLimits::ANY
    }),
    video: Some(VideoLimits {
        bytes: (0, (99 << 20) - 1),
        pixels: PIXELS,
        frames_per_second: (0.0, 120.0),
        ..VideoLimits::ANY
    }),
    document: None,
};

static PROFILE: Profile = Profile {
    name: "mastodon",
    title: "Mastodon",
    guide: guide!("mastodon"),
    settings: &[
        Setting::new("url", SettingKind::Url, "Dirección del servidor de la cuenta.", "https://mastodon.social"),
        Setting::secret("token", "Token de acceso de una aplicación de la cuenta."),
        Setting::new("limite", SettingKind::Number, "Caracteres que admite el servidor; por defecto, 500.", "")
            .optional(),
    ],
    can_edit: true,
    can_delete: true,
    doubt: "looks among the account's recent posts",
    real_server: Some("snac"),
    ..Profile::DEFAULT
};

pub struct Mastodon;

impl Platform for Mastodon {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn rules(&self, settings: &Settings, _shape: Shape) -> Rules {
        Rules {
            text: Length { limit: settings.number("limite").unwrap_or(DEFAULT_LIMIT), count: count::length },
            fields: &[Field::Thread, Field::Language],
            cards: (0, 4),
            mixing: Mixing::ImagesOnly,
            media: MEDIA,
            image_alt: Some(LONGEST_ALT),
            video_alt: Some(LONGEST_ALT),
            ..Rules::TEXT
        }
    }

    fn steps(&self, _settings: &Settings, post: &Post) -> Vec<Step> {
        Step::thread(post, Recovery::LOOK_UP, |part| {
            post.slots(part).map(|slot| Step::upload(post, slot, UPLOAD_LIFETIME)).collect()
        })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(session::Server::new(settings, context.http)))
    }

    /// `/@ana/101` on Mastodon, `/@ana/statuses/01H…` on GoToSocial, `/notice/AbC` on Pleroma.
    fn identify(&self, url: &Url) -> Receipt {
        let mut segments = url.path().rsplit('/').filter(|segment| !segment.is_empty());
        let id = segments.next().filter(|id| id.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let known = segments.next().is_some_and(|it| it.starts_with('@') || ["statuses", "notice"].contains(&it));
        id.filter(|_| known).map(Receipt::new).unwrap_or_default().url(Some(url.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_gives_the_id_only_where_it_holds_one() {
        let id = |link: &str| Mastodon.identify(&link.parse().unwrap()).id;
        assert_eq!(id("https://m.example/@ana/101?x=1").as_deref(), Some("101"));
        assert_eq!(id("https://m.example/users/ana/statuses/01HX/").as_deref(), Some("01HX"));
        assert_eq!(id("https://m.example/@ana"), None);
        assert_eq!(id("https://m.example/ana/p/1798910718.261061"), None);
    }
}
