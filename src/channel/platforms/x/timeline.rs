//! Recognising our post in a timeline, where X has rewritten it.
//!
//! Each link reads back as a `t.co` one, media adds a last link, `&`, `<` and `>` are HTML
//! entities, the text is NFC, and a reply may open with the handles of its conversation.

use serde_json::Value;
use url::{Position, Url};

use super::urls;
use crate::channel::{Likeness, Probe};
use crate::text::{comparable, links};

pub fn likeness(probe: &Probe, post: &Value) -> Likeness {
    // A media key is the upload's id behind a number for its kind: `3_1234`.
    let keys = list(&post["attachments"]["media_keys"]);
    let media: Vec<_> = keys.iter().filter_map(|key| key.as_str()?.rsplit('_').next()).collect();
    if probe.inputs.iter().filter_map(|upload| upload.id.as_deref()).any(|id| media.contains(&id)) {
        return Likeness::Ours;
    }
    // X's guides and its schema name the same fields differently.
    let references = ["referenced_tweets", "referenced_posts"].into_iter().flat_map(|name| list(&post[name]));
    let parent = references.filter(|it| it["type"] == "replied_to").find_map(|it| it["id"].as_str());
    let long = ["note_tweet", "note_post"].into_iter().map(|name| &post[name]).find(|it| it["text"].is_string());
    if parent.is_some() && parent != probe.parent_id() || probe.cards > 0 && !media.is_empty() {
        return Likeness::Other;
    }
    let Some(theirs) = as_written(long.unwrap_or(post)) else { return Likeness::Near };
    let [ours, theirs] = [&probe.text, &theirs].map(|text| without_media_links(text));
    let same_shape = parent == probe.parent_id() && probe.cards == media.len();
    if same_shape && canonical(&ours, parent.is_some()) == canonical(&theirs, parent.is_some()) {
        Likeness::Same
    } else if parent.is_some() {
        // The account's own answer to this very part of the thread, whatever it seems to say.
        Likeness::Near
    } else {
        let versions = ["edit_history_tweet_ids", "edit_history_post_ids"].map(|name| list(&post[name]).len());
        Likeness::of_unequal(&ours, &theirs).unless_edited(versions.iter().any(|&count| count > 1))
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// The post's text, with its entities decoded and its links expanded.
fn as_written(post: &Value) -> Option<String> {
    let mut text = post["text"].as_str()?.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    for link in list(&post["entities"]["urls"]) {
        if let (Some(short), Some(full)) = (link["url"].as_str(), link["expanded_url"].as_str()) {
            text = text.replacen(short, full, 1);
        }
    }
    Some(text)
}

fn without_media_links(text: &str) -> String {
    links::replace(text, &urls::find(text), |link| match link.split('/').collect::<Vec<_>>()[..] {
        [_, _, "x.com" | "twitter.com", _, "status", _, "photo" | "video", _] => String::new(),
        _ => link.to_owned(),
    })
}

/// One spelling for a text whose links may have gained a scheme or a slash, or been encoded.
fn canonical(text: &str, is_reply: bool) -> String {
    let text = comparable(text);
    let text = links::replace(&text, &urls::find(&text), |link| {
        let url = Url::parse(&format!("https://{}", &link[urls::scheme_length(link)..]));
        url.map_or_else(|_| link.to_owned(), |url| url[Position::BeforeHost..].trim_end_matches('/').to_owned())
    });
    // X may also link a domain that we do not know.
    let text = text.replace("https://", "").replace("http://", "");
    text.split(' ').skip_while(|word| is_reply && word.starts_with('@')).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::channel::{Action, Receipt};

    fn probe(text: &str, parent: Option<&str>, uploads: &[&str]) -> Probe {
        Probe {
            action: Action::Publish(0),
            key: String::new(),
            drift: Default::default(),
            attested: false,
            replayable_until: None,
            text: text.into(),
            link: None,
            cards: uploads.len(),
            inputs: uploads.iter().copied().map(Receipt::new).collect(),
            parent: parent.map(Receipt::new),
            root: None,
            since: jiff::Timestamp::UNIX_EPOCH,
        }
    }

    fn linking(text: &str, expanded: &str) -> Value {
        json!({ "text": text, "entities": { "urls": [{ "url": "https://t.co/a1", "expanded_url": expanded }] } })
    }

    #[test]
    fn every_known_rewriting_is_undone() {
        for (ours, text, expanded) in [
            ("Té & <2x1> &amp;", "Te\u{301} &amp; &lt;2x1&gt; &amp;amp;", ""),
            ("Ve a Example.com.", "Ve a https://t.co/a1.", "http://example.com/"),
            ("«https://otoño.es/añil»", "«https://t.co/a1»", "https://xn--otoo-iqa.es/a%C3%B1il"),
            ("https://example.com/?a=1&b=2", "https://t.co/a1", "https://example.com/?a=1&b=2"),
            ("En tienda.novedosa", "En https://t.co/a1", "http://tienda.novedosa"),
        ] {
            assert_eq!(likeness(&probe(ours, None, &[]), &linking(text, expanded)), Likeness::Same, "{ours}");
        }
    }

    #[test]
    fn what_differs_only_in_a_link_is_neither_claimed_nor_ruled_out() {
        let ours = probe("Mira https://example.com/a", None, &[]);
        assert_eq!(likeness(&ours, &linking("Mira https://t.co/a1", "https://example.com/b")), Likeness::Near);
        assert_eq!(likeness(&ours, &json!({ "text": "Mira https://t.co/a1" })), Likeness::Near);
        assert_eq!(likeness(&ours, &json!({ "id": "1" })), Likeness::Near);
        assert_eq!(likeness(&ours, &linking("Otra https://t.co/a1", "https://example.com/a")), Likeness::Other);
    }

    #[test]
    fn an_edited_post_may_have_been_ours() {
        for (versions, expected) in [(json!(["1"]), Likeness::Other), (json!(["1", "2"]), Likeness::Near)] {
            let post = json!({ "text": "Adiós", "edit_history_tweet_ids": versions });
            assert_eq!(likeness(&probe("Hola", None, &[]), &post), expected);
        }
    }

    #[test]
    fn a_reply_is_ours_only_under_our_parent() {
        let ours = probe("Sigue", Some("7"), &[]);
        let under = |field: &str, id| json!({ "text": "@ana Sigue", field: [{ "type": "replied_to", "id": id }] });
        assert_eq!(likeness(&ours, &under("referenced_tweets", "7")), Likeness::Same);
        assert_eq!(likeness(&ours, &under("referenced_posts", "7")), Likeness::Same);
        assert_eq!(likeness(&ours, &under("referenced_tweets", "8")), Likeness::Other);
        assert_eq!(likeness(&ours, &json!({ "text": "Sigue" })), Likeness::Near);
    }

    #[test]
    fn uploads_decide_where_the_timeline_shows_them() {
        let ours = probe("", None, &["55"]);
        let mut post = linking("https://t.co/a1", "https://x.com/estudio/status/9/photo/1");
        assert_eq!(likeness(&ours, &post), Likeness::Near);
        for (key, expected) in [("3_55", Likeness::Ours), ("3_555", Likeness::Other)] {
            post["attachments"] = json!({ "media_keys": [key] });
            assert_eq!(likeness(&ours, &post), expected);
        }
    }
}
