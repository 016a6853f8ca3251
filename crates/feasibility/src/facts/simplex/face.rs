//! From one solution to the face that holds them all, by facial reduction (Borwein and Wolkowicz 1981).

use maxchain_model::Relation;
use maxchain_numerics::Stop;
use maxchain_numerics::exact::IBig;

use super::basis::{Budget, Column, Line};
use super::program::{Goal, Program, Variable};
use crate::facts::region::Region;
use crate::facts::rows::Row;
use crate::facts::whole::cancel;

/// Shrinks `region` to its face. `program` must be its exact form, with a solution.
///
/// Some solution meets every inequality strictly exactly when some solution holds a positive
/// multiple of a central point. If none does, the prices show what is always tight.
pub(super) fn reduce(
    program: &mut Program,
    region: &mut Region,
    budget: &mut Budget,
) -> Result<(), Stop> {
    loop {
        program.others = vec![centre(program, region)];
        match program.minimise(region, Goal::OthersBelowZero, budget)? {
            Some(prices) if prices.value().is_zero() => tighten(program, region, &prices),
            _ => break,
        }
        // Only a column with a positive value is sure to lie in the smaller region.
        let basis = &mut program.basis;
        for (column, line) in basis.columns.iter_mut().zip(&basis.lines) {
            column.take_if(|_| line.value().is_zero());
        }
    }
    program.others.clear();
    drop_implied(program, region, budget)
}

/// The sum of a row from inside each state's polytope, and of every slack.
fn centre(program: &Program, region: &Region) -> Column<Variable> {
    let rows = &region.rows;
    let central_row = |state: usize| {
        let [least, greatest] = rows.sums(state);
        let (left, room) = (
            &rows.units[state] - &least,
            (greatest - least).max(IBig::ONE),
        );
        let share = |(entry, _)| {
            let [least, greatest] = rows.limits(state, entry);
            (entry, least * &room + (greatest - least) * &left)
        };
        program.column(region, state, rows.open_moves(state).map(share).collect())
    };
    let columns = rows
        .live_states()
        .map(central_row)
        .chain(program.slacks(region));
    let mut sums = vec![IBig::ZERO; program.basis.lines.len()];
    for (row, value) in columns.flat_map(|column| column.entries) {
        sums[row] += value;
    }
    Column {
        variable: Variable::Other(IBig::NEG_ONE),
        entries: sums.into_iter().enumerate().collect(),
    }
}

/// Keeps only the columns whose y·A is 0. No column's is more, and y·b is 0.
fn tighten(program: &Program, region: &mut Region, prices: &Line) {
    let mut row = Row::default();
    for state in region.rows.live_states().collect::<Vec<_>>() {
        let gain = program.price(region, state, prices, Goal::Others, &mut row);
        region.rows.live[state] = gain.is_zero();
        for choice in &row.choices {
            if let Some(end) = row.end_of(choice) {
                region.rows.pin(choice.entry, end);
            }
        }
    }
    for (mean, &row) in region.means.iter_mut().zip(&program.mean_rows) {
        if mean.relation.is_some() && !prices.by_row()[row].is_zero() {
            mean.relation = Some(Relation::Equal);
        }
    }
    region.settle();
}

/// Drops each equality among the means, and then the total, that the rest imply on the face.
fn drop_implied(
    program: &mut Program,
    region: &mut Region,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let is_equality = |&mean: &usize| region.means[mean].relation == Some(Relation::Equal);
    let equalities: Vec<usize> = (0..region.means.len()).rev().filter(is_equality).collect();
    let total_row = program.total_row.filter(|_| region.is_anchored());
    if equalities.is_empty() && total_row.is_none() {
        return Ok(());
    }
    // An artificial variable that no column can replace marks a dependence among the rows.
    let is_artificial = |program: &Program, at: usize| program.basis.columns[at].is_none();
    for at in 0..program.basis.lines.len() {
        let mut line = program.basis.lines[at].clone();
        let mut turns = 0;
        while turns < 2 && is_artificial(program, at) {
            if let Some(best) = program.best_column(region, &line, Goal::Feasibility, budget)? {
                program.basis.enter(best, &mut line, true, budget)?;
                (line, turns) = (program.basis.lines[at].clone(), 0);
            } else {
                line.negate();
                turns += 1;
            }
        }
    }
    let rows = equalities
        .iter()
        .map(|&mean| program.mean_rows[mean])
        .chain(total_row);
    let lines = program.basis.lines.iter().enumerate();
    let mut dependences: Vec<Vec<IBig>> = lines
        .filter(|&(at, _)| is_artificial(program, at))
        .map(|(_, line)| rows.clone().map(|row| line.by_row()[row].clone()).collect())
        .collect();
    for place in 0..rows.count() {
        let Some(found) = dependences.iter().position(|one| !one[place].is_zero()) else {
            continue;
        };
        let pivot = dependences.swap_remove(found);
        for other in dependences.iter_mut().filter(|one| !one[place].is_zero()) {
            let rate = other[place].clone();
            for (x, y) in other.iter_mut().zip(&pivot) {
                *x = &*x * &pivot[place] - y * &rate;
            }
            cancel(other);
        }
        match equalities.get(place) {
            Some(&mean) => region.means[mean].relation = None,
            None => region.total = None,
        }
    }
    Ok(())
}
