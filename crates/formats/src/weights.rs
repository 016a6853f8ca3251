//! Weights files: `label,weight` rows, or one number for each state in order.

use std::path::Path;

use foldhash::HashSet;
use maxchain_model::{Labels, Number};

use crate::error::shown;
use crate::label::is_total;
use crate::matrix_market::MatrixMarket;
use crate::source::Source;
use crate::table::{Row, Table, is_number, is_unknown, names_states, names_values};
use crate::{Error, Result};

/// What a weights file holds.
pub(crate) enum WeightsFile {
    InOrder(Vec<Number>),
    Labelled(Vec<Labelled>),
}

pub(crate) struct Labelled {
    pub line: usize,
    pub label: Box<str>,
    /// `None` where the file says that the weight is unknown.
    pub weight: Option<Number>,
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
        let is_list = head.len() == 1 && head[0].width() == labels.len();
        if is_list
            && head[0]
                .filled()
                .all(|column| is_number(head[0].get(column)))
        {
            let weights = (0..labels.len()).map(|column| weight(&table, &head[0], column));
            weights.collect::<Result<_>>().map(Self::InOrder)
        } else if 2 * later.iter().filter(|row| row.width() == 1).count() > later.len() {
            column(&table, &head).map(Self::InOrder)
        } else {
            labelled(&table, &head, labels).map(Self::Labelled)
        }
    }

    /// Reads the (state, weight) of the states that the file gives a weight.
    pub fn known(path: &Path, labels: &Labels) -> Result<Vec<(u32, Number)>> {
        let source = Source::read(path)?;
        let weights = Self::read(&source, labels)?.by_state(&source, labels)?;
        Ok((0..)
            .zip(weights)
            .filter_map(|(state, weight)| Some((state, weight?)))
            .collect())
    }

    /// The weight of each state that has one. Any other label is an error.
    pub fn by_state(self, source: &Source, labels: &Labels) -> Result<Vec<Option<Number>>> {
        let rows = match self {
            Self::Labelled(rows) => rows,
            Self::InOrder(weights) if weights.len() == labels.len() => {
                return Ok(weights.into_iter().map(Some).collect());
            }
            Self::InOrder(weights) => {
                let cause = format!(
                    "there are {} weights for {} states",
                    weights.len(),
                    labels.len()
                );
                return Err(Error::input(source.path, None, cause));
            }
        };
        let mut weights = vec![None; labels.len()];
        for Labelled {
            line,
            label,
            weight,
        } in rows
        {
            let refuse =
                |cause: &str| Error::input(source.path, line, format!("{} {cause}", shown(&label)));
            let state = labels
                .position(&label)
                .ok_or_else(|| match labels.is_counted() {
                    true => refuse(&format!(
                        "is not a state: they are numbered from 1 to {}",
                        labels.len()
                    )),
                    false => refuse("is not a state"),
                })?;
            if std::mem::replace(&mut weights[state], weight).is_some() {
                return Err(refuse("has a second weight"));
            }
        }
        Ok(weights)
    }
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

fn column(table: &Table, head: &[Row]) -> Result<Vec<Number>> {
    let is_title = |row: &&Row| !is_number(row.get(0)) && !is_unknown(row.get(0));
    let start = head[..head.len() - 1].iter().take_while(is_title).count();
    table.skip_titles(&head[..start.saturating_sub(1)]);
    let weights = table.rows().skip(start).map(|row| {
        let row = row?;
        table.check_width(&row, 1)?;
        weight(table, &row, 0)
    });
    weights.collect()
}

fn labelled(table: &Table, head: &[Row], labels: &Labels) -> Result<Vec<Labelled>> {
    let is_state = |row: &Row, column| labels.position(&row.label(column)).is_some();
    let has_number = |row: &Row| row.filled().any(|column| is_number(row.get(column)));
    let is_weighted_state = |row: &Row| {
        let state = row.filled().find(|&column| is_state(row, column));
        row.filled().count() > 1 && state.is_some() && has_number(row)
    };
    // Rows above the first weighted state are weights too, up to one that has no number.
    let first = (head.iter().position(is_weighted_state)).unwrap_or(head.len() - 1);
    let is_data = |row: &&Row| {
        let is_shaped = row.filled().eq(head[first].filled());
        (is_shaped && has_number(row)) || (is_state(row, 0) && !names_values(row.get(1)))
    };
    let start = first - head[..first].iter().rev().take_while(is_data).count();
    let header = head[..start].iter().rfind(|row| row.width() > 1);
    let titles = head[..start]
        .iter()
        .filter(|row| Some(row.line) != header.map(|row| row.line));
    table.skip_titles(&titles.cloned().collect::<Vec<_>>());

    let width = head[first].cells.len();
    let header = header.filter(|header| header.cells.len() >= head[first].width());
    let name = |column: usize| header.map_or("-", |header| header.get(column));
    let states_in = |column: usize| {
        head[start..]
            .iter()
            .filter(|row| is_state(row, column))
            .count()
    };
    let names_labels = |column| names_states(name(column));
    let has_text = |column| !is_number(head[first].get(column));
    let label_column = (head[first].filled().rev())
        .max_by_key(|&column| {
            let is_plain = !names_values(name(column));
            let states = states_in(column);
            let named = if names_labels(column) { states } else { 0 };
            (
                has_text(column) && states > 0,
                named,
                is_plain,
                states > 0 && header.is_some(),
                !name(column).is_empty(),
            )
        })
        .unwrap_or(0);
    let mut candidates: Vec<usize> = (0..width)
        .filter(|&column| {
            column != label_column && head[start..].iter().any(|row| is_number(row.get(column)))
        })
        .collect();
    let preferences: [&dyn Fn(usize) -> bool; 2] =
        [&|column| names_values(name(column)), &|column| {
            !name(column).is_empty() && !names_labels(column)
        }];
    for is_preferred in preferences {
        if candidates.iter().any(|&column| is_preferred(column)) {
            candidates.retain(|&column| is_preferred(column));
        }
    }
    let [weight_column] = candidates[..] else {
        let cause = match candidates.len() {
            0 => "there is no column of weights beside the labels",
            _ => {
                "several columns hold numbers; head the right one \"weight\", and put a decimal comma in quotes"
            }
        };
        return Err(table.error(head[start].line, cause));
    };

    let (mut rows, mut seen) = (Vec::new(), HashSet::<Box<str>>::default());
    for row in table.rows().skip(start) {
        let row = row?;
        table.check_width(&row, header.map_or(width, |header| header.cells.len()))?;
        let label: Box<str> = table.label(&row, label_column)?.into();
        if labels.position(&label).is_none() && is_total(&label) {
            table.warn(row.line, "the row of sums is skipped");
            continue;
        }
        if !seen.insert(label.clone()) {
            return Err(table.error(row.line, format!("{} has a second weight", shown(&label))));
        }
        let is_known = !is_unknown(row.get(weight_column));
        let weight = is_known
            .then(|| weight(table, &row, weight_column))
            .transpose()?;
        rows.push(Labelled {
            line: row.line,
            label,
            weight,
        });
    }
    Ok(rows)
}
