//! What Meta's networks share: carousels, containers, errors that hide a post, and tokens.

use bytes::Bytes;

use crate::fakes::meta::{ACCOUNT, Containers, Network, Node, Page, error};
use crate::support::*;

const BOTH: [Network; 2] = [Network::Instagram, Network::Threads];
const SEND: &str = "p --json";

/// A project whose piece `p` has `variant` on the channel `meta`.
pub fn project(server: &dyn Subject, variant: Value) -> Project {
    let project = Project::with("meta", server.channel());
    project.variant("p", "meta", variant);
    project
}

/// Sends `p` with a `v.mp4` larger than the memory that the run may take, and gives the video.
pub fn send_large_video(server: &Script, project: &Project) -> Vec<u8> {
    const MOST_MEMORY: usize = 64_000_000;
    let file = video(80_000_000);
    server.inject(When::Publish(1), Fault::HoldBefore);
    let mut run = project.write("pieces/v.mp4", &file).spawn("p");
    eventually("the video to be up", || server.held() > 0 || run.has_ended());
    let peak = run.peak_memory();
    server.release();
    run.wait().exits(0);
    assert!(peak.is_none_or(|peak| peak < MOST_MEMORY), "it took {peak:?} bytes");
    file
}

fn carousel(network: Network) -> (Server<Containers>, Project) {
    let server = Containers::start(network);
    let project = project(&server, json!({"texto": "Tres abrigos", "cards": cards(3)}));
    (server, project)
}

/// Whether an image has the colour of a file that the project holds.
fn shows(image: &Bytes, project: &Project, file: &str) -> bool {
    let colour = |image: image::DynamicImage| image.to_rgb8().get_pixel(9, 9).0;
    let sent = colour(image::load_from_memory(image).unwrap());
    let source = colour(image::open(project.path(&format!("pieces/{file}"))).unwrap());
    sent.iter().zip(source).all(|(sent, source)| sent.abs_diff(source) < 6)
}

#[track_caller]
fn assert_one_carousel(server: &Server<Containers>, project: &Project) {
    let nodes = server.fake().graph.nodes.clone();
    assert_eq!(nodes.iter().map(|node| node.cards.len()).collect::<Vec<_>>(), [3]);
    for (card, number) in nodes[0].cards.iter().zip(1..) {
        assert_eq!(card.alt, Some(format!("Imagen {number}")));
        assert!(shows(&card.bytes, project, &format!("card-{number}.png")), "card {number} is another image");
    }
}

fn puts(project: &Project) -> usize {
    project.store().labels().iter().filter(|label| label.starts_with("PUT")).count()
}

/// Leaves the containers made and nothing live.
fn stop_at_publishing(server: &Server<Containers>, project: &Project) {
    server.inject(When::EveryPublish, Fault::Refuse(401));
    project.run(SEND).exits(1);
    server.heal();
}

#[test]
fn a_carousel_cut_at_each_request_resumes_without_repeating_a_card() {
    // Three cards hosted; three items and their parent, each made and read; and the publication.
    let stops = (1..=3).map(|nth| (true, nth)).chain((1..=9).map(|nth| (false, nth)));
    each(stops, |(at_store, nth)| {
        let (server, project) = carousel(Network::Instagram);
        match at_store {
            true => project.store().inject(When::Label("PUT", nth), Fault::DropBefore),
            false => server.inject(When::Nth(nth), Fault::DropBefore),
        }
        project.set("red.intentos", 1).run(SEND).exits(1);
        project.run(SEND).exits(0);
        assert_one_carousel(&server, &project);
        assert_eq!(project.store().fake().objects.len(), 3);
        assert_eq!(puts(&project), 3 + usize::from(at_store));
        let fake = server.fake();
        assert_eq!((fake.items().len(), fake.containers.len()), (3, 4));
    });
}

#[test]
fn only_the_card_that_changed_is_redone() {
    each(BOTH, |network| {
        let (server, project) = carousel(network);
        stop_at_publishing(&server, &project);
        project.write("pieces/card-2.png", picture("another", 320, 320, image::ImageFormat::Png));
        project.run(SEND).exits(0);
        assert_one_carousel(&server, &project);
        assert_eq!(server.fake().items()[3..], ["Imagen 2"]);
        assert_eq!(puts(&project), 4);
    });
}

#[test]
fn a_slow_card_is_waited_for() {
    let (server, project) = carousel(Network::Instagram);
    server.fake().slow.insert("Imagen 2".into(), 2);
    project.run(SEND).exits(0);
    assert_one_carousel(&server, &project);
    assert_eq!((server.publishes(), server.fake().containers.len()), (1, 4));
}

