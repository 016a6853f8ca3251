//! Why a call gave no answer.

use maxchain_numerics::Stop;

/// Bad input, a failed file, or a check that did not pass.
///
/// An infeasible problem is no error, and nor is a solve that stops: both are an
/// [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The problem is malformed, or does not meet its hypotheses.
    #[error(transparent)]
    Problem(maxchain_model::Error),
    /// A chain cannot be analysed or simulated as asked, or paths do not fit their template.
    #[error(transparent)]
    Dynamics(maxchain_dynamics::Error),
    /// A file could not be read or written, or its content is wrong.
    #[error(transparent)]
    File(#[from] maxchain_formats::Error),
    /// An option is out of range, or contradicts another.
    #[error("{0}")]
    Usage(String),
    /// The method or command does not apply to this kind of problem.
    #[error("{0}")]
    Inapplicable(String),
    /// Work that has no [`Outcome`](crate::Outcome) to report it in was stopped.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// [`verify`](crate::verify) refused an answer.
    #[error("{0}")]
    NotVerified(String),
}

impl From<maxchain_model::Error> for Error {
    fn from(error: maxchain_model::Error) -> Self {
        match error {
            maxchain_model::Error::Stopped(why) => Self::Stopped(why),
            maxchain_model::Error::Usage(message) => Self::Usage(message),
            error => Self::Problem(error),
        }
    }
}

impl From<maxchain_dynamics::Error> for Error {
    fn from(error: maxchain_dynamics::Error) -> Self {
        match error {
            maxchain_dynamics::Error::Model(error) => error.into(),
            maxchain_dynamics::Error::Stopped(why) => Self::Stopped(why),
            error => Self::Dynamics(error),
        }
    }
}

/// Refuses a `setting` that breaks its `rule`, unless it `is_sound`.
pub(crate) fn require(is_sound: bool, setting: crate::Setting, rule: &str) -> Result<(), Error> {
    let refusal = || Error::Usage(format!("{setting} {rule}"));
    is_sound.then_some(()).ok_or_else(refusal)
}
