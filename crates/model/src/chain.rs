//! A finished chain.

use maxchain_numerics::components::strong;
use maxchain_numerics::{Sparse, compensated_sum};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::validate::{
    PRINT_ROUNDING, bad_probability, check_length, check_shape, check_square, fit_row,
};
use crate::words::warn_of_rescaling;
use crate::{Error, Labels, limits, objective};

/// The matrix `left`·`right`ᵗ, such as H1's exits 1·π_Iᵗ. Both have one value for each state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RankOne {
    /// The factor of each row.
    pub left: Vec<f64>,
    /// The factor of each column.
    pub right: Vec<f64>,
}

/// A transition matrix with labelled states: a sparse matrix, plus a [`RankOne`] term that is
/// never stored densely.
///
/// Each row sums to 1, except that a state with no move at all has an empty row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Chain {
    labels: Labels,
    #[serde(skip_serializing_if = "Option::is_none")]
    destinations: Option<Labels>,
    sparse: Sparse,
    rank_one: Option<RankOne>,
    hidden: Vec<u32>,
    stationary: Option<Vec<f64>>,
    /// The columns where the rank-one term is positive.
    #[serde(skip)]
    shared_columns: Vec<u32>,
}

#[derive(Deserialize)]
struct Unchecked {
    labels: Labels,
    destinations: Option<Labels>,
    sparse: Sparse,
    rank_one: Option<RankOne>,
    hidden: Vec<u32>,
    stationary: Option<Vec<f64>>,
}

impl TryFrom<Unchecked> for Chain {
    type Error = Error;

    fn try_from(raw: Unchecked) -> Result<Self, Error> {
        if let Some(destinations) = raw.destinations {
            return Self::rectangular(raw.labels, destinations, raw.sparse);
        }
        let chain = Self::from_parts(raw.labels, raw.sparse, raw.rank_one)?;
        let chain = chain.with_hidden(raw.hidden)?;
        match raw.stationary {
            Some(law) => chain.with_stationary(law),
            None => Ok(chain),
        }
    }
}

impl Chain {
    /// From a user's matrix. A row that misses 1 by at most 1e-3 is rescaled, with a warning in
    /// the log; a greater miss is an error.
    pub fn new(labels: Labels, matrix: Sparse) -> Result<Self, Error> {
        let mut chain = Self::from_parts(labels, matrix, None)?;
        let (pattern, mut values) = chain.sparse.into_parts();
        let mut rescaled = Vec::new();
        for state in 0..pattern.rows() {
            let row = &mut values[pattern.range(state)];
            if row.iter().any(|&value| value > 0.0) && fit_row(&chain.labels, state, row, false)? {
                rescaled.push(state as u32);
            }
        }
        warn_of_rescaling(&chain.labels, &rescaled);
        chain.sparse = Sparse::new(pattern, values);
        Ok(chain)
    }

    /// The matrix `sparse` + `rank_one`, exactly as it is. The row sums are not checked, so this
    /// also holds a solver's last iterate; see [`check_rows`](Self::check_rows).
    pub fn from_parts(
        labels: Labels,
        sparse: Sparse,
        rank_one: Option<RankOne>,
    ) -> Result<Self, Error> {
        check_shape(&labels, &sparse)?;
        if let Some((from, to, value)) = sparse.triplets().find(|entry| !is_mass(entry.2)) {
            return Err(bad_probability(&labels, from, to, value));
        }
        let mut shared_columns = Vec::new();
        if let Some(RankOne { left, right }) = &rank_one {
            check_masses("rank-one factors", left, labels.len())?;
            check_masses("rank-one factors", right, labels.len())?;
            shared_columns.extend((0..right.len() as u32).filter(|&to| right[to as usize] > 0.0));
        }
        Ok(Self {
            labels,
            destinations: None,
            sparse,
            rank_one: rank_one.filter(|_| !shared_columns.is_empty()),
            hidden: Vec::new(),
            stationary: None,
            shared_columns,
        })
    }

    /// The chain of a matrix and a law that a checker has just found to be probabilities. It spares
    /// a large answer one more pass over them.
    pub fn from_checked(labels: Labels, matrix: Sparse, law: Vec<f64>) -> Result<Self, Error> {
        check_shape(&labels, &matrix)?;
        check_length("stationary weights", law.len(), labels.len())?;
        Ok(Self {
            labels,
            destinations: None,
            sparse: matrix,
            rank_one: None,
            hidden: Vec::new(),
            stationary: Some(law),
            shared_columns: Vec::new(),
        })
    }

