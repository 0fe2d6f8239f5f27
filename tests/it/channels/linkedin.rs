use jiff::{SignedDuration, Timestamp};

use crate::fakes::linkedin::{LinkedIn, MEMBER, PAGE};
use crate::support::*;

enrol!(Server::start(LinkedIn::default()));
enrol!(as_member: Server::start(LinkedIn::member()));

const PDF: &[u8] = b"%PDF-1.4\n1 0 obj <<>> endobj\ntrailer <<>>\n%%EOF\n";

fn setup(fake: LinkedIn, variant: Value) -> (Server<LinkedIn>, Project) {
    let server = Server::start(fake);
    let project = Project::with("li", server.channel());
    project.variant("p", "li", variant);
    (server, project)
}

fn page(variant: Value) -> (Server<LinkedIn>, Project) {
    setup(LinkedIn::default(), variant)
}

fn content(server: &Server<LinkedIn>) -> Value {
    server.fake().entries[0].content.clone()
}

#[test]
fn missing_escape() {
    let text = "Plan anual (solo hoy): ahorra";
    let (server, project) = page(json!({"texto": text}));
    project.run("p --previa").exits(0).says(text);
    let run = project.run("p --json").exits(0);
    assert_eq!(server.fake().entries[0].sent, r"Plan anual \(solo hoy\): ahorra");
    assert_eq!(server.labels(), ["POST /rest/posts"]);
    assert_eq!(run.channel("li")["url"], format!("https://www.linkedin.com/feed/update/{}/", server.live()[0].id));
}

#[test]
fn escape_in_the_wrong_field() {
    let (server, project) = page(json!({"texto": "Hola", "comentario": "Bases (PDF) #sorteo"}));
    project.run("p").exits(0);
    assert_eq!(server.fake().entries[1].sent, "Bases (PDF) #sorteo");
}

#[test]
fn text_is_not_treated_as_markup() {
    let text = "Café & té <2x1> a 9.99 - usa mi_cupón!\n@[Ana](urn:li:person:1) {a|b} *~\\ C# #Otoño";
    let (server, project) = page(json!({"texto": text}));
    project.run("p").exits(0);
    assert_eq!(server.live()[0].text, text);
}

#[test]
fn length_is_checked_before_and_after_escaping() {
    let (server, project) = page(json!({"texto": "🎉".repeat(1_505)}));
    project.run("p").exits(3).says("3010");
    project.variant("p", "li", json!({"texto": "(".repeat(2_003)})).run("p").exits(3).says("por 6");
    assert!(server.labels().is_empty());
    project.variant("p", "li", json!({"texto": "(a)".repeat(500) + &"a".repeat(1_500)})).run("p").exits(0);
}

#[test]
fn a_link_is_a_card_alone_and_the_last_line_beside_images() {
    let card = json!({"titulo": "Otoño (2027)", "descripcion": "Lana", "imagen": "card-1.png"});
    let (server, project) = page(json!({"texto": "Hola", "enlace": "https://example.com/a", "tarjeta": card}));
    project.run("p").exits(0);
    let thumbnail = server.fake().assets.keys().next().cloned();
    let article = json!({"source": "https://example.com/a", "title": "Otoño (2027)", "description": "Lana", "thumbnail": thumbnail});
    assert_eq!(content(&server), json!({"article": article}));

    let (server, project) = page(json!({"enlace": "https://example.com/a"}));
    project.run("p").exits(0).says("tarjeta");
    assert_eq!(content(&server)["article"]["title"], "example.com");

    let (server, project) = page(json!({"texto": "Hola", "enlace": "https://example.com/a_b#c", "cards": cards(3)}));
    project.run("p").exits(0);
    assert_eq!(server.live()[0].text, "Hola\nhttps://example.com/a_b#c");
    let images = content(&server)["multiImage"]["images"].clone();
    assert_eq!([0, 1, 2].map(|index| &images[index]["altText"]), ["Imagen 1", "Imagen 2", "Imagen 3"]);
}

#[test]
fn a_pdf_needs_a_title_and_an_image_takes_none() {
    let (server, project) = page(json!({"cards": ["d.pdf"]}));
    project.write("pieces/d.pdf", PDF).run("p").exits(3).says("título para el PDF");
    project
        .variant("p", "li", json!({"cards": cards(1), "titulo": "Foto"}))
        .run("p")
        .exits(3)
        .says("solo muestra «titulo»");
    project.variant("p", "li", json!({"cards": ["d.pdf"], "titulo": "Catálogo"})).run("p").exits(0);
    let media = &content(&server)["media"];
    assert_eq!(media["title"], "Catálogo");
    assert_eq!(server.fake().assets[media["id"].as_str().unwrap()].bytes(), PDF);
}

