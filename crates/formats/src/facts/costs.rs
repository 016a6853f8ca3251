//! Costs by move or by state.

use std::path::Path;

use maxchain_model::{Number, Problem, Relation};

use super::{Moves, moves, states};
use crate::Result;
use crate::columns::names_states;
use crate::error::shown;
use crate::label::find;
use crate::number::Signed;
use crate::source::Source;
use crate::table::{Row, Table, Top, is_number, truth_value};
use crate::weights::label_column;

/// Named costs. Whatever is not listed costs 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Costs {
    /// What the file's rows are about.
    pub places: CostPlaces,
    /// The name of each cost, and its value at each of the `places`.
    pub columns: Vec<(String, Vec<Number>)>,
}

/// Where costs are paid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CostPlaces {
    /// On these moves, as (from, to).
    Moves(Vec<(u32, u32)>),
    /// On leaving these states, which are among the rows of the graph.
    States(Vec<u32>),
}

impl Costs {
    /// Gives each cost to `problem` under its name, for a mean to limit.
    pub fn add_to(
        self,
        mut problem: Problem,
    ) -> std::result::Result<Problem, maxchain_model::Error> {
        for (name, values) in self.columns {
            problem = match &self.places {
                CostPlaces::States(states) => {
                    problem.state_costs(&name, states.iter().copied().zip(values))?
                }
                CostPlaces::Moves(moves) => {
                    let costs = moves.iter().zip(values);
                    problem.move_costs(&name, costs.map(|(&(from, to), cost)| (from, to, cost)))?
                }
            };
        }
        Ok(problem)
    }
}

/// Reads a limit on a mean cost: `NAME<=V`, `NAME=V` or `NAME>=V`.
pub fn parse_mean(text: &str) -> Option<(String, Relation, Number)> {
    let (head, value) = text.rsplit_once('=')?;
    let name = head.strip_suffix(['<', '>', '=']).unwrap_or(head);
    let relation = text[name.len()..=head.len()].parse().ok()?;
    Some((name.trim().into(), relation, crate::parse_number(value)?))
}

/// Reads `from,to,NAME…` or `state,NAME…` rows. A cost may be negative, and an empty cell is 0.
pub fn read_costs(path: &Path, moves: &Moves) -> Result<Costs> {
    let source = Source::read(path)?;
    let table = moves.table(&source)?;
    let top = moves.top(&table)?;
    if top.header.is_none() {
        let cause = "costs need a header that names them, such as from,to,minutes or state,minutes";
        return Err(table.error(top.line(), cause));
    }
    let ends = moves::ends_by_name(&table, &top)?;
    let has_two_ends = top.rows.iter().all(|row| {
        let [from, to] =
            [(moves.from, 0), (moves.to, 1)].map(|(labels, at)| find(labels, &row.label(at)));
        from.zip(to)
            .is_some_and(|(from, to)| (moves.is_allowed)(from, to))
    });
    if ends.is_none() && top.width() > 2 && has_two_ends && !names_states(top.name(0)) {
        let cause = "the costs may be by move or by state; head the first columns \"from\" and \"to\", or the first \"state\"";
        return Err(table.error(top.line(), cause));
    }
    let keys = match ends {
        Some(ends) => ends.to_vec(),
        None => vec![label_column(&table, &top, moves.from)?],
    };
    let places = cost_columns(&table, &top, &keys)?;
    let mut columns = Vec::from_iter(
        places
            .iter()
            .map(|&at| (top.name(at).to_owned(), Vec::new())),
    );
    let mut read = |row: &Row| {
        places
            .iter()
            .zip(&mut columns)
            .try_for_each(|(&place, (name, values))| {
                let text = row.get(place);
                let cost = match text {
                    "" => Ok(Signed(0.into())),
                    _ => table.amount(truth_value(text).unwrap_or(text)),
                };
                let Signed(cost) = cost.and_then(|cost| finite(cost, text)).map_err(|cause| {
                    table.error(row.line, format!("bad cost {}: {cause}", shown(name)))
                })?;
                values.push(cost);
                Ok(())
            })
    };
    let places = match ends {
        Some(ends) => CostPlaces::Moves(moves.each(&table, &top, ends, &mut read)?),
        None => CostPlaces::States(states::each(&table, &top, keys[0], moves.from, &mut read)?),
    };
    Ok(Costs { places, columns })
}

/// Refuses a number that is too large for an `f64`, in which the solvers work.
fn finite(cost: Signed<Number>, text: &str) -> std::result::Result<Signed<Number>, String> {
    let may_overflow = text.len() > 300 || text.contains(['e', 'E', 'd', 'D']);
    match may_overflow && !text.parse().unwrap_or_else(|_| cost.0.to_f64()).is_finite() {
        true => Err(format!("{} is outside the range of f64", shown(text))),
        false => Ok(cost),
    }
}

/// The named columns beside the `keys`, other than those of words.
fn cost_columns(table: &Table, top: &Top, keys: &[usize]) -> Result<Vec<usize>> {
    let mut places = Vec::new();
    for place in (0..top.width()).filter(|place| !keys.contains(place)) {
        let name = top.name(place);
        let is_cost = |text: &str| is_number(text) || truth_value(text).is_some();
        let has_only_words =
            !top.column(place).any(is_cost) && !top.column(place).all(str::is_empty);
        if name.is_empty() {
            if place > keys[0] && top.has_numbers(place) {
                return Err(table.error(top.line(), format!("column {} has no name", place + 1)));
            }
        } else if has_only_words && top.width() > keys.len() + 1 {
            table.warn(
                top.line(),
                format!("the column {} holds no costs, and is skipped", shown(name)),
            );
        } else if places.iter().any(|&other| top.name(other) == name) {
            return Err(table.error(
                top.line(),
                format!("the column {} comes twice", shown(name)),
            ));
        } else {
            places.push(place);
        }
    }
    match places.is_empty() {
        true => Err(table.error(top.line(), "there is no column of costs")),
        false => Ok(places),
    }
}
