//! Detailed balance. Transposing J leaves Σ J log(J/π) as it is, so if every fact is made symmetric,
//! the one optimum is symmetric too. A bound is not symmetric unless both weights are known, and its
//! pair of moves is then tied by a mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_model::{Bound, Constraints, Error, Mean, Number, Relation, Target};
use maxchain_numerics::compensated_sum;

use super::frame::Frame;

/// Flows that the hypotheses fix are derived in floating point, and may differ by this much.
const ROUNDING: f64 = 1e-12;

pub(super) fn symmetrise(constraints: &mut Constraints) {
    let moves = constraints.moves.clone();
    let back = |(entry, (from, to)): (usize, (u32, u32))| {
        moves.find(to as usize, from as usize).unwrap_or(entry) as u32
    };
    let reverse: Vec<u32> = moves.pairs().enumerate().map(back).collect();
    for mean in &mut constraints.means {
        mean.costs = Arc::new(averaged(&mean.costs, &reverse));
    }
    let given = std::mem::take(&mut constraints.bounds);
    let mut bounds: BTreeMap<u32, _> = given
        .into_iter()
        .map(|bound| (bound.entry, [bound.least, bound.greatest]))
        .collect();
    let (zero, one) = (Number::from(0), Number::from(1));
    let tie = |costs| Mean {
        costs: Arc::new(costs),
        relation: Relation::Equal,
        value: 0.into(),
    };
    for ((from, to), entry) in moves.pairs().zip(0..) {
        let other = reverse[entry as usize];
        if other == entry && from != to {
            match bounds.get(&entry) {
                Some([least, _]) if least.sign().is_gt() => {
                    constraints.means.push(tie(vec![(entry, one.clone())]))
                }
                _ => drop(bounds.insert(entry, [zero.clone(), zero.clone()])),
            }
        } else if entry < other && (bounds.contains_key(&entry) || bounds.contains_key(&other)) {
            let limits = [entry, other].map(|at| {
                bounds
                    .get(&at)
                    .cloned()
                    .unwrap_or([zero.clone(), one.clone()])
            });
            let targets = [from, to].map(|state| &constraints.targets[state as usize]);
            match mirrored(limits, targets) {
                Some([here, there]) => bounds.extend([(entry, here), (other, there)]),
                None => constraints
                    .means
                    .push(tie(vec![(entry, one.clone()), (other, (-1).into())])),
            }
        }
    }
    let bound = |(entry, [least, greatest]): (u32, [Number; 2])| Bound {
        entry,
        least,
        greatest,
    };
    constraints.bounds = bounds.into_iter().map(bound).collect();
    constraints.kernel.reverse = Some(Arc::new(reverse));
}

/// Each cost averaged with that of the reverse move.
fn averaged(costs: &[(u32, Number)], reverse: &[u32]) -> Vec<(u32, Number)> {
    let zero = Number::from(0);
    let mut by_entry = vec![&zero; reverse.len()];
    costs
        .iter()
        .for_each(|(entry, cost)| by_entry[*entry as usize] = cost);
    let average = |(&here, &other): (&&Number, &u32)| match by_entry[other as usize] {
        there if here == there => here.clone(),
        there => (Number::sum([here, there]) / RBig::from(2)).into(),
    };
    let all = (0..).zip(by_entry.iter().zip(reverse).map(average));
    all.filter(|cost| cost.1.sign().is_ne()).collect()
}

/// The bounds of a move and its reverse, each tightened by the other's, if that can be done.
fn mirrored(limits: [[Number; 2]; 2], targets: [&Target; 2]) -> Option<[[Number; 2]; 2]> {
    if limits.iter().all(|limits| limits[0].sign().is_eq())
        && limits.iter().any(|limits| limits[1].sign().is_eq())
    {
        return Some([[0, 0]; 2].map(|limits| limits.map(Number::from)));
    }
    let [Target::Hard(here), Target::Hard(there)] = targets else {
        return None;
    };
    if here.sign().is_eq() || there.sign().is_eq() {
        return Some(limits);
    }
    let weights = [here, there].map(Number::to_ratio);
    let flow = |side: usize, end: usize| limits[side][end].to_ratio() * &weights[side];
    let flows = [flow(0, 0).max(flow(1, 0)), flow(0, 1).min(flow(1, 1))];
    let of = |weight: &RBig| flows.each_ref().map(|flow| Number::from(flow / weight));
    (flows[0] <= flows[1]).then(|| weights.each_ref().map(of))
}

/// The moves that H1 fixes must balance too: π(i) P(i, j) = π(j) P(j, i) between visible states, and
/// π(i) P(i, d) = π(d) π(i), so every visible state enters the hidden state d with the same chance.
pub(super) fn check_fixed_part(frame: &Frame) -> Result<(), Error> {
    let Some((table, visible)) = frame.fixed_part() else {
        return Ok(());
    };
    let (known, stay) = (
        table.known(),
        compensated_sum(visible.weights.iter().copied()),
    );
    let differ = |a: f64, b: f64| (a - b).abs() > ROUNDING * a.max(b);
    for (&from, weight) in table.visible().iter().zip(&visible.weights) {
        let entered = table
            .hidden()
            .iter()
            .zip(&visible.inflow)
            .filter(|pair| *pair.1 > 0.0);
        let exits = entered.map(|(&to, inflow)| (to, weight * inflow / stay));
        let returns = known.pattern().row(from as usize).iter().filter_map(|&to| {
            let weight = visible.weights[table.visible().binary_search(&to).ok()?];
            Some((to, weight * known.get(to as usize, from as usize)))
        });
        let mut back = returns.chain(exits);
        if let Some((to, _)) =
            back.find(|&(to, flow)| differ(weight * known.get(from as usize, to as usize), flow))
        {
            let [from, to] = [from, to].map(|state| table.labels().get(state as usize));
            return Err(Error::Contradiction(format!(
                "Under H1 the flow from {from:?} to {to:?} is not the flow back, so detailed balance cannot hold."
            )));
        }
    }
    Ok(())
}
