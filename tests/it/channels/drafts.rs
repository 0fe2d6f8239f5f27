//! What every platform with drafts must do when a draft outlives a run.

use crate::fakes::drafts::{KeepsDrafts, Stage};
use crate::support::*;

/// Enrols a [`KeepsDrafts`] in these tests.
macro_rules! enrol_drafts {
    ($fake:ty) => {
        $crate::channels::drafts::enrol_drafts!($fake:
            an_edit_rewrites_the_waiting_draft
            a_draft_published_by_hand_is_not_published_again
            a_deleted_draft_is_made_again
            a_refusal_that_hides_a_publication_ends_as_published
            a_doubt_about_a_draft_that_was_halted_or_deleted_stays
        );
    };
    ($fake:ty: $($test:ident)*) => {
        $(#[test]
        fn $test() {
            $crate::channels::drafts::$test::<$fake>();
        })*
    };
}
pub(crate) use enrol_drafts;

/// The least variant as the piece `p` of the channel `c`.
pub fn ready<F: Fake>(fake: F) -> (Server<F>, Project) {
    let server = Server::start(fake);
    let project = Project::with("c", server.channel());
    project.variant("p", "c", server.variant("Primera versión"));
    (server, project)
}

/// After a run that wrote its draft and could not publish it.
pub fn waiting<F: KeepsDrafts>() -> (Server<F>, Project) {
    let (server, project) = ready(F::default());
    server.inject(When::Publish(1), Fault::Refuse(401));
    project.run("p").exits(1);
    (server, project)
}

pub fn an_edit_rewrites_the_waiting_draft<F: KeepsDrafts>() {
    let (server, project) = waiting::<F>();
    project.variant("p", "c", server.variant("Segunda versión")).run("p").exits(0);
    assert!(matches!(&server.live()[..], [post] if post.text.contains("Segunda versión")));
    assert_eq!(server.fake().drafts().all.len(), 1);
}

pub fn a_draft_published_by_hand_is_not_published_again<F: KeepsDrafts>() {
    for (text, exit) in [("Primera versión", 0), ("Segunda versión", 1)] {
        let (server, project) = waiting::<F>();
        server.fake().drafts().all[0].stage = Stage::Live;
        project.variant("p", "c", server.variant(text)).run("p").exits(exit);
        assert_eq!((server.publishes(), server.fake().drafts().all.len()), (1, 1));
    }
}

pub fn a_deleted_draft_is_made_again<F: KeepsDrafts>() {
    let (server, project) = waiting::<F>();
    server.fake().drafts().all[0].stage = Stage::Deleted;
    let run = project.run("p --json").exits(0);
    assert!(matches!(&server.live()[..], [post] if run.channel("c")["id"] == post.id));
}

pub fn a_refusal_that_hides_a_publication_ends_as_published<F: KeepsDrafts>() {
    let (server, project) = ready(F::default());
    server.inject(When::Publish(1), Fault::After(Response::json(400, json!({}))));
    project.run("p").exits(0);
    assert_eq!((server.publishes(), server.live().len()), (1, 1));

    // While the draft cannot be read, the refusal is not believed.
    for unread in [Fault::DropBefore, Fault::Refuse(401)] {
        let (server, project) = ready(F::default());
        server.inject(When::Publish(1), Fault::After(Response::json(400, json!({}))));
        server.inject(When::AfterPublish, unread);
        project.set("red.intentos", 1).run("p").exits(5);
        server.heal();
        project.run("p").exits(0);
        assert_eq!((server.publishes(), server.live().len()), (1, 1));
    }
}

pub fn a_doubt_about_a_draft_that_was_halted_or_deleted_stays<F: KeepsDrafts>() {
    for stage in [Stage::Halted, Stage::Deleted] {
        let (server, project) = ready(F::default());
        server.inject(When::Publish(1), Fault::DropAfter);
        server.inject(When::AfterPublish, Fault::Refuse(401));
        project.run("p").exits(5);
        server.heal();
        server.fake().drafts().all[0].stage = stage;
        project.run("p").exits(5);
        assert_eq!((server.publishes(), server.fake().drafts().all.len()), (1, 1));
    }
}

/// Two tests reach one inbox and nobody else, and the piece then goes out as if there had been none.
pub fn assert_rehearses<F: KeepsDrafts>() {
    let (server, project) = ready(F::default());
    for _ in 0..2 {
        project.run("p --prueba ana@example.com").exits(0);
    }
    let inboxes: Vec<_> = server.fake().drafts().rehearsed.iter().map(|mail| mail.to.clone().unwrap()).collect();
    assert_eq!((inboxes, server.live().len()), (vec!["ana@example.com".to_owned(); 2], 0));
    project.run("p").exits(0);
    assert_eq!(server.live().len(), 1);
}

/// Each variant is one problem, and `harmless` is none.
pub fn assert_merge_tags_are_refused<F: KeepsDrafts>(variants: &[Value], harmless: &str) {
    let (server, project) = ready(F::default());
    for variant in variants {
        let run = project.variant("p", "c", variant.clone()).run("p --json").exits(3);
        assert_eq!(run.problems().len(), 1, "{run}");
    }
    project.variant("p", "c", server.variant(harmless)).run("p").exits(0);
    assert!(server.live()[0].text.contains(harmless));
}