#[test]
fn a_video_goes_in_parts_and_is_posted_only_if_linkedin_can_process_it() {
    let (server, project) = setup(LinkedIn::member(), json!({"texto": "Mira", "cards": ["v.mp4"]}));
    let file = video(4_500_000);
    server.fake().spoils_uploads = true;
    project.write("pieces/v.mp4", &file).run("p").exits(1).says("CORRUPTED_ENTITY");
    assert_eq!(server.publishes(), 0);

    server.fake().spoils_uploads = false;
    project.run("p").exits(0);
    let (content, linkedin) = (content(&server), server.fake());
    let asset = &linkedin.assets[content["media"]["id"].as_str().unwrap()];
    assert!(asset.parts.len() == 2 && asset.bytes() == file);
}

#[test]
fn a_member_posts_an_image_without_asking_for_its_state() {
    let (server, project) = setup(LinkedIn::member(), json!({"cards": cards(1)}));
    project.run("p").exits(0);
    assert_eq!(content(&server)["media"]["altText"], "Imagen 1");
    assert!(server.requests().iter().all(|request| request.method != "GET"));
}

#[test]
fn an_upload_address_on_another_server_gets_nothing() {
    let other = Server::start(|_: &Request| Response::empty(201));
    let (server, project) = page(json!({"cards": cards(1)}));
    server.fake().upload_origin = Some(other.url());
    project.run("p").exits(1).says("no es de LinkedIn");
    assert!(other.requests().is_empty() && server.live().is_empty());
}

#[test]
fn a_comment_waits_for_a_fresh_post() {
    let (server, project) = page(json!({"texto": "Hola", "comentario": "Más"}));
    server.fake().fresh_for = 1;
    project.run("p").exits(0);
    assert_eq!(server.live()[1].parent, Some(server.live()[0].id.clone()));
}

#[test]
fn a_comment_stored_despite_a_400_is_not_repeated() {
    for (fake, exits) in [(LinkedIn::default(), [0, 4]), (LinkedIn::member(), [5, 5])] {
        let (server, project) = setup(fake, json!({"texto": "Hola", "comentario": "Más datos en el perfil"}));
        server.inject(When::Publish(2), Fault::After(Response::json(400, json!({"message": "Bad request"}))));
        exits.into_iter().for_each(|code| drop(project.run("p").exits(code)));
        assert_eq!(server.live().len(), 2);
    }
}

#[test]
fn a_lost_post_is_recognised_through_the_rewriting() {
    for variant in [
        json!({"texto": "#Otoño (2x1) en C# y #mi_tag:\n\nhttps://example.com/una/ruta/larga?utm_source=li."}),
        json!({"texto": "Hola", "enlace": "https://example.com/a"}),
        json!({"cards": cards(1)}),
    ] {
        let (server, project) = page(variant);
        server.inject(When::Publish(1), Fault::After(Response::empty(201)));
        let run = project.run("p --json").exits(0);
        assert_eq!(server.publishes(), 1);
        assert_eq!(run.channel("li")["id"], server.live()[0].id);
    }
}

#[test]
fn a_lost_post_is_found_past_a_short_page() {
    let (server, project) = page(json!({"texto": "Abrimos el lunes"}));
    server.inject(When::Publish(1), Fault::DropAfter);
    server.inject(When::EveryLabel("GET"), Fault::Refuse(401));
    project.run("p").exits(5);
    server.heal();
    for text in ["oculta", "Otra cosa"].repeat(60) {
        server.fake().seed(text, Timestamp::now());
    }
    assert_eq!(project.run("p --json").channel("li")["id"], server.live()[0].id);
    assert_eq!(server.publishes(), 1);
}

#[test]
fn a_failed_post_with_our_upload_is_neither_published_nor_sent_again() {
    let (server, project) = page(json!({"cards": cards(1)}));
    let content = json!({"media": {"id": "urn:li:image:D4E1"}});
    let failed = json!({"id": "urn:li:share:1", "content": content, "lifecycleState": "PUBLISH_FAILED"});
    server.inject(When::Publish(1), Fault::DropBefore);
    server.inject(When::EveryLabel("GET /rest/posts"), Fault::Before(Response::ok(json!({"elements": [failed]}))));
    project.run("p").exits(5);
    assert_eq!(server.publishes(), 1);
}

