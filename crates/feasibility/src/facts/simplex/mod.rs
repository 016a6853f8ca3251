//! The verdict on any facts, for small problems, by the simplex method in exact arithmetic.

mod basis;
mod face;
mod program;

use maxchain_model::Relation;
use maxchain_numerics::exact::{IBig, bit_length, ratio};
use maxchain_numerics::{Control, Stop};

use basis::{Budget, Line, too_large};
use program::{Form, Goal, Program};

use super::region::Region;
use super::{Attainable, Conflict, Decision, Proof, checked_face, farkas, refused};

/// The inverse of the basis is dense, so it has the square of this many entries.
const MOST_ROWS: usize = 600;
/// The most arithmetic that one verdict may take, in products of machine words: under a second's.
const MOST_WORK: usize = 400_000_000;
/// A sparse problem may take this many times less work than is feared.
const SPARSITY: usize = 8;

/// Whether the method has a fair chance of ending within its budget.
pub(crate) fn is_affordable(region: &Region) -> bool {
    let rows = region.states() + region.positive_weights().count() + region.means.len();
    if rows > MOST_ROWS || rows * region.rows.moves.len() > MOST_WORK / 16 {
        return false;
    }
    // The numbers of the inverse grow with the bounds of each row, and with the costs of each mean.
    let of_rows: usize = region
        .rows
        .units
        .iter()
        .map(|unit| bit_length(unit) - 1)
        .sum();
    let words = 3 + (of_rows + region.means.len() * bit_length(&region.cost_unit)) / 128;
    rows.pow(3).saturating_mul(words * words) / 2 <= SPARSITY * MOST_WORK
}

/// `region` must be as it was made. Too large if the budget runs out.
pub(crate) fn decide(region: &Region, control: &Control) -> Result<Decision, Stop> {
    if !is_affordable(region) {
        return Err(too_large());
    }
    let budget = &mut Budget::new(MOST_WORK, control);
    let mut program = Program::new(region, Form::Exact);
    let (is_feasible, prices) = program.find_solution(region, budget)?;
    if is_feasible {
        return feasible(region, region.clone(), program, budget);
    }
    if let Ok(conflict) = farkas::check(region, &proof(&program, region, &prices)) {
        return Ok(Decision::Infeasible(explain(region, conflict, control)));
    }

    let mut program = Program::new(region, Form::Rounded);
    let (is_feasible, prices) = program.find_solution(region, budget)?;
    if !is_feasible {
        let conflict = farkas::check(region, &proof(&program, region, &prices));
        let conflict = explain(region, conflict.map_err(refused)?, control);
        return Ok(Decision::Infeasible(conflict));
    }
    // The least shift lands on the very edge, where the user's own numbers lie.
    program.minimise(region, Goal::Others, budget)?;
    let moved = program.stream(region).with_its_targets_and_means(region);
    let moved = Region::new(&moved)?;
    let mut program = Program::new(&moved, Form::Exact);
    program.find_solution(&moved, budget)?;
    feasible(region, moved, program, budget)
}

fn feasible(
    given: &Region,
    mut region: Region,
    mut program: Program,
    budget: &mut Budget,
) -> Result<Decision, Stop> {
    let witness = program.stream(&region).into_witness();
    face::reduce(&mut program, &mut region, budget)?;
    let (face, _) = checked_face(given, &region, witness).map_err(refused)?;
    Ok(Decision::Feasible(face))
}

/// The Farkas vector that the prices of an infeasible program hold.
fn proof(program: &Program, region: &Region, prices: &Line) -> Proof {
    let prices = prices.by_row();
    let multiplier = |mean: usize| match region.means[mean].relation {
        Some(_) => -&prices[program.mean_rows[mean]],
        None => IBig::ZERO,
    };
    let multipliers: Vec<IBig> = (0..region.means.len()).map(multiplier).collect();
    farkas::proof(region, prices[..region.states()].to_vec(), &multipliers)
}

/// Leaves out means for as long as the rest still conflict, and says what would do for the next.
pub(crate) fn explain(region: &Region, mut conflict: Conflict, control: &Control) -> Conflict {
    if !is_affordable(region) {
        return conflict;
    }
    let budget = &mut Budget::new(MOST_WORK, control);
    let mut rest = region.clone();
    while let Some(&mean) = conflict
        .means
        .iter()
        .min_by_key(|&&at| region.means[at as usize].value.is_zero())
    {
        rest.means[mean as usize].relation = None;
        let mut program = Program::new(&rest, Form::Exact);
        match program.find_solution(&rest, budget) {
            Ok((false, prices)) => match farkas::check(region, &proof(&program, &rest, &prices)) {
                Ok(simpler) => conflict = simpler,
                Err(_) => break,
            },
            _ => break,
        }
    }
    let extreme = attainable(region, &conflict, budget).ok().flatten();
    conflict.attainable = extreme.or(conflict.attainable);
    conflict
}

/// The extreme of one of a conflict's means, under every other fact.
fn attainable(
    region: &Region,
    conflict: &Conflict,
    budget: &mut Budget,
) -> Result<Option<Attainable>, Stop> {
    // A limit of 0 is more often one that a presolve has added.
    let means = conflict.means.iter().map(|&mean| mean as usize);
    let Some(mean) = means.min_by_key(|&mean| region.means[mean].value.is_zero()) else {
        return Ok(None);
    };
    let mut rest = region.clone();
    let is_least = match rest.means[mean].relation.take() {
        Some(Relation::Equal) => conflict.proof.mean_multipliers.is_positive(mean),
        relation => relation == Some(Relation::AtMost),
    };
    let sign = if is_least { 1 } else { -1 };
    let mut multipliers = vec![IBig::ZERO; region.means.len()];
    multipliers[mean] = sign.into();
    let mut program = Program::new(&rest, Form::Exact);
    if !program.find_solution(&rest, budget)?.0 {
        return Ok(None);
    }
    let mut program = Program::new(&rest, Form::Per(None));
    if !program.find_solution(&rest, budget)?.0 {
        return Ok(None);
    }
    let least = program.minimise(&rest, Goal::Moves(&region.charges(&multipliers)), budget)?;
    Ok(least.map(|prices| Attainable {
        mean: mean as u32,
        value: ratio(
            &(prices.value() * sign),
            &(&prices.denominator * &region.cost_unit),
        ),
        is_least,
        is_bound: false,
    }))
}

/// The least and greatest P of some `entries` of one state that the face `region` visits.
pub(crate) fn ranges(
    region: &Region,
    state: usize,
    entries: &[u32],
    control: &Control,
) -> Result<Vec<[f64; 2]>, Stop> {
    let budget = &mut Budget::new(MOST_WORK, control);
    let mut program = Program::new(region, Form::Per(Some(state)));
    program.find_solution(region, budget)?;
    let mut costs = vec![IBig::ZERO; region.rows.moves.len()];
    let mut end = |entry: u32, sign: i8| {
        let pair = [entry as usize, region.twin(entry as usize)];
        pair.iter().for_each(|&at| costs[at] += sign);
        let goal = Goal::Moves(&costs);
        let prices = program.minimise(region, goal, budget)?;
        let confirmed = |prices: &Line| program.basis.confirms(prices, |one| goal.cost(Some(one)));
        let prices = prices
            .filter(confirmed)
            .ok_or_else(crate::ranges::refused)?;
        pair.iter().for_each(|&at| costs[at] = IBig::ZERO);
        Ok(ratio(&(prices.value() * sign), &(&prices.denominator * 2)))
    };
    let range = |&entry: &u32| Ok([end(entry, 1)?, end(entry, -1)?]);
    entries.iter().map(range).collect()
}
