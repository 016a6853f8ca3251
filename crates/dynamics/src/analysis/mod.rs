//! The properties of a finished chain.

pub(crate) mod display;
mod hitting;
mod parry_bound;
mod reversibility;
mod spectrum;

use maxchain_model::{Chain, Labels};
use maxchain_numerics::{Control, Stop};
use serde::{Deserialize, Serialize};

pub use hitting::Hitting;

use crate::classes::Structure;
use crate::{Class, Error, Region, Regions, reversed};

/// What [`analyze`] works out.
#[derive(Clone, Debug)]
pub struct AnalysisOptions {
    /// The labels of the states to find hitting times to, as one set.
    pub targets: Vec<String>,
    /// The most states for what needs dense algebra: the spectral gap, Kemeny's constant, and
    /// Q and R written out. It is 500 by default.
    pub dense_limit: usize,
    /// Time limit, cancellation and progress.
    pub control: Control,
}

impl Default for AnalysisOptions {
    fn default() -> Self {
        Self {
            targets: Vec::new(),
            dense_limit: 500,
            control: Control::default(),
        }
    }
}

/// The result of [`analyze`]. Where a value is missing, [`skipped`](Self::skipped) says why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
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
    pub stationary: Vec<f64>,
    /// Whether π(a) P(a,b) = π(b) P(b,a) everywhere, to nine digits.
    pub reversible: bool,
    /// In nats, under `stationary`.
    pub entropy_rate: f64,
    /// log λ: the greatest entropy rate of any chain that makes only this chain's moves.
    pub parry_bound: Option<f64>,
    /// `parry_bound` less `entropy_rate`.
    pub parry_distance: Option<f64>,
    /// 1 less the second greatest modulus of an eigenvalue. It is 0 if the chain is periodic or
    /// has several recurrent classes.
    pub spectral_gap: Option<f64>,
    /// The mean time to reach a state drawn from π, which is the same from every recurrent state.
    /// Drawing the state itself counts as no time.
    pub kemeny: Option<f64>,
    /// Present if targets were given.
    pub hitting: Option<Hitting>,
    /// Section 4; present if the chain has hidden states, and meets H1 and H2.
    pub sojourns: Option<Sojourns>,
    /// What was left out and why, one line each.
    pub skipped: Vec<String>,
}

/// [`Regions`], written out with labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sojourns {
    /// I, with Q and Q*.
    pub visible: Sojourn,
    /// E, with R and R*.
    pub hidden: Sojourn,
}

/// One [`Region`], written out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sojourn {
    /// The region's states.
    pub states: Labels,
    /// The share of time spent here. A stay lasts more than n steps with this chance to the power n.
    pub weight: f64,
    /// The mean length of a stay.
    pub mean_stay: f64,
    /// The quasi-stationary law, over `states`.
    pub quasi_stationary: Vec<f64>,
    /// Where a stay lands, over the other region's states.
    pub exit_law: Vec<f64>,
    /// The rows of Q or R.
    pub watched: Option<Vec<Vec<f64>>>,
    /// The rows of Q* or R*.
    pub reversed: Option<Vec<Vec<f64>>>,
}

