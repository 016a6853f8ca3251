//! The optimum by Newton's method in hundreds of digits.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use maxchain_numerics::components::UnionFind;
use maxchain_numerics::exact::bit_length;

use crate::brute_force::Problem;

type Real = FBig<HalfEven, 2>;

const MOST_STEPS: usize = 3000;

/// P̂ on every move out of a row of positive weight, or `None` if the steps never vanish.
///
/// The optimum is unique, so it does not depend on the `log_beta` from which the search starts.
pub fn optimum(
    problem: &Problem,
    forced: &[u32],
    kernel: Option<&[f64]>,
    log_beta: &[f64],
) -> Option<Vec<f64>> {
    let n = problem.supply.len();
    let bits = 256 + 3 * problem.supply.iter().map(bit_length).max()?;
    let widen = |value: Real| value.with_precision(bits).value();
    let real = |value: f64| widen(Real::try_from(value).unwrap());
    let [supply, demand] = [&problem.supply, &problem.demand].map(|sums| {
        sums.iter()
            .map(|sum| widen(sum.clone().into()))
            .collect::<Vec<_>>()
    });
    let (mut rows, mut parts) = (vec![Vec::new(); n], UnionFind::new(2 * n));
    for (entry, &(from, to)) in problem.moves.iter().enumerate() {
        if !problem.supply[from].is_zero() && !forced.contains(&(entry as u32)) {
            rows[from].push((entry, to, real(kernel.map_or(1.0, |kernel| kernel[entry]))));
            parts.join((n + from) as u32, to as u32);
        }
    }
    // β is free to scale on each part, so one column of each stays put.
    let moving: Vec<usize> = (0..n)
        .filter(|&to| parts.find(to as u32) != to as u32)
        .collect();
    let exp = |log: &f64| {
        let twos = log / std::f64::consts::LN_2;
        real((twos - twos.floor()).exp2()) << twos.floor() as isize
    };
    let mut beta: Vec<Real> = log_beta.iter().map(exp).collect();
    let mut shares = vec![0.0; problem.moves.len()];
    for _ in 0..MOST_STEPS {
        let (mut hessian, mut wanted) = (vec![vec![real(0.0); n]; n], demand.clone());
        for (row, weight) in rows.iter().zip(&supply) {
            let terms: Vec<Real> = row
                .iter()
                .map(|(_, to, prior)| prior * &beta[*to])
                .collect();
            let total = terms.iter().fold(real(0.0), |sum, term| sum + term);
            let found: Vec<Real> = terms.into_iter().map(|term| term / &total).collect();
            for (index, (&(entry, to, _), share)) in row.iter().zip(&found).enumerate() {
                shares[entry] = share.to_f64().value();
                let flow = weight * share;
                for (&(_, other, _), share) in row[..index].iter().zip(&found) {
                    let link = &flow * share;
                    hessian[to][to] += &link;
                    hessian[other][other] += &link;
                    hessian[to][other] -= &link;
                    hessian[other][to] -= link;
                }
                wanted[to] -= flow;
            }
        }
        let step = solve(hessian, wanted, &moving)?;
        let size = moving
            .iter()
            .map(|&to| step[to].to_f64().value().abs())
            .fold(0.0, f64::max);
        if size < 1e-20 {
            return Some(shares);
        }
        let length = real((0.5 / size).clamp(f64::MIN_POSITIVE, 1.0));
        for &to in &moving {
            let change = &step[to] * &length * &beta[to];
            beta[to] += change;
        }
    }
    None
}

/// Gaussian elimination on the given `unknowns` of a positive definite system.
fn solve(mut matrix: Vec<Vec<Real>>, mut side: Vec<Real>, unknowns: &[usize]) -> Option<Vec<Real>> {
    for (index, &pivot) in unknowns.iter().enumerate() {
        (matrix[pivot][pivot] > Real::ZERO).then_some(())?;
        for &row in &unknowns[index + 1..] {
            let factor = &matrix[row][pivot] / &matrix[pivot][pivot];
            for &col in &unknowns[index + 1..] {
                let change = &factor * &matrix[pivot][col];
                matrix[row][col] -= change;
            }
            let change = factor * &side[pivot];
            side[row] -= change;
        }
    }
    for (index, &pivot) in unknowns.iter().enumerate().rev() {
        for &col in &unknowns[index + 1..] {
            let change = &matrix[pivot][col] * &side[col];
            side[pivot] -= change;
        }
        side[pivot] /= &matrix[pivot][pivot];
    }
    Some(side)
}
