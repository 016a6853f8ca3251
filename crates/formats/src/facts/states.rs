//! Facts about states.

use std::path::Path;

use maxchain_model::{Labels, Number};

use crate::columns::{is_named, names_index, where_named};
use crate::error::shown;
use crate::label::{find, is_total};
use crate::number::Signed;
use crate::source::Source;
use crate::table::{Row, Table, Top};
use crate::weights::{Key, WeightsFile, label_column};
use crate::{Error, Result};

/// Reads `state,count` rows, in any unit, as (state, value) by ascending state. A state that is
/// not listed, or whose value is unknown, is left out.
pub fn read_state_values(path: &Path, labels: &Labels) -> Result<Vec<(u32, Number)>> {
    let source = Source::read(path)?;
    let file = WeightsFile::read(&source, labels)?;
    if let WeightsFile::InOrder(values) = &file
        && let [first, _] = &values[..]
        && find(labels, &first.to_f64().to_string()).is_some()
        && Table::new(&source)?.count_rows() == 1
    {
        let cause = "this may be a state and its value, or the values of two states; add the header state,count";
        return Err(Error::input(path, 1, cause));
    }
    let values = (0..).zip(file.by_state(&source, labels)?);
    Ok(values
        .filter_map(|(state, value)| Some((state, value?)))
        .collect())
}

/// Reads a value for each of `labels`, as the departures of a graph's rows or the arrivals of its
/// columns. Another label is passed over if its value is 0.
pub fn read_margin(path: &Path, labels: &Labels) -> Result<Vec<Number>> {
    let source = Source::read(path)?;
    let mut file = WeightsFile::read(&source, labels)?;
    if let WeightsFile::Labelled(rows) = &mut file {
        let is_zero = |value: &Number| value.sign().is_eq();
        rows.retain(|row| {
            matches!(row.key, Key::State(_)) || !row.weight.as_ref().is_some_and(is_zero)
        });
    }
    let missing = |state| {
        let label = shown(&labels.get(state));
        Error::input(
            path,
            None,
            format!("the state {label} has no value; write 0 if it has no trips"),
        )
    };
    let values = file.by_state(&source, labels)?.into_iter().enumerate();
    values
        .map(|(state, value)| value.ok_or_else(|| missing(state)))
        .collect()
}

/// Reads `state,x,y` rows: the place of each state that has one. Longitude is x and latitude is y.
pub fn read_coordinates(path: &Path, labels: &Labels) -> Result<Vec<Option<[f64; 2]>>> {
    let source = Source::read(path)?;
    let table = Table::new(&source)?.knowing(labels);
    let top = table.top_of_states(labels)?;
    let label_column = label_column(&table, &top, labels)?;
    let names = top.names();
    let named = [
        "x lon lng long longitude easting xcoord",
        "y lat latitude northing ycoord",
    ]
    .map(|known| where_named(&names, |name| is_named(name, known)));
    let is_unnamed = |at: usize| top.header.is_some() && at == 0 && names_index(names[at]);
    let others =
        (0..names.len()).filter(|&at| at != label_column && !is_unnamed(at) && top.has_numbers(at));
    let exact =
        ["x", "y"].map(|known| where_named(&names, |name| name.eq_ignore_ascii_case(known)));
    let pairs = [exact, named]
        .into_iter()
        .filter(|[x, y]| x.len() == 1 && y.len() == 1);
    let columns = pairs
        .map(|pair| pair.concat())
        .next()
        .unwrap_or_else(|| others.collect());
    let [x, y] = columns[..] else {
        return Err(table.error(top.line(), "expected the columns state,x,y"));
    };
    let mut points = Vec::new();
    let states = each(&table, &top, label_column, labels, |row| {
        let read = |column| match table.amount(row.get(column)) {
            Ok(Signed(value)) => Ok(value),
            Err(cause) => Err(table.error(row.line, format!("bad coordinate: {cause}"))),
        };
        points.push([read(x)?, read(y)?]);
        Ok(())
    })?;
    let mut places = vec![None; labels.len()];
    for (state, point) in states.into_iter().zip(points) {
        places[state as usize] = Some(point);
    }
    Ok(places)
}

/// Gives `read` each row, and returns the state that each is about. None may come twice.
pub(super) fn each(
    table: &Table,
    top: &Top,
    column: usize,
    labels: &Labels,
    mut read: impl FnMut(&Row) -> Result<()>,
) -> Result<Vec<u32>> {
    let (mut states, mut is_seen) = (Vec::new(), vec![false; labels.len()]);
    table.for_each_row(&top.rows[0], |row| {
        table.check_width(row, top.width())?;
        let state = match table.state(row, column, labels) {
            Err(_) if is_total(row.get(column)) => {
                table.warn(row.line, "the row of sums is skipped");
                return Ok(());
            }
            state => state?,
        };
        if std::mem::replace(&mut is_seen[state as usize], true) {
            let cause = format!("the state {} has a second row", shown(row.get(column)));
            return Err(table.error(row.line, cause));
        }
        states.push(state);
        read(row)
    })?;
    Ok(states)
}
