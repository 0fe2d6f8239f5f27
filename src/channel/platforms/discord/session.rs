//! Discord's requests, and the reading of its replies.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::header::{AUTHORIZATION, USER_AGENT};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use super::{Room, markdown};
use crate::channel::{
    Account, Call, Fault, Likeness, Listing, Live, Probe, Progress, Receipt, Session, Sighting, Verdict, id_of,
};
use crate::digest::Digest;
use crate::net::{Http, Reply};
use crate::secret::Secret;
use crate::text::comparable;

/// Cloudflare blocks a user agent of any other form.
const AGENT: &str = concat!("DiscordBot (publicar, ", env!("CARGO_PKG_VERSION"), ")");
const LONGEST_NONCE: usize = 25;
const PAGE: usize = 100;
const MOST_PAGES: usize = 100;
/// An id is the milliseconds since this Unix time, shifted left.
const EPOCH: i64 = 1_420_070_400_000;
const TIME_SHIFT: u32 = 22;
const UNKNOWN_MESSAGE: u64 = 10_008;

pub struct Client {
    http: Http,
    sender: Sender,
    guild: OnceCell<String>,
}

enum Sender {
    Bot {
        token: Secret,
        me: String,
        channel: String,
    },
    /// Its query may name a thread, which every request about a message must repeat.
    Webhook(Url),
}

impl Client {
    pub fn bot(http: Http, base: &str, token: Secret, room: Room) -> Self {
        let me = format!("{base}/api/v10/users/@me");
        let channel = format!("{base}/api/v10/channels/{}", room.channel);
        Self { http, sender: Sender::Bot { token, me, channel }, guild: OnceCell::new_with(room.guild) }
    }

    pub fn webhook(http: Http, mut url: Url) -> Self {
        // The address that Discord hands out names no version, and the default one is deprecated.
        url.set_path(&url.path().trim_end_matches('/').replace("/api/webhooks/", "/api/v10/webhooks/"));
        let thread = url.query_pairs().find(|(name, _)| name == "thread_id").map(|(_, id)| format!("thread_id={id}"));
        url.set_query(thread.as_deref());
        Self { http, sender: Sender::Webhook(url), guild: OnceCell::new() }
    }

    /// A request for `path` under the bot's channel, or under the webhook.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        match &self.sender {
            Sender::Bot { channel, .. } => self.http.request(method, format!("{channel}{path}")),
            Sender::Webhook(url) => {
                let mut url = url.clone();
                url.set_path(&format!("{}{path}", url.path()));
                self.http.request(method, url)
            }
        }
    }

    async fn send(&self, request: RequestBuilder) -> Result<Reply, Fault> {
        let request = match &self.sender {
            Sender::Bot { token, .. } => request.header(AUTHORIZATION, format!("Bot {}", token.expose())),
            Sender::Webhook(_) => request,
        };
        Ok(self.http.send(request.header(USER_AGENT, AGENT)).await?)
    }

    async fn read(&self, request: RequestBuilder) -> Result<Value, Fault> {
        self.accept(&self.send(request).await?)
    }

    fn accept(&self, reply: &Reply) -> Result<Value, Fault> {
        let body = reply.json();
        if reply.is_success() {
            return Ok(body);
        }
        let code = body["code"].as_u64().unwrap_or_default();
        let mut detail = body["message"].as_str().unwrap_or_default().to_owned();
        if code != 0 {
            detail += &format!(", código {code}");
        }
        if let Some(reason) = first_reason(&body["errors"]) {
            detail += &format!(": {reason}");
        }
        let credential = if matches!(self.sender, Sender::Bot { .. }) { "token" } else { "url" };
        let said = Fault::excerpt(&detail);
        // The header is rounded up to whole seconds; the body is exact.
        let wait = body["retry_after"].as_f64().and_then(|it| Duration::try_from_secs_f64(it).ok());
        Err(match (reply.status, code) {
            (429, _) | (400..500, 20_016 | 20_028) => {
                Fault::new(Verdict::Retry(wait.or(reply.retry_after())), format!("Discord pide esperar ({said})"))
            }
            (404, 10_015) => Fault::credential(credential, &detail),
            (400..500, 10_003 | 50_001 | 50_013 | 160_002) => Fault::refused(format!(
                "Discord no da acceso a ese canal ({said}). Revisa «canal» y los permisos del bot en él"
            )),
            (400..500, 200_000 | 240_000) => {
                Fault::refused(format!("la moderación de Discord lo bloqueó ({said}). Cambia el texto o el enlace"))
            }
            _ => Fault::from_status(reply, credential, &detail),
        })
    }

    /// A message does not name its server, without which it has no link.
    fn receipt(&self, message: &Value) -> Result<Receipt, Fault> {
        let receipt = Receipt::of(&message["id"])?.data(json!({ "channel": message["channel_id"] }));
        Ok(match self.guild.get() {
            Some(guild) => linked(receipt, guild),
            None => receipt.unfinished(),
        })
    }

    /// A page of the channel's history, newest first.
    async fn page(&self, query: &[(&str, u64)]) -> Result<(Vec<(u64, Value)>, Reply), Fault> {
        let reply = self.send(self.request(Method::GET, "/messages").query(query)).await?;
        let Value::Array(messages) = self.accept(&reply)? else { return Err(Fault::unreadable()) };
        let numbered = |message: Value| Some((id_of(&message["id"])?.parse().ok()?, message));
        let messages = messages.into_iter().map(numbered).collect::<Option<_>>();
        Ok((messages.ok_or_else(Fault::unreadable)?, reply))
    }

    /// The id of the channel's last message. Without the permission to read its history there is
    /// none: Discord answers with an empty list, not with an error.
    async fn latest(&self) -> Result<Option<u64>, Fault> {
        Ok(self.page(&[("limit", 1)]).await?.0.first().map(|(id, _)| *id))
    }
}

