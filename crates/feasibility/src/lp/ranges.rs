//! The ends of ranges by linear programming in floating point.
//!
//! An entry is a ratio of flows. On the cone M·x = τ·b it is linear once its state's π is fixed at 1
//! (Charnes and Cooper 1962), so one program serves every entry, and each end starts from the last.

use good_lp::{ProblemVariables, variable};
use maxchain_numerics::{Control, Stop};

use super::backend::{Backend, MICROLP_MOVES, Point, Program};
use super::general::General;
use super::programs::System;
use super::resumable::Resumable;
use crate::facts::region::Region;

/// The most by which an end may be off.
const TOLERANCE: f64 = 1e-9;
/// A witness speaks for a row only if its π is at least this, beside its size.
const LEAST_VISITS: f64 = 0.01;

/// Finds the ranges of a face's entries, one after another.
pub(crate) struct Ends<'a> {
    cone: &'a Cone,
    /// The simplex method's last basis, and the column that is fixed in it.
    warm: Option<(Resumable, usize)>,
    /// The least and greatest P of each move's column in the witnesses so far.
    seen: Vec<[f64; 2]>,
}

/// The cone over a face.
pub(crate) struct Cone {
    system: System,
    /// For each state, the column that is its π over its size.
    visits: Vec<usize>,
    sizes: Vec<f64>,
}

/// Minimise `sign` times the sum of the `terms`, as (column, factor), with x = 1 at `fixed`.
#[derive(Clone, Copy)]
struct Question {
    terms: [(usize, f64); 2],
    fixed: usize,
    sign: f64,
}

impl Cone {
    pub fn new(region: &Region) -> Self {
        let General {
            mut system,
            visits,
            sizes,
            ..
        } = General::new(region);
        let sides = system.sides.iter_mut().map(std::mem::take).enumerate();
        let terms: Vec<_> = sides
            .filter(|at| at.1 != 0.0)
            .map(|(line, x)| (line, -x))
            .collect();
        let scale = system.add_column(terms);
        Self {
            system,
            sizes,
            visits: visits.into_iter().map(|own| own.unwrap_or(scale)).collect(),
        }
    }

    pub fn ends(&self) -> Ends<'_> {
        Ends {
            cone: self,
            warm: None,
            seen: vec![[f64::INFINITY, f64::NEG_INFINITY]; self.system.moves.len()],
        }
    }

    /// The flow that one unit of a move's column stands for.
    fn scale_of(&self, column: usize) -> f64 {
        let (state, share) = self.system.moves[column].ends[0];
        share * self.sizes[state]
    }

    fn program(&self, cost: Option<Question>) -> Program {
        let mut problem = ProblemVariables::new();
        let variables = problem.add_vector(variable().min(0), self.system.columns);
        let lines = self.system.lines(&variables).into_iter();
        let fixed = cost.map(|one| (1 * variables[one.fixed]).eq(1));
        Program {
            problem,
            cost: cost.map_or(0.into(), |one| {
                one.terms
                    .iter()
                    .map(|term| one.sign * term.1 * variables[term.0])
                    .sum()
            }),
            constraints: lines.map(|line| line.eq(0)).chain(fixed).collect(),
            variables,
        }
    }

    /// The P that the question asks for, if `point` holds a witness and a dual bound that agree.
    ///
    /// For any solution x*, the cost is the bound plus Σ reduced cost·x*. So the error is the gap,
    /// and what either side misses its constraints by, weighed by the size of the other.
    fn confirm(&self, question: Question, point: &Point, share: f64) -> Option<f64> {
        let (x, y) = (&point.values, &point.multipliers);
        let mut misses = vec![0.0; self.system.sides.len()];
        let mut reduced = vec![0.0; self.system.columns];
        question
            .terms
            .iter()
            .for_each(|term| reduced[term.0] += question.sign * term.1);
        for (column, line, coefficient) in self.system.entries() {
            misses[line] += coefficient * x[column].max(0.0);
            reduced[column] += coefficient * y[line];
        }
        let bound = std::mem::take(&mut reduced[question.fixed]);
        let primal = misses.iter().zip(y).map(|(miss, y)| (miss * y).abs());
        let dual = reduced
            .iter()
            .zip(x)
            .map(|(cost, x)| (-cost).max(0.0) * x.max(1.0));
        let value = question
            .terms
            .iter()
            .map(|term| term.1 * x[term.0].max(0.0))
            .sum::<f64>()
            / x[question.fixed];
        let error = (question.sign * value - bound).abs() + primal.chain(dual).sum::<f64>();
        let is_witness = misses.iter().all(|miss| miss.abs() <= TOLERANCE);
        (is_witness && error * share <= TOLERANCE).then_some(value * share)
    }
}