    /// The shares of each row that go to some `destinations`, as in a table with margins. Unless
    /// those are the states themselves it is no Markov chain, and can only be read and saved.
    pub fn rectangular(
        labels: Labels,
        destinations: Labels,
        sparse: Sparse,
    ) -> Result<Self, Error> {
        check_length("labels", labels.len(), sparse.rows())?;
        check_length("labels", destinations.len(), sparse.cols())?;
        check_masses("entries", sparse.values(), sparse.pattern().len())?;
        Ok(Self {
            destinations: (destinations != labels).then_some(destinations),
            labels,
            sparse,
            rank_one: None,
            hidden: Vec::new(),
            stationary: None,
            shared_columns: Vec::new(),
        })
    }

    /// The labels of the columns: the states' own, unless it is [rectangular](Self::rectangular).
    pub fn destinations(&self) -> &Labels {
        self.destinations.as_ref().unwrap_or(&self.labels)
    }

    /// Marks the hidden states.
    pub fn with_hidden(mut self, mut hidden: Vec<u32>) -> Result<Self, Error> {
        hidden.sort_unstable();
        hidden.dedup();
        let reach = hidden.last().map_or(0, |&last| last as usize + 1);
        limits::check(
            "states, counting to the last hidden one,",
            reach,
            self.states(),
        )?;
        self.hidden = hidden;
        Ok(self)
    }

    /// Records the stationary law that the chain was made for. A reducible chain has others too.
    pub fn with_stationary(mut self, law: Vec<f64>) -> Result<Self, Error> {
        check_masses("stationary weights", &law, self.states())?;
        self.stationary = Some(law);
        Ok(self)
    }

    /// Refuses a rectangular matrix, and a row that is not empty and misses 1 by more than rounding
    /// in print.
    pub fn check_rows(&self) -> Result<(), Error> {
        check_square(self.sparse.pattern(), self.destinations.as_ref())?;
        let mut sums = self
            .apply(&vec![1.0; self.states()])
            .into_iter()
            .enumerate();
        let is_sound = |sum: f64| sum == 0.0 || (sum - 1.0).abs() <= PRINT_ROUNDING;
        match sums.find(|&(_, sum)| !is_sound(sum)) {
            None => Ok(()),
            Some((state, sum)) => Err(Error::RowSum {
                state: self.labels.get(state).into_owned(),
                sum,
            }),
        }
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.labels.len()
    }

    /// The hidden states, ascending; empty unless the chain completes a partial one.
    pub fn hidden(&self) -> &[u32] {
        &self.hidden
    }

    /// For each state, whether it is hidden.
    pub fn is_hidden(&self) -> Vec<bool> {
        let mut mask = vec![false; self.states()];
        for &state in &self.hidden {
            mask[state as usize] = true;
        }
        mask
    }

    /// The stationary law that the chain was made for, if one was recorded.
    pub fn stationary(&self) -> Option<&[f64]> {
        self.stationary.as_deref()
    }

    /// The sparse term. Moves forced to zero are stored in it as 0.
    pub fn sparse_part(&self) -> &Sparse {
        &self.sparse
    }

    /// The rank-one term.
    pub fn rank_one(&self) -> Option<&RankOne> {
        self.rank_one.as_ref()
    }

    fn shared(&self, from: usize, to: usize) -> f64 {
        let term = self.rank_one.as_ref();
        term.map_or(0.0, |term| term.left[from] * term.right[to])
    }

    fn shared_columns(&self, from: usize) -> &[u32] {
        match &self.rank_one {
            Some(term) if term.left[from] > 0.0 => &self.shared_columns,
            _ => &[],
        }
    }

    /// The probability of one move.
    pub fn get(&self, from: usize, to: usize) -> f64 {
        self.sparse.get(from, to) + self.shared(from, to)
    }

    /// The (column, probability) of one row's entries, ascending, stored zeros included.
    pub fn row(&self, from: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let mut own = self.sparse.row(from).peekable();
        let mut shared = self.shared_columns(from).iter().peekable();
        std::iter::from_fn(move || {
            let Some(&&column) = shared.peek() else {
                return own.next();
            };
            let column = column as usize;
            own.next_if(|entry| entry.0 < column).or_else(|| {
                shared.next();
                let stored = own.next_if(|entry| entry.0 == column);
                let stored = stored.map_or(0.0, |entry| entry.1);
                Some((column, stored + self.shared(from, column)))
            })
        })
    }

    /// The number of entries that the [rows](Self::row) yield.
    pub fn entries(&self) -> usize {
        let Some(term) = &self.rank_one else {
            return self.sparse.values().len();
        };
        let is_shared =
            |from: u32, to: u32| term.left[from as usize] > 0.0 && term.right[to as usize] > 0.0;
        let own = self.sparse.pattern().pairs();
        let shared = (0..self.states()).map(|from| self.shared_columns(from).len());
        own.filter(|&(from, to)| !is_shared(from, to)).count() + shared.sum::<usize>()
    }

