//! A dense 0/1 matrix at one bit a cell, multiplied by table look-up (the method of four Russians).

use multiversion::multiversion;

use crate::Pattern;
use crate::parallel::Blocks;

const SIDE: usize = 64;
/// Bit `c` of word `r` is the cell in row `r` and column `c`.
type Tile = [u64; SIDE];

/// Rows that one block needs for its tables to pay.
const BLOCK_ROWS: usize = 512;

pub(super) struct Bits {
    rows: usize,
    cols: usize,
    /// Band by band, where a band is `SIDE` rows.
    tiles: Vec<Tile>,
}

impl Bits {
    /// Whether one look-up for eight cells beats one for each entry, packing included.
    pub fn suits(pattern: &Pattern) -> bool {
        pattern.rows().min(pattern.cols()) >= SIDE
            && pattern.len() * 5 >= pattern.rows() * pattern.cols()
    }

    pub fn pack(pattern: &Pattern) -> Self {
        let (rows, cols) = (pattern.rows(), pattern.cols());
        let (bands, width) = (rows.div_ceil(SIDE), cols.div_ceil(SIDE));
        let mut tiles = vec![[0; SIDE]; bands * width];
        let blocks = Blocks::even(bands, pattern.len() / 4);
        blocks.run(
            blocks.split_at(&mut tiles, |band| band * width),
            |bands, tiles| {
                let mut cells = vec![0u8; width * SIDE];
                let own = pattern.rows_in(bands.start * SIDE..rows.min(bands.end * SIDE));
                for (row, cols) in own.enumerate() {
                    cols.iter().for_each(|&col| cells[col as usize] = 1);
                    let band = &mut tiles[row / SIDE * width..];
                    for (tile, cells) in band.iter_mut().zip(cells.as_chunks_mut().0) {
                        tile[row % SIDE] = word_of(&std::mem::replace(cells, [0; SIDE]));
                    }
                }
            },
        );
        Self { rows, cols, tiles }
    }

    pub fn transpose(&self) -> Self {
        let width = self.cols.div_ceil(SIDE);
        let stripes = (0..width).flat_map(|stripe| self.tiles[stripe..].iter().step_by(width));
        Self {
            rows: self.cols,
            cols: self.rows,
            tiles: stripes.map(transposed).collect(),
        }
    }

    /// Blocks of whole bands.
    pub fn blocks(&self) -> Blocks {
        let count = (self.rows / BLOCK_ROWS).max(1);
        Blocks::of_size(self.rows, self.rows.div_ceil(count).next_multiple_of(SIDE))
    }

    /// Sets `out` to the products of the rows from `first` on, which begins a band.
    pub fn multiply(&self, first: usize, x: &[f64], out: &mut [f64]) {
        let width = self.cols.div_ceil(SIDE);
        let mut tables = [[0.0; 256]; SIDE / 8];
        out.fill(0.0);
        for (stripe, x) in x.chunks(SIDE).enumerate() {
            subset_sums(x, &mut tables);
            let tiles = self.tiles[first / SIDE * width + stripe..].iter();
            for (out, tile) in out.chunks_mut(SIDE).zip(tiles.step_by(width)) {
                for (out, word) in out.iter_mut().zip(tile) {
                    let bytes = word.to_le_bytes();
                    let at = |place: usize| tables[place][bytes[place] as usize];
                    *out +=
                        ((at(0) + at(1)) + (at(2) + at(3))) + ((at(4) + at(5)) + (at(6) + at(7)));
                }
            }
        }
    }
}

/// Fills one table for each eight values of `x`, with the sums of their subsets.
#[multiversion(targets("x86_64+avx2"))]
fn subset_sums(x: &[f64], tables: &mut [[f64; 256]]) {
    for (x, table) in x.chunks(8).zip(tables) {
        for bit in 0..8 {
            let value = x.get(bit).copied().unwrap_or(0.0);
            let (without, with) = table.split_at_mut(1 << bit);
            for (with, without) in with.iter_mut().zip(without) {
                *with = *without + value;
            }
        }
    }
}

/// The word whose bits are `cells`, each 0 or 1.
#[inline]
fn word_of(cells: &[u8; SIDE]) -> u64 {
    // The product gathers the low bit of each of eight bytes into the top byte.
    let byte = |cells: [u8; 8]| u64::from_le_bytes(cells).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let eights = cells.as_chunks().0.iter().rev();
    eights.fold(0, |word, &cells| word << 8 | byte(cells))
}

/// Swaps the off-diagonal quarters of the tile, then those of each quarter, and so on.
fn transposed(tile: &Tile) -> Tile {
    let mut tile = *tile;
    for half in [32, 16, 8, 4, 2, 1] {
        let left_columns = u64::MAX / ((1 << half) + 1);
        for square in tile.chunks_exact_mut(2 * half) {
            let (upper, lower) = square.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let differing = (*upper >> half ^ *lower) & left_columns;
                *upper ^= differing << half;
                *lower ^= differing;
            }
        }
    }
    tile
}
