//! Repairs what an interior-point answer leaves wrong: the states too light for it to see.

use maxchain_numerics::{Control, Stop};

use super::policy::{Backup, reset_row};
use super::rules::{Candidate, Rules};

/// Below this weight, Clarabel's absolute errors are no longer small beside the state.
const LIGHT: f64 = 1e-6;
const MOST_SWEEPS: usize = 5_000;
/// Below 1, so that periodic regions converge too.
const DAMPING: f64 = 0.7;

/// Whether each state is in a part that has a known or soft weight, or that `law` clearly
/// gives some.
pub(super) fn used(rules: &Rules, law: &[f64]) -> Vec<bool> {
    let part_of = |state: usize| rules.parts.of[state] as usize;
    let mut is_used = vec![false; rules.parts.count];
    for state in rules.live_states() {
        is_used[part_of(state)] |=
            law[state] >= LIGHT || rules.weights[state].is_some() || rules.penalty().is_some();
    }
    (0..law.len())
        .map(|state| is_used[part_of(state)])
        .collect()
}

/// Sweeps over the light states with the heavy ones held. One of unknown weight gets the `best` gain
/// and the weight that flows in; one of known weight gets the value that draws that much in.
pub(super) fn settle(
    backup: &Backup,
    found: Candidate,
    best: f64,
    tolerance: f64,
    control: &Control,
) -> Result<Candidate, Stop> {
    let (rules, mut law, mut values) = (backup.rules, found.law, found.values);
    let is_used = used(rules, &law);
    let (used, unused): (Vec<_>, _) = (0..law.len()).partition(|&state| is_used[state]);
    unused.iter().for_each(|&state| law[state] = 0.0);
    let light: Vec<usize> = used
        .into_iter()
        .filter(|&state| law[state] < LIGHT)
        .collect();
    let mut policy = backup.policy(&values);
    for sweep in 0..MOST_SWEEPS {
        let mut inflow = vec![0.0; law.len()];
        for (from, weight) in law.iter().enumerate() {
            rules
                .row(&policy.shares, from)
                .for_each(|(to, p)| inflow[to] += weight * p);
        }
        let mut miss = 0.0;
        for &state in &light {
            let excess = ((inflow[state] + 1e-300) / (law[state] + 1e-300)).ln();
            let change = if rules.weights[state].is_some() {
                -excess.clamp(-1.0, 1.0)
            } else {
                law[state] += DAMPING * (inflow[state] - law[state]);
                policy.gains[state] - best
            };
            values[state] += DAMPING * change;
            miss = change.abs().max(excess.abs()).max(miss);
        }
        backup.update(&values, &mut policy);
        control.step("light states", sweep, Some(miss))?;
        if miss <= tolerance / 100.0 {
            break;
        }
    }
    for state in unused {
        reset_row(rules, state, &mut policy.shares);
    }
    Ok(Candidate {
        shares: policy.shares,
        law,
        values,
    })
}
