//! A sparse matrix of `f64`, and its conversions to and from nalgebra.

use std::sync::Arc;

use nalgebra::DMatrix;
use nalgebra_sparse::CsrMatrix;
use serde::{Deserialize, Serialize};

use crate::pattern::group_by_key;
use crate::{Pattern, compensated_sum, pick};

/// Values over a shared [`Pattern`]. A stored value may be zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Sparse {
    pattern: Arc<Pattern>,
    values: Vec<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    pattern: Arc<Pattern>,
    values: Vec<f64>,
}

impl TryFrom<Unchecked> for Sparse {
    type Error = &'static str;

    fn try_from(Unchecked { pattern, values }: Unchecked) -> Result<Self, Self::Error> {
        (pattern.len() == values.len())
            .then_some(Self { pattern, values })
            .ok_or("a matrix needs one value for each entry")
    }
}

impl Sparse {
    /// One value for each entry of `pattern`.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn new(pattern: impl Into<Arc<Pattern>>, values: Vec<f64>) -> Self {
        let pattern = pattern.into();
        assert_eq!(pattern.len(), values.len(), "one value for each entry");
        Self { pattern, values }
    }

    /// From (row, column, value) in any order; the values of a repeated entry add up.
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn from_triplets(
        rows: usize,
        cols: usize,
        triplets: impl IntoIterator<Item = (u32, u32, f64), IntoIter: Clone>,
    ) -> Self {
        let triplets = triplets.into_iter();
        // Most files are in order already, and then need no copy to sort.
        if triplets
            .clone()
            .is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1))
        {
            return Self::from_ascending(rows, cols, triplets);
        }
        let by_row = triplets.map(|(row, col, value)| (row, (col, value)));
        let (mut starts, mut entries) = group_by_key(rows, by_row);
        let (mut indices, mut values) = (
            Vec::with_capacity(entries.len()),
            Vec::with_capacity(entries.len()),
        );
        let mut begin = 0;
        for end in &mut starts[1..] {
            let row = &mut entries[begin..*end as usize];
            row.sort_by_key(|&(col, _)| col);
            for repeats in row.chunk_by(|a, b| a.0 == b.0) {
                indices.push(repeats[0].0);
                values.push(repeats.iter().map(|&(_, value)| value).sum());
            }
            (begin, *end) = (*end as usize, indices.len() as u32);
        }
        Self::new(
            Pattern::from_rows(cols, starts, indices).expect("columns are in range"),
            values,
        )
    }

    fn from_ascending(
        rows: usize,
        cols: usize,
        triplets: impl Iterator<Item = (u32, u32, f64)> + Clone,
    ) -> Self {
        let len = triplets.clone().count();
        let (mut indices, mut values) = (Vec::with_capacity(len), Vec::with_capacity(len));
        let mut starts = vec![0; rows + 1];
        triplets.for_each(|(row, col, value)| {
            indices.push(col);
            values.push(value);
            starts[row as usize + 1] = indices.len() as u32;
        });
        (1..=rows).for_each(|row| starts[row] = starts[row].max(starts[row - 1]));
        let pattern = Pattern::from_rows(cols, starts, indices);
        Self::new(pattern.expect("columns are in range"), values)
    }

    /// From each row's (column, value), ascending.
    ///
    /// # Panics
    /// If a row's columns are out of range or out of order.
    pub fn from_sorted_rows(
        cols: usize,
        rows: impl IntoIterator<Item: IntoIterator<Item = (usize, f64)>>,
    ) -> Self {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in rows {
            row.into_iter().for_each(|(col, value)| {
                indices.push(col as u32);
                values.push(value);
            });
            starts.push(indices.len() as u32);
        }
        let pattern = Pattern::from_rows(cols, starts, indices);
        Self::new(pattern.expect("rows are sorted and in range"), values)
    }

    /// Where the entries are.
    #[inline]
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    /// The values, in entry order.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The pattern and the values.
    pub fn into_parts(self) -> (Arc<Pattern>, Vec<f64>) {
        (self.pattern, self.values)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.pattern.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.pattern.cols()
    }

    /// The value at (`row`, `col`); zero where nothing is stored.
    pub fn get(&self, row: usize, col: usize) -> f64 {
        self.pattern
            .find(row, col)
            .map_or(0.0, |entry| self.values[entry])
    }

    /// The (column, value) of one row's entries.
    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + '_ {
        let range = self.pattern.range(row);
        self.pattern.indices()[range.clone()]
            .iter()
            .zip(&self.values[range])
            .map(|(&col, &value)| (col as usize, value))
    }

    /// Every (row, column, value), in entry order.
    pub fn triplets(&self) -> impl Iterator<Item = (u32, u32, f64)> + Clone + '_ {
        (0..self.rows()).flat_map(|row| {
            self.row(row)
                .map(move |(col, value)| (row as u32, col as u32, value))
        })
    }

    /// A bound on the relative error of [`row_times`](Self::row_times), where no term is negative.
    pub(crate) const ROW_ROUNDING: f64 = 17.0 * f64::EPSILON;

    /// One row times `x`. A long row is summed in pieces, so that a hub's rounding does not add up.
    #[inline]
    pub(crate) fn row_times(&self, row: usize, x: &[f64]) -> f64 {
        const PIECE: usize = 32;
        let (cols, values) = (self.pattern.row(row), &self.values[self.pattern.range(row)]);
        let piece = |(cols, values): (&[u32], &[f64])| -> f64 {
            pick(x, cols).zip(values).map(|(x, value)| value * x).sum()
        };
        if cols.len() <= PIECE {
            piece((cols, values))
        } else {
            compensated_sum(cols.chunks(PIECE).zip(values.chunks(PIECE)).map(piece))
        }
    }

    /// Sets `out` to this matrix times `x`.
    pub fn multiply(&self, x: &[f64], out: &mut [f64]) {
        self.pattern.blocks().fill(out, |row| {
            self.row(row).map(|(col, value)| value * x[col]).sum()
        });
    }

    /// The transpose.
    #[must_use]
    pub fn transpose(&self) -> Self {
        self.gather(self.pattern.transpose_with_origin())
    }

    /// The submatrix on the given rows and columns, in the order given.
    #[must_use]
    pub fn select(&self, rows: &[u32], cols: &[u32]) -> Self {
        self.gather(self.pattern.select(rows, cols))
    }

    /// The same matrix without its stored zeros.
    #[must_use]
    pub fn without_zeros(self) -> Self {
        if self.values.contains(&0.0) {
            self.gather(self.pattern.filter(|_, _, entry| self.values[entry] != 0.0))
        } else {
            self
        }
    }

    fn gather(&self, (pattern, origin): (Pattern, Vec<u32>)) -> Self {
        Self::new(pattern, pick(&self.values, &origin).collect())
    }
}