#[test]
fn an_expired_container_is_rebuilt() {
    each([(Network::Instagram, "EXPIRED"), (Network::Threads, "GONE")], |(network, status)| {
        let (server, project) = carousel(network);
        stop_at_publishing(&server, &project);
        server.fake().age(status);
        project.run(SEND).exits(0);
        assert_one_carousel(&server, &project);
    });
}

#[test]
fn an_expired_container_is_not_rebuilt_while_its_publication_is_in_doubt() {
    each([Fault::DropBefore, Fault::DropAfter], |fault| {
        let (server, project) = carousel(Network::Instagram);
        project.set("red.intentos", 2);
        server.inject(When::Publish(1), fault.clone());
        server.inject(When::AfterPublish, Fault::Refuse(401));
        project.run(SEND).exits(5);
        server.heal();
        server.fake().age("GONE");
        let went_out = matches!(fault, Fault::DropAfter);
        project.run(SEND).exits(if went_out { 0 } else { 5 });
        assert_eq!(server.live().len(), usize::from(went_out));
        assert_eq!((server.publishes(), server.fake().containers.len()), (1, 4));
    });
}

#[test]
fn a_failed_download_gets_a_new_container_and_a_bad_file_is_named() {
    for (words, code) in [("FAILED_DOWNLOADING_VIDEO", 0), ("INVALID_BIT_RATE", 1)] {
        let server = Containers::start(Network::Threads);
        let project = project(&server, json!({"cards": cards(1)}));
        server.fake().spoil_next = Some(words);
        let run = project.run(SEND).exits(code);
        if code == 1 {
            run.says(words);
            assert_eq!(server.publishes(), 0);
            project.run(SEND).exits(0);
        }
        assert_eq!((server.live().len(), server.fake().containers.len()), (1, 2));
    }
}

#[test]
fn an_error_that_hides_a_live_post_ends_as_published_once() {
    let errors = [(403, 4, 2207051), (400, 2, 0), (500, 10, 0), (400, 100, 0)];
    let networks = [Some(Network::Instagram), Some(Network::Threads), None];
    let cases = networks.into_iter().flat_map(|network| errors.map(|error| (network, error)));
    each(cases, |(network, (status, code, subcode))| {
        let server: Box<dyn Subject> = match network {
            Some(network) => Box::new(Containers::start(network)),
            None => Box::new(Page::start()),
        };
        let project = project(&*server, json!({"texto": "Abrimos el #lunes", "cards": cards(1)}));
        server.script().inject(When::Publish(1), Fault::After(error(status, code, subcode, "No")));
        let report = project.run(SEND).exits(0).channel("meta");
        project.run(SEND).exits(4);
        assert_eq!((server.live().len(), server.script().publishes()), (1, 1));
        assert_eq!(report["id"], server.live()[0].id);
        assert!(report["url"].is_string(), "{report}");
    });
}

#[test]
fn a_post_is_found_past_the_first_page() {
    let server = Containers::start(Network::Threads);
    let project = project(&server, json!({"texto": "El nuestro"}));
    server.inject(When::Publish(1), Fault::DropAfter);
    server.inject(When::AfterPublish, Fault::Refuse(401));
    project.run(SEND).exits(5);
    server.heal();
    let ours = server.fake().graph.nodes[0].clone();
    for number in 1..=5 {
        let later = Node { id: number.to_string(), text: "Otro".into(), ..ours.clone() };
        server.fake().graph.nodes.push(later);
    }
    assert_eq!(project.run(SEND).exits(0).channel("meta")["id"], ours.id);
}

#[test]
fn a_failed_permalink_read_is_no_failed_post() {
    let (server, project) = carousel(Network::Threads);
    server.inject(When::AfterPublish, Fault::Before(error(400, 100, 33, "Object does not exist")));
    let report = project.run(SEND).exits(0).channel("meta");
    assert_eq!((&report["id"], &report["url"]), (&json!(server.live()[0].id), &Value::Null));
    project.run(SEND).exits(4);
    assert_eq!(server.publishes(), 1);
}

fn commented(check: impl Fn(&dyn Subject, &Project) + Sync) {
    each([true, false], |on_instagram| {
        let server: Box<dyn Subject> =
            if on_instagram { Box::new(Containers::start(Network::Instagram)) } else { Box::new(Page::start()) };
        let project =
            project(&*server, json!({"texto": "Hola", "cards": cards(1), "comentario": "Bases (PDF) #sorteo"}));
        check(&*server, &project);
        let live = server.live();
        assert_eq!(live.iter().map(|post| &post.text).collect::<Vec<_>>(), ["Hola", "Bases (PDF) #sorteo"]);
        assert_eq!(live[1].parent.as_ref(), Some(&live[0].id));
    });
}

