//! The requests to X: uploads, posts, deletions and the account.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::header::AUTHORIZATION;
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Url;

use super::oauth::Keys;
use super::{SEGMENT, faults, posted, timeline};
use crate::channel::{
    Account, Action, Call, Card, Fault, Listing, Live, Meter, Probe, Progress, Receipt, Session, Settings, Sighting,
    Verdict, id_of,
};
use crate::media::Media;
use crate::net::{Http, Reply};
use crate::text::percent_encode;

/// A timeline gives its latest 3,200 posts.
const MOST_PAGES: usize = 32;

pub struct Client {
    http: Http,
    base: String,
    keys: Keys,
    /// The account's id, and the reply that gave it. Every read is charged, so it is asked for once,
    /// and only after a doubt.
    user: OnceCell<(String, Reply)>,
}

impl Client {
    pub fn new(settings: &Settings, http: Http) -> Self {
        let keys = Keys {
            consumer: settings.secret("api_key"),
            consumer_secret: settings.secret("api_secret"),
            token: settings.secret("token"),
            token_secret: settings.secret("token_secret"),
        };
        Self { http, base: settings.base_url("https://api.x.com"), keys, user: OnceCell::new() }
    }

    /// A signed request. `path` includes the query, since that is signed too.
    fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Fault> {
        let url = Url::parse(&format!("{}/2/{path}", self.base))
            .map_err(|error| Fault::refused(format!("«url» no es una dirección válida ({error})")))?;
        let nonce = format!("{:032x}", fastrand::u128(..));
        let authorization = self.keys.authorization(&method, &url, &nonce, Timestamp::now().as_second());
        Ok(self.http.request(method, url).header(AUTHORIZATION, authorization))
    }

    async fn send(&self, request: RequestBuilder, repeated: bool) -> Result<Reply, Fault> {
        let reply = self.http.send(request).await?;
        if reply.is_success() { Ok(reply) } else { Err(faults::classify(&reply, repeated)) }
    }

    async fn get(&self, path: &str) -> Result<Reply, Fault> {
        self.send(self.request(Method::GET, path)?, false).await
    }

    /// A step of an upload, and its `data`. X can report a failure inside a 200.
    async fn media(&self, path: &str, body: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Result<Value, Fault> {
        let reply = self.send(body(self.request(Method::POST, &format!("media/{path}"))?), false).await?;
        let body = reply.json();
        if body["data"].is_null() && body["errors"][0].is_object() {
            return Err(Fault::unknown(format!(
                "X no aceptó el archivo ({})",
                Fault::excerpt(&faults::detail(&reply))
            )));
        }
        Ok(body["data"].clone())
    }

    async fn upload(&self, card: &Card, meter: &Meter) -> Result<Receipt, Fault> {
        let media = &card.media;
        let data = if media.kind.is_video() || media.animated {
            self.upload_in_segments(media, meter).await?
        } else {
            let form =
                Form::new().text("media_category", "tweet_image").part("media", meter.part(media, "card").await?);
            self.media("upload", |request| request.multipart(form)).await?
        };
        let receipt = Receipt::of(&data["id"])?;
        Ok(match self.progress(card, &receipt, &data["processing_info"]).await? {
            Progress::Ready(receipt) => receipt,
            Progress::Working(_) => receipt.unfinished(),
        })
    }

    async fn upload_in_segments(&self, media: &Media, meter: &Meter) -> Result<Value, Fault> {
        let category = if media.kind.is_video() { "tweet_video" } else { "tweet_gif" };
        let start = json!({ "media_type": media.kind.mime(), "total_bytes": media.bytes, "media_category": category });
        let started = self.media("upload/initialize", |request| request.json(&start)).await?;
        let id = percent_encode(&id_of(&started["id"]).ok_or_else(Fault::unreadable)?);
        for index in 0..media.bytes.div_ceil(SEGMENT) {
            let segment =
                meter.part_range(media, "card", index * SEGMENT..media.bytes.min((index + 1) * SEGMENT)).await?;
            let form = Form::new().text("segment_index", index.to_string()).part("media", segment);
            self.media(&format!("upload/{id}/append"), |request| request.multipart(form)).await?;
        }
        self.media(&format!("upload/{id}/finalize"), |request| request).await
    }

    /// Reads `processing_info`, whose absence means ready. The alt text is set once it is.
    async fn progress(&self, card: &Card, receipt: &Receipt, processing: &Value) -> Result<Progress, Fault> {
        match processing["state"].as_str() {
            None | Some("succeeded") => {}
            Some("failed") => {
                let error = &processing["error"];
                let verdict = if error["name"] == "InternalError" { Verdict::Stale } else { Verdict::Refused };
                let reason = Fault::excerpt(error["message"].as_str().unwrap_or("no dice por qué"));
                let fix = "Expórtalo de nuevo; si es un vídeo, como MP4 con H.264 y AAC";
                return Err(Fault::new(verdict, format!("X no pudo procesar el archivo ({reason}). {fix}")));
            }
            Some(_) => return Ok(Progress::Working(processing["check_after_secs"].as_u64().map(Duration::from_secs))),
        }
        if let Some(alt) = card.alt.as_ref().filter(|_| card.media.kind.is_image()) {
            let body = json!({ "id": receipt.id, "metadata": { "alt_text": { "text": alt } } });
            self.media("metadata", |request| request.json(&body)).await?;
        }
        Ok(Progress::Ready(Receipt { unfinished: false, ..receipt.clone() }))
    }

    /// X's schema refuses an empty `media_ids`, so what is empty is left out.
    async fn publish(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        let mut body = json!({});
        if !call.text().is_empty() {
            body["text"] = call.text().into();
        }
        if !call.inputs.is_empty() {
            body["media"] = json!({ "media_ids": call.input_ids() });
        }
        if let Some(parent) = call.parent_id() {
            body["reply"] = json!({ "in_reply_to_tweet_id": parent });
        }
        let reply = self.send(self.request(Method::POST, "tweets")?.json(&body), call.repeated).await?;
        id_of(&reply.json()["data"]["id"]).map(posted).ok_or_else(Fault::unreadable)
    }

    async fn user(&self) -> Result<(String, Reply), Fault> {
        let reply = self.get("users/me").await?;
        Ok((id_of(&reply.json()["data"]["id"]).ok_or_else(Fault::unreadable)?, reply))
    }
}

#[async_trait]
impl Session for Client {
    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        match call.action {
            Action::Upload(slot) => self.upload(call.post.card(slot), call.meter).await,
            _ => self.publish(call).await,
        }
    }

