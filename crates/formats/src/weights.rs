//! Weights files: `label,weight` rows, or one number for each state in order.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashSet;
use maxchain_model::{Labels, Number};

use crate::columns::{is_named, listed, names_index, names_states, names_values};
use crate::error::shown;
use crate::label::{find, is_total, no_such_state};
use crate::matrix_market::MatrixMarket;
use crate::source::Source;
use crate::table::{Row, Table, Top, counts_up, is_entry, is_number, is_unknown};
use crate::{Error, Result};

/// What a weights file holds.
pub(crate) enum WeightsFile {
    InOrder(Vec<Number>),
    /// No label comes twice.
    Labelled(Vec<Labelled>),
}

pub(crate) struct Labelled {
    pub line: usize,
    pub key: Key,
    /// `None` where the file says that the weight is unknown.
    pub weight: Option<Number>,
}

/// What a row's label names.
pub(crate) enum Key {
    State(u32),
    Stray(Box<str>),
}

impl Key {
    pub fn label<'a>(&'a self, labels: &'a Labels) -> Cow<'a, str> {
        match self {
            Self::State(state) => labels.get(*state as usize),
            Self::Stray(label) => Cow::Borrowed(label),
        }
    }
}

impl WeightsFile {
    /// The `labels` of the states tell a header from a row, and labels from weights.
    pub fn read(source: &Source, labels: &Labels) -> Result<Self> {
        if let Some(file) = MatrixMarket::open(source)? {
            return vector(source, &file).map(Self::InOrder);
        }
        let table = Table::new(source)?.knowing(labels);
        let head = table.head()?;
        let later = &head[head.len() / 2..];
        if let [row] = &head[..]
            && row.width() == labels.len()
            && row.filled().all(|column| is_number(row.get(column)))
        {
            let weights = (0..labels.len()).map(|column| weight(&table, row, column));
            weights.collect::<Result<_>>().map(Self::InOrder)
        } else if 2 * later
            .iter()
            .filter(|row| row.cells.len() == 1 || is_bare(row))
            .count()
            > later.len()
        {
            column(&table, &head, labels.len()).map(Self::InOrder)
        } else {
            labelled(&table, labels).map(Self::Labelled)
        }
    }

    /// The weight of each state that has one. Any other label is an error.
    pub fn by_state(self, source: &Source, labels: &Labels) -> Result<Vec<Option<Number>>> {
        let rows = match self {
            Self::Labelled(rows) => rows,
            Self::InOrder(weights) if weights.len() == labels.len() => {
                return Ok(weights.into_iter().map(Some).collect());
            }
            Self::InOrder(weights) => {
                let (found, states) = (weights.len(), labels.len());
                let cause = format!("there are {found} weights for {states} states");
                return Err(Error::input(source.path, None, cause));
            }
        };
        let mut weights = vec![None; labels.len()];
        for Labelled { line, key, weight } in rows {
            match key {
                Key::State(state) => weights[state as usize] = weight,
                Key::Stray(label) => {
                    return Err(Error::input(
                        source.path,
                        line,
                        no_such_state(labels, &label),
                    ));
                }
            }
        }
        Ok(weights)
    }
}

/// The columns of the labels and of the weights in `text`, a table that messages call `name`.
pub fn weight_columns(name: &str, text: &str, labels: &Labels) -> Result<[usize; 2]> {
    let source = Source::of_text(Path::new(name), text);
    let table = Table::new(&source)?.knowing(labels);
    columns(&table, &table.top(table.head()?, 0, true)?, labels)
}

/// Whether `row` is a number with no label, but with a separator after it.
fn is_bare(row: &Row) -> bool {
    row.width() == 1 && row.cells.len() > 1 && is_number(row.get(0))
}

fn weight(table: &Table, row: &Row, column: usize) -> Result<Number> {
    (table.amount(row.get(column)))
        .map_err(|cause| table.error(row.line, format!("bad weight: {cause}")))
}

fn vector(source: &Source, file: &MatrixMarket) -> Result<Vec<Number>> {
    let entries = file.entries::<Number>()?;
    if entries.rows.min(entries.cols) != 1 {
        return Err(Error::input(
            source.path,
            None,
            "weights must be one row or one column",
        ));
    }
    let mut weights = vec![Number::from(0); entries.rows * entries.cols];
    for (row, col, weight) in entries.iter() {
        let index = (row + col) as usize;
        if std::mem::replace(&mut weights[index], weight.clone())
            .sign()
            .is_ne()
        {
            return Err(Error::input(
                source.path,
                None,
                format!("weight {} comes twice", index + 1),
            ));
        }
    }
    Ok(weights)
}

fn column(table: &Table, head: &[Row], states: usize) -> Result<Vec<Number>> {
    let is_title = |row: &&Row| row.width() > 0 && !is_entry(row.get(0));
    let start = head[..head.len() - 1].iter().take_while(is_title).count();
    table.skip_titles(&head[..start.saturating_sub(1)]);
    let mut weights = Vec::new();
    table.for_each_row(&head[start], |row| {
        table.check_width(row, 1)?;
        weights.push(weight(table, row, 0)?);
        Ok(())
    })?;
    // pandas heads a column that has no name with a 0.
    if start == 0 && weights.len() == states + 1 && head[0].get(0) == "0" {
        table.warn(head[0].line, "the 0 is read as the column's name");
        weights.remove(0);
    }
    Ok(weights)
}

