//! The two linear programs, scaled so that no coefficient exceeds 1.
//!
//! A move's variable is x = J(d, e) / min(π̂(d), π̂(e)), and each sum is divided by its weight, so
//! the constraints read M·x = 1 with one line for each row and column of positive weight.
//!
//! | Program | Minimise | Subject to |
//! | --- | --- | --- |
//! | primal | Σ slack | M·x + slack = 1, x ≥ 0, slack ≥ 0 |
//! | Farkas | Σ y, which is (15) | Mᵗy ≥ 0, which is (17), and y ≥ −1 |
//!
//! Here y = (u, π̂·v). Both always have an optimum, which is 0 exactly when the problem is feasible.

use good_lp::{Expression, ProblemVariables, variable};
use maxchain_model::Transport;
use maxchain_numerics::exact::{IBig, ratio};
use maxchain_numerics::{Control, Stop};

use super::backend::{Backend, Program};

/// A solver's approximate answer to both programs.
pub(super) struct Answer {
    /// The usable moves, in entry order.
    pub moves: Vec<Move>,
    /// The x of each.
    pub x: Vec<f64>,
    /// The y of each row, then of each column.
    pub y: Vec<f64>,
}

/// A move between states of positive weight: one column of M.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub entry: usize,
    /// The line and coefficient of its row, then of its column. The first makes x into P̂(d, e).
    pub ends: [(usize, f64); 2],
}

/// The matrix M.
pub(super) struct Constraints {
    moves: Vec<Move>,
    /// The right side: 1, or 0 for a state of weight 0, whose line is empty.
    sums: Vec<f64>,
}

impl Constraints {
    pub fn new(transport: &Transport) -> Self {
        let weights: Vec<IBig> = [transport.supply(), transport.demand()]
            .into_iter()
            .flat_map(|side| side.exact().times(&IBig::ONE))
            .collect();
        let rows = transport.moves().rows();
        let usable = |(entry, (row, col))| {
            let lines = [row as usize, rows + col as usize];
            let least = (&weights[lines[0]]).min(&weights[lines[1]]);
            (!least.is_zero()).then(|| Move {
                entry,
                ends: lines.map(|line| (line, ratio(least, &weights[line]))),
            })
        };
        let moves = transport.moves().pairs().enumerate();
        Self {
            moves: moves.filter_map(usable).collect(),
            sums: weights.iter().map(|sum| (!sum.is_zero()).into()).collect(),
        }
    }

    pub fn solve_primal(&self, backend: Backend, control: &Control) -> Result<Answer, Stop> {
        let mut problem = ProblemVariables::new();
        let variables = problem.add_vector(variable().min(0), self.moves.len() + self.sums.len());
        let (x, slack) = variables.split_at(self.moves.len());
        let mut lines: Vec<Expression> = slack.iter().map(|&slack| slack.into()).collect();
        for (step, &x) in self.moves.iter().zip(x) {
            for (line, coefficient) in step.ends {
                lines[line].add_mul(coefficient, x);
            }
        }
        let constraints = lines.into_iter().zip(&self.sums);
        let program = Program {
            problem,
            cost: slack.iter().sum(),
            constraints: constraints.map(|(line, &sum)| line.eq(sum)).collect(),
            variables,
        };
        let point = backend.solve(program, control)?;
        Ok(self.answer(point.values, point.multipliers))
    }

    pub fn solve_farkas(&self, backend: Backend, control: &Control) -> Result<Answer, Stop> {
        let mut problem = ProblemVariables::new();
        let y = problem.add_vector(variable().min(-1), self.sums.len());
        let not_negative = |step: &Move| {
            let [row, col] = step.ends.map(|(line, coefficient)| coefficient * y[line]);
            (-row - col).leq(0)
        };
        // Any positive cost pins the y of an empty line.
        let program = Program {
            problem,
            cost: y.iter().sum(),
            constraints: self.moves.iter().map(not_negative).collect(),
            variables: y,
        };
        let point = backend.solve(program, control)?;
        Ok(self.answer(point.multipliers, point.values))
    }

    fn answer(&self, mut x: Vec<f64>, y: Vec<f64>) -> Answer {
        x.truncate(self.moves.len());
        Answer {
            moves: self.moves.clone(),
            x,
            y: y.iter().zip(&self.sums).map(|(y, sum)| y * sum).collect(),
        }
    }
}
