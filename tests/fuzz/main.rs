//! Any bytes into each of our readers: no panic, no hang, and what each target asserts.
//!
//! `tests/fuzz.sh` runs them under libFuzzer, and `cargo test` on their seeds. To try one input:
//! `PUBLICAR_FUZZ=TARGET cargo run --example fuzz FILE`.

#![cfg_attr(fuzzing, no_main)]

mod files;
mod project;
mod texts;

use std::sync::LazyLock;

/// Tells whether the reader took the input, and did not refuse it.
type Target = fn(&[u8]) -> bool;

const TARGETS: [(&str, Target); 10] = [
    ("calendar", files::calendar),
    ("config", files::config),
    ("date", texts::date),
    ("list", files::list),
    ("media", files::media),
    ("piece", files::piece),
    ("prose", texts::prose),
    ("reply", texts::reply),
    ("template", files::template),
    ("workbook", files::workbook),
];

static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("PUBLICAR_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|it| it.0 == name).expect("PUBLICAR_FUZZ names a target").1
});

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    CHOSEN(input);
});

#[cfg(not(fuzzing))]
fn main() {
    for file in std::env::args_os().skip(1) {
        println!("{}", if CHOSEN(&std::fs::read(file).unwrap()) { "taken" } else { "refused" });
    }
}

/// A seed that is refused would keep the fuzzer at the door.
#[test]
fn every_target_takes_its_seeds() {
    for (name, target) in TARGETS {
        for seed in std::fs::read_dir(format!("{}/tests/fuzz/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let seed = seed.unwrap().path();
            assert!(target(&std::fs::read(&seed).unwrap()), "{seed:?}");
        }
    }
}
