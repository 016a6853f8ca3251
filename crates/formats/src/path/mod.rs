//! Observed paths: one label a line, one path a line, or a panel of subject, time and state.

mod panel;
mod states;

use std::io::{self, Write};
use std::path::Path;

use maxchain_model::Labels;

use crate::columns::{Columns, names_index};
use crate::error::shown;
use crate::label::{find, to_line};
use crate::settings::COLUMNS;
use crate::source::Source;
use crate::table::{Row, Table, Top, counts_up, is_number, is_unknown};
use crate::{Error, Result};

pub use states::PathStates;

/// The states of a path, with `None` for a step that was not seen.
pub type ObservedPath = Vec<Option<u32>>;

/// Writes one step a line; `None` is a step that was not seen.
pub fn write_path(
    out: &mut dyn Write,
    labels: &Labels,
    steps: impl IntoIterator<Item = Option<usize>>,
) -> io::Result<()> {
    let lines: Vec<_> = labels
        .iter()
        .map(|label| format!("{}\n", to_line(&label)))
        .collect();
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    for step in steps {
        out.write_all(step.map_or("?\n", |state| &lines[state]).as_bytes())?;
    }
    out.flush()
}

/// Reads a file that holds just one path over the states of `labels`.
pub fn read_path(path: &Path, labels: &Labels) -> Result<ObservedPath> {
    let paths = <[_; 1]>::try_from(read_paths(path, labels, None)?);
    let several = |paths: Vec<_>| format!("there are {} paths, and not one", paths.len());
    (paths.map(|[path]| path)).map_err(|paths| Error::input(path, None, several(paths)))
}

/// Reads every path in a file, over the states of `labels`.
///
/// `columns` picks a panel's columns: the state; subject and state; or subject, time and state.
pub fn read_paths(
    path: &Path,
    labels: &Labels,
    columns: Option<&Columns>,
) -> Result<Vec<ObservedPath>> {
    read(&Source::read(path)?, labels, columns)
}

/// [`read_paths`], for `text` that messages call `name`.
pub fn parse_paths(
    name: &str,
    text: &str,
    labels: &Labels,
    columns: Option<&Columns>,
) -> Result<Vec<ObservedPath>> {
    read(&Source::of_text(Path::new(name), text), labels, columns)
}

fn read(source: &Source, labels: &Labels, columns: Option<&Columns>) -> Result<Vec<ObservedPath>> {
    let table = Table::new(source)?.knowing(labels);
    let reader = Reader {
        table: &table,
        labels,
    };
    // A label may hold a separator, so whole lines are tried first.
    let lines = Table::of_lines(source)?.knowing(labels);
    let by_line = Reader {
        table: &lines,
        labels,
    };
    if let Ok(head) = lines.head()
        && columns.is_none()
    {
        let later = &head[head.len() / 2..];
        let is_whole = |row: &Row| by_line.step(row, 0).is_some();
        let is_list = |row: &Row| {
            let is_split = head
                .iter()
                .any(|line| line.line == row.line && !is_whole(line));
            is_split && row.width() > 1 && row.filled().all(|at| reader.step(row, at).is_some())
        };
        let rows = table.head().unwrap_or_default();
        let is_narrow = !rows.is_empty() && rows.iter().all(|row| row.cells.len() == 1);
        let holds_steps = 2 * later.iter().filter(|row| is_whole(row)).count() >= later.len();
        if is_narrow || (holds_steps && !rows.iter().any(is_list)) {
            return by_line.one_label_a_line(&head);
        }
    }
    let top = reader.top(columns)?;
    match columns.is_none() && reader.is_one_path_a_line(&top)? {
        true => reader.one_path_a_line(&top),
        false => reader.panel(&top, columns),
    }
}

struct Reader<'a> {
    table: &'a Table<'a>,
    labels: &'a Labels,
}

impl<'a> Reader<'a> {
    /// The step in a cell, if it is one. An empty cell is a step that was not seen.
    #[inline]
    fn step(&self, row: &Row, column: usize) -> Option<Option<u32>> {
        match row.get(column) {
            "?" | "" => Some(None),
            text => (find(self.labels, &row.label(column)).map(Some))
                .or_else(|| (is_unknown(text) || text == "None").then_some(None)),
        }
    }

    #[inline]
    fn checked_step(&self, row: &Row, column: usize) -> Result<Option<u32>> {
        self.step(row, column).ok_or_else(|| {
            let cause = format!("{} is neither a state nor ?", shown(row.get(column)));
            self.table.error(row.line, cause)
        })
    }

    /// Whether most cells of a column that are not empty are steps.
    fn holds_steps(&self, top: &Top, column: usize) -> bool {
        let misses = top
            .rows
            .iter()
            .filter(|row| self.step(row, column).is_none())
            .count();
        let filled = top.column(column).filter(|text| !text.is_empty()).count();
        2 * misses <= filled && filled > 0
    }

    fn one_label_a_line(&self, head: &[Row]) -> Result<Vec<ObservedPath>> {
        let start = head
            .iter()
            .position(|row| self.step(row, 0).is_some())
            .unwrap_or(0);
        let has_header = start > 0 && panel::names_steps(head[start - 1].get(0));
        self.table
            .skip_titles(&head[..start - usize::from(has_header)]);
        let mut runs = Runs::default();
        self.table.for_each_row(&head[start], |row| {
            runs.push(row, self.checked_step(row, 0)?);
            Ok(())
        })?;
        Ok(runs.into_paths(self.table))
    }

