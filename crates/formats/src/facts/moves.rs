//! Facts about moves.

use std::cmp::Ordering;
use std::path::Path;

use foldhash::HashSet;
use maxchain_model::{Labels, Number};

use crate::Result;
use crate::columns::{Values, is_named, named_ends, names_index, where_named};
use crate::error::shown;
use crate::label::{find, is_total};
use crate::source::Source;
use crate::table::{Row, Table, Top, is_entry, is_unknown};

/// The moves that a file may speak of.
#[derive(Clone, Copy)]
pub struct Moves<'a> {
    /// The labels of the graph's rows.
    pub from: &'a Labels,
    /// The labels of its columns, which are the same unless it is rectangular.
    pub to: &'a Labels,
    /// Whether the move from a row to a column is allowed.
    pub is_allowed: &'a dyn Fn(u32, u32) -> bool,
}

/// The least and the greatest probability of one move.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// The move's row.
    pub from: u32,
    /// The move's column.
    pub to: u32,
    /// From 0 to 1, and at most `max`.
    pub min: Option<Number>,
    /// From 0 to 1.
    pub max: Option<Number>,
}

impl Bound {
    /// As [`Problem::bounds`](maxchain_model::Problem::bounds) takes it.
    pub fn limits(self) -> (u32, u32, Number, Number) {
        let (least, greatest) = (self.min.unwrap_or(0.into()), self.max.unwrap_or(1.into()));
        (self.from, self.to, least, greatest)
    }
}

/// Reads `from,to,count` rows, in the file's order. A move whose count is unknown is left out.
pub fn read_link_counts(path: &Path, moves: &Moves) -> Result<Vec<(u32, u32, Number)>> {
    let source = Source::read(path)?;
    let table = moves.table(&source)?;
    let top = moves.top(&table)?;
    let (ends, names) = (ends(&table, &top)?, top.names());
    let refuse = |cause| table.error(top.line(), format!("{cause}; head the right one \"count\""));
    let column = match where_named(&names, |name| is_named(name, "count"))[..] {
        [column] => Some(column),
        _ if names.len() == 3 && ends == [0, 1] => Some(2),
        _ => (Values::choose(&names, ends, |at| top.has_numbers(at), true).map_err(refuse)?).column,
    };
    let column = column.ok_or_else(|| refuse("no column holds counts".into()))?;
    let mut counts = Vec::new();
    let pairs = moves.each(&table, &top, ends, |row| {
        counts.push(optional(&table, row, column, "count")?);
        Ok(())
    })?;
    let counts = pairs.into_iter().zip(counts);
    Ok(counts
        .filter_map(|((from, to), count)| Some((from, to, count?)))
        .collect())
}

/// Reads `from,to,min,max` rows, in the file's order. An empty cell is no bound, and with a header
/// one of the two columns may be absent.
pub fn read_bounds(path: &Path, moves: &Moves) -> Result<Vec<Bound>> {
    let source = Source::read(path)?;
    let table = moves.table(&source)?;
    let top = moves.top(&table)?;
    let (ends, names) = (ends(&table, &top)?, top.names());
    let [least, greatest] = [
        "min minimum least lower low lo lb floor lowerbound",
        "max maximum greatest upper high hi ub cap upperbound",
    ]
    .map(|known| where_named(&names, |name| is_named(name, known)));
    let is_other =
        |at: usize| !ends.contains(&at) && !least.contains(&at) && !greatest.contains(&at);
    let has_other = (ends[0]..names.len()).any(|at| is_other(at) && top.has_numbers(at));
    let columns = match (&least[..], &greatest[..]) {
        ([], []) if top.header.is_none() && names.len() == 4 => [Some(2), Some(3)],
        (&[min], &[max]) => [Some(min), Some(max)],
        (&[min], []) if !has_other => [Some(min), None],
        ([], &[max]) if !has_other => [None, Some(max)],
        _ => return Err(table.error(top.line(), "expected the columns from,to,min,max")),
    };
    let (mut limits, one) = (Vec::new(), Number::from(1));
    let pairs = moves.each(&table, &top, ends, |row| {
        let read = |column: Option<usize>| {
            let Some(column) = column else {
                return Ok(None);
            };
            match optional(&table, row, column, "bound")? {
                Some(bound) if compare((&bound, row.get(column)), (&one, "1")).is_gt() => {
                    let cause = format!("the bound {} is above 1", shown(row.get(column)));
                    Err(table.error(row.line, cause))
                }
                bound => Ok(bound),
            }
        };
        let (min, max) = (read(columns[0])?, read(columns[1])?);
        let [least, greatest] = columns.map(|column| column.map_or("", |column| row.get(column)));
        if let (Some(min), Some(max)) = (&min, &max)
            && compare((min, least), (max, greatest)).is_gt()
        {
            let cause = format!("the least value, {least}, is above the greatest, {greatest}");
            return Err(table.error(row.line, cause));
        }
        limits.push((min, max));
        Ok(())
    })?;
    let bounds = pairs.into_iter().zip(limits);
    Ok(bounds
        .map(|((from, to), (min, max))| Bound { from, to, min, max })
        .collect())
}

