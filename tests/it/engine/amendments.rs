//! What `corregir` and `retirar` say of what they cannot do.

use super::*;
use crate::fakes::linkedin::LinkedIn;
use crate::fakes::meta::Page;

fn sent(variant: Value) -> (Server<Mastodon>, Project) {
    let server = network();
    let project = project(&server, variant);
    project.run("p").exits(0);
    (server, project)
}

#[test]
fn a_correction_adds_and_removes_no_parts_and_changes_no_cards() {
    let cases = [
        (json!({"texto": "Uno", "hilo": ["Dos"]}), "ya no está en la pieza"),
        (json!({"texto": "Uno", "hilo": ["Dos", "Tres", "Cuatro"]}), "no añade publicaciones"),
        (json!({"texto": "Uno", "hilo": ["Dos", "Tres"], "cards": cards(1)}), "conserva las cards"),
    ];
    each(cases, |(edited, reason)| {
        let (server, project) = sent(thread());
        project.variant("p", "c", edited).run("corregir p").exits(0).says(reason);
        assert_eq!(server.log().len(), 3);
    });
}

#[test]
fn the_unsent_rest_of_a_thread_is_not_taken_for_an_addition() {
    let server = network();
    server.inject(When::Publish(2), Fault::Refuse(401));
    let project = project(&server, thread());
    project.run("p").exits(1);
    project.variant("p", "c", json!({"texto": "Otro", "hilo": ["Dos", "Tres"]}));
    assert!(!project.run("corregir p").exits(0).text().contains("no añade"));
    assert!(!project.run("p").exits(0).text().contains("contenido anterior"));
    assert_eq!(texts(&server), ["Otro", "Dos", "Tres"]);
}

/// A piece is known under a new name by the content that is live.
#[test]
fn only_a_whole_correction_makes_the_new_text_the_live_one() {
    each([true, false], |works| {
        let (server, project) = sent(json!({"texto": "Hola"}));
        server.inject(When::Nth(if works { 9 } else { 1 }), Fault::Refuse(401));
        let published = rows(&project, "");
        let mut command = project.variant("p", "c", json!({"texto": "Adiós"})).command("corregir p");
        project.start(command.env("PUBLICAR_AUTOR", "otra")).wait().exits((!works).into());
        assert_eq!(rows(&project, ""), published, "who published it, and when");
        std::fs::rename(project.path("pieces/p.yaml"), project.path("pieces/q.yaml")).unwrap();
        project.run("q --previa").exits(if works { 4 } else { 3 });
    });
}

#[test]
fn a_withdrawal_that_fails_says_how_much_is_left() {
    each([(1, "publicado", 3), (2, "parcial", 2)], |(refused, state, left)| {
        let (server, project) = sent(thread());
        (refused..=3).for_each(|nth| server.inject(When::Label("DELETE", nth), Fault::Refuse(401)));
        project.run("retirar p --si").exits(1);
        assert_eq!((rows(&project, "")[0]["estado"].as_str(), server.live().len()), (Some(state), left));
    });
}

#[test]
fn a_post_without_a_channel_or_an_id_is_left_to_a_person() {
    let (server, project) = sent(json!({"texto": "Hola"}));
    project.channel("d", server.channel()).variant("q", "d", json!({"texto": "A mano"}));
    project.run("resolver q d --salio").exits(0);
    project.run("retirar q --si").exits(0).says("no se conoce su id");
    project.set("canales.c", Value::Null).run("retirar p --si").exits(1).says("ya no está en publicar.yaml");
    assert_eq!(server.log().len(), 1);
}

#[test]
fn what_a_correction_leaves_as_it_was_is_not_called_corrected() {
    let cases = [true, false].into_iter().flat_map(|is_page| [(is_page, "Hola"), (is_page, "Adiós")]);
    each(cases, |(is_page, text)| {
        let server: Box<dyn Subject> =
            if is_page { Box::new(Page::start()) } else { Box::new(Server::start(LinkedIn::default())) };
        let project = project(&*server, json!({"texto": "Hola", "enlace": "https://example.com/mal"}));
        project.run("p").exits(0);
        project.variant("p", "c", json!({"texto": text, "enlace": "https://example.com/bien"}));
        let steps = project.run("corregir p --json").exits(0).says("enlace").channel("c")["pasos"].clone();
        let states: Vec<_> = steps.as_array().unwrap().iter().map(|it| it["estado"].as_str().unwrap()).collect();
        assert_eq!(states, ["corregido", "sin_corregir"][usize::from(text == "Hola")..]);
        project.run("corregir p").exits(0).says("sin corregir");
        assert!(server.live()[0].text.starts_with(text));
    });
}

#[test]
fn a_lost_reply_about_one_part_puts_no_other_in_doubt() {
    let (server, project) = sent(json!({"texto": "Uno", "hilo": ["Dos"]}));
    server.inject(When::Label("DELETE", 1), Fault::DropBefore);
    server.inject(When::Label("DELETE", 2), Fault::Refuse(401));
    let run = project.set("red.intentos", 1).run("retirar p --si --json").exits(5);
    assert_eq!([&step(&run, "hilo-2")["estado"], &step(&run, "post")["estado"]], ["dudoso", "fallido"]);
}

#[test]
fn a_sent_mail_is_listed_by_a_correction_only_if_it_has_changed() {
    let server = crate::fakes::smtp::Smtp::start(Default::default());
    let mail = |text| json!({"asunto": "Hola", "texto": text, "para": ["ana@example.com"]});
    let project = project(&server, mail("Uno"));
    project.run("p").exits(0);
    project.run("corregir p").exits(0).says("nada que corregir");
    project.variant("p", "c", mail("Dos")).run("corregir p").exits(0).says("no se puede editar");
}
