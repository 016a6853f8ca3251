//! Writers of matrices. Numbers are the shortest decimals that read back to the same bits.

mod atomic;
mod dot;
mod ranges;

use std::io::{self, Write};

pub use atomic::Staged;
pub use dot::write_dot;
use maxchain_model::{Chain, Labels, PartialChain, limits};
use maxchain_numerics::Sparse;
use maxchain_numerics::parallel::Blocks;
pub use ranges::{Range, write_ranges};

use crate::label::to_cell;

/// The entries formatted between two writes, which bounds the memory used.
const BATCH: usize = 1 << 18;

/// A matrix that can be written row by row.
pub trait Matrix: Sync {
    /// The numbers of rows and of columns.
    fn shape(&self) -> (usize, usize);
    /// The number of entries that [`row`](Self::row) yields over all rows, or a bound on it.
    fn stored(&self) -> usize;
    /// The (column, value) of one row's entries, by ascending column. Zeros may be among them.
    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)>;
}

impl Matrix for Sparse {
    fn shape(&self) -> (usize, usize) {
        (self.rows(), self.cols())
    }

    fn stored(&self) -> usize {
        self.values().len()
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.row(row)
    }
}

impl Matrix for Chain {
    fn shape(&self) -> (usize, usize) {
        (self.states(), self.destinations().len())
    }

    fn stored(&self) -> usize {
        self.entries()
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.row(row)
    }
}

/// An unknown entry is NaN.
impl Matrix for PartialChain {
    fn shape(&self) -> (usize, usize) {
        (self.states(), self.states())
    }

    fn stored(&self) -> usize {
        self.states() * self.states()
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        (0..self.states()).map(move |col| match self.is_unknown(row, col) {
            true => (col, f64::NAN),
            false => (col, self.known().get(row, col)),
        })
    }
}

fn moves(matrix: &impl Matrix, row: usize) -> impl Iterator<Item = (usize, f64)> {
    matrix.row(row).filter(|&(_, value)| value != 0.0)
}

/// Refuses an output that is past a limit, as bad input.
fn check_size(what: &'static str, size: usize, limit: usize) -> io::Result<()> {
    limits::check(what, size, limit)
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

/// Formats `rows` rows, of `work` entries in all, on every thread, and writes them in order.
fn write_rows(
    out: &mut dyn Write,
    rows: usize,
    work: usize,
    format: impl Fn(usize, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let per_row = work.div_ceil(rows.max(1)).max(1);
    let step = BATCH.div_ceil(per_row);
    let mut buffers: Vec<Vec<u8>> = Vec::new();
    for first in (0..rows).step_by(step) {
        let len = step.min(rows - first);
        let blocks = Blocks::even(len, len * per_row);
        buffers.resize_with(blocks.ranges().len(), Vec::new);
        blocks.run(buffers.iter_mut(), |range, buffer| {
            // A local copy keeps the threads' lengths off one cache line.
            let mut text = std::mem::take(buffer);
            text.clear();
            range.for_each(|row| format(first + row, &mut text));
            *buffer = text;
        });
        buffers
            .iter()
            .try_for_each(|buffer| out.write_all(buffer))?;
    }
    Ok(())
}

fn push_number(text: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format(value);
    text.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

/// Writes the entries that are not zero, in Matrix Market's coordinate form.
pub fn write_matrix_market(out: &mut dyn Write, matrix: &impl Matrix) -> io::Result<()> {
    let (rows, cols) = matrix.shape();
    check_size("entries", matrix.stored(), limits::MOVES)?;
    let counts = Blocks::even(rows, matrix.stored())
        .map(|range| range.map(|row| moves(matrix, row).count()).sum::<usize>());
    let count: usize = counts.iter().sum();
    writeln!(
        out,
        "%%MatrixMarket matrix coordinate real general\n{rows} {cols} {count}"
    )?;
    write_rows(out, rows, count, |row, text| {
        let (mut from, mut to) = (itoa::Buffer::new(), itoa::Buffer::new());
        let from = from.format(row + 1).as_bytes();
        moves(matrix, row).for_each(|(col, value)| {
            text.extend_from_slice(from);
            text.push(b' ');
            text.extend_from_slice(to.format(col + 1).as_bytes());
            text.push(b' ');
            push_number(text, value);
            text.push(b'\n');
        });
    })
}

fn cells(labels: &Labels) -> Vec<String> {
    labels
        .iter()
        .map(|label| to_cell(&label).into_owned())
        .collect()
}

/// Writes `from,to,probability` rows, with `separator` between the cells.
///
/// A state with no move gets a self-loop of probability 0, so that it is not lost.
pub fn write_edge_list(
    out: &mut dyn Write,
    labels: &Labels,
    matrix: &impl Matrix,
    separator: u8,
) -> io::Result<()> {
    check_size("entries", matrix.stored(), limits::MOVES)?;
    writeln!(out, "from{0}to{0}probability", char::from(separator))?;
    let cells = cells(labels);
    write_rows(out, cells.len(), matrix.stored(), |row, text| {
        let mut moves = moves(matrix, row);
        let first = moves.next().unwrap_or((row, 0.0));
        for (col, value) in std::iter::once(first).chain(moves) {
            push_move(text, [&cells[row], &cells[col]], value, separator);
        }
    })
}

/// Writes a `from,to,flow` row for each stored entry of `flows`, those that are 0 included, with
/// `separator` between the cells.
pub fn write_flows(
    out: &mut dyn Write,
    rows: &Labels,
    columns: &Labels,
    flows: &impl Matrix,
    separator: u8,
) -> io::Result<()> {
    write_moves(out, [rows, columns], "flow", flows, separator)
}

/// [`write_flows`] for values of any `name`, given the `labels` of the rows and of the columns.
pub fn write_moves(
    out: &mut dyn Write,
    labels: [&Labels; 2],
    name: &str,
    values: &impl Matrix,
    separator: u8,
) -> io::Result<()> {
    check_size("entries", values.stored(), limits::MOVES)?;
    writeln!(out, "from{0}to{0}{1}", char::from(separator), to_cell(name))?;
    let [from, to] = labels.map(cells);
    write_rows(out, from.len(), values.stored(), |row, text| {
        for (col, value) in values.row(row) {
            push_move(text, [&from[row], &to[col]], value, separator);
        }
    })
}

fn push_move(text: &mut Vec<u8>, ends: [&str; 2], value: f64, separator: u8) {
    for cell in ends {
        text.extend_from_slice(cell.as_bytes());
        text.push(separator);
    }
    push_number(text, value);
    text.push(b'\n');
}

/// Writes a square table with row and column labels, and `separator` between the cells.
///
/// An entry that is NaN is written as `?`.
pub fn write_table(
    out: &mut dyn Write,
    labels: &Labels,
    matrix: &impl Matrix,
    separator: u8,
) -> io::Result<()> {
    let states = labels.len();
    check_size("cells in a table", states * states, limits::DENSE_ENTRIES)?;
    let cells = cells(labels);
    (cells.iter()).try_for_each(|cell| write!(out, "{}{cell}", char::from(separator)))?;
    writeln!(out)?;
    write_rows(out, states, states * states, |row, text| {
        text.extend_from_slice(cells[row].as_bytes());
        let mut entries = matrix.row(row).peekable();
        for col in 0..states {
            text.push(separator);
            match entries.next_if(|entry| entry.0 == col) {
                Some((_, value)) if value.is_nan() => text.push(b'?'),
                Some((_, value)) => push_number(text, value),
                None => text.push(b'0'),
            }
        }
        text.push(b'\n');
    })
}
