//! Looking for a post among the account's recent ones.

use std::collections::HashSet;

use jiff::Timestamp;
use reqwest::Method;
use serde_json::Value;

use super::likeness;
use super::session::{Server, receipt, status_path};
use crate::channel::{Fault, Likeness, Listing, Probe, Sighting, id_of};

const PAGE: &str = "40";
/// The API's default page. A server that ignores paging has shown everything only if it shows less.
const SHORTEST_FULL_PAGE: usize = 20;
const MOST_PAGES: usize = 25;

pub async fn look_up(server: &Server, probe: &Probe) -> Result<Sighting, Fault> {
    let path = format!("v1/accounts/{}/statuses", server.account_id().await?);
    let (mut listing, mut seen, mut cursor) = (Listing::new(probe), HashSet::new(), None);
    for _ in 0..MOST_PAGES {
        let query = [("limit", Some(PAGE)), ("exclude_reblogs", Some("true")), ("max_id", cursor.as_deref())];
        let reply = server.ask(server.request(Method::GET, &path).query(&query)).await?;
        let Value::Array(page) = reply.json() else { return Err(Fault::unreadable()) };
        let (floor, known, mut past_floor) = (probe.floor(&reply), seen.len(), false);
        for status in &page {
            let created: Option<Timestamp> = status["created_at"].as_str().and_then(|time| time.parse().ok());
            // Only the last of a page tells where it ends: a pinned post can come first.
            past_floor = created.is_some_and(|created| created < floor);
            cursor = id_of(&status["id"]);
            if seen.insert(cursor.clone()) && !past_floor && status["reblog"].is_null() {
                listing.weigh(&reply, compare(server, probe, status).await, receipt(status).ok(), created);
            }
        }
        if past_floor || seen.len() == known || listing.is_settled() {
            return Ok(listing.finish(past_floor || page.len() < SHORTEST_FULL_PAGE));
        }
    }
    Ok(listing.finish(false))
}

async fn compare(server: &Server, probe: &Probe, status: &Value) -> Likeness {
    let context = compare_context(probe, status);
    if matches!(context, Likeness::Ours | Likeness::Other) {
        return context;
    }
    let shown = status["content"].as_str().map_or(Likeness::Near, |html| likeness::to_html(&probe.text, html));
    let source = match status["text"].as_str().filter(|source| !source.is_empty()) {
        Some(source) => Some(source.to_owned()),
        None if shown == Likeness::Other => None,
        None => source(server, status).await,
    };
    let text = source.map_or(shown, |source| likeness::to_source(&probe.text, &source));
    text.unless_edited(status["edited_at"].is_string()).max(context)
}

/// What all but the text says: the post that it answers, and its media.
fn compare_context(probe: &Probe, status: &Value) -> Likeness {
    let (id, parent) = (id_of(&status["id"]), id_of(&status["in_reply_to_id"]));
    let media = attachments(status);
    let is_earlier_part = probe.parent.iter().chain(&probe.root).any(|part| part.id == id);
    // Mastodon keeps an upload's id, a long number. Other servers may give attachments new ones.
    let has_other_uploads = media.iter().any(|id| id.len() >= 17 && id.bytes().all(|byte| byte.is_ascii_digit()));
    if probe.inputs.iter().filter_map(|upload| upload.id.as_ref()).any(|id| media.contains(id)) {
        Likeness::Ours
    } else if is_earlier_part || has_other_uploads || parent.is_some() && parent.as_deref() != probe.parent_id() {
        Likeness::Other
    } else if parent.as_deref() != probe.parent_id() || media.len() < probe.cards {
        // Some servers post anyway when they cannot find the parent or an upload.
        Likeness::Near
    } else {
        Likeness::Same
    }
}

/// The text as it was sent, on the servers that keep it.
async fn source(server: &Server, status: &Value) -> Option<String> {
    let path = format!("{}/source", status_path(&id_of(&status["id"])?));
    let reply = server.ask(server.request(Method::GET, &path)).await.ok()?;
    reply.json()["text"].as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub fn attachments(status: &Value) -> Vec<String> {
    status["media_attachments"].as_array().into_iter().flatten().filter_map(|media| id_of(&media["id"])).collect()
}
