//! Between the user's states and those of the [`Rules`].
//!
//! Under H1 every hidden state leaves by the same law, so the visible states can be lumped into
//! one. What remains is a table with no hypothesis at all, and with no block of exits to store.

use dashu_ratio::RBig;
use maxchain_model::{
    Chain, Error, Labels, Number, PartialChain, RankOne, Violation, VisibleLaw, limits,
};
use maxchain_numerics::{Sparse, compensated_sum};

use super::rules::{Candidate, Rules};

/// The most hidden states for which every move is written out when a closed form would do.
const WRITTEN_OUT: usize = 300;
/// γ is derived in floating point, so known entries may miss it by this much of it.
const GAMMA_ROUNDING: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(super) enum Frame {
    /// The states are the same.
    Plain { labels: Labels, hidden: Vec<u32> },
    /// The rules have the hidden states, in order, and then one for all the visible ones.
    Lumped {
        table: PartialChain,
        visible: VisibleLaw,
    },
    /// Every hidden move is allowed and no hidden weight is known, so every hidden row is free to be
    /// uniform. The rules have one state for all the hidden ones, and then one for the visible.
    Uniform(Chain),
}

/// The frame for H1, and the table of its rules.
pub(super) fn under_h1(
    table: &PartialChain,
    visible: VisibleLaw,
) -> Result<(Frame, PartialChain), Error> {
    let (hidden, is_hidden) = (table.hidden(), table.is_hidden());
    let is_weighted = table
        .weights()
        .iter()
        .any(|weight| is_hidden[weight.0 as usize]);
    if !table.open().labyrinth || is_weighted || hidden.len() <= WRITTEN_OUT {
        let (lumped, table) = (lump(table, &visible)?, table.clone());
        return Ok((Frame::Lumped { table, visible }, lumped));
    }
    let each = visible.gamma / hidden.len() as f64;
    let mut law = vec![0.0; table.states()];
    for (&state, inflow) in hidden.iter().zip(&visible.inflow) {
        law[state as usize] = inflow + visible.gamma * each;
    }
    let chain = with_exits(table, &visible, Vec::new(), each, law)?;
    let known = vec![(0, 1, exit_mass(&visible)), (1, 1, exit_mass(&visible))];
    let pair = PartialChain::from_table(Labels::counted(0, 2), known, &[(0, 0), (1, 0)])?;
    Ok((Frame::Uniform(chain), pair))
}

fn number(value: f64) -> Number {
    Number::from_f64(value).expect("probabilities are finite")
}

/// π(I). The lesser of it and γ is the one known to full precision.
fn exit_mass(visible: &VisibleLaw) -> Number {
    match visible.gamma < 0.5 {
        true => (RBig::ONE - number(visible.gamma).to_ratio()).into(),
        false => number(compensated_sum(visible.weights.iter().copied())),
    }
}

/// The whole chain whose hidden rows have H1's exits, these `entries`, and `each` more on every
/// hidden move. `law` need only be right on the hidden states.
fn with_exits(
    table: &PartialChain,
    visible: &VisibleLaw,
    mut entries: Vec<(u32, u32, f64)>,
    each: f64,
    mut law: Vec<f64>,
) -> Result<Chain, Error> {
    let (n, is_hidden) = (table.states(), table.is_hidden());
    entries.extend(
        table
            .known()
            .triplets()
            .filter(|entry| !is_hidden[entry.0 as usize]),
    );
    let mut right = vec![each; n];
    for (&state, &weight) in table.visible().iter().zip(&visible.weights) {
        (law[state as usize], right[state as usize]) = (weight, weight);
    }
    let left = is_hidden.iter().map(|&is| is.into()).collect();
    let sparse = Sparse::from_triplets(n, n, entries.iter().copied());
    Chain::from_parts(
        table.labels().clone(),
        sparse,
        Some(RankOne { left, right }),
    )?
    .with_hidden(table.hidden().to_vec())?
    .with_stationary(law)
}

/// The table of a [`Frame::Lumped`].
fn lump(table: &PartialChain, visible: &VisibleLaw) -> Result<PartialChain, Error> {
    let (hidden, gamma) = (table.hidden(), visible.gamma);
    let lumped = hidden.len() as u32;
    let unknown: Vec<_> = if table.open().labyrinth {
        let count = hidden.len().saturating_mul(hidden.len());
        limits::check("unknown entries", count, limits::DENSE_ENTRIES)?;
        (0..lumped)
            .flat_map(|d| (0..lumped).map(move |e| (d, e)))
            .collect()
    } else {
        table
            .listed_unknown()
            .select(hidden, hidden)
            .0
            .pairs()
            .collect()
    };
    let (stay, exit) = (
        compensated_sum(visible.weights.iter().copied()),
        exit_mass(visible),
    );
    let inside = table.known().select(hidden, hidden);
    let mut known: Vec<_> = inside
        .triplets()
        .map(|(d, e, x)| (d, e, number(x)))
        .collect();
    for from in 0..lumped {
        let taken = compensated_sum(inside.row(from as usize).map(|entry| entry.1));
        let is_open = unknown.binary_search_by_key(&from, |pair| pair.0).is_ok();
        if (taken - gamma).abs() <= GAMMA_ROUNDING * gamma {
            known.push((from, lumped, number(1.0 - taken)));
        } else if taken < gamma && is_open {
            known.push((from, lumped, exit.clone()));
        } else {
            let state = table.labels().get(hidden[from as usize] as usize);
            let state = state.into_owned();
            return Err(Violation::HiddenMass {
                state,
                taken,
                gamma,
            }
            .into());
        }
    }
    let entrances = (0..).zip(&visible.inflow);
    known.extend(entrances.map(|(to, flow)| (lumped, to, number(flow / stay))));
    known.push((lumped, lumped, exit));
    let weights = table.weights().iter().filter_map(|(state, weight)| {
        Some((hidden.binary_search(state).ok()? as u32, weight.clone()))
    });
    PartialChain::from_table(Labels::counted(0, hidden.len() + 1), known, &unknown)?
        .with_weights(weights)
}

