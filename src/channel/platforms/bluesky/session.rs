//! Writing, reading and deleting posts in the account's repository.

use async_trait::async_trait;
use futures_util::future::try_join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Client, accepted, is_error};
use super::record::{self, COLLECTION};
use super::rich_text::{Facet, Feature, RichText};
use super::video;
use crate::channel::{
    Account, Action, Call, Fault, Live, Probe, Progress, Receipt, Session, Sighting, Slot, Verdict, compact,
};

pub struct Repository {
    pub client: Client,
    pub video: Option<video::Service>,
}

impl Repository {
    async fn upload(&self, call: &Call<'_>, slot: Slot) -> Result<Receipt, Fault> {
        let media = &call.post.card(slot).media;
        if let Some(service) = self.video.as_ref().filter(|_| media.kind.is_video()) {
            return service.upload(&self.client, media, call.meter).await;
        }
        let attach = |request| call.meter.attach(request, media);
        blob_receipt(&accepted(&self.client.call(Method::POST, "com.atproto.repo.uploadBlob", attach).await?)?["blob"])
    }

    async fn publish(&self, call: &Call<'_>, part: usize) -> Result<Receipt, Fault> {
        let record = self.compose(call, part).await.map_err(Fault::harmless)?;
        let key = record::key(call.key);
        let mut body = self.address(&key).await?;
        body["record"] = record;
        // An explicit null means "only if the key is free". Without it the put would overwrite.
        body["swapRecord"] = Value::Null;
        let reply = self.client.post("com.atproto.repo.putRecord", &body).await?;
        if !is_error(&reply, "InvalidSwap") {
            return self.receipt(&accepted(&reply)?).await;
        }
        // The key is taken: by an earlier try with another date, or by a history that was lost.
        match self.read(&key).await.map_err(|fault| Fault::unknown(fault.to_string()))? {
            Some(stored) if record::is_same_post(&body["record"], &stored["value"]) => self.receipt(&stored).await,
            _ if call.repeated => Err(Fault::unknown(key_taken().to_string())),
            _ => Err(key_taken()),
        }
    }

    async fn compose(&self, call: &Call<'_>, part: usize) -> Result<Value, Fault> {
        let rich = RichText::new(call.text());
        let facets = try_join_all(rich.facets.iter().map(|facet| self.facet(facet))).await?;
        let reply = match call.parent {
            Some(parent) => {
                let root = self.reference(call.root.unwrap_or(parent)).await?;
                json!({ "root": root, "parent": self.reference(parent).await? })
            }
            None => Value::Null,
        };
        Ok(compact(json!({
            "$type": COLLECTION,
            "text": rich.text,
            "createdAt": format!("{:.3}", call.since),
            "langs": call.post.language.as_slice(),
            "facets": facets.into_iter().flatten().collect::<Vec<_>>(),
            "embed": record::embed(call, part),
            "reply": reply,
        })))
    }

    /// `None` for the mention of an account that does not exist, which stays as text.
    async fn facet(&self, facet: &Facet) -> Result<Option<Value>, Fault> {
        let feature = match &facet.feature {
            Feature::Link(uri) => json!({ "$type": "app.bsky.richtext.facet#link", "uri": uri }),
            Feature::Tag(tag) => json!({ "$type": "app.bsky.richtext.facet#tag", "tag": tag }),
            Feature::Mention(handle) => {
                let query = [("handle", &*handle.to_lowercase())];
                let reply = self.client.get("com.atproto.identity.resolveHandle", &query).await?;
                if reply.status == 400 {
                    return Ok(None);
                }
                let found = accepted(&reply)?;
                let did = found["did"].as_str().ok_or_else(Fault::unreadable)?;
                json!({ "$type": "app.bsky.richtext.facet#mention", "did": did })
            }
        };
        let index = json!({ "byteStart": facet.bytes.start, "byteEnd": facet.bytes.end });
        Ok(Some(json!({ "index": index, "features": [feature] })))
    }

    /// How a reply names a post. The link that a person gave has no CID, and may have no DID.
    async fn reference(&self, post: &Receipt) -> Result<Value, Fault> {
        if post.data["cid"].is_string() {
            return Ok(json!({ "uri": post.id, "cid": post.data["cid"] }));
        }
        let stored = self.read(self.own_key(post).await?).await?.ok_or_else(|| {
            Fault::refused("la parte anterior del hilo no está en la cuenta. Revisa el enlace que diste a «resolver»")
        })?;
        Ok(json!({ "uri": stored["uri"], "cid": stored["cid"] }))
    }

