//! Why a stage ends without an answer.

use maxchain_numerics::Stop;

/// The reason that a stage gives for leaving the problem to the next.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Handover {
    #[error("the moves do not form complete blocks")]
    NoClosedForm,
    #[error("the problem is not symmetric")]
    NotSymmetric,
    #[error("every state may stay put, so the verdict costs nothing")]
    VerdictIsFree,
    #[error("the sweeps converge too slowly")]
    SlowSweeps,
    #[error("a number has left the range of f64")]
    OutOfRange,
    #[error("the graph is so thin that elimination is cheaper")]
    ThinGraph,
    #[error("a state needs all that its neighbours have, so some moves may be forced to zero")]
    TightState,
    #[error("Newton's method stalled at an error of {0:.1e}")]
    Stalled(f64),
    #[error("no length of Newton's step is acceptable")]
    NoDescent,
    #[error("Newton's step is wild")]
    WildStep,
    #[error("the iterate is near enough for a surer method")]
    NearEnough,
    #[error("the checker refused the answer: {0}")]
    Refused(String),
    /// No later stage runs either.
    #[error(transparent)]
    Stopped(#[from] Stop),
}

impl From<Handover> for Stop {
    /// The last stage's reason is that of the whole solve.
    fn from(reason: Handover) -> Self {
        match reason {
            Handover::Stopped(why) => why,
            reason => Self::Stalled(reason.to_string()),
        }
    }
}
