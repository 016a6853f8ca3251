//! The moves that observed paths show.

use std::ops::Range;
use std::sync::Arc;

use maxchain_model::Labels;
use maxchain_numerics::Pattern;

use crate::Error;

/// A state, or `None` for a step that was not seen.
pub(super) type Step = Option<u32>;

/// Counts over a template's allowed moves. Next to a visible state, an unseen step is an *unnamed*
/// hidden state.
#[derive(Clone)]
pub(super) struct Counts {
    pub allowed: Arc<Pattern>,
    pub is_hidden: Vec<bool>,
    /// For each state, whether it may [enter a hidden state, be reached from one].
    borders: Vec<[bool; 2]>,
    /// How often each allowed move was seen. Moves between hidden states are left at 0: which of
    /// them are seen depends on the steps around them.
    pub moves: Vec<f64>,
    /// For each visible state, its [entrances to, exits from] an unnamed state.
    pub unnamed: Vec<[f64; 2]>,
    /// For each hidden state, and last for the unnamed, how often the chain entered it from a
    /// visible state and then [stayed hidden, left at once]. Only these visits are seen whatever
    /// comes next, so only they measure the chance of leaving.
    pub after_entry: Vec<[f64; 2]>,
    /// The moves from one hidden or unseen step to another.
    pub inner: f64,
    /// Moves between a visible state and an unseen step that cannot have been a hidden state.
    pub gaps: f64,
}

impl Counts {
    /// No move counted yet.
    pub fn new(allowed: Arc<Pattern>, is_hidden: Vec<bool>) -> Self {
        let n = is_hidden.len();
        let mut borders = vec![[false; 2]; n];
        for (from, to) in allowed.pairs() {
            borders[from as usize][0] |= is_hidden[to as usize];
            borders[to as usize][1] |= is_hidden[from as usize];
        }
        Self {
            moves: vec![0.0; allowed.len()],
            unnamed: vec![[0.0; 2]; n],
            after_entry: vec![[0.0; 2]; n + 1],
            inner: 0.0,
            gaps: 0.0,
            allowed,
            is_hidden,
            borders,
        }
    }

    /// Counts `weight` times the moves out of these `steps` of a path. It fails at the step that
    /// makes a forbidden move.
    pub fn add(&mut self, path: &[Step], steps: Range<usize>, weight: f64) -> Result<(), usize> {
        for step in steps {
            let [from, to] = [step, step + 1].map(|at| path[at].map(|state| state as usize));
            let is_visible = |step: Option<usize>| step.is_some_and(|state| !self.is_hidden[state]);
            let (starts_visible, ends_visible) = (is_visible(from), is_visible(to));
            let before = step.checked_sub(1).and_then(|at| Some(path[at]? as usize));
            let may_have_entered = before.is_some_and(|state| self.borders[state][0]);
            if !starts_visible && is_visible(before) && may_have_entered {
                let state = from.unwrap_or(self.is_hidden.len());
                self.after_entry[state][usize::from(ends_visible)] += weight;
            }
            let entry = from
                .zip(to)
                .map(|(from, to)| self.allowed.find(from, to).ok_or(step));
            let count = match (entry.transpose()?, from.or(to), usize::from(from.is_none())) {
                (Some(entry), ..) if starts_visible || ends_visible => &mut self.moves[entry],
                (_, Some(state), way) if starts_visible || ends_visible => {
                    match self.borders[state][way] {
                        true => &mut self.unnamed[state][way],
                        false => &mut self.gaps,
                    }
                }
                _ => &mut self.inner,
            };
            *count += weight;
        }
        Ok(())
    }

    /// Counts every move of every path.
    pub fn add_all(&mut self, labels: &Labels, paths: &[&[Step]]) -> Result<(), Error> {
        for (number, path) in paths.iter().enumerate() {
            self.add(path, 0..path.len().saturating_sub(1), 1.0)
                .map_err(|step| {
                    let label = |at: usize| labels.get(path[at].unwrap_or(0) as usize).into_owned();
                    Error::ForbiddenMove {
                        path: number + 1,
                        step: step + 1,
                        from: label(step),
                        to: label(step + 1),
                    }
                })?;
        }
        Ok(())
    }