    /// The whole matrix, unless writing out the rank-one term would pass the limit.
    pub fn to_sparse(&self) -> Result<Sparse, Error> {
        if self.rank_one.is_none() {
            return Ok(self.sparse.clone());
        }
        limits::check("matrix entries", self.entries(), limits::DENSE_ENTRIES)?;
        let rows = (0..self.states()).map(|from| self.row(from));
        Ok(Sparse::from_sorted_rows(self.states(), rows))
    }

    /// The whole matrix, densely, unless that would pass the limit.
    pub fn to_dense(&self) -> Result<DMatrix<f64>, Error> {
        let (n, cols) = (self.states(), self.sparse.cols());
        limits::check(
            "matrix entries",
            n.saturating_mul(cols),
            limits::DENSE_ENTRIES,
        )?;
        let mut dense = DMatrix::zeros(n, cols);
        for from in 0..n {
            self.row(from)
                .for_each(|(to, value)| dense[(from, to)] = value);
        }
        Ok(dense)
    }

    /// P·`values`: what a function of the state is expected to be one step on.
    pub fn apply(&self, values: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; self.states()];
        self.sparse.multiply(values, &mut out);
        if let Some(term) = &self.rank_one {
            add_outer(&mut out, &term.left, &term.right, values);
        }
        out
    }

    /// `law`ᵗ·P: a law one step on.
    pub fn advance(&self, law: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; self.sparse.cols()];
        for (from, to, value) in self.sparse.triplets() {
            out[to as usize] += law[from as usize] * value;
        }
        if let Some(term) = &self.rank_one {
            add_outer(&mut out, &term.right, &term.left, law);
        }
        out
    }

    /// The entropy rate under a stationary `law`, in nats: the last lines of (5).
    pub fn entropy_rate(&self, law: &[f64]) -> f64 {
        let term = self.rank_one.as_ref();
        let right = term.map_or(&[][..], |term| &term.right);
        let mass = compensated_sum(right.iter().copied());
        let spread = objective::entropy(right.iter().copied());
        let of_row = |from: usize| {
            let factor = term.map_or(0.0, |term| term.left[from]);
            let own = self.sparse.row(from).map(|(to, value)| {
                let shared = self.shared(from, to);
                objective::term(value + shared) - objective::term(shared)
            });
            own.sum::<f64>() + factor * spread + objective::term(factor) * mass
        };
        compensated_sum((0..self.states()).map(|from| law[from] * of_row(from)))
    }

    /// The positive moves as a sparse matrix, with the rank-one term routed through one extra
    /// state, the last. Watched only on the true states, that chain is this one.
    pub fn through_hub(&self) -> Sparse {
        let Some(RankOne { left, right }) = &self.rank_one else {
            return self.sparse.clone().without_zeros();
        };
        let hub = self.states();
        let mass = compensated_sum(right.iter().copied());
        let rows = (0..=hub).map(|from| {
            let own = (from < hub).then(|| self.sparse.row(from).chain([(hub, left[from] * mass)]));
            let shared = (from == hub).then(|| right.iter().map(|value| value / mass).enumerate());
            let row = own
                .into_iter()
                .flatten()
                .chain(shared.into_iter().flatten());
            row.filter(|entry| entry.1 > 0.0)
        });
        Sparse::from_sorted_rows(hub + 1, rows)
    }

    /// Whether some state cannot reach some other.
    pub fn is_reducible(&self) -> bool {
        if self.destinations.is_some() {
            return true;
        }
        let parts = if self.rank_one.is_none() && !self.sparse.values().contains(&0.0) {
            strong(self.sparse.pattern())
        } else {
            strong(self.through_hub().pattern())
        };
        parts.of[..self.states()]
            .iter()
            .any(|&part| part != parts.of[0])
    }
}

/// Adds `column`·(`row`ᵗ·`vector`) to `out`.
fn add_outer(out: &mut [f64], column: &[f64], row: &[f64], vector: &[f64]) {
    let product = compensated_sum(row.iter().zip(vector).map(|(a, b)| a * b));
    for (out, factor) in out.iter_mut().zip(column) {
        *out += factor * product;
    }
}

fn is_mass(value: f64) -> bool {
    value.is_finite() && value >= 0.0
}

fn check_masses(what: &'static str, values: &[f64], states: usize) -> Result<(), Error> {
    check_length(what, values.len(), states)?;
    match values.iter().position(|&value| !is_mass(value)) {
        None => Ok(()),
        Some(index) => Err(Error::BadWeight {
            index,
            value: values[index],
        }),
    }
}
