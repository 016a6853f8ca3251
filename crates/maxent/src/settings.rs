//! What a caller chooses.

use std::fmt;
use std::str::FromStr;

use maxchain_model::words::by_name;
use maxchain_numerics::Control;
use serde::{Deserialize, Serialize};

/// The error of an entry, beside its size, may be this many tolerances.
pub const ERROR_FACTOR: f64 = 1e4;
/// The change that makes one move's flow exact may be this many. It sums many states' residuals.
pub(crate) const IMBALANCE_FACTOR: f64 = 100.0;

/// How to find the chain of greatest entropy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// A closed form where there is one, sweeps while they converge fast, and then Newton.
    #[default]
    Auto,
    /// Newton's method on the dual.
    Newton,
    /// The paper's iteration (8)–(9), as printed.
    AlphaBeta,
    /// The exponential-cone program, solved by Clarabel.
    Conic,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Newton, Self::AlphaBeta, Self::Conic];

    /// The name used in options and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Newton => "newton",
            Self::AlphaBeta => "alpha-beta",
            Self::Conic => "conic",
        }
    }

    /// The residual and gap that an answer must meet unless the caller says otherwise.
    pub fn default_tolerance(self) -> f64 {
        if self == Self::Conic { 1e-6 } else { 1e-10 }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(name, &Self::ALL, Self::name)
    }
}

/// The settings of one solve.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The solver.
    pub method: Method,
    /// The residual and gap to meet; `None` is the [method's default](Method::default_tolerance).
    pub tolerance: Option<f64>,
    /// Time limit, cancellation and progress.
    pub control: Control,
    /// log β of a nearby problem's answer. It can only change how long the solve takes.
    pub warm_start: Option<Vec<f64>>,
}

impl Settings {
    /// The residual and gap to meet.
    pub fn tolerance(&self) -> f64 {
        self.tolerance.unwrap_or(self.method.default_tolerance())
    }
}
