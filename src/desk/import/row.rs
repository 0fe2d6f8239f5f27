//! One row of a calendar as the YAML of a draft.

use serde_json::{Map, Value, json};

use super::Dates;
use super::columns::{Column, Role};
use crate::config::Config;
use crate::piece::{keys, time};
use crate::problem::{Problem, suggest};
use crate::source::table::Row;
use crate::source::{is_in_curly_quotes, short};
use crate::text::fold;

/// A row's cells that have something in them.
struct Cells<'a> {
    cells: Vec<(&'a Column<'a>, &'a str)>,
    dates: Dates<'a>,
    config: &'a Config,
}

pub fn body(row: &Row, columns: &[Column], dates: Dates, config: &Config, problems: &mut Vec<Problem>) -> String {
    let filled = columns.iter().zip(row.cells()).filter(|(_, cell)| !cell.is_empty());
    let cells = Cells { cells: filled.collect(), dates, config };
    let mut piece = Map::from_iter([("estado".to_owned(), json!("borrador"))]);
    piece.extend(cells.content(None, problems));
    let has_list = columns.iter().any(|column| column.role == Role::Channels);
    let channels = cells.channels(has_list, problems);
    let variants = channels.into_iter().map(|name| (name.to_owned(), cells.content(Some(name), problems).into()));
    piece.insert("variantes".into(), Value::Object(variants.collect()));
    let mut piece = Value::Object(piece);
    prefer_blocks("", &mut piece);
    cells.notes() + &serde_yaml::to_string(&piece).unwrap_or_default()
}

/// A final line end, which the reader trims, has a text written under `|`. There it can be edited
/// without a thought for `#` or `:`, and typographic quotes are only text.
fn prefer_blocks(key: &str, value: &mut Value) {
    match value {
        Value::Object(map) => map.iter_mut().for_each(|(key, value)| prefer_blocks(key, value)),
        Value::Array(list) => list.iter_mut().for_each(|value| prefer_blocks(key, value)),
        Value::String(text) => {
            // The writer takes these for line ends, as YAML 1.1 did, and would indent after them.
            *text = text.replace(['\u{2028}', '\u{2029}'], "\n");
            if matches!(key, "texto" | "hilo" | "comentario") || is_in_curly_quotes(text) {
                text.push('\n');
            }
        }
        _ => {}
    }
}

