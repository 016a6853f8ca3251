//! The chain that some values V call for. Every solver here ends with it.

use maxchain_model::objective::entropy;

use super::rules::Rules;

/// Each row spreads its remaining mass by the softmax of V over its usable moves.
#[derive(Clone, Debug)]
pub(super) struct Policy {
    /// Over the unknown entries.
    pub shares: Vec<f64>,
    /// For each live state: its row's entropy, plus what V is expected to gain in one step.
    pub gains: Vec<f64>,
}

/// What a [`Policy`] needs of the rules, whatever the values.
pub(super) struct Backup<'a> {
    pub rules: &'a Rules,
    /// Over the unknown entries: the log prior, or −∞ for a move that leaves its part.
    pub logits: Vec<f64>,
    /// The entropy of each row's known entries, with the mass left as one more.
    pub fixed: Vec<f64>,
}

impl<'a> Backup<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        let logit = |((from, to), &log_prior): ((u32, u32), _)| {
            let (from, to) = (from as usize, to as usize);
            match rules.live[from] && !rules.is_usable(from, to) {
                true => f64::NEG_INFINITY,
                false => log_prior,
            }
        };
        let fixed = |state| {
            let known = rules.known.row(state).map(|entry| entry.1);
            entropy(known.chain([rules.left[state]]))
        };
        Self {
            rules,
            logits: rules
                .free
                .pairs()
                .zip(&rules.log_prior)
                .map(logit)
                .collect(),
            fixed: (0..rules.states()).map(fixed).collect(),
        }
    }

    pub fn policy(&self, values: &[f64]) -> Policy {
        let mut policy = Policy {
            shares: vec![0.0; self.logits.len()],
            gains: vec![0.0; values.len()],
        };
        self.update(values, &mut policy);
        policy
    }

    pub fn update(&self, values: &[f64], policy: &mut Policy) {
        let (rules, free) = (self.rules, &self.rules.free);
        let (blocks, start) = (free.blocks(), |state: usize| free.starts()[state] as usize);
        let shares = blocks.split_at(&mut policy.shares, start);
        let outputs = shares.zip(blocks.split(&mut policy.gains));
        blocks.run(outputs, |states, (shares, gains)| {
            let first = start(states.start);
            for (from, gain) in states.zip(gains) {
                let rise = |to: usize| values[to] - values[from];
                let row = &mut shares[start(from) - first..start(from + 1) - first];
                let moves = free.row(from).iter().zip(&self.logits[free.range(from)]);
                for (share, (&to, logit)) in row.iter_mut().zip(moves) {
                    *share = logit + rise(to as usize);
                }
                let known: f64 = rules.known.row(from).map(|(to, p)| p * rise(to)).sum();
                *gain = self.fixed[from] + known + rules.left[from] * softmax(row);
            }
        });
    }
}

/// Turns logits into probabilities, and returns the log of the sum of their exponentials; 0 if
/// there are none.
pub(super) fn softmax(row: &mut [f64]) -> f64 {
    let Some(top) = row.iter().copied().reduce(f64::max) else {
        return 0.0;
    };
    row.iter_mut().for_each(|x| *x = (*x - top).exp());
    let total: f64 = row.iter().sum();
    row.iter_mut().for_each(|x| *x /= total);
    top + total.ln()
}

/// Gives a state that is never visited the row of its prior: uniform, if there is none.
pub(super) fn reset_row(rules: &Rules, state: usize, shares: &mut [f64]) {
    let entries = rules.free.range(state);
    shares[entries.clone()].copy_from_slice(&rules.log_prior[entries.clone()]);
    softmax(&mut shares[entries]);
}
