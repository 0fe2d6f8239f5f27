//! What a person can tell the history, with `resolver`.

use super::*;
use crate::fakes::telegram::Telegram;

const LINK: &str = "https://t.me/estudio/7";

fn telegram(variant: Value) -> (Server<Telegram>, Project) {
    let server = Server::start(Telegram::default());
    let project = project(&server, variant);
    (server, project)
}

#[test]
fn a_link_given_later_lets_the_thread_go_on() {
    let (server, project) = telegram(thread());
    server.inject(When::Publish(1), Fault::DropAfter);
    project.run("p").exits(5).says("no se sabe si salió:");
    project.run("resolver p c --salio").exits(0);
    project.run("p").exits(1).says("no se conoce su id");
    project.run(&format!("resolver p c --salio --url https://t.me/estudio/{}", server.live()[0].id)).exits(0);
    server.inject(When::Publish(1), Fault::DropBefore);
    project.run("p").exits(5).says("no se sabe si salió el paso «hilo-2»");
    let run = project.run("resolver p c --no-salio --json").exits(0);
    assert_eq!(step(&run, "hilo-2")["error"], "una persona confirmó que no salió");
    assert_eq!(step(&run, "post")["error"], Value::Null);
    project.run("p").exits(0);
    assert_eq!(texts(&server), ["Uno", "Dos", "Tres"]);
}

#[test]
fn the_link_of_a_thread_posted_by_hand_is_its_first_posts() {
    let (server, project) = telegram(thread());
    let run = project.run(&format!("resolver p c --salio --url {LINK} --json")).exits(0);
    assert_eq!([&step(&run, "post")["url"], &step(&run, "hilo-2")["url"]], [&json!(LINK), &Value::Null]);
    assert!(step(&run, "hilo-3")["clave"].as_str().unwrap().ends_with(":c:hilo-3"));
    // It is on record as the text that the piece has.
    assert!(!project.run("corregir p").exits(0).stdout.contains("hilo-2") && server.log().is_empty());
}

#[test]
fn one_part_posted_by_hand_is_answered_by_the_next() {
    let (server, project) = telegram(thread());
    server.inject(When::Publish(2), Fault::Refuse(401));
    project.run("p").exits(1);
    let run = project.run(&format!("resolver p c --salio --paso hilo-2 --url {LINK} --json")).exits(0);
    assert_eq!([&step(&run, "hilo-2")["url"], &run.channel("c")["estado"]], [LINK, "parcial"]);
}

#[test]
fn a_doubt_that_went_out_keeps_the_text_that_was_tried_and_its_link() {
    let (server, project) = telegram(thread());
    server.inject(When::Publish(2), Fault::DropAfter);
    project.run("p").exits(5);
    project.variant("p", "c", json!({"texto": "Uno", "hilo": ["Otro", "Tres"]}));
    let run = project.run(&format!("resolver p c --salio --url {LINK} --json")).exits(0);
    assert_eq!(step(&run, "hilo-2")["url"], LINK);
    project.run("p").exits(3).says("«hilo-2» ya salió y ha cambiado");
}

#[test]
fn what_is_finished_or_closed_has_nothing_to_settle() {
    let (_server, project) = telegram(json!({"texto": "Hola"}));
    project.run("p").exits(0);
    project.run("resolver p c --omitir").exits(2).says("publicar retirar");
    project.variant("p", "c", thread()).run("resolver p c --salio").exits(2).says("ninguna duda");
    project.run("retirar p --si").exits(0);
    for decision in ["--salio", "--omitir"] {
        project.run(&format!("resolver p c {decision}")).exits(2).says("cerrado como «retirado»");
    }
}

#[test]
fn settling_a_doubt_does_not_reopen_or_end_what_was_closed() {
    let cases = [("resolver p c --omitir", 0, "omitido"), ("retirar p --si", 5, "parcial")];
    each(cases, |(closing, code, state)| {
        let (server, project) = telegram(json!({"texto": "Hola"}));
        server.inject(When::Publish(1), Fault::DropAfter);
        project.run("p").exits(5);
        project.run(closing).exits(code);
        assert_eq!(project.run("resolver p c --salio --json").exits(0).state("c"), state);
        project.run("p").exits(4);
    });
}

#[test]
fn recording_one_late_variant_does_not_release_another() {
    let (server, project) = telegram(json!({"texto": "Hola"}));
    project.run("p").exits(0);
    project.channel("d", server.channel()).channel("e", server.channel());
    project.piece("p", json!({"texto": "Hola", "variantes": {"c": {}, "d": {}, "e": {}}}));
    project.run("resolver p d --salio").exits(0);
    project.run("p").exits(3).says("--canal e");
    assert_eq!((rows(&project, "").len(), server.publishes()), (2, 1));
}

#[test]
fn a_person_who_is_wrong_about_an_absence_does_not_get_a_false_failure() {
    let server = Server::start(crate::fakes::linkedin::LinkedIn::member());
    server.fake().refuses_duplicates = true;
    let project = project(&server, json!({"texto": "Hola"}));
    server.inject(When::Publish(1), Fault::DropAfter);
    project.run("p").exits(5);
    project.run("resolver p c --no-salio").exits(0);
    assert_eq!((project.run(SEND).exits(5).state("c").as_str(), server.live().len()), ("dudoso", 1));
}
