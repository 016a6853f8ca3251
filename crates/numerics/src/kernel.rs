//! The products that matrix scaling repeats, on sparse or dense storage.

use std::ops::Range;

use multiversion::multiversion;

use crate::Pattern;
use crate::parallel::sum_blocks;

/// A matrix K ≥ 0 prepared for repeated products.
pub struct Kernel<'a> {
    pattern: &'a Pattern,
    storage: Storage<'a>,
}

enum Storage<'a> {
    Ones,
    Values(&'a [f64]),
    /// One bit for each cell, rows padded to whole bytes.
    Bits(Vec<u8>),
}

const LANES: usize = 8;
type Lanes = [f64; LANES];

/// The bits of each byte, as factors.
static FACTORS: [Lanes; 256] = {
    let mut table = [[0.0; LANES]; 256];
    let mut cell = 0;
    while cell < 256 * LANES {
        table[cell / LANES][cell % LANES] = ((cell / LANES) >> (cell % LANES) & 1) as f64;
        cell += 1;
    }
    table
};

impl<'a> Kernel<'a> {
    /// `values` over `pattern`, or ones. A dense pattern of ones is packed into bits.
    pub fn new(pattern: &'a Pattern, values: Option<&'a [f64]>) -> Self {
        let dense =
            pattern.cols() >= 4 * LANES && pattern.len() * 5 >= pattern.rows() * pattern.cols();
        let storage = match values {
            Some(values) => Storage::Values(values),
            None if dense => Storage::Bits(pack(pattern)),
            None => Storage::Ones,
        };
        Self { pattern, storage }
    }

    /// Sets `out` to K·`x`, and hands each stretch of it to `finish` while it is still in cache,
    /// with its rows and their `state`. Returns the greatest of `finish`'s scores.
    pub fn map_rows<S: Send>(
        &self,
        x: &[f64],
        out: &mut [f64],
        state: &mut [S],
        finish: impl Fn(Range<usize>, &mut [f64], &mut [S]) -> f64 + Sync,
    ) -> f64 {
        let (blocks, padded) = (self.pattern.blocks(), self.padded(x));
        let scores = blocks.run(
            blocks.split(out).zip(blocks.split(state)),
            |rows, (out, state)| {
                if let Storage::Ones = self.storage {
                    out.iter_mut()
                        .zip(self.pattern.rows_in(rows.clone()))
                        .for_each(|(out, cols)| *out = gather(cols, x));
                } else {
                    out.iter_mut()
                        .zip(rows.clone())
                        .for_each(|(out, row)| *out = self.row_product(row, x, &padded));
                }
                finish(rows, out, state)
            },
        );
        scores.into_iter().fold(0.0, f64::max)
    }

    /// Kᵗ·(`weights` / K·`x`), in one pass over K.
    pub fn rescaled_columns(&self, x: &[f64], weights: &[f64]) -> Vec<f64> {
        let (pattern, padded) = (self.pattern, self.padded(x));
        let mut sums = sum_blocks(pattern.scatter_blocks().map(|rows| {
            let mut sums = vec![0.0; x.len().next_multiple_of(LANES)];
            for row in rows {
                let scale = weights[row] / self.row_product(row, x, &padded);
                match &self.storage {
                    Storage::Ones => pattern
                        .row(row)
                        .iter()
                        .for_each(|&col| sums[col as usize] += scale),
                    Storage::Values(values) => {
                        pattern
                            .row(row)
                            .iter()
                            .zip(&values[pattern.range(row)])
                            .for_each(|(&col, value)| sums[col as usize] += scale * value);
                    }
                    Storage::Bits(bits) => add_masked(
                        &bits[row * padded.len()..][..padded.len()],
                        scale,
                        sums.as_chunks_mut().0,
                    ),
                }
            }
            sums
        }));
        sums.truncate(x.len());
        sums
    }

