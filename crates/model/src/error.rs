//! What can be wrong with a problem as given.

use maxchain_numerics::Stop;

use crate::violation::{Violation, short};

/// Bad input. An infeasible problem is an answer, not an error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{size} {what} are more than the limit of {limit}")]
    TooLarge {
        what: &'static str,
        size: usize,
        limit: usize,
    },
    #[error("there are no states")]
    NoStates,
    #[error("the matrix has {rows} rows and {cols} columns, but it must be square")]
    NotSquare { rows: usize, cols: usize },
    #[error("there are {found} {what} for {expected} states")]
    WrongLength {
        what: &'static str,
        found: usize,
        expected: usize,
    },
    #[error("the label \"{0}\" names two states")]
    RepeatedLabel(String),
    #[error("weight number {} is {value}, but weights must be finite and not negative", index + 1)]
    BadWeight { index: usize, value: f64 },
    #[error("every weight is 0")]
    NoWeight,
    #[error(
        "the prior of the move from \"{from}\" to \"{to}\" is {value}, but a prior must be finite and not negative"
    )]
    BadPrior {
        from: String,
        to: String,
        value: f64,
    },
    #[error("{block} has an entry at row {}, column {}, but it is {} by {}", place.0, place.1, shape.0, shape.1)]
    OutOfRange {
        block: &'static str,
        place: (usize, usize),
        shape: (usize, usize),
    },
    #[error(
        "the move from \"{from}\" to \"{to}\" is {value}, but a probability lies between 0 and 1"
    )]
    BadProbability {
        from: String,
        to: String,
        value: f64,
    },
    #[error("the move from \"{from}\" to \"{to}\" is given twice")]
    RepeatedEntry { from: String, to: String },
    #[error("the known entries of row \"{state}\" sum to {}, but a row sums to 1", short(*sum))]
    RowSum { state: String, sum: f64 },
    #[error("the weight of \"{0}\" is given twice, with different values")]
    RepeatedWeight(String),
    #[error(
        "the known weight of \"{state}\" is {value}, but it must be a probability: known weights are not rescaled"
    )]
    BadKnownWeight { state: String, value: f64 },
    #[error("the known weights sum to {}, but they are taken as probabilities, and those of all states sum to 1", short(*.0))]
    WeightSum(f64),
    #[error("the strength of soft weights is {0}, but it must be a finite number above 0")]
    BadStrength(f64),
    #[error("{0} is not a finite number")]
    NotFinite(f64),
    #[error("the move from \"{from}\" to \"{to}\" is not allowed")]
    NotAllowed { from: String, to: String },
    /// Not bad input: two facts rule each other out, with no need of a solver.
    #[error("{0}")]
    Contradiction(String),
    /// A fact is out of range, or means nothing beside another.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Violation(#[from] Violation),
    /// Not bad input: deriving the weights was interrupted, or did not converge.
    #[error(transparent)]
    Stopped(#[from] Stop),
}
