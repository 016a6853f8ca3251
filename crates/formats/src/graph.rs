//! A graph file and a weights file, joined into a labyrinth.

use std::path::Path;

use maxchain_model::{Graph, Labels, Labyrinth, Number, Weights};

use crate::edge_list::{Choices, EdgeList};
use crate::error::{place, shown};
use crate::grid::Grid;
use crate::matrix_market::{Entries, MatrixMarket};
use crate::number::Value;
use crate::settings::{COLUMNS, COUNTS};
use crate::source::Source;
use crate::table::Table;
use crate::weights::{Key, WeightsFile};
use crate::{Columns, Error, Result, published};

/// How to read a graph file.
#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    /// The file is a square table, not an edge list. Matrix Market is known by its banner.
    pub adjacency: bool,
    /// Whether an edge list's first row names its columns, where the names do not show it.
    pub header: Option<bool>,
    /// The columns of an edge list's two ends, and perhaps of its values.
    pub columns: Option<Columns>,
    /// The values are a prior. Those of a repeated move add up.
    pub prior: bool,
    /// Add each reverse move.
    pub undirected: bool,
    /// Add each self-loop.
    pub stay: bool,
}

/// Reads a graph from Matrix Market, DIMACS, TNTP, an edge list or an adjacency table.
pub fn read_graph(path: &Path, options: &GraphOptions) -> Result<Graph> {
    Ok(read(path, None, options)?.0)
}

/// Reads a graph and the weights of its states. With no `weights` file they are equal.
pub fn read_labyrinth(
    graph: &Path,
    weights: Option<&Path>,
    options: &GraphOptions,
) -> Result<Labyrinth> {
    let blame = weights.unwrap_or(graph);
    let (graph, numbers) = read(graph, weights, options)?;
    match numbers {
        Some(numbers) => Weights::from_numbers(&numbers),
        None => Weights::uniform(graph.states()),
    }
    .and_then(|weights| Labyrinth::new(graph, weights))
    .map_err(|error| Error::input(blame, None, error))
}

fn read(
    path: &Path,
    weights: Option<&Path>,
    options: &GraphOptions,
) -> Result<(Graph, Option<Vec<Number>>)> {
    let (mut graph, weights) = if options.prior {
        let (labels, entries, weights) = weighted::<f64>(path, weights, options)?;
        (Graph::with_prior(labels, entries.sparse()), weights)
    } else {
        let (labels, entries, weights) = weighted::<bool>(path, weights, options)?;
        (Graph::new(labels, entries.pattern()), weights)
    };
    if options.undirected {
        graph = graph.and_then(|graph| graph.undirected());
    }
    if options.stay {
        graph = graph.and_then(|graph| graph.with_stays());
    }
    Ok((
        graph.map_err(|error| Error::input(path, None, error))?,
        weights,
    ))
}

/// A square matrix from any kind of file.
pub(crate) struct MatrixFile<V> {
    pub labels: Labels,
    pub entries: Entries<V>,
    /// For an edge list, the line on which each state first appears.
    pub first_lines: Option<Vec<usize>>,
}

impl<V: Value> MatrixFile<V> {
    pub fn read(source: &Source, options: &GraphOptions) -> Result<Self> {
        let market = MatrixMarket::open(source)?;
        if options.columns.is_some() && (market.is_some() || options.adjacency) {
            let cause = format!("{COLUMNS} is for an edge list, but this is a matrix");
            return Err(Error::input(source.path, None, cause));
        }
        let (labels, entries, first_lines) = if let Some(file) = market {
            let entries = file.entries()?;
            let Entries { rows, cols, .. } = entries;
            if rows != cols {
                let error = maxchain_model::Error::NotSquare { rows, cols };
                return Err(Error::input(source.path, None, error));
            }
            (Labels::counted(1, rows), entries, None)
        } else if options.adjacency {
            let table = Table::new(source)?;
            let square = Grid::square(&table)?;
            (square.rows.clone(), square.entries()?, None)
        } else if let Some(file) = published::read(source, options.columns.as_ref())? {
            return Ok(file);
        } else {
            let mut list = EdgeList::read(&Table::new(source)?, &Choices::of(options))?;
            let lines = std::mem::take(&mut list.lines);
            let (labels, entries) = list.into_matrix();
            (labels, entries, Some(lines))
        };
        Ok(Self {
            labels,
            entries,
            first_lines,
        })
    }
}

/// The states, moves and weights. An edge list's states take the order of the weights file.
fn weighted<V: Value>(
    path: &Path,
    weights: Option<&Path>,
    options: &GraphOptions,
) -> Result<(Labels, Entries<V>, Option<Vec<Number>>)> {
    let MatrixFile {
        labels,
        mut entries,
        first_lines,
    } = MatrixFile::read(&Source::read(path)?, options)?;
    let Some(weights) = weights else {
        return Ok((labels, entries, None));
    };
    let source = Source::read(weights)?;
    let file = WeightsFile::read(&source, &labels)?;
    if let WeightsFile::Labelled(rows) = &file
        && let Some(row) = rows.iter().find(|row| row.weight.is_none())
    {
        let label = shown(&row.key.label(&labels));
        let cause = format!("the weight of {label} is not a number; {}", some_states());
        return Err(Error::input(weights, row.line, cause));
    }
    let no_weight = |state| format!("the state {} has no weight", shown(&labels.get(state)));
    let Some(first_lines) = first_lines else {
        let missing = |state| {
            Error::input(
                weights,
                None,
                format!("{}; {}", no_weight(state), some_states()),
            )
        };
        let numbers = (file.by_state(&source, &labels)?.into_iter().enumerate())
            .map(|(state, weight)| weight.ok_or_else(|| missing(state)))
            .collect::<Result<_>>()?;
        return Ok((labels, entries, Some(numbers)));
    };
    let WeightsFile::Labelled(rows) = file else {
        let cause = "an edge list gives its states no order, so each weight needs its label: write label,weight rows";
        return Err(Error::input(weights, None, cause));
    };
    let (mut ranks, mut strays) = (vec![None; labels.len()], Vec::new());
    for (row, rank) in rows.iter().zip(0..) {
        match row.key {
            Key::State(state) => ranks[state as usize] = Some(rank),
            Key::Stray(_) => strays.push(rank),
        }
    }
    if let Some(state) = ranks.iter().position(Option::is_none) {
        let cause = format!(
            "{} in {}; {}",
            no_weight(state),
            weights.display(),
            some_states()
        );
        return Err(Error::input(path, first_lines[state], cause));
    }
    entries.renumber(&Vec::from_iter(ranks.into_iter().flatten()), rows.len());
    let ordered = Labels::named(rows.iter().map(|row| row.key.label(&labels)));
    let ordered = ordered.expect("the labels differ");
    if let Some(&first) = strays.first() {
        let place = place(weights, Some(rows[first as usize].line));
        log::warn!(
            "{place}: the graph has no move for {}",
            ordered.list(&strays)
        );
    }
    let numbers = rows.into_iter().filter_map(|row| row.weight).collect();
    Ok((ordered, entries, Some(numbers)))
}

fn some_states() -> String {
    format!("if only some states were counted, give the file with {COUNTS}")
}
