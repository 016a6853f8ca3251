//! The largest inputs accepted. Anything larger is refused before memory is set aside for it.

use crate::Error;

/// The most states in one problem.
pub const STATES: usize = 100_000_000;
/// The most allowed moves, or stored entries, in one matrix.
pub const MOVES: usize = 1_000_000_000;
/// The most entries in a matrix that is built or written densely.
pub const DENSE_ENTRIES: usize = 100_000_000;
/// The most bits that the weights may take together, as integers over one denominator.
pub const WEIGHT_BITS: usize = 1 << 33;
/// The most bits in that denominator.
pub const DENOMINATOR_BITS: usize = 1 << 17;

/// A miss of at most this much is taken for rounding in print.
pub const PRINT_ROUNDING: f64 = 1e-3 + ARITHMETIC_ROUNDING;
/// A miss of at most this much is not worth telling.
pub const ARITHMETIC_ROUNDING: f64 = 1e-12;

/// Refuses `size` of `what` when it is above `limit`.
pub fn check(what: &'static str, size: usize, limit: usize) -> Result<(), Error> {
    if size <= limit {
        Ok(())
    } else {
        Err(Error::TooLarge { what, size, limit })
    }
}
