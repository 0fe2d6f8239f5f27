//! `webhook`: the whole variant as one JSON POST, signed as Standard Webhooks says.

use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use url::{Position, Url};

use crate::channel::{
    Account, Call, Card, Context, Fault, LinkStyle, Mixing, Platform, Post, Profile, Receipt, Recovery, Rules, Session,
    Setting, SettingKind, Settings, Shape, Step, id_of,
};
use crate::config;
use crate::media::{AnimationLimits, Data, ImageLimits, Limits, VideoLimits};
use crate::net::Http;
use crate::piece::Field;
use crate::problem::Findings;
use crate::secret::Secret;

/// Files travel in the body, which is signed whole and so is held in memory.
const LARGEST_FILE: u64 = 10_000_000;
const DEFAULT_KEY_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

static PROFILE: Profile = Profile {
    name: "webhook",
    title: "Webhook",
    guide: guide!("webhook"),
    settings: &[
        Setting::new("url", SettingKind::PrivateUrl, "Dirección que recibe el POST.", "https://example.com/webhook"),
        Setting::secret("secreto", "Clave «whsec_…» con la que se firma cada envío.").optional(),
        Setting::secret("token", "Se envía como «Authorization: Bearer».").optional(),
        Setting::text(
            "idempotente",
            "Cuánto tiempo recuerda el receptor las claves: una duración, o true para 24 h.",
            "",
        )
        .optional(),
    ],
    doubt: "replay under the same key if `idempotente`; else a person decides",
    ..Profile::DEFAULT
};

pub struct Webhook;

impl Platform for Webhook {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn check_settings(&self, settings: &Settings, found: &mut Findings) {
        if settings.get("idempotente").is_some_and(|it| config::boolean(it).is_none() && config::duration(it).is_none())
        {
            found.problem(
                settings.place("idempotente"),
                "«idempotente» no se entiende",
                "Escribe true, false o una duración como 1h.",
            );
        }
        if settings.get("secreto").is_some_and(|it| signing_key(it).is_none()) {
            let fix = "Tras «whsec_» va la clave en base64. Cópiala entera del receptor.";
            found.problem(settings.place("secreto"), "«secreto» no es una clave de firma válida", fix);
        }
    }

    fn rules(&self, _: &Settings, _: Shape) -> Rules {
        let animation = Some(AnimationLimits { bytes: LARGEST_FILE, pixels: u64::MAX });
        let image = Some(ImageLimits { bytes: LARGEST_FILE, animation, ..ImageLimits::ANY });
        let video = Some(VideoLimits { bytes: (0, LARGEST_FILE), ..VideoLimits::ANY });
        Rules {
            fields: Field::OF_POSTS,
            link: LinkStyle::Card,
            cards: (0, 20),
            mixing: Mixing::Free,
            media: Limits { image, video, document: Some(LARGEST_FILE) },
            cover: Limits { image, ..Limits::default() },
            image_alt: Some(usize::MAX),
            video_alt: Some(usize::MAX),
            ..Rules::TEXT
        }
    }

    fn steps(&self, settings: &Settings, _: &Post) -> Vec<Step> {
        let declared =
            settings.get("idempotente").and_then(config::boolean).filter(|&it| it).map(|_| DEFAULT_KEY_LIFETIME);
        Step::whole(Recovery { replay: declared.or(settings.duration("idempotente")), look_up: false })
    }

    fn connect(&self, settings: &Settings, context: Context) -> Result<Box<dyn Session>, Fault> {
        let secret = |key| settings.get(key).map(Secret::new);
        Ok(Box::new(Receiver {
            http: context.http,
            url: settings.text("url").parse().map_err(|_| Fault::refused("«url» no es una dirección"))?,
            secret: secret("secreto"),
            token: secret("token"),
        }))
    }
}

struct Receiver {
    http: Http,
    /// Never shown whole. It is no `Secret`, as the links in replies may start with it.
    url: Url,
    secret: Option<Secret>,
    token: Option<Secret>,
}

