//! The products that matrix scaling repeats, on sparse or dense storage.

mod bits;
mod rows;
mod two_way;

use std::ops::Range;

use crate::Pattern;
use crate::parallel::Blocks;
use bits::Bits;
use rows::Rows;
pub use two_way::TwoWay;

/// A matrix K ≥ 0 prepared for repeated products.
pub struct Kernel<'a> {
    blocks: Blocks,
    storage: Storage<'a>,
}

enum Storage<'a> {
    Sparse(Rows<'a>),
    Dense(Bits),
}

impl<'a> Kernel<'a> {
    /// `values` over `pattern`, or ones. A dense pattern of ones is packed into bits.
    pub fn new(pattern: &'a Pattern, values: Option<&'a [f64]>) -> Self {
        if values.is_none() && Bits::suits(pattern) {
            return Self::dense(Bits::pack(pattern));
        }
        Self::sparse(Rows::of(pattern, values))
    }

    fn sparse(rows: Rows<'a>) -> Self {
        Self {
            blocks: rows.blocks(),
            storage: Storage::Sparse(rows),
        }
    }

    fn dense(bits: Bits) -> Self {
        Self {
            blocks: bits.blocks(),
            storage: Storage::Dense(bits),
        }
    }

    /// The kernel with `change` made to each entry, or `None` if all are 1.
    pub fn map_values(&self, change: impl Fn(f64) -> f64) -> Option<Kernel<'_>> {
        match &self.storage {
            Storage::Sparse(rows) => rows.map_values(change).map(Kernel::sparse),
            Storage::Dense(_) => None,
        }
    }

    /// Sets `out` to K·`x`, and hands each stretch of it to `finish`, with its rows, while it is
    /// still in cache. Returns what `finish` returns, in order.
    pub fn multiply<R: Send>(
        &self,
        x: &[f64],
        out: &mut [f64],
        finish: impl Fn(Range<usize>, &mut [f64]) -> R + Sync,
    ) -> Vec<R> {
        let mut nothing = vec![(); out.len()];
        self.multiply_with(x, out, &mut nothing, |rows, out, _| finish(rows, out))
    }

    /// As [`multiply`](Self::multiply), where `finish` may also change its rows' `state`.
    pub fn multiply_with<S: Send, R: Send>(
        &self,
        x: &[f64],
        out: &mut [f64],
        state: &mut [S],
        finish: impl Fn(Range<usize>, &mut [f64], &mut [S]) -> R + Sync,
    ) -> Vec<R> {
        let outputs = self.blocks.split(out).zip(self.blocks.split(state));
        self.blocks.run(outputs, |rows, (out, state)| {
            match &self.storage {
                Storage::Sparse(sparse) => sparse.multiply(rows.start, x, out),
                Storage::Dense(bits) => bits.multiply(rows.start, x, out),
            }
            finish(rows, out, state)
        })
    }
}
