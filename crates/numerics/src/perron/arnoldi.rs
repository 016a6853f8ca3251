//! Restarted Arnoldi iteration on a power of the sweep, for matrices too tangled to eliminate.
//!
//! Arnoldi's error is small only beside the greatest entry. So the light entries are rebuilt from
//! the heavy ones, and the next pass works on X⁻¹·A·X, whose Perron vector has entries near 1.

use nalgebra::{DMatrix, DVector};

use super::sweeps::{Sweep, Swept};
use super::{NARROW, Perron, WIDEST};
use crate::m_matrix::{Pivots, Plan};
use crate::{Control, Sparse, Stop, Wide, compensated_sum};

/// The vectors in one Krylov basis.
const BASIS: usize = 20;
/// The most sweeps between two of them. Sweeps are cheaper than orthogonalisation.
const MOST_SWEEPS: usize = 64;
/// Entries below this share of the greatest are rebuilt.
const LIGHT: f64 = 1e-4;

pub(super) fn run(matrix: &Sparse, swept: &Swept, control: &Control) -> Result<Perron, Stop> {
    let backward = matrix.pattern().transpose();
    let mut x: Vec<Wide> = swept.vector.iter().map(|&value| value.into()).collect();
    let mut best = Perron::measure(matrix, x.clone());
    let (mut root, mut depth, mut idle) = (swept.root, Wide::ONE, 0);
    while idle < 5 && root.is_normal() {
        // A tail balanced all the way down is a long drift, on which Arnoldi is unstable.
        let scales: Vec<Wide> = x
            .iter()
            .map(|&x| if x > depth { x } else { depth })
            .collect();
        let scaled = |(row, col, value): (u32, u32, f64)| {
            (Wide::from(value) * scales[col as usize] / scales[row as usize]).to_f64()
        };
        let balanced = Sparse::new(
            matrix.pattern().clone(),
            matrix.triplets().map(scaled).collect(),
        );
        let start = x
            .iter()
            .zip(&scales)
            .map(|(&x, &scale)| (x / scale).to_f64());
        let Some(factors) = converge(&balanced, start.collect(), &mut root, control)? else {
            break;
        };
        let unscaled = scales.iter().zip(&factors);
        x = unscaled
            .map(|(&scale, factor)| scale * factor.max(f64::EPSILON).into())
            .collect();
        let is_heavy: Vec<bool> = factors.iter().map(|&factor| factor >= LIGHT).collect();
        let mut light = backward.reached_from(&is_heavy);
        light.retain(|&row| !is_heavy[row as usize]);
        let rising = rebuild(matrix, &mut x, &light, root, control)?;
        let unsettled = eliminate(matrix, &mut x, &rising, root, control)?;
        if unsettled.is_positive() && unsettled < depth {
            depth = unsettled;
        }
        depth = depth * LIGHT.into();

        let found = Perron::measure(matrix, x.clone());
        log::trace!(
            "Arnoldi pass: the root is in [{:e}, {:e}]",
            found.lower,
            found.upper
        );
        idle = if found.width() < best.width() / 4.0 {
            0
        } else {
            idle + 1
        };
        if found.width() < best.width() {
            best = found;
        }
        if best.width() <= 4.0 * NARROW || (best.width() <= WIDEST && idle > 0) {
            break;
        }
    }
    Ok(best)
}

/// Restarts until the residual stops falling. Returns the magnitudes of the vector's entries, the
/// greatest being 1, and keeps `root` up to date.
fn converge(
    matrix: &Sparse,
    start: Vec<f64>,
    root: &mut f64,
    control: &Control,
) -> Result<Option<Vec<f64>>, Stop> {
    let mut sweep = Sweep::new(matrix);
    let mut x = DVector::from_vec(start).normalize();
    let (mut sweeps, mut best, mut idle) = (2, f64::INFINITY, 0);
    for cycle in 0.. {
        let image = DVector::from_column_slice(sweep.image(x.as_slice()));
        let along = |other: &DVector<f64>| compensated_sum(x.iter().zip(other).map(|(a, b)| a * b));
        *root = along(&image).abs() / along(&x);
        let residual = (image / *root - &x).norm();
        control.step("perron", cycle, Some(residual))?;
        log::trace!("Arnoldi cycle {cycle}: residual {residual:.1e} at {sweeps} sweeps a vector");
        if !residual.is_finite() {
            return Ok(None);
        }
        idle = if residual < best / 2.0 { 0 } else { idle + 1 };
        if residual <= NARROW || idle > 5 || (idle > 0 && residual < WIDEST) {
            break;
        }
        if residual > best / 100.0 {
            sweeps = MOST_SWEEPS.min(2 * sweeps);
        }
        best = best.min(residual);
        x = ritz_vector(x, control, |vector| sweep.apply(vector, *root, sweeps))?;
    }
    // What is left of the error is rough, and plain sweeps smooth it.
    let mut x: Vec<f64> = x.abs().data.into();
    sweep.apply(&mut x, *root, 16);
    let most = x.iter().copied().fold(0.0, f64::max);
    Ok(most
        .is_normal()
        .then(|| x.into_iter().map(|value| value / most).collect()))
}