#[async_trait]
impl Session for Client {
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let mut payload = content(call);
        let request = match self.sender {
            Sender::Bot { .. } => {
                payload["nonce"] = json!(Digest::default().field("nonce", call.key).finish()[..LONGEST_NONCE]);
                payload["enforce_nonce"] = json!(true);
                if let Some(parent) = call.parent_id() {
                    payload["message_reference"] = json!({ "message_id": parent });
                }
                self.request(Method::POST, "/messages")
            }
            // Without `wait`, Discord says yes before it has tried.
            Sender::Webhook(_) => self.request(Method::POST, "").query(&[("wait", true)]),
        };
        let reply = self.send(with_files(request, payload, call).await?).await?;
        if matches!(self.sender, Sender::Bot { .. }) && is_gone(&reply) {
            // The nonce's message was posted, and someone has deleted it since: it must not go again.
            let other = "Discord aún recuerda un mensaje borrado con esta clave. Repite el comando en unos minutos";
            return if call.repeated { Ok(Receipt::default()) } else { Err(Fault::refused(other)) };
        }
        self.receipt(&self.accept(&reply)?)
    }

    async fn follow_up(&self, _call: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        let ask = || async {
            id_of(&self.read(self.request(Method::GET, "")).await?["guild_id"]).ok_or_else(Fault::unreadable)
        };
        Ok(Progress::Ready(linked(receipt.clone(), self.guild.get_or_try_init(ask).await?)))
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        let Sender::Bot { me, .. } = &self.sender else {
            return Err(Fault::refused("un webhook de Discord no puede leer el canal"));
        };
        let dated = self.send(self.http.get(me)).await?;
        let bot = id_of(&self.accept(&dated)?["id"]).ok_or_else(Fault::unreadable)?;
        let text = as_kept(&markdown::escape(&probe.text));
        let likeness = |message: &Value| {
            let is_in_place = message["author"]["id"] == bot
                && message["attachments"].as_array().map_or(0, Vec::len) == probe.cards
                && message["message_reference"]["message_id"].as_str() == probe.parent_id();
            match as_kept(message["content"].as_str().unwrap_or_default()) {
                _ if !is_in_place => Likeness::Other,
                theirs if theirs == text => Likeness::Same,
                // Discord does not say which characters it strips.
                theirs => Likeness::of_unequal(&text, &theirs).unless_edited(message["edited_timestamp"].is_string()),
            }
        };
        let floor = u64::try_from(probe.floor(&dated).as_millisecond() - EPOCH).unwrap_or_default() << TIME_SHIFT;
        let (mut listing, mut after) = (Listing::new(probe), floor);
        for _ in 0..MOST_PAGES {
            let (messages, reply) = self.page(&[("after", after), ("limit", PAGE as u64)]).await?;
            for (id, message) in messages.iter().filter(|(id, _)| *id > after) {
                let sent = Timestamp::from_millisecond((id >> TIME_SHIFT) as i64 + EPOCH).ok();
                listing.weigh(&reply, likeness(message), self.receipt(message).ok(), sent);
            }
            after = messages.iter().map(|(id, _)| *id).fold(after, u64::max);
            if messages.len() < PAGE {
                let complete = after > floor || self.latest().await?.is_some_and(|id| id <= floor);
                return Ok(listing.finish(complete));
            }
        }
        Ok(listing.finish(false))
    }

    async fn edit(&self, call: &Call<'_>, live: &Live<'_>) -> Result<(), Fault> {
        let request = self.request(Method::PATCH, &format!("/messages/{}", live.id()));
        Receipt::of(&self.read(request.json(&content(call))).await?["id"]).map(drop)
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let reply = self.send(self.request(Method::DELETE, &format!("/messages/{}", live.id()))).await?;
        if is_gone(&reply) { Ok(()) } else { self.accept(&reply).and_then(|_| Fault::unless_from_api(&reply)) }
    }

    async fn account(&self) -> Result<Account, Fault> {
        let target = self.read(self.request(Method::GET, "")).await?;
        let name = target["name"].as_str().ok_or_else(Fault::unreadable)?;
        let Sender::Bot { me, .. } = &self.sender else { return Ok(Account::named(format!("webhook {name}"))) };
        let bot = self.read(self.http.get(me)).await?;
        let bot = bot["username"].as_str().ok_or_else(Fault::unreadable)?;
        let note = self.latest().await?.is_none().then(|| {
            "el bot no ve ningún mensaje: si el canal no está vacío, dale «Leer el historial de mensajes»".into()
        });
        Ok(Account { note, ..Account::named(format!("{bot} en #{name}")) })
    }
}

