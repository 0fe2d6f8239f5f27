//! Text that users type, and text that servers send.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::tz::TimeZone;
use publicar::channel::platforms::{bluesky, discord, linkedin, mastodon, slack, smtp, x};
use publicar::channel::{Likeness, Probe};
use publicar::piece::time;
use publicar::text::{links, markdown};
use serde_json::{Value, json};

use crate::project::PROJECT;

/// Counters, link detection and escaping: each platform shows the text that was written.
pub fn prose(input: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(input) else { return false };
    PROJECT.with(|project| {
        for channel in &project.brand.channels {
            let shape = publicar::channel::Shape { format: None, cards: 0 };
            (channel.platform.rules(&channel.settings, shape).text.count)(text);
        }
    });
    for found in [links::with_scheme(text), links::with_bare_domains(text), x::urls::find(text)] {
        assert_apart(text, found);
    }
    let rich = bluesky::rich_text::RichText::new(text);
    assert_apart(&rich.text, rich.facets.iter().map(|it| it.bytes.clone()));
    assert_eq!(linkedin::little::unescape(&linkedin::little::escape(text)), text);

    let blocks = slack::text::blocks(text, "");
    let elements = blocks[0]["elements"][0]["elements"].as_array().into_iter().flatten();
    assert_eq!(elements.filter_map(|it| it["text"].as_str()).collect::<String>(), text);
    let bare = |text: &str| text.replace(['\\', '<', '>'], "");
    assert_eq!(bare(&discord::markdown::escape(text)), bare(text));

    let html = markdown::to_html(text).to_lowercase();
    let mut tags = html.split('<').skip(1).filter_map(|it| it.split('>').next());
    assert!(
        !tags.any(|tag| tag.starts_with("script")
            || tag.contains("=\"javascript:") && !tag.contains("alt=") && !tag.contains("title=")),
        "{html}"
    );
    markdown::to_plain(text);

    // Ruling out our own post would send it twice.
    let shown = format!("<p>{}</p>", html_escape::encode_text(text).replace('\n', "<br />"));
    assert_ne!(mastodon::likeness::to_html(text, &shown), Likeness::Other);
    let post = json!({"text": html_escape::encode_text(text)});
    assert_ne!(x::timeline::likeness(&probe(text), &post), Likeness::Other);
    true
}

fn assert_apart(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) {
    let mut end = 0;
    for range in ranges {
        assert!(end <= range.start && text.get(range.clone()).is_some_and(|it| !it.is_empty()), "{range:?}");
        end = range.end;
    }
}

fn probe(text: &str) -> Probe {
    let since = jiff::Timestamp::UNIX_EPOCH;
    let stored = json!({"action": {"Publish": 0}, "key": "", "text": text, "cards": 0, "inputs": [], "since": since});
    serde_json::from_value(stored).unwrap()
}

/// A date that is taken without being told its order means the same in the order that it shows.
pub fn date(input: &[u8]) -> bool {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(|| TimeZone::get("Europe/Madrid").unwrap());
    let Ok(text) = str::from_utf8(input) else { return false };
    let ordered =
        [time::Order::DayFirst, time::Order::MonthFirst].map(|it| time::parse_in_order(text, &ZONE, Some(it)));
    let duration = publicar::config::duration(text);
    let Ok(moment) = time::parse(text, &ZONE) else { return duration.is_some() };
    assert!(time::has_time(text) && time::evidence(text) != time::Evidence::Ambiguous);
    assert!(ordered.iter().flatten().all(|it| *it == moment));
    publicar::text::spanish::moment(moment, Some(&ZONE));
    true
}

/// What servers say outside JSON's grammar: SMTP's lines, and posts as they read back.
pub fn reply(input: &[u8]) -> bool {
    const OURS: &str = "Mira https://example.com/otoño, @ana@example.com #Otoño";
    let text = String::from_utf8_lossy(input);
    mastodon::likeness::to_html(OURS, &text);
    mastodon::likeness::to_source(OURS, &text);
    linkedin::little::unescape(&text);
    let post = serde_json::from_str::<Value>(&text).map(|post| x::timeline::likeness(&probe(OURS), &post));

    let mut reply = smtp::reply::Reply::default();
    let is_whole = text.lines().map_while(|line| reply.push(line)).any(|is_last| is_last);
    assert!(!reply.declines_recipient() || reply.class() == 5);
    assert!(!reply.fault("").to_string().contains(char::is_control));
    is_whole || post.is_ok() || text.starts_with('<')
}
