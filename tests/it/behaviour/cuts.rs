//! The richest post, interrupted at each of its requests in turn.

use std::sync::LazyLock;

use regex::Regex;

use super::Start;
use super::trial::{SEND, Trial, assert_true, settles_alone};
use crate::support::*;

pub fn the_richest_post_survives_a_cut_at_every_request(start: Start) {
    let clean = Trial::richest(start);
    let run = clean.project.run(SEND).exits(0);
    let live = clean.subject.live();
    assert_true(&run, &live, clean.script().publishes());
    let model = Model { shapes: shapes(&live), uploads: uploads(&clean) };

    let requests = clean.script().labels().into_iter().zip(1..);
    let faults = [Fault::DropBefore, Fault::DropAfter, Fault::HoldAfter];
    let cuts = requests.flat_map(|(label, nth)| faults.clone().map(|fault| (nth, label.clone(), fault)));
    each(cuts, |(nth, _label, fault)| model.cut(start, nth, fault));
}

/// What an undisturbed run does.
struct Model {
    shapes: Vec<String>,
    uploads: usize,
}

impl Model {
    fn cut(&self, start: Start, nth: usize, fault: Fault) {
        let prepare = || {
            let trial = Trial::richest(start);
            trial.script().inject(When::Nth(nth), fault.clone());
            trial
        };
        let killed = matches!(fault, Fault::HoldAfter);
        let trial = if killed { Trial::killed(prepare) } else { prepare() };
        if !killed {
            self.send(&trial);
        }
        let log = trial.script().log();
        let run = self.send(&trial);

        // Once a post is on its way, a kill can also catch a sibling step between intent and request.
        let publishing = match killed {
            true => log.iter().any(|(exchange, _)| exchange.publishes),
            false => log.get(nth - 1).is_some_and(|(exchange, _)| exchange.publishes),
        };
        let doubt = trial.subject.manner().richest_doubt;
        let may_doubt = publishing && !settles_alone(doubt, matches!(fault, Fault::DropAfter));
        assert!(matches!(run.code, Some(0 | 4)) || (may_doubt && run.code == Some(5)), "it did not finish: {run}");

        // A kill also loses the receipts of the uploads that were in flight beside the held request,
        // which the server may not have read yet. Only those before the last post are sure to be kept.
        let kept = log.iter().rev().skip_while(|(it, _)| !it.publishes).filter(|(it, _)| it.uploads).count();
        let lost = match killed {
            true => self.uploads.saturating_sub(kept),
            false => usize::from(!publishing),
        };
        assert!(uploads(&trial) <= self.uploads + lost, "a finished upload was repeated: {run}");
    }

    /// Sends, and checks that what is live is part of the model and is truly reported.
    #[track_caller]
    fn send(&self, trial: &Trial) -> Output {
        let run = trial.project.run(SEND);
        let live = trial.subject.live();
        let mut missing = self.shapes.clone();
        for shape in shapes(&live) {
            let place = missing.iter().position(|it| *it == shape);
            missing.remove(place.unwrap_or_else(|| panic!("doubled or deformed: {shape} in {live:#?}{run}")));
        }
        assert_true(&run, &live, self.shapes.len());
        run
    }
}

fn uploads(trial: &Trial) -> usize {
    trial.script().log().iter().filter(|(exchange, _)| exchange.uploads).count()
}

/// Each post without what differs from one trial to the next: ids and ports.
fn shapes(live: &[Post]) -> Vec<String> {
    static PORT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"127\.0\.0\.1:[0-9]+").unwrap());
    let shape = |post: &Post| {
        let parent = post.parent.as_ref().map(|id| live.iter().find(|it| it.id == *id).map(|it| &it.text));
        let shape = format!("{:?} with {} cards, to {:?}, under {parent:?}", post.text, post.cards, post.to);
        PORT.replace_all(&shape, "HOST").into_owned()
    };
    live.iter().map(shape).collect()
}