#[async_trait]
impl Session for Receiver {
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        // It holds no time, so every attempt sends the same bytes.
        let body = payload(call)?.to_string();
        // The signed text is parted by dots, so an id cannot have one.
        let id = call.key.replace('.', "%2E");
        let time = jiff::Timestamp::now().as_second().to_string();
        let mut request = self.http.post(&self.url).header("content-type", "application/json");
        request =
            request.header("idempotency-key", call.key).header("webhook-id", &id).header("webhook-timestamp", &time);
        if let Some(signature) = self.secret.as_ref().and_then(|it| sign(it.expose(), &id, &time, &body)) {
            request = request.header("webhook-signature", signature);
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token.expose());
        }
        let reply = self.http.send(request.body(body)).await?;
        if !reply.is_success() {
            let credential = if self.token.is_some() {
                "token"
            } else if self.secret.is_some() {
                "secreto"
            } else {
                "url"
            };
            let private = [&self.url[Position::BeforePath..], self.url.path()].into_iter().filter(|it| it.len() > 1);
            let said =
                private.fold(String::from_utf8_lossy(&reply.body).into_owned(), |said, it| said.replace(it, "/***"));
            return Err(Fault::from_status(&reply, credential, &said));
        }
        let answer = reply.json();
        Ok(Receipt { id: id_of(&answer["id"]), ..Receipt::default() }.url(answer["url"].as_str()))
    }

    async fn account(&self) -> Result<Account, Fault> {
        let note = Some("no se comprueba: cualquier petición podría publicar".into());
        Ok(Account { note, ..Account::named(self.url.host_str().unwrap_or_default()) })
    }
}

fn payload(call: &Call<'_>) -> Result<Value, Fault> {
    let post = call.post;
    let cards = |cards: &[Card]| {
        (1..).zip(cards).map(|(number, it)| card(&format!("card-{number}"), it)).collect::<Result<Value, _>>()
    };
    // As in a piece, a part is its text unless it has cards.
    let thread = post.parts[1..].iter().map(|part| match part.cards.is_empty() {
        true => Ok(json!(part.text)),
        false => Ok(json!({"texto": part.text, "cards": cards(&part.cards)?})),
    });
    let link = post.link.as_ref();
    let link_card = link.filter(|it| it.title.is_some() || it.description.is_some() || it.image.is_some());
    let link_image = link.and_then(|it| it.image.as_ref()).map(|it| card("tarjeta", it)).transpose()?;
    let mut payload = json!({
        "marca": post.brand,
        "pieza": post.piece,
        "canal": post.channel,
        "clave": call.key,
        "texto": post.parts[0].text,
        "enlace": link.map(|it| &it.url),
        "tarjeta": link_card.map(|it| json!({"titulo": it.title, "descripcion": it.description, "imagen": link_image})),
        "cards": cards(&post.parts[0].cards)?,
        "hilo": thread.collect::<Result<Value, Fault>>()?,
        "comentario": post.comment,
        "portada": post.cover.as_ref().map(|it| card("portada", it)).transpose()?,
        "idioma": post.language,
        "titulo": post.title,
        "extracto": post.excerpt,
        "categorias": post.categories,
        "etiquetas": post.tags,
    });
    if let Some(fields) = payload.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    }
    Ok(payload)
}

fn card(stem: &str, card: &Card) -> Result<Value, Fault> {
    let media = &card.media;
    let encoded = match &media.data {
        Data::Memory(bytes) => STANDARD.encode(bytes),
        Data::File(path) => STANDARD.encode(std::fs::read(path).map_err(|error| Fault::disk("leer", path, &error))?),
    };
    Ok(json!({
        "nombre": format!("{stem}.{}", media.kind.extension()),
        "tipo": media.kind.mime(),
        "alt": card.alt,
        "ancho": media.width,
        "alto": media.height,
        "base64": encoded,
    }))
}

/// As the standard's libraries read it: base64, with or without `whsec_` and padding.
fn signing_key(secret: &str) -> Option<Vec<u8>> {
    let encoded = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
    STANDARD_NO_PAD.decode(encoded).ok().filter(|key| !key.is_empty())
}

fn sign(secret: &str, id: &str, time: &str, body: &str) -> Option<String> {
    let mac = Hmac::<Sha256>::new_from_slice(&signing_key(secret)?).ok()?;
    Some(format!(
        "v1,{}",
        STANDARD.encode(mac.chain_update(format!("{id}.{time}.")).chain_update(body).finalize().into_bytes())
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_is_base64_with_or_without_its_prefix_and_padding() {
        let keys = ["whsec_aG9sYQ==", "whsec_aG9sYQ", "aG9sYQ==", "whsec_", "mi clave"].map(super::signing_key);
        let hola = || Some(b"hola".to_vec());
        assert_eq!(keys, [hola(), hola(), hola(), None, None]);
    }
}
