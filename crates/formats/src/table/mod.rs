//! The one table reader: rows of cells, read as labels or numbers, in whatever dialect was saved.

mod cells;
mod dialect;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt::Display;
use std::path::Path;

pub(crate) use cells::Row;
use cells::Splitter;
use dialect::{Dialect, Separator};
use maxchain_model::Labels;

use crate::error::{place, shown};
use crate::number::{Value, with_decimal_mark};
use crate::source::Source;
use crate::{Error, Result};

/// The rows among which a header is looked for.
const HEAD: usize = 40;

pub(crate) struct Table<'a> {
    path: &'a Path,
    text: &'a str,
    dialect: Dialect,
    /// Empty columns to the left of the data.
    margin: usize,
    decimal_mark: OnceCell<Option<char>>,
}

impl<'a> Table<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let text = source.text()?;
        Ok(Self::in_dialect(source.path, text, Dialect::of(text)))
    }

    /// The table in which each line is one cell.
    pub fn of_lines(source: &'a Source) -> Result<Self> {
        let text = source.text()?;
        Ok(Self::in_dialect(
            source.path,
            text,
            Dialect::with_separator(text, Separator::None),
        ))
    }

    /// Keeps a row that begins with one of `labels` from being taken for a comment.
    pub fn knowing(mut self, labels: &Labels) -> Self {
        if !labels.is_counted() {
            labels
                .iter()
                .for_each(|label| self.dialect.note_label(&label));
        }
        self
    }

    fn in_dialect(path: &'a Path, text: &'a str, dialect: Dialect) -> Self {
        let margin = (Splitter::new(text, &dialect).take(HEAD).flatten())
            .filter(|row| row.filled().count() > 1)
            .filter_map(|row| row.filled().next())
            .min();
        Self {
            path,
            text,
            margin: margin.unwrap_or(0),
            dialect,
            decimal_mark: OnceCell::new(),
        }
    }

    /// Every row that is neither empty nor a comment.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>>> {
        Splitter::new(self.text, &self.dialect).map(|row| {
            let mut row = row.map_err(|(line, cause)| self.error(line, cause))?;
            let empty = row.filled().next().unwrap_or(0);
            row.cells.drain(..empty.min(self.margin));
            Ok(row)
        })
    }

    /// The first rows: at least one, and enough to hold any title and header.
    pub fn head(&self) -> Result<Vec<Row<'_>>> {
        let head: Vec<_> = self.rows().take(HEAD).collect::<Result<_>>()?;
        match head.is_empty() {
            true => Err(self.error(None, "the file is empty")),
            false => Ok(head),
        }
    }

    pub fn is_spaced(&self) -> bool {
        self.dialect.separator == Separator::Spaces
    }

    pub fn error(&self, line: impl Into<Option<usize>>, cause: impl ToString) -> Error {
        Error::input(self.path, line, cause)
    }

    pub fn warn(&self, line: impl Into<Option<usize>>, note: impl Display) {
        log::warn!("{}: {note}", place(self.path, line.into()));
    }

    /// Tells the user that `rows`, above the table proper, are not read.
    pub fn skip_titles(&self, rows: &[Row]) {
        for row in rows {
            let text = row.filled().next().map_or("", |column| row.get(column));
            self.warn(row.line, format!("{} is skipped as a title", shown(text)));
        }
    }

    /// The number of rows in the header that begins `rows`: two if the second, with nothing in the
    /// `label_columns` and no number, gives units.
    pub fn header_rows(&self, rows: &[Row], label_columns: &[usize]) -> usize {
        let gives_units = |row: &&Row| {
            label_columns.iter().all(|&at| row.get(at).is_empty())
                && !row
                    .filled()
                    .any(|at| is_number(row.get(at)) || is_unknown(row.get(at)))
        };
        let units = rows.get(1).filter(gives_units);
        units
            .inspect(|row| self.warn(row.line, "this row is skipped as units"))
            .map_or(1, |_| 2)
    }

    /// Refuses a row with cells to the right of the `width` columns that the table has.
    pub fn check_width(&self, row: &Row, width: usize) -> Result<()> {
        if row.width() <= width {
            return Ok(());
        }
        let cause = format!(
            "this row has {} cells, but the table has {width} columns; \
             a label or a number that holds the separator must be in quotes",
            row.width()
        );
        Err(self.error(row.line, cause))
    }

    /// The label of a state, which must be there.
    pub fn label<'r>(&self, row: &'r Row, column: usize) -> Result<Cow<'r, str>> {
        let text = row.get(column);
        if text.is_empty() {
            let cause = format!("column {} is empty, but should name a state", column + 1);
            Err(self.error(row.line, cause))
        } else if !row.cells[column].quoted && text.contains('#') && text.contains(" # ") {
            let advice = "put a comment on a line of its own, or a label in quotes";
            Err(self.error(
                row.line,
                format!("{} may end in a comment; {advice}", shown(text)),
            ))
        } else {
            Ok(row.label(column))
        }
    }

    /// The number that `text` is, which must not be negative. An error is a cause for the user.
    pub fn amount<V: Value>(&self, text: &str) -> std::result::Result<V, String> {
        match self.number::<V>(text)? {
            value if value.is_negative() => Err(format!("{} is negative", shown(text))),
            value => Ok(value),
        }
    }

    fn number<V: Value>(&self, text: &str) -> std::result::Result<V, String> {
        let may_mark_thousands = text.len() >= 5 && text.as_bytes()[text.len() - 4] == b'.';
        match V::parse(text) {
            Ok(value) if !may_mark_thousands || text.starts_with('0') => return Ok(value),
            Err(_) if text.is_empty() => return Err("the cell is empty".into()),
            _ => {}
        }
        match ['.', ','].map(|mark| with_decimal_mark(text, mark)) {
            [Some(point), Some(comma)] if point != comma => match self.decimal_mark() {
                Some('.') => V::parse(&point),
                Some(_) => V::parse(&comma),
                None if text.contains('.') && self.dialect.separator != Separator::Byte(b';') => {
                    V::parse(&point)
                }
                None => Err(format!(
                    "{} is ambiguous, since its mark may be for decimals or for thousands; \
                     write it with no thousands mark, or with one more decimal",
                    shown(text)
                )),
            },
            [Some(plain), _] | [_, Some(plain)] => V::parse(&plain),
            [None, None] => V::parse(text),
        }
    }

    /// The decimal mark, if the numbers that can be read in only one way agree on it.
    fn decimal_mark(&self) -> Option<char> {
        *self.decimal_mark.get_or_init(|| {
            let mut seen = [false; 2];
            for row in self.rows().flatten() {
                let texts = row.filled().map(|column| row.get(column));
                for text in texts.filter(|text| text.contains(['.', ','])) {
                    match ['.', ','].map(|mark| with_decimal_mark(text, mark).is_some()) {
                        [true, false] => seen[0] = true,
                        [false, true] => seen[1] = true,
                        _ => {}
                    }
                }
            }
            (seen[0] != seen[1]).then_some(if seen[0] { '.' } else { ',' })
        })
    }
}

