//! What each recipient gets, and who gets it.

use super::*;

#[test]
fn each_recipient_gets_a_copy_of_their_own() {
    let server = Smtp::start(Quirks::default());
    let project = Project::with("email", server.channel().set("baja", "https://example.com/baja?de={{email}}"));
    project.write(
        "pieces/lista.csv",
        "Clientes;\r\nNombre;Correo\r\nAñón <b>;a+b@example.com\r\nLuis;luis@example.com\r\n",
    );
    let text = "Hola, **{{nombre}}**\n.\n..y más";
    let variant = json!({"asunto": "¡{{Nombre}}, 🎉!", "texto": text, "para": "lista.csv", "cards": cards(2), "enlace": "https://example.com/a"});
    project.variant("p", "email", variant).run(SEND).exits(0);

    let [mail, other] = &server.mails()[..] else { panic!("{:?}", server.recipients()) };
    let leave = "https://example.com/baja?de=a%2Bb%40example.com";
    for (name, value) in [
        ("From", "Estudio <hola@example.com>"),
        ("To", "a+b@example.com"),
        ("Subject", "¡Añón <b>, 🎉!"),
        ("List-Unsubscribe", &format!("<{leave}>")),
        ("List-Unsubscribe-Post", "List-Unsubscribe=One-Click"),
    ] {
        assert_eq!(mail.header(name).as_deref(), Some(value));
    }
    let text = format!("Hola, Añón <b>\n.\n..y más\n\nVer más: https://example.com/a\n\n-- \nDarme de baja: {leave}\n");
    assert_eq!(mail.text(), text);
    let html = mail.html();
    assert!(html.contains("<strong>Añón &lt;b&gt;</strong>") && html.contains(&format!("href=\"{leave}\"")), "{html}");

    let images = mail.parts("image/png");
    let shown: Vec<_> =
        html.split("src=\"cid:").skip(1).map(|it| format!("<{}>", it.split('"').next().unwrap())).collect();
    assert_eq!(shown, images.iter().map(|it| it.header("Content-ID").unwrap()).collect::<Vec<_>>());
    let files = [1, 2].map(|n| std::fs::read(project.path(&format!("pieces/card-{n}.png"))).unwrap());
    assert_eq!(images.iter().map(|it| it.bytes()).collect::<Vec<_>>(), files);
    assert!(other.text().starts_with("Hola, Luis") && other.header("Message-ID") != mail.header("Message-ID"));
}

#[test]
fn a_value_stays_text_in_the_subject() {
    let server = Smtp::start(Quirks::default());
    let project = Project::with("email", server.channel());
    let values = ["=?utf-8?b?SG9sYQ==?=", "a\nBcc: eva@example.com", &"x".repeat(1_200)];
    let rows = values.iter().zip(people(3)).map(|(value, address)| format!("{address},\"{value}\"\n"));
    project.write("pieces/lista.csv", format!("email,nombre\n{}", rows.collect::<String>()));
    project.variant("p", "email", json!({"asunto": "{{nombre}}", "texto": "Hola", "para": "lista.csv"}));
    project.run(SEND).exits(0);
    let subjects: Vec<_> = server.mails().iter().map(|mail| mail.header("Subject").unwrap()).collect();
    assert_eq!(subjects, values.map(|it| it.replace('\n', " ")));
}