    /// The record key of a post of this account.
    async fn own_key<'a>(&self, post: &'a Receipt) -> Result<&'a str, Fault> {
        let login = self.client.login().await?;
        match post.id.as_deref().and_then(record::split_uri) {
            Some((account, key)) if account == login.did || account.eq_ignore_ascii_case(&login.handle) => Ok(key),
            _ => Err(Fault::refused(format!("la publicación del historial no es de la cuenta @{}", login.handle))),
        }
    }

    async fn read(&self, key: &str) -> Result<Option<Value>, Fault> {
        let login = self.client.login().await?;
        let query = [("repo", login.did.as_str()), ("collection", COLLECTION), ("rkey", key)];
        let reply = self.client.get("com.atproto.repo.getRecord", &query).await?;
        if is_error(&reply, "RecordNotFound") {
            return Ok(None);
        }
        let stored = accepted(&reply)?;
        let is_whole = stored["uri"].is_string() && stored["cid"].is_string() && stored["value"].is_object();
        is_whole.then_some(Some(stored)).ok_or_else(Fault::unreadable)
    }

    async fn address(&self, key: &str) -> Result<Value, Fault> {
        Ok(json!({ "repo": self.client.login().await?.did, "collection": COLLECTION, "rkey": key }))
    }

    async fn receipt(&self, stored: &Value) -> Result<Receipt, Fault> {
        let uri = stored["uri"].as_str().ok_or_else(Fault::unreadable)?;
        let (did, key) = record::split_uri(uri).ok_or_else(Fault::unreadable)?;
        let login = self.client.login().await.ok();
        let handle = login.as_ref().map(|login| login.handle.as_str()).filter(|&handle| handle != "handle.invalid");
        let url = format!("https://bsky.app/profile/{}/post/{key}", handle.unwrap_or(did));
        Ok(Receipt::new(uri).url(Some(url)).data(json!({ "cid": stored["cid"] })))
    }
}

#[async_trait]
impl Session for Repository {
    async fn open(&self) -> Result<(), Fault> {
        self.client.login().await.map(drop)
    }

    async fn perform(&self, call: &Call<'_>) -> Result<Receipt, Fault> {
        match call.action {
            Action::Upload(slot) => self.upload(call, slot).await,
            Action::Publish(part) => self.publish(call, part).await,
            _ => Err(Fault::refused("Bluesky no tiene este tipo de paso")),
        }
    }

    async fn follow_up(&self, _call: &Call<'_>, receipt: &Receipt) -> Result<Progress, Fault> {
        match &self.video {
            Some(service) => service.follow_up(receipt).await,
            None => Err(Fault::new(Verdict::Stale, "el canal ya no usa un servicio de vídeo")),
        }
    }

    async fn look_up(&self, probe: &Probe) -> Result<Sighting, Fault> {
        Ok(match self.read(&record::key(&probe.key)).await? {
            None => Sighting::NOTHING,
            Some(stored) if stored["value"]["text"] == RichText::new(&probe.text).text => {
                Sighting::Ours(self.receipt(&stored).await?)
            }
            Some(_) => Sighting::Failed(key_taken()),
        })
    }

    async fn delete(&self, live: &Live<'_>) -> Result<(), Fault> {
        let address = self.address(self.own_key(live.receipt).await?).await?;
        let reply = self.client.post("com.atproto.repo.deleteRecord", &address).await?;
        accepted(&reply).and_then(|_| Fault::unless_from_api(&reply))
    }

    async fn account(&self) -> Result<Account, Fault> {
        let session = accepted(&self.client.get("com.atproto.server.getSession", &[]).await?)?;
        let handle = session["handle"].as_str().ok_or_else(Fault::unreadable)?;
        let note = if session["active"] == false {
            Some("la cuenta está desactivada: no puede publicar")
        } else {
            (self.video.is_some() && session["emailConfirmed"] == false)
                .then_some("el correo de la cuenta está sin confirmar: no puede publicar vídeos")
        };
        Ok(Account { note: note.map(Into::into), ..Account::named(format!("@{handle}")) })
    }
}

/// A record must name a blob exactly as the server described it.
pub fn blob_receipt(blob: &Value) -> Result<Receipt, Fault> {
    Ok(Receipt::of(&blob["ref"]["$link"])?.data(json!({ "blob": blob })))
}

fn key_taken() -> Fault {
    Fault::refused("la cuenta ya tiene otra publicación con esta clave. Sube la versión de la pieza")
}
