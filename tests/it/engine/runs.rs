//! Edits, twins and other runs, while something is unfinished.

use super::*;
use crate::fakes::webhook::Webhook;

#[test]
fn a_doubt_that_an_edit_removes_is_still_looked_into() {
    let server = network();
    let project = project(&server, json!({"texto": "Uno", "hilo": ["Dos"]}));
    leave_in_doubt(&server, &project, SEND, 2, Fault::DropBefore);
    project.variant("p", "c", json!({"texto": "Uno"})).run(SEND).exits(0);
    assert_eq!(texts(&server), ["Uno"]);
}

#[test]
fn an_edited_post_that_turns_out_live_is_not_answered_and_is_pointed_out() {
    each([(json!(["Dos"]), 1, "salió con su contenido anterior"), (json!([]), 0, "publicar corregir")], |case| {
        let (replies, code, words) = case;
        let server = network();
        let project = project(&server, json!({"texto": "Uno", "hilo": replies}));
        leave_in_doubt(&server, &project, SEND, 1, Fault::DropAfter);
        project.variant("p", "c", json!({"texto": "Otro", "hilo": replies})).run("p").exits(code).says(words);
        assert_eq!(texts(&server), ["Uno"]);
    });
}

#[test]
fn a_thread_does_not_go_on_from_a_part_that_has_changed() {
    let server = network();
    server.inject(When::Publish(2), Fault::Refuse(401));
    let project = project(&server, thread());
    assert!(step(&project.run(SEND).exits(1), "hilo-3")["clave"].as_str().unwrap().ends_with(":hilo-3"));
    project.variant("p", "c", json!({"texto": "Otro", "hilo": ["Dos", "Tres"]})).run("p").exits(3).says("ha cambiado");
    project.variant("p", "c", thread()).run("p --otra-vez").exits(0).says("solo se envía lo que falta");
    assert!(!project.run("p --otra-vez").exits(0).text().contains("lo que falta"));
}

#[test]
fn a_post_is_not_claimed_while_another_piece_with_its_text_may_own_it() {
    each([("Hola", 5), ("Adiós", 0)], |(text, code)| {
        let server = network();
        let project = project(&server, json!({"texto": "Hola"}));
        project.variant("q", "c", json!({"texto": text, "idioma": "es"}));
        leave_in_doubt(&server, &project, "q", 1, Fault::DropBefore);
        leave_in_doubt(&server, &project, "p", 1, Fault::DropAfter);
        assert_eq!(project.run(SEND).exits(code).stdout.contains("otra pieza en duda"), code == 5);
        assert_eq!(server.publishes(), 2);
    });
}

#[test]
fn a_post_is_not_claimed_while_its_twin_is_in_flight() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    leave_in_doubt(&server, &project, "p", 1, Fault::DropBefore);
    server.inject(When::Publish(1), Fault::HoldAfter);
    let twin = project.variant("q", "c", json!({"texto": "Hola"})).spawn("q --json");
    server.wait_until_held();
    let mut ours = project.spawn(SEND);
    eventually("it to end or to wait", || ours.has_ended() || ours.stderr().contains("comprobando"));
    server.release();
    let ids = [twin, ours].map(|run| run.wait().exits(0).channel("c")["id"].clone());
    assert!(ids[0] != ids[1] && server.live().len() == 2, "{ids:?}");
}

/// The twin may have taken our post for its own, which is then still to land.
#[test]
fn an_absence_waits_for_the_margin_of_a_twin_that_has_just_ended() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    leave_in_doubt(&server, &project, "p", 1, Fault::DropBefore);
    let_pass(&project, 61);
    project.set("red.margen", "1h").variant("q", "c", json!({"texto": "Hola"})).run("q").exits(0);
    let mut run = project.spawn("p");
    eventually("it to end or to wait", || run.has_ended() || run.stderr().contains("comprobando"));
    run.kill();
    assert_eq!(server.live().len(), 1);
    history(&project).execute("UPDATE publicar_steps SET ended_at = 0 WHERE piece = 'q'", []).unwrap();
    project.run("p").exits(0);
}

