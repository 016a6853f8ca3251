//! How a finished chain stands to each fact, measured on the chain as the user gets it.

use maxchain_model::{Cost, Facts, Number, Softness, Visits};
use maxchain_numerics::{Pattern, Wide, compensated_sum};

use crate::report::finite;
use crate::{Achieved, Binding, Chain, Mean, Moves, Problem, Report, Shift};

/// How many weights or counts a report names as having moved most.
const MOVED_MOST: usize = 5;
/// An entry this near to a bound, beside its size, is at it.
const AT_BOUND: f64 = 1e-9;

/// Fills in the objective, the means, the bounds that bind and what became of soft values. `law` is
/// each state's share of the steps.
pub(crate) fn measure(
    problem: &Problem,
    chain: &Chain,
    law: &[f64],
    multipliers: &[Option<f64>],
    report: &mut Report,
) {
    let facts = problem.facts();
    let flow = |(from, to): (u32, u32)| law[from as usize] * chain.get(from as usize, to as usize);
    report.objective = objective(problem, chain, law, report.entropy_rate).and_then(finite);
    let mean = |(index, mean): (usize, &maxchain_model::MeanCost)| Mean {
        cost: mean.name.clone(),
        relation: mean.relation,
        limit: mean.value.to_f64(),
        achieved: match &mean.cost {
            Cost::ByState(costs) => compensated_sum(
                costs
                    .iter()
                    .map(|(state, cost)| law[*state as usize] * cost.to_f64()),
            ),
            Cost::ByMove(costs) => {
                compensated_sum(costs.iter().map(|(ends, cost)| flow(*ends) * cost.to_f64()))
            }
        },
        multiplier: multipliers.get(index).copied().flatten().and_then(finite),
    };
    report.means = facts.means.iter().enumerate().map(mean).collect();
    if facts.floor.is_some() || !facts.bounds.is_empty() {
        report.binding = Some(binding(problem, facts, chain, law));
    }
    if facts.softness != Softness::Hard {
        report.achieved = achieved(problem, chain, law, report.total.unwrap_or(1.0));
    }
}

/// Σ π P log(P/K). A row of the prior is scaled to what the entries with no prior leave.
fn objective(problem: &Problem, chain: &Chain, law: &[f64], entropy: Option<f64>) -> Option<f64> {
    let facts = problem.facts();
    let of_graph = problem
        .graph()
        .and_then(|graph| Some((&**graph.moves(), &graph.prior()?[..])));
    let prior: Option<(&Pattern, &[f64])> = facts
        .prior
        .as_ref()
        .map(|prior| (&**prior.pattern(), prior.values()))
        .or(of_graph);
    let is_raw = problem.graph().is_some() && matches!(facts.visits, Visits::Free);
    let of_row = |from: usize| {
        let Some((moves, values)) = prior else {
            return (chain.row(from).count() as f64).ln();
        };
        let row = &values[moves.range(from)];
        let (mut mass, mut sum) = (0.0, 0.0);
        for (&to, prior) in moves.row(from).iter().zip(row) {
            let found = chain.get(from, to as usize);
            if found > 0.0 {
                (mass, sum) = (mass + found, sum + found * (found.ln() - prior.ln()));
            }
        }
        let scale: Wide = row.iter().map(|&prior| Wide::from(prior)).sum();
        sum + if is_raw || mass == 0.0 {
            0.0
        } else {
            mass * (scale.ln() - mass.ln())
        }
    };
    let rows = || {
        compensated_sum(
            (0..law.len())
                .filter(|&from| law[from] > 0.0)
                .map(|from| law[from] * of_row(from)),
        )
    };
    match (prior, &facts.visits) {
        (Some(_), _) => Some(rows()),
        (None, Visits::Counts { .. }) => Some(rows() - entropy?),
        (None, _) => Some(0.0 - entropy?),
    }
}