fn labelled(table: &Table, labels: &Labels) -> Result<Vec<Labelled>> {
    let top = table.top_of_states(labels)?;
    if top.header.is_none() && top.rows[0].texts() == ["0", "1"] && find(labels, "0").is_none() {
        let cause = no_such_state(labels, "0");
        let advice = "if this row names the columns, write state,weight in its place";
        return Err(table.error(top.line(), format!("{cause}; {advice}")));
    }
    let [label_column, weight_column] = columns(table, &top, labels)?;
    let (mut rows, mut is_seen) = (Vec::new(), vec![false; labels.len()]);
    let mut strays = HashSet::<Box<str>>::default();
    table.for_each_row(&top.rows[0], |row| {
        table.check_width(row, top.width())?;
        let label = table.label(row, label_column)?;
        let (key, is_new) = match find(labels, &label) {
            Some(state) => (
                Key::State(state),
                !std::mem::replace(&mut is_seen[state as usize], true),
            ),
            None if is_total(&label) => {
                table.warn(row.line, "the row of sums is skipped");
                return Ok(());
            }
            None => (Key::Stray((*label).into()), strays.insert((*label).into())),
        };
        if !is_new {
            return Err(table.error(row.line, format!("{} has a second weight", shown(&label))));
        }
        let text = row.get(weight_column);
        let is_known = !(text.is_empty() || is_unknown(text));
        let weight = is_known
            .then(|| weight(table, row, weight_column))
            .transpose()?;
        let line = row.line;
        rows.push(Labelled { line, key, weight });
        Ok(())
    })?;
    Ok(rows)
}

/// Keeps the `columns` that pass `test`, unless none does.
fn prefer(columns: &mut Vec<usize>, test: impl Fn(usize) -> bool) {
    if columns.iter().any(|&column| test(column)) {
        columns.retain(|&column| test(column));
    }
}

/// The column of labels, in a table with values beside them.
///
/// Counts may look like labels, so the first column is passed over only for words that are states,
/// for a name that says so, or if it holds no state at all.
pub(crate) fn label_column(table: &Table, top: &Top, labels: &Labels) -> Result<usize> {
    let is_state = |row: &Row, column| find(labels, &row.label(column)).is_some();
    let has_states = |column| top.rows.iter().any(|row| is_state(row, column));
    let is_all_states = |column| top.rows.iter().all(|row| is_state(row, column));
    let has_index = top.header.is_some() && names_index(top.name(0));
    let mut columns: Vec<_> = (0..top.width()).collect();
    prefer(&mut columns, |column| {
        top.column(column).any(|text| !text.is_empty())
    });
    prefer(&mut columns, |column| {
        (top.rows.iter()).any(|row| is_state(row, column) && !is_number(row.get(column)))
    });
    prefer(&mut columns, |column| {
        names_states(top.name(column)) && has_states(column)
    });
    prefer(&mut columns, |column| !names_values(top.name(column)));
    if has_index && top.width() > 2 {
        prefer(&mut columns, is_all_states);
    }
    if top.header.is_some() && !(has_index && top.width() == 2) {
        prefer(&mut columns, has_states);
    }
    let first = columns[0];
    // A column of row numbers, or of names in two forms, may hold states as well as the right one.
    let is_open = names_states(top.name(first))
        || !is_number(top.rows[0].get(first))
        || (first == 0
            && top.width() > 2
            && counts_up(top.column(0))
            && (has_index || top.header.is_none()));
    let is_rival = |&column: &usize| {
        let cells = top.column(column);
        is_all_states(column)
            && cells.clone().collect::<HashSet<_>>().len() == top.rows.len()
            && cells.ne(top.column(first))
    };
    match columns[1..]
        .iter()
        .copied()
        .find(is_rival)
        .filter(|_| is_open)
    {
        None => Ok(first),
        Some(rival) => {
            let both = listed(&top.names(), [first, rival]);
            let cause =
                format!("the columns {both} both hold states; head only the right one \"state\"");
            Err(table.error(top.line(), cause))
        }
    }
}

/// The columns of the labels and of the weights.
fn columns(table: &Table, top: &Top, labels: &Labels) -> Result<[usize; 2]> {
    let label_column = label_column(table, top, labels)?;
    let mut columns: Vec<_> = (0..top.width())
        .filter(|&column| column != label_column && top.column(column).any(is_entry))
        .collect();
    let name = |column| top.name(column);
    columns.extend((0..top.width()).filter(|&column| {
        column != label_column && names_values(name(column)) && !top.column(column).any(is_entry)
    }));
    prefer(&mut columns, |column| is_named(name(column), "weight"));
    prefer(&mut columns, |column| names_values(name(column)));
    prefer(&mut columns, |column| {
        !names_index(name(column)) && !names_states(name(column))
    });
    let cause = match columns[..] {
        [column] => return Ok([label_column, column]),
        [] => "there is no column of weights beside the labels",
        _ => {
            "several columns hold numbers; head the right one \"weight\", and put a decimal comma in quotes"
        }
    };
    Err(table.error(top.rows[0].line, cause))
}
