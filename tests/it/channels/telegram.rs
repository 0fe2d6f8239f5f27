use super::chats::{CHAT, SEND, project};
use crate::fakes::telegram::{Telegram, flood};
use crate::support::*;

enrol!(Server::start(Telegram::default()));

fn sorts(server: &Server<Telegram>) -> Vec<String> {
    server.fake().messages.iter().filter_map(|message| Some(message.file.clone()?.0)).collect()
}

#[test]
fn each_sort_of_card_goes_in_one_request_of_its_own_method() {
    let server = Server::start(Telegram::default());
    let parts =
        [json!(["reel.mp4"]), json!(["baile.gif"]), json!(["Catálogo 2027.pdf"]), json!(["card-1.png", "reel.mp4"])];
    let thread = parts.map(|cards| json!({"texto": "Más", "cards": cards}));
    project(&server, json!({"cards": ["card-1.png"], "hilo": thread})).run(SEND).exits(0);

    assert_eq!(sorts(&server), ["photo", "video", "animation", "document", "photo", "video"]);
    assert_eq!(server.labels().len(), 5);
    let messages = server.fake().messages.clone();
    assert!(messages[1].size.is_some() && messages[1].size == messages[5].size);
    assert_eq!(messages[3].file.as_ref().unwrap().1.file_name.as_deref(), Some("catalogo-2027.pdf"));
    assert_eq!((messages[4].text.as_str(), messages[5].text.as_str()), ("Más", ""));
}

#[test]
fn an_album_that_telegram_would_refuse_is_refused_first() {
    let server = Server::start(Telegram::default());
    for (other, cause) in [("baile.gif", "animación"), ("Catálogo 2027.pdf", "PDF")] {
        project(&server, json!({"cards": ["card-1.png", other]})).run("p").exits(3).says(cause);
    }
    assert_eq!(server.labels(), [""; 0]);
}

#[test]
fn only_a_part_with_cards_has_the_limit_of_a_caption() {
    let server = Server::start(Telegram::default());
    let long = "a".repeat(1_025);
    project(&server, json!({"texto": long, "cards": cards(1)})).run("p").exits(3).says("1024");
    project(&server, json!({"texto": "🎉".repeat(2_049)})).run("p").exits(3).says("4096");
    project(&server, json!({"texto": long[1..], "cards": cards(1), "hilo": [long]})).run("p").exits(0);
    assert_eq!(server.live().iter().map(|post| post.text.len()).collect::<Vec<_>>(), [1_024, 1_025]);
}

#[test]
fn a_disguised_rate_limit_is_not_resent() {
    for wait in [5, 8] {
        let server = Server::start(Telegram::default());
        server.inject(When::Publish(1), Fault::After(flood(wait)));
        project(&server, json!({"texto": "Hola"})).run(SEND).exits(5);
        assert_eq!(server.live().len(), 1);
    }
}

#[test]
fn an_album_that_fails_is_in_doubt() {
    let halfway = Server::start(Telegram { album_fails_at: Some(2), ..Telegram::default() });
    let limited = Server::start(Telegram::default());
    limited.inject(When::Publish(1), Fault::After(flood(1)));
    for server in [halfway, limited] {
        let project = project(&server, json!({"cards": cards(3)}));
        project.run("p").exits(5).says("en parte");
        project.run("p").exits(5);
        assert_eq!((server.live().len(), server.publishes()), (1, 1));
    }
}

#[test]
fn a_queued_message_is_published_with_no_id_and_is_never_replied_to() {
    let server = Server::start(Telegram { queues: true, ..Telegram::default() });
    let report = project(&server, json!({"cards": ["reel.mp4"]})).run(SEND).exits(0).channel(CHAT);
    assert!(report["id"].is_null() && report["url"].is_null(), "{report}");

    let run = project(&server, json!({"texto": "Uno", "hilo": ["Dos"]})).run(SEND);
    assert_ne!(run.state(CHAT), "publicado");
    assert_eq!(server.publishes(), 2);
}