    #[inline(always)]
    fn row_product(&self, row: usize, x: &[f64], padded: &[Lanes]) -> f64 {
        let cols = self.pattern.row(row).iter();
        match &self.storage {
            Storage::Ones => gather(cols.as_slice(), x),
            Storage::Values(values) => cols
                .zip(&values[self.pattern.range(row)])
                .map(|(&col, value)| value * x[col as usize])
                .sum(),
            Storage::Bits(bits) => sum_masked(&bits[row * padded.len()..][..padded.len()], padded),
        }
    }

    /// `x` in whole lanes, where the storage needs that.
    fn padded(&self, x: &[f64]) -> Vec<Lanes> {
        let lanes =
            |chunk: &[f64]| std::array::from_fn(|lane| chunk.get(lane).copied().unwrap_or(0.0));
        if matches!(self.storage, Storage::Bits(_)) {
            x.chunks(LANES).map(lanes).collect()
        } else {
            Vec::new()
        }
    }
}

#[inline(always)]
fn gather(cols: &[u32], x: &[f64]) -> f64 {
    let (fours, rest) = cols.as_chunks::<4>();
    let at = |col: u32| x[col as usize];
    let sum = fours.iter().fold(0.0, |sum, &[a, b, c, d]| {
        sum + ((at(a) + at(b)) + (at(c) + at(d)))
    });
    rest.iter().fold(sum, |sum, &col| sum + at(col))
}

fn pack(pattern: &Pattern) -> Vec<u8> {
    let width = pattern.cols().div_ceil(LANES);
    let mut bits = vec![0; pattern.rows() * width];
    let blocks = pattern.blocks();
    blocks.run(
        blocks.split_at(&mut bits, |row| row * width),
        |rows, bits| {
            let mut cells = vec![0u8; width * LANES];
            for (row, bytes) in rows.zip(bits.chunks_mut(width)) {
                pattern
                    .row(row)
                    .iter()
                    .for_each(|&col| cells[col as usize] = 1);
                for (byte, cells) in bytes.iter_mut().zip(cells.as_chunks_mut::<LANES>().0) {
                    // The product gathers the low bit of each of eight bytes into the top byte.
                    *byte = (u64::from_le_bytes(std::mem::take(cells))
                        .wrapping_mul(0x0102_0408_1020_4080)
                        >> 56) as u8;
                }
            }
        },
    );
    bits
}

// Neither loop fuses a multiply with an add, so every processor gives the same bits.
#[multiversion(targets("x86_64+avx2"))]
fn sum_masked(bytes: &[u8], x: &[Lanes]) -> f64 {
    let mut sums = [0.0; LANES];
    for (&byte, x) in bytes.iter().zip(x) {
        let factors = &FACTORS[byte as usize];
        sums = std::array::from_fn(|lane| sums[lane] + factors[lane] * x[lane]);
    }
    sums.iter().sum()
}

#[multiversion(targets("x86_64+avx2"))]
fn add_masked(bytes: &[u8], scale: f64, sums: &mut [Lanes]) {
    for (&byte, sums) in bytes.iter().zip(sums) {
        let factors = &FACTORS[byte as usize];
        *sums = std::array::from_fn(|lane| sums[lane] + factors[lane] * scale);
    }
}

#[test]
fn bits_give_the_sparse_products() {
    let pattern = Pattern::from_fn(20, 43, |row, col| (row * col + row + col) % 3 != 1);
    let (x, ones): (Vec<f64>, _) = ((1..=43).map(f64::from).collect(), vec![1.0; pattern.len()]);
    let (packed, plain) = (
        Kernel::new(&pattern, None),
        Kernel::new(&pattern, Some(&ones)),
    );
    assert!(matches!(packed.storage, Storage::Bits(_)));
    assert_eq!(
        packed.rescaled_columns(&x, &x[..20]),
        plain.rescaled_columns(&x, &x[..20])
    );
}
