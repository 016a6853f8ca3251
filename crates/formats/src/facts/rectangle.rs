//! Graphs whose rows and columns need not be the same states.

use std::path::Path;
use std::sync::Arc;

use maxchain_model::{Graph, Labels, limits};
use maxchain_numerics::{Pattern, Sparse};

use crate::edge_list::{Choices, EdgeList};
use crate::graph::MatrixFile;
use crate::grid::Grid;
use crate::matrix_market::{Entries, MatrixMarket};
use crate::number::Value;
use crate::source::Source;
use crate::table::Table;
use crate::{Error, GraphOptions, Result, published, read_graph};

/// The allowed moves from some states to others.
#[derive(Clone, Debug, PartialEq)]
pub struct Rectangle {
    /// The states that moves leave.
    pub rows: Labels,
    /// The states that moves enter.
    pub columns: Labels,
    /// The allowed moves.
    pub moves: Arc<Pattern>,
    /// If it was asked for, a positive value for each of the `moves`.
    pub prior: Option<Vec<f64>>,
    /// Whether rows and columns are one set of states. They are then in one order.
    pub is_square: bool,
}

impl Rectangle {
    /// The graph, which is an ordinary one if rows and columns have the same labels.
    pub fn into_graph(self) -> std::result::Result<Graph, maxchain_model::Error> {
        let (rows, columns) = (self.rows, self.columns);
        match self.prior {
            Some(prior) => {
                Graph::rectangular_with_prior(rows, columns, Sparse::new(self.moves, prior))
            }
            None => Graph::rectangular(rows, columns, self.moves),
        }
    }
}

/// Reads a graph as [`read_graph`] does, but lets it be rectangular.
///
/// An edge list's rows are the labels that moves leave, and its columns those that they enter, each
/// as they first appear. With `undirected` or `stay` the graph must be square.
pub fn read_rectangle(path: &Path, options: &GraphOptions) -> Result<Rectangle> {
    let (rows, columns, moves, prior) = if options.undirected || options.stay {
        let graph = read_graph(path, options)?;
        let (labels, prior) = (graph.labels(), graph.prior().map(|prior| prior.to_vec()));
        (labels.clone(), labels.clone(), graph.moves().clone(), prior)
    } else if options.prior {
        let (rows, columns, entries) = read::<f64>(&Source::read(path)?, options)?;
        let (moves, prior) = entries.sparse().into_parts();
        if prior.iter().any(|value| !value.is_finite()) {
            return Err(Error::input(
                path,
                None,
                "the values of a repeated move add up to more than an f64 holds",
            ));
        }
        (rows, columns, moves, Some(prior))
    } else {
        let (rows, columns, entries) = read::<bool>(&Source::read(path)?, options)?;
        (rows, columns, entries.pattern().into(), None)
    };
    let refuse = |error| Error::input(path, None, error);
    limits::check("moves", moves.len(), limits::MOVES).map_err(refuse)?;
    if rows.is_empty() || columns.is_empty() {
        return Err(refuse(maxchain_model::Error::NoStates));
    }
    let are_counted = rows.is_counted() && columns.is_counted();
    Ok(Rectangle {
        is_square: rows.len() == columns.len() && (are_counted || rows == columns),
        rows,
        columns,
        moves,
        prior,
    })
}

fn read<V: Value>(source: &Source, options: &GraphOptions) -> Result<(Labels, Labels, Entries<V>)> {
    if let Some(file) = MatrixMarket::open(source)? {
        let entries = file.entries()?;
        return Ok((
            Labels::counted(1, entries.rows),
            Labels::counted(1, entries.cols),
            entries,
        ));
    }
    let table = Table::new(source)?;
    if options.adjacency {
        let cells = |grid: Grid| Ok((grid.rows.clone(), grid.columns.clone(), grid.entries()?));
        // Only labels that rows and columns share, or their absence, make a table square.
        let rectangle = table.attempt(|| cells(Grid::rectangle(&table)?));
        let may_be_square = rectangle.as_ref().map_or(true, |(rows, columns, _)| {
            rows.len() == columns.len()
                && (rows.is_counted()
                    || columns.is_counted()
                    || rows.iter().any(|label| columns.position(&label).is_some()))
        });
        if may_be_square && let Ok(square) = table.attempt(|| cells(Grid::square(&table)?)) {
            return Ok(square);
        }
        return rectangle;
    }
    if let Some(MatrixFile {
        labels, entries, ..
    }) = published::read(source, options.columns.as_ref())?
    {
        return Ok((labels.clone(), labels, entries));
    }
    let mut list = EdgeList::<V>::read(&table, &Choices::of(options))?;
    let non_moves = std::mem::take(&mut list.non_moves);
    let (labels, mut entries) = list.into_matrix();
    let mut sides = [vec![false; labels.len()], vec![false; labels.len()]];
    for (from, to) in entries
        .iter()
        .map(|entry| (entry.0, entry.1))
        .chain(non_moves)
    {
        (sides[0][from as usize], sides[1][to as usize]) = (true, true);
    }
    if sides[0] == sides[1] {
        return Ok((labels.clone(), labels, entries));
    }
    let [(rows, row_of), (columns, column_of)] = sides.map(|is_there| {
        let states =
            Vec::from_iter((0..labels.len() as u32).filter(|&state| is_there[state as usize]));
        let mut ranks = vec![0; labels.len()];
        (states.iter().zip(0..)).for_each(|(&state, rank)| ranks[state as usize] = rank);
        (labels.select(&states), ranks)
    });
    (entries.rows, entries.cols) = (rows.len(), columns.len());
    for entry in entries.pieces.iter_mut().flatten() {
        (entry.0, entry.1) = (row_of[entry.0 as usize], column_of[entry.1 as usize]);
    }
    Ok((rows, columns, entries))
}
