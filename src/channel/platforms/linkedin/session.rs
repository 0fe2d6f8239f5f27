//! Posts and comments on LinkedIn: making, editing and deleting them.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use serde_json::{Value, json};

use super::api::{Api, accepted, detail};
use super::{MEMBER, age, is_page, little, posted};
use crate::channel::{
    Account, Action, Call, Card, Fault, Live, Probe, Progress, Receipt, Session, Sighting, Verdict, compact, id_of,
};
use crate::text::percent_encode;

/// A post takes no comment for its first minute or so. Waiting five times its age, within these
/// bounds, covers that in four tries.
const COMMENT_WAIT: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(50));
/// Past this age, a post that takes no comment is gone.
const FRESH: Duration = Duration::from_mins(5);
/// The refusals that come before anything is stored.
const VALIDATION_CODES: [&str; 4] = ["INVALID_URN", "INVALID_VALUE", "MISSING_FIELD", "FIELD_LENGTH_TOO_LONG"];

impl Api {
    async fn publish(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let mut body = json!({
            "author": self.author,
            "commentary": little::escape(call.text()),
            "visibility": "PUBLIC",
            "distribution": { "feedDistribution": "MAIN_FEED", "targetEntities": [], "thirdPartyDistributionChannels": [] },
            "lifecycleState": "PUBLISHED",
            "isReshareDisabledByAuthor": false,
        });
        if let Some(content) = content(call) {
            body["content"] = content;
        }
        let reply = accepted(self.http.send(self.rest(Method::POST, "posts").json(&body)).await?, call.repeated)?;
        let urn = reply.header("x-restli-id").filter(|it| !it.is_empty()).ok_or_else(Fault::unreadable)?;
        Ok(posted(percent_encoding::percent_decode_str(urn).decode_utf8_lossy().into()))
    }

    /// A comment is plain text, not markup.
    async fn comment(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let body = json!({ "actor": self.author, "object": call.parent_id(), "message": { "text": call.text() } });
        let reply = self.http.send(self.rest(Method::POST, &comments_path(call.parent_id())?).json(&body)).await?;
        let detail = detail(&reply);
        let said = format!("HTTP {}: {}", reply.status, Fault::excerpt(&detail));
        if reply.status == 404 {
            let message = format!("LinkedIn aún no admite comentarios en la publicación, o esta se borró ({said})");
            let verdict = match call.parent.and_then(age).filter(|age| *age < FRESH) {
                Some(age) => Verdict::Retry(Some((age * 5).clamp(COMMENT_WAIT.0, COMMENT_WAIT.1))),
                None => Verdict::Refused,
            };
            return Err(Fault::new(verdict, message));
        }
        if reply.status == 400 && !VALIDATION_CODES.iter().any(|code| detail.contains(code)) {
            return Err(Fault::unknown(format!(
                "LinkedIn dio un error que no aclara si guardó el comentario ({said})"
            )));
        }
        let reply = accepted(reply, call.repeated)?;
        let id = id_of(&reply.json()["id"]).or_else(|| id_of(&reply.header("x-restli-id").into()));
        id.map(Receipt::new).ok_or_else(Fault::unreadable)
    }

    fn path_of(&self, live: &Live<'_>) -> Result<String, Fault> {
        let id = percent_encode(live.id());
        if live.action == Action::Comment {
            let comments = comments_path(live.parent.and_then(|post| post.id.as_deref()))?;
            return Ok(format!("{comments}/{id}?actor={}", percent_encode(&self.author)));
        }
        // The Posts API does not know a post by the "activity" that most of its links name.
        if live.id().starts_with("urn:li:activity:") {
            return Err(Fault::refused(
                "el enlace que se anotó no sirve para cambiar la publicación. Hazlo en LinkedIn",
            ));
        }
        Ok(format!("posts/{id}"))
    }

