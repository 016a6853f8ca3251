//! The moves that observed paths show.

use maxchain_model::Labels;
use maxchain_numerics::Sparse;

use crate::Error;

/// Counts over a template's allowed moves.
pub(super) struct Counts {
    pub is_hidden: Vec<bool>,
    /// How often each allowed move was seen. Moves between hidden states are left at 0: which of
    /// them are seen depends on the steps around them.
    pub moves: Sparse,
    /// For each hidden state, how often the chain entered it from a visible state and then
    /// [stayed hidden, left at once]. Only these visits are seen whatever comes next, so only they
    /// measure the chance of leaving.
    pub after_entry: Vec<[f64; 2]>,
    pub steps: usize,
    /// Unseen steps next to a visible one, which Remark 2.1 rules out.
    pub gaps: usize,
}

impl Counts {
    pub fn of(
        labels: &Labels,
        template: &Sparse,
        paths: &[impl AsRef<[Option<u32>]>],
    ) -> Result<Self, Error> {
        let n = labels.len();
        let is_hidden: Vec<bool> = (0..n)
            .map(|state| template.row(state).any(|entry| entry.1.is_nan()))
            .collect();
        if is_hidden.iter().all(|&is| is == is_hidden[0]) {
            return Err(Error::TemplateRegions);
        }
        let is_visible = |step: Option<u32>| step.is_some_and(|state| !is_hidden[state as usize]);
        let (mut moves, mut after_entry) = (vec![0.0; template.values().len()], vec![[0.0; 2]; n]);
        let (mut steps, mut gaps) = (0, 0);
        for (number, path) in paths.iter().map(AsRef::as_ref).enumerate() {
            if let Some(state) = path.iter().flatten().find(|&&state| state as usize >= n) {
                return Err(Error::UnknownState(state.to_string()));
            }
            steps += path.len();
            for (step, pair) in path.windows(2).enumerate() {
                let touches_visible = is_visible(pair[0]) || is_visible(pair[1]);
                if let Some(from) = pair[0].filter(|_| step > 0 && is_visible(path[step - 1])) {
                    after_entry[from as usize][usize::from(is_visible(pair[1]))] += 1.0;
                }
                let [Some(from), Some(to)] =
                    [pair[0], pair[1]].map(|step| step.map(|state| state as usize))
                else {
                    gaps += usize::from(touches_visible);
                    continue;
                };
                let Some(entry) = template.pattern().find(from, to) else {
                    let [from, to] = [from, to].map(|state| labels.get(state).into_owned());
                    return Err(Error::ForbiddenMove {
                        path: number + 1,
                        step: step + 1,
                        from,
                        to,
                    });
                };
                moves[entry] += f64::from(touches_visible);
            }
        }
        let moves = Sparse::new(template.pattern().clone(), moves);
        Ok(Self {
            is_hidden,
            moves,
            after_entry,
            steps,
            gaps,
        })
    }

    /// The hidden states, or the visible ones.
    pub fn region(&self, is_hidden: bool) -> Vec<u32> {
        let states = 0..self.is_hidden.len() as u32;
        states
            .filter(|&state| self.is_hidden[state as usize] == is_hidden)
            .collect()
    }

    /// The moves counted out of one state.
    pub fn total(&self, state: usize) -> f64 {
        self.moves.row(state).map(|entry| entry.1).sum()
    }
}
