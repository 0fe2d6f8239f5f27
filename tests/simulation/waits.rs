//! The engine's rules that take minutes to show, and what it tells an adapter about earlier attempts.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use publicar::channel::Verdict::{Refused, Unknown};
use publicar::history::{DeliveryRecord, State};
use publicar::piece::{Audience, Content};
use publicar::problem::Place;
use tokio::time::sleep;

use crate::brand::{card, located, picture};
use crate::network::Kind;
use crate::scripted::Answer::*;
use crate::scripted::Ask::*;
use crate::scripted::Scene;

/// Five minutes, give or take the longest wait between two polls.
const LONGEST_POLL: std::ops::RangeInclusive<u64> = 280..=320;

/// About 1.4 MB, which the slowest line that we allow for sends in 10 seconds.
static NOISE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(0);
    picture("noise", &image::GrayImage::from_fn(1_400, 1_000, |_, _| [rng.u8(..)].into()))
});

fn text() -> Content {
    Content { text: Some(located("Hola".into())), ..Content::default() }
}

fn with_card() -> Content {
    Content { cards: vec![card(&NOISE)], ..text() }
}

fn with_reply() -> Content {
    let reply = publicar::piece::ThreadPart { text: "Más".into(), cards: Vec::new(), place: Place::default() };
    Content { thread: vec![reply], ..text() }
}

#[track_caller]
fn assert_ends(record: DeliveryRecord, state: State, words: &str) {
    assert!(record.state == state && record.error.as_deref().unwrap_or_default().contains(words), "{record:?}");
}

