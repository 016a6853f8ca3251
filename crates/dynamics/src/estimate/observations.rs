//! Paths with their template: the estimate, and the problems that complete it.

use std::sync::Arc;

use maxchain_model::words::counted;
use maxchain_model::{Graph, Labels, Problem, limits};
use maxchain_numerics::{Control, Pattern, Sparse};

use super::counts::{Counts, Step};
use super::{Basis, Estimate, EstimatedMove, h1, tables};
use crate::Error;

/// The most stretches that the paths are cut into. A standard error from so many is within about
/// 5% of the exact one.
const STRETCHES: usize = 200;

/// Observed paths, checked against their template and counted.
pub struct Observations<'a> {
    labels: &'a Labels,
    paths: Vec<&'a [Step]>,
    counts: Counts,
}

impl<'a> Observations<'a> {
    /// The arguments are those of [`estimate`](super::estimate).
    pub fn new(
        labels: &'a Labels,
        template: Option<&Sparse>,
        paths: &'a [impl AsRef<[Option<u32>]>],
    ) -> Result<Self, Error> {
        let (n, paths) = (
            labels.len(),
            Vec::from_iter(paths.iter().map(AsRef::as_ref)),
        );
        let steps = || paths.iter().copied().flatten();
        if let Some(state) = steps().flatten().find(|&&state| state as usize >= n) {
            return Err(Error::UnknownState(state.to_string()));
        }
        let mut counts = match template {
            Some(template) => {
                let template = template.clone().without_zeros();
                Graph::new(labels.clone(), template.pattern().clone())?;
                let is_hidden = |state| template.row(state).any(|entry| entry.1.is_nan());
                Counts::new(template.pattern().clone(), (0..n).map(is_hidden).collect())
            }
            None if steps().any(Option::is_none) => return Err(Error::NeedsTemplate),
            None => {
                limits::check("steps without a template", steps().count(), limits::MOVES)?;
                let pairs = paths.iter().flat_map(|path| path.windows(2));
                let seen = Pattern::from_pairs(n, n, pairs.filter_map(|pair| pair[0].zip(pair[1])));
                Counts::new(Arc::new(seen), vec![false; n])
            }
        };
        let mut silent = counts.region(false);
        if silent.is_empty() {
            return Err(Error::TemplateRegions);
        }
        counts.add_all(labels, &paths)?;
        silent.retain(|&state| counts.total(state as usize) == 0.0);
        if template.is_none() && counts.allowed.is_empty() {
            return Err(Error::NoMove);
        }
        // In a chain that is seen whole, a state with no allowed move is an end.
        let has_hidden = counts.is_hidden.contains(&true);
        silent.retain(|&state| has_hidden || !counts.allowed.row(state as usize).is_empty());
        if !silent.is_empty() {
            return Err(Error::NeverLeft(labels.list(&silent)));
        }
        Ok(Self {
            labels,
            paths,
            counts,
        })
    }

    /// The hidden states, ascending.
    pub fn hidden(&self) -> Vec<u32> {
        self.counts.region(true)
    }

