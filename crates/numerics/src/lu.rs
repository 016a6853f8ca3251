//! Sparse LU with threshold pivoting, in any [`Real`] (Gilbert and Peierls, 1988).

use crate::elimination::Elimination;
use crate::real::Real;
use crate::{Control, NONE, Pattern, Stop};

/// The diagonal stays the pivot, which keeps the fill that the order promises, while it is at least
/// this share of its row's greatest entry.
const PIVOT_THRESHOLD: f64 = 0.01;

/// Lists of (index, value): the rows or the columns of a sparse matrix. An index may repeat.
#[derive(Clone, Debug)]
pub struct Lines<T> {
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy> Lines<T> {
    /// No line yet, and room for so many entries.
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            starts: vec![0],
            indices: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        }
    }

    /// Adds an entry to the line that is open.
    #[inline]
    pub fn push(&mut self, index: usize, value: T) {
        self.indices.push(index as u32);
        self.values.push(value);
    }

    /// Closes the open line, and opens the next.
    #[inline]
    pub fn end_line(&mut self) {
        self.starts.push(self.indices.len());
    }

    /// The number of closed lines.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of entries.
    pub fn entries(&self) -> usize {
        self.indices.len()
    }

    /// The (index, value) of one line.
    #[inline]
    pub fn line(&self, line: usize) -> impl Iterator<Item = (usize, T)> + Clone + '_ {
        let range = self.starts[line]..self.starts[line + 1];
        let indices = self.indices[range.clone()]
            .iter()
            .map(|&index| index as usize);
        indices.zip(self.values[range].iter().copied())
    }

    /// The same lines with each value converted.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Lines<U> {
        Lines {
            starts: self.starts,
            indices: self.indices,
            values: self.values.into_iter().map(convert).collect(),
        }
    }

    fn indices(&self, line: usize) -> &[u32] {
        &self.indices[self.starts[line]..self.starts[line + 1]]
    }
}

/// An order for [`Lu`], unless elimination would take more than about `most_work` updates.
pub fn fill_reducing_order<T: Copy>(rows: &Lines<T>, most_work: f64) -> Option<Vec<u32>> {
    let size = rows.count();
    let entries = (0..size).flat_map(|row| {
        rows.indices(row)
            .iter()
            .map(move |&column| (row as u32, column))
    });
    let plan = Elimination::plan(&Pattern::from_pairs(size, size, entries), most_work)?;
    Some(plan.order().to_vec())
}

/// The factors of a square matrix, found row by row with pivoting among the columns.
pub struct Lu<T> {
    order: Vec<u32>,
    /// For each step, the multiples of earlier steps' rows that were taken from its row.
    lower: Lines<T>,
    /// What was left of that row, by column, without its pivot.
    upper: Lines<T>,
    /// Each step's pivot column, and the reciprocal of its pivot.
    pivots: Vec<(u32, T)>,
}

