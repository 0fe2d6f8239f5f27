//! `programada`.

use jiff::tz::TimeZone;
use proptest::prelude::*;

use super::{Brand, assert_refused, seeded};
use crate::piece::time::{Order, parse, parse_in_order};

fn madrid() -> TimeZone {
    TimeZone::get("Europe/Madrid").unwrap()
}

#[test]
fn every_spelling_is_the_same_moment() {
    for text in [
        "2027-03-25 09:00",
        "2027-03-25T09:00",
        "2027-03-25 9:00",
        "2027/3/25  09:00:00",
        "25/03/2027 09:00",
        "25.03.2027 9.00",
        "25-3-2027, 9h",
        "03/25/2027 9:00 AM",
        "25/03/2027 9:00\u{a0}a.\u{a0}m.",
        "25 de Marzo de 2027 a las 9:00",
        "jueves, 25 de marzo de 2027 09:00",
        "25-mar-2027 09:00",
        "Mar 25, 2027 9am",
        "2027-03-25T08:00:00.000Z",
        "2027-03-25 02:00 -06:00",
        "2027-03-25T02:00-06:00",
        "2027-03-25 02:00:00-06",
    ] {
        assert_eq!(parse(text, &madrid()).map_err(|it| it.message), Ok("2027-03-25T08:00Z".parse().unwrap()), "{text}");
    }
    for (text, same) in [("4/4/2027 12:30 am", "2027-04-04 00:30"), ("2027-04-04 12:30 pm", "2027-04-04 12:30")] {
        assert_eq!(parse(text, &madrid()).unwrap(), parse(same, &madrid()).unwrap());
    }
}

#[test]
fn a_date_that_needs_a_guess_is_refused() {
    let rows = [
        ("03/04/2027 09:00", 1, "2027-04-03 si el día va primero, o 2027-03-04"),
        ("2027-03-01", 1, "no tiene hora"),
        ("2027-03-01 9", 1, "hora válida"),
        ("2027-03-01 09:00-10:00", 1, "tramo"),
        ("25/03/2027 9h-10", 1, "tramo"),
        ("2027-03-01 24:00", 1, "hora válida"),
        ("2027-03-01 13:00 am", 1, "hora válida"),
        ("2027-03-28 02:30", 1, "se salta"),
        ("2027-10-31 02:30", 1, "dos veces"),
        ("2027-02-30 09:00", 1, "calendario"),
        ("2027-25-03 09:00", 1, "calendario"),
        ("25/03/27 09:00", 1, "cuatro cifras"),
        ("lunes 25/03/2027 09:00", 1, "día de la semana"),
        ("mañana", 1, "2027-03-01 09:00"),
    ];
    let mut brand = Brand::new();
    assert_refused(&rows, |date| brand.refusal(&format!("programada: {date}")));
    brand.config.zone = None;
    assert!(brand.refusal("programada: 2027-03-01 09:00").contains("zona: Europe/Madrid"));
}

#[test]
fn a_known_order_settles_a_date_and_is_held_to() {
    let read = |text, order| parse_in_order(text, &TimeZone::UTC, Some(order)).ok().map(|it| it.to_string());
    assert_eq!(read("03/04/2027 9:00", Order::DayFirst).unwrap(), "2027-04-03T09:00:00Z");
    assert_eq!(read("03/04/2027 9:00", Order::MonthFirst).unwrap(), "2027-03-04T09:00:00Z");
    assert_eq!(read("25/04/2027 9:00", Order::MonthFirst), None);
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn an_accepted_date_has_the_year_that_was_typed(
        text in "[0-9]{1,4}[-/][0-9]{1,2}[-/][0-9]{1,4} [0-2]?[0-9]:[0-6][0-9]( pm)?",
    ) {
        if let Ok(moment) = parse(&text, &madrid()) {
            prop_assert!(text.contains(&madrid().to_datetime(moment).year().to_string()));
        }
    }
}
