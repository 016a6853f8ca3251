//! Splits text into rows of cells.
//!
//! The `csv` crate cannot do this job: it has no runs of spaces as separator, keeps the quotes of
//! a padded cell, reads past a quote that is never closed, and does not say what was quoted.

use std::borrow::Cow;

use super::dialect::{Dialect, Separator};
use crate::label::trimmed;
use crate::source::{line_end, line_ends};

#[derive(Clone, Debug)]
pub(crate) struct Cell<'a> {
    /// Without its quotes, but with any padding inside them.
    pub raw: Cow<'a, str>,
    pub quoted: bool,
}

/// A row with at least one cell that is not empty.
#[derive(Clone, Debug)]
pub(crate) struct Row<'a> {
    pub line: usize,
    pub cells: Vec<Cell<'a>>,
}

impl Row<'_> {
    /// The text in one column, which is empty past the end of the row.
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| trimmed(&cell.raw))
    }

    /// The label in one column.
    pub fn label(&self, column: usize) -> Cow<'_, str> {
        crate::label::from_cell(self.cells.get(column).map_or("", |cell| &cell.raw))
    }

    /// The columns that are not empty.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.cells.len()).filter(|&column| !self.get(column).is_empty())
    }

    /// The number of columns up to the last one that is not empty.
    pub fn width(&self) -> usize {
        self.filled().next_back().map_or(0, |last| last + 1)
    }
}

/// The rows of a text, without comments and empty rows. An error is a line and a cause.
#[derive(Clone)]
pub(super) struct Splitter<'a> {
    rest: &'a str,
    line: usize,
    dialect: &'a Dialect,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str, dialect: &'a Dialect) -> Self {
        Self {
            rest: text,
            line: 1,
            dialect,
        }
    }

    fn skip_padding(&mut self) {
        let separator = self.dialect.separator;
        self.rest = (self.rest).trim_start_matches(|c| separator.is_padding(c));
    }

    fn at_line_end(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(['\n', '\r'])
    }

    fn skip_line(&mut self) {
        let rest = &self.rest[line_end(self.rest.as_bytes(), 0)..];
        self.rest = (rest.strip_prefix("\r\n").or(rest.get(1..))).unwrap_or("");
        self.line += 1;
    }

    fn quoted(&mut self) -> Result<Cell<'a>, &'static str> {
        let inside = &self.rest[1..];
        let mut end = 0;
        loop {
            end += inside[end..].find('"').ok_or("a quote is never closed")?;
            if !inside[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        let text = &inside[..end];
        self.rest = &inside[end + 1..];
        let after = self.rest.len();
        self.skip_padding();
        let separated = match self.dialect.separator {
            Separator::Byte(byte) => self.rest.as_bytes().first() == Some(&byte),
            Separator::Spaces => self.rest.len() < after,
            Separator::None => false,
        };
        if !(separated || self.at_line_end()) {
            return Err("text follows a closing quote; a quote inside a quoted label is doubled");
        }
        self.line += line_ends(text.as_bytes());
        let raw = match text.contains('"') {
            true => text.replace("\"\"", "\"").into(),
            false => text.into(),
        };
        Ok(Cell { raw, quoted: true })
    }

    fn plain(&mut self) -> Cell<'a> {
        let (text, rest) = (self.rest).split_at(self.dialect.separator.cell_end(self.rest));
        self.rest = rest;
        Cell {
            raw: trimmed(text).into(),
            quoted: false,
        }
    }

    fn cells(&mut self) -> Result<Vec<Cell<'a>>, &'static str> {
        let mut cells = Vec::new();
        loop {
            cells.push(match self.rest.starts_with('"') {
                true => self.quoted()?,
                false => self.plain(),
            });
            match self.dialect.separator {
                Separator::Byte(_) if !self.at_line_end() => self.rest = &self.rest[1..],
                Separator::Spaces => {
                    self.skip_padding();
                    if self.at_line_end() || self.dialect.is_comment(self.rest) {
                        return Ok(cells);
                    }
                }
                _ => return Ok(cells),
            }
            self.skip_padding();
        }
    }
}

impl<'a> Iterator for Splitter<'a> {
    type Item = Result<Row<'a>, (usize, &'static str)>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            self.skip_padding();
            let line = self.line;
            let cells = match self.dialect.is_comment(self.rest) {
                true => Ok(Vec::new()),
                false => self.cells(),
            };
            self.skip_line();
            match cells.map(|cells| Row { line, cells }) {
                Ok(row) if row.width() == 0 => {}
                row => return Some(row.map_err(|cause| (line, cause))),
            }
        }
        None
    }
}
