//! A region as a linear program whose columns are the vertices of each state's polytope of rows
//! (Dantzig and Wolfe 1960). Bounds then take no rows, and pricing is one greedy pass.
//!
//! | Row | Says |
//! | --- | --- |
//! | each state | inflow = π, or inflow = target |
//! | each hard target | π = target |
//! | the total | Σ π = total, over the states that take time |
//! | each mean | Σ J·cost − limit · Σ π ± slack = 0 |

use maxchain_model::Relation;
use maxchain_numerics::Stop;
use maxchain_numerics::exact::{IBig, bit_length, ratio};

use super::basis::{Basis, Budget, Column, Line};
use crate::ROUNDING_PARTS;
use crate::facts::region::{Limit, Region};
use crate::facts::rows::Row;
use crate::facts::witness::Stream;

/// Moving a target costs 2 to this power times as much as moving a mean's limit.
const TARGET_SHIFT_BITS: usize = 20;

#[derive(Clone, Debug)]
pub(super) enum Variable {
    /// So much of one row, as (entry, share).
    Row(Vec<(usize, IBig)>),
    /// A slack, or a shift by rounding, with its cost.
    Other(IBig),
}

/// Which variant of the program is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Exact,
    /// Targets and limits may move by one part in 10¹², at a cost.
    Rounded,
    /// The cone over the flows, cut where one state's π is 1, or else the sum of π. A ratio with
    /// that denominator is then linear (Charnes and Cooper 1962).
    Per(Option<usize>),
}

/// What is minimised.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// The artificial variables. It ends when they are 0.
    Feasibility,
    /// The costs of the variables that are not rows.
    Others,
    /// The same, but it ends as soon as that is negative.
    OthersBelowZero,
    /// A cost on each move.
    Moves(&'a [IBig]),
}

#[derive(Clone)]
pub(super) struct Program {
    pub basis: Basis<Variable>,
    /// The columns that are not rows, but for the means' slacks.
    pub others: Vec<Column<Variable>>,
    pub total_row: Option<usize>,
    pub mean_rows: Vec<usize>,
    /// For each state, what one unit of its π adds to which rows. Row `state` is its inflow's.
    per_visit: Vec<Vec<(usize, IBig)>>,
    /// For each move, the (row, cost) of the means.
    costs: Vec<Vec<(usize, IBig)>>,
}

impl Program {
    pub fn new(region: &Region, form: Form) -> Self {
        let mut sides = vec![IBig::ZERO; region.states()];
        let mut per_visit = vec![Vec::new(); region.states()];
        let mut per_step = Vec::new();
        let mut others = Vec::new();
        let mut add_other = |cost: IBig, entries| {
            let variable = Variable::Other(cost);
            others.push(Column { variable, entries });
        };
        let parts = IBig::from(ROUNDING_PARTS);

        for state in region.free_states() {
            per_visit[state].push((state, IBig::NEG_ONE));
        }
        let target_shift = (region.known_time() + IBig::ONE) << TARGET_SHIFT_BITS;
        for (state, weight) in region.positive_weights() {
            sides[state] = weight.clone();
            let row = add_row(&mut sides, weight.clone());
            per_visit[state].push((row, IBig::ONE));
            if form == Form::Rounded {
                let limit = add_row(&mut sides, IBig::ONE);
                for shift in [weight.clone(), -weight] {
                    let entries = [(state, shift.clone()), (row, shift), (limit, parts.clone())];
                    add_other(target_shift.clone(), entries.into());
                }
                add_other(IBig::ZERO, vec![(limit, IBig::ONE)]);
            }
        }
        let total_row = (region.total.clone()).map(|total| add_row(&mut sides, total));
        per_step.extend(total_row.map(|row| (row, IBig::ONE)));

        let mut costs = vec![Vec::new(); region.rows.moves.len()];
        let mut mean_rows = Vec::new();
        for mean in &region.means {
            let row = add_row(&mut sides, IBig::ZERO);
            mean_rows.push(row);
            if mean.relation.is_none() {
                continue;
            }
            for (entry, cost) in mean.costs.iter() {
                costs[*entry as usize].push((row, cost.clone()));
            }
            if mean.value.is_zero() {
                continue;
            }
            per_step.push((row, -&mean.value));
            if form == Form::Rounded {
                let limit = add_row(&mut sides, IBig::ZERO);
                per_step.push((limit, IBig::NEG_ONE));
                for shift in [mean.value.clone(), -&mean.value] {
                    add_other(IBig::ONE, vec![(row, shift), (limit, parts.clone())]);
                }
                add_other(IBig::ZERO, vec![(limit, IBig::ONE)]);
            }
        }

        if let Form::Per(state) = form {
            let scaled = sides.iter_mut().enumerate().filter(|at| !at.1.is_zero());
            let scaled = scaled.map(|(row, side)| (row, -std::mem::take(side)));
            add_other(IBig::ZERO, scaled.collect());
            let entries = state.map_or(&mut per_step, |state| &mut per_visit[state]);
            entries.push((add_row(&mut sides, IBig::ONE), IBig::ONE));
        }
        for entries in &mut per_visit[..region.given.timed] {
            entries.extend(per_step.iter().cloned());
        }
        Self {
            basis: Basis::new(sides),
            others,
            total_row,
            mean_rows,
            per_visit,
            costs,
        }
    }

