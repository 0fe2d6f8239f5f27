//! What every channel must do, whatever its server does: never two posts, never a false state.

mod commands;
mod cuts;
mod doubts;
mod plain;
mod secrets;
mod trial;

pub use commands::*;
pub use cuts::*;
pub use doubts::*;
pub use plain::*;
pub use secrets::*;

use publicar::channel::PLATFORMS;

use crate::support::Subject;

/// Starts a new, empty stand-in.
pub type Start = fn() -> Box<dyn Subject>;

/// Runs the suite on the [`Subject`] that an expression starts. Use it in `channels/NAME.rs`.
macro_rules! enrol {
    ($(#[$attribute:meta])* $module:ident: $subject:expr) => {
        mod $module {
            use super::*;

            fn start() -> Box<dyn $crate::support::Subject> {
                Box::new($subject)
            }

            $crate::behaviour::enrol!(@tests [$(#[$attribute])*]
                goes_out_once_and_as_written
                four_runs_at_once_make_one_post
                a_refusal_fails_and_the_next_run_sends
                a_rate_limit_is_waited_out
                a_lost_reply_never_gives_two_posts
                a_later_refusal_does_not_clear_a_doubt
                a_killed_run_never_gives_two_posts
                an_earlier_twin_is_not_taken_for_this_post
                no_error_shows_a_secret
                no_request_follows_a_redirect
                the_richest_post_survives_a_cut_at_every_request
                canales_checks_the_credential_without_posting
                corregir_edits_in_place_or_leaves_the_post
                a_page_in_place_of_the_reply_is_no_correction_or_withdrawal
                retirar_deletes_all_of_it_for_good
                nothing_is_changed_or_settled_on_another_server
            );
        }
    };
    (@tests $attributes:tt $($test:ident)*) => {
        $($crate::behaviour::enrol!(@test $attributes $test);)*
    };
    (@test [$($attribute:tt)*] $test:ident) => {
        #[test]
        $($attribute)*
        fn $test() {
            $crate::behaviour::$test(start);
        }
    };
    ($subject:expr) => {
        $crate::behaviour::enrol!(behaviour: $subject);
    };
}
pub(crate) use enrol;

#[test]
fn every_platform_is_enrolled() {
    let listing = std::process::Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let suites =
        listing.lines().filter(|it| it.starts_with("channels::") && it.contains("::goes_out_once_and_as_written"));
    let modules: Vec<_> = suites.flat_map(|test| test.split("::")).collect();
    let remote = PLATFORMS.iter().map(|platform| platform.profile()).filter(|profile| !profile.local);
    let missing: Vec<_> = remote.map(|profile| profile.name).filter(|name| !modules.contains(name)).collect();
    assert!(missing.is_empty(), "add `enrol!(…)` to tests/it/channels/NAME.rs for {missing:?}");
}
