//! `facebook`: links, photos, and video that is live only once it has been processed. See also `meta`.

use super::meta::{project, send_large_video};
use crate::fakes::meta::{ACCOUNT, Page, error};
use crate::support::*;

enrol!(Page::start());

const FORMATS: [(&str, &str); 2] = [("publicacion", "videos"), ("reel", "video_reels")];

fn with_video(server: &Server<Page>, format: &str) -> Project {
    let project =
        project(server, json!({"texto": "Desfile", "cards": ["v.mp4"], "formato": format, "comentario": "Más"}));
    project.write("pieces/v.mp4", video(2_500_000));
    project
}

#[track_caller]
fn assert_one_video(server: &Server<Page>, edge: &str) {
    let nodes = server.fake().graph.nodes.clone();
    let listed: Vec<_> = nodes.iter().map(|node| (node.edge, node.text.as_str())).collect();
    assert_eq!(listed, [(edge, "Desfile"), ("comments", "Más")]);
    assert!(nodes[0].cards[0].bytes == video(2_500_000), "the video changed on its way");
}

#[test]
fn a_link_alone_is_attached_and_found_after_a_lost_reply() {
    let server = Page::start();
    server.inject(When::Publish(1), Fault::DropAfter);
    let report = project(&server, json!({"enlace": "https://example.com/a"})).run("p --json").exits(0).channel("meta");
    let nodes = server.fake().graph.nodes.clone();
    assert_eq!((nodes.len(), nodes[0].params["link"].as_str()), (1, "https://example.com/a"));
    assert_eq!(report["url"], format!("https://www.facebook.com/{}", nodes[0].id.replace('_', "/posts/")));
}

#[test]
fn photos_keep_their_order_and_alt_text_and_the_link_joins_the_text() {
    let server = Page::start();
    project(&server, json!({"texto": "Hola", "enlace": "https://example.com/a", "cards": cards(3)})).run("p").exits(0);
    let post = server.fake().graph.nodes[0].clone();
    assert_eq!(
        post.cards.into_iter().flat_map(|card| card.alt).collect::<Vec<_>>(),
        ["Imagen 1", "Imagen 2", "Imagen 3"]
    );
    assert_eq!(post.text.lines().last(), Some("https://example.com/a"));
}

#[test]
fn a_post_that_the_listing_hides_is_never_sent_twice() {
    each([(0, 5), (1, 0)], |(photos, code)| {
        let server = Page::start();
        server.fake().lists_nothing = true;
        server.inject(When::Publish(1), Fault::After(error(500, 2, 0, "An unexpected error has occurred")));
        project(&server, json!({"texto": "Hola", "cards": cards(photos)})).run("p").exits(code);
        assert_eq!((server.live().len(), server.publishes()), (1, 1));
    });
}

#[test]
fn photos_that_facebook_dropped_are_uploaded_again() {
    let server = Page::start();
    let project = project(&server, json!({"cards": cards(2)}));
    server.inject(When::Publish(1), Fault::Refuse(401));
    project.run("p").exits(1);
    server.fake().photos.clear();
    project.run("p").exits(0);
    assert_eq!(server.live().iter().map(|post| post.cards).collect::<Vec<_>>(), [2]);
}

#[test]
fn a_video_or_reel_arrives_whole_and_once_wherever_it_is_cut() {
    each(FORMATS, |(format, edge)| {
        let clean = Page::start();
        let report = with_video(&clean, format).run("p --json").exits(0).channel("meta");
        assert_one_video(&clean, edge);
        assert_eq!(report["url"], format!("https://www.facebook.com/reel/{}/", clean.live()[0].id));

        let cuts = (1..=clean.labels().len()).flat_map(|nth| [(nth, Fault::DropBefore), (nth, Fault::DropAfter)]);
        each(cuts, |(nth, fault)| {
            let server = Page::start();
            server.inject(When::Nth(nth), fault);
            with_video(&server, format).run("p").exits(0);
            assert_one_video(&server, edge);
        });
    });
}

#[test]
fn a_video_or_reel_arrives_once_wherever_its_run_is_killed() {
    each(FORMATS, |(format, edge)| {
        let clean = Page::start();
        with_video(&clean, format).run("p").exits(0);
        each(1..=clean.labels().len(), |nth| {
            let server = Page::start();
            let project = with_video(&server, format);
            server.inject(When::Nth(nth), Fault::HoldAfter);
            let run = project.spawn("p");
            server.wait_until_held();
            run.kill();
            project.run("p").exits(0);
            assert_one_video(&server, edge);
            assert_eq!(server.publishes(), clean.publishes());
        });
    });
}

