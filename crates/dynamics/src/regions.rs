//! Section 4: how a chain that meets H1 and H2 alternates between its visible and hidden states.

use maxchain_model::{Chain, RankOne, limits};
use maxchain_numerics::{Control, Sparse, compensated_sum, pick};

use crate::classes::stationary_law;
use crate::{Error, LEAST_WEIGHT};

/// How far a hypothesis may miss, relatively. The conic method's own tolerance fits inside it.
const TOLERANCE: f64 = 1e-5;

/// The visible states I and the hidden states E of one chain.
#[derive(Clone, Debug)]
pub struct Regions {
    /// I.
    pub visible: Region,
    /// E.
    pub hidden: Region,
}

/// I or E. The formulas below are for I; those for E swap the two.
#[derive(Clone, Debug)]
pub struct Region {
    /// The states, ascending.
    pub states: Vec<u32>,
    /// π(I): the share of time spent here, and the chance that a stay lasts one more step.
    pub weight: f64,
    /// π(E) = 1 − `weight`, to its own precision.
    pub leaving: f64,
    /// π̂_I: the law of the state at every step of a stay, given that the stay has not ended.
    pub quasi_stationary: Vec<f64>,
    /// The law of the state in which a stay lands, over the other region: (18) and (20).
    pub exit_law: Vec<f64>,
    /// P(i, E) for each state.
    pub(crate) leaks: Vec<f64>,
}

impl Regions {
    /// Fails unless the chain has both kinds of state, and meets H1 and H2.
    pub fn of(chain: &Chain, control: &Control) -> Result<Self, Error> {
        Self::under(chain, &stationary_law(chain, control)?)
    }

    pub(crate) fn under(chain: &Chain, law: &[f64]) -> Result<Self, Error> {
        let is_hidden = chain.is_hidden();
        let is_visible: Vec<bool> = is_hidden.iter().map(|is| !is).collect();
        check_h1(chain, law, &is_hidden)?;
        let visible = Region::new(chain, law, &is_visible, "(2), which H1 implies")?;
        let hidden = Region::new(chain, law, &is_hidden, "H2")?;
        Ok(Self { visible, hidden })
    }
}

impl Region {
    fn new(
        chain: &Chain,
        law: &[f64],
        is_inside: &[bool],
        hypothesis: &'static str,
    ) -> Result<Self, Error> {
        let (states, others): (Vec<u32>, Vec<u32>) =
            (0..law.len() as u32).partition(|&state| is_inside[state as usize]);
        let [weight, leaving] = [&states, &others].map(|states| compensated_sum(pick(law, states)));
        if weight == 0.0 || leaving == 0.0 {
            return Err(Error::OneRegion);
        }
        let start: Vec<f64> = law
            .iter()
            .zip(is_inside)
            .map(|(mass, &is)| f64::from(is) * mass / weight)
            .collect();
        let next = chain.advance(&start);
        for state in states.iter().map(|&state| state as usize) {
            let miss = (next[state] - law[state]).abs() / law[state].max(LEAST_WEIGHT);
            if miss > TOLERANCE {
                return Err(broken(chain, hypothesis, state, miss));
            }
        }
        let outside: Vec<f64> = is_inside.iter().map(|&is| f64::from(!is)).collect();
        let outflow = compensated_sum(pick(&next, &others));
        Ok(Self {
            weight,
            leaving,
            quasi_stationary: pick(&start, &states).collect(),
            exit_law: pick(&next, &others).map(|flow| flow / outflow).collect(),
            leaks: pick(&chain.apply(&outside), &states).collect(),
            states,
        })
    }

    /// The mean length of a stay. Lengths are geometric.
    pub fn mean_stay(&self) -> f64 {
        1.0 / self.leaving
    }

    /// The chance that a stay lasts more than `steps` steps: π(I)ⁿ.
    pub fn survival(&self, steps: u32) -> f64 {
        self.weight.powf(steps.into())
    }

    /// The chance that a stay lasts exactly `steps` ≥ 1 steps and lands in each state of the other
    /// region. Length and landing are independent: (19) and (21).
    pub fn exit_at(&self, steps: u32) -> Vec<f64> {
        let ends = steps
            .checked_sub(1)
            .map_or(0.0, |before| self.survival(before) * self.leaving);
        self.exit_law.iter().map(|share| share * ends).collect()
    }

