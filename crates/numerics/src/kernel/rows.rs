//! A sparse matrix laid out for products alone.

use std::borrow::Cow;
use std::ops::Range;

use crate::parallel::Blocks;
use crate::{Pattern, compensated_sum, pairwise_sum};

/// The rounding of a plain sum over a longer row would show in the residual.
const LONG_ROW: usize = 512;

/// Compressed rows, whose columns may come in any order.
///
/// Every index is below `cols`. The product relies on that to read without a check, which makes
/// it about twice as fast.
pub(super) struct Rows<'a> {
    cols: usize,
    starts: Cow<'a, [u32]>,
    indices: Cow<'a, [u32]>,
    /// `None` if all are 1.
    values: Option<Cow<'a, [f64]>>,
}

impl<'a> Rows<'a> {
    pub fn of(pattern: &'a Pattern, values: Option<&'a [f64]>) -> Self {
        Self {
            cols: pattern.cols(),
            starts: pattern.starts().into(),
            indices: pattern.indices().into(),
            values: values.map(Cow::from),
        }
    }

    /// With the pattern's `rows` and `cols` in the order given.
    pub fn renumbered(
        pattern: &Pattern,
        values: Option<&[f64]>,
        rows: &[u32],
        cols: &[u32],
    ) -> Self {
        let mut new_col = vec![0; cols.len()];
        (0..)
            .zip(cols)
            .for_each(|(new, &col)| new_col[col as usize] = new);
        let (mut starts, mut indices) = (vec![0], Vec::with_capacity(pattern.len()));
        for &row in rows {
            let cols = pattern.row(row as usize).iter();
            indices.extend(cols.map(|&col| new_col[col as usize]));
            starts.push(indices.len() as u32);
        }
        let entries = rows.iter().flat_map(|&row| pattern.range(row as usize));
        Self {
            cols: cols.len(),
            starts: starts.into(),
            indices: indices.into(),
            values: values.map(|values| entries.map(|entry| values[entry]).collect()),
        }
    }

    /// The transpose of [`renumbered`](Self::renumbered), given the `lengths` of the pattern's columns.
    pub fn transposed(
        pattern: &Pattern,
        values: Option<&[f64]>,
        rows: &[u32],
        cols: &[u32],
        lengths: &[u32],
    ) -> Self {
        assert_eq!(rows.len(), pattern.rows());
        let (mut starts, mut next) = (vec![0; cols.len() + 1], vec![0; cols.len()]);
        for (new, &col) in cols.iter().enumerate() {
            next[col as usize] = starts[new];
            starts[new + 1] = starts[new] + lengths[col as usize];
        }
        let mut indices = vec![0; pattern.len()];
        let mut moved = values.map(<[f64]>::to_vec);
        for (new, &row) in (0..).zip(rows) {
            for (entry, &col) in pattern.range(row as usize).zip(pattern.row(row as usize)) {
                let slot = next[col as usize] as usize;
                next[col as usize] += 1;
                indices[slot] = new;
                if let (Some(moved), Some(values)) = (&mut moved, values) {
                    moved[slot] = values[entry];
                }
            }
        }
        Self {
            cols: rows.len(),
            starts: starts.into(),
            indices: indices.into(),
            values: moved.map(Cow::from),
        }
    }

    pub fn map_values(&self, change: impl Fn(f64) -> f64) -> Option<Rows<'_>> {
        let values = self.values.as_ref()?.iter().copied().map(change);
        Some(Rows {
            cols: self.cols,
            starts: Cow::Borrowed(&self.starts),
            indices: Cow::Borrowed(&self.indices),
            values: Some(values.collect()),
        })
    }

    pub fn blocks(&self) -> Blocks {
        Blocks::balanced(&self.starts, usize::MAX)
    }

    /// Every (row, column, value).
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        let (indices, values) = (&*self.indices, self.values.as_deref());
        self.ranges(0).enumerate().flat_map(move |(row, entries)| {
            let value = move |entry: usize| values.map_or(1.0, |values| values[entry]);
            entries.map(move |entry| (row, indices[entry] as usize, value(entry)))
        })
    }

    /// The entries of each row from `first` on.
    #[inline]
    fn ranges(&self, first: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        let ends = self.starts[first..].windows(2);
        ends.map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Sets `out` to the products of the rows from `first` on.
    pub fn multiply(&self, first: usize, x: &[f64], out: &mut [f64]) {
        assert_eq!(x.len(), self.cols);
        // SAFETY: `at` only gets this matrix's indices, which are below `cols`.
        let at = |col: u32| unsafe { *x.get_unchecked(col as usize) };
        if let Some(values) = &self.values {
            for (out, entries) in out.iter_mut().zip(self.ranges(first)) {
                let terms = self.indices[entries.clone()].iter().zip(&values[entries]);
                let terms = terms.map(|(&col, value)| value * at(col));
                *out = match terms.len() {
                    ..=LONG_ROW => terms.sum(),
                    _ => compensated_sum(terms),
                };
            }
            return;
        }
        let (starts, mut row) = (&self.starts[first..=first + out.len()], 0);
        while row < out.len() {
            let (ends, out) = (&starts[row + 1..], &mut out[row..]);
            let (start, cols) = (starts[row], &self.indices[starts[row] as usize..]);
            macro_rules! by_length {
                ($($short:literal)*) => {
                    match ends[0] - start {
                        $($short => sum_run::<$short>(start, ends, cols, at, out),)*
                        length => {
                            out[0] = pairwise_sum(&cols[..length as usize], at);
                            1
                        }
                    }
                };
            }
            row += by_length!(1 2 3 4 5 6 7 8 9 10 11 12);
        }
    }
}

/// Sums rows for as long as they have `N` entries, in unrolled code, and returns how many did.
#[inline(always)]
fn sum_run<const N: usize>(
    start: u32,
    ends: &[u32],
    cols: &[u32],
    at: impl Fn(u32) -> f64,
    out: &mut [f64],
) -> usize {
    let rows = cols.as_chunks::<N>().0.iter().zip(ends).zip(out);
    let mut done = 0;
    for ((cols, &end), out) in rows {
        if (end - start) as usize != (done + 1) * N {
            break;
        }
        *out = cols[1..]
            .iter()
            .fold(at(cols[0]), |sum, &col| sum + at(col));
        done += 1;
    }
    done
}
