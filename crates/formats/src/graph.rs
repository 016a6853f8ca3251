//! A graph file and a weights file, joined into a labyrinth.

use std::path::Path;

use maxchain_model::{Graph, Labels, Labyrinth, Number, Weights};

use crate::edge_list::EdgeList;
use crate::error::{place, shown};
use crate::matrix_market::{Entries, MatrixMarket};
use crate::number::Value;
use crate::source::Source;
use crate::square::Square;
use crate::table::Table;
use crate::weights::WeightsFile;
use crate::{Error, Result};

/// How to read a graph file.
#[derive(Clone, Copy, Debug, Default)]
pub struct GraphOptions {
    /// The file is a square table, not an edge list. Matrix Market is known by its banner.
    pub adjacency: bool,
    /// Whether an edge list's first row names its columns, where the names do not show it.
    pub header: Option<bool>,
    /// The values are a prior. Those of a repeated move add up.
    pub prior: bool,
    /// Add each reverse move.
    pub undirected: bool,
    /// Add each self-loop.
    pub stay: bool,
}

/// Reads a graph from Matrix Market, an edge list or an adjacency table.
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

/// A square matrix from any of the three kinds of file.
pub(crate) struct MatrixFile<V> {
    pub labels: Labels,
    pub entries: Entries<V>,
    /// For an edge list, the line on which each state first appears.
    pub first_lines: Option<Vec<usize>>,
}

impl<V: Value> MatrixFile<V> {
    pub fn read(source: &Source, options: &GraphOptions) -> Result<Self> {
        let (labels, entries, first_lines) = if let Some(file) = MatrixMarket::open(source)? {
            let entries = file.entries()?;
            let Entries { rows, cols, .. } = entries;
            if rows != cols {
                return Err(Error::input(
                    source.path,
                    None,
                    maxchain_model::Error::NotSquare { rows, cols },
                ));
            }
            (Labels::counted(1, rows), entries, None)
        } else if options.adjacency {
            let table = Table::new(source)?;
            let square = Square::new(&table)?;
            (square.labels.clone(), square.entries()?, None)
        } else {
            let mut list = EdgeList::read(&Table::new(source)?, options.header)?;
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
        mut labels,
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
        let cause = format!("the weight of {} is not a number", shown(&row.label));
        return Err(Error::input(weights, row.line, cause));
    }
    let no_weight = |label: &str| format!("the state {} has no weight", shown(label));
    if let Some(first_lines) = first_lines {
        let WeightsFile::Labelled(rows) = &file else {
            let cause = "an edge list gives its states no order, so each weight needs its label: write label,weight rows";
            return Err(Error::input(weights, None, cause));
        };
        let ordered = Labels::named(rows.iter().map(|row| &*row.label)).expect("the labels differ");
        let renumbered = (labels.iter().zip(first_lines)).map(|(label, line)| {
            let missing = || {
                Error::input(
                    path,
                    line,
                    format!("{} in {}", no_weight(&label), weights.display()),
                )
            };
            ordered
                .position(&label)
                .map(|state| state as u32)
                .ok_or_else(missing)
        });
        entries.renumber(&renumbered.collect::<Result<Vec<_>>>()?, ordered.len());
        let strays: Vec<u32> = (0..rows.len() as u32)
            .filter(|&state| labels.position(&rows[state as usize].label).is_none())
            .collect();
        if let Some(&first) = strays.first() {
            let place = place(weights, Some(rows[first as usize].line));
            log::warn!(
                "{place}: the graph has no move for {}",
                ordered.list(&strays)
            );
        }
        labels = ordered;
    }
    let numbers = (file.by_state(&source, &labels)?.into_iter().enumerate())
        .map(|(state, weight)| {
            weight.ok_or_else(|| Error::input(weights, None, no_weight(&labels.get(state))))
        })
        .collect::<Result<_>>()?;
    Ok((labels, entries, Some(numbers)))
}