fn binding(problem: &Problem, facts: &Facts, chain: &Chain, law: &[f64]) -> Binding {
    let is_at = |value: f64, limit: f64| (value - limit).abs() <= AT_BOUND * limit;
    let is_found = |&(from, to): &(u32, u32)| {
        let is_unknown = |table: &crate::PartialChain| table.is_unknown(from as usize, to as usize);
        law[from as usize] > 0.0 && problem.table().is_none_or(is_unknown)
    };
    let (mut at_least, mut at_greatest) = (Vec::new(), Vec::new());
    for (ends, limits) in facts.bounds.iter().filter(|bound| is_found(&bound.0)) {
        let (value, [least, greatest]) = (
            chain.get(ends.0 as usize, ends.1 as usize),
            limits.each_ref().map(Number::to_f64),
        );
        at_least.extend((least > 0.0 && is_at(value, least)).then_some(ends));
        at_greatest.extend((greatest < 1.0 && is_at(value, greatest)).then_some(ends));
    }
    if let Some(floor) = facts.floor.as_ref().map(Number::to_f64) {
        let on_floor = chain
            .sparse_part()
            .triplets()
            .filter(|entry| is_at(entry.2, floor));
        at_least.extend(on_floor.map(|(from, to, _)| (from, to)).filter(is_found));
        at_least.sort_unstable();
        at_least.dedup();
    }
    Binding {
        at_least: Moves::new(problem, at_least),
        at_greatest: Moves::new(problem, at_greatest),
    }
}

/// Compares each soft value with what the chain makes of it. `total` is the sum of the visits.
fn achieved(problem: &Problem, chain: &Chain, law: &[f64], total: f64) -> Option<Achieved> {
    let at_state = |(state, wanted): &(u32, Number)| {
        (
            (*state, None),
            wanted.to_f64(),
            total * law[*state as usize],
        )
    };
    let in_order = |wanted: &[f64], found: &[f64]| {
        let both = (0..).zip(wanted.iter().zip(found));
        both.map(|(state, (wanted, found))| ((state, None), total * wanted, total * found))
            .collect()
    };
    let (visits, mut labels) = (&problem.facts().visits, problem.labels());
    let values: Vec<_> = match visits {
        Visits::Free => return None,
        Visits::Every(weights) => in_order(weights.shares(), law),
        Visits::Known(known) => known.iter().map(at_state).collect(),
        Visits::Margins { arrivals, .. } => {
            labels = problem.destinations();
            in_order(arrivals.shares(), &chain.advance(law))
        }
        Visits::Counts { states, moves } => {
            let on_move = |&((from, to), ref wanted): &((u32, u32), Number)| {
                let flow = total * law[from as usize] * chain.get(from as usize, to as usize);
                ((from, Some(to)), wanted.to_f64(), flow)
            };
            states
                .iter()
                .map(at_state)
                .chain(moves.iter().map(on_move))
                .collect()
        }
    };
    let penalty = |wanted: f64, found: f64| match found > 0.0 && wanted > 0.0 {
        true => found * (found.ln() - wanted.ln()) - found + wanted,
        false => wanted,
    };
    // A broken sensor is far out for its size, however small it is beside a motorway's.
    let size = |&(_, wanted, found): &(_, f64, f64)| match visits {
        Visits::Counts { .. } => penalty(wanted, found),
        _ => (found - wanted).abs(),
    };
    let mut order: Vec<_> = values.iter().map(size).zip(0..).collect();
    let ranking = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if order.len() > MOVED_MOST {
        order.select_nth_unstable_by(MOVED_MOST, ranking);
        order.truncate(MOVED_MOST);
    }
    order.sort_by(ranking);
    let shift = |&(_, index): &(f64, usize)| {
        let ((state, to), wanted, achieved): ((u32, Option<u32>), _, _) = values[index];
        let label = |state: u32| labels.get(state as usize).into_owned();
        Shift {
            state: label(state),
            to: to.map(label),
            wanted,
            achieved,
        }
    };
    Some(Achieved {
        weights: law.to_vec(),
        divergence: finite(
            compensated_sum(values.iter().map(|value| penalty(value.1, value.2))) / total,
        )?,
        moved_most: order.iter().map(shift).collect(),
    })
}