#[test]
fn a_finished_piece_is_free_while_its_run_goes_on_and_the_other_is_busy() {
    let (server, slow) = (Webhook::ignoring_keys(), Webhook::ignoring_keys());
    let project = project(&server, json!({"texto": "Hola"}));
    project.channel("d", slow.channel()).variant("q", "d", json!({"texto": "Adiós"}));
    slow.inject(When::Nth(1), Fault::HoldAfter);
    let run = project.spawn("p q");
    slow.wait_until_held();
    eventually("the first piece to be free", || project.run("p --otra-vez=2 --previa").code == Some(0));
    assert_eq!(project.run("q --previa --json").exits(4).json()["piezas"][0]["resultado"], "en_curso");
    slow.release();
    run.wait().exits(0);
}

#[test]
fn a_refused_replay_keeps_the_doubt_and_both_causes() {
    let server = Webhook::honouring_keys();
    server.inject(When::Nth(1), Fault::DropAfter);
    server.inject(When::Nth(2), Fault::Refuse(401));
    project(&server, json!({"texto": "Hola"})).run("p").exits(5).says("al repetir la petición").says("HTTP 401");
}

#[test]
fn a_variant_that_is_not_sent_yet_is_pending_under_its_key_and_author() {
    let server = Webhook::ignoring_keys();
    let project = project(&server, json!({}));
    project.channel("d", server.channel());
    project.piece("p", json!({"version": 1, "texto": "Hola", "variantes": {"c": {}, "d": {}}}));
    let run = project.start(project.command("p --canal c").env("PUBLICAR_AUTOR", "marta")).wait().exits(0);
    assert!(!run.text().contains("contenido anterior"), "{run}");
    let [sent, waiting] = ["c", "d"].map(|channel| rows(&project, &format!("--canal {channel}")).remove(0));
    assert_eq!([&waiting["estado"], &waiting["clave"], &waiting["por"]], ["pendiente", "estudio:p:v1:d", "marta"]);
    assert_eq!(waiting["fecha"].as_str().unwrap()[..3], sent["fecha"].as_str().unwrap()[..3]);
}

#[test]
fn a_variant_that_is_too_late_makes_a_tick_exit_3_and_one_that_is_early_is_only_a_notice() {
    each([("--pendientes", -3 * 24 * 60, 3), ("p", 60, 0)], |(line, minutes, code)| {
        let server = Webhook::ignoring_keys();
        let project = project(&server, json!({}));
        let at = |minutes| format!("{:.0}", jiff::Timestamp::now() + jiff::SignedDuration::from_mins(minutes));
        let variants = json!({"c": {"programada": at(-5)}, "d": {"programada": at(minutes)}});
        project.channel("d", server.channel()).piece("p", json!({"texto": "Hola", "variantes": variants}));
        project.run(line).exits(code);
        project.run(line).exits(3);
        assert_eq!(server.live().len(), 1);
    });
}

#[test]
fn a_late_doubt_is_looked_into_but_not_sent() {
    each([(Fault::DropAfter, "publicado"), (Fault::DropBefore, "fallido")], |(fault, state)| {
        let server = network();
        let project = project(&server, json!({"texto": "Hola", "programada": "2020-01-01 09:00"}));
        leave_in_doubt(&server, &project, "p", 1, fault);
        assert_eq!(project.run("--pendientes --json").state("c"), state);
        assert_eq!(server.publishes(), 1);
    });
}

#[test]
fn cards_that_need_almacen_need_its_credentials_before_anything_goes() {
    let server = crate::fakes::meta::Containers::start(crate::fakes::meta::Network::Instagram);
    let project = project(&server, json!({"texto": "Hola", "cards": cards(1)}));
    project.set("almacen.secret_key", "${SIN_DEFINIR}").run("p").exits(3).says("SIN_DEFINIR");
}

#[test]
fn a_tick_retries_the_one_channel_of_three_that_failed() {
    let server = Webhook::ignoring_keys();
    let project = project(&server, json!({}));
    let due = format!("{:.0}", jiff::Timestamp::now() - jiff::SignedDuration::from_mins(5));
    project.channel("d", server.channel()).channel("e", server.channel());
    project.piece("p", json!({"texto": "Hola", "programada": due, "variantes": {"c": {}, "d": {}, "e": {}}}));
    server.inject(When::Nth(1), Fault::Refuse(401));
    project.run("--pendientes").exits(1);
    project.run("--pendientes").exits(0);
    assert_eq!(server.live().len(), 3);
}

