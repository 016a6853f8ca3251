//! Edge lists: one move a row.

mod attributes;
mod layout;

use std::borrow::Cow;
use std::fmt::Display;

use foldhash::HashSet;
use layout::Layout;
pub(crate) use layout::header_line;
use maxchain_model::Labels;

use crate::columns::{Columns, listed, names_values};
use crate::error::shown;
use crate::label::{float_as_whole, is_total};
use crate::matrix_market::{Entries, Entry};
use crate::number::Value;
use crate::settings::COLUMNS;
use crate::table::{Row, Table, is_unknown, truth_value};
use crate::{GraphOptions, Result};

pub(crate) type Names = indexmap::IndexSet<Box<str>, foldhash::fast::RandomState>;

/// What the user has said of an edge list's layout.
pub(crate) struct Choices<'a> {
    header: Option<bool>,
    columns: Option<&'a Columns>,
    /// Whether there are options with which to say it.
    has_options: bool,
    /// Whether `--adjacency` would read the file as a matrix.
    pub may_be_matrix: bool,
}

impl<'a> Choices<'a> {
    pub fn of(options: &'a GraphOptions) -> Self {
        Self {
            header: options.header,
            columns: options.columns.as_ref(),
            has_options: true,
            may_be_matrix: true,
        }
    }

    /// For a file that no option describes.
    pub fn none() -> Self {
        Self {
            header: None,
            columns: None,
            has_options: false,
            may_be_matrix: false,
        }
    }

    /// A `doubt`, and the ways to settle it.
    fn settle(&self, doubt: impl Display, option: impl Display) -> String {
        let by_header = "head the columns \"from\", \"to\" and, for any values, \"weight\"";
        match self.has_options {
            true => format!("{doubt}; give {option}, or {by_header}"),
            false => format!("{doubt}; {by_header}"),
        }
    }
}

/// The moves of an edge list, between states numbered as they first appear.
pub(crate) struct EdgeList<V> {
    pub names: Names,
    /// The line on which each state first appears.
    pub lines: Vec<usize>,
    pub moves: Vec<Entry<V>>,
    /// The rows whose value is 0.
    pub non_moves: Vec<(u32, u32)>,
    /// The name of the column of values, if it has one.
    pub values_name: String,
    /// The column of departures, without immediate repeats.
    departures: Vec<u32>,
}

impl<V: Value> EdgeList<V> {
    /// Each move must have a value if `V` keeps it; otherwise only a value of 0 matters.
    pub fn read(table: &Table, choices: &Choices) -> Result<Self> {
        let layout = Layout::new(table, choices, V::KEEPS_VALUE)?;
        let Layout { top, ends, .. } = &layout;
        let mut list = Self {
            names: Names::default(),
            lines: Vec::new(),
            moves: Vec::new(),
            non_moves: Vec::new(),
            values_name: layout.values.column.map_or("", |at| top.name(at)).into(),
            departures: Vec::new(),
        };
        let least = top.header.as_ref().map_or(top.rows[0].width(), |_| 0);
        let most = match choices.columns {
            Some(_) => top.width().max(top.rows[0].cells.len()),
            None => top.width(),
        };
        let (one, mut has_attribute) = (V::one(), false);
        table.for_each_row(&top.rows[0], |row| {
            if layout.skips(table, row) {
                return Ok(());
            }
            table.check_width(row, most)?;
            if row.cells.len() < least {
                let found = row.cells.len();
                let cause = format!("this row has {found} cells, but the first has {least}");
                return Err(table.error(row.line, cause));
            }
            let label = |end: usize| {
                let label = table.label(row, ends[end])?;
                let whole = layout.are_floats[end].then(|| float_as_whole(&label));
                Ok(whole
                    .flatten()
                    .map_or(label, |whole| Cow::Owned(whole.to_string())))
            };
            let from = list.departure(&label(0)?, row.line);
            let to = list.state(&label(1)?, row.line);
            let mut text = layout.values.column.map_or("", |column| row.get(column));
            if let Some(key) = &layout.attribute {
                let found = attributes::value(text, key);
                let found = found.map_err(|cause| table.error(row.line, cause))?;
                has_attribute |= found.is_some();
                text = found.unwrap_or("1"); // as NetworkX takes it
            }
            let value = match text {
                "" if !V::KEEPS_VALUE => one.clone(),
                _ => value(table, text).map_err(|cause| {
                    table.error(
                        row.line,
                        choices.settle(cause, format!("{COLUMNS} FROM,TO[,VALUE]")),
                    )
                })?,
            };
            for &rival in &layout.values.rivals {
                if self::value(table, row.get(rival)).unwrap_or(true) == value.is_zero() {
                    return Err(layout.doubt_zero(table, choices, row.line, rival));
                }
            }
            match value.is_zero() {
                true => list.non_moves.push((from, to)),
                false => list.moves.push((from, to, value)),
            }
            Ok(())
        })?;
        if list.names.is_empty() {
            return Err(table.error(None, "there are no moves below the header"));
        }
        match &layout.attribute {
            Some(key) if V::KEEPS_VALUE && !has_attribute => {
                let cause = format!("no move has the attribute {}", shown(key));
                return Err(table.error(
                    top.line(),
                    choices.settle(cause, format!("{COLUMNS} 1,2,NAME")),
                ));
            }
            None if choices.columns.is_none() => list.vet_zeros(table, choices, &layout)?,
            _ => {}
        }
        list.warn_of_twins(table);
        Ok(list)
    }