#[test]
fn links_are_built_for_public_and_private_channels() {
    for (private, link) in [(false, "https://t.me/estudio/1"), (true, "https://t.me/c/1234567890/1")] {
        let server = Server::start(Telegram { private, ..Telegram::default() });
        assert_eq!(project(&server, json!({"texto": "Hola"})).run(SEND).exits(0).channel(CHAT)["url"], link);
    }
}

#[test]
fn a_public_chat_can_be_named_as_people_copy_it() {
    let server = Server::start(Telegram::default());
    for chat in ["estudio", "https://t.me/estudio"] {
        project(&server, json!({"texto": "Hola"})).set("canales.chat.chat", chat).run(SEND).exits(0);
    }
    assert_eq!(server.live().len(), 2);
}

#[test]
fn a_group_that_moved_gives_its_new_number() {
    let server = Server::start(Telegram::default());
    let moved = json!({"ok": false, "description": "upgraded", "parameters": {"migrate_to_chat_id": -1_009}});
    server.inject(When::Always, Fault::Before(Response::json(400, moved)));
    project(&server, json!({"texto": "Hola"})).run("p").exits(1).says("-1009");
}

#[test]
fn an_album_is_corrected_and_withdrawn_whole() {
    let server = Server::start(Telegram::default());
    let project = project(&server, json!({"texto": "Ola", "cards": cards(3)}));
    project.run(SEND).exits(0);
    project.variant("p", CHAT, json!({"texto": "Hola", "cards": cards(3)})).run("corregir p").exits(0);
    assert_eq!(server.live(), [Post { cards: 3, ..Post::new(1, "Hola") }]);
    project.run("retirar p --si").exits(0);
    assert_eq!(server.live(), []);
}

#[test]
fn an_album_known_only_by_its_link_is_not_reported_as_withdrawn() {
    let server = Server::start(Telegram::default());
    let project = project(&server, json!({"cards": cards(2)}));
    server.inject(When::Publish(1), Fault::DropAfter);
    project.run(SEND).exits(5);
    project.run("resolver p chat --salio --url https://t.me/estudio/1").exits(0);
    project.run("retirar p --si").exits(1).says("álbum");
    server.fake().messages.clear();
    project.run("retirar p --si").exits(0);
}

#[test]
fn a_caption_is_corrected_after_the_piece_has_lost_its_cards() {
    let server = Server::start(Telegram::default());
    let project = project(&server, json!({"texto": "Hola", "cards": cards(1)}));
    project.run(SEND).exits(0);
    project.variant("p", CHAT, json!({"texto": "Adiós"})).run("corregir p").exits(0);
    assert!(matches!(&server.live()[..], [post] if post.text == "Adiós" && post.cards == 1));
}

#[test]
fn a_messages_number_means_nothing_in_another_chat() {
    let server = Server::start(Telegram::default());
    let project = project(&server, json!({"texto": "Uno", "hilo": ["Dos"]}));
    server.inject(When::Publish(2), Fault::Refuse(401));
    project.run(SEND).exits(1);
    let requests = server.labels();
    project.set(&format!("canales.{CHAT}.chat"), "otro_canal");
    for line in [SEND, "retirar p --si"] {
        project.run(line).exits(1).says("otro servidor, cuenta o chat");
    }
    project.variant("q", CHAT, json!({"texto": "A mano"}));
    project.run(&format!("resolver q {CHAT} --salio --url https://t.me/otro_canal/1")).exits(0);
    project.set(&format!("canales.{CHAT}.chat"), "https://t.me/estudio");
    project.run("retirar q --si").exits(1).says("otro servidor, cuenta o chat");
    assert_eq!(server.labels(), requests);

    // The first chat again, however it is written.
    project.run("retirar p --si").exits(0);
    assert_eq!(server.live(), []);
}