impl<T: Real> Lu<T> {
    /// Eliminates the `rows` in the given `order`. `None` if the matrix is singular, or if that takes
    /// more than `most_work` updates.
    pub fn new(
        rows: &Lines<T>,
        order: &[u32],
        most_work: f64,
        control: &Control,
    ) -> Result<Option<Self>, Stop> {
        let (n, zero) = (order.len(), T::default());
        let mut lu = Self {
            order: order.to_vec(),
            lower: Lines::with_capacity(2 * rows.entries()),
            upper: Lines::with_capacity(2 * rows.entries()),
            pivots: Vec::with_capacity(n),
        };
        let (mut step_of, mut seen_at, mut work) = (vec![NONE; n], vec![NONE; n], vec![zero; n]);
        // The earlier steps that reach the current row, and its columns that have no pivot yet.
        let (mut earlier, mut open) = (Vec::new(), Vec::new());
        // A pivot in a dense column fills every later row, so it is worth half of the digits to avoid one.
        let handicap = T::narrow(T::root(T::roundoff().into()));
        let mut counts = vec![0; n];
        rows.indices
            .iter()
            .for_each(|&column| counts[column as usize] += 1);
        let (mut done, mut watched) = (0usize, 0);
        for (step, &row) in (0u32..).zip(order) {
            let (mut columns, mut searched) = (rows.indices(row as usize), 0);
            loop {
                for &column in columns {
                    if std::mem::replace(&mut seen_at[column as usize], step) == step {
                        continue;
                    }
                    match step_of[column as usize] {
                        NONE => open.push(column),
                        before => earlier.push(before),
                    }
                }
                let Some(&before) = earlier.get(searched) else {
                    break;
                };
                (columns, searched) = (lu.upper.indices(before as usize), searched + 1);
            }
            rows.line(row as usize)
                .for_each(|(column, value)| work[column] = work[column] + value);
            earlier.sort_unstable();
            for before in earlier.drain(..).map(|before| before as usize) {
                let (column, reciprocal) = lu.pivots[before];
                let factor = std::mem::take(&mut work[column as usize]) * reciprocal;
                lu.lower.push(before, factor);
                lu.upper
                    .line(before)
                    .for_each(|(column, value)| work[column] = work[column] - factor * value);
                done += lu.upper.indices(before).len();
            }
            let size = |column: u32| match work[column as usize].magnitude() {
                size if counts[column as usize] > 10 * n.isqrt() => size * handicap,
                size => size,
            };
            let larger = |best: u32, other: u32| {
                if size(other) > size(best) {
                    other
                } else {
                    best
                }
            };
            let Some(mut pivot) = open
                .iter()
                .copied()
                .reduce(larger)
                .filter(|&best| size(best) > zero)
            else {
                return Ok(None);
            };
            if step_of[row as usize] == NONE && size(row) >= size(pivot) * PIVOT_THRESHOLD.into() {
                pivot = row;
            }
            step_of[pivot as usize] = step;
            lu.pivots.push((
                pivot,
                T::from(1.0) / std::mem::take(&mut work[pivot as usize]),
            ));
            for column in open.drain(..).filter(|&column| column != pivot) {
                lu.upper
                    .push(column as usize, std::mem::take(&mut work[column as usize]));
            }
            lu.lower.end_line();
            lu.upper.end_line();
            if done as f64 > most_work {
                return Ok(None);
            }
            if done > watched + (1 << 18) {
                watched = done;
                control.check()?;
            }
        }
        Ok(Some(lu))
    }

    /// The x for which the matrix times x is `rhs`.
    pub fn solve(&self, rhs: &[T]) -> Vec<T> {
        let mut reduced: Vec<T> = Vec::with_capacity(rhs.len());
        for (step, &row) in self.order.iter().enumerate() {
            let taken: T = self
                .lower
                .line(step)
                .map(|(before, factor)| factor * reduced[before])
                .sum();
            reduced.push(rhs[row as usize] - taken);
        }
        let mut x = vec![T::default(); rhs.len()];
        for (step, &(column, reciprocal)) in self.pivots.iter().enumerate().rev() {
            let known: T = self
                .upper
                .line(step)
                .map(|(column, value)| value * x[column])
                .sum();
            x[column as usize] = (reduced[step] - known) * reciprocal;
        }
        x
    }
}

#[test]
fn a_zero_diagonal_is_pivoted_round_and_a_singular_matrix_is_refused() {
    let factor = |matrix: [[f64; 3]; 3]| {
        let mut rows = Lines::with_capacity(9);
        for row in matrix {
            row.into_iter()
                .enumerate()
                .filter(|entry| entry.1 != 0.0)
                .for_each(|(at, value)| rows.push(at, value));
            rows.end_line();
        }
        Lu::new(&rows, &[2, 0, 1], 1e3, &Control::default()).unwrap()
    };
    let lu = factor([[0.0, 2.0, 1.0], [1.0, 0.0, 4.0], [2.0, 1.0, 0.0]]).unwrap();
    let x = lu.solve(&[7.0, 13.0, 4.0]);
    assert!(
        x.iter()
            .zip([1.0, 2.0, 3.0])
            .all(|(x, right)| (x - right).abs() < 1e-14)
    );
    assert!(factor([[1.0, 2.0, 0.0], [2.0, 4.0, 0.0], [0.0, 0.0, 1.0]]).is_none());
}
