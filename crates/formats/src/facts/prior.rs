//! A prior over states that are already known, such as those of a table.

use std::path::Path;

use maxchain_model::Labels;
use maxchain_numerics::Sparse;

use crate::edge_list::header_line;
use crate::graph::MatrixFile;
use crate::grid::Grid;
use crate::label::{find, no_such_state};
use crate::matrix_market::MatrixMarket;
use crate::source::Source;
use crate::table::Table;
use crate::{Error, GraphOptions, Result};

/// Reads Matrix Market, a square table or an edge list, as a matrix in the order of `labels`.
///
/// A file with no labels must have a row for each state, and is taken in that order.
pub fn read_prior(path: &Path, labels: &Labels) -> Result<Sparse> {
    let source = Source::read(path)?;
    let adjacency = MatrixMarket::open(&source)?.is_none() && {
        let table = Table::new(&source)?;
        let is_square = || Grid::square(&table)?.entries::<bool>();
        let is_square = header_line(&table)?.is_none() && is_square().is_ok();
        table.forget_notes();
        is_square
    };
    let options = GraphOptions {
        adjacency,
        ..GraphOptions::default()
    };
    let mut file = MatrixFile::<f64>::read(&source, &options)?;
    if file.labels.is_counted() {
        let (found, states) = (file.labels.len(), labels.len());
        if found != states {
            let cause = format!("the prior has {found} rows, but there are {states} states");
            return Err(Error::input(path, None, cause));
        }
        return Ok(file.entries.sparse());
    }
    let states = file.labels.iter().enumerate().map(|(at, label)| {
        let line = file.first_lines.as_ref().map(|lines| lines[at]);
        find(labels, &label).ok_or_else(|| Error::input(path, line, no_such_state(labels, &label)))
    });
    let states = states.collect::<Result<Vec<_>>>()?;
    file.entries.renumber(&states, labels.len());
    Ok(file.entries.sparse())
}