/// Classes, stationary laws, entropy, mixing, hitting times and the objects of Section 4.
///
/// All but the spectral gap and Kemeny's constant are found sparsely, at any size.
pub fn analyze(chain: &Chain, options: &AnalysisOptions) -> Result<Analysis, Error> {
    chain.check_rows()?;
    let targets = hitting::targets(chain, &options.targets)?;
    let control = &options.control;
    let structure = Structure::of(chain, control)?;
    let stationary = structure.law(chain)?;
    let recurrent = structure
        .classes
        .iter()
        .filter(|(_, class)| class.stationary.is_some());
    let period = recurrent
        .filter_map(|(_, class)| class.period)
        .try_fold(1, least_common_multiple);
    let reversible = structure
        .recurrent()
        .all(|(states, law)| reversibility::holds(chain, states, law));
    let entropy_rate = chain.entropy_rate(&stationary) + 0.0;

    let mut skipped = Skipped::default();
    if period.is_none() {
        skipped.note(
            "the period",
            "it is too large to write; see each class's own",
        );
    }
    let parry_bound =
        skipped.unless_stalled("the Parry bound", parry_bound::find(chain, control))?;
    let dense = spectrum::Dense {
        chain,
        structure: &structure,
        options,
    };
    let spectral_gap = skipped.unless_stalled("the spectral gap", dense.gap(period, reversible))?;
    let kemeny = skipped.unless_stalled("Kemeny's constant", dense.kemeny())?;
    let hitting = match targets.is_empty() {
        true => None,
        false => skipped.unless_stalled(
            "the hitting times",
            hitting::find(chain, &structure.moves, &targets, control),
        )?,
    };
    let sojourns = match Regions::under(chain, &stationary) {
        _ if chain.hidden().is_empty() => None,
        Ok(regions) => Some(Sojourns {
            visible: Sojourn::new(chain, &regions.visible, "Q and Q*", options, &mut skipped)?,
            hidden: Sojourn::new(chain, &regions.hidden, "R and R*", options, &mut skipped)?,
        }),
        Err(why) => {
            skipped.note("the sojourn laws", why);
            None
        }
    };
    Ok(Analysis {
        states: chain.labels().clone(),
        irreducible: structure.classes.len() == 1,
        period,
        classes: structure
            .classes
            .into_iter()
            .map(|(_, class)| class)
            .collect(),
        stationary,
        reversible,
        entropy_rate,
        parry_bound,
        parry_distance: parry_bound.map(|bound| (bound - entropy_rate).max(0.0)),
        spectral_gap,
        kemeny,
        hitting,
        sojourns,
        skipped: skipped.0,
    })
}

impl Sojourn {
    fn new(
        chain: &Chain,
        region: &Region,
        name: &str,
        options: &AnalysisOptions,
        skipped: &mut Skipped,
    ) -> Result<Self, Error> {
        let rows = |chain: &Chain| {
            let n = chain.states();
            (0..n)
                .map(|from| (0..n).map(|to| chain.get(from, to)).collect())
                .collect()
        };
        let mut matrices = (None, None);
        if skipped
            .unless_stalled(name, options.admit(region.states.len()))?
            .is_some()
        {
            let watched = region.watched(chain)?;
            matrices = (
                Some(rows(&watched)),
                Some(rows(&reversed(&watched, &options.control)?)),
            );
        }
        Ok(Self {
            states: chain.labels().select(&region.states),
            weight: region.weight,
            mean_stay: region.mean_stay(),
            quasi_stationary: region.quasi_stationary.clone(),
            exit_law: region.exit_law.clone(),
            watched: matrices.0,
            reversed: matrices.1,
        })
    }
}

impl AnalysisOptions {
    fn admit(&self, states: usize) -> Result<(), Stop> {
        let limit = self
            .dense_limit
            .min(maxchain_model::limits::DENSE_ENTRIES.isqrt());
        let too_large = || {
            Stop::TooLarge(format!(
                "{states} states are above the limit of {limit} for dense algebra"
            ))
        };
        (states <= limit).then_some(()).ok_or_else(too_large)
    }
}

#[derive(Default)]
struct Skipped(Vec<String>);

impl Skipped {
    fn note(&mut self, what: &str, why: impl std::fmt::Display) {
        self.0.push(format!("{what}: {why}"));
    }

    /// One value out of reach does not end the analysis; a time limit or an interruption does.
    fn unless_stalled<T>(
        &mut self,
        what: &str,
        result: Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        if let Err(Stop::TooLarge(why) | Stop::Stalled(why)) = &result {
            self.note(what, why);
            return Ok(None);
        }
        result.map(Some)
    }
}

fn least_common_multiple(a: usize, b: usize) -> Option<usize> {
    (a / crate::classes::gcd(a, b)).checked_mul(b)
}