#[test]
fn looking_stops_at_posts_older_than_the_attempt() {
    let (server, project) = page(json!({"texto": "Abrimos el lunes"}));
    for _ in 0..150 {
        server.fake().seed("Abrimos el lunes", Timestamp::now() - SignedDuration::from_hours(24));
    }
    server.inject(When::Publish(1), Fault::DropBefore);
    assert_eq!(project.run("p --json").exits(0).channel("li")["id"], server.live()[150].id);
    assert!(server.requests().iter().filter_map(|request| request.query("start")).all(|start| start == "0"));
}

#[test]
fn a_duplicate_on_a_first_attempt_is_a_refusal() {
    let (server, project) = page(json!({"texto": "Hola"}));
    server.fake().refuses_duplicates = true;
    server.fake().seed("Hola", Timestamp::now());
    project.run("p").exits(1).says("dos publicaciones iguales");
    assert_eq!(server.labels(), ["POST /rest/posts"]);
}

#[test]
fn a_retired_version_names_the_setting_that_replaces_it() {
    let (server, project) = page(json!({"texto": "Hola"}));
    server.fake().oldest_version = 209_901;
    project.run("p").exits(1).says("version_api");
    project.set("canales.li.version_api", "2099-01").run("p").exits(2).says("version_api");
    project.set("canales.li.version_api", 209_901).run("p").exits(0);
    project.set("canales.li.autor", "2414183").run("p").exits(2).says("urn:li:organization:");
}

#[test]
fn a_page_and_a_member_share_a_config() {
    let (server, project) = page(json!({}));
    project.channel("ana", LinkedIn::account(MEMBER, &server.url()));
    project.piece("p", json!({"texto": "Hola", "variantes": {"li": {}, "ana": {}}}));
    server.inject(When::EveryPublish, Fault::DropAfter);
    let run = project.run("p --json").exits(5);
    let entries = server.fake().entries.clone();
    assert_eq!((entries.len(), run.state("ana").as_str()), (2, "dudoso"));
    assert_eq!(run.channel("li")["id"], entries.iter().find(|it| it.author == PAGE).unwrap().id);
}

#[test]
fn canales_tells_a_member_their_id_and_fails_on_a_page_of_others() {
    let (_server, project) = setup(LinkedIn::member(), json!({"texto": "Hola"}));
    for (author, advice) in [("urn:li:person:yo", MEMBER), (PAGE, "r_organization_social")] {
        assert_ne!(project.set("canales.li.autor", author).run("canales").says(advice).code, Some(0));
    }
}

#[test]
fn corregir_escapes_the_post_but_not_its_comment() {
    let (server, project) = page(json!({"texto": "Hola", "comentario": "Bases"}));
    project.run("p").exits(0);
    project.variant("p", "li", json!({"texto": "Hola (hoy)", "comentario": "Bases (PDF)"})).run("corregir p").exits(0);
    assert_eq!(server.fake().entries.iter().map(|it| &it.sent).collect::<Vec<_>>(), [r"Hola \(hoy\)", "Bases (PDF)"]);
}

#[test]
fn retirar_does_not_claim_a_post_known_only_by_its_activity() {
    let (server, project) = setup(LinkedIn::member(), json!({"texto": "Hola"}));
    server.inject(When::Publish(1), Fault::DropAfter);
    project.run("p").exits(5);
    project.run("resolver p li --salio --url https://www.linkedin.com/posts/ana_hola-activity-73-AbCd");
    project.run("retirar p --si").exits(1).says("Hazlo en LinkedIn");
    assert_eq!(server.live().len(), 1);
}

#[test]
fn a_duplicate_that_the_page_never_lists_is_not_failed() {
    let (server, project) = page(json!({"texto": "Hola"}));
    server.fake().refuses_duplicates = true;
    server.inject(When::Publish(1), Fault::DropAfter);
    server.inject(When::EveryLabel("GET /rest/posts"), Fault::Before(Response::ok(json!({"elements": []}))));
    project.run("p").exits(5);
    assert_eq!((server.live().len(), server.publishes()), (1, 2));
}

#[test]
fn a_post_that_was_edited_or_rewritten_during_a_doubt_is_not_sent_again() {
    each([("Mira lo nuevo", true, 0), ("Mira https://example.org/b", false, 20)], |(text, is_edited, seconds)| {
        let (server, project) = page(json!({"texto": "Mira https://example.com/a"}));
        server.inject(When::Publish(1), Fault::DropAfter);
        server.inject(When::AfterPublish, Fault::Refuse(401));
        project.run("p").exits(5);
        server.heal();
        let entry = server.fake().entries[0].clone();
        let created = entry.created - SignedDuration::from_secs(seconds);
        server.fake().entries[0] = crate::fakes::linkedin::Entry { sent: text.into(), is_edited, created, ..entry };
        project.run("p").exits(5);
        assert_eq!(server.publishes(), 1);
    });
}
