//! A kernel and its transpose, in the order that makes their products fastest.

use super::{Kernel, Rows, Storage};
use crate::layers::{Layers, Shape};
use crate::{Pattern, parallel};

/// With no more entries than this, finding a better order costs more than it saves.
const FEW_ENTRIES: usize = 5_000;

/// K and Kᵗ, so that both products only read at random, and every block writes its own stretch.
pub struct TwoWay<'a> {
    /// K, renumbered.
    pub forward: Kernel<'a>,
    /// Its transpose.
    pub backward: Kernel<'a>,
    /// The pattern's number for each row.
    pub rows: Vec<u32>,
    /// The pattern's number for each column.
    pub cols: Vec<u32>,
    /// What kind of graph the pattern is.
    pub shape: Shape,
    /// The pattern's layers, if the order came from them.
    pub layers: Option<Layers>,
}

impl<'a> TwoWay<'a> {
    /// `values` over `pattern`, or ones.
    pub fn new(pattern: &'a Pattern, values: Option<&'a [f64]>) -> Self {
        let given = Kernel::new(pattern, values);
        let as_given = |len: usize| (0..len as u32).collect::<Vec<_>>();
        let (mut rows, mut cols) = (as_given(pattern.rows()), as_given(pattern.cols()));
        let (forward, backward, shape, layers) = match &given.storage {
            Storage::Dense(bits) => {
                let backward = Kernel::dense(bits.transpose());
                (given, backward, Shape::Expander, None)
            }
            Storage::Sparse(_) if pattern.len() <= FEW_ENTRIES => {
                let backward =
                    Rows::transposed(pattern, values, &rows, &cols, &pattern.column_lengths());
                (given, Kernel::sparse(backward), Shape::Thin, None)
            }
            Storage::Sparse(_) => {
                let (layers, lengths) = (Layers::of(pattern), pattern.column_lengths());
                (rows, cols) = layers.orders(pattern, &lengths);
                let (forward, backward) = parallel::join(
                    pattern.len(),
                    || Rows::renumbered(pattern, values, &rows, &cols),
                    || Rows::transposed(pattern, values, &rows, &cols, &lengths),
                );
                (
                    Kernel::sparse(forward),
                    Kernel::sparse(backward),
                    layers.shape,
                    Some(layers),
                )
            }
        };
        Self {
            forward,
            backward,
            rows,
            cols,
            shape,
            layers,
        }
    }

    /// Every (row, column, value) of K, unless it is packed into bits.
    pub(crate) fn entries(&self) -> Option<impl Iterator<Item = (usize, usize, f64)> + Clone> {
        let Storage::Sparse(sparse) = &self.forward.storage else {
            return None;
        };
        Some(sparse.entries())
    }
}

#[test]
fn every_storage_and_order_gives_the_same_products() {
    // Few entries; then enough to be renumbered; then bits, in two blocks with ragged edges.
    for (rows, cols, rarity) in [(20, 43, 3), (700, 500, 31), (1100, 131, 3)] {
        let pattern =
            Pattern::from_fn(rows, cols, |row, col| (row * col + row + col) % rarity == 1);
        let uneven: Vec<f64> = (0..pattern.len()).map(|at| (at % 5 + 1) as f64).collect();
        for values in [None, Some(uneven.as_slice())] {
            let (mut by_row, mut by_col) = (vec![0.0; rows], vec![0.0; cols]);
            for (entry, (row, col)) in pattern.pairs().enumerate() {
                let value = values.map_or(1.0, |values| values[entry]);
                by_row[row as usize] += value * f64::from(col);
                by_col[col as usize] += value * f64::from(row);
            }
            let kernel = TwoWay::new(&pattern, values);
            for (side, own, other, expected) in [
                (&kernel.forward, &kernel.rows, &kernel.cols, by_row),
                (&kernel.backward, &kernel.cols, &kernel.rows, by_col),
            ] {
                let x: Vec<f64> = other.iter().map(|&old| old.into()).collect();
                let mut found = vec![f64::NAN; own.len()];
                side.multiply(&x, &mut found, |_, _| ());
                let expected = own.iter().map(|&old| expected[old as usize]);
                assert_eq!(found, expected.collect::<Vec<_>>());
            }
        }
    }
}
