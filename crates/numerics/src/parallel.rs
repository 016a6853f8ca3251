//! Work split over threads so that the result does not depend on how many there are.
//!
//! Blocks are cut by the size of the problem alone and their results are combined in order.
//! Work that fits one block stays on the calling thread and starts no pool.

use std::ops::Range;

use rayon::prelude::*;

/// Entries that one block should hold for a hand-over between threads to pay.
const GRAIN: usize = 1 << 15;

/// What it costs to start and end a row, in entries.
const ITEM_COST: usize = 8;

/// Whether `work` entries are enough to be split over threads.
pub fn is_large(work: usize) -> bool {
    work >= 2 * GRAIN
}

/// Runs both closures, side by side if `work` [is large](is_large).
pub fn join<A: Send, B: Send>(
    work: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_large(work) {
        rayon::join(a, b)
    } else {
        (a(), b())
    }
}

/// A division of `0..len` into consecutive blocks.
#[derive(Clone, Debug)]
pub struct Blocks {
    cuts: Vec<usize>,
}

impl Blocks {
    /// Equal blocks, for `len` items that cost `work` entries in all.
    pub fn even(len: usize, work: usize) -> Self {
        let count = (work / GRAIN).clamp(1, len.max(1));
        Self {
            cuts: (0..=count).map(|block| len * block / count).collect(),
        }
    }

    /// Blocks of `size` items, and a last one of what is left.
    pub fn of_size(len: usize, size: usize) -> Self {
        Self {
            cuts: (0..len).step_by(size).chain([len]).collect(),
        }
    }

    /// At most `most` blocks of equal cost, where item `i` has `starts[i + 1] - starts[i]` entries.
    pub fn balanced(starts: &[u32], most: usize) -> Self {
        let len = starts.len() - 1;
        let count = (starts[len] as usize / GRAIN).clamp(1, most);
        let cost_before = |item: usize| starts[item] as usize + ITEM_COST * item;
        let cut = |block| {
            let (goal, mut low, mut high) = (cost_before(len) * block / count, 0, len);
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if cost_before(middle) < goal {
                    (middle + 1, high)
                } else {
                    (low, middle)
                };
            }
            low
        };
        Self {
            cuts: std::iter::once(0)
                .chain((1..count).map(cut))
                .chain([len])
                .collect(),
        }
    }

    /// The blocks, in order.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> + '_ {
        self.cuts.windows(2).map(|cut| cut[0]..cut[1])
    }

    /// Cuts `items`, one for each index, into the blocks.
    pub fn split<'a, T>(&self, items: &'a mut [T]) -> impl Iterator<Item = &'a mut [T]> {
        self.split_at(items, |index| index)
    }

    /// Cuts `items` into the blocks, where index `i` owns the items from `start(i)` on.
    pub fn split_at<'a, T>(
        &self,
        mut items: &'a mut [T],
        start: impl Fn(usize) -> usize,
    ) -> impl Iterator<Item = &'a mut [T]> {
        self.ranges().map(move |range| {
            let (block, rest) =
                std::mem::take(&mut items).split_at_mut(start(range.end) - start(range.start));
            items = rest;
            block
        })
    }

    /// Calls `job` on each block with its own piece of `outputs`, and returns the results in order.
    pub fn run<O: Send, R: Send>(
        &self,
        outputs: impl Iterator<Item = O>,
        job: impl Fn(Range<usize>, O) -> R + Sync,
    ) -> Vec<R> {
        let tasks = self.ranges().zip(outputs);
        let job = |(range, output)| job(range, output);
        if self.cuts.len() == 2 {
            tasks.map(job).collect()
        } else {
            tasks.collect::<Vec<_>>().into_par_iter().map(job).collect()
        }
    }

    /// Calls `job` on each block, and returns the results in order.
    pub fn map<R: Send>(&self, job: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
        self.run(std::iter::repeat(()), |range, ()| job(range))
    }

    /// Sets `out[i] = value(i)` for every index.
    pub fn fill<T: Send>(&self, out: &mut [T], value: impl Fn(usize) -> T + Sync) {
        self.run(self.split(out), |range, out| {
            range
                .zip(out)
                .for_each(|(index, slot)| *slot = value(index))
        });
    }
}

/// `len` zeros. Each thread clears the stretch that it is likely to use.
pub fn zeros(len: usize) -> Vec<f64> {
    tabulate(len, 1, |_| 0.0)
}

/// The vector of `value(i)` for `i` in `0..len`, where one value costs about `cost` entries.
pub fn tabulate<T: Send>(
    len: usize,
    cost: usize,
    value: impl Fn(usize) -> T + Send + Sync,
) -> Vec<T> {
    if is_large(len * cost) {
        let least = GRAIN.div_ceil(2 * cost);
        (0..len)
            .into_par_iter()
            .with_min_len(least)
            .map(value)
            .collect()
    } else {
        (0..len).map(value).collect()
    }
}

/// The sum of the vectors that blocks of rows have filled, in block order.
pub(crate) fn sum_blocks(blocks: Vec<Vec<f64>>) -> Vec<f64> {
    let add = |mut total: Vec<f64>, block: Vec<f64>| {
        total
            .iter_mut()
            .zip(block)
            .for_each(|(total, term)| *total += term);
        total
    };
    blocks.into_iter().reduce(add).unwrap_or_default()
}
