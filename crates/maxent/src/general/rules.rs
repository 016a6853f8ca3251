//! The one form that every problem here takes: maximise the entropy rate over stationary chains
//! that keep the known entries and the known weights, less a penalty if the weights are soft.

use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_model::{Error, Labyrinth, Number, PartialChain};
use maxchain_numerics::components::{Components, strong_of_arcs};
use maxchain_numerics::exact::{IBig, Whole, bit_length};
use maxchain_numerics::{Control, Pattern, Sparse, Stop, Wide};

/// Binary entries that are meant to fill a row leave less than this of it.
const NOTHING_LEFT: f64 = 1e-15;

#[derive(Clone, Debug)]
pub(super) struct Rules {
    pub known: Sparse,
    /// The mass that each row has left for its unknown entries.
    pub left: Vec<f64>,
    /// The unknown entries of the rows that have some.
    pub free: Arc<Pattern>,
    /// Over `free`: the log of the prior, whose rows sum to 1; all 0 if there is none.
    pub log_prior: Vec<f64>,
    /// Each state's weight, where it is given or follows from those that are.
    pub weights: Vec<Option<Number>>,
    /// The weight that the other states share.
    pub rest: RBig,
    pub source: Source,
    /// The largest sets that a chain can stay in for ever while it visits all of each: the
    /// maximal end components. Every other state is a part of its own, and is not `live`.
    pub parts: Components,
    pub live: Vec<bool>,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Table(PartialChain),
    Soft(Penalty),
}

/// `strength` times the relative entropy of the stationary law from a target.
#[derive(Clone, Debug)]
pub(super) struct Penalty {
    pub strength: f64,
    pub log_target: Vec<f64>,
}

/// A solver's answer, in the terms of its [`Rules`].
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    /// Over `free`: how each row shares out the mass that it has left.
    pub shares: Vec<f64>,
    pub law: Vec<f64>,
    /// The multipliers V of stationarity.
    pub values: Vec<f64>,
}

impl Rules {
    pub fn of_table(table: &PartialChain, control: &Control) -> Result<Self, Error> {
        let left = |state| Some(table.exact_row(state).1.to_f64()).filter(|&x| x > NOTHING_LEFT);
        let left: Vec<f64> = (0..table.states())
            .map(|at| left(at).unwrap_or(0.0))
            .collect();
        let (free, _) = table.unknown()?.filter(|from, _, _| left[from] > 0.0);
        let mut weights = vec![None; table.states()];
        let mut rest = RBig::ONE;
        for (state, weight) in table.weights() {
            weights[*state as usize] = Some(weight.clone());
            rest -= weight.to_ratio();
        }
        if rest.is_zero() || table.weights().len() + 1 == table.states() {
            for weight in weights.iter_mut().filter(|weight| weight.is_none()) {
                *weight = Some(std::mem::take(&mut rest).into());
            }
        }
        let (parts, live) = end_components(table.known().pattern(), &free, &weights, control)?;
        Ok(Self {
            known: table.known().clone(),
            left,
            log_prior: vec![0.0; free.len()],
            free: Arc::new(free),
            weights,
            rest,
            source: Source::Table(table.clone()),
            parts,
            live,
        })
    }

    pub fn of_soft(labyrinth: &Labyrinth, strength: f64) -> Result<Self, Error> {
        let (graph, target) = (labyrinth.graph(), labyrinth.weights());
        let (n, free) = (graph.states(), graph.moves().clone());
        let mut log_prior = vec![0.0; free.len()];
        if let Some(prior) = graph.prior() {
            for row in (0..n).map(|state| free.range(state)) {
                let total: Wide = prior[row.clone()].iter().map(|&x| Wide::from(x)).sum();
                row.for_each(|entry| log_prior[entry] = (Wide::from(prior[entry]) / total).ln());
            }
        }
        let weights: Vec<_> = (0..n)
            .map(|state| (!target.is_positive(state)).then(|| 0.into()))
            .collect();
        let log_share = |state| log_whole(&target.exact().get(state)) - log_whole(target.total());
        let log_target = (0..n).map(log_share).collect();
        let known = Sparse::from_triplets(n, n, []);
        let (parts, live) = end_components(known.pattern(), &free, &weights, &Control::default())?;
        Ok(Self {
            known,
            left: (0..n).map(|at| (!free.row(at).is_empty()).into()).collect(),
            free,
            log_prior,
            weights,
            rest: RBig::ONE,
            source: Source::Soft(Penalty {
                strength,
                log_target,
            }),
            parts,
            live,
        })
    }