    /// Whether the program has a solution, and the last prices.
    pub fn find_solution(
        &mut self,
        region: &Region,
        budget: &mut Budget,
    ) -> Result<(bool, Line), Stop> {
        let prices = self.minimise(region, Goal::Feasibility, budget)?;
        let prices = prices.expect("artificial variables are not negative");
        Ok((prices.value().is_zero(), prices))
    }

    /// The last prices; `None` if there is no lower bound.
    pub fn minimise(
        &mut self,
        region: &Region,
        goal: Goal,
        budget: &mut Budget,
    ) -> Result<Option<Line>, Stop> {
        let mut prices = self.basis.prices(|variable| goal.cost(variable));
        let is_feasible = !matches!(goal, Goal::Feasibility);
        loop {
            let is_done = match goal {
                Goal::Feasibility => prices.value().is_zero(),
                Goal::OthersBelowZero => *prices.value() < IBig::ZERO,
                Goal::Others | Goal::Moves(_) => false,
            };
            if is_done {
                return Ok(Some(prices));
            }
            let Some(best) = self.best_column(region, &prices, goal, budget)? else {
                return Ok(Some(prices));
            };
            if !self.basis.enter(best, &mut prices, is_feasible, budget)? {
                return Ok(None);
            }
        }
    }

    /// The column whose y·A most exceeds its cost, and by how much, if any does.
    pub fn best_column(
        &self,
        region: &Region,
        prices: &Line,
        goal: Goal,
        budget: &mut Budget,
    ) -> Result<Option<(Column<Variable>, IBig)>, Stop> {
        let words = 3 + bit_length(&prices.denominator) / 64;
        budget.spend(words * region.rows.moves.len())?;
        // Slacks come first: they are few, and keep the inverse sparse.
        let slacks = self.slacks(region);
        let gain_of = |column: &Column<Variable>| {
            prices.dot(&column.entries) - goal.cost(Some(&column.variable)) * &prices.denominator
        };
        let others = slacks.iter().chain(&self.others);
        let gains = others.map(|column| (column, gain_of(column)));
        if let Some((column, gain)) = gains.max_by(|a, b| a.1.cmp(&b.1))
            && gain > IBig::ZERO
        {
            return Ok(Some((column.clone(), gain)));
        }
        let (mut row, mut best) = (Row::default(), None);
        for state in region.rows.live_states() {
            let gain = self.price(region, state, prices, goal, &mut row);
            if gain > IBig::ZERO {
                let size = ratio(&gain, &(&region.rows.units[state] * &prices.denominator));
                if best.is_none_or(|(most, _)| size > most) {
                    best = Some((size, state));
                }
            }
        }
        Ok(best.map(|(_, state)| {
            self.price(region, state, prices, goal, &mut row);
            let used = row.choices.drain(..).filter(|one| !one.share.is_zero());
            let column = self.column(
                region,
                state,
                used.map(|one| (one.entry, one.share)).collect(),
            );
            let gain = gain_of(&column);
            (column, gain)
        }))
    }