impl<'a> Cells<'a> {
    fn all(&self, role: Role, channel: Option<&str>) -> impl Iterator<Item = &'a str> {
        self.cells.iter().filter(move |(it, _)| it.role == role && it.channel == channel).map(|(_, cell)| *cell)
    }

    fn notes(&self) -> String {
        let notes = self.cells.iter().filter(|(column, _)| column.role == Role::Note);
        let notes = notes.map(|(column, cell)| format!("{}: {cell}", column.title));
        // Any of these could end the comment, and let the rest of a note become a key.
        let ends_line = |it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}' | '\u{feff}');
        let comment = |note: String| note.split(ends_line).map(|line| format!("# {line}\n")).collect::<String>();
        notes.map(comment).collect()
    }

    /// Those listed; or else those with a cell of their own; or all, if the calendar never lists them.
    fn channels(&self, has_list: bool, problems: &mut Vec<Problem>) -> Vec<&'a str> {
        let names = || self.config.channels.iter().map(|channel| channel.name.as_str());
        let has_cells = |name: &&str| self.cells.iter().any(|(column, _)| column.channel == Some(name));
        let Some(list) = self.all(Role::Channels, None).next().map(fold) else {
            let channels: Vec<_> = names().filter(|name| !has_list || has_cells(name)).collect();
            if channels.is_empty() {
                problems.push(Problem::new("faltan los canales", "Escríbelos separados por comas, o escribe «todos»."));
            }
            return channels;
        };
        let find = |typed: &str| names().find(|name| fold(name) == typed);
        let mut listed = Vec::new();
        for part in split(&list, &[',', ';', '|', '/', '+', '\n']) {
            let words = part.split_whitespace().filter(|word| !matches!(*word, "y" | "e"));
            for typed in if find(part).is_some() { vec![part] } else { words.collect() } {
                match find(typed) {
                    Some(name) => listed.push(name),
                    None if matches!(typed, "todos" | "todas") => listed.extend(names()),
                    None => {
                        let message = format!("«{}» no es un canal de publicar.yaml", short(typed));
                        problems.push(Problem::new(message, suggest(typed, names())));
                        return Vec::new();
                    }
                }
            }
        }
        for name in names().filter(|name| has_cells(name) && !listed.contains(name)) {
            let message = format!("hay contenido para «{name}», que no está entre sus canales");
            problems.push(Problem::new(message, "Añade el canal, o vacía sus celdas."));
        }
        names().filter(|name| listed.contains(name)).collect()
    }

    /// The keys of the piece, or of one variant, in their usual order.
    fn content(&self, channel: Option<&str>, problems: &mut Vec<Problem>) -> Map<String, Value> {
        let mut content = Map::new();
        for key in keys::CONTENT.iter().map(|key| key.name) {
            let list = |values: Vec<&str>| (!values.is_empty()).then(|| json!(values));
            let value = match key {
                "programada" => self.schedule(channel),
                "cards" => self.cards(channel),
                "utm" => Ok(self.utm(channel)),
                "hilo" => Ok(list(self.all(Role::Thread, channel).collect())),
                _ => Ok(self.all(Role::Text(key), channel).next().map(Value::from).or_else(|| {
                    list(self.all(Role::List(key), channel).flat_map(|it| split(it, &[',', ';', '|', '\n'])).collect())
                })),
            };
            content.extend(value.map_err(|it| problems.push(it)).ok().flatten().map(|value| (key.to_owned(), value)));
        }
        content
    }

    /// A variant's own cell, or else the piece's.
    fn inherited(&self, role: Role, channel: Option<&str>) -> Option<&'a str> {
        self.all(role, channel).chain(self.all(role, None)).next()
    }

    fn schedule(&self, channel: Option<&str>) -> Result<Option<Value>, Problem> {
        if self.all(Role::Date, channel).chain(self.all(Role::Time, channel)).next().is_none() {
            return Ok(None);
        }
        let no_date = || Problem::new("hay una hora sin fecha", "Añade la fecha, o borra la hora.");
        let date = self.inherited(Role::Date, channel).ok_or_else(no_date)?;
        if date.parse::<f64>().is_ok() {
            let fix = "Da formato de fecha a esa columna en la hoja de cálculo, y guárdala de nuevo.";
            return Err(Problem::new(format!("«{}» es un número, no una fecha", short(date)), fix));
        }
        // Spreadsheets export a date without a time as its midnight.
        let day = [" 00:00:00", "T00:00:00", " 0:00:00", " 00:00", " 0:00"].iter().find_map(|it| date.strip_suffix(it));
        let typed = match (self.inherited(Role::Time, channel), time::has_time(date)) {
            (None, true) if day.is_none() => date.to_owned(),
            (Some(_), true) if day.is_none() && self.all(Role::Time, channel).next().is_none() => date.to_owned(),
            (Some(_), true) if day.is_none() => {
                let message = format!("«{}» ya tiene hora, y hay otra en su columna", short(date));
                return Err(Problem::new(message, "Deja solo una."));
            }
            (hour, _) => {
                let fix = "Escríbela en una columna «hora», o da una para todas las filas con «--hora 09:00».";
                let no_time = || Problem::new(format!("«{}» no tiene hora", short(date)), fix);
                format!("{} {}", day.unwrap_or(date), hour.or(self.dates.time).ok_or_else(no_time)?)
            }
        };
        let zone = time::zone_of(self.config)?;
        let moment = time::parse_in_order(&typed, zone, self.dates.order)?;
        let local = zone.to_datetime(moment).strftime("%Y-%m-%d %H:%M").to_string();
        let is_exact = time::parse(&local, zone).is_ok_and(|it| it == moment);
        Ok(Some(if is_exact { local } else { moment.to_string() }.into()))
    }

    fn cards(&self, channel: Option<&str>) -> Result<Option<Value>, Problem> {
        let files: Vec<_> = self.all(Role::Cards, channel).flat_map(|it| split(it, &[',', ';', '|', '\n'])).collect();
        let alts: Vec<_> = match (files.len(), &self.all(Role::Alt, channel).collect::<Vec<_>>()[..]) {
            (1, [only]) => vec![*only],
            (_, cells) => cells.iter().flat_map(|cell| split(cell, &['|', '\n'])).collect(),
        };
        match alts.len() {
            0 => Ok((!files.is_empty()).then(|| json!(files))),
            count if count == files.len() => {
                Ok(Some(files.iter().zip(alts).map(|(file, alt)| json!({ "archivo": file, "alt": alt })).collect()))
            }
            count => {
                let message = format!("las cards ({}) y sus «alt» ({count}) no coinciden", files.len());
                Err(Problem::new(message, "Escribe un «alt» por card, en el mismo orden y separados por «|»."))
            }
        }
    }

    /// A variant's `utm` replaces the piece's, so it repeats the tags that it does not change.
    fn utm(&self, channel: Option<&str>) -> Option<Value> {
        self.cells.iter().find(|(column, _)| matches!(column.role, Role::Utm(_)) && column.channel == channel)?;
        Some(
            keys::UTM
                .iter()
                .filter_map(|key| Some((key.name, self.inherited(Role::Utm(key.name), channel)?)))
                .collect(),
        )
    }
}

fn split<'a>(cell: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    cell.split(separators).map(str::trim).filter(|part| !part.is_empty())
}