    /// `chain` watched only while it is in this region: Q of (22), or R of (23).
    pub fn watched(&self, chain: &Chain) -> Result<Chain, Error> {
        let (sparse, shared) = self.block(chain)?;
        let (left, mut right) = (self.leaks.clone(), self.quasi_stationary.clone());
        // A row that all states share is folded into the restart, which they then share too.
        for (right, shared) in right.iter_mut().zip(shared.unwrap_or_default()) {
            *right += shared / left[0];
        }
        let labels = chain.labels().select(&self.states);
        let watched = Chain::from_parts(labels, sparse, Some(RankOne { left, right }))?;
        Ok(watched.with_stationary(self.quasi_stationary.clone())?)
    }

    /// P_II or P_EE: a sparse matrix, plus perhaps one row that is added to all of its rows.
    pub(crate) fn block(&self, chain: &Chain) -> Result<(Sparse, Option<Vec<f64>>), Error> {
        let states = &self.states;
        let sparse = chain.sparse_part().select(states, states);
        let Some(term) = chain.rank_one() else {
            return Ok((sparse, None));
        };
        let [left, right] =
            [&term.left, &term.right].map(|factors| pick(factors, states).collect::<Vec<_>>());
        let is_zero = |values: &[f64]| values.iter().all(|&value| value == 0.0);
        let is_even = |values: &[f64]| {
            values
                .iter()
                .all(|value| (value / values[0] - 1.0).abs() < 1e-14)
        };
        if is_zero(&left) || is_zero(&right) {
            Ok((sparse, None))
        } else if is_even(&left) && is_even(&self.leaks) {
            Ok((
                sparse,
                Some(right.iter().map(|right| left[0] * right).collect()),
            ))
        } else {
            limits::check("matrix entries", states.len().pow(2), limits::DENSE_ENTRIES)?;
            let block = Chain::from_parts(
                chain.labels().select(states),
                sparse,
                Some(RankOne { left, right }),
            )?;
            Ok((block.to_sparse()?, None))
        }
    }
}

/// The chain run backwards in time: P*(a,b) = π(b) P(b,a) / π(a). It gives Q* and R* too. A state
/// of weight 0 gets an empty row.
pub fn reversed(chain: &Chain, control: &Control) -> Result<Chain, Error> {
    let law = stationary_law(chain, control)?;
    let over = |flow: f64, state: usize| {
        if law[state] >= LEAST_WEIGHT {
            flow / law[state]
        } else {
            0.0
        }
    };
    let backward = chain.sparse_part().transpose();
    let values = backward
        .triplets()
        .map(|(a, b, value)| over(law[b as usize] * value, a as usize));
    let sparse = Sparse::new(backward.pattern().clone(), values.collect());
    let rank_one = chain.rank_one().map(|term| RankOne {
        left: term
            .right
            .iter()
            .zip(0..)
            .map(|(&right, a)| over(right, a))
            .collect(),
        right: term
            .left
            .iter()
            .zip(&law)
            .map(|(left, weight)| left * weight)
            .collect(),
    });
    let reversed = Chain::from_parts(chain.labels().clone(), sparse, rank_one)?;
    Ok(reversed
        .with_hidden(chain.hidden().to_vec())?
        .with_stationary(law)?)
}

/// Bounds each hidden row's distance from π_I, in time that does not grow with the rank-one term.
fn check_h1(chain: &Chain, law: &[f64], is_hidden: &[bool]) -> Result<(), Error> {
    let visible = || (0..law.len()).filter(|&state| !is_hidden[state]);
    let left = |state: usize| chain.rank_one().map_or(0.0, |term| term.left[state]);
    let right = |state: usize| chain.rank_one().map_or(0.0, |term| term.right[state]);
    let weight = compensated_sum(visible().map(|state| law[state]));
    if weight == 0.0 {
        return Err(Error::OneRegion);
    }
    let shared = compensated_sum(visible().map(right));
    let skew = match shared > 0.0 {
        true => visible()
            .map(|state| (right(state) * weight / shared - law[state]).abs())
            .sum(),
        false => 0.0,
    };
    for from in chain.hidden().iter().map(|&state| state as usize) {
        let stored = chain
            .sparse_part()
            .row(from)
            .filter(|entry| !is_hidden[entry.0]);
        let corrections = stored.map(|(to, value)| {
            let without = left(from) * right(to) - law[to];
            (without + value).abs() - without.abs()
        });
        let unstored =
            (left(from) * shared - weight).abs() + if left(from) > 0.0 { skew } else { 0.0 };
        let miss = (unstored + corrections.sum::<f64>()) / weight;
        if miss > TOLERANCE {
            return Err(broken(chain, "H1", from, miss));
        }
    }
    Ok(())
}

fn broken(chain: &Chain, hypothesis: &'static str, state: usize, miss: f64) -> Error {
    let state = chain.labels().get(state).into_owned();
    Error::Hypothesis {
        hypothesis,
        state,
        miss,
    }
}
