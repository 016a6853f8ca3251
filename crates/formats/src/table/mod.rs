//! The one table reader: rows of cells, read as labels or numbers, in whatever dialect was saved.

mod cells;
mod dialect;
mod header;

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::fmt::Display;

pub(crate) use cells::Row;
use cells::Splitter;
use dialect::{Dialect, Separator};
pub(crate) use header::{Top, counts_up};
use maxchain_model::Labels;

use crate::error::{place, shown};
use crate::label::{find, no_such_state};
use crate::number::{Value, with_decimal_mark};
use crate::source::Source;
use crate::{Error, Result};

/// The rows among which a header is looked for.
const HEAD: usize = 40;

pub(crate) struct Table<'a> {
    source: &'a Source<'a>,
    text: &'a str,
    dialect: Dialect,
    /// Empty columns to the left of the data.
    margin: usize,
    /// Whether the states are known beforehand, so that a row cannot bring a new one.
    knows_labels: bool,
    decimal_mark: OnceCell<Option<char>>,
    /// Warnings wait here, since a reading that is given up must leave none.
    notes: RefCell<Vec<String>>,
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        (self.notes.get_mut().iter()).for_each(|note| log::warn!("{note}"));
    }
}

impl<'a> Table<'a> {
    pub fn new(source: &'a Source) -> Result<Self> {
        let text = source.text()?;
        Ok(Self::in_dialect(source, text, Dialect::of(text)))
    }

    /// The table in which each line is one cell.
    pub fn of_lines(source: &'a Source) -> Result<Self> {
        let text = source.text()?;
        let dialect = Dialect::with_separator(text, Separator::None);
        Ok(Self::in_dialect(source, text, dialect))
    }

    /// Settles whether a line like `#1,a` is a comment: it is a row if it begins with a label.
    pub fn knowing(mut self, labels: &Labels) -> Self {
        self.knows_labels = true;
        if !labels.is_counted() {
            for label in labels.iter() {
                self.dialect.note_label(&label);
            }
        }
        self
    }

    fn in_dialect(source: &'a Source, text: &'a str, dialect: Dialect) -> Self {
        let mut table = Self {
            source,
            text,
            dialect,
            margin: 0,
            knows_labels: false,
            decimal_mark: OnceCell::new(),
            notes: RefCell::default(),
        };
        let margin = (table.rows().take(HEAD).flatten())
            .filter(|row| row.filled().count() > 1)
            .filter_map(|row| row.filled().next())
            .min();
        table.margin = margin.unwrap_or(0);
        table
    }