/// Without `allowed_mentions`, a post or an edit notifies whoever it names.
fn content(call: &Call<'_>) -> Value {
    json!({ "content": markdown::escape(call.text()), "allowed_mentions": { "parse": [] } })
}

async fn with_files(request: RequestBuilder, mut payload: Value, call: &Call<'_>) -> Result<RequestBuilder, Fault> {
    if call.cards().is_empty() {
        return Ok(request.json(&payload));
    }
    let (mut form, mut attachments) = (Form::new().percent_encode_noop(), Vec::new());
    for (index, card) in call.cards().iter().enumerate() {
        let stem = card.file_stem(index);
        form = form.part(format!("files[{index}]"), call.meter.part(&card.media, &stem).await?);
        let filename = format!("{stem}.{}", card.media.kind.extension());
        attachments.push(json!({ "id": index.to_string(), "filename": filename, "description": card.alt }));
    }
    payload["attachments"] = attachments.into();
    let payload = Part::text(payload.to_string()).mime_str("application/json");
    Ok(request.multipart(form.part("payload_json", payload.map_err(|error| Fault::refused(error.to_string()))?)))
}

fn linked(receipt: Receipt, guild: &str) -> Receipt {
    let place = id_of(&receipt.data["channel"]).zip(receipt.id.as_ref());
    let url = place.map(|(channel, id)| format!("https://discord.com/channels/{guild}/{channel}/{id}"));
    Receipt { url, unfinished: false, ..receipt }
}

fn is_gone(reply: &Reply) -> bool {
    reply.status == 404 && reply.json()["code"] == UNKNOWN_MESSAGE
}

/// Discord may strip control, zero-width and direction characters from what it is sent.
fn as_kept(text: &str) -> String {
    let is_invisible = |it: char| {
        it.is_control() && !it.is_whitespace()
            || matches!(it, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
    };
    comparable(&text.replace(is_invisible, ""))
}

/// `errors` is a tree by field, with the reasons at its leaves.
fn first_reason(errors: &Value) -> Option<&str> {
    errors["_errors"][0]["message"].as_str().or_else(|| errors.as_object()?.values().find_map(first_reason))
}