#[tokio::test(start_paused = true)]
async fn a_request_gets_more_time_only_for_the_cards_that_travel_with_it() {
    let hangs = |ask, nth| if (ask, nth) == (Publish, 1) { Slowly(3_600) } else { Yes };
    for (scene, patience) in [(Scene::new as fn(_, _, _) -> _, 30), (Scene::without_uploads, 40)] {
        let scene = scene(Kind::Listing, with_card(), hangs);
        assert_eq!(scene.send().await.state, State::Published);
        assert_eq!([scene.asked(LookUp)[0].at, scene.asked(Publish)[1].at], [patience, patience + 60]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_post_that_is_processed_for_ever_is_left_in_doubt_after_five_minutes() {
    let scene = Scene::new(Kind::Listing, text(), |ask, nth| match ask {
        Publish => No(Unknown),
        LookUp if nth < 100 => Working,
        _ => Yes,
    });
    assert_ends(scene.send().await, State::Doubtful, "sigue procesándolo");
    assert!(LONGEST_POLL.contains(&scene.seconds()), "{}", scene.seconds());
    assert_eq!(scene.asked(Publish).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_is_slow_to_process_is_left_after_five_minutes_and_is_not_repeated() {
    let scene = Scene::new(Kind::Listing, with_card(), |ask, nth| match (ask, nth) {
        (Upload, _) | (FollowUp, ..35) => Working,
        (Publish, 1) => No(Refused),
        _ => Yes,
    });
    assert_ends(scene.send().await, State::Failed, "sigue procesándolo");
    assert!(LONGEST_POLL.contains(&scene.seconds()), "{}", scene.seconds());
    assert_ends(scene.send().await, State::Failed, "no");
    assert_eq!(scene.send().await.state, State::Published);
    assert_eq!([Upload, FollowUp].map(|ask| scene.asked(ask).len()), [1, 35]);
}

#[tokio::test(start_paused = true)]
async fn a_link_is_waited_for_no_longer_than_a_reply_and_is_not_asked_for_once_known() {
    let scene = Scene::new(Kind::Listing, with_reply(), |ask, nth| match (ask, nth) {
        (Publish, 1) | (FollowUp, ..12) => Working,
        (Publish, 2 | 3) => No(Refused),
        _ => Yes,
    });
    assert_eq!(scene.send().await.state, State::Partial);
    assert!((10..=30).contains(&scene.seconds()), "{}", scene.seconds());
    assert_eq!([scene.send().await.state, scene.send().await.state], [State::Partial, State::Published]);
    assert_eq!(scene.asked(FollowUp).len(), 12);
}

#[tokio::test(start_paused = true)]
async fn a_step_that_goes_again_after_a_doubt_keeps_the_time_of_its_first_attempt() {
    for (kind, ask) in [(Kind::Keys, Publish), (Kind::Listing, Publish), (Kind::Listing, Upload)] {
        let scene = Scene::new(kind, with_card(), |ask, nth| match (ask, nth) {
            (Upload | Publish, 1) => No(Unknown),
            (Upload | Publish, 2) => No(Refused),
            _ => Yes,
        });
        while scene.send().await.state != State::Published {
            sleep(Duration::from_secs(100)).await;
        }
        let attempts = scene.asked(ask);
        assert_eq!(attempts.iter().map(|it| it.repeated).collect::<Vec<_>>(), [false, true, true]);
        let [first, last] = [&attempts[0], &attempts[2]];
        assert_eq!(first.probe.as_ref().unwrap().since.as_second(), last.probe.as_ref().unwrap().since.as_second());
        assert!(last.age.abs_diff((last.at - first.at) as i64) <= 1, "{kind:?}: {attempts:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_that_goes_again_after_a_plain_refusal_is_a_first_attempt() {
    let scene = Scene::new(Kind::Listing, with_card(), |ask, nth| match (ask, nth) {
        (Upload | Publish, 1) => No(Refused),
        _ => Yes,
    });
    while scene.send().await.state != State::Published {
        sleep(Duration::from_secs(100)).await;
    }
    let attempts = [scene.asked(Upload), scene.asked(Publish)].concat();
    assert_eq!(attempts.iter().map(|it| (it.repeated, it.age)).collect::<Vec<_>>(), [(false, 0); 4]);
}

#[tokio::test(start_paused = true)]
async fn a_look_up_is_told_the_attempts_age_on_the_historys_clock() {
    let scene =
        Scene::new(Kind::Listing, text(), |ask, nth| if (ask, nth) == (Publish, 1) { No(Unknown) } else { Yes });
    scene.send().await;
    assert!((59..=60).contains(&scene.asked(LookUp).last().unwrap().age), "{:?}", scene.asked(LookUp));
}

#[tokio::test(start_paused = true)]
async fn a_refused_replay_does_not_make_an_old_doubt_young() {
    let scene = Scene::new(Kind::KeysAndListing, text(), |ask, nth| match (ask, nth) {
        (Publish, 1) => No(Unknown),
        (Publish, 2) => No(Refused),
        _ => Yes,
    });
    assert_eq!(scene.send().await.state, State::Failed);
    assert_eq!(scene.seconds(), 60, "the margin runs from the lost reply");
}

#[tokio::test(start_paused = true)]
async fn a_refused_log_in_is_not_tried_for_each_recipient() {
    let addresses = (1..=5).map(|it| located(format!("a{it}@example.com"))).collect();
    let (subject, audience) = (Some(located("Asunto".into())), Some(located(Audience::Addresses(addresses))));
    let content = Content { subject, audience, ..text() };
    let scene = Scene::new(Kind::Mail, content, |ask, _| if ask == Open { No(Refused) } else { Yes });
    assert_eq!(scene.send().await.state, State::Failed);
    assert_eq!([Open, Publish, Close].map(|ask| scene.asked(ask).len()), [1, 0, 1]);
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_thread_says_why_the_rest_did_not_go() {
    let scene = Scene::new(Kind::Listing, with_reply(), |ask, _| if ask == Publish { Interrupted } else { Yes });
    assert_ends(scene.send().await, State::Partial, "se interrumpió");
    assert_eq!(scene.asked(Publish).len(), 1);
}