    /// Finds a state's best row, and by how much its y·A exceeds its cost.
    pub fn price(
        &self,
        region: &Region,
        state: usize,
        prices: &Line,
        goal: Goal,
        row: &mut Row<IBig>,
    ) -> IBig {
        let gain = |entry: usize, to: usize| {
            let gain = &prices.by_row()[to] + prices.dot(&self.costs[entry]);
            match goal {
                Goal::Moves(costs) if !costs[entry].is_zero() => {
                    gain - &costs[entry] * &prices.denominator
                }
                _ => gain,
            }
        };
        region.rows.steepest(state, gain, row);
        row.gain() + prices.dot(&self.per_visit[state]) * &region.rows.units[state]
    }

    /// The column of so much flow on each of a state's moves.
    pub fn column(
        &self,
        region: &Region,
        state: usize,
        mut shares: Vec<(usize, IBig)>,
    ) -> Column<Variable> {
        if let [(_, share)] = &mut shares[..] {
            *share = IBig::ONE;
        }
        let visits: IBig = shares.iter().map(|(_, share)| share).sum();
        let scaled = |(row, value): &(usize, IBig), factor: &IBig| (*row, value * factor);
        let mut entries: Vec<_> = self.per_visit[state]
            .iter()
            .map(|at| scaled(at, &visits))
            .collect();
        for (entry, share) in &shares {
            entries.push((region.rows.moves.indices()[*entry] as usize, share.clone()));
            entries.extend(self.costs[*entry].iter().map(|at| scaled(at, share)));
        }
        Column {
            variable: Variable::Row(shares),
            entries,
        }
    }

    pub fn slacks(&self, region: &Region) -> Vec<Column<Variable>> {
        let slack = |(mean, &row): (&Limit, &usize)| {
            let sign = match mean.relation? {
                Relation::AtMost => 1,
                Relation::AtLeast => -1,
                Relation::Equal => return None,
            };
            Some(Column {
                variable: Variable::Other(IBig::ZERO),
                entries: vec![(row, &region.cost_unit * sign)],
            })
        };
        region
            .means
            .iter()
            .zip(&self.mean_rows)
            .filter_map(slack)
            .collect()
    }

    /// The flow of the basis.
    pub fn stream(&self, region: &Region) -> Stream {
        let (solution, unit) = self.basis.solution();
        let mut stream = Stream::zero(region);
        stream.scale = unit * &region.weight_unit;
        for (column, value) in solution {
            if let Variable::Row(shares) = &column.variable {
                for (entry, share) in shares {
                    stream.amounts[*entry] += share * &value;
                }
            }
        }
        stream
    }
}

impl Goal<'_> {
    /// Of a variable, or of an artificial one.
    pub fn cost(self, variable: Option<&Variable>) -> IBig {
        match (self, variable) {
            (Self::Feasibility, None) => IBig::ONE,
            (Self::Others | Self::OthersBelowZero, Some(Variable::Other(cost))) => cost.clone(),
            (Self::Moves(costs), Some(Variable::Row(shares))) => shares
                .iter()
                .map(|(entry, share)| &costs[*entry] * share)
                .sum(),
            _ => IBig::ZERO,
        }
    }
}

fn add_row(sides: &mut Vec<IBig>, side: IBig) -> usize {
    sides.push(side);
    sides.len() - 1
}
