//! Finding a page's post or comment after a lost reply.
//!
//! A post's text reads back as markup, and its long links may have become `lnkd.in` ones.

use jiff::Timestamp;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use super::api::Api;
use super::session::comments_path;
use super::{little, posted};
use crate::channel::{Action, Fault, Likeness, Listing, Probe, Receipt, Sighting, id_of};
use crate::text::{comparable, links, percent_encode};

const PAGE_SIZE: usize = 100;
const MOST_PAGES: usize = 10;

impl Api {
    /// The author's posts from the `start`th, newest first, with those still being processed.
    pub(super) fn posts(&self, start: usize, count: usize) -> RequestBuilder {
        let author = percent_encode(&self.author);
        let path =
            format!("posts?q=author&author={author}&start={start}&count={count}&sortBy=CREATED&viewContext=AUTHOR");
        self.rest(Method::GET, &path).header("X-RestLi-Method", "FINDER")
    }

    pub(super) async fn search(&self, probe: &Probe) -> Result<Sighting, Fault> {
        let is_comment = probe.action == Action::Comment;
        let mut listing = Listing::new(probe);
        for start in (0..MOST_PAGES).map(|page| page * PAGE_SIZE) {
            let request = if is_comment {
                self.rest(
                    Method::GET,
                    &format!("{}?start={start}&count={PAGE_SIZE}", comments_path(probe.parent_id())?),
                )
            } else {
                self.posts(start, PAGE_SIZE)
            };
            let reply = self.http.send(request).await?;
            // A fresh post has no activity to list yet.
            if is_comment && reply.status == 404 {
                break;
            }
            let reply = super::api::accepted(reply, false)?;
            let body = reply.json();
            let Some(elements) = body["elements"].as_array() else { break };
            let mut past_floor = false;
            for it in elements {
                let (id, created) =
                    (id_of(&it["id"]), time(if is_comment { &it["created"]["time"] } else { &it["createdAt"] }));
                if is_comment {
                    listing.weigh(&reply, comment_likeness(probe, &self.author, it), id.map(Receipt::new), created);
                } else if created.is_some_and(|it| it < probe.floor(&reply)) {
                    past_floor = true;
                } else if it["lifecycleState"] != "PUBLISH_FAILED" {
                    listing.weigh(&reply, post_likeness(probe, it), id.map(posted), created);
                } else if post_likeness(probe, it) == Likeness::Ours {
                    // It may be an earlier attempt's, with the same uploads, so it proves nothing about this one.
                    listing.weigh(&reply, Likeness::Near, None, None);
                }
            }
            // A short page need not be the last: only the lack of a next link says so.
            let has_next = body["paging"]["links"].as_array().into_iter().flatten().any(|link| link["rel"] == "next");
            if listing.is_settled() || past_floor || !has_next && elements.len() < PAGE_SIZE {
                return Ok(listing.finish(true));
            }
        }
        Ok(listing.finish(false))
    }
}

fn time(milliseconds: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds.as_i64()?).ok()
}

fn post_likeness(probe: &Probe, post: &Value) -> Likeness {
    let content = &post["content"];
    let images = content["multiImage"]["images"].as_array().into_iter().flatten();
    let media: Vec<_> = images.chain([&content["media"]]).filter_map(|it| it["id"].as_str()).collect();
    let mut uploads = probe.inputs.iter().filter_map(|upload| upload.id.as_deref());
    if uploads.any(|urn| media.contains(&urn) || content["article"]["thumbnail"] == urn) {
        return Likeness::Ours;
    }
    if probe.cards > 0 && !media.is_empty() {
        return Likeness::Other;
    }
    let Some(markup) = post["commentary"].as_str() else { return Likeness::Near };
    let same_link = match (probe.link.as_deref(), content["article"]["source"].as_str()) {
        (Some(ours), Some(theirs)) => is_same_link(ours, theirs),
        (ours, _) => ours.is_none(),
    };
    match text_likeness(&probe.text, &little::unescape(markup)) {
        Likeness::Same if !same_link || probe.cards != media.len() => Likeness::Near,
        likeness => likeness.unless_edited(post["lifecycleStateInfo"]["isEditedByAuthor"] == true),
    }
}

fn comment_likeness(probe: &Probe, author: &str, comment: &Value) -> Likeness {
    match (comment["actor"].as_str(), comment["message"]["text"].as_str()) {
        (Some(actor), _) if actor != author => Likeness::Other,
        (Some(_), Some(text)) => text_likeness(&probe.text, text),
        _ => Likeness::Near,
    }
}

fn text_likeness(ours: &str, theirs: &str) -> Likeness {
    let [(our_words, our_links), (their_words, their_links)] = [ours, theirs].map(|text| {
        let (text, mut found) = (comparable(text), Vec::new());
        let words = links::replace(&text, &links::with_bare_domains(&text), |link| {
            found.push(link.to_owned());
            "\n".into()
        });
        (words, found)
    });
    let same_links = our_links.iter().zip(&their_links).all(|(ours, theirs)| is_same_link(ours, theirs));
    if our_words == their_words && same_links { Likeness::Same } else { Likeness::of_unequal(ours, theirs) }
}

/// Where a shortened link leads cannot be told, so it stands for any.
fn is_same_link(ours: &str, theirs: &str) -> bool {
    let [ours, theirs] =
        [ours, theirs].map(|it| it.split_once("://").map_or(it, |(_, rest)| rest).trim_end_matches('/'));
    ours == theirs || theirs.starts_with("lnkd.in/")
}
