//! The properties of a finished chain.

mod costs;
pub(crate) mod display;
mod entropy;
mod hitting;
mod options;
mod parry_bound;
mod passage;
mod sojourns;
mod spectrum;
mod study;

use maxchain_model::{Chain, Labels};
use maxchain_numerics::Stop;
use serde::{Deserialize, Serialize};

pub use hitting::{End, Hitting};
use options::Effort;
pub use options::{AnalysisOptions, Figure};
pub use passage::WorstTimes;
pub use sojourns::{Sojourn, Sojourns};
use study::Study;

use crate::{Class, Error};

/// The relative error that a reported figure may have.
const ACCURACY: f64 = 1e-6;

/// The result of [`analyze`]. Where a value is missing, [`skipped`](Self::skipped) says why.
///
/// The three parameters are the figures that a whole analysis always has, and [`Figures`] may not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysis<Law = Vec<f64>, Flag = bool, Rate = f64> {
    /// Every state. Vectors over all states follow this order.
    pub states: Labels,
    /// Whether every state reaches every other.
    pub irreducible: bool,
    /// The least common multiple of the recurrent classes' periods; 1 is aperiodic.
    pub period: Option<usize>,
    /// The communicating classes, in order of their first states.
    pub classes: Vec<Class>,
    /// The stationary law. Where there are several, this is the one that the chain was completed
    /// for, or else the even mixture of the recurrent classes' laws.
    pub stationary: Law,
    /// Whether π(a) P(a,b) = π(b) P(b,a) everywhere, to nine digits.
    pub reversible: Flag,
    /// In nats, under `stationary`.
    pub entropy_rate: Rate,
    /// log λ: the greatest entropy rate of any chain that makes only this chain's moves.
    pub parry_bound: Option<f64>,
    /// `parry_bound` less `entropy_rate`.
    pub parry_distance: Option<f64>,
    /// 1 less the second greatest modulus of an eigenvalue. It is 0 if the chain is periodic or
    /// has several recurrent classes.
    pub spectral_gap: Option<f64>,
    /// The steps in which the slowest modes die out by a factor e: −1 / ln |λ| for the greatest
    /// eigenvalues inside the unit circle, with repeats. Those below 0.01 in modulus are left off.
    pub time_scales: Option<Vec<f64>>,
    /// The mean time to reach a state drawn from π, which is the same from every state of an
    /// irreducible chain. Drawing the state itself counts as no time.
    pub kemeny: Option<f64>,
    /// Present if targets were given.
    pub hitting: Option<Hitting>,
    /// Present if ends were given, or the chain has several closed classes.
    pub ends: Option<Vec<End>>,
    /// Each state's mean time to be reached from the worst start.
    pub worst: Option<WorstTimes>,
    /// Section 4; present if the chain has hidden states, and meets H1 and H2.
    pub sojourns: Option<Sojourns>,
    /// What was left out and why, one line each.
    pub skipped: Vec<String>,
}

/// The result of [`analyze_only`], in which what was not asked for is `None`.
pub type Figures = Analysis<Option<Vec<f64>>, Option<bool>, Option<f64>>;

/// Classes, stationary laws, entropy, mixing, hitting times and the objects of Section 4.
///
/// Each figure is right to one part in 10⁶, or is left out. It fails if the stationary law is.
pub fn analyze(chain: &Chain, options: &AnalysisOptions) -> Result<Analysis, Error> {
    let found = analyze_only(chain, &[], options)?;
    let (Some(stationary), Some(reversible), Some(entropy_rate)) =
        (found.stationary, found.reversible, found.entropy_rate)
    else {
        return Err(Stop::Stalled(found.skipped.join("; ")).into());
    };
    Ok(Analysis {
        stationary,
        reversible,
        entropy_rate,
        states: found.states,
        irreducible: found.irreducible,
        period: found.period,
        classes: found.classes,
        parry_bound: found.parry_bound,
        parry_distance: found.parry_distance,
        spectral_gap: found.spectral_gap,
        time_scales: found.time_scales,
        kemeny: found.kemeny,
        hitting: found.hitting,
        ends: found.ends,
        worst: found.worst,
        sojourns: found.sojourns,
        skipped: found.skipped,
    })
}

/// As [`analyze`], but works out only these `figures`, and does so even where they take long. An
/// empty list asks for every figure that comes at a modest cost.
pub fn analyze_only(
    chain: &Chain,
    figures: &[Figure],
    options: &AnalysisOptions,
) -> Result<Figures, Error> {
    Study::new(chain, figures, options)?.run()
}

#[derive(Default)]
struct Skipped(Vec<String>);

impl Skipped {
    fn note(&mut self, what: &str, why: impl std::fmt::Display) {
        self.0.push(format!("{what}: {why}"));
    }

    /// The value, or a note of why there is none.
    fn keep<T>(&mut self, what: &str, result: Result<T, Stop>) -> Result<Option<T>, Stop> {
        let result = unless_stalled(result)?;
        Ok(result.inspect_err(|why| self.note(what, why)).ok())
    }
}

/// One value out of reach does not end the analysis; a time limit or an interruption does.
fn unless_stalled<T>(result: Result<T, Stop>) -> Result<Result<T, Stop>, Stop> {
    match result {
        Err(stop @ (Stop::TimeLimit | Stop::Cancelled)) => Err(stop),
        result => Ok(result),
    }
}
