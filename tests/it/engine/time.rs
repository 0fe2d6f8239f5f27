//! How long a key, an absence and a wait are trusted for.

use std::time::{Duration, Instant};

use super::*;
use crate::fakes::meta::{Containers, Network};
use crate::fakes::slack::Slack;
use crate::fakes::webhook::Webhook;

#[test]
fn a_key_is_not_replayed_in_the_last_tenth_of_its_life() {
    each([(50, 0, 2), (56, 5, 1)], |(minutes, code, requests)| {
        let server = Webhook::honouring_keys();
        let project = project(&server, json!({"texto": "Hola"}));
        server.inject(When::Nth(1), Fault::DropAfter);
        project.set("canales.c.idempotente", "1h").set("red.intentos", 1).run(SEND).exits(5);
        let_pass(&project, minutes);
        project.run(SEND).exits(code);
        assert_eq!(server.log().len(), requests);
    });
}

#[test]
fn after_two_hours_an_absent_post_may_have_been_deleted() {
    each([(115, 0, 1), (125, 5, 0)], |(minutes, code, posts)| {
        let server = network();
        let project = project(&server, json!({"texto": "Hola"}));
        leave_in_doubt(&server, &project, SEND, 1, Fault::DropBefore);
        let_pass(&project, minutes);
        assert_eq!(project.run(SEND).exits(code).stdout.contains("dos horas"), posts == 0);
        assert_eq!(server.live().len(), posts);
    });
}

#[test]
fn a_long_margin_is_reported_with_its_end_and_not_slept_through() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    server.inject(When::Publish(1), Fault::DropBefore);
    let run = project.set("red.margen", "1h").run(SEND).exits(5);
    assert!(regex::Regex::new(r"a partir del \d\d/\d\d/\d{4} a las \d\d:\d\d").unwrap().is_match(&run.stdout), "{run}");
    let_pass(&project, 61);
    project.run(SEND).exits(0);
    assert_eq!(server.live().len(), 1);
}

#[test]
fn what_is_found_absent_with_no_tries_left_is_failed_and_says_so() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    server.inject(When::Publish(1), Fault::DropBefore);
    let run = project.set("red.intentos", 1).run(SEND).exits(1);
    assert!(run.channel("c")["error"].as_str().unwrap().contains("no se había publicado"), "{run}");
}

#[test]
fn a_wait_that_the_server_asks_for_is_kept() {
    let server = Webhook::ignoring_keys();
    server.inject(When::Nth(1), Fault::Before(Response::empty(429).header("retry-after", "1")));
    let (project, start) = (project(&server, json!({"texto": "Hola"})), Instant::now());
    project.run(SEND).exits(0).says("esperando 1 s");
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_wait_of_over_three_minutes_is_left_to_a_later_run() {
    let server = Webhook::ignoring_keys();
    server.inject(When::Nth(1), Fault::Before(Response::empty(429).header("retry-after", "200")));
    let project = project(&server, json!({"texto": "Hola"}));
    let mut run = project.spawn(SEND);
    eventually("it to end or to wait", || run.has_ended() || run.stderr().contains("esperando"));
    run.kill().exits(1).says("repite el comando a partir del");
}

#[test]
fn a_link_that_is_lost_once_is_asked_for_again_and_then_never() {
    each([(When::Label("getPermalink", 1), true), (When::EveryLabel("getPermalink"), false)], |(when, is_known)| {
        let server = Server::start(Slack::default());
        server.inject(when, Fault::DropBefore);
        server.inject(When::Publish(2), Fault::Refuse(401));
        let project = project(&server, thread());
        assert_eq!(project.run(SEND).exits(1).channel("c")["url"].is_string(), is_known);
        let asked = || server.labels().iter().filter(|it| it.contains("getPermalink")).count();
        assert_eq!(asked(), 2);
        server.heal();
        assert!(project.run(SEND).exits(0).channel("c")["url"].is_string());
        assert_eq!(asked(), if is_known { 4 } else { 5 });
    });
}

#[test]
fn a_container_outlives_a_dead_token_and_is_not_asked_about_once_ready() {
    let server = Containers::start(Network::Instagram);
    let project = project(&server, json!({"texto": "Hola", "cards": cards(1)}));
    for nth in [2, 2] {
        server.inject(When::Nth(nth), Fault::Refuse(401));
        project.run(SEND).exits(1);
    }
    let before = server.labels().len();
    let run = project.run(SEND).exits(0);
    assert!(server.labels()[before].ends_with("media_publish"), "{:?}", server.labels());
    assert_eq!(server.fake().containers.len(), 1);
    assert!(step(&run, "contenedor")["clave"].as_str().unwrap().ends_with(":c:contenedor"));
}

#[test]
fn a_key_is_replayed_only_for_as_long_as_it_was_promised_when_it_first_went() {
    let server = Webhook::ignoring_keys();
    let project = project(&server, json!({"texto": "Hola"}));
    server.inject(When::Nth(1), Fault::DropAfter);
    project.run(SEND).exits(5);
    project.set("canales.c.idempotente", true).run(SEND).exits(5);
    assert_eq!(server.live().len(), 1);
}

#[test]
fn a_clock_that_is_put_back_does_not_hide_our_post() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    // The same as a post that a clock ten minutes fast saw go out.
    server.set_clock(jiff::SignedDuration::from_mins(-10));
    leave_in_doubt(&server, &project, SEND, 1, Fault::DropAfter);
    server.set_clock(jiff::SignedDuration::ZERO);
    project.run(SEND).exits(5);
    assert_eq!(server.live().len(), 1);
}
