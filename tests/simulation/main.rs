//! The real guard, engine and history, on a virtual clock, against a network and a disk that fail.
//!
//! `PUBLICAR_SCHEDULES` sets how many seeded schedules run, and `PUBLICAR_SEED` the first seed. A
//! failure prints its seed, and the schedule cut down to the events that still make it fail.

mod brand;
mod checks;
mod disk;
mod network;
mod play;
mod schedule;
mod scripted;
mod waits;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use play::{Totals, play};
use schedule::Schedule;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

fn shrink(mut schedule: Schedule, mut broken: String) -> (Schedule, String) {
    while let Some((smaller, reason)) =
        schedule.smaller().into_iter().find_map(|it| play(&it).err().map(|why| (it, why)))
    {
        (schedule, broken) = (smaller, reason);
    }
    (schedule, broken)
}

#[test]
fn nothing_goes_twice_every_state_is_true_and_all_converges() {
    let first = setting("PUBLICAR_SEED", 0);
    let end = first + setting("PUBLICAR_SCHEDULES", 2_000);
    let next = AtomicU64::new(first);
    let work = || {
        let mut totals = Totals::default();
        while let Some(seed) = Some(next.fetch_add(1, Relaxed)).filter(|&seed| seed < end) {
            let schedule = Schedule::random(seed);
            match play(&schedule) {
                Ok(played) => totals.add(&played),
                Err(broken) => {
                    next.store(end, Relaxed);
                    let (schedule, broken) = shrink(schedule, broken);
                    panic!("PUBLICAR_SEED={seed} PUBLICAR_SCHEDULES=1: {broken}\n{schedule:?}");
                }
            }
        }
        totals
    };
    let mut totals = Totals::default();
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..std::thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)).collect();
        threads.into_iter().for_each(|thread| totals.add(&thread.join().unwrap()));
    });
    println!("{} schedules: {totals:?}", end - first);
    // A campaign that never met a fault would prove nothing.
    assert!(end - first < 100 || totals.0.len() >= 10 && totals.0.values().all(|&count| count > 0));
}

/// Too rare for the default run: runs that are taken for dead and go on, and twins with keys or late posts.
#[test]
fn the_rare_schedules_hold() {
    for seed in [16_883, 92_036, 176_376, 177_836, 235_305, 628_644, 645_193, 700_719, 807_356] {
        play(&Schedule::random(seed)).unwrap();
    }
}