/// Whether `text` is a number with either decimal mark.
pub(crate) fn is_number(text: &str) -> bool {
    (['.', ','].iter()).any(|&mark| with_decimal_mark(text, mark).is_some())
}

/// Whether `text` stands for an unknown value.
pub fn is_unknown(text: &str) -> bool {
    (["?", "NA", "NaN", "N/A", "#N/A", "<NA>"].iter()).any(|name| name.eq_ignore_ascii_case(text))
}

/// A column's name in lower case, without spaces, punctuation or a unit in brackets.
pub(crate) fn column_name(text: &str) -> String {
    let name = text.split(['(', '[']).next().unwrap_or(text);
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// Whether a column's name says that it holds the weights of states or of moves.
pub(crate) fn names_values(text: &str) -> bool {
    const NAMES: &str = "weight prior probability prob p w value count frequency freq rate flow \
                         stationary pi π share visits";
    let name = column_name(text);
    (NAMES.split(' ')).any(|known| known == name || Some(known) == name.strip_suffix('s'))
}

/// Whether a column's name says that it holds the labels of states.
pub(crate) fn names_states(text: &str) -> bool {
    const NAMES: &str = "state node label name id vertex zone station stateid nodeid";
    NAMES.split(' ').any(|known| known == column_name(text))
}