    pub fn states(&self) -> usize {
        self.left.len()
    }

    pub fn penalty(&self) -> Option<&Penalty> {
        match &self.source {
            Source::Soft(penalty) => Some(penalty),
            Source::Table(_) => None,
        }
    }

    pub fn weight(&self, state: usize) -> Option<f64> {
        self.weights[state].as_ref().map(Number::to_f64)
    }

    pub fn live_states(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        (0..self.states()).filter(|&state| self.live[state])
    }

    /// Whether some stationary chain could make this move.
    pub fn is_usable(&self, from: usize, to: usize) -> bool {
        self.live[from] && self.parts.of[from] == self.parts.of[to]
    }

    /// The (column, probability) of one row of the chain with the given `shares`, known entries first.
    pub fn row<'a>(
        &'a self,
        shares: &'a [f64],
        from: usize,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        let found = self
            .free
            .row(from)
            .iter()
            .zip(&shares[self.free.range(from)]);
        let found = found.map(move |(&to, share)| (to as usize, self.left[from] * share));
        self.known.row(from).chain(found)
    }

    /// One row's known entries and the mass left, exactly.
    pub fn exact_row(&self, state: usize) -> (Vec<(usize, RBig)>, RBig) {
        let Source::Table(table) = &self.source else {
            return (Vec::new(), IBig::from(self.left[state] > 0.0).into());
        };
        let (entries, left) = table.exact_row(state);
        let columns = self
            .known
            .pattern()
            .row(state)
            .iter()
            .map(|&to| to as usize);
        let entries = columns.zip(entries.iter().map(Number::to_ratio));
        // A row that is full up to rounding has no unknown entries to spread the rest over.
        let left = (self.left[state] > 0.0).then(|| left.to_ratio());
        (entries.collect(), left.unwrap_or_default())
    }

    /// The exact row that puts all its remaining mass on the unknown entry of greatest height.
    pub fn steepest_row(&self, state: usize, heights: &[RBig]) -> Vec<(usize, RBig)> {
        let (mut entries, left) = self.exact_row(state);
        let free = self.free.row(state).iter().map(|&to| to as usize);
        entries.extend(free.max_by_key(|&to| &heights[to]).map(|to| (to, left)));
        entries
    }
}

/// The logarithm of a number that may not fit an `f64`.
fn log_whole(value: &IBig) -> f64 {
    let bits = bit_length(value).saturating_sub(1000) as i32;
    value.to_scaled(-bits).ln() + f64::from(bits) * std::f64::consts::LN_2
}

/// Drops each state that must leave its strongly connected part, until none must.
fn end_components(
    known: &Pattern,
    free: &Pattern,
    weights: &[Option<Number>],
    control: &Control,
) -> Result<(Components, Vec<bool>), Stop> {
    let n = weights.len();
    let is_zero = |weight: &Option<Number>| weight.as_ref().is_some_and(|x| x.sign().is_eq());
    let mut live: Vec<bool> = weights.iter().map(|weight| !is_zero(weight)).collect();
    let mut backward = None;
    loop {
        control.check()?;
        let arcs = known.pairs().chain(free.pairs());
        let parts = strong_of_arcs(
            n,
            arcs.filter(|&(a, b)| live[a as usize] && live[b as usize]),
        );
        let stays = |from: usize, to: u32| parts.of[from] == parts.of[to as usize];
        let mut choices: Vec<usize> = (0..n)
            .map(|from| free.row(from).iter().filter(|&&to| stays(from, to)).count())
            .collect();
        let must_leave = |&from: &usize| {
            let needs_choice = !free.row(from).is_empty() || known.row(from).is_empty();
            (needs_choice && choices[from] == 0)
                || !known.row(from).iter().all(|&to| stays(from, to))
        };
        let mut dropped: Vec<usize> = (0..n).filter(|&at| live[at]).filter(must_leave).collect();
        if dropped.is_empty() {
            return Ok((parts, live));
        }
        let (known_into, free_into) =
            backward.get_or_insert_with(|| (known.transpose(), free.transpose()));
        while let Some(state) = dropped.pop() {
            if !std::mem::take(&mut live[state]) {
                continue;
            }
            dropped.extend(known_into.row(state).iter().map(|&from| from as usize));
            for &from in free_into
                .row(state)
                .iter()
                .filter(|&&from| stays(state, from))
            {
                choices[from as usize] -= 1;
                if choices[from as usize] == 0 {
                    dropped.push(from as usize);
                }
            }
        }
    }
}
