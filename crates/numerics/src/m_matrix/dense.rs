//! The dense arithmetic of an elimination.

use std::ops::{Add, Div, Mul, Sub};

use multiversion::multiversion;

use crate::Wide;

/// `f64`, which is fast, or [`Wide`], which is used once an entry nears the end of that range.
pub(super) trait Scalar:
    Copy
    + Default
    + Send
    + Sync
    + PartialOrd
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// Whether the product and the quotient of any two such numbers keep all their digits, or,
    /// if underflow is borne, do not overflow.
    fn is_in_range(self, bears_underflow: bool) -> bool;
}

impl Scalar for f64 {
    #[inline]
    fn is_in_range(self, bears_underflow: bool) -> bool {
        (bears_underflow | (self == 0.0) | (self.abs() >= 1e-150)) & (self.abs() <= 1e150)
    }
}

impl Scalar for Wide {
    fn is_in_range(self, _: bool) -> bool {
        true
    }
}

#[inline(always)]
pub(super) fn are_in_range<T: Scalar>(values: &[T], bears_underflow: bool) -> bool {
    values
        .iter()
        .fold(true, |all, value| all & value.is_in_range(bears_underflow))
}

/// Adds `factor`·`row` to `out`.
#[inline(always)]
pub(super) fn add_multiple<T: Copy, V: Scalar + From<T>>(out: &mut [V], factor: V, row: &[T]) {
    for (out, &value) in out.iter_mut().zip(row) {
        *out = *out + factor * value.into();
    }
}

/// The sum of the products, in four lanes that need not wait for each other.
#[inline(always)]
pub(super) fn inner<T: Copy, V: Scalar + From<T>>(row: &[T], x: &[V]) -> V {
    let ((row, row_rest), (x, x_rest)) = (row.as_chunks::<4>(), x.as_chunks::<4>());
    let lanes = row.iter().zip(x).fold([V::default(); 4], |sums, (row, x)| {
        std::array::from_fn(|lane| sums[lane] + x[lane] * row[lane].into())
    });
    let sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    row_rest
        .iter()
        .zip(x_rest)
        .fold(sum, |sum, (&value, &x)| sum + x * value.into())
}

/// The rows of a matrix, from one column on.
#[derive(Clone, Copy)]
pub(super) struct Strip<'a, T> {
    pub values: &'a [T],
    pub width: usize,
    pub from: usize,
}

/// The rows and the columns of the sums that stay in registers.
const TILE: (usize, usize) = (4, 8);
/// The terms of those sums that are gathered at a time, so that they stay in the cache.
const DEPTH: usize = 128;

/// Adds `left`ᵗ·`right` to the last columns of `out`, whose rows are `width` long.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add_products<T: Scalar>(
    out: &mut [T],
    width: usize,
    left: Strip<'_, T>,
    right: Strip<'_, T>,
) {
    let (rows, cols) = (out.len() / width, right.width - right.from);
    let skipped = width - cols;
    let (lefts, rights) = (
        left.values.chunks_exact(left.width),
        right.values.chunks_exact(right.width),
    );
    if lefts.len() < TILE.0 || cols < TILE.1 {
        for (row, out) in out.chunks_exact_mut(width).enumerate() {
            for (a, b) in lefts.clone().zip(rights.clone()) {
                add_multiple::<T, T>(&mut out[skipped..], a[left.from + row], &b[right.from..]);
            }
        }
        return;
    }
    let (mut tall, mut flat) = (Vec::new(), Vec::new());
    for first in (0..lefts.len()).step_by(DEPTH) {
        let depth = DEPTH.min(lefts.len() - first);
        tall.clear();
        for row in (0..rows).step_by(TILE.0) {
            let terms = lefts.clone().skip(first).take(depth);
            tall.extend(terms.map(|a| padded::<T, { TILE.0 }>(&a[left.from + row..])));
        }
        for col in (0..cols).step_by(TILE.1) {
            flat.clear();
            let terms = rights.clone().skip(first).take(depth);
            flat.extend(terms.map(|b| padded::<T, { TILE.1 }>(&b[right.from + col..])));
            for (tall, out) in tall.chunks_exact(depth).zip(out.chunks_mut(TILE.0 * width)) {
                let mut sums = [[T::default(); TILE.1]; TILE.0];
                for (a, b) in tall.iter().zip(&flat) {
                    for row in 0..TILE.0 {
                        add_multiple::<T, T>(&mut sums[row], a[row], b);
                    }
                }
                for (sums, out) in sums.into_iter().zip(out.chunks_mut(width)) {
                    let out = &mut out[skipped + col..];
                    match out.first_chunk_mut::<{ TILE.1 }>() {
                        Some(out) => *out = std::array::from_fn(|lane| out[lane] + sums[lane]),
                        None => out
                            .iter_mut()
                            .zip(sums)
                            .for_each(|(out, sum)| *out = *out + sum),
                    }
                }
            }
        }
    }
}

/// The first `N` values, with zeros for those that are missing.
#[inline(always)]
fn padded<T: Scalar, const N: usize>(values: &[T]) -> [T; N] {
    match values.first_chunk() {
        Some(&chunk) => chunk,
        None => std::array::from_fn(|lane| values.get(lane).copied().unwrap_or_default()),
    }
}
