//! The two linear programs on a system M·x = b, x ≥ 0, with b ≥ 0 and no coefficient above 1.
//!
//! A move's variable is x = J(d, e) / min(π̂(d), π̂(e)), and each sum is divided by its weight. So a
//! transport problem reads M·x = 1, with one line for each row and column of positive weight.
//! General constraints add lines and variables to these.
//!
//! | Program | Minimise | Subject to |
//! | --- | --- | --- |
//! | primal | Σ \|slack\| | M·x + slack = b, x ≥ 0, and slack ≥ 0 where b > 0 |
//! | Farkas | bᵗy, which is (15) | Mᵗy ≥ 0, which is (17), y ≥ −1, and y ≤ 1 where b = 0 |
//!
//! Here y = (u, π̂·v). Both always have an optimum, which is 0 exactly when the problem is feasible.

use good_lp::{Expression, ProblemVariables, Variable, variable};
use maxchain_model::Transport;
use maxchain_numerics::exact::{IBig, ratio};
use maxchain_numerics::{Control, Pattern, Stop};

use super::backend::{Backend, Program};

/// A solver's approximate answer to both programs.
pub(super) struct Answer {
    /// The x of each column, moves first.
    pub x: Vec<f64>,
    /// The y of each line: the rows, the columns, then any others.
    pub y: Vec<f64>,
}

/// A move between states of positive weight: one column of M.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub entry: usize,
    /// The line and coefficient of its row, then of its column. The first makes x into P̂(d, e).
    pub ends: [(usize, f64); 2],
}

/// M and b.
#[derive(Clone)]
pub(super) struct System {
    /// The first columns, in entry order.
    pub moves: Vec<Move>,
    pub columns: usize,
    /// The (column, line, coefficient) of M's other entries.
    pub terms: Vec<(usize, usize, f64)>,
    pub sides: Vec<f64>,
}

impl System {
    pub fn of_transport(transport: &Transport) -> Self {
        let sides = [transport.supply(), transport.demand()];
        let weights = sides.map(|side| side.exact().times(&IBig::ONE)).concat();
        Self::new(transport.moves(), &weights, |_| true)
    }

    /// The transport problem with the `weights` of the rows and then the columns.
    pub fn new(moves: &Pattern, weights: &[IBig], is_usable: impl Fn(usize) -> bool) -> Self {
        let usable = |(entry, (row, col))| {
            let lines = [row as usize, moves.rows() + col as usize];
            let least = (&weights[lines[0]]).min(&weights[lines[1]]);
            (is_usable(entry) && !least.is_zero()).then(|| Move {
                entry,
                ends: lines.map(|line| (line, ratio(least, &weights[line]))),
            })
        };
        let moves: Vec<Move> = moves.pairs().enumerate().filter_map(usable).collect();
        Self {
            columns: moves.len(),
            moves,
            terms: Vec::new(),
            sides: weights.iter().map(|sum| (!sum.is_zero()).into()).collect(),
        }
    }

    pub fn add_column(&mut self, terms: impl IntoIterator<Item = (usize, f64)>) -> usize {
        let column = self.columns;
        (self.terms).extend(terms.into_iter().map(|(line, x)| (column, line, x)));
        self.columns += 1;
        column
    }

    /// Adds Σ coefficient·x = `side`, scaled so that its greatest number is 1. Returns the divisor.
    pub fn add_line(&mut self, terms: &[(usize, f64)], side: f64) -> f64 {
        let sizes = terms.iter().map(|term| term.1.abs());
        let (line, size) = (self.sides.len(), sizes.fold(f64::MIN_POSITIVE, f64::max));
        let size = size.max(side);
        (self.terms).extend(terms.iter().map(|&(column, x)| (column, line, x / size)));
        self.sides.push(side / size);
        size
    }

    /// The (column, line, coefficient) of all of M's entries.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let moves = self.moves.iter().enumerate();
        let ends = moves.flat_map(|(column, step)| step.ends.map(|(line, x)| (column, line, x)));
        ends.chain(self.terms.iter().copied())
    }

    /// M·x.
    pub fn lines(&self, x: &[Variable]) -> Vec<Expression> {
        let mut lines = vec![Expression::default(); self.sides.len()];
        for (column, line, coefficient) in self.entries() {
            lines[line].add_mul(coefficient, x[column]);
        }
        lines
    }

    pub fn solve_primal(&self, backend: Backend, control: &Control) -> Result<Answer, Stop> {
        let mut problem = ProblemVariables::new();
        let mut variables = problem.add_vector(variable().min(0), self.columns);
        let mut lines = self.lines(&variables);
        for (line, &side) in lines.iter_mut().zip(&self.sides) {
            for sign in [1, -1].into_iter().take(if side > 0.0 { 1 } else { 2 }) {
                let slack = problem.add(variable().min(0));
                line.add_mul(sign, slack);
                variables.push(slack);
            }
        }
        let constraints = lines.into_iter().zip(&self.sides);
        let program = Program {
            problem,
            cost: variables[self.columns..].iter().sum(),
            constraints: constraints.map(|(line, &side)| line.eq(side)).collect(),
            variables,
        };
        let point = backend.solve(program, control)?;
        Ok(Answer {
            x: point.values,
            y: point.multipliers,
        })
    }

    pub fn solve_farkas(&self, backend: Backend, control: &Control) -> Result<Answer, Stop> {
        let mut problem = ProblemVariables::new();
        let most = |side: f64| if side > 0.0 { f64::INFINITY } else { 1.0 };
        let bounded = |&side| problem.add(variable().min(-1).max(most(side)));
        let y: Vec<Variable> = self.sides.iter().map(bounded).collect();
        let mut negated = vec![Expression::default(); self.columns];
        for (column, line, coefficient) in self.entries() {
            negated[column].add_mul(-coefficient, y[line]);
        }
        let program = Program {
            problem,
            cost: y.iter().zip(&self.sides).map(|(&y, &side)| side * y).sum(),
            constraints: negated.into_iter().map(|line| line.leq(0)).collect(),
            variables: y,
        };
        let point = backend.solve(program, control)?;
        Ok(Answer {
            x: point.multipliers,
            y: point.values,
        })
    }

    /// The P̂ that `x` stands for on each of so many `moves`, with values up to `dust` cleared.
    pub fn shares(&self, moves: usize, x: &[f64], dust: f64) -> Vec<f64> {
        let mut shares = vec![0.0; moves];
        for (step, &x) in self.moves.iter().zip(x).filter(|at| *at.1 > dust) {
            shares[step.entry] = step.ends[0].1 * x;
        }
        shares
    }
}
