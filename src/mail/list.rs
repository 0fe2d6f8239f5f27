//! `para` and the suppression list into the people who get a mailing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::fields::{address_rank, field_name};
use super::{Recipient, Recipients, Values, parse_address};
use crate::piece::Audience;
use crate::problem::{Findings, Located, Place, Problem};
use crate::source::{self, table::Row, table::Table};
use crate::text::spanish::count;

const LARGEST_FILE: u64 = 50_000_000;
const MOST_ROWS: usize = 500_000;
const MOST_COLUMNS: usize = 500;
/// How many bad rows are named one by one.
const MOST_LISTED: usize = 20;
const WORKBOOKS: [&str; 4] = ["xlsx", "xls", "ods", "numbers"];
const ADDRESS_FIX: &str = "Escribe una sola dirección, como ana@example.com, o quítala de la lista.";

/// Everyone in `audience`, once, but for those in `suppression`.
pub fn read_list(
    audience: &Located<Audience>,
    suppression: Option<&Located<PathBuf>>,
    found: &mut Findings,
) -> Recipients {
    let (place, problems) = (&audience.place, found.problems.len());
    let mut list = match &audience.value {
        Audience::Addresses(addresses) => read_inline(addresses, found),
        Audience::File(path) => read_file(path, place, found),
    };

    let mut seen = HashSet::with_capacity(list.people.len());
    let repeated = remove(&mut list, |person| !seen.insert(person.identity()));
    drop(seen);
    if repeated > 0 {
        let message = format!("«para» tiene {}", count(repeated, "dirección repetida", "direcciones repetidas"));
        found.notice(place, message, "Cada persona recibe un solo correo, con los datos de su primera fila.");
    }

    let gone = suppression.map(|file| read_suppressed(file, found)).unwrap_or_default();
    let suppressed = remove(&mut list, |person| gone.contains(&person.identity()));
    if suppressed > 0 {
        let who = count(suppressed, "dirección de «para» está", "direcciones de «para» están");
        found.notice(place, format!("{who} en la lista de bajas"), "Quien está en ella no recibe el correo.");
    }

    if list.people.is_empty() && found.problems.len() == problems {
        found.problem(place, "en «para» no queda nadie a quien enviar", "Añade al menos una dirección.");
    }
    list
}

/// The identities in each of the file's columns of addresses.
fn read_suppressed(file: &Located<PathBuf>, found: &mut Findings) -> HashSet<String> {
    let Recipients { columns, people, .. } = read_file(&file.value, &file.place, found);
    let others: Vec<_> = (0..columns.len()).filter(|&column| address_rank(&columns[column]).is_some()).collect();
    let (mut gone, mut bad): (HashSet<_>, _) = (people.iter().map(Recipient::identity).collect(), Capped::default());
    for cell in people.iter().flat_map(|person| others.iter().map(|&column| person.values.get(column))) {
        match parse_address(cell) {
            Some(address) => _ = gone.insert(address.to_lowercase()),
            None if cell.contains('@') => bad.push(
                Problem::new(format!("en la lista de bajas, {}", not_an_address(cell)), ADDRESS_FIX).at(&file.place),
            ),
            None => {}
        }
    }
    found.problems.extend(bad.finish());
    gone
}

fn remove(list: &mut Recipients, mut unwanted: impl FnMut(&Recipient) -> bool) -> usize {
    let before = list.people.len();
    list.people.retain(|person| !unwanted(person));
    before - list.people.len()
}

fn read_inline(addresses: &[Located<String>], found: &mut Findings) -> Recipients {
    let mut list = Recipients::default();
    let mut bad = Capped::default();
    for written in addresses {
        match parse_address(&written.value) {
            Some(address) => list.people.push(Recipient { address, values: Values::default() }),
            None => bad.push(Problem::new(not_an_address(&written.value), ADDRESS_FIX).at(&written.place)),
        }
    }
    found.problems.extend(bad.finish());
    list
}

fn read_file(path: &Path, place: &Place, found: &mut Findings) -> Recipients {
    let unread = Recipients { is_unread: true, ..Recipients::default() };
    let text = match source::read_text(path, LARGEST_FILE) {
        Ok(text) if is_nfc(&text) => text,
        Ok(text) => text.nfc().collect(),
        Err(mut problem) => {
            let extension = path.extension().unwrap_or_default();
            if path.is_file() && WORKBOOKS.iter().any(|it| extension.eq_ignore_ascii_case(it)) {
                let message = format!("«{}» es una hoja de cálculo, no un CSV", source::shown(path));
                problem = Problem::new(message, "Guárdala como «CSV UTF-8» y usa ese archivo.");
            }
            found.problems.push(problem.at(place));
            return unread;
        }
    };
    let mut within = Findings::default();
    let list = read_table(&text, &mut within).unwrap_or_else(|problem| {
        within.problems = vec![problem];
        unread
    });
    let name = path.file_name().unwrap_or_default().display();
    let locate = |it: Problem| Problem::new(format!("en «{name}», {}", it.message), it.fix).at(place);
    found.problems.extend(within.problems.into_iter().map(locate));
    found.notices.extend(within.notices.into_iter().map(locate));
    list
}