    /// The frequencies, and the test of H1 at `level`.
    pub fn estimate(&self, level: f64) -> Result<Estimate, Error> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::BadLevel(level));
        }
        let (counts, n) = (&self.counts, self.labels.len());
        let steps = self.paths.iter().map(|path| path.len()).sum();
        let test = h1::test(counts, steps, level);
        let has_exits = test.as_ref().is_some_and(|test| test.rejected);
        let row = |from: usize| {
            let entries = counts.row(from).zip(counts.frequencies(from, has_exits));
            entries.map(move |((to, count), frequency)| EstimatedMove {
                from: from as u32,
                to: to as u32,
                count: count as u64,
                probability: frequency.map(|one| one.share),
                standard_error: frequency.map(|one| one.variance.sqrt()),
                inferred: false,
            })
        };
        let mut visits = vec![0.0; n];
        let seen = self.paths.iter().copied().flatten().flatten();
        seen.for_each(|&state| visits[state as usize] += 1.0);
        let share = |state: usize| (!counts.is_hidden[state]).then(|| visits[state] / steps as f64);
        let [unnamed_entrances, unnamed_exits] = counts.all_unnamed().map(|count| count as u64);
        let mut estimate = Estimate {
            states: self.labels.clone(),
            steps,
            visits: (0..n).map(share).collect(),
            unnamed_entrances,
            unnamed_exits,
            moves: (0..n).flat_map(row).collect(),
            test,
            warnings: Vec::new(),
        };
        estimate.warnings = self.warnings(&estimate);
        Ok(estimate)
    }

    /// The bases on which the `estimate` may be completed, the one that says most first.
    pub fn bases(&self, estimate: &Estimate) -> Vec<Basis> {
        let (counts, hidden) = (&self.counts, self.hidden());
        if hidden.is_empty() {
            return vec![Basis::Frequencies];
        }
        let mut is_entered = vec![false; self.labels.len()];
        for entry in estimate
            .moves
            .iter()
            .filter(|entry| entry.probability > Some(0.0))
        {
            is_entered[entry.to as usize] = true;
        }
        // H2 gives no weight to a state with no entrance, so one that was seen refutes it.
        let refutes_h2 =
            |&state: &u32| !is_entered[state as usize] && counts.total(state as usize) > 0.0;
        let is_rejected = estimate.test.as_ref().is_some_and(|test| test.rejected);
        let may_assume =
            !is_rejected && estimate.has_visible_rows() && !hidden.iter().any(refutes_h2);
        let bases = [
            (Basis::Hypotheses, may_assume),
            (Basis::Exits, counts.all_unnamed() == [0.0; 2]),
            (Basis::Visits, true),
        ];
        bases
            .into_iter()
            .filter(|pair| pair.1)
            .map(|pair| pair.0)
            .collect()
    }

    /// The problem that the paths pose on one `basis`. It needs a hidden state.
    pub fn problem(&self, basis: Basis, control: &Control) -> Result<Problem, Error> {
        tables::problem(self.labels, &self.counts, basis, control)
    }

    /// The number of stretches, of about equal length, that the paths are cut into.
    pub fn stretches(&self) -> usize {
        self.moves().min(STRETCHES)
    }

    /// The [`problem`](Self::problem), had the moves of one stretch counted for `extra` more each.
    pub fn tilted(
        &self,
        basis: Basis,
        (stretch, extra): (usize, f64),
        control: &Control,
    ) -> Result<Problem, Error> {
        let cut = |stretch: usize| self.moves() * stretch / self.stretches();
        let (first, end) = (cut(stretch), cut(stretch + 1));
        let (mut counts, mut passed) = (self.counts.clone(), 0);
        for path in &self.paths {
            let moves = path.len().saturating_sub(1);
            let within = |place: usize| place.saturating_sub(passed).min(moves);
            let added = counts.add(path, within(first)..within(end), extra);
            added.expect("the paths have been checked");
            passed += moves;
        }
        tables::problem(self.labels, &counts, basis, control)
    }

    fn moves(&self) -> usize {
        self.paths
            .iter()
            .map(|path| path.len().saturating_sub(1))
            .sum()
    }

    fn warnings(&self, estimate: &Estimate) -> Vec<String> {
        let counts = &self.counts;
        let (visible, hidden) = (counts.region(false), counts.region(true));
        let mut warnings = Vec::new();
        match &estimate.test {
            None if hidden.is_empty() => {}
            None => warnings.push("H1 was not tested: the paths show too few entrances and exits".into()),
            Some(test) if !test.reliable => warnings.push("the counts are too small for the test of H1 (an expected count is below 5), so its p-value is only a rough guide".into()),
            Some(_) => {}
        }
        if visible.len() > h1::MOST_VISIBLE && !hidden.is_empty() {
            warnings.push(format!(
                "with more than {} visible states the test asks only whether the hidden states share one exit row, not whether it is the visible weights",
                h1::MOST_VISIBLE
            ));
        }
        if counts.allowed.select(&hidden, &visible).0.len() < hidden.len() * visible.len() {
            warnings.push(
                "the template forbids some exits, which rules out H1 whatever the test says".into(),
            );
        }
        if counts.gaps > 0.0 {
            warnings.push(format!(
                "{} between a visible state and ? had to be left out, since the template allows no hidden state there",
                counted(counts.gaps as usize, "move")
            ));
        }
        let mut ends = visible;
        ends.retain(|&state| counts.total(state as usize) == 0.0);
        if !ends.is_empty() {
            let ends = self.labels.list(&ends);
            warnings.push(format!(
                "these states were never left, so their rows are empty: {ends}"
            ));
        }
        let mut unseen = estimate
            .moves
            .iter()
            .filter(|entry| entry.probability == Some(0.0));
        if let Some([from, to]) = unseen.next().map(|entry| estimate.words(entry)) {
            let moves = counted(1 + unseen.count(), "allowed move");
            warnings.push(format!(
                "the table has 0 for {moves} never seen, such as {from:?} → {to:?}"
            ));
        }
        warnings
    }
}
