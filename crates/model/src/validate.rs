//! The checks that chains share, whole or partial.

use maxchain_numerics::{Sparse, compensated_sum};

use crate::{Error, Labels};

/// A miss of at most this much is taken for rounding in print.
pub(crate) const PRINT_ROUNDING: f64 = 1e-3 + ARITHMETIC_ROUNDING;
/// A miss of at most this much is not worth telling.
pub(crate) const ARITHMETIC_ROUNDING: f64 = 1e-12;

/// Refuses a place outside a `block` of this shape.
pub(crate) fn check_range(
    block: &'static str,
    (rows, cols): (usize, usize),
    mut places: impl Iterator<Item = (u32, u32)>,
) -> Result<(), Error> {
    match places.find(|&(row, col)| row as usize >= rows || col as usize >= cols) {
        None => Ok(()),
        Some((row, col)) => Err(Error::OutOfRange {
            block,
            place: (row as usize + 1, col as usize + 1),
            shape: (rows, cols),
        }),
    }
}

/// Refuses a matrix that does not have one row and one column for each label.
pub(crate) fn check_shape(labels: &Labels, matrix: &Sparse) -> Result<(), Error> {
    let (rows, cols) = (matrix.rows(), matrix.cols());
    if rows != cols {
        Err(Error::NotSquare { rows, cols })
    } else if rows == 0 {
        Err(Error::NoStates)
    } else {
        check_length("labels", labels.len(), rows)
    }
}

pub(crate) fn check_length(what: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    (found == expected).then_some(()).ok_or(Error::WrongLength {
        what,
        found,
        expected,
    })
}

pub(crate) fn bad_probability(labels: &Labels, from: u32, to: u32, value: f64) -> Error {
    let [from, to] = [from, to].map(|state| labels.get(state as usize).into_owned());
    Error::BadProbability { from, to, value }
}

/// Makes a row sum to 1, or to at most 1 if it `is_partial`. Returns whether it had to be rescaled.
pub(crate) fn fit_row(
    labels: &Labels,
    state: usize,
    row: &mut [f64],
    is_partial: bool,
) -> Result<bool, Error> {
    let sum = compensated_sum(row.iter().copied());
    let miss = if is_partial {
        sum - 1.0
    } else {
        (sum - 1.0).abs()
    };
    if miss > PRINT_ROUNDING {
        let state = labels.get(state).into_owned();
        return Err(Error::RowSum { state, sum });
    }
    if miss > ARITHMETIC_ROUNDING {
        row.iter_mut().for_each(|value| *value /= sum);
    }
    Ok(miss > ARITHMETIC_ROUNDING)
}
