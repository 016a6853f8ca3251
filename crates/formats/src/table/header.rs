//! What stands above a table's data: titles, a header and a row of units.

use foldhash::HashSet;
use maxchain_model::Labels;

use super::cells::Cell;
use super::{Row, Table, is_entry, is_number};
use crate::Result;
use crate::columns::{names_index, names_states, names_values};
use crate::error::shown;
use crate::label::find;
use crate::number::all_digits;

/// The top of a table.
pub(crate) struct Top<'a> {
    /// With one cell over each column.
    pub header: Option<Row<'a>>,
    /// The first rows of data: at least one.
    pub rows: Vec<Row<'a>>,
}

impl<'a> Top<'a> {
    /// The name of a column, which is empty if it has none.
    pub fn name(&self, column: usize) -> &str {
        self.header.as_ref().map_or("", |header| header.get(column))
    }

    /// The name of every column.
    pub fn names(&self) -> Vec<&str> {
        (0..self.width()).map(|column| self.name(column)).collect()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.header.as_ref().unwrap_or(&self.rows[0]).cells.len()
    }

    /// The line of the header, or else of the first row.
    pub fn line(&self) -> usize {
        self.header.as_ref().unwrap_or(&self.rows[0]).line
    }

    /// The first cells of one column.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row.get(column))
    }

    pub fn has_numbers(&self, column: usize) -> bool {
        self.column(column).any(is_number)
    }
}

/// Whether `texts` are 0, 1, 2… or 1, 2, 3…, as programs number rows and columns.
pub(crate) fn counts_up(texts: impl IntoIterator<Item: AsRef<str>>) -> bool {
    let mut numbers = texts
        .into_iter()
        .map(|text| text.as_ref().parse::<usize>().ok());
    let Some(Some(first @ (0 | 1))) = numbers.next() else {
        return false;
    };
    numbers
        .zip(first + 1..)
        .all(|(found, next)| found == Some(next))
}

impl Table<'_> {
    /// Tells the user that `rows`, above the table proper, are not read.
    pub fn skip_titles(&self, rows: &[Row]) {
        for row in rows {
            let text = row.filled().next().map_or("", |column| row.get(column));
            self.warn(row.line, format!("{} is skipped as a title", shown(text)));
        }
    }

    /// The top of a table that begins at row `at` of its `head`, with a header or with data.
    pub fn top<'t>(&self, mut head: Vec<Row<'t>>, at: usize, is_header: bool) -> Result<Top<'t>> {
        self.skip_titles(&head[..at]);
        let mut rows = head.split_off(at);
        if !is_header {
            return Ok(Top { header: None, rows });
        }
        let mut header = rows.remove(0);
        if let [first, second, ..] = &rows[..]
            && gives_units(first, second)
        {
            self.warn(rows.remove(0).line, "this row is skipped as units");
        }
        if rows.is_empty() {
            return Err(self.error(header.line, "there are no rows below the header"));
        }
        if self.lacks_corner(&header, &rows) {
            header.cells.insert(0, Cell::default());
        }
        let header = Some(header);
        Ok(Top { header, rows })
    }

    /// The top of a table whose rows hold numbers about states with these `labels`.
    ///
    /// Rows above the first state that hold numbers are data too, so that a wrong label there is
    /// not skipped as a title.
    pub fn top_of_states(&self, labels: &Labels) -> Result<Top<'_>> {
        let head = self.head()?;
        let has_entry = |row: &Row| row.filled().any(|column| is_entry(row.get(column)));
        let has_state = |row: &Row| {
            row.filled()
                .any(|at| find(labels, &row.label(at)).is_some())
        };
        let margin = head[head.len() - 1].filled().next();
        let is_shaped = |row: &Row| row.filled().next() == margin && row.cells.len() > 1;
        // pandas heads a column that has no name with its number.
        let is_numbered = |row: &Row| {
            let names = &row.texts()[1..];
            row.line == head[0].line
                && !is_number(row.get(0))
                && head.len() > 1
                && names.first() == Some(&"0")
                && counts_up(names)
                && find(labels, row.get(0)).is_none()
        };
        let is_data = |row: &Row| {
            let is_named = row.filled().skip(1).any(|at| names_values(row.get(at)));
            let starts_with_state = find(labels, &row.label(0)).is_some() && !is_named;
            let is_headed = names_states(row.get(0)) && find(labels, row.get(0)).is_none();
            is_shaped(row)
                && !is_headed
                && !is_numbered(row)
                && (has_entry(row) || starts_with_state)
        };
        let first = (head
            .iter()
            .position(|row| is_data(row) && has_entry(row) && has_state(row)))
        .unwrap_or(head.len() - 1);
        let start = first
            - head[..first]
                .iter()
                .rev()
                .take_while(|row| is_data(row))
                .count();
        let is_header = |&at: &usize| {
            let is_units =
                at > 0 && head[at - 1].width() > 1 && gives_units(&head[at], &head[start]);
            let is_wide = head[at].width() > 1 && head[at].cells.len() >= head[start].width();
            !is_units && (is_wide || self.lacks_corner(&head[at], &head[at + 1..]))
        };
        match (0..start).rfind(is_header) {
            Some(at) => {
                let mut head = head;
                let name = head[at].get(0).to_owned();
                if head[at].get(1) == "0" && !names_states(&name) && !names_index(&name) {
                    self.warn(
                        head[at].line,
                        format!("{} is read as a column's name", shown(&name)),
                    );
                }
                let notes = head.drain(at + 1..start).collect::<Vec<_>>();
                for row in notes {
                    self.warn(row.line, "this row is skipped as part of the header");
                }
                self.top(head, at, true)
            }
            None => self.top(head, start, false),
        }
    }

    /// Whether `header` has no cell over the names of the `rows`, as R writes a table.
    pub fn lacks_corner(&self, header: &Row, rows: &[Row]) -> bool {
        let names = || rows.iter().map(|row| row.get(0));
        let is_quoted = header.cells.iter().all(|cell| cell.quoted)
            && rows.iter().all(|row| row.cells[0].quoted)
            && (self.is_spaced() || header.cells.len() == 1 || names().all(all_digits));
        let numbers_words = || counts_up(names()) && rows.iter().all(|row| !is_number(row.get(1)));
        rows.iter()
            .all(|row| row.cells.len() == header.cells.len() + 1)
            && names().collect::<HashSet<_>>().len() == rows.len()
            && (is_quoted || (self.is_spaced() && numbers_words()))
    }
}

/// Whether `row` has nothing where the `next` has its labels, and words only over its numbers.
fn gives_units(row: &Row, next: &Row) -> bool {
    let is_unit = |at| !is_entry(row.get(at)) && is_entry(next.get(at));
    row.width() > 0 && row.filled().all(is_unit) && next.filled().any(|at| row.get(at).is_empty())
}
