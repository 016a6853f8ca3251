//! The textbook formulas, in 600 digits.

use maxchain_model::Chain;
use maxchain_numerics::{Field, LongFloat};

pub type Long = LongFloat<32>;
pub type Matrix = Vec<Vec<Long>>;

pub fn long(value: f64) -> Long {
    value.into()
}

/// The chain with its rows scaled to sum to 1.
pub fn matrix(chain: &Chain) -> Matrix {
    let row = |from: usize| {
        let entry = |to: usize| {
            let term = chain.rank_one();
            let shared = term.map(|term| long(term.left[from]) * long(term.right[to]));
            long(chain.sparse_part().get(from, to)) + shared.unwrap_or_default()
        };
        let row: Vec<Long> = (0..chain.states()).map(entry).collect();
        let total: Long = row.iter().copied().sum();
        let share = |&entry: &Long| {
            if entry > long(0.0) {
                entry / total
            } else {
                entry
            }
        };
        row.iter().map(share).collect()
    };
    (0..chain.states()).map(row).collect()
}

/// Which states each reaches, itself included, without moving on from one that is `barred`.
pub fn closure(chain: &Matrix, barred: &[usize]) -> Vec<Vec<bool>> {
    let n = chain.len();
    let moves = |a, b: usize| a == b || !barred.contains(&a) && chain[a][b] > long(0.0);
    let row = |a| (0..n).map(|b| moves(a, b)).collect();
    let mut reaches: Vec<Vec<bool>> = (0..n).map(row).collect();
    for via in 0..n {
        let onward = reaches[via].clone();
        for row in reaches.iter_mut().filter(|row| row[via]) {
            row.iter_mut()
                .zip(&onward)
                .for_each(|(own, more)| *own |= more);
        }
    }
    reaches
}

/// The x with `matrix`·x = each of `sides`, by Gauss–Jordan elimination with pivoting.
pub fn solve(mut matrix: Matrix, sides: &[Vec<Long>]) -> Matrix {
    let n = matrix.len();
    for (place, row) in matrix.iter_mut().enumerate() {
        row.extend(sides.iter().map(|side| side[place]));
    }
    for col in 0..n {
        let best = pivot(&matrix, col, col);
        matrix.swap(col, best);
        let inverse = long(1.0) / matrix[col][col];
        let unit: Vec<Long> = matrix[col].iter().map(|&entry| entry * inverse).collect();
        for row in matrix.iter_mut().filter(|row| row[col] != long(0.0)) {
            let factor = row[col];
            let pairs = row.iter_mut().zip(&unit).skip(col);
            pairs.for_each(|(entry, &unit)| *entry = *entry - factor * unit);
        }
        matrix[col] = unit;
    }
    let solution = |side| matrix.iter().map(|row| row[n + side]).collect();
    (0..sides.len()).map(solution).collect()
}

fn pivot(matrix: &Matrix, first: usize, col: usize) -> usize {
    let size = |row: usize| matrix[row][col].magnitude();
    (first..matrix.len()).fold(
        first,
        |best, row| if size(row) > size(best) { row } else { best },
    )
}

/// I − P on some states.
pub fn laplacian(chain: &Matrix, states: &[usize]) -> Matrix {
    let entry = |a: usize, b: usize| long(f64::from(a == b)) - chain[a][b];
    let row = |&a: &usize| states.iter().map(|&b| entry(a, b)).collect();
    states.iter().map(row).collect()
}

/// The stationary law of a closed class.
pub fn law(chain: &Matrix, states: &[usize]) -> Vec<Long> {
    let (n, laplacian) = (states.len(), laplacian(chain, states));
    let column = |b: usize| laplacian.iter().map(|row| row[b]).collect();
    let mut equations: Matrix = (0..n).map(column).collect();
    equations[0].fill(long(1.0));
    let side = (0..n).map(|row| long(f64::from(row == 0))).collect();
    solve(equations, &[side]).remove(0)
}

/// The characteristic polynomial, from the constant term up.
pub struct Characteristic(Vec<Long>);

impl Characteristic {
    /// By reduction to Hessenberg form, whose leading minors obey a recurrence.
    pub fn of(mut matrix: Matrix) -> Self {
        let (n, zero) = (matrix.len(), long(0.0));
        for next in 1..n {
            let (col, best) = (next - 1, pivot(&matrix, next, next - 1));
            matrix.swap(next, best);
            matrix.iter_mut().for_each(|row| row.swap(next, best));
            for below in next + 1..n {
                if matrix[below][col] == zero {
                    continue;
                }
                let (factor, above) =
                    (matrix[below][col] / matrix[next][col], matrix[next].clone());
                let pairs = matrix[below].iter_mut().zip(above).skip(col);
                pairs.for_each(|(entry, above)| *entry = *entry - factor * above);
                for row in &mut matrix {
                    row[next] = row[next] + factor * row[below];
                }
            }
        }
        let mut minors = vec![vec![long(1.0)]];
        for last in 0..n {
            let mut minor = [&[zero], &minors[last][..]].concat();
            let mut product = long(1.0);
            for row in (0..=last).rev() {
                let factor = matrix[row][last] * product;
                let pairs = minor.iter_mut().zip(&minors[row]);
                pairs.for_each(|(own, &term)| *own = *own - factor * term);
                product = product * matrix[row][row.saturating_sub(1)];
            }
            minors.push(minor);
        }
        Self(minors.remove(n))
    }

    /// How many roots have a modulus above `radius`, by the test of Schur and Cohn.
    pub fn beyond(&self, radius: Long) -> usize {
        let powers = std::iter::successors(Some(long(1.0)), |&power| Some(power * radius));
        let mut terms: Vec<Long> = self.0.iter().zip(powers).map(|(&a, b)| a * b).collect();
        let (mut is_negative, mut count) = (false, 0);
        while let [first, .., last] = terms[..] {
            let unit = long(1.0) / (first * first + last * last);
            let (first, last) = (first * unit, last * unit);
            let pairs = terms.iter().zip(terms.iter().rev()).take(terms.len() - 1);
            terms = pairs
                .map(|(&own, &mirror)| first * own - last * mirror)
                .collect();
            is_negative ^= terms[0] < long(0.0);
            count += usize::from(!is_negative);
        }
        count
    }
}