impl Frame {
    pub fn labels(&self) -> &Labels {
        match self {
            Self::Plain { labels, .. } => labels,
            Self::Lumped { table, .. } => table.labels(),
            Self::Uniform(chain) => chain.labels(),
        }
    }

    /// The state of the rules that stands for each of the user's.
    fn places(&self) -> Vec<usize> {
        match self {
            Self::Plain { labels, .. } => (0..labels.len()).collect(),
            Self::Lumped { table, .. } => {
                let mut places = vec![table.hidden().len(); table.states()];
                for (place, &state) in table.hidden().iter().enumerate() {
                    places[state as usize] = place;
                }
                places
            }
            Self::Uniform(chain) => chain
                .is_hidden()
                .into_iter()
                .map(|is| (!is).into())
                .collect(),
        }
    }

    /// One value for each of the user's states, from one for each of the rules'.
    pub fn spread(&self, values: &[f64]) -> Vec<f64> {
        self.places().into_iter().map(|at| values[at]).collect()
    }

    /// The inverse of [`spread`](Self::spread), if `values` are finite and came from it.
    pub fn gather(&self, rules: &Rules, values: &[f64]) -> Option<Vec<f64>> {
        let mut gathered = vec![0.0; rules.states()];
        for (place, &value) in self.places().into_iter().zip(values) {
            gathered[place] = value;
        }
        let is_finite = values.iter().all(|value| value.is_finite());
        (is_finite && self.spread(&gathered) == values).then_some(gathered)
    }

    /// The user's states that some `states` of the rules stand for, ascending.
    pub fn states(&self, states: &[u32]) -> Vec<u32> {
        let listed = |place: &usize| states.binary_search(&(*place as u32)).is_ok();
        let places = (0..).zip(self.places());
        places
            .filter(|pair| listed(&pair.1))
            .map(|pair| pair.0)
            .collect()
    }

    /// The whole chain of a candidate.
    pub fn assemble(&self, rules: &Rules, candidate: &Candidate) -> Result<Chain, Error> {
        let entries = (0..rules.states()).flat_map(|from| {
            let row = rules.row(&candidate.shares, from);
            row.map(move |(to, value)| (from as u32, to as u32, value))
        });
        match self {
            Self::Plain { labels, hidden } => {
                let sparse = Sparse::from_triplets(labels.len(), labels.len(), entries);
                Chain::from_parts(labels.clone(), sparse, None)?
                    .with_hidden(hidden.clone())?
                    .with_stationary(candidate.law.clone())
            }
            Self::Lumped { table, visible } => {
                let state = |place: u32| table.hidden().get(place as usize).copied();
                let inside = entries.filter_map(|(d, e, p)| Some((state(d)?, state(e)?, p)));
                with_exits(
                    table,
                    visible,
                    inside.collect(),
                    0.0,
                    self.spread(&candidate.law),
                )
            }
            Self::Uniform(chain) => Ok(chain.clone()),
        }
    }

    /// The candidate that `chain` was [assembled](Self::assemble) from, unless it is some other chain.
    pub fn take_apart(&self, rules: &Rules, chain: &Chain, values: &[f64]) -> Option<Candidate> {
        if chain.labels() != self.labels() {
            return None;
        }
        let (mut law, mut state_at) = (vec![0.0; rules.states()], vec![0; rules.states()]);
        for (state, place) in self.places().into_iter().enumerate() {
            law[place] += chain.stationary()?[state];
            state_at[place] = state;
        }
        let share = |(from, to): (u32, u32)| match (self, from as usize) {
            (Self::Uniform(_), _) => 1.0,
            (_, from) => chain.get(state_at[from], state_at[to as usize]) / rules.left[from],
        };
        let candidate = Candidate {
            shares: rules.free.pairs().map(share).collect(),
            law,
            values: self.gather(rules, values)?,
        };
        let rebuilt = self.assemble(rules, &candidate).ok()?;
        is_same(chain, &rebuilt).then_some(candidate)
    }
}

/// Whether two chains differ by no more than a division and a product can explain.
fn is_same(a: &Chain, b: &Chain) -> bool {
    let close = |a: &[f64], b: &[f64]| {
        let near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-15 * b + f64::MIN_POSITIVE;
        a.iter().zip(b).all(near)
    };
    let (a_part, b_part) = (a.sparse_part(), b.sparse_part());
    a_part.pattern() == b_part.pattern()
        && close(a_part.values(), b_part.values())
        && a.rank_one() == b.rank_one()
        && a.stationary() == b.stationary()
}