#[test]
fn a_refused_comment_never_resends_the_post() {
    commented(|server, project| {
        for nth in [2, 3] {
            server.script().inject(When::Publish(nth), Fault::Before(error(400, 100, 0, "Comments are off")));
        }
        assert_eq!(project.run(SEND).exits(1).says("Comments are off").state("meta"), "parcial");
        project.run(SEND).exits(0);
    });
}

#[test]
fn a_comment_stored_but_answered_with_400_is_not_repeated() {
    commented(|server, project| {
        server.script().inject(When::Publish(2), Fault::After(error(400, 100, 0, "Invalid parameter")));
        // The second request for the comments is the first read of them, which does not show it yet.
        server.script().inject(When::Label("/comments", 2), Fault::Before(Response::ok(json!({"data": []}))));
        project.run(SEND).exits(0);
        project.run(SEND).exits(4);
    });
}

#[test]
fn a_card_shared_by_instagram_and_threads_is_hosted_once() {
    each([&["p"][..], &["p --canal instagram", "p --canal threads"]], |lines| {
        let [instagram, threads] = BOTH.map(Containers::start);
        let project = Project::new();
        project.channel("instagram", instagram.channel()).channel("threads", threads.channel()).init();
        project.piece("p", json!({"texto": "Hola", "cards": cards(2), "variantes": {"instagram": {}, "threads": {}}}));
        for line in lines {
            project.run(line).exits(0);
        }
        assert_eq!(puts(&project), 2);
        assert_eq!(instagram.fake().graph.nodes[0].cards, threads.fake().graph.nodes[0].cards);
    });
}

#[test]
fn cards_without_almacen_are_a_problem_but_text_needs_none() {
    let (server, project) = carousel(Network::Threads);
    project.set("almacen", Value::Null);
    project.run("validar p").exits(3).says("almacen");
    project.run("p").exits(3);
    assert_eq!(server.labels(), [""; 0]);
    project.variant("p", "meta", json!({"texto": "Hola"})).run("p").exits(0);
}

#[test]
fn a_card_that_meta_cannot_download_blames_almacen_and_hides_the_signature() {
    let (server, project) = carousel(Network::Instagram);
    project.set("almacen.url_publica", Value::Null).set("red.intentos", 2);
    project.store().inject(When::EveryLabel("GET"), Fault::Refuse(403));
    let run = project.run(SEND).exits(1).says("«almacen»");
    let downloads = project.store().requests().into_iter().filter(|request| request.method == "GET");
    let signatures: Vec<_> = downloads.map(|request| request.query("X-Amz-Signature").unwrap()).collect();
    assert!(!signatures.is_empty() && !signatures.iter().any(|it| run.text().contains(it)), "{run}");
    assert_eq!(server.publishes(), 0);
}

#[test]
fn a_user_name_or_a_bad_version_is_refused_and_a_good_version_is_used() {
    let server = Containers::start(Network::Threads);
    let project = project(&server, json!({"texto": "Hola"}));
    project.set("canales.meta.cuenta", "@estudio").run("p").exits(2).says("su número");
    project.set("canales.meta.cuenta", ACCOUNT);
    project.set("canales.meta.version_api", "última").run("p").exits(2).says("version_api");
    project.set("canales.meta.version_api", "27").run("p").exits(0);
    assert!(server.labels().iter().all(|label| label.contains(" /v27.0/")), "{:?}", server.labels());
}

#[test]
fn canales_renews_a_token_and_later_runs_prefer_it() {
    each(BOTH, |network| {
        let server = Containers::start(network);
        let project = project(&server, server.variant("Hola"));
        project.run("canales").exits(0).says("@estudio");
        project.run("canales").exits(0);
        assert_eq!(server.fake().graph.tokens.len(), 2, "a token is renewed once a day at most");
        server.fake().graph.tokens.remove(0);
        project.run("p").exits(0);
        project.assert_no_secret_on_disk();
    });
}

#[test]
fn a_dead_renewed_token_gives_way_to_the_configured_one() {
    let server = Containers::start(Network::Instagram);
    let project = project(&server, server.variant("Hola"));
    project.run("canales").exits(0);
    let dead = server.fake().graph.tokens.remove(1);
    project.run("p").exits(0);
    assert_eq!(server.requests().iter().filter(|request| request.bearer() == Some(&dead)).count(), 1);
    assert_eq!(server.live().len(), 1);
}

#[test]
fn canales_tells_a_token_that_cannot_be_renewed_yet_from_another_accounts() {
    let server = Containers::start(Network::Instagram);
    let project = project(&server, server.variant("Hola"));
    server.fake().graph.token_is_new = true;
    project.run("canales").exits(0).says("no se renovó");
    let run = project.set("canales.meta.cuenta", "42").run("canales").says(ACCOUNT);
    assert_ne!(run.code, Some(0), "{run}");
}

