use proptest::prelude::*;
use publicar::channel::platforms::discord::markdown::escape;

use super::chats::{CHAT, SEND, hostile_text, project, seeded};
use crate::fakes::discord::{CHANNEL, Discord, GUILD, HOOK_TOKEN, error, rendered};
use crate::support::*;

enrol!(Server::start(Discord::default()));
enrol!(as_webhook: Server::start(Discord::with_webhook()));

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_shown_as_written(text in hostile_text()) {
        let escaped = escape(&text);
        prop_assert_eq!(rendered(&escaped).0, text, "sent as {:?}", escaped);
    }
}

#[test]
fn a_link_keeps_its_address_whatever_surrounds_it() {
    let link = "https://example.com/a_b_c?d=~e";
    for (before, after, keeps_preview) in
        [("", "", true), ("(", ").", true), ("", ", y", true), ("«", "»", false), ("¡", "!", false), ("<", ">", false)]
    {
        let escaped = escape(&format!("{before}{link}{after}"));
        assert_eq!(rendered(&escaped).1, [link], "{escaped}");
        assert_eq!(!escaped.contains(&format!("<{link}>")), keeps_preview, "{escaped}");
    }
}

#[test]
fn length_is_counted_after_escaping() {
    let server = Server::start(Discord::default());
    project(&server, json!({"texto": "_".repeat(1_000) + "a"})).run("p").exits(3).says("2001");
    project(&server, json!({"texto": "_".repeat(500) + &"🎉".repeat(1_000)})).run("p").exits(0);
    assert_eq!(server.fake().ours()[0].content.chars().count(), 2_000);
}

#[test]
fn files_keep_their_order_and_alt() {
    for discord in [Discord::default(), Discord::with_webhook()] {
        let server = Server::start(discord);
        let cards = json!([{"archivo": "reel.mp4", "alt": "Un desfile"}, cards(1)[0], "Catálogo 2027.pdf"]);
        let report = project(&server, json!({"cards": cards})).run(SEND).exits(0).channel(CHAT);
        let message = server.fake().ours().remove(0);
        let files = message.files.iter().map(|(file, alt)| (file.file_name.as_deref().unwrap(), alt.as_deref()));
        let expected =
            [("reel.mp4", Some("Un desfile")), ("card-2.png", Some("Imagen 1")), ("catalogo-2027.pdf", None)];
        assert_eq!(files.collect::<Vec<_>>(), expected);
        assert_eq!(report["url"], format!("https://discord.com/channels/{GUILD}/{CHANNEL}/{}", message.id));
    }
}

#[test]
fn files_that_fit_one_by_one_can_be_too_much_together() {
    let server = Server::start(Discord::default());
    let project = project(&server, json!({"cards": ["1.pdf", "2.pdf", "3.pdf"]}));
    for name in 1..=3 {
        project.write(&format!("pieces/{name}.pdf"), format!("%PDF-1.4\n{}{name}\n%%EOF\n", " ".repeat(9 << 20)));
    }
    project.run("p").exits(3).says("suman");
    assert_eq!(server.labels(), [""; 0]);
}

#[test]
fn a_channel_given_by_its_link_is_sent_to_in_one_request() {
    let server = Server::start(Discord::default());
    let room = format!("https://discord.com/channels/{GUILD}/{CHANNEL}");
    let run = project(&server, json!({"texto": "Hola"})).set("canales.chat.canal", &*room).run(SEND).exits(0);
    assert_eq!(run.channel(CHAT)["url"], format!("{room}/{}", server.live()[0].id));
    assert_eq!(server.labels().len(), 1);
}

#[test]
fn a_lost_reply_is_replayed_without_reading_the_channel() {
    let server = Server::start(Discord { can_read_history: false, ..Discord::default() });
    server.inject(When::Publish(1), Fault::DropAfter);
    project(&server, json!({"texto": "Hola"})).run(SEND).exits(0);
    assert_eq!((server.live().len(), server.publishes()), (1, 2));
}

#[test]
fn a_message_deleted_before_the_replay_does_not_come_back() {
    let server = Server::start(Discord::default());
    server.inject(When::Publish(1), Fault::DropAfter);
    server.inject(When::Publish(2), Fault::HoldBefore);
    let project = project(&server, json!({"texto": "Hola"}));
    let run = project.spawn(SEND);
    server.wait_until_held();
    server.fake().messages.truncate(1);
    server.release();
    run.wait().exits(0);
    server.fake().nonces.clear();
    project.run(SEND).exits(4);
    assert_eq!(server.live(), []);
}

#[test]
fn a_missing_permission_is_not_blamed_on_the_token() {
    let server = Server::start(Discord::default());
    server.inject(When::Always, Fault::Before(error(403, 50_013, "Missing Permissions")));
    project(&server, json!({"texto": "Hola"})).run("p").exits(1).says("permisos del bot");
}