/// The gap between asking the guard and taking the lock is too short to hit from outside.
#[test]
fn a_repeat_that_another_run_makes_meanwhile_is_not_followed_by_a_third() {
    use publicar::history::{History, Location};
    use publicar::plan::{Brand, Review};
    use publicar::send::{Again, Conclusion, Names, Orders, Run, Timing, screen};

    let server = Webhook::ignoring_keys();
    let project = project(&server, json!({"texto": "Hola"}));
    project.run("p").exits(0);
    let brand = Brand::new(publicar::config::load(&project.path("publicar.yaml")).unwrap()).unwrap();
    let review = Review::read(&publicar::piece::Catalog::scan(&brand.config).unwrap().entries()[0], &brand);
    let orders = Orders { channels: Vec::new(), again: Again::Next, timing: Timing::Named };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let history = runtime.block_on(History::open(&Location::of(&brand.config).unwrap(), &project.brand)).unwrap();
    let names = runtime.block_on(Names::load(&history, &|_| true)).unwrap();
    let mut judged = runtime.block_on(screen(&brand, &history, &names, vec![review], &orders, false)).unwrap();

    project.run("p --otra-vez").exits(0);
    let progress = publicar::report::Progress::default();
    runtime.block_on(Run::new(&brand, &history, &progress, "marta", Default::default()).send(&mut judged, &orders));
    assert_eq!((judged[0].outcome.conclusion, server.live().len()), (Conclusion::Busy, 2));
}

#[test]
fn a_repeat_is_on_record_for_every_channel_before_any_of_it_goes() {
    let (server, other) = (Webhook::ignoring_keys(), Webhook::ignoring_keys());
    let project = project(&server, json!({}));
    project.channel("d", other.channel()).piece("p", json!({"texto": "Hola", "variantes": {"c": {}, "d": {}}}));
    project.run("p").exits(0);
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON publicar_steps BEGIN SELECT RAISE(ABORT, 'full'); END";
    history(&project).execute(refuse, []).unwrap();
    let run = project.run("p --otra-vez --json").exits(5).says("se detuvo a medias");
    assert!([run.state("c"), run.state("d")].iter().all(|it| it != "dudoso"), "nothing was tried: {run}");
    history(&project).execute("DROP TRIGGER full", []).unwrap();
    project.run("p").exits(0);
    assert_eq!((server.live().len(), other.live().len()), (2, 2));
}

#[test]
fn a_published_container_gets_no_id_while_two_posts_could_be_its_own() {
    let server = crate::fakes::meta::Containers::start(crate::fakes::meta::Network::Instagram);
    let [ours, by_hand] = [(); 2].map(|()| project(&server, json!({"texto": "Hola", "cards": cards(1)})));
    server.inject(When::Publish(1), Fault::HoldAfter);
    let run = ours.set("red.margen", "1h").spawn(SEND);
    server.wait_until_held();
    run.kill();
    server.heal();
    by_hand.run(SEND).exits(0);
    assert_eq!((&ours.run(SEND).exits(0).channel("c")["id"], server.live().len()), (&Value::Null, 2));
}

/// Runs `p` while another run, which was taken for dead, writes `change` to its step during the look-up.
fn overtaken_while_looking(server: &Script, project: &Project, change: &str) -> Output {
    server.inject(When::Nth(1), Fault::HoldBefore);
    let run = project.spawn(SEND);
    server.wait_until_held();
    history(project).execute(&format!("UPDATE publicar_steps SET revision = revision + 1, {change}"), []).unwrap();
    server.release();
    run.wait()
}

#[test]
fn a_receipt_from_a_run_without_the_lock_is_never_overruled() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    leave_in_doubt(&server, &project, SEND, 1, Fault::DropAfter);
    let_pass(&project, 1);
    let receipt = format!("state = 'done', remote_id = '{0}', receipt = json_object('id', '{0}')", server.live()[0].id);
    assert_eq!(overtaken_while_looking(&server, &project, &receipt).exits(5).state("c"), "publicado");
    assert_eq!(project.run(SEND).exits(4).channel("c")["id"], server.live()[0].id);
    assert_eq!(server.publishes(), 1);
}