fn read_table(text: &str, found: &mut Findings) -> Result<Recipients, Problem> {
    if text.trim().is_empty() {
        let fix = "Si no debe tener a nadie, escribe «email» en su primera línea; si no, expórtalo de nuevo.";
        found.notices.push(Problem::new("no hay nada escrito", fix));
        return Ok(Recipients::default());
    }
    let Columns { table, first_row, address, fields } = Columns::find(text)?;
    let (mut people, mut bad, mut blank) = (Vec::new(), Capped::default(), Vec::new());
    for (index, row) in table.rows_from(first_row).enumerate() {
        if index == MOST_ROWS {
            return Err(Problem::new(format!("hay más de {MOST_ROWS} filas"), "Reparte la lista entre varias piezas."));
        }
        let row = match row {
            Ok(row) => row,
            Err(problem) => {
                bad.push(problem);
                continue;
            }
        };
        let written = row.cell(address);
        if let Some(address) = parse_address(written) {
            let values = fields.iter().map(|(column, _)| row.cell(*column)).collect();
            people.push(Recipient { address, values });
        } else if written.is_empty() && !has_address(&row) {
            blank.push(row.number);
        } else if written.is_empty() {
            let message = format!("la fila {} tiene la dirección en otra columna", row.number);
            bad.push(Problem::new(message, "Ponla en la misma columna que las demás."));
        } else {
            bad.push(Problem::new(format!("fila {}: {}", row.number, not_an_address(written)), ADDRESS_FIX));
        }
    }
    found.problems.extend(bad.finish());
    if let Some(first) = blank.first() {
        let message = format!("hay {} sin dirección, desde la fila {first}", count(blank.len(), "fila", "filas"));
        found.notices.push(Problem::new(message, "Esas filas no cuentan."));
    }
    Ok(Recipients { columns: fields.into_iter().map(|(_, name)| name).collect(), people, is_unread: false })
}

/// Where a table keeps its addresses and its merge fields.
struct Columns<'a> {
    table: Table<'a>,
    first_row: usize,
    address: usize,
    fields: Vec<(usize, String)>,
}

impl<'a> Columns<'a> {
    fn find(text: &'a str) -> Result<Self, Problem> {
        let names_address = |row: &Row| row.cells().any(|cell| address_rank(&field_name(cell)).is_some());
        match Table::find(text, |row| names_address(row) && !has_address(row)) {
            Some(table) => Self::named(table),
            None => Self::unnamed(text).ok_or_else(|| {
                let fix = "Titula «email» o «correo» la columna que las tiene, y guarda el archivo como CSV.";
                Problem::new("no hay una columna de direcciones", fix)
            }),
        }
    }

    fn named(table: Table<'a>) -> Result<Self, Problem> {
        if let Some(row) = table.titles().find(has_address) {
            let message = format!("la fila {} tiene una dirección, pero está sobre los títulos", row.number);
            return Err(Problem::new(message, "Pon la fila de títulos la primera, o borra lo que hay encima."));
        }
        let mut fields: Vec<_> =
            table.header.cells().map(field_name).enumerate().filter(|it| !it.1.is_empty()).collect();
        if fields.len() > MOST_COLUMNS {
            return Err(Problem::new(format!("hay más de {MOST_COLUMNS} columnas"), "Exporta solo las que usas."));
        }
        let best = fields.iter().filter_map(|(column, name)| Some((address_rank(name)?, *column, name.clone()))).min();
        let (_, address, name) = best.unwrap_or_default();
        fields.retain(|(column, _)| *column != address);
        if fields.iter().any(|(_, other)| *other == name) {
            let message = format!("hay dos columnas «{}»", table.header.cell(address));
            return Err(Problem::new(message, "Cambia el título de la que no deba recibir el correo."));
        }
        Ok(Self { first_row: table.header.number + 1, table, address, fields })
    }

    /// A list without a header starts with an address, and has no merge fields.
    fn unnamed(text: &'a str) -> Option<Self> {
        let first_row = Table::find(text, |_| true)?.header.number;
        let table = Table::find(text, |row| row.number == first_row && has_address(row))?;
        let with_address = table.header.cells().enumerate().filter(|(_, cell)| parse_address(cell).is_some());
        let [(address, _)] = with_address.collect::<Vec<_>>()[..] else { return None };
        Some(Self { table, first_row, address, fields: Vec::new() })
    }
}

fn has_address(row: &Row) -> bool {
    row.cells().any(|cell| parse_address(cell).is_some())
}

fn not_an_address(written: &str) -> String {
    let shown: String = written.chars().take(80).map(|it| if it.is_control() { ' ' } else { it }).collect();
    format!("«{shown}» no es una dirección de correo")
}

/// The first few problems, and a count of the rest.
#[derive(Default)]
struct Capped {
    listed: Vec<Problem>,
    more: usize,
}

impl Capped {
    fn push(&mut self, problem: Problem) {
        if self.listed.len() < MOST_LISTED {
            self.listed.push(problem);
        } else {
            self.more += 1;
        }
    }

    fn finish(mut self) -> Vec<Problem> {
        if let Some(last) = self.listed.last().filter(|_| self.more > 0) {
            let message = format!("hay {} más con errores", count(self.more, "dirección", "direcciones"));
            let rest = Problem::new(message, "Corrige las anteriores y repite el comando para ver las siguientes.");
            self.listed.push(Problem { place: last.place.clone(), ..rest });
        }
        self.listed
    }
}
