//! A CSV as a spreadsheet or a CRM exports it: any usual separator, titles above the header and
//! empty rows. The text has LF line ends.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use crate::problem::Problem;

/// In a table of one column none of them shows, and the first is taken: the least likely in a cell.
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// How many rows with content may come before the header.
const MOST_TITLES: usize = 20;
/// In bytes. Read whole, a row of empty cells takes many times its size.
const LONGEST_ROW: u64 = 1_000_000;

pub struct Table<'a> {
    text: &'a str,
    separator: u8,
    pub header: Row,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// As a spreadsheet numbers it, from 1.
    pub number: usize,
    record: StringRecord,
    flaw: Option<Flaw>,
}

/// What hides the rest of the file.
#[derive(Clone, Copy, Debug)]
enum Flaw {
    OpenQuote,
    TooLong,
}

impl<'a> Table<'a> {
    /// The table under the first row that `is_header` accepts.
    pub fn find(text: &'a str, is_header: impl Fn(&Row) -> bool) -> Option<Self> {
        let with = |separator| {
            let header = rows(text, separator).take(MOST_TITLES + 1).find(&is_header)?;
            Some(Self { text, separator, header })
        };
        SEPARATORS.into_iter().filter_map(with).min_by_key(|it| (it.header.number, Reverse(it.header.record.len())))
    }

    /// The rows with content above the header.
    pub fn titles(&self) -> impl Iterator<Item = Row> {
        rows(self.text, self.separator).take_while(|row| row.number < self.header.number)
    }

    /// The rows with content under the header. One whose cells cannot be trusted is a problem.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row, Problem>> {
        self.rows_from(self.header.number + 1)
    }

    /// The same from row `first` on, for a table whose first row turns out to be data.
    pub fn rows_from(&self, first: usize) -> impl Iterator<Item = Result<Row, Problem>> {
        let rows = rows(self.text, self.separator);
        rows.filter(move |row| row.number >= first || row.flaw.is_some()).map(|row| self.checked(row))
    }

    fn checked(&self, row: Row) -> Result<Row, Problem> {
        if let Some(flaw) = row.flaw {
            let (what, fix) = match flaw {
                Flaw::OpenQuote => {
                    ("abre unas comillas que no se cierran", "Ciérralas o quítalas: ocultan las filas siguientes.")
                }
                Flaw::TooLong => ("ocupa más de 1 MB", "Quita las columnas que no uses, y cierra sus comillas."),
            };
            return Err(Problem::new(format!("la fila {} {what}", row.number), fix));
        }
        if row.cells().skip(self.header.record.len()).any(|cell| !cell.is_empty()) {
            let message = format!("la fila {} tiene más columnas que la primera de la tabla", row.number);
            let separator = char::from(self.separator).escape_default();
            return Err(Problem::new(message, format!("Si un valor lleva «{separator}», ponlo entre comillas.")));
        }
        Ok(row)
    }
}

impl Row {
    /// Trimmed, and empty past the row's end.
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).map_or("", str::trim)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(str::trim)
    }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let bytes = text.as_bytes().take(LONGEST_ROW);
    let mut reader = ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes);
    let (mut start, mut number) = (0, 0);
    let every_row = std::iter::from_fn(move || {
        let mut record = StringRecord::new();
        if reader.is_done() {
            return None;
        }
        reader.get_mut().set_limit(LONGEST_ROW);
        // Valid text in memory fails only where the limit cuts a character in two.
        let is_read = reader.read_record(&mut record).unwrap_or_default();
        let is_cut = reader.get_ref().limit() == 0;
        if !is_read && !is_cut {
            return None;
        }
        let end = reader.position().byte() as usize;
        let written = text.get(start..end).unwrap_or_default();
        start = end;
        // The reader skips blank lines, which a spreadsheet counts.
        number += 1 + written.bytes().take_while(|&byte| byte == b'\n').count();
        let flaw = has_open_quote(&record, written).then_some(Flaw::OpenQuote).or(is_cut.then_some(Flaw::TooLong));
        Some(Row { number, record, flaw })
    });
    every_row.filter(|row| row.flaw.is_some() || row.cells().any(|cell| !cell.is_empty()))
}

/// The reader forgives a stray quote by taking the next lines into the cell. A true cell of several
/// lines is written whole between quotes.
fn has_open_quote(record: &StringRecord, written: &str) -> bool {
    let mut rest = written;
    record.iter().filter(|cell| cell.contains('\n')).any(|cell| {
        let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
        rest.split_once(&quoted).map(|(_, after)| rest = after).is_none()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let table = Table::find(text, |row| row.cells().any(|cell| cell == "b")).unwrap();
        let show = |row: Row| format!("{}:{}", row.number, row.cells().collect::<Vec<_>>().join("/"));
        table.rows().map(|row| row.map_or_else(|problem| problem.message, show)).collect()
    }

    #[test]
    fn rows_are_numbered_as_a_spreadsheet_shows_them() {
        let text = "Clientes, marzo;\n\na;b\n1,5;\"dos\nlíneas\"\n;\n\n 3 ;4;\n5";
        assert_eq!(read(text), ["4:1,5/dos\nlíneas", "7:3/4/", "8:5"]);
    }

    #[test]
    fn every_separator_reads_the_same() {
        for separator in [",", ";", "\t", "|"] {
            assert_eq!(read(&"sep=,\na,b\n1,2\n".replace(',', separator)), ["3:1/2"]);
        }
    }

    #[test]
    fn a_row_past_the_limit_is_a_problem_wherever_it_is_cut() {
        for row in [",".repeat(2_000_000), "ñ".repeat(1_000_000), format!("a{}", "ñ".repeat(1_000_000))] {
            assert_eq!(read(&format!("a,b\n1,2\n{row}\n3,4\n"))[..2], ["2:1/2", "la fila 3 ocupa más de 1 MB"]);
        }
    }

    #[test]
    fn a_stray_quote_or_separator_does_not_hide_or_shift_cells() {
        let open = "la fila 2 abre unas comillas que no se cierran";
        assert_eq!(read("a,b\n1,\"2\n3,4\n"), [open]);
        assert_eq!(read("a,b\n\"1,2\n\"3,4\n5\" disco,6\n"), [open, "3:5\" disco/6"]);
        assert_eq!(read("a,b\nPérez, Ana,2\n"), ["la fila 2 tiene más columnas que la primera de la tabla"]);
    }
}
