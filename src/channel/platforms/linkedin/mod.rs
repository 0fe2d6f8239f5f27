//! LinkedIn, as a member or as a page. It honours no key, and only a page may list its posts.

mod api;
pub mod little;
mod look_up;
mod session;
mod upload;

use std::time::Duration;

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde_json::json;
use url::Url;

use crate::channel::{
    Context, Fault, Length, LinkStyle, Platform, Post, Profile, Receipt, Recovery, Rules, Session, Setting, Settings,
    Shape, Slot, Step,
};
use crate::media::{AnimationLimits, ImageLimits, Kind, Limits, VideoLimits};
use crate::piece::Field;
use crate::problem::Findings;
use crate::text::utf16_units;

const MEMBER: &str = "urn:li:person:";
const PAGE: &str = "urn:li:organization:";
/// LinkedIn does not say how long it keeps an unused upload.
const UPLOAD_LIFETIME: Duration = Duration::from_hours(12);
/// Its refusals quote 3,000 units for the text as it is shown, and 4,000 for it as it is sent.
const LONGEST_TEXT: usize = 3_000;
const LONGEST_ESCAPED: usize = 4_000;
const LONGEST_TITLE: usize = 400;
const LONGEST_DESCRIPTION: usize = 4_086;
const MOST_PIXELS: u64 = 36_152_319;

static PROFILE: Profile = Profile {
    name: "linkedin",
    title: "LinkedIn",
    guide: guide!("linkedin"),
    settings: &[
        Setting::text(
            "autor",
            "Quién publica: urn:li:organization:NÚMERO para una página, o urn:li:person:ID para un perfil.",
            "urn:li:organization:12345678",
        )
        .locating(true),
        Setting::secret("token", "El token de acceso, con w_organization_social o w_member_social."),
        Setting::text("version_api", "La versión de la API, como año y mes: AAAAMM.", api::VERSION).optional(),
        Setting::API_URL,
    ],
    can_edit: true,
    edits_only_text: true,
    can_delete: true,
    doubt: "a page looks in its own posts; for a member, a person decides",
    ..Profile::DEFAULT
};

pub struct LinkedIn;

