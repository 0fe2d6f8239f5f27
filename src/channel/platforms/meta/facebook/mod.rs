//! Facebook Pages: text, links, photos, video and reels.

mod page;
mod video;

use std::time::Duration;

use serde_json::json;
use url::Url;

use super::graph::{self, FACEBOOK_HOST, FACEBOOK_VERSION, Graph, is_id};
use crate::channel::{
    Context, Fault, Length, LinkStyle, Platform, Post, Profile, Receipt, Recovery, Rules, Session, Setting, Settings,
    Shape, Step,
};
use crate::media::{Codec, ImageLimits, Kind, Limits, VideoLimits};
use crate::piece::{Field, Format};
use crate::problem::Findings;
use crate::text::utf16_units;

const SITE: &str = "https://www.facebook.com";
/// Unpublished photos are dropped after about a day.
const PHOTO_LIFETIME: Duration = Duration::from_secs(20 * 60 * 60);
/// Meta gives no figure for an upload session.
const VIDEO_LIFETIME: Duration = Duration::from_secs(4 * 60 * 60);

/// The docs say both 4 and 10 MB. An animation would be shown as a still.
const PHOTO: ImageLimits =
    ImageLimits { kinds: &[Kind::Jpeg, Kind::Png], bytes: 4_000_000, animation: None, ..ImageLimits::ANY };
const VIDEO: VideoLimits = VideoLimits { bytes: (0, 10_000_000_000), seconds: (1.0, 14_400.0), ..VideoLimits::ANY };
const REEL: VideoLimits = VideoLimits {
    codecs: &[Codec::H264, Codec::Hevc, Codec::Vp9, Codec::Av1],
    seconds: (3.0, 90.0),
    width: (540, u32::MAX),
    height: (960, u32::MAX),
    // 9:16, with room for an encoder's rounding.
    ratio: (0.55, 0.575),
    frames_per_second: (23.0, 60.5),
    ..VIDEO
};

const FEED: Rules = Rules {
    text: Length { limit: 63_206, count: utf16_units },
    fold: Some(480),
    fields: &[Field::Comment, Field::Cover, Field::Title],
    formats: &[Format::Reel],
    comment: Length { limit: 8_000, count: utf16_units },
    cards: (0, 10),
    media: Limits { image: Some(PHOTO), video: Some(VIDEO), document: None },
    cover: Limits { image: Some(PHOTO), video: None, document: None },
    image_alt: Some(usize::MAX),
    ..Rules::TEXT
};

pub struct Facebook;

impl Platform for Facebook {
    fn profile(&self) -> &'static Profile {
        const PROFILE: Profile = Profile {
            name: "facebook",
            title: "Facebook",
            guide: guide!("facebook"),
            settings: &[
                Setting::text("pagina", "Número de la página de Facebook.", "100000000000000").locating(true),
                Setting::secret("token", "Token de acceso de la página."),
                graph::VERSION,
                Setting::API_URL,
            ],
            margin: Duration::from_secs(120),
            can_edit: true,
            edits_only_text: true,
            can_delete: true,
            doubt: "the photo's or video's own state; a text or link is looked for, and if unlisted a person decides",
            ..Profile::DEFAULT
        };
        &PROFILE
    }

    fn check_settings(&self, settings: &Settings, found: &mut Findings) {
        graph::check_settings(settings, "pagina", found);
    }

    fn rules(&self, _settings: &Settings, shape: Shape) -> Rules {
        match shape {
            Shape { format: Some(Format::Reel), .. } => Rules {
                fields: &[Field::Comment, Field::Title],
                cards: (1, 1),
                media: Limits { image: None, video: Some(REEL), document: None },
                ..FEED
            },
            Shape { cards: 0, .. } => Rules { link: LinkStyle::Attached, ..FEED },
            _ => FEED,
        }
    }

    fn check(&self, _settings: &Settings, post: &Post, found: &mut Findings) {
        if post.format.is_some() || video::of(post).is_some() {
            return;
        }
        let cover = post.cover.as_ref().map(|cover| (Field::Cover.key(), &cover.place));
        for (key, place) in cover.into_iter().chain(post.title.as_ref().map(|_| (Field::Title.key(), &post.place))) {
            let fix = format!("Escribe «{key}: \"\"» en esta variante.");
            found.problem(place, format!("en Facebook solo un vídeo lleva «{key}»"), fix);
        }
    }

    /// Even one photo is uploaded apart: its id cannot be posted twice, and tells whether it was.
    fn steps(&self, _settings: &Settings, post: &Post) -> Vec<Step> {
        let lifetime = if video::of(post).is_some() { VIDEO_LIFETIME } else { PHOTO_LIFETIME };
        Step::thread(post, Recovery::LOOK_UP, |part| {
            post.slots(part).map(|slot| Step::upload(post, slot, lifetime)).collect()
        })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        let graph = Graph::new(settings, &context, "pagina", FACEBOOK_HOST, FACEBOOK_VERSION);
        Ok(Box::new(page::Page { graph, upload_host: settings.base_url("https://rupload.facebook.com") }))
    }

    fn identify(&self, url: &Url) -> Receipt {
        let segments: Vec<_> = url.path_segments().into_iter().flatten().filter(|it| !it.is_empty()).collect();
        let query = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let post = |id: &str| Receipt::new(id).data(json!({page::WITHOUT_PAGE: true}));
        let receipt = match (segments.as_slice(), query("story_fbid"), query("v")) {
            (_, Some(id), _) => post(&id),
            (_, _, Some(id)) => Receipt::new(id),
            ([_, "posts", .., id], ..) => post(id),
            (["reel", id] | [_, "videos", .., id], ..) => Receipt::new(*id),
            ([id], ..) if id.split_once('_').is_some_and(|(page, _)| is_id(page)) => Receipt::new(*id),
            _ => Receipt::default(),
        };
        receipt.url(Some(url.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_names_its_post_or_video() {
        for (path, id) in [
            ("/estudio/posts/22", Some("22")),
            ("/permalink.php?story_fbid=22&id=11", Some("22")),
            ("/11_22", Some("11_22")),
            ("/reel/33/", Some("33")),
            ("/estudio/videos/otono/33/", Some("33")),
            ("/watch/?v=33", Some("33")),
            ("/share/p/abc/", None),
        ] {
            let url = format!("{SITE}{path}").parse().unwrap();
            assert_eq!(Facebook.identify(&url).id.as_deref(), id, "{path}");
        }
    }
}