    /// Tells of the rows that a column with no usual name has taken out.
    fn vet_zeros(&self, table: &Table, choices: &Choices, layout: &Layout) -> Result<()> {
        let Some(column) = layout.values.column else {
            return Ok(());
        };
        if self.non_moves.is_empty() || names_values(&self.values_name) {
            return Ok(());
        }
        // The keys of a multigraph count each pair's moves from 0.
        let zeros: HashSet<_> = self.non_moves.iter().collect();
        if !V::KEEPS_VALUE && (self.moves.iter()).all(|entry| zeros.contains(&(entry.0, entry.1))) {
            return Err(layout.doubt_zero(table, choices, layout.top.line(), column));
        }
        let (rows, column) = (self.non_moves.len(), listed(&layout.top.names(), [column]));
        table.warn(
            None,
            format!("{rows} rows with 0 in column {column} are not moves"),
        );
        Ok(())
    }

    /// Most lists are sorted by departure, which spares most look-ups of it.
    #[inline]
    fn departure(&mut self, name: &str, line: usize) -> u32 {
        if let Some(&last) = self.departures.last()
            && *self.names[last as usize] == *name
        {
            return last;
        }
        let state = self.state(name, line);
        self.departures.push(state);
        state
    }

    #[inline]
    fn state(&mut self, name: &str, line: usize) -> u32 {
        self.names.get_index_of(name).unwrap_or_else(|| {
            self.lines.push(line);
            self.names.insert_full(name.into()).0
        }) as u32
    }

    /// A slip in typing, or a column of floats beside one of integers, makes two states of one.
    fn warn_of_twins(&self, table: &Table) {
        let mut by_lower_case = foldhash::HashMap::default();
        for (name, &line) in self.names.iter().zip(&self.lines) {
            let bare = name.strip_suffix(".0").or(name.strip_suffix('.'));
            // Short labels, such as the genotypes Aa and AA, often differ by case alone.
            let is_word = name.len() > 3 && name.contains(char::is_alphabetic);
            let alike = is_word
                .then(|| by_lower_case.insert(name.to_lowercase(), name))
                .flatten();
            if let Some(twin) = alike.or(bare.and_then(|bare| self.names.get(bare))) {
                let (name, twin) = (shown(name), shown(twin));
                return table.warn(line, format!("{name} and {twin} are read as two states"));
            }
        }
    }

    /// The labels in the order of their first rows, which is how a chain is written, and the moves.
    pub fn into_chain(mut self) -> (Labels, Entries<V>) {
        let states = 0..self.names.len() as u32;
        let order: indexmap::IndexSet<u32, foldhash::fast::RandomState> =
            std::mem::take(&mut self.departures)
                .into_iter()
                .chain(states.clone())
                .collect();
        let new: Vec<u32> = states
            .filter_map(|state| order.get_index_of(&state))
            .map(|rank| rank as u32)
            .collect();
        let (labels, mut entries) = self.into_matrix();
        entries.renumber(&new, new.len());
        (labels.select(&Vec::from_iter(order)), entries)
    }

    /// The labels in order of first appearance, and the moves.
    pub fn into_matrix(self) -> (Labels, Entries<V>) {
        let (rows, cols) = (self.names.len(), self.names.len());
        let labels = Labels::named(self.names).expect("the names differ");
        let pieces = vec![self.moves];
        (labels, Entries { rows, cols, pieces })
    }
}

/// The value of a move. An error is a cause for the user.
#[inline]
fn value<V: Value>(table: &Table, text: &str) -> std::result::Result<V, String> {
    table.amount(text).or_else(|cause| match truth_value(text) {
        Some(digit) => V::parse(digit),
        None if !(text.is_empty() || is_unknown(text) || text == "None") => Err(cause),
        None if V::KEEPS_VALUE => Err("the move has no value".into()),
        None => Ok(V::one()),
    })
}

impl Layout<'_> {
    /// Whether `row` is one of sums, or the header again where two files were joined.
    #[inline]
    fn skips(&self, table: &Table, row: &Row) -> bool {
        let [from, to] = self.ends.map(|end| row.get(end));
        let note = match &self.top.header {
            _ if from.is_empty() != to.is_empty() && (is_total(from) || is_total(to)) => {
                "the row of sums is skipped"
            }
            Some(header)
                if from == header.get(self.ends[0])
                    && row.texts() == header.texts()
                    && !crate::table::is_number(from) =>
            {
                "the header comes again, and is skipped"
            }
            _ => return false,
        };
        table.warn(row.line, note);
        true
    }

    fn doubt_zero(&self, table: &Table, choices: &Choices, line: usize, at: usize) -> crate::Error {
        let column = listed(&self.top.names(), [at]);
        let [from, to, at] = [self.ends[0], self.ends[1], at].map(|column| column + 1);
        let cause = format!("a 0 in column {column} may or may not mean that there is no move");
        let option =
            format!("{COLUMNS} {from},{to},{at} if it does or {COLUMNS} {from},{to} if not");
        table.error(line, choices.settle(cause, &option))
    }
}
