//! Finished chains, from any file that `solve -o` writes, or as people tabulate them.

use std::path::Path;

use maxchain_model::{Chain, Labels};
use maxchain_numerics::{Sparse, compensated_sum};
use serde::Deserialize;

use crate::columns::is_named;
use crate::edge_list::{Choices, EdgeList, header_line};
use crate::graph::{GraphOptions, MatrixFile};
use crate::grid::Grid;
use crate::matrix_market::MatrixMarket;
use crate::settings::COLUMNS;
use crate::source::Source;
use crate::table::{Table, is_entry};
use crate::{Error, Result, json};

/// The part of a saved result that holds its chain.
#[derive(Deserialize)]
#[serde(expecting = "a saved result")]
struct Saved {
    status: String,
    outcome: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    optimal: Option<Optimal>,
}

#[derive(Deserialize)]
struct Optimal {
    chain: Chain,
}

/// Reads a saved result, Matrix Market, a square table or `from,to,probability` rows.
pub fn read_chain(path: &Path) -> Result<Chain> {
    read_chain_with(path, &GraphOptions::default())
}

/// [`read_chain`], for an edge list whose `header` or `columns` are given in `options`.
pub fn read_chain_with(path: &Path, options: &GraphOptions) -> Result<Chain> {
    let source = Source::read(path)?;
    let refuse = |cause: &dyn ToString| Error::input(path, None, cause.to_string());
    if json::is_json(&source) {
        let Saved { status, outcome } = json::parse(&source, source.text()?)?;
        let no_chain = || refuse(&format!("the result is {status:?}, so it holds no chain"));
        let Optimal { chain } = outcome.optimal.ok_or_else(no_chain)?;
        chain.check_rows().map_err(|error| refuse(&error))?;
        return Ok(chain);
    }
    if MatrixMarket::open(&source)?.is_some() {
        let file = MatrixFile::<f64>::read(&source, options)?;
        return finished_chain(file.labels, file.entries.sparse()).map_err(|error| refuse(&error));
    }
    let table = Table::new(&source)?;
    let edge_list = || {
        let mut choices = Choices::of(options);
        choices.may_be_matrix = false;
        let list = EdgeList::read(&table, &choices)?;
        let are_counts = is_named(&list.values_name, "count n freq frequency");
        let (labels, entries) = list.into_chain();
        let mut matrix = entries.sparse();
        if are_counts && row_sums(&matrix).any(|sum| sum > 0.0 && !is_near(sum, 1.0)) {
            table.warn(None, "each state's counts are divided by their sum");
            let sums: Vec<_> = row_sums(&matrix).collect();
            matrix = divided(&matrix, |row| sums[row]);
        }
        finished_chain(labels, matrix).map_err(|error| refuse(&error))
    };
    if options.columns.is_some() || options.header.is_some() || header_line(&table)?.is_some() {
        return edge_list();
    }
    let square = table.attempt(|| {
        let square = Grid::of_chain(&table)?;
        let matrix = square.entries::<f64>()?.sparse();
        // Numbered rows under pandas' header 0,1,2 may be moves, and not states with no column.
        let is_stochastic = || [1.0, 100.0].iter().any(|&total| all_sum_to(&matrix, total));
        if square.lacks_columns() && !is_stochastic() {
            return Err(table.error(
                None,
                "there are more rows than columns, and the rows do not sum to 1",
            ));
        }
        Ok((matrix, square))
    });
    match square {
        Ok((matrix, square)) => finished_chain(square.rows.clone(), matrix).map_err(|fault| {
            let line = square.line_of(&fault.error);
            match square.rows.len() {
                3 => table.error(
                    line,
                    format!("{fault}; if each row is a move, give {COLUMNS} 1,2,3"),
                ),
                _ => table.error(line, fault),
            }
        }),
        Err(error) => {
            let head = table.head()?;
            let is_narrow = head[head.len() / 2..]
                .iter()
                .all(|row| matches!(row.width(), 3 | 4));
            match is_narrow.then(|| table.attempt(edge_list)) {
                Some(Ok(chain)) => Ok(chain),
                // With words in two columns, it was never a square.
                Some(Err(other)) if !head.last().is_some_and(|row| is_entry(row.get(1))) => {
                    Err(other)
                }
                _ => Err(error),
            }
        }
    }
}

/// Why a matrix is not a chain, and what it may be instead.
#[derive(Debug, thiserror::Error)]
#[error("{error}{hint}")]
pub struct NotAChain {
    error: maxchain_model::Error,
    hint: &'static str,
}

/// The chain of a matrix as people tabulate it. Rows that all sum to 100 are percentages, and a
/// state that is entered but has no move is absorbing. Both are told through `log::warn!`.
pub fn finished_chain(labels: Labels, mut matrix: Sparse) -> std::result::Result<Chain, NotAChain> {
    let mut hint = "";
    if all_sum_to(&matrix, 100.0) {
        log::warn!("each row sums to 100, so the entries are read as percentages");
        matrix = divided(&matrix, |_| 100.0);
    } else if !all_sum_to(&matrix, 1.0) {
        let turned = matrix.transpose();
        if all_sum_to(&turned, 1.0) || all_sum_to(&turned, 100.0) {
            hint = "; the columns sum as the rows should, so transpose the matrix: a row holds the moves from one state";
        } else if matrix.values().iter().all(|value| value.fract() == 0.0) {
            hint = "; if these are counts, divide each row by its sum";
        }
    }
    let mut ends = Vec::new();
    if matrix.rows() == matrix.cols() && row_sums(&matrix).any(|sum| sum == 0.0) {
        let turned = matrix.transpose();
        let sums = (0..).zip(row_sums(&matrix).zip(row_sums(&turned)));
        ends.extend(
            sums.filter(|(_, sums)| sums.0 == 0.0 && sums.1 > 0.0)
                .map(|(state, _)| state),
        );
        let stays = ends.iter().map(|&state| (state, state, 1.0));
        matrix =
            Sparse::from_triplets(matrix.rows(), matrix.cols(), matrix.triplets().chain(stays));
    }
    let chain = Chain::new(labels, matrix).map_err(|error| NotAChain { error, hint })?;
    if !ends.is_empty() {
        let ends = chain.labels().list(&ends);
        log::warn!("no move leaves {ends}, so each is read as absorbing");
    }
    Ok(chain)
}

fn row_sums(matrix: &Sparse) -> impl Iterator<Item = f64> {
    (0..matrix.rows()).map(|row| compensated_sum(matrix.row(row).map(|entry| entry.1)))
}

/// Whether each row that has a move sums to `total`.
fn all_sum_to(matrix: &Sparse, total: f64) -> bool {
    let mut sums = row_sums(matrix).filter(|&sum| sum != 0.0).peekable();
    sums.peek().is_some() && sums.all(|sum| is_near(sum, total))
}

/// Whether `sum` misses `total` by no more than rounding in print.
fn is_near(sum: f64, total: f64) -> bool {
    (sum / total - 1.0).abs() <= 1.000_001e-3
}

fn divided(matrix: &Sparse, divisor: impl Fn(usize) -> f64) -> Sparse {
    let values = (matrix.triplets()).map(|(row, _, value)| value / divisor(row as usize));
    Sparse::new(matrix.pattern().clone(), values.collect())
}
