//! The calls of the Mastodon API. Its error sentences may be translated, so only statuses decide.

use async_trait::async_trait;
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::search;
use crate::channel::{
    Account, Action, Call, Fault, Live, Probe, Progress, Receipt, Session, Settings, Sighting, Slot, Verdict, id_of,
};
use crate::digest::Digest;
use crate::net::{Http, Reply};
use crate::secret::Secret;
use crate::text::percent_encode;

pub struct Server {
    http: Http,
    base: String,
    token: Secret,
    account_id: OnceCell<String>,
}

impl Server {
    pub fn new(settings: &Settings, http: Http) -> Self {
        Self { http, base: settings.base_url(""), token: settings.secret("token"), account_id: OnceCell::new() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/api/{path}", self.base)).bearer_auth(self.token.expose())
    }

    /// The reply to a request, if it is a success.
    pub async fn ask(&self, request: RequestBuilder) -> Result<Reply, Fault> {
        accepted(self.http.send(request).await?)
    }

    /// The account's id, ready for a path.
    pub async fn account_id(&self) -> Result<&String, Fault> {
        let fetch = async || id_of(&self.profile().await?["id"]).ok_or_else(Fault::unreadable);
        self.account_id.get_or_try_init(async || fetch().await.map(|id| percent_encode(&id))).await
    }

    async fn profile(&self) -> Result<Value, Fault> {
        Ok(self.ask(self.request(Method::GET, "v1/accounts/verify_credentials")).await?.json())
    }

    async fn upload(&self, call: &Call<'_>, slot: Slot) -> Result<Receipt, Fault> {
        let card = call.post.card(slot);
        // snac keeps an upload under its file name, and a second one replaces the first in every post.
        let name = Digest::default().field("key", call.key).field("card", &card.digest).finish();
        let mut form = Form::new().part("file", call.meter.part(&card.media, &name).await?);
        if let Some(alt) = &card.alt {
            form = form.text("description", alt.clone());
        }
        let reply = self.ask(self.request(Method::POST, "v2/media").multipart(form)).await?;
        let receipt = Receipt::of(&reply.json()["id"])?;
        Ok(if reply.status == 202 { receipt.unfinished() } else { receipt })
    }

    async fn media(&self, id: &str) -> Result<Reply, Fault> {
        Ok(self.http.send(self.request(Method::GET, &format!("v1/media/{}", percent_encode(id)))).await?)
    }

    async fn publish(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let uploads = call.input_ids();
        let mut body = content(call, &uploads);
        // Left out, it would be the account's default, and some servers list only public posts.
        body["visibility"] = "public".into();
        if let Some(parent) = call.parent_id() {
            body["in_reply_to_id"] = parent.into();
        }
        let request = self.request(Method::POST, "v1/statuses").header("Idempotency-Key", call.key).json(&body);
        let reply = self.http.send(request).await?;
        // Hashtags are saved after the post, and a clash among them gives this untranslated sentence.
        if reply.status == 422 && reply.json()["error"] == "Duplicate record" {
            return Err(Fault::unknown(fault(&reply).to_string()));
        }
        let upload_is_gone = reply.status == 422 && !self.are_unattached(&uploads).await;
        match reply.status {
            // The key's post was deleted since, or the uploads are already in a post.
            404 | 422 if call.repeated && (reply.status == 404 || upload_is_gone) => {
                Err(Fault::attested(fault(&reply).to_string()))
            }
            422 if upload_is_gone => Err(Fault::new(Verdict::Stale, fault(&reply).to_string())),
            404 if call.parent.is_some() => {
                Err(Fault::refused("el servidor no encuentra la parte anterior del hilo (HTTP 404). ¿Se ha borrado?"))
            }
            _ => receipt(&accepted(reply)?.json()),
        }
    }

    /// Mastodon shows an upload only until a post takes it or it is purged.
    async fn are_unattached(&self, uploads: &[&str]) -> bool {
        for id in uploads {
            if !self.media(id).await.is_ok_and(|reply| reply.status == 200) {
                return false;
            }
        }
        true
    }
}

#[async_trait]
impl Session for Server {
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        match call.action {
            Action::Upload(slot) => self.upload(call, slot).await,
            _ => self.publish(call).await,
        }
    }

    async fn follow_up(&self, _call: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        let id = receipt.id.as_deref().unwrap_or_default();
        let reply = self.media(id).await?;
        match reply.status {
            202 | 206 => Ok(Progress::Working(None)),
            404 => Err(Fault::new(Verdict::Stale, "el servidor ya no tiene el archivo subido")),
            422 => Err(Fault::refused(format!(
                "el servidor no pudo procesar el archivo ({}). Prueba a exportarlo de nuevo",
                Fault::excerpt(&explanation(&reply))
            ))),
            _ => accepted(reply).map(|_| Progress::Ready(Receipt::new(id))),
        }
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        search::look_up(self, probe).await
    }

    async fn edit(&self, call: &Call<'_>, live: &Live<'_>) -> Result<(), Fault> {
        let path = status_path(live.id());
        let current = self.ask(self.request(Method::GET, &path)).await?.json();
        receipt(&current)?;
        // An edit clears the media and the warning that it does not repeat.
        let mut body = content(call, &search::attachments(&current));
        for kept in ["spoiler_text", "sensitive"].into_iter().filter(|&key| !current[key].is_null()) {
            body[kept] = current[kept].clone();
        }
        receipt(&self.ask(self.request(Method::PUT, &path).json(&body)).await?.json()).map(drop)
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let path = status_path(live.id());
        let reply = self.http.send(self.request(Method::DELETE, &path).query(&[("delete_media", true)])).await?;
        if !matches!(reply.status, 400 | 404) {
            return Fault::unless_from_api(&accepted(reply)?);
        }
        // That is also the answer of a server that cannot delete, such as snac.
        match self.http.send(self.request(Method::GET, &path)).await? {
            reply if reply.is_not_found() => Ok(()),
            reply if reply.is_success() => {
                Err(Fault::refused("este servidor no permite borrar por su API. Borra la publicación en su web"))
            }
            reply => Err(fault(&reply)),
        }
    }

    async fn account(&self) -> Result<Account, Fault> {
        let profile = self.profile().await?;
        let name = profile["acct"].as_str().or(profile["username"].as_str()).ok_or_else(Fault::unreadable)?;
        Ok(Account::named(format!("@{name}")))
    }
}

/// The fields that a post and an edit share.
fn content(call: &Call<'_>, media: &[impl serde::Serialize]) -> Value {
    let mut body = json!({ "status": call.text() });
    if !media.is_empty() {
        body["media_ids"] = json!(media);
    }
    // Mastodon takes ISO 639 codes, without a region.
    if let Some(language) = call.post.language.as_deref().and_then(|tag| tag.split('-').next()) {
        body["language"] = language.to_lowercase().into();
    }
    body
}

pub fn status_path(id: &str) -> String {
    format!("v1/statuses/{}", percent_encode(id))
}

pub fn receipt(status: &Value) -> Result<Receipt, Fault> {
    Ok(Receipt::of(&status["id"])?.url(status["url"].as_str().or(status["uri"].as_str())))
}

fn accepted(reply: Reply) -> Result<Reply, Fault> {
    if reply.is_success() { Ok(reply) } else { Err(fault(&reply)) }
}

fn fault(reply: &Reply) -> Fault {
    Fault::from_status(reply, "token", &explanation(reply))
}

fn explanation(reply: &Reply) -> String {
    reply.json()["error"].as_str().unwrap_or_default().to_owned()
}