    /// The hidden states, or the visible ones.
    pub fn region(&self, is_hidden: bool) -> Vec<u32> {
        let states = 0..self.is_hidden.len() as u32;
        states
            .filter(|&state| self.is_hidden[state as usize] == is_hidden)
            .collect()
    }

    /// Each allowed move out of one state, and its count.
    pub fn row(&self, from: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let moves = self.allowed.row(from).iter().map(|&to| to as usize);
        moves.zip(self.moves[self.allowed.range(from)].iter().copied())
    }

    /// The moves counted out of one state.
    pub fn total(&self, state: usize) -> f64 {
        self.row(state).map(|entry| entry.1).sum::<f64>() + self.unnamed[state][0]
    }

    /// The moves counted from one state into hidden states with a name.
    pub fn named_entrances(&self, state: usize) -> f64 {
        let entrances = self.row(state).filter(|entry| self.is_hidden[entry.0]);
        entrances.map(|entry| entry.1).sum()
    }

    /// All the [entrances, exits] whose hidden state is not known.
    pub fn all_unnamed(&self) -> [f64; 2] {
        [0, 1].map(|way| self.unnamed.iter().map(|counts| counts[way]).sum())
    }

    /// For each state, the exits that landed there.
    pub fn landings(&self) -> Vec<f64> {
        let mut landings: Vec<f64> = self.unnamed.iter().map(|counts| counts[1]).collect();
        for from in self.region(true) {
            self.row(from as usize)
                .for_each(|(to, count)| landings[to] += count);
        }
        landings
    }

    /// The chance that a hidden state leaves. `None` if no departure straight after an entrance
    /// was seen, or if some entrances are unnamed: a state may then be named because it left.
    pub fn leaving(&self, state: usize) -> Option<Frequency> {
        let [stayed, left] = self.after_entry[state];
        if !self.borders[state][0] {
            return Some(Frequency::CERTAIN);
        }
        let is_fair = self.after_entry[self.is_hidden.len()] == [0.0; 2];
        Frequency::of(left, stayed + left).filter(|_| left > 0.0 && is_fair)
    }

    /// The chance of each allowed move out of one state, where the counts give it. A hidden
    /// state's exits are left unknown unless it `has_exits`.
    pub fn frequencies(
        &self,
        from: usize,
        has_exits: bool,
    ) -> impl Iterator<Item = Option<Frequency>> {
        let (total, named) = (self.total(from), self.named_entrances(from));
        let entering = Frequency::of(named + self.unnamed[from][0], total);
        let doors = self
            .row(from)
            .filter(|entry| self.is_hidden[entry.0])
            .count();
        let leaving = self.leaving(from).filter(|_| has_exits);
        self.row(from).map(move |(to, count)| {
            match [from, to].map(|state| self.is_hidden[state]) {
                [false, false] => Frequency::of(count, total),
                [false, true] if doors == 1 || entering?.share == 0.0 => entering,
                // Unnamed entrances are shared out as the named ones are.
                [false, true] => Some(Frequency::of(count, named)?.times(entering?)),
                // A hidden row's counts are of exits alone.
                [true, false] => Some(Frequency::of(count, total)?.times(leaving?)),
                [true, true] => None,
            }
        })
    }
}

/// An estimated chance.
#[derive(Clone, Copy)]
pub(super) struct Frequency {
    pub share: f64,
    pub variance: f64,
}

impl Frequency {
    const CERTAIN: Self = Self {
        share: 1.0,
        variance: 0.0,
    };

    fn of(count: f64, total: f64) -> Option<Self> {
        let share = count / total;
        let variance = share * (1.0 - share) / total;
        (total > 0.0).then_some(Self { share, variance })
    }

    /// The product with an independent one, by the delta method.
    fn times(self, other: Self) -> Self {
        Self {
            share: self.share * other.share,
            variance: self.variance * other.share.powi(2) + other.variance * self.share.powi(2),
        }
    }
}
