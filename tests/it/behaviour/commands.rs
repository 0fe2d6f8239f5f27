//! `canales`, `corregir` and `retirar`, as far as each platform's profile allows them.

use publicar::channel::{Profile, platform};

use super::Start;
use super::trial::{CHANNEL, SEND, TEXT, Trial};
use crate::support::*;

fn profile(trial: &Trial) -> &'static Profile {
    platform(&trial.subject.channel().kind).unwrap().profile()
}

pub fn canales_checks_the_credential_without_posting(start: Start) {
    let trial = Trial::new(start);
    trial.project.run("canales").exits(0).says(CHANNEL);
    assert_eq!((trial.script().publishes(), trial.subject.live()), (0, Vec::new()));

    // A new project, which has no session kept from the first check.
    let trial = Trial::new(start);
    let refusal = if trial.subject.suffers(&Fault::Echo(401)) { Fault::Echo(401) } else { Fault::Refuse(401) };
    trial.script().inject(When::Always, refusal);
    let run = trial.project.run("canales");
    // Some channels have nothing harmless to ask.
    assert_eq!(run.code == Some(0), trial.script().log().is_empty(), "{run}");
}

pub fn corregir_edits_in_place_or_leaves_the_post(start: Start) {
    const CORRECTED: &str = "Abrimos el martes & <2x1> (solo hoy)";
    let trial = Trial::new(start);
    trial.succeeds();
    let before = trial.subject.live().remove(0);
    trial.write("p", CORRECTED);
    let can_edit = profile(&trial).can_edit;

    trial.script().inject(When::Nth(1), Fault::DropAfter);
    let run = trial.project.run("corregir p").exits(0);
    assert!(can_edit || run.stdout.contains("editar"), "it does not say that it cannot: {run}");
    let [after] = &trial.subject.live()[..] else { panic!("not one post: {run}") };
    assert_eq!((&after.id, after.cards), (&before.id, before.cards));
    assert!(after.text.contains(if can_edit { CORRECTED } else { TEXT }), "{after:?}{run}");

    let requests = trial.script().labels();
    trial.project.run("corregir p").exits(0);
    trial.send().exits(4);
    assert_eq!(trial.script().labels(), requests, "there was nothing left to do");
}

pub fn a_page_in_place_of_the_reply_is_no_correction_or_withdrawal(start: Start) {
    let trial = Trial::new(start);
    trial.succeeds();
    trial.write("p", "Abrimos el martes");
    trial.project.set("red.intentos", 1);
    let Profile { can_edit, can_delete, .. } = *profile(&trial);
    for (line, is_able) in [("corregir p", can_edit), ("retirar p --si", can_delete)] {
        for status in [200, 404] {
            trial.script().heal();
            trial.script().inject(When::Always, Fault::Before(Response::bytes(status, "text/html", "<p>En obras</p>")));
            let run = trial.project.run(line);
            assert_eq!(run.code != Some(0), is_able, "{run}");
        }
    }
}

pub fn retirar_deletes_all_of_it_for_good(start: Start) {
    let trial = Trial::richest(start);
    trial.project.run(SEND).exits(0);
    let before = trial.subject.live();
    if trial.subject.refuses_to_delete() {
        trial.project.run("retirar p --si").exits(1).says("borrar");
        return assert_eq!(trial.subject.live(), before);
    }

    // The second try finds it already gone.
    trial.script().inject(When::Nth(1), Fault::DropAfter);
    let run = trial.project.run("retirar p --si").exits(0);
    let left = if profile(&trial).can_delete { Vec::new() } else { before };
    assert_eq!(trial.subject.live(), left, "{run}");
    assert!(left.is_empty() || run.stdout.contains("borrar"), "it does not say what is still live: {run}");

    let requests = trial.script().labels();
    trial.project.run("retirar p --si").exits(0);
    assert_eq!(trial.project.run(SEND).exits(4).state(CHANNEL), "retirado");
    assert_eq!(trial.script().labels(), requests, "there was nothing left to do");
}

/// There, the same id is someone else's post, and the key has never been seen.
pub fn nothing_is_changed_or_settled_on_another_server(start: Start) {
    let other = Server::start(|_: &Request| Response::empty(404));
    let trial = Trial::new(start);
    let Some(moved) = trial.subject.channel_at(&other.url()) else { return };
    trial.succeeds();
    trial.write("p", "Abrimos el martes");
    trial.project.channel(CHANNEL, moved.clone());
    for (line, is_able) in [("corregir p", profile(&trial).can_edit), ("retirar p --si", profile(&trial).can_delete)] {
        assert_eq!(trial.project.run(line).exits(is_able.into()).stdout.contains("otro servidor"), is_able);
    }
    if profile(&trial).can_delete && !trial.subject.refuses_to_delete() {
        assert_eq!(trial.project.run("historial --json").json()["historial"][0]["estado"], "publicado");
        trial.project.channel(CHANNEL, trial.subject.channel()).run("retirar p --si").exits(0);
        assert_eq!(trial.subject.live(), []);
    }

    let trial = Trial::killed(|| Trial::facing(start, When::Publish(1), Fault::HoldAfter).unwrap());
    trial.project.channel(CHANNEL, moved).run(SEND).exits(5);
    assert_eq!(other.labels(), [""; 0]);
}