#[test]
fn a_refusal_that_cannot_be_checked_is_a_doubt() {
    let posts = [(true, "card-1.png"), (false, "card-1.png"), (false, "v.mp4")];
    let cases = posts.into_iter().flat_map(|post| [(post, Fault::DropBefore), (post, Fault::Refuse(401))]);
    each(cases, |((on_instagram, card), unread)| {
        let server: Box<dyn Subject> =
            if on_instagram { Box::new(Containers::start(Network::Instagram)) } else { Box::new(Page::start()) };
        let project = project(&*server, json!({"texto": "Hola", "cards": [card]}));
        server.script().inject(When::Publish(1), Fault::After(error(400, 100, 0, "No")));
        server.script().inject(When::AfterPublish, unread);
        project.write("pieces/v.mp4", video(10_000)).set("red.intentos", 1).run(SEND).exits(5);
        server.script().heal();
        project.run(SEND).exits(0);
        assert_eq!((server.live().len(), server.script().publishes()), (1, 1));
    });
}

#[test]
fn a_story_that_its_container_denies_is_not_sent_again() {
    let cases = [("ERROR", Fault::DropAfter, 5), ("FINISHED", Fault::DropAfter, 5), ("ERROR", Fault::DropBefore, 0)];
    each(cases, |(status, fault, code)| {
        let server = Containers::start(Network::Instagram);
        let project = project(&server, json!({"formato": "historia", "cards": cards(1)}));
        server.inject(When::Publish(1), fault);
        server.inject(When::AfterPublish, Fault::Refuse(401));
        project.run(SEND).exits(5);
        server.heal();
        server.fake().age(status);
        project.run(SEND).exits(code);
        assert_eq!(server.live().len(), 1);
    });
}

#[test]
fn a_refusal_is_not_believed_of_a_container_that_is_busy_or_whose_post_is_listed() {
    each(["IN_PROGRESS", "ERROR"], |status| {
        let server = Containers::start(Network::Instagram);
        let project = project(&server, json!({"texto": "Con @marta", "cards": cards(1)}));
        server.inject(When::Publish(1), Fault::After(error(400, 100, 0, "No")));
        let lie = Response::ok(json!({"status_code": status}));
        server.inject(When::Nth(4), Fault::Before(lie));
        let run = project.run(SEND).exits(0);
        assert!(server.labels()[2].contains("media_publish"), "{:?}", server.labels());
        assert_eq!((server.live().len(), server.publishes()), (1, 1));
        assert_eq!(run.channel("meta")["id"], server.live()[0].id);
    });
}

#[test]
fn a_run_killed_while_it_replaces_a_failed_container_leaves_one_post() {
    let fail = || {
        let server = Containers::start(Network::Instagram);
        let project = project(&server, json!({"texto": "Hola", "cards": cards(1)}));
        stop_at_publishing(&server, &project);
        server.fake().age("ERROR");
        (server, project)
    };
    let (clean, project) = fail();
    let before = clean.log().len();
    project.run(SEND).exits(0);
    // How many times the margin lets it look varies, so requests are counted by their kind.
    let labels = &clean.labels()[before..];
    let posts = labels.iter().filter(|it| it.starts_with("POST")).count();
    each((1..=posts).map(|nth| When::Label("POST", nth)).chain([When::Nth(2)]), |when| {
        let (server, project) = fail();
        server.inject(when, Fault::HoldAfter);
        let run = project.set("red.espera", "3s").spawn(SEND);
        server.wait_until_held();
        run.kill();
        project.set("red.espera", "60s").run(SEND).exits(0);
        assert_eq!(server.live().len(), 1);
    });
}

#[test]
fn a_wrong_clock_is_not_taken_for_a_missing_permission_of_almacen() {
    let (_server, project) = carousel(Network::Instagram);
    let body = "<Error><Code>AccessDenied</Code><Message>Request has expired</Message></Error>";
    project.store().inject(When::Always, Fault::Before(Response::bytes(403, "application/xml", body)));
    project.run("canales").exits(1).says("reloj");
}

#[test]
fn cards_are_hosted_again_in_another_almacen() {
    let (server, project) = carousel(Network::Instagram);
    server.inject(When::Nth(1), Fault::Refuse(401));
    project.run(SEND).exits(1);
    let other = Server::start(crate::support::S3::default());
    project.set("almacen.url", other.url()).run(SEND).exits(0);
    assert_eq!(other.fake().objects.len(), 3);
}

#[test]
fn a_container_that_fails_at_publishing_is_replaced_once_its_post_is_known_absent() {
    let (server, project) = carousel(Network::Instagram);
    stop_at_publishing(&server, &project);
    server.fake().age("ERROR");
    project.run(SEND).exits(0).says("comprobando si salió");
    assert_one_carousel(&server, &project);
}
