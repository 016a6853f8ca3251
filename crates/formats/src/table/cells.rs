//! Splits text into rows of cells.
//!
//! The `csv` crate would misread files here. It takes the rest of the file for one cell after a
//! quote that is never closed, keeps the quotes of a padded cell, makes `Old_Elm` of `"Old"_Elm`,
//! has no runs of spaces as separator, and does not say what was quoted.

use std::borrow::Cow;

use super::dialect::{Dialect, Line, Separator, is_remark, python_len, quoted_len};
use crate::label::trimmed;
use crate::source::{line_end, line_ends};

#[derive(Clone, Debug, Default)]
pub(crate) struct Cell<'a> {
    /// Without its quotes, but with any padding inside them.
    pub raw: Cow<'a, str>,
    pub quoted: bool,
}

/// A row with a cell that is not empty, or the lone `""` that stands for a missing value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row<'a> {
    pub line: usize,
    pub cells: Vec<Cell<'a>>,
    /// Whether an empty line stands between this row and the one above.
    pub follows_gap: bool,
    pub(super) may_be_comment: bool,
}

impl Row<'_> {
    /// The text in one column, which is empty past the end of the row.
    #[inline]
    pub fn get(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| trimmed(&cell.raw))
    }

    /// The label in one column.
    #[inline]
    pub fn label(&self, column: usize) -> Cow<'_, str> {
        crate::label::from_cell(self.cells.get(column).map_or("", |cell| &cell.raw))
    }

    /// The text in every column.
    pub fn texts(&self) -> Vec<&str> {
        (0..self.cells.len()).map(|at| self.get(at)).collect()
    }

    /// The columns that are not empty.
    #[inline]
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.cells.len()).filter(|&column| !self.get(column).is_empty())
    }

    /// The number of columns up to the last one that is not empty.
    #[inline]
    pub fn width(&self) -> usize {
        self.filled().next_back().map_or(0, |last| last + 1)
    }
}

/// The rows of a text, without comments and empty rows.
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

    /// The bytes that are not yet read.
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Reads the next row into `row`, and returns whether there was one. An error is a cause.
    pub fn read(&mut self, row: &mut Row<'a>) -> Result<bool, &'static str> {
        row.follows_gap = false;
        while !self.rest.is_empty() {
            self.skip_padding();
            row.line = self.line;
            row.cells.clear();
            let kind = self.dialect.line(self.rest);
            row.may_be_comment = kind == Line::Marked;
            let split = match kind {
                Line::Row => self.split(&mut row.cells),
                Line::Comment => Ok(()),
                Line::Marked => {
                    let line = &self.rest[..line_end(self.rest.as_bytes(), 0)];
                    let split = Self::new(line, self.dialect).split(&mut row.cells);
                    split.unwrap_or_else(|_| row.cells.clear());
                    Ok(())
                }
            };
            self.skip_line();
            split?;
            let is_one_column = self.dialect.separator == Separator::None;
            if row.width() > 0 || (is_one_column && row.cells.iter().any(|cell| cell.quoted)) {
                return Ok(true);
            }
            row.follows_gap |= kind == Line::Row;
        }
        Ok(false)
    }

    #[inline]
    fn skip_padding(&mut self) {
        if let Some(b' ' | b'\t' | 0xef) = self.rest.as_bytes().first() {
            let separator = self.dialect.separator;
            self.rest = (self.rest).trim_start_matches(|c| separator.is_padding(c));
        }
    }

    #[inline]
    fn at_line_end(&self) -> bool {
        matches!(self.rest.as_bytes(), [] | [b'\n' | b'\r', ..])
    }

    #[inline]
    fn skip_line(&mut self) {
        if !self.at_line_end() {
            self.rest = &self.rest[line_end(self.rest.as_bytes(), 0)..];
        }
        self.rest = (self.rest.strip_prefix("\r\n").or(self.rest.get(1..))).unwrap_or("");
        self.line += 1;
    }

    fn quoted(&mut self) -> Result<Cell<'a>, &'static str> {
        let len = quoted_len(self.rest).ok_or("a quote is never closed")?;
        let text = &self.rest[1..len - 1];
        self.rest = &self.rest[len..];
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
        let mut raw = text.into();
        if text.bytes().any(|byte| b"\"\n\r".contains(&byte)) {
            self.line += line_ends(text.as_bytes());
            raw = text.replace("\"\"", "\"").into();
        }
        Ok(Cell { raw, quoted: true })
    }

    /// The cell whose first `enclosed` bytes may hold the separator.
    #[inline]
    fn plain(&mut self, enclosed: usize) -> Cell<'a> {
        let len = enclosed + self.dialect.separator.cell_end(&self.rest[enclosed..]);
        let (text, rest) = self.rest.split_at(len);
        self.rest = rest;
        Cell {
            raw: trimmed(text).into(),
            quoted: false,
        }
    }

    #[inline]
    fn split(&mut self, cells: &mut Vec<Cell<'a>>) -> Result<(), &'static str> {
        loop {
            cells.push(match self.rest.as_bytes().first() {
                Some(b'"') if self.dialect.has_quoting => self.quoted()?,
                Some(b'(' | b'{') => self.plain(python_len(self.rest).unwrap_or(0)),
                _ => self.plain(0),
            });
            match self.dialect.separator {
                Separator::Byte(_) if !self.at_line_end() => self.rest = &self.rest[1..],
                Separator::Spaces => {
                    self.skip_padding();
                    if self.at_line_end() || is_remark(self.rest) {
                        return Ok(());
                    }
                }
                _ => return Ok(()),
            }
            self.skip_padding();
        }
    }
}