#[test]
fn an_absence_is_not_reported_once_another_run_has_sent_the_post() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    leave_in_doubt(&server, &project, SEND, 1, Fault::DropBefore);
    let_pass(&project, 1);
    let before = rows(&project, "");
    assert_eq!(overtaken_while_looking(&server, &project, "state = 'done'").exits(5).state("c"), "dudoso");
    assert_eq!((rows(&project, ""), server.publishes()), (before, 1));
}

#[test]
fn an_absence_is_not_reported_unless_the_history_takes_it() {
    let server = network();
    let project = project(&server, json!({"texto": "Hola"}));
    leave_in_doubt(&server, &project, SEND, 1, Fault::DropBefore);
    let refuse = "CREATE TRIGGER full BEFORE UPDATE ON publicar_steps BEGIN SELECT RAISE(ABORT, 'full'); END";
    history(&project).execute(refuse, []).unwrap();
    assert_eq!(project.run(SEND).exits(5).state("c"), "dudoso");
}

#[test]
fn an_upload_is_not_named_to_another_server() {
    let (server, other) = (network(), network());
    let project = project(&server, json!({"texto": "Hola", "cards": cards(1)}));
    server.inject(When::Publish(1), Fault::Refuse(401));
    project.run("p").exits(1).says("enviando card-1");
    project.channel("c", other.channel()).run("p").exits(0).says("c: enviando\n");
    assert_eq!((other.publishes(), other.live()[0].cards), (1, 1));
}

#[test]
fn a_run_that_is_killed_while_it_uploads_leaves_the_channel_pending() {
    let server = network();
    server.inject(When::Nth(1), Fault::HoldAfter);
    let project = project(&server, json!({"texto": "Hola", "cards": cards(1)}));
    let run = project.spawn("p");
    server.wait_until_held();
    run.kill();
    assert_eq!(rows(&project, "")[0]["estado"], "pendiente");
}

#[test]
fn a_tick_passes_over_a_busy_piece_that_a_person_would_be_told_is_refused() {
    let server = Webhook::ignoring_keys();
    let variant = json!({"texto": "Hola", "programada": crate::team::minutes_from_now(-5)});
    let project = project(&server, variant.clone());
    server.inject(When::Nth(1), Fault::HoldAfter);
    let run = project.spawn("p");
    server.wait_until_held();
    project.piece("p", json!({"txto": "Adiós", "variantes": {"c": variant}}));
    project.run("--pendientes").exits(0);
    for line in ["p", "p --previa"] {
        project.run(line).exits(3).says("txto");
    }
    server.release();
    run.wait().exits(0);
}

#[test]
fn a_piece_of_which_nothing_went_is_failed_and_not_partial() {
    let server = network();
    server.inject(When::Always, Fault::Refuse(401));
    assert_eq!(project(&server, thread()).run(SEND).exits(1).json()["piezas"][0]["resultado"], "fallido");
}

#[test]
fn a_run_that_has_lost_its_piece_does_not_end_as_a_plain_failure() {
    let server = Webhook::ignoring_keys();
    let project = project(&server, json!({"texto": "Hola"}));
    server.inject(When::Nth(1), Fault::HoldBefore);
    // The receiver will refuse it.
    project.secret("C_TOKEN", "FALSO-otro");
    let run = project.spawn(SEND);
    server.wait_until_held();
    history(&project).execute("UPDATE publicar_locks SET owner = 1", []).unwrap();
    server.release();
    run.wait().exits(5).says("otra ejecución tomó el control");
}

#[test]
fn what_a_server_gives_as_an_id_is_not_kept_if_it_holds_a_secret_or_has_no_end() {
    let endless = "a".repeat(100_000);
    each([("FALSO-1", "Bearer FALSO-1"), ("847392017465", "847392017465"), ("FALSO-1", &endless)], |(token, id)| {
        let server = network();
        let project = project(&server, json!({"texto": "Hola"}));
        server.inject(When::Always, Fault::Before(Response::ok(json!({"id": id}))));
        project.secret("C_TOKEN", token);
        let run = project.set("red.intentos", 1).run(SEND).exits(5);
        assert_eq!(run.channel("c")["id"], Value::Null);
        project.assert_no_secret_on_disk();
    });
}