    async fn follow_up(&self, call: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        let (Action::Upload(slot), Some(id)) = (call.action, &receipt.id) else {
            return Ok(Progress::Ready(receipt.clone()));
        };
        let body = self.get(&format!("media/upload?command=STATUS&media_id={}", percent_encode(id))).await?.json();
        if !body["data"].is_object() {
            return Err(Fault::unreadable());
        }
        self.progress(call.post.card(slot), receipt, &body["data"]["processing_info"]).await
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        let (user, dated) = self.user.get_or_try_init(|| self.user()).await?;
        let floor = probe.floor(dated);
        let first_page = format!(
            "users/{}/tweets?start_time={}&max_results=100&exclude=retweets&tweet.fields={}",
            percent_encode(user),
            percent_encode(&format!("{floor:.0}")),
            percent_encode("created_at,entities,attachments,referenced_tweets,note_tweet"),
        );
        let (mut listing, mut path) = (Listing::new(probe), first_page.clone());
        for _ in 0..MOST_PAGES {
            let reply = self.get(&path).await?;
            let body = reply.json();
            let posts = body["data"].as_array().map(Vec::as_slice).unwrap_or_default();
            for post in posts {
                let created = post["created_at"].as_str().and_then(|it| it.parse().ok());
                listing.weigh(&reply, timeline::likeness(probe, post), id_of(&post["id"]).map(posted), created);
            }
            // An empty timeline has no `data`, so only the count tells it from a faulty reply.
            let sound = body["meta"]["result_count"] == posts.len() && body["errors"][0].is_null();
            match body["meta"]["next_token"].as_str() {
                Some(token) if sound && !listing.is_settled() => {
                    path = format!("{first_page}&pagination_token={}", percent_encode(token));
                }
                _ => return Ok(listing.finish(sound)),
            }
        }
        Ok(listing.finish(false))
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let reply =
            self.http.send(self.request(Method::DELETE, &format!("tweets/{}", percent_encode(live.id())))?).await?;
        let body = reply.json();
        let not_found = |error: &Value| error["type"].as_str().is_some_and(|it| it.ends_with("/resource-not-found"));
        if body["data"]["deleted"] == true || not_found(&body) || not_found(&body["errors"][0]) {
            return Ok(());
        }
        Err(faults::classify(&reply, false))
    }

    async fn account(&self) -> Result<Account, Fault> {
        let reply = self.get("users/me").await?;
        let body = reply.json();
        let name = body["data"]["username"].as_str().ok_or_else(Fault::unreadable)?;
        let note = (reply.header("x-access-level") == Some("read")).then(|| {
            "El token es de solo lectura. Pon la app en «Read and write» y genera de nuevo «token» y «token_secret».".into()
        });
        Ok(Account { note, ..Account::named(format!("@{name}")) })
    }
}
