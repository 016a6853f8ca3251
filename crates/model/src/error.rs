//! What can be wrong with a problem as given.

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
}