impl Ends<'_> {
    /// The least and greatest P of an open move, whose flow is averaged with its twin's. `outer` is
    /// what its row's bounds allow: an end that an earlier witness reaches needs no program.
    pub fn range(
        &mut self,
        pair: [usize; 2],
        outer: [f64; 2],
        control: &Control,
    ) -> Result<[f64; 2], Stop> {
        let moves = &self.cone.system.moves;
        let columns = pair.map(|entry| moves.partition_point(|step| step.entry < entry));
        // A twin may be scaled by another state's size.
        let scales =
            [0, 1].map(|at| self.cone.scale_of(columns[at]) / self.cone.scale_of(columns[0]));
        let (state, share) = moves[columns[0]].ends[0];
        let mut end = |end: usize| {
            if pair[0] == pair[1]
                && (self.seen[columns[0]][end] - outer[end]).abs() <= TOLERANCE / 100.0
            {
                return Ok(outer[end]);
            }
            let question = Question {
                terms: [0, 1].map(|at| (columns[at], scales[at] / 2.0)),
                fixed: self.cone.visits[state],
                sign: [1.0, -1.0][end],
            };
            let by_simplex = self.by_simplex(question, control);
            control.check()?;
            if let Some(point) = by_simplex
                && let Some(end) = self.cone.confirm(question, &point, share)
            {
                self.note(&point.values);
                return Ok(end);
            }
            let point = Backend::Clarabel.solve(self.cone.program(Some(question)), control)?;
            self.cone.confirm(question, &point, share).ok_or_else(|| {
                Stop::Stalled("a range could not be found to nine places in floating point".into())
            })
        };
        Ok([end(0)?, end(1)?])
    }

    fn note(&mut self, witness: &[f64]) {
        for ((step, x), seen) in self
            .cone
            .system
            .moves
            .iter()
            .zip(witness)
            .zip(&mut self.seen)
        {
            let (state, share) = step.ends[0];
            let visits = witness[self.cone.visits[state]];
            if visits >= LEAST_VISITS {
                let value = share * x / visits;
                *seen = [seen[0].min(value), seen[1].max(value)];
            }
        }
    }

    fn by_simplex(&mut self, question: Question, control: &Control) -> Option<Point> {
        let Question {
            terms: [first, second],
            fixed,
            sign,
        } = question;
        let basis = match self.warm.take() {
            Some((basis, before)) if before == fixed => basis,
            Some((basis, before)) => basis
                .fix(before, None, control)
                .ok()?
                .fix(fixed, Some(1.0), control)
                .ok()?,
            None if self.cone.system.moves.len() <= MICROLP_MOVES => {
                let basis = Resumable::solve(self.cone.program(None), control).ok()?;
                basis.fix(fixed, Some(1.0), control).ok()?
            }
            None => return None,
        };
        let is_alone = first.0 == second.0;
        let terms = if is_alone {
            vec![(first.0, 1.0)]
        } else {
            vec![first, second]
        };
        let with_costs = |basis, sign: f64| {
            let set = |basis: Resumable, term: &(usize, f64)| {
                basis.set_cost(term.0, sign * term.1, control).ok()
            };
            terms.iter().try_fold(basis, set)
        };
        let basis = with_costs(basis, sign)?;
        let point = basis.point();
        self.warm = with_costs(basis, 0.0).map(|basis| (basis, fixed));
        Some(point)
    }
}
