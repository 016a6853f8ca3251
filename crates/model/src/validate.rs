//! The checks that chains share, whole or partial.

use dashu_ratio::RBig;
use maxchain_numerics::{Pattern, Sparse, compensated_sum};

use crate::limits::ARITHMETIC_ROUNDING;
pub(crate) use crate::limits::PRINT_ROUNDING;
use crate::{ByState, Error, Labels, Number};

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

/// Some states' stationary probabilities, ascending. If they sum to more than 1 by rounding in
/// print, or are all there and sum to less, they are rescaled.
pub(crate) fn known_weights(
    labels: &Labels,
    mut all: Vec<(u32, Number)>,
) -> Result<ByState, Error> {
    all.sort_by_key(|weight| weight.0);
    all.dedup();
    let places = all.iter().map(|weight| (weight.0, 0));
    check_range("the known weights", (labels.len(), 1), places)?;
    let label = |state: u32| labels.get(state as usize).into_owned();
    if let Some(pair) = all.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(Error::RepeatedWeight(label(pair[0].0)));
    }
    let is_probability = |weight: &Number| weight.sign().is_ge() && weight.to_f64() <= 1.0;
    if let Some((state, weight)) = all.iter().find(|weight| !is_probability(&weight.1)) {
        let (state, value) = (label(*state), weight.to_f64());
        return Err(Error::BadKnownWeight { state, value });
    }
    let sum = compensated_sum(all.iter().map(|weight| weight.1.to_f64()));
    let is_whole = all.len() == labels.len();
    if sum > 1.0 + PRINT_ROUNDING || (is_whole && sum < 1.0 - PRINT_ROUNDING) {
        return Err(Error::WeightSum(sum));
    }
    if is_whole || sum > 1.0 - ARITHMETIC_ROUNDING {
        let total = Number::sum(all.iter().map(|weight| &weight.1));
        if total > RBig::ONE || (is_whole && total < RBig::ONE) {
            if (sum - 1.0).abs() > ARITHMETIC_ROUNDING {
                log::warn!("the known weights sum to {sum}, and were rescaled to 1");
            }
            for (_, weight) in &mut all {
                *weight = (weight.to_ratio() / &total).into();
            }
        }
    }
    Ok(all.into())
}

/// Refuses moves that lead to `destinations` of their own.
pub(crate) fn check_square(moves: &Pattern, destinations: Option<&Labels>) -> Result<(), Error> {
    match (destinations, moves.rows(), moves.cols()) {
        (None, ..) => Ok(()),
        (_, rows, cols) if rows != cols => Err(Error::NotSquare { rows, cols }),
        _ => Err(Error::Usage(
            "the rows and the columns are different states, so this is no chain".into(),
        )),
    }
}