/// Compares two numbers that are not negative, each given with its text. Rounding keeps their
/// order, so only near ties need fractions.
fn compare(first: (&Number, &str), second: (&Number, &str)) -> Ordering {
    let near = |(number, text): (&Number, &str)| match fast_float2::parse::<f64, _>(text) {
        Ok(value) if text.len() > 12 => value,
        _ => number.to_f64(),
    };
    (near(first).total_cmp(&near(second)))
        .then_with(|| first.0.to_ratio().cmp(&second.0.to_ratio()))
}

/// The number in a cell, unless it is empty or unknown.
fn optional(table: &Table, row: &Row, column: usize, what: &str) -> Result<Option<Number>> {
    match (table.amount(row.get(column)), row.get(column)) {
        (Ok(value), _) => Ok(Some(value)),
        (_, text) if text.is_empty() || is_unknown(text) => Ok(None),
        (Err(cause), _) => Err(table.error(row.line, format!("bad {what}: {cause}"))),
    }
}

/// The columns of a move's ends, if the header names them.
pub(super) fn ends_by_name(table: &Table, top: &Top) -> Result<Option<[usize; 2]>> {
    let advice = "head only the right ones \"from\" and \"to\"";
    named_ends(&top.names()).map_err(|cause| table.error(top.line(), format!("{cause}; {advice}")))
}

/// The columns of a move's ends: those so named, or else the first two after any row labels.
fn ends(table: &Table, top: &Top) -> Result<[usize; 2]> {
    let first = usize::from(top.header.is_some() && names_index(top.name(0)));
    Ok(ends_by_name(table, top)?.unwrap_or([first, first + 1]))
}

impl Moves<'_> {
    pub(super) fn table<'a>(&self, source: &'a Source) -> Result<Table<'a>> {
        Ok(Table::new(source)?.knowing(self.from))
    }

    pub(super) fn top<'t>(&self, table: &'t Table) -> Result<Top<'t>> {
        let head = table.head()?;
        let is_header = |row: &Row| {
            let is_move = |[from, to]: [usize; 2]| {
                find(self.from, &row.label(from)).is_some()
                    && find(self.to, &row.label(to)).is_some()
                    && (row.width() == 2 || row.filled().any(|at| is_entry(row.get(at))))
            };
            named_ends(&row.texts()).is_ok_and(|ends| ends.is_some_and(|ends| !is_move(ends)))
        };
        let has_entry = |row: &Row| row.filled().any(|at| is_entry(row.get(at)));
        let is_data = |row: &Row| has_entry(row) && find(self.from, &row.label(0)).is_some();
        match head
            .iter()
            .take_while(|row| !is_data(row))
            .position(is_header)
        {
            Some(at) => table.top(head, at, true),
            None => table.top_of_states(self.from),
        }
    }

    /// Gives `read` each row, and returns the move that each is about. None may come twice.
    pub(super) fn each(
        &self,
        table: &Table,
        top: &Top,
        ends: [usize; 2],
        mut read: impl FnMut(&Row) -> Result<()>,
    ) -> Result<Vec<(u32, u32)>> {
        let mut pairs: Vec<(u32, u32)> = Vec::new();
        // Rows in ascending order cannot repeat, so this is filled only once the order breaks.
        let mut seen = HashSet::default();
        table.for_each_row(&top.rows[0], |row| {
            if row.get(ends[1]).is_empty() && is_total(row.get(ends[0])) {
                table.warn(row.line, "the row of sums is skipped");
                return Ok(());
            }
            table.check_width(row, top.width())?;
            let pair = (
                table.state(row, ends[0], self.from)?,
                table.state(row, ends[1], self.to)?,
            );
            if seen.is_empty() && pairs.last().is_some_and(|&last| last >= pair) {
                seen.extend(pairs.iter().copied());
            }
            let fault = if !(self.is_allowed)(pair.0, pair.1) {
                "is not allowed"
            } else if !seen.is_empty() && !seen.insert(pair) {
                "has a second row"
            } else {
                pairs.push(pair);
                return read(row);
            };
            let [from, to] = ends.map(|end| shown(row.get(end)));
            Err(table.error(row.line, format!("the move from {from} to {to} {fault}")))
        })?;
        Ok(pairs)
    }
}
