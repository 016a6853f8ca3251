//! Why a chain cannot be studied as asked.

use maxchain_model::words::figure;
use maxchain_numerics::Stop;

/// Bad input, or a [stop](Self::Stopped).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Model(#[from] maxchain_model::Error),
    /// Not bad input: the work was interrupted, or did not converge.
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error("there is no state {0:?}")]
    UnknownState(String),
    #[error("every path ends at a state with no move, so the chain has no stationary law")]
    NoStationaryLaw,
    #[error("hitting times need a target")]
    NoTarget,
    #[error("{0:?} is in two of the sets to end in")]
    SharedEnd(String),
    #[error("the cost {0:?} is for a state that the chain does not have")]
    BadCost(String),
    #[error("the path can reach {0:?}, which has no move")]
    DeadEnd(String),
    #[error("the chain needs both visible and hidden states, each with some weight")]
    OneRegion,
    #[error("the chain does not meet {hypothesis}: at {state:?} it misses by {}", figure(*miss))]
    Hypothesis {
        hypothesis: &'static str,
        state: String,
        miss: f64,
    },
    #[error(
        "the restart construction draws its own first state; a given one needs the direct construction"
    )]
    RestartWithStart,
    #[error(
        "the restart construction holds each stay in memory, and stays here last {} steps on average, \
         above its limit of {limit}; the direct construction has no limit",
        figure(*mean)
    )]
    LongStays { mean: f64, limit: f64 },
    #[error("the level of a test lies between 0 and 1, but {0} was given")]
    BadLevel(f64),
    #[error("the template needs a visible state: one with no ? in its row")]
    TemplateRegions,
    #[error(
        "some steps were not seen, so a template must say what they can be: give it a row of ? for each hidden state, or none if steps are missing at random"
    )]
    NeedsTemplate,
    #[error("the paths make no move")]
    NoMove,
    #[error(
        "path {path}, step {step}: the move from {from:?} to {to:?} is forbidden by the template"
    )]
    ForbiddenMove {
        path: usize,
        step: usize,
        from: String,
        to: String,
    },
    #[error(
        "no move from {0} was seen, so there is nothing to estimate there; add paths, or take such states out of the template"
    )]
    NeverLeft(String),
}
