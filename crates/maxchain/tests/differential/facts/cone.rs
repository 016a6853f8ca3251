//! Linear programs over a cone, in rationals, by the simplex method with Bland's rule (1977).

use dashu_ratio::RBig;

pub type Linear = Vec<RBig>;

/// The x ≥ 0 on which some lines are 0, and others at most 0.
#[derive(Clone, Default)]
pub struct Cone {
    pub equal: Vec<Linear>,
    pub at_most: Vec<Linear>,
}

/// Equations, each solved for one column. The last column is the right-hand side.
#[derive(Default)]
struct Tableau {
    rows: Vec<Linear>,
    basis: Vec<usize>,
}

impl Cone {
    /// A point, followed by its slack in each inequality, that is positive wherever any point is.
    pub fn interior(&self, variables: usize) -> Linear {
        let mut tableau = self.cut_by(&vec![RBig::ONE; variables]);
        let mut sum = vec![RBig::ZERO; variables + self.at_most.len()];
        loop {
            let goal: Linear = sum.iter().map(|x| u8::from(x.is_zero()).into()).collect();
            let vertex = tableau.maximise(&goal);
            if dot(&goal, &vertex).is_zero() {
                return sum;
            }
            add(&mut sum, &RBig::ONE, &vertex);
        }
    }

    /// The greatest value of `goal` where `size` is at most 1.
    pub fn greatest(&self, goal: &Linear, size: &Linear) -> RBig {
        dot(goal, &self.cut_by(size).maximise(goal))
    }

    /// A basis of the directions that keep every equation, and move only the `open` columns.
    pub fn directions(&self, variables: usize, open: &[usize]) -> Vec<Linear> {
        let kept = |row: Linear| open.iter().map(|&col| row[col].clone()).collect();
        let tableau = Tableau::of(self.equations(variables).map(kept));
        let free = (0..open.len()).filter(|col| !tableau.basis.contains(col));
        free.map(|col| {
            let mut direction = vec![RBig::ZERO; open.len()];
            direction[col] = RBig::ONE;
            for (row, &basic) in tableau.rows.iter().zip(&tableau.basis) {
                direction[basic] = -&row[col];
            }
            direction
        })
        .collect()
    }

    /// With a slack for each inequality, one more for a cut, and the right-hand side.
    fn equations(&self, variables: usize) -> impl Iterator<Item = Linear> {
        let lines = self.at_most.iter().chain(&self.equal).enumerate();
        lines.map(move |(index, line)| {
            let mut row = line.clone();
            row.resize(variables + self.at_most.len() + 2, RBig::ZERO);
            if index < self.at_most.len() {
                row[variables + index] = RBig::ONE;
            }
            row
        })
    }

    /// The part where `size` is at most 1. It starts at the apex, so it needs no first phase.
    fn cut_by(&self, size: &Linear) -> Tableau {
        let (mut tableau, mut cut) = (Tableau::of(self.equations(size.len())), size.clone());
        let slack = size.len() + self.at_most.len();
        cut.resize(slack, RBig::ZERO);
        cut.extend([RBig::ONE, RBig::ONE]);
        tableau.rows.push(tableau.reduced(cut));
        tableau.basis.push(slack);
        tableau
    }
}

impl Tableau {
    /// Of equations whose right-hand sides are 0. Those that the others imply are dropped.
    fn of(equations: impl Iterator<Item = Linear>) -> Self {
        let mut tableau = Self::default();
        for row in equations {
            let row = tableau.reduced(row);
            if let Some(col) = row.iter().rposition(|x| !x.is_zero()) {
                tableau.rows.push(row);
                tableau.basis.push(col);
                tableau.pivot(tableau.rows.len() - 1, col);
            }
        }
        tableau
    }

    fn reduced(&self, mut line: Linear) -> Linear {
        for (row, &col) in self.rows.iter().zip(&self.basis) {
            let factor = -&line[col];
            add(&mut line, &factor, row);
        }
        line
    }

    fn pivot(&mut self, at: usize, col: usize) {
        let row = &self.rows[at];
        let pivot: Linear = row.iter().map(|x| x / &row[col]).collect();
        for row in &mut self.rows {
            let factor = -&row[col];
            add(row, &factor, &pivot);
        }
        (self.rows[at], self.basis[at]) = (pivot, col);
    }

    fn maximise(&mut self, goal: &Linear) -> Linear {
        let (side, mut gains) = (self.rows[0].len() - 1, goal.clone());
        gains.resize(side + 1, RBig::ZERO);
        loop {
            gains = self.reduced(gains);
            let Some(col) = gains[..side].iter().position(|gain| *gain > RBig::ZERO) else {
                break;
            };
            let rows = &self.rows;
            let blocking = (0..rows.len()).filter(|&at| rows[at][col] > RBig::ZERO);
            let first =
                blocking.min_by_key(|&at| (&rows[at][side] / &rows[at][col], self.basis[at]));
            self.pivot(first.expect("the cut bounds every goal"), col);
        }
        let mut vertex = vec![RBig::ZERO; side];
        for (row, &col) in self.rows.iter().zip(&self.basis) {
            vertex[col] = row[side].clone();
        }
        vertex
    }
}

/// Adds `factor` times `other` to `line`.
pub fn add(line: &mut [RBig], factor: &RBig, other: &[RBig]) {
    for (x, y) in line.iter_mut().zip(other) {
        if !factor.is_zero() && !y.is_zero() {
            *x += factor * y;
        }
    }
}

pub fn dot(a: &[RBig], b: &[RBig]) -> RBig {
    a.iter().zip(b).fold(RBig::ZERO, |sum, (a, b)| sum + a * b)
}

pub fn sum<'a>(terms: impl IntoIterator<Item = &'a RBig>) -> RBig {
    terms.into_iter().fold(RBig::ZERO, |sum, term| sum + term)
}
