//! The problem that a set of counts poses, on each basis that a completion can rest on.

use maxchain_model::{Assume, Chain, Labels, Number, PartialChain, Problem};
use maxchain_numerics::{Control, Sparse, compensated_sum};
use serde::{Deserialize, Serialize};

use super::counts::Counts;
use crate::Error;
use crate::classes::Structure;

/// What a completion takes from the paths, besides the visible rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// No state is hidden, so the frequencies are the chain.
    Frequencies,
    /// Nothing: H1 and H2 give the exits and the weights.
    Hypotheses,
    /// The visible states' shares of the visits, and the exits of each hidden state that was seen
    /// to leave straight after an entrance. These give that state's weight too.
    Exits,
    /// The visible states' shares of the visits.
    Visits,
}

impl Basis {
    /// What the completion rests on, in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Frequencies => "the frequencies of the moves",
            Self::Hypotheses => "the visible rows, H1 and H2",
            Self::Exits => {
                "the visible rows, the exits and the shares of visits, with no hypothesis"
            }
            Self::Visits => "the visible rows and the shares of visits, with no hypothesis",
        }
    }
}

pub(super) fn problem(
    labels: &Labels,
    counts: &Counts,
    basis: Basis,
    control: &Control,
) -> Result<Problem, Error> {
    let rows = (0..labels.len()).flat_map(|from| counts.frequencies(from, false));
    let mut values: Vec<f64> = rows
        .map(|one| one.map_or(f64::NAN, |one| one.share))
        .collect();
    let (mut weights, mut assume) = (Vec::new(), Assume::Paper);
    if basis != Basis::Hypotheses {
        let flows = Flows::of(counts, control)?;
        (weights, assume) = (flows.visible_weights(counts), Assume::None);
        for ((from, to), value) in counts.allowed.pairs().zip(&mut values) {
            let [from, to] = [from, to].map(|state| state as usize);
            if counts.is_hidden[from] && !counts.is_hidden[to] && flows.landings[to] == 0.0 {
                *value = 0.0;
            }
        }
        if basis == Basis::Exits {
            for (state, weight) in flows.hidden_weights(counts) {
                let row = &mut values[counts.allowed.range(state as usize)];
                for ((to, count), value) in counts.row(state as usize).zip(row) {
                    if !counts.is_hidden[to] {
                        *value = count * flows.of_exit / weight;
                    }
                }
                weights.push((state, weight));
            }
        }
    }
    let table = Sparse::new(counts.allowed.clone(), values);
    let weights = weights.into_iter();
    let weights = weights.filter_map(|(state, weight)| Some((state, Number::from_f64(weight)?)));
    let table = PartialChain::from_matrix(labels.clone(), &table)?.with_weights(weights)?;
    Ok(Problem::from(table).assuming(assume)?)
}

/// The stationary flows of the observed chain with its hidden states lumped into one.
///
/// Its weights are the observed shares of the visits, but for the ends of the paths. Unlike those
/// shares, they balance the estimated rows exactly, so the problem cannot contradict itself.
struct Flows {
    /// Each visible state's weight, and last that of all the hidden ones.
    law: Vec<f64>,
    /// The exits counted into each state.
    landings: Vec<f64>,
    /// The flow that one counted move from a hidden state stands for.
    of_exit: f64,
}

impl Flows {
    fn of(counts: &Counts, control: &Control) -> Result<Self, Error> {
        let (n, landings) = (counts.is_hidden.len(), counts.landings());
        let hidden_moves = counts.inner + landings.iter().sum::<f64>();
        let mut triplets = Vec::new();
        for from in counts.region(false) {
            let (state, total) = (from as usize, counts.total(from as usize));
            let lumped = |to: usize| if counts.is_hidden[to] { n } else { to };
            let row = counts.row(state).map(|(to, count)| (lumped(to), count));
            let row = row.chain([(n, counts.unnamed[state][0])]);
            triplets.extend(row.map(|(to, count)| (from, to as u32, count / total)));
        }
        if hidden_moves > 0.0 {
            let row = (0..).zip(landings.iter().chain([&counts.inner]));
            triplets.extend(row.map(|(to, count)| (n as u32, to, count / hidden_moves)));
        }
        let lumped = Sparse::from_triplets(n + 1, n + 1, triplets);
        let lumped = Chain::from_parts(Labels::counted(0, n + 1), lumped, None)?;
        // Where the paths fall into classes that never meet, each keeps its share of the visits.
        let visits = |state: usize| counts.total(state) * f64::from(!counts.is_hidden[state]);
        let lumped = lumped.with_stationary((0..n).map(visits).chain([hidden_moves]).collect())?;
        let law = Structure::of(&lumped).law(&lumped, control)?;
        Ok(Self {
            of_exit: law[n] / hidden_moves.max(f64::MIN_POSITIVE),
            law,
            landings,
        })
    }

    fn visible_weights(&self, counts: &Counts) -> Vec<(u32, f64)> {
        let visible = counts.region(false).into_iter();
        visible
            .map(|state| (state, self.law[state as usize]))
            .collect()
    }

    /// A hidden state's weight is its exit flow over its chance of leaving. The flow that this
    /// leaves inside is known more closely in total, so where every state has one it is rescaled.
    fn hidden_weights(&self, counts: &Counts) -> Vec<(u32, f64)> {
        let hidden = counts.region(true);
        let flows = |&state: &u32| {
            let leaving = counts.leaving(state as usize)?.share;
            let out = counts.total(state as usize) * self.of_exit;
            (out > 0.0).then(|| (state, out, out * (1.0 - leaving) / leaving))
        };
        let flows: Vec<_> = hidden.iter().filter_map(flows).collect();
        let inside = compensated_sum(flows.iter().map(|flows| flows.2));
        let scale = match flows.len() == hidden.len() && inside > 0.0 {
            true => counts.inner * self.of_exit / inside,
            false => 1.0,
        };
        let weight = |(state, out, inside)| (state, out + inside * scale);
        flows.into_iter().map(weight).collect()
    }
}