/// The dominant Ritz vector of `operator` in the Krylov space of the unit vector `start`.
fn ritz_vector(
    start: DVector<f64>,
    control: &Control,
    mut operator: impl FnMut(&mut Vec<f64>),
) -> Result<DVector<f64>, Stop> {
    let mut basis = vec![start];
    let mut projected = DMatrix::zeros(BASIS, BASIS);
    for column in 0..BASIS {
        control.check()?;
        let mut next = basis[column].as_slice().to_vec();
        operator(&mut next);
        let mut next = DVector::from_vec(next);
        let (first, mut norm) = (next.norm(), next.norm());
        // After heavy cancellation one pass of Gram–Schmidt is not enough.
        for _ in 0..2 {
            for (row, vector) in basis.iter().enumerate() {
                let overlap = vector.dot(&next);
                projected[(row, column)] += overlap;
                next.axpy(-overlap, vector, 1.0);
            }
            norm = next.norm();
            if norm > 0.01 * first {
                break;
            }
        }
        if column + 1 == BASIS || norm <= f64::EPSILON * first {
            break;
        }
        projected[(column + 1, column)] = norm;
        basis.push(next / norm);
    }
    // Squaring is the power method, 2⁴⁰ steps of it, inside the Krylov space.
    for _ in 0..40 {
        projected /= projected.amax();
        projected = &projected * &projected;
    }
    let mut ritz = DVector::zeros(basis[0].len());
    for (vector, &weight) in basis.iter().zip(projected.column(0)) {
        ritz.axpy(weight, vector, 1.0);
    }
    Ok(ritz.normalize())
}

/// Gauss–Seidel from 0 on the `light` rows, nearest to the heavy ones first, so that one sweep
/// makes them all positive. Returns the rows that were still rising at the end.
fn rebuild(
    matrix: &Sparse,
    x: &mut [Wide],
    light: &[u32],
    root: f64,
    control: &Control,
) -> Result<Vec<u32>, Stop> {
    let rows = light.iter().map(|&row| row as usize);
    let rows = rows.map(|row| (row, root - matrix.get(row, row)));
    let rows: Vec<_> = rows.filter(|&(_, room)| room > 0.0).collect();
    rows.iter().for_each(|&(row, _)| x[row] = Wide::ZERO);
    let mut rising = Vec::new();
    for _ in 0..100 {
        control.check()?;
        rising.clear();
        for &(row, room) in &rows {
            let others = matrix.row(row).filter(|entry| entry.0 != row);
            let value = others
                .map(|(col, value)| Wide::from(value) * x[col])
                .sum::<Wide>()
                / room.into();
            if value > x[row] * (1.0 + NARROW).into() {
                rising.push(row as u32);
            }
            x[row] = value;
        }
        if rising.is_empty() {
            break;
        }
    }
    Ok(rising)
}

/// Solves for some `rows` exactly where that is cheap, as it is for long tails. Returns the
/// greatest entry that is left unsolved.
fn eliminate(
    matrix: &Sparse,
    x: &mut [Wide],
    rows: &[u32],
    root: f64,
    control: &Control,
) -> Result<Wide, Stop> {
    let block = matrix.select(rows, rows);
    let mut values: Vec<Wide> = rows
        .iter()
        .map(|&row| std::mem::take(&mut x[row as usize]))
        .collect();
    let mut unsolved = Wide::greatest(&values);
    if let Some(mut plan) = Plan::if_thin(&block)
        && let Some(factors) = plan.factor(&block, Pivots::Shifted(root), control)?
    {
        let source = |&row: &u32| {
            matrix
                .row(row as usize)
                .map(|(col, value)| Wide::from(value) * x[col])
                .sum()
        };
        values = factors.solve_wide(&rows.iter().map(source).collect::<Vec<_>>());
        unsolved = Wide::ZERO;
    }
    rows.iter()
        .zip(values)
        .for_each(|(&row, value)| x[row as usize] = value);
    Ok(unsolved)
}