    /// The data begin below a header with usual names, or else at the first row that has a step.
    fn top(&self, columns: Option<&Columns>) -> Result<Top<'a>> {
        let (table, head) = (self.table, self.table.head()?);
        if let Some(columns) = columns.filter(|columns| columns.has_names()) {
            let at = head
                .iter()
                .position(|row| columns.find(&row.texts()).is_ok());
            return table.top(head, at.unwrap_or(0), true);
        }
        let is_step = |row: &Row, at| self.step(row, at).is_some();
        let is_header = |row: &Row| {
            let is_numbered = row.get(0).is_empty() && counts_up(&row.texts()[1..]);
            let is_name = |at| !is_step(row, at) && panel::names_column(row.get(at));
            row.width() > 1 && (is_numbered || row.filled().any(is_name))
        };
        let has_step = |row: &Row| row.filled().any(|at| is_step(row, at));
        let start = head.iter().position(|row| has_step(row) && !is_header(row));
        let start = start.unwrap_or(head.len() - 1);
        if let Some(at) = head[..start].iter().rposition(is_header) {
            return table.top(head, at, true);
        }
        let Some(above) = start.checked_sub(1).filter(|&at| {
            head[at].cells.len() >= head[start].width()
                || table.lacks_corner(&head[at], &head[start..])
        }) else {
            return table.top(head, start, false);
        };
        // A row with some numbers is a step with a wrong label.
        let numbers = || {
            head[above]
                .filled()
                .map(|at| is_number(head[above].get(at)))
        };
        let is_header =
            numbers().all(|is_number| is_number) || !numbers().any(|is_number| is_number);
        table.top(head, above, is_header)
    }

    /// The number of columns that stand before the steps of a line, to name or number it.
    fn prefix(&self, top: &Top) -> usize {
        usize::from(match top.header {
            Some(_) => names_index(top.name(0)) || panel::names_subjects(top.name(0)),
            None => top.rows.len() > 1 && top.rows.iter().all(|row| self.step(row, 0).is_none()),
        })
    }

    /// Whether each row is a path, and not one step of a panel.
    fn is_one_path_a_line(&self, top: &Top) -> Result<bool> {
        let width = top.rows.iter().map(Row::width).max().unwrap_or(0);
        let mut columns = self.prefix(top)..width;
        if top.header.is_some() {
            let is_time = |at| panel::names_one_time(top.name(at));
            return Ok(columns.len() > 1 && columns.all(is_time));
        }
        if columns.start > 0 && self.repeats(top, 0) {
            return Ok(false);
        }
        let is_ragged = top.rows.iter().any(|row| row.width() != width);
        if top.rows.len() == 1 || (is_ragged && self.holds_steps(top, columns.start)) {
            return Ok(true);
        } else if columns.len() < 2 || !columns.all(|column| self.holds_steps(top, column)) {
            return Ok(false);
        }
        // With numbers for states, subjects and times may pass for steps.
        let numbers = |column| top.column(column).map(|text| text.parse::<i64>().ok());
        let rises = |column| {
            numbers(column).all(|number| number.is_some())
                && numbers(column).is_sorted()
                && numbers(column).min() < numbers(column).max()
        };
        let first = &top.rows[0];
        let cause = if top.rows.len() > 2
            && (counts_up(top.column(0)) || (width <= 3 && (rises(0) || rises(1))))
        {
            format!(
                "each row may be a path, or begin with a subject or a time; for a panel give \
             {COLUMNS}, and for paths head the columns t1,t2,…"
            )
        } else if first.get(0) == "0" && counts_up(first.texts()) {
            "this row may be a path or number the columns; head the columns t1,t2,… in its place, or above it".into()
        } else {
            return Ok(true);
        };
        Err(self.table.error(first.line, cause))
    }

    fn one_path_a_line(&self, top: &Top) -> Result<Vec<ObservedPath>> {
        let (mut paths, prefix) = (Vec::new(), self.prefix(top));
        self.table.for_each_row(&top.rows[0], |row| {
            let steps = (prefix..row.width()).map(|column| self.checked_step(row, column));
            paths.push(steps.collect::<Result<_>>()?);
            Ok(())
        })?;
        if paths.len() > 1 {
            self.table
                .warn(None, format!("read as {} paths, one a line", paths.len()));
        }
        Ok(paths)
    }
}

/// Steps in the order of their rows, and the empty lines that set them apart.
#[derive(Default)]
struct Runs {
    paths: Vec<ObservedPath>,
    first_gap: Option<usize>,
}

impl Runs {
    #[inline]
    fn push(&mut self, row: &Row, step: Option<u32>) {
        match self.paths.last_mut() {
            Some(path) if !row.follows_gap => path.push(step),
            last => {
                self.first_gap = self.first_gap.or(last.map(|_| row.line));
                self.paths.push(vec![step]);
            }
        }
    }

    fn into_paths(self, table: &Table) -> Vec<ObservedPath> {
        // An empty line after every step is only double spacing.
        if self.paths.len() > 1 && self.paths.iter().all(|path| path.len() == 1) {
            return vec![self.paths.concat()];
        } else if self.first_gap.is_some() {
            let count = self.paths.len();
            table.warn(
                self.first_gap,
                format!("a new path begins after each empty line: there are {count}"),
            );
        }
        self.paths
    }
}