impl Platform for LinkedIn {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn check_settings(&self, settings: &Settings, found: &mut Findings) {
        let is_author = |author: &str| match (author.strip_prefix(PAGE), author.strip_prefix(MEMBER)) {
            (Some(number), _) => number.parse::<u64>().is_ok(),
            (_, Some(id)) => !id.is_empty() && id.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it)),
            _ => false,
        };
        if settings.get("autor").is_some_and(|author| !is_author(author)) {
            let fix = format!(
                "Para una página escribe «{PAGE}» y el número que sale en la dirección de su panel de administración; para un perfil, «{MEMBER}» y su id."
            );
            found.problem(settings.place("autor"), "«autor» no es una página ni un perfil de LinkedIn", fix);
        }
        let is_version = |version: &str| version.len() == 6 && version.bytes().all(|it| it.is_ascii_digit());
        if settings.get("version_api").is_some_and(|version| !is_version(version)) {
            let fix = format!("Escribe el año y el mes juntos, como «{}».", api::VERSION);
            found.problem(settings.place("version_api"), "«version_api» no es una versión de LinkedIn", fix);
        }
    }

    fn rules(&self, _: &Settings, shape: Shape) -> Rules {
        let image = ImageLimits {
            kinds: &[Kind::Jpeg, Kind::Png, Kind::Gif],
            pixels: MOST_PIXELS,
            animation: Some(AnimationLimits { bytes: u64::MAX, pixels: MOST_PIXELS }),
            ..ImageLimits::ANY
        };
        let video = VideoLimits {
            kinds: &[Kind::Mp4],
            bytes: (75_000, 500_000_000),
            seconds: (3.0, 30.0 * 60.0),
            ..VideoLimits::ANY
        };
        Rules {
            text: Length { limit: LONGEST_TEXT, count: utf16_units },
            fold: Some(210),
            fields: &[Field::Comment, Field::Title],
            comment: Length { limit: 1_250, count: utf16_units },
            // A post holds media or a link card, never both.
            link: if shape.cards == 0 { LinkStyle::Card } else { LinkStyle::LastLine },
            cards: (0, 20),
            media: Limits { image: Some(image), video: Some(video), document: Some(100_000_000) },
            cover: Limits { image: Some(image), ..Limits::default() },
            image_alt: Some(LONGEST_DESCRIPTION),
            ..Rules::TEXT
        }
    }

    fn check(&self, _: &Settings, post: &Post, found: &mut Findings) {
        let Some(part) = post.parts.first() else { return };
        let over = utf16_units(&little::escape(&part.text)).saturating_sub(LONGEST_ESCAPED);
        if over > 0 && utf16_units(&part.text) <= LONGEST_TEXT {
            let message = format!(
                "el texto se pasa por {over} del límite de {LONGEST_ESCAPED} que LinkedIn aplica al contar doble los signos como ( ) _ * @"
            );
            found.problem(&part.place, message, "Acórtalo o quita algunos de esos signos.");
        }
        match (part.cards.first(), &post.title) {
            (Some(card), None) if card.media.kind == Kind::Pdf => {
                let fix = "Añade «titulo» a la variante: es el nombre que se ve sobre el documento.";
                found.problem(&card.place, "LinkedIn pide un título para el PDF", fix);
            }
            // A card with a problem of its own is left out, and may be the video.
            (card, Some(_)) if found.problems.is_empty() && card.is_none_or(|card| card.media.kind.is_image()) => {
                let fix = "Escribe «titulo: \"\"» en esta variante. El título de un enlace va en «tarjeta».";
                found.problem(&post.place, "LinkedIn solo muestra «titulo» con un vídeo o un PDF", fix);
            }
            _ => {}
        }
        let link = post.link.as_ref();
        for (key, text, limit) in [
            ("titulo", post.title.as_ref(), LONGEST_TITLE),
            ("tarjeta.titulo", link.and_then(|it| it.title.as_ref()), LONGEST_TITLE),
            ("tarjeta.descripcion", link.and_then(|it| it.description.as_ref()), LONGEST_DESCRIPTION),
        ] {
            if let Some(over @ 1..) = text.map(|it| utf16_units(it).saturating_sub(limit)) {
                found.problem(&post.place, format!("«{key}» se pasa por {over} del límite de {limit}"), "Acórtalo.");
            }
        }
        if let Some(link) = link.filter(|link| link.title.is_none()) {
            let message =
                format!("LinkedIn no lee la página del enlace, y su tarjeta solo dirá «{}»", link.title_or_host());
            found.notice(&post.place, message, "Añade «tarjeta» con «titulo» e «imagen».");
        }
    }

    fn steps(&self, settings: &Settings, post: &Post) -> Vec<Step> {
        let recovery = if is_page(&settings.text("autor")) { Recovery::LOOK_UP } else { Recovery::NONE };
        let thumbnail = post.link.as_ref().and_then(|link| link.image.as_ref()).map(|_| Slot::LinkImage);
        Step::thread(post, recovery, |part| {
            post.slots(part).chain(thumbnail).map(|slot| Step::upload(post, slot, UPLOAD_LIFETIME)).collect()
        })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        Ok(Box::new(api::Api::new(settings, context.http)))
    }

    /// Links are `/feed/update/urn:li:share:7/` or `/posts/words-activity-7-code`.
    fn identify(&self, url: &Url) -> Receipt {
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let words: Vec<_> = path.split(['/', ':', '-', '_']).collect();
        let names_post =
            |pair: &&[&str]| ["share", "ugcPost", "activity"].contains(&pair[0]) && pair[1].parse::<u64>().is_ok();
        let urn = words.windows(2).rfind(names_post).map(|pair| format!("urn:li:{}", pair.join(":")));
        urn.map(Receipt::new).unwrap_or_default().url(Some(url.as_str()))
    }
}

fn is_page(author: &str) -> bool {
    author.starts_with(PAGE)
}

fn posted(urn: String) -> Receipt {
    let url = format!("https://www.linkedin.com/feed/update/{urn}/");
    stamped(Receipt::new(urn).url(Some(url)))
}

/// Notes the time in a receipt: what LinkedIn has just made is not usable yet.
fn stamped(receipt: Receipt) -> Receipt {
    receipt.data(json!({ "at": Timestamp::now() }))
}

fn age(receipt: &Receipt) -> Option<Duration> {
    Some(Timestamp::now().duration_since(receipt.data["at"].as_str()?.parse().ok()?).unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_post_is_identified_from_any_of_its_links() {
        for (path, id) in [
            ("feed/update/urn:li:share:71/", Some("urn:li:share:71")),
            ("feed/update/urn%3Ali%3AugcPost%3A72?x=1", Some("urn:li:ugcPost:72")),
            ("posts/estudio_share-2027-activity-73-AbCd", Some("urn:li:activity:73")),
            ("company/estudio/posts/", None),
        ] {
            let url = Url::parse(&format!("https://www.linkedin.com/{path}")).unwrap();
            assert_eq!(LinkedIn.identify(&url).id.as_deref(), id);
        }
    }
}