#[test]
fn a_webhook_is_a_secret_and_has_no_threads() {
    let server = Server::start(Discord::with_webhook());
    let project = project(&server, json!({"texto": "Uno", "hilo": ["Dos"]}));
    project.run("p").exits(3).says("hilo");
    let url = format!("{}/api/webhooks/1/{HOOK_TOKEN}", server.url());
    project.set("canales.chat.url", url).run("p").exits(2).says("secreto");
    project.set("canales.chat.canal", CHANNEL).run("p").exits(2).says("mezcla");
    assert_eq!(server.labels(), [""; 0]);
}

/// With a single try there is no replay, so a doubt goes to the history as it does past the nonce's window.
fn send_without_replay(server: &Server<Discord>, variant: Value, part: usize, fault: Fault) -> Output {
    server.inject(When::Publish(part), fault);
    project(server, variant).set("red.intentos", 1).run(SEND)
}

#[test]
fn the_history_is_read_to_its_end_as_discord_keeps_it() {
    let text = "Usa mi_cupón\u{202e} hoy";
    for part in 1..=2 {
        let server = Server::start(Discord::default());
        (0..230).for_each(|_| server.fake().chatter("Hola"));
        let variant = json!({"texto": text, "hilo": [{"texto": text, "cards": cards(1)}]});
        let run = send_without_replay(&server, variant, part, Fault::DropAfter).exits(0);
        assert_eq!(run.channel(CHAT)["id"], server.live()[0].id);
        assert_eq!((server.live().len(), server.publishes()), (2, 2));
    }
}

#[test]
fn the_same_words_from_somebody_else_are_not_our_post() {
    let server = Server::start(Discord::default());
    server.fake().chatter("Hola");
    send_without_replay(&server, json!({"texto": "Hola"}), 1, Fault::DropBefore).exits(1);
}

#[test]
fn an_empty_history_proves_nothing_without_the_permission() {
    for (can_read_history, fault, state) in [(true, Fault::DropBefore, "fallido"), (false, Fault::DropAfter, "dudoso")]
    {
        let server = Server::start(Discord { can_read_history, ..Discord::default() });
        assert_eq!(send_without_replay(&server, json!({"texto": "Hola"}), 1, fault).state(CHAT), state);
    }
}

#[test]
fn a_message_is_found_whatever_the_servers_clock_says() {
    each([-3, 3], |hours| {
        let server = Server::start(Discord::default());
        server.set_clock(jiff::SignedDuration::from_hours(hours));
        let run = send_without_replay(&server, json!({"texto": "Abrimos"}), 1, Fault::DropAfter).exits(0);
        assert_eq!(run.channel(CHAT)["id"], server.live()[0].id);
    });
}

#[test]
fn a_message_rewritten_in_an_unknown_way_is_not_ruled_out() {
    let server = Server::start(Discord::default());
    server.inject(When::Label("/users/@me", 1), Fault::Refuse(401));
    let project = project(&server, json!({"texto": "Abrimos \u{fffc} el lunes"}));
    server.inject(When::Publish(1), Fault::DropAfter);
    project.set("red.intentos", 1).run(SEND).exits(5);
    server.fake().messages[1].content = "Abrimos el lunes".into();
    // After an edit there is no replay, as past the nonce's window.
    project.variant("p", CHAT, json!({"texto": "Abrimos el martes"})).run(SEND).exits(5);
    assert_eq!(server.publishes(), 1);
}

#[test]
fn a_deleted_messages_nonce_does_not_make_a_new_text_published() {
    let server = Server::start(Discord::default());
    let project = project(&server, json!({}));
    let write = |text| project.piece("p", json!({"version": 1, "variantes": {CHAT: {"texto": text}}}));
    server.inject(When::Publish(1), Fault::DropAfter);
    server.inject(When::AfterPublish, Fault::Refuse(401));
    write("Hola").run(SEND).exits(5);
    server.heal();
    server.fake().messages.truncate(1);
    project.run(&format!("resolver p {CHAT} --no-salio")).exits(0);
    write("Adiós").run(SEND).exits(1).says("mensaje borrado");
    assert_eq!(server.live(), []);
}

#[test]
fn a_message_that_was_edited_during_a_doubt_is_not_sent_again() {
    let server = Server::start(Discord::default());
    let project = project(&server, json!({"texto": "Hola"}));
    server.inject(When::Publish(1), Fault::DropAfter);
    server.inject(When::AfterPublish, Fault::Refuse(401));
    project.run(SEND).exits(5);
    {
        let mut fake = server.fake();
        let message = fake.messages.last_mut().unwrap();
        (message.content, message.edited) = ("Adiós".into(), Some(jiff::Timestamp::now()));
    }
    server.heal();
    // The nonce is of no use, as it is once its minutes have passed.
    server.inject(When::Publish(1), Fault::Refuse(401));
    server.fake().nonces.clear();
    project.run(SEND).exits(5);
    assert_eq!(server.live().len(), 1);
}