    /// Reads the next row into `row`, and returns whether there was one.
    #[inline]
    fn advance<'t>(&self, splitter: &mut Splitter<'t>, row: &mut Row<'t>) -> Result<bool> {
        let found = splitter.read(row);
        row.line = self.source.line(row.line);
        if self.margin > 0 {
            let empty = row.filled().next().unwrap_or(0);
            row.cells.drain(..empty.min(self.margin));
        }
        found.map_err(|cause| self.error(row.line, cause))
    }

    /// Every row that is neither empty nor a comment.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>>> {
        let mut splitter = Splitter::new(self.text, &self.dialect);
        std::iter::from_fn(move || {
            let mut row = Row::default();
            loop {
                match self.advance(&mut splitter, &mut row) {
                    Ok(true) if row.may_be_comment => {}
                    found => return found.map(|found| found.then_some(row)).transpose(),
                }
            }
        })
    }

    /// Whether some row that holds one of `texts` passes `test`. Most tables have such a row near
    /// the top or lack the texts below it, and are not split to the end.
    pub fn any_row(&self, texts: &[&str], test: impl Fn(&Row) -> bool) -> bool {
        if self.rows().take(HEAD).flatten().any(|row| test(&row)) {
            return true;
        }
        let bytes = self.text.as_bytes();
        let last = |text: &&str| match text.contains('"') {
            true => Some(bytes.len()),
            false => memchr::memmem::find_iter(bytes, text.as_bytes()).last(),
        };
        let Some(end) = texts.iter().filter_map(last).max() else {
            return false;
        };
        let (mut splitter, mut row) = (Splitter::new(self.text, &self.dialect), Row::default());
        while bytes.len() - splitter.remaining() <= end
            && self.advance(&mut splitter, &mut row).unwrap_or(false)
        {
            if !row.may_be_comment && test(&row) {
                return true;
            }
        }
        false
    }

    /// Gives `read` every row from `top` down. A line that could be either a comment or such a row
    /// is refused, or skipped with a warning where it is above the table or names no state.
    pub fn for_each_row(&self, top: &Row, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let (mut splitter, mut row) = (Splitter::new(self.text, &self.dialect), Row::default());
        let (mut is_above, mut is_warned) = (true, false);
        while self.advance(&mut splitter, &mut row)? {
            if !row.may_be_comment {
                is_above = false;
                if row.line >= top.line {
                    read(&row)?;
                }
            } else if row.cells.len() == top.cells.len() && !is_warned {
                let first = shown(row.get(0));
                let advice = "put a label in quotes, or a space after a comment's mark";
                if !(is_above || self.knows_labels) {
                    let cause = format!("{first} may be a label or begin a comment; {advice}");
                    return Err(self.error(row.line, cause));
                }
                self.warn(row.line, format!("{first} is read as a comment; {advice}"));
                is_warned = true;
            }
            is_warned &= is_above || self.knows_labels;
        }
        Ok(())
    }

    /// Gives `read` every row from `top` down, in a table whose shape would show that a row is missing.
    pub fn visit_rows(&self, top: &Row, mut read: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let (mut splitter, mut row) = (Splitter::new(self.text, &self.dialect), Row::default());
        while self.advance(&mut splitter, &mut row)? {
            if !row.may_be_comment && row.line >= top.line {
                read(&row)?;
            }
        }
        Ok(())
    }

    /// The number of rows, up to any that cannot be split.
    pub fn count_rows(&self) -> usize {
        let mut count = 0;
        let _ = self.visit_rows(&Row::default(), |_| {
            count += 1;
            Ok(())
        });
        count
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
        Error::input(self.source.path, line, cause)
    }

    pub fn warn(&self, line: impl Into<Option<usize>>, note: impl Display) {
        let place = place(self.source.path, line.into());
        self.notes.borrow_mut().push(format!("{place}: {note}"));
    }

    /// Takes back every warning so far.
    pub fn forget_notes(&self) {
        self.notes.borrow_mut().clear();
    }

    /// Tries one reading of the table. If it fails, its warnings are taken back.
    pub fn attempt<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.notes.borrow().len();
        read().inspect_err(|_| self.notes.borrow_mut().truncate(before))
    }

    /// Refuses a row with cells to the right of the `width` columns that the table has.
    #[inline]
    pub fn check_width(&self, row: &Row, width: usize) -> Result<()> {
        if row.cells.len() <= width || row.width() <= width {
            return Ok(());
        }
        let cause = format!(
            "this row has {} cells, but the table has {width} columns; \
             a label or a number that holds the separator must be in quotes",
            row.width()
        );
        Err(self.error(row.line, cause))
    }

    /// The one of `labels` that a cell names.
    #[inline]
    pub fn state(&self, row: &Row, column: usize, labels: &Labels) -> Result<u32> {
        let label = self.label(row, column)?;
        find(labels, &label).ok_or_else(|| self.error(row.line, no_such_state(labels, &label)))
    }

    /// The label of a state, which must be there.
    #[inline]
    pub fn label<'r>(&self, row: &'r Row, column: usize) -> Result<Cow<'r, str>> {
        let text = row.get(column);
        if text.is_empty() {
            let cause = format!("column {} is empty, but should name a state", column + 1);
            Err(self.error(row.line, cause))
        } else if !row.cells[column].quoted
            && text.bytes().any(|byte| byte == b'#')
            && text.contains(" # ")
        {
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
        if !V::KEEPS_VALUE
            && let Some((value, len)) = V::parse_prefix(text.as_bytes())
            && len == text.len()
        {
            return Ok(value);
        }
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

/// Whether `text` is a number, or stands for an unknown one.
pub(crate) fn is_entry(text: &str) -> bool {
    is_number(text) || is_unknown(text)
}

/// `1` or `0` for a truth value, as programs and spreadsheets write them.
pub(crate) fn truth_value(text: &str) -> Option<&'static str> {
    let is_any = |names: [&str; 2]| names.iter().any(|name| name.eq_ignore_ascii_case(text));
    (is_any(["true", "yes"]).then_some("1")).or(is_any(["false", "no"]).then_some("0"))
}
