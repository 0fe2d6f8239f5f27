//! Dates as people write them. One that could mean two moments is refused, never guessed.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use regex::{Captures, Regex};

use crate::config::Config;
use crate::problem::Problem;
use crate::source::short;
use crate::text::fold;

const EXAMPLE: &str = "Escribe año, mes, día y hora, así: 2027-03-01 09:00.";

#[rustfmt::skip]
const MONTHS: [[&str; 2]; 12] = [
    ["enero", "january"], ["febrero", "february"], ["marzo", "march"], ["abril", "april"], ["mayo", "may"],
    ["junio", "june"], ["julio", "july"], ["agosto", "august"], ["septiembre", "september"], ["octubre", "october"],
    ["noviembre", "november"], ["diciembre", "december"],
];

const WEEKDAYS: [&str; 7] = ["lunes", "martes", "miercoles", "jueves", "viernes", "sabado", "domingo"];

/// Matches folded text whose white space is single spaces.
static FORM: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let date = r"(?<a>[0-9]{1,4}|[a-z]{3,10})(?:[-/.]|\.? de |\.? )(?<b>[0-9]{1,2}|[a-z]{3,10})(?:\.?[-/]|\.|\.? del? |[.,]? )(?<c>[0-9]{1,4})";
    let clock = r"(?<hour>[0-9]{1,2})(?:[:.h](?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:\.0+)?)?)?";
    let suffix = r"(?: ?(?<half>[ap])\.? ?m\.?| ?(?<unit>h|hs|hrs|horas)\.?)?";
    let offset = r"(?: ?(?<utc>z|utc)| ?(?<sign>[-+])(?<hours>[0-9]{2})(?::?(?<minutes>[0-5][0-9]))?)?";
    let weekday = format!("(?:(?<weekday>{}),? )?", WEEKDAYS.join("|"));
    Regex::new(&format!("^{weekday}{date}(?:(?:t|,? a las? |,? ){clock}{suffix}{offset})?$")).ok()
});

/// Which comes first in `03/04/2027`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// What a date says about the order of its day and month.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It reads the same in both orders, or is no date.
    None,
    /// It is a date in this order only.
    Only(Order),
    /// It is two different dates.
    Ambiguous,
}

/// The brand's zone, without which no date can be read.
pub fn zone_of(config: &Config) -> Result<&TimeZone, Problem> {
    let fix = "Añade a publicar.yaml tu zona horaria, como «zona: Europe/Madrid».";
    config.zone.as_ref().ok_or_else(|| Problem::new("una fecha necesita saber la zona horaria de la marca", fix))
}

/// The moment that `text` names on the clocks of `zone`, or at the offset that it states.
pub fn parse(text: &str, zone: &TimeZone) -> Result<Timestamp, Problem> {
    parse_in_order(text, zone, None)
}

/// Like [`parse`], where the order of day and month may be known.
pub fn parse_in_order(text: &str, zone: &TimeZone, order: Option<Order>) -> Result<Timestamp, Problem> {
    let refuse = |cause: &str, fix: &str| Problem::new(format!("«{}» {cause}", short(text)), fix);
    let folded = normal(text);
    let parts = captures(&folded).ok_or_else(|| refuse("no es una fecha con hora", EXAMPLE))?;
    let date = match (readings(&parts), order) {
        ([date, _], Some(Order::DayFirst)) | ([_, date], Some(Order::MonthFirst)) => date,
        ([Some(one), Some(other)], None) if one != other => {
            let fix = format!("Empieza por el año: {one} si el día va primero, o {other} si va primero el mes.");
            return Err(refuse("no deja claro cuál es el día y cuál el mes", &fix));
        }
        ([one, other], None) => one.or(other),
    };
    let date = date.ok_or_else(|| refuse("no es un día del calendario con un año de cuatro cifras", EXAMPLE))?;
    let weekday = WEEKDAYS[date.weekday().to_monday_zero_offset() as usize];
    if parts.name("weekday").is_some_and(|typed| typed.as_str() != weekday) {
        return Err(refuse("no cae en ese día de la semana", "Corrige la fecha o el día."));
    }
    if parts.name("hour").is_none() {
        return Err(refuse("no tiene hora", &format!("Añádela, así: {date} 09:00.")));
    }
    let invalid = || refuse("no tiene una hora válida", "Escríbela entre 00:00 y 23:59.");
    let local = DateTime::from_parts(date, time(&parts).ok_or_else(invalid)?);
    if is_range(&folded, &parts) {
        return Err(refuse(
            "parece un tramo de horas",
            "Deja solo una. Si es la diferencia con UTC, sepárala: 09:00 -06:00.",
        ));
    }
    if parts.name("utc").or(parts.name("sign")).is_some() {
        return offset(&parts).and_then(|offset| offset.to_timestamp(local).ok()).ok_or_else(invalid);
    }
    let moment = zone.to_ambiguous_timestamp(local);
    match moment.offset() {
        AmbiguousOffset::Gap { .. } => {
            Err(refuse("no existe: ese día se adelanta el reloj y se salta esa hora", "Elige otra hora."))
        }
        AmbiguousOffset::Fold { .. } => {
            Err(refuse("ocurre dos veces: ese día se atrasa el reloj y se repite esa hora", "Elige otra hora."))
        }
        _ => moment.unambiguous().map_err(|_| invalid()),
    }
}