impl From<&DMatrix<f64>> for Sparse {
    fn from(dense: &DMatrix<f64>) -> Self {
        let pattern = Pattern::from_fn(dense.nrows(), dense.ncols(), |row, col| {
            dense[(row, col)] != 0.0
        });
        let values = pattern
            .pairs()
            .map(|(row, col)| dense[(row as usize, col as usize)])
            .collect();
        Self::new(pattern, values)
    }
}

impl From<&CsrMatrix<f64>> for Sparse {
    fn from(csr: &CsrMatrix<f64>) -> Self {
        let narrow = |indices: &[usize]| indices.iter().map(|&index| index as u32).collect();
        let pattern = Pattern::from_rows(
            csr.ncols(),
            narrow(csr.row_offsets()),
            narrow(csr.col_indices()),
        );
        Self::new(
            pattern.expect("nalgebra keeps rows sorted and in range"),
            csr.values().to_vec(),
        )
    }
}

impl From<&Sparse> for DMatrix<f64> {
    fn from(sparse: &Sparse) -> Self {
        let mut dense = Self::zeros(sparse.rows(), sparse.cols());
        sparse
            .triplets()
            .for_each(|(row, col, value)| dense[(row as usize, col as usize)] = value);
        dense
    }
}

impl From<&Sparse> for CsrMatrix<f64> {
    fn from(sparse: &Sparse) -> Self {
        let widen = |indices: &[u32]| indices.iter().map(|&index| index as usize).collect();
        let (starts, indices) = (
            widen(sparse.pattern.starts()),
            widen(sparse.pattern.indices()),
        );
        Self::try_from_csr_data(
            sparse.rows(),
            sparse.cols(),
            starts,
            indices,
            sparse.values.clone(),
        )
        .expect("a pattern's rows are sorted and in range")
    }
}

#[test]
fn repeated_entries_add_up_and_survive_nalgebra() {
    let sparse = Sparse::from_triplets(2, 3, [(1, 2, 1.0), (0, 1, 2.0), (1, 2, 0.5)]);
    assert_eq!(sparse.transpose().get(2, 1), 1.5);
    assert_eq!(Sparse::from(&DMatrix::from(&sparse)), sparse);
    assert_eq!(Sparse::from(&CsrMatrix::from(&sparse)), sparse);
}