#[test]
fn every_fault_of_a_list_is_named_and_nothing_is_sent() {
    let server = Smtp::start(Quirks::default());
    let project = Project::with("email", server.settings());
    project.write("pieces/lista.csv", "email,web\nana@example.com,mi web\n\nluis@example,\n");
    project.variant("p", "email", json!({"asunto": "{{nombre}}", "texto": "[Mira]({{web}})", "para": "lista.csv"}));
    project.run("p").exits(3).says("fila 4: «luis@example»").says("columna «nombre»").says("no es una dirección web");
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_large_mailing_without_an_unsubscribe_link_gets_a_notice() {
    let server = Smtp::start(Quirks::default());
    let notices = |channel, count| mailing(channel, &people(count)).run("p --previa --json").exits(0).notices();
    assert!(notices(server.settings(), 50)[0]["mensaje"].as_str().unwrap().contains("sin enlace para darse de baja"));
    assert!(notices(server.settings(), 49).is_empty());
    assert!(notices(server.settings().set("baja", "https://example.com/{{email}}"), 50).is_empty());
}

/// Five recipients, of whom only the first three have the mail.
fn interrupted() -> (Smtp, Project) {
    let server = Smtp::start(Quirks { every_command: true, ..Quirks::default() });
    server.inject(When::EveryLabel("<p4@"), Fault::DropBefore);
    server.inject(When::EveryLabel("<p5@"), Fault::DropBefore);
    let project = mailing(server.channel(), &people(5));
    assert_eq!(project.set("red.intentos", 1).run(SEND).exits(1).state("email"), "parcial");
    assert_eq!(server.recipients(), people(3));
    server.heal();
    (server, project)
}

#[test]
fn progress_is_saved_for_each_recipient() {
    let (server, project) = interrupted();
    project.run(SEND).exits(0);
    project.run(SEND).exits(4);
    assert_eq!(server.recipients(), people(5));
}

#[test]
fn a_list_that_is_reordered_or_grown_midway_changes_nothing() {
    let (server, project) = interrupted();
    let changed: Vec<_> = people(8).iter().rev().map(|it| it.replace("p2", "P2")).collect();
    write_list(&project, &changed);
    project.run(SEND).exits(0);
    project.run(SEND).exits(4);
    assert_eq!(server.recipients(), people(5));
}

#[test]
fn whoever_leaves_the_list_midway_gets_nothing() {
    let (server, project) = interrupted();
    write_list(&project, &people(4));
    assert_eq!(project.run(SEND).exits(0).state("email"), "publicado");
    assert_eq!(server.recipients(), people(4));

    let (server, project) = interrupted();
    project.write("bajas.csv", "P5@example.com").set("supresion", "bajas.csv").run(SEND).exits(0);
    assert_eq!(server.recipients(), people(4));
}

#[test]
fn an_address_that_is_refused_for_good_is_a_warning() {
    each([false, true], |old| {
        let server = Smtp::start(Quirks { old, ..Quirks::default() });
        server.answer("p1@example.com", "550 5.1.1 User unknown");
        let project = mailing(server.channel(), &people(3));
        project.run("p").exits(0).says("p1@example.com");
        project.run("p").exits(4);
        assert_eq!((&server.recipients()[..], server.connections()), (&people(3)[1..], 1));
    });
}

#[test]
fn a_refusal_of_policy_or_for_now_writes_nobody_off() {
    each(["554 5.7.1 Relay access denied", "450 4.2.0 Greylisted"], |reply| {
        let server = Smtp::start(Quirks::default());
        server.answer("p2@example.com", reply);
        let project = mailing(server.channel(), &people(3));
        project.set("red.intentos", 1).run("p").exits(1).says(reply);
        server.answer("p2@example.com", "250");
        project.run("p").exits(0);
        assert_eq!(server.recipients(), people(3));
    });
}

#[test]
fn one_address_that_always_fails_does_not_hold_up_the_rest() {
    each(["550 Acceso denegado", "452 4.2.2 Mailbox full"], |reply| {
        let server = Smtp::start(Quirks::default());
        server.answer("p1@example.com", reply);
        mailing(server.channel(), &people(4)).set("red.intentos", 1).run("p").exits(1).says("p1@example.com");
        assert_eq!(server.recipients(), people(4)[1..]);
    });
}

#[test]
fn the_message_id_follows_the_key() {
    let server = Smtp::start(Quirks::default());
    let project = mailing(server.settings(), &people(1));
    server.inject(When::Publish(1), Fault::DropAfter);
    project.run("p").exits(5);
    for line in ["resolver p email --no-salio", "p", "p --otra-vez"] {
        project.run(line).exits(0);
    }
    let [first, resent, repeat] = &server.live()[..] else { panic!("{:?}", server.live()) };
    assert!(first.id == resent.id && first.id != repeat.id && first.id.ends_with("@example.com"));
}

#[test]
fn a_test_goes_to_one_inbox_even_from_a_draft_and_does_not_count() {
    let server = Smtp::start(Quirks::default());
    let project = Project::with("email", server.settings());
    project.write("pieces/lista.csv", "email,nombre\nana@example.com,Ana\n");
    let variants = json!({"email": {"asunto": "Otoño", "texto": "Hola, {{nombre}}", "para": "lista.csv"}});
    project.piece("p", json!({"estado": "borrador", "variantes": variants}));
    project.run("p --prueba yo@example.com").exits(0);
    project.run("p --prueba yo@example.com").exits(0);
    let [first, second] = &server.live()[..] else { panic!("{:?}", server.live()) };
    assert!(first.text == "Hola, Ana\n" && first.id != second.id, "{first:?} {second:?}");

    project.piece("p", json!({"variantes": variants})).run("p").exits(0);
    assert_eq!(server.recipients(), ["ana@example.com", "yo@example.com", "yo@example.com"]);
}

/// `resolver` would speak of the real mailing.
#[test]
fn a_test_mail_in_doubt_names_no_command() {
    let server = Smtp::start(Quirks::default());
    let project = Project::with("email", server.channel());
    project.variant("p", "email", json!({"asunto": "Hola", "texto": "Hola", "para": ["ana@example.com"]}));
    server.script().inject(When::Publish(1), Fault::DropAfter);
    let run = project.run("p --prueba yo@example.com").exits(5).says("repite la prueba");
    assert!(!run.text().contains("resolver"), "{run}");
}
