//! Partial chains, from a transition table or a JSON problem.

use std::path::{Path, PathBuf};

use maxchain_model::{Labels, Number, PartialChain};
use maxchain_numerics::Sparse;

use crate::facts::read_state_values;
use crate::grid::Grid;
use crate::matrix_market::{Entry, MatrixMarket};
use crate::number::Value;
use crate::settings::{CHAIN, GRAPH};
use crate::source::Source;
use crate::table::{Table, is_unknown, truth_value};
use crate::{Error, Result, json, problem};

/// A partial chain, and where it came from.
#[derive(Clone, Debug)]
pub struct PartialChainFile {
    /// The problem.
    pub chain: PartialChain,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

/// Reads a transition table or a JSON problem, and perhaps the weights of some of its states.
pub fn read_partial_chain(path: &Path, known_weights: Option<&Path>) -> Result<PartialChainFile> {
    let source = Source::read(path)?;
    let mut files = vec![path.into()];
    let mut chain = match json::is_json(&source) {
        true => problem::read(&source, &mut files)?,
        false => transition_table(&source)?,
    };
    if let Some(path) = known_weights {
        files.push(path.into());
        let weights = read_state_values(path, chain.labels())?;
        chain = (chain.with_weights(weights)).map_err(|error| Error::input(path, None, error))?;
    }
    Ok(PartialChainFile { chain, files })
}

/// Reads a transition table whose rows need not sum to 1. An unknown entry is NaN.
pub fn read_template(path: &Path) -> Result<(Labels, Sparse)> {
    let source = Source::read(path)?;
    let table = Table::new(&source)?;
    let square = Grid::square(&table)?;
    let entries = cells::<f64>(&table, &square)?;
    let entries = (entries.iter()).map(|&(from, to, value)| (from, to, value.unwrap_or(f64::NAN)));
    let states = square.rows.len();
    Ok((square.rows, Sparse::from_triplets(states, states, entries)))
}

/// The entries that are not 0; an unknown one is `None`.
fn cells<V: Value>(table: &Table, square: &Grid) -> Result<Vec<Entry<Option<V>>>> {
    let mut entries = Vec::new();
    square.for_each_cell(|from, to, text| {
        if text.is_empty() {
            return Err(
                "the cell is empty; write 0 for a forbidden move, or ? for an unknown one".into(),
            );
        }
        let value = (!is_unknown(text))
            .then(|| table.amount::<V>(truth_value(text).unwrap_or(text)))
            .transpose()?;
        if !value.as_ref().is_some_and(V::is_zero) {
            entries.push((from as u32, to as u32, value));
        }
        Ok(())
    })?;
    Ok(entries)
}

fn transition_table(source: &Source) -> Result<PartialChain> {
    if MatrixMarket::open(source)?.is_some() {
        let cause = format!(
            "Matrix Market has no unknown entries; give a graph with {GRAPH}, or a finished chain with {CHAIN}"
        );
        return Err(Error::input(source.path, None, cause));
    }
    let table = Table::new(source)?;
    if let Some(line) = crate::edge_list::header_line(&table)? {
        return Err(table.error(
            line,
            format!("this looks like an edge list, not a transition table; give it with {GRAPH}"),
        ));
    }
    let square = Grid::square(&table)?;
    let (mut known, mut unknown) = (Vec::new(), Vec::new());
    for (from, to, value) in cells::<Number>(&table, &square)? {
        match value {
            Some(value) => known.push((from, to, value)),
            None => unknown.push((from, to)),
        }
    }
    PartialChain::from_table(square.rows.clone(), known, &unknown)
        .map_err(|error| table.error(square.line_of(&error), error))
}
