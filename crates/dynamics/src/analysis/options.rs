//! What an analysis is asked for.

use std::fmt;
use std::str::FromStr;

use maxchain_model::Cost;
use maxchain_model::words::by_name;
use maxchain_numerics::Control;

/// What [`analyze`](super::analyze) works out.
#[derive(Clone, Debug)]
pub struct AnalysisOptions {
    /// The labels of the states to find hitting times to, as one set.
    pub targets: Vec<String>,
    /// The labels of several sets, for the chance of reaching each before the others. If there is
    /// none, the sets are the chain's closed classes, where it has several.
    pub ends: Vec<Vec<String>>,
    /// Named costs in which to give the hitting times and the worst times, besides steps.
    pub costs: Vec<(String, Cost)>,
    /// How many time scales to find. It is 3 by default, and at most 100.
    pub time_scales: usize,
    /// The most states for dense algebra: Q and R written out, and eigenvalues that the sparse
    /// methods leave unsettled. It is 500 by default.
    pub dense_limit: usize,
    /// Time limit, cancellation and progress.
    pub control: Control,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        Self {
            targets: Vec::new(),
            ends: Vec::new(),
            costs: Vec::new(),
            time_scales: 3,
            dense_limit: 500,
            control: Control::default(),
        }
    }
}

impl AnalysisOptions {
    pub(super) fn dense_limit(&self) -> usize {
        let most = maxchain_model::limits::DENSE_ENTRIES.isqrt();
        self.dense_limit.min(most)
    }
}

/// A part of an analysis that [`analyze_only`](super::analyze_only) can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figure {
    /// The classes and periods, which come with every other figure too.
    Classes,
    /// The stationary laws.
    Stationary,
    /// Detailed balance.
    Reversible,
    /// The entropy rate.
    Entropy,
    /// The Parry bound, and its distance from the entropy rate if that is asked for too.
    Parry,
    /// The spectral gap.
    Gap,
    /// The leading time scales.
    TimeScales,
    /// Kemeny's constant.
    Kemeny,
    /// The hitting times of the targets.
    Hitting,
    /// The chance of ending in each of several sets.
    Ends,
    /// Each state's worst mean time to be reached.
    WorstTimes,
    /// The visible and hidden stays.
    Sojourns,
}

impl Figure {
    /// Every figure.
    pub const ALL: [Self; 12] = [
        Self::Classes,
        Self::Stationary,
        Self::Reversible,
        Self::Entropy,
        Self::Parry,
        Self::Gap,
        Self::TimeScales,
        Self::Kemeny,
        Self::Hitting,
        Self::Ends,
        Self::WorstTimes,
        Self::Sojourns,
    ];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Classes => "classes",
            Self::Stationary => "stationary",
            Self::Reversible => "reversible",
            Self::Entropy => "entropy",
            Self::Parry => "parry",
            Self::Gap => "gap",
            Self::TimeScales => "time-scales",
            Self::Kemeny => "kemeny",
            Self::Hitting => "hitting",
            Self::Ends => "ends",
            Self::WorstTimes => "worst-times",
            Self::Sojourns => "sojourns",
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Figure {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(&name.replace('_', "-"), &Self::ALL, Self::name)
    }
}

/// How much work one figure may take.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub dense_limit: usize,
    /// Whether the figure was asked for by name.
    pub is_named: bool,
}

impl Effort {
    /// The products that any figure may take: a second or two.
    pub const WORK: f64 = 2e9;
    /// How much longer a search that may never end goes on, if its figure was asked for by name.
    const PATIENCE: f64 = 30.0;

    /// The products that a search may take, if its problem's size calls for `usual`.
    pub fn work(self, usual: f64) -> f64 {
        let factor = if self.is_named { Self::PATIENCE } else { 1.0 };
        factor * usual.max(Self::WORK)
    }
}