#[test]
fn a_video_that_fails_in_processing_is_failed_and_the_next_run_uploads_it_again() {
    each(FORMATS, |(format, edge)| {
        let server = Page::start();
        let project = with_video(&server, format);
        server.fake().spoil_next = true;
        assert_eq!(project.run("p --json").exits(1).says("Frame rate is too low").state("meta"), "fallido");
        assert_eq!(server.live(), []);
        project.run("p").exits(0);
        assert_one_video(&server, edge);
    });
}

#[test]
fn a_video_uploaded_under_another_format_is_not_reused() {
    let server = Page::start();
    let project = with_video(&server, "publicacion");
    server.inject(When::Publish(1), Fault::Refuse(401));
    project.run("p").exits(1);
    project.write("pieces/p.yaml", project.read("pieces/p.yaml").replace("publicacion", "reel")).run("p").exits(0);
    assert_one_video(&server, "video_reels");
}

#[test]
fn only_a_video_takes_a_title_and_a_cover() {
    let server = Page::start();
    let variant = |card| json!({"cards": [card], "titulo": "Otoño", "portada": "card-2.png"});
    let project = project(&server, variant("card-1.png"));
    project.write("pieces/v.mp4", video(10_000)).run("p").exits(3).says("«titulo»").says("«portada»");
    project.variant("p", "meta", variant("v.mp4")).run("p").exits(0);
    let post = server.fake().graph.nodes[0].clone();
    assert!(post.params["title"] == "Otoño" && post.cover.is_some());
}

#[test]
fn a_comment_goes_under_the_link_that_a_person_gives() {
    let server = Page::start();
    server.fake().lists_nothing = true;
    server.inject(When::Publish(1), Fault::DropAfter);
    let project = project(&server, json!({"texto": "Hola", "comentario": "Más"}));
    project.run("p").exits(5);
    let post = server.live()[0].id.clone();
    let link = post.replace(&format!("{ACCOUNT}_"), "https://www.facebook.com/estudio/posts/");
    project.run(&format!("resolver p meta --salio --url {link}")).exits(0);
    project.run("p").exits(0);
    assert_eq!(server.live()[1].parent, Some(post));
}

#[test]
fn canales_names_the_page_and_refuses_a_persons_token() {
    let server = Page::start();
    let project = project(&server, json!({}));
    project.run("canales").exits(0).says("Estudio Norte");
    server.fake().me = "555";
    let run = project.run("canales").says("token de la página");
    assert_ne!(run.code, Some(0), "{run}");
}

#[test]
fn an_album_without_text_is_recorded_as_the_post_and_not_as_its_first_photo() {
    let server = Page::start();
    server.inject(When::Publish(1), Fault::DropAfter);
    let report = project(&server, json!({"cards": cards(2)})).run("p --json").exits(0).channel("meta");
    assert_eq!(report["id"], server.live()[0].id);
}

#[test]
fn a_videos_description_is_corrected_and_the_video_withdrawn() {
    let server = Page::start();
    let project = with_video(&server, "reel");
    project.run("p").exits(0);
    project.write("pieces/p.yaml", project.read("pieces/p.yaml").replace("Desfile", "Pasarela"));
    project.run("corregir p").exits(0);
    assert_eq!(server.live()[0].text, "Pasarela");
    project.run("retirar p --si").exits(0);
    assert_eq!(server.live(), []);
}

#[test]
fn a_large_video_or_reel_is_streamed() {
    for (format, _) in FORMATS {
        let server = Page::start();
        let file = send_large_video(&server, &with_video(&server, format));
        assert!(server.fake().graph.nodes[0].cards[0].bytes == file, "the video changed on its way");
    }
}

#[test]
fn a_posted_photo_without_a_story_is_not_failed() {
    each([("Hola", true, 2), ("", false, 1)], |(text, lists_nothing, publishes)| {
        let server = Page::start();
        server.fake().hides_stories = true;
        server.fake().lists_nothing = lists_nothing;
        server.inject(When::Publish(1), Fault::DropAfter);
        project(&server, json!({"texto": text, "cards": cards(1)})).run("p").exits(5);
        assert_eq!((server.live().len(), server.publishes()), (1, publishes));
    });
}

#[test]
fn an_accepted_video_that_has_not_started_processing_is_not_failed() {
    let server = Page::start();
    server.inject(When::Publish(1), Fault::Before(Response::ok(json!({"success": true}))));
    with_video(&server, "reel").run("p").exits(5);
    assert_eq!(server.publishes(), 1);
}