    async fn member(&self) -> Result<Account, Fault> {
        let reply = self.http.send(self.request(Method::GET, "/v2/userinfo")).await?;
        if reply.status == 403 {
            let note = "Al token le faltan «openid» y «profile»: no se puede comprobar de quién es.";
            return Ok(Account { note: Some(note.into()), ..Account::named(&self.author) });
        }
        let user = accepted(reply, false)?.json();
        let owner = format!("{MEMBER}{}", user["sub"].as_str().ok_or_else(Fault::unreadable)?);
        if owner != self.author {
            return Err(Fault::refused(format!(
                "el token no es de ese «autor». Si es el tuyo, escribe «autor: {owner}»"
            )));
        }
        Ok(Account::named(user["name"].as_str().unwrap_or(&owner)))
    }

    /// Listing a post proves the token, the role, and that a doubt can be settled.
    async fn page(&self) -> Result<Account, Fault> {
        let reply = self.http.send(self.posts(0, 1)).await?;
        if reply.status == 403 {
            return Err(Fault::refused(
                "el token no puede leer la página. Revisa «autor» y genéralo con «r_organization_social», desde una cuenta que la administre",
            ));
        }
        accepted(reply, false)?.json()["elements"].as_array().ok_or_else(Fault::unreadable)?;
        Ok(Account::named(&self.author))
    }
}

#[async_trait]
impl Session for Api {
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        match call.action {
            Action::Upload(slot) => self.upload(&call.post.card(slot).media, call.meter).await,
            Action::Comment => self.comment(call).await,
            _ => self.publish(call).await,
        }
    }

    async fn follow_up(&self, call: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        match call.action {
            Action::Upload(slot) => self.progress(&call.post.card(slot).media, receipt).await,
            _ => Ok(Progress::Ready(receipt.clone())),
        }
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        self.search(probe).await
    }

    async fn edit(&self, call: &Call<'_>, live: &Live<'_>) -> Result<(), Fault> {
        let patch = match live.action {
            Action::Comment => json!({ "message": { "$set": { "text": call.text() } } }),
            _ => json!({ "$set": { "commentary": little::escape(call.text()) } }),
        };
        let request = self.rest(Method::POST, &self.path_of(live)?).header("X-RestLi-Method", "PARTIAL_UPDATE");
        Fault::unless_from_api(&self.send(request.json(&json!({ "patch": patch }))).await?)
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let request = self.rest(Method::DELETE, &self.path_of(live)?).header("X-RestLi-Method", "DELETE");
        match self.http.send(request).await? {
            reply if reply.is_not_found() => Ok(()),
            reply => Fault::unless_from_api(&accepted(reply, false)?),
        }
    }

    async fn account(&self) -> Result<Account, Fault> {
        if is_page(&self.author) { self.page().await } else { self.member().await }
    }
}

pub(super) fn comments_path(post: Option<&str>) -> Result<String, Fault> {
    let post = post.ok_or_else(|| Fault::refused("no se sabe a qué publicación pertenece el comentario"))?;
    Ok(format!("socialActions/{}/comments", percent_encode(post)))
}

/// A link card, one file or several images.
fn content(call: &Call<'_>) -> Option<Value> {
    let (post, uploads) = (call.post, call.input_ids());
    if let Some(link) = &post.link {
        let alt = link.image.as_ref().and_then(|image| image.alt.as_ref());
        let article = json!({
            "source": link.url,
            "title": link.title_or_host(),
            "description": link.description,
            "thumbnail": uploads.first(),
            "thumbnailAltText": alt,
        });
        return Some(json!({ "article": compact(article) }));
    }
    let file = |(card, urn): (&Card, &&str)| match card.media.kind.is_image() {
        true => compact(json!({ "id": urn, "altText": card.alt })),
        false => compact(json!({ "id": urn, "title": post.title })),
    };
    match &call.cards().iter().zip(&uploads).map(file).collect::<Vec<_>>()[..] {
        [] => None,
        [file] => Some(json!({ "media": file })),
        images => Some(json!({ "multiImage": { "images": images } })),
    }
}