pub fn evidence(text: &str) -> Evidence {
    match captures(&normal(text)).map(|parts| readings(&parts)) {
        Some([Some(one), Some(other)]) if one != other => Evidence::Ambiguous,
        Some([Some(_), None]) => Evidence::Only(Order::DayFirst),
        Some([None, Some(_)]) => Evidence::Only(Order::MonthFirst),
        _ => Evidence::None,
    }
}

pub fn has_time(text: &str) -> bool {
    captures(&normal(text)).is_some_and(|parts| parts.name("hour").is_some())
}

fn normal(text: &str) -> String {
    fold(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn captures(text: &str) -> Option<Captures<'_>> {
    FORM.as_ref()?.captures(text)
}

/// The date if the day comes first, and if the month does.
fn readings(parts: &Captures) -> [Option<Date>; 2] {
    let (a, b, c) = (&parts["a"], &parts["b"], &parts["c"]);
    let date = |year: &str, month_text: &str, day: &str| {
        let year = year.parse().ok().filter(|year| (1000..9999).contains(year))?;
        Date::new(year, month(month_text)?, day.parse().ok()?).ok()
    };
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    match (is_word(a), is_word(b)) {
        (false, _) if a.len() == 4 => [date(a, b, c); 2],
        (true, _) => [date(c, a, b); 2],
        (_, true) => [date(c, b, a); 2],
        _ => [date(c, b, a), date(c, a, b)],
    }
}

fn month(text: &str) -> Option<i8> {
    let text = if text == "setiembre" { "septiembre" } else { text };
    let named = || (1..).zip(MONTHS).find(|(_, names)| names.iter().any(|name| name.starts_with(text)));
    text.parse().ok().or_else(|| Some(named()?.0))
}

fn number(parts: &Captures, name: &str) -> i8 {
    parts.name(name).and_then(|it| it.as_str().parse().ok()).unwrap_or_default()
}

fn time(parts: &Captures) -> Option<Time> {
    // A bare `9` may be morning or evening.
    parts.name("minute").or(parts.name("half")).or(parts.name("unit"))?;
    let hour = match (number(parts, "hour"), parts.name("half").map(|it| it.as_str())) {
        (hour, None) => hour,
        (hour @ 1..=12, Some("a")) => hour % 12,
        (hour @ 1..=12, Some(_)) => hour % 12 + 12,
        _ => return None,
    };
    Time::new(hour, number(parts, "minute"), number(parts, "second"), 0).ok()
}

/// `09:00-10:00`. A program that writes an offset so also writes a `T` or the seconds.
fn is_range(text: &str, parts: &Captures) -> bool {
    let before = |name| parts.name(name).map_or("", |it| &text[..it.start()]);
    let is_joined = parts.name("sign").is_some_and(|it| it.as_str() == "-") && !before("sign").ends_with(' ');
    is_joined && parts.name("second").is_none() && !before("hour").ends_with('t')
}

fn offset(parts: &Captures) -> Option<Offset> {
    let seconds = i32::from(number(parts, "hours")) * 3_600 + i32::from(number(parts, "minutes")) * 60;
    let sign = if parts.name("sign").is_some_and(|it| it.as_str() == "-") { -1 } else { 1 };
    Offset::from_seconds(sign * seconds).ok().filter(|_| seconds <= 14 * 3_600)
}
