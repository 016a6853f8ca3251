//! The hard facts in whole numbers.

use std::sync::Arc;

use maxchain_model::{Constraints, Mean, Relation, Support, Target};
use maxchain_numerics::Stop;
use maxchain_numerics::exact::IBig;

use super::rows::{End, Rows};
use super::whole::over_one_unit;

/// The polyhedron of the flows that meet some [`Constraints`]. Deciding shrinks it to its face.
#[derive(Clone, Debug)]
pub(crate) struct Region<'a> {
    pub given: &'a Constraints,
    pub rows: Rows,
    /// Each hard target, times `weight_unit`.
    pub weights: Arc<Vec<Option<IBig>>>,
    /// The total, likewise.
    pub total: Option<IBig>,
    pub weight_unit: IBig,
    pub means: Vec<Limit>,
    pub cost_unit: IBig,
}

/// A [`Mean`], times the unit of the costs.
#[derive(Clone, Debug)]
pub(crate) struct Limit {
    pub costs: Arc<Vec<(u32, IBig)>>,
    pub value: IBig,
    /// `None` once it says nothing.
    pub relation: Option<Relation>,
}

impl<'a> Region<'a> {
    pub fn new(given: &'a Constraints) -> Result<Self, Stop> {
        let is_hard = |target: &Target| matches!(target, Target::Hard(_));
        let hard = given.targets.iter().filter(|target| is_hard(target));
        let (weights, weight_unit) =
            over_one_unit(hard.filter_map(Target::value).chain(&given.total))?;
        let mut numerators = weights.into_iter();
        let weight = |target| is_hard(target).then(|| numerators.next()).flatten();
        let weights: Arc<Vec<_>> = Arc::new(given.targets.iter().map(weight).collect());
        // With soft counts the flows form a cone. Its apex meets every mean, but is no chain.
        let is_cone = weights.iter().flatten().all(IBig::is_zero);
        let has_mean = given.means.iter().any(|mean| !mean.is_void());
        let total = (numerators.next()).or((is_cone && has_mean).then_some(IBig::ONE));

        let numbers = given.means.iter().flat_map(|mean| {
            let costs = mean.costs.iter().map(|(_, cost)| cost);
            costs.chain([&mean.value])
        });
        let (costs, cost_unit) = over_one_unit(numbers)?;
        let mut numerators = costs.into_iter();
        let limit = |mean: &Mean| {
            let entries = mean.costs.iter().map(|&(entry, _)| entry);
            Limit {
                costs: Arc::new(entries.zip(&mut numerators).collect()),
                value: numerators.next().unwrap_or_default(),
                relation: (!mean.is_void()).then_some(mean.relation),
            }
        };
        Ok(Self {
            given,
            rows: Rows::new(given)?,
            weights,
            total,
            weight_unit,
            means: given.means.iter().map(limit).collect(),
            cost_unit,
        })
    }

    pub fn states(&self) -> usize {
        self.weights.len()
    }

    pub fn is_timed(&self, state: usize) -> bool {
        state < self.given.timed
    }

    /// The move that carries the same flow as this one under detailed balance, or else itself.
    pub fn twin(&self, entry: usize) -> usize {
        let twin = self
            .given
            .kernel
            .reverse
            .as_ref()
            .map(|reverse| reverse[entry] as usize);
        twin.filter(|&twin| self.rows.open[twin]).unwrap_or(entry)
    }

    /// The positive hard targets, by state.
    pub fn positive_weights(&self) -> impl Iterator<Item = (usize, &IBig)> + Clone {
        let weights = self.weights.iter().enumerate();
        weights.filter_map(|(state, weight)| {
            Some((state, weight.as_ref().filter(|weight| !weight.is_zero())?))
        })
    }

    /// Whether some hard target is positive. Otherwise the flows form a cone, but for the total.
    pub fn is_anchored(&self) -> bool {
        self.positive_weights().next().is_some()
    }

    /// The states that may be visited and have no hard target.
    pub fn free_states(&self) -> impl Iterator<Item = usize> + Clone {
        let live = self.rows.live_states();
        live.filter(|&state| self.weights[state].is_none())
    }

    /// Whether the sum of π over the states that take time is more than the hard targets say.
    pub fn has_free_time(&self) -> bool {
        self.free_states().any(|state| self.is_timed(state))
    }

    /// The sum of the hard targets of the states that take time.
    pub fn known_time(&self) -> IBig {
        let timed = self.positive_weights().filter(|at| self.is_timed(at.0));
        timed.map(|(_, weight)| weight).sum()
    }

    /// The places of the means that say something.
    pub fn active_means(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.means.len()).filter(|&mean| self.means[mean].relation.is_some())
    }

    /// Σ multiplier·cost over the means, on each move. Empty if every multiplier is 0.
    pub fn charges(&self, multipliers: &[IBig]) -> Vec<IBig> {
        let mut charges = Vec::new();
        for (mean, multiplier) in self.means.iter().zip(multipliers) {
            if !multiplier.is_zero() {
                charges.resize(self.rows.moves.len(), IBig::ZERO);
                for (entry, cost) in mean.costs.iter() {
                    charges[*entry as usize] += multiplier * cost;
                }
            }
        }
        charges
    }

    /// Records that a move's flow is always at one end, and says whether that is news. In a free
    /// row, whose bounds a network leaves out, the least is no flow at all.
    pub fn hold(&mut self, state: usize, entry: usize, end: End) -> bool {
        let [least, greatest] = self.rows.limits(state, entry);
        if self.weights[state].is_some() {
            let is_news = least != greatest;
            self.rows.pin(entry, end);
            return is_news;
        }
        self.rows.close(state, entry)
    }

    /// Closes the moves that `other`, a region of the same constraints, has closed.
    pub fn intersect(&mut self, other: &Self) {
        let mut is_changed = false;
        for (entry, (state, _)) in other.rows.moves.pairs().enumerate() {
            let state = state as usize;
            if !(other.rows.live[state] && other.rows.open[entry]) {
                is_changed |= self.rows.close(state, entry);
            }
        }
        if is_changed {
            self.settle();
        }
    }

    /// Draws the consequences for the end components, after moves were pinned or states dropped.
    pub fn settle(&mut self) {
        self.rows.confine(Support::of(&self.to_constraints()));
    }

    /// The constraints as they now stand.
    pub fn to_constraints(&self) -> Constraints {
        let given = self.given;
        let target = |(target, &live): (&Target, &bool)| match live {
            true => target.clone(),
            false => Target::Hard(0.into()),
        };
        let mean = |(mean, limit): (&Mean, &Limit)| match limit.relation {
            Some(relation) => Mean {
                relation,
                ..mean.clone()
            },
            None => Mean {
                costs: Arc::default(),
                relation: mean.relation,
                value: 0.into(),
            },
        };
        Constraints {
            moves: given.moves.clone(),
            kernel: given.kernel.clone(),
            targets: given
                .targets
                .iter()
                .zip(&self.rows.live)
                .map(target)
                .collect(),
            timed: given.timed,
            total: given.total.clone().filter(|_| self.total.is_some()),
            bounds: self.rows.to_bounds(&given.bounds),
            means: given.means.iter().zip(&self.means).map(mean).collect(),
        }
    }
}
