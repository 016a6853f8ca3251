//! Where a sparse matrix has entries.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::parallel::Blocks;
use crate::{NONE, pick};

/// A 0/1 matrix in compressed rows. Each row's columns are in range, ascending and distinct.
///
/// Entries are numbered row by row; arrays of values "over the pattern" follow that numbering.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Pattern {
    cols: usize,
    starts: Vec<u32>,
    indices: Vec<u32>,
}

#[derive(Deserialize)]
struct Unchecked {
    cols: usize,
    starts: Vec<u32>,
    indices: Vec<u32>,
}

impl TryFrom<Unchecked> for Pattern {
    type Error = &'static str;

    fn try_from(raw: Unchecked) -> Result<Self, Self::Error> {
        Self::from_rows(raw.cols, raw.starts, raw.indices)
            .ok_or("the compressed rows are malformed")
    }
}

impl Pattern {
    /// From compressed rows, or `None` if they are malformed, unsorted or repeat an entry.
    pub fn from_rows(cols: usize, starts: Vec<u32>, indices: Vec<u32>) -> Option<Self> {
        let framed = starts.first() == Some(&0)
            && starts.is_sorted()
            && starts[starts.len() - 1] as usize == indices.len();
        let pattern = Self {
            cols,
            starts,
            indices,
        };
        let sound = |row: &[u32]| {
            row.is_sorted_by(|a, b| a < b) && row.last().is_none_or(|&col| (col as usize) < cols)
        };
        (framed && cols < NONE as usize && (0..pattern.rows()).all(|row| sound(pattern.row(row))))
            .then_some(pattern)
    }

    /// From (row, column) pairs in any order; a repeated pair counts once.
    ///
    /// # Panics
    /// If an index is out of range.
    pub fn from_pairs(
        rows: usize,
        cols: usize,
        pairs: impl IntoIterator<Item = (u32, u32), IntoIter: Clone>,
    ) -> Self {
        let (mut starts, mut indices) = group_by_key(rows, pairs.into_iter());
        let (mut begin, mut kept) = (0, 0);
        for end in &mut starts[1..] {
            let row = begin..*end as usize;
            indices[row.clone()].sort_unstable();
            let mut previous = NONE;
            for entry in row.clone() {
                let col = indices[entry];
                assert!((col as usize) < cols, "column {col} is out of range");
                indices[kept] = col;
                kept += usize::from(col != previous);
                previous = col;
            }
            (begin, *end) = (row.end, kept as u32);
        }
        indices.truncate(kept);
        Self {
            cols,
            starts,
            indices,
        }
    }

    /// The entries where `has(row, col)` holds.
    pub fn from_fn(rows: usize, cols: usize, mut has: impl FnMut(usize, usize) -> bool) -> Self {
        let (mut starts, mut indices) = (vec![0], Vec::new());
        for row in 0..rows {
            indices.extend((0..cols).filter(|&col| has(row, col)).map(|col| col as u32));
            starts.push(indices.len() as u32);
        }
        Self {
            cols,
            starts,
            indices,
        }
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    #[inline]
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    /// The first entry of each row, then the number of entries.
    #[inline]
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// The column of each entry.
    #[inline]
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The entries of one row.
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    /// The columns of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[u32] {
        &self.indices[self.range(row)]
    }

    /// The columns of each of some consecutive rows.
    #[inline]
    pub(crate) fn rows_in(&self, rows: Range<usize>) -> impl Iterator<Item = &[u32]> {
        self.starts[rows.start..=rows.end]
            .windows(2)
            .map(|ends| &self.indices[ends[0] as usize..ends[1] as usize])
    }

    /// The number of the entry at (`row`, `col`), if there is one.
    #[inline]
    pub fn find(&self, row: usize, col: usize) -> Option<usize> {
        let offset = self.row(row).binary_search(&(col as u32)).ok()?;
        Some(self.starts[row] as usize + offset)
    }

    /// Every (row, column), in entry order.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> + Clone + '_ {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |&col| (row as u32, col)))
    }

    /// The rows, in blocks of equal cost.
    pub fn blocks(&self) -> Blocks {
        Blocks::balanced(&self.starts, usize::MAX)
    }

    /// The rows in few blocks, for work in which each block fills its own array over the columns.
    pub fn scatter_blocks(&self) -> Blocks {
        Blocks::balanced(
            &self.starts,
            (self.len() / (8 * self.cols.max(1))).clamp(1, 4) * 2,
        )
    }

    /// The number of entries in each column.
    pub fn column_lengths(&self) -> Vec<u32> {
        let mut lengths = vec![0; self.cols];
        self.indices
            .iter()
            .for_each(|&col| lengths[col as usize] += 1);
        lengths
    }

    /// The transpose.
    #[must_use]
    pub fn transpose(&self) -> Self {
        let (starts, indices) = group_by_key(self.cols, self.pairs().map(|(row, col)| (col, row)));
        Self {
            cols: self.rows(),
            starts,
            indices,
        }
    }

    /// The transpose, and for each of its entries the number of that entry here.
    pub fn transpose_with_origin(&self) -> (Self, Vec<u32>) {
        let mut next = key_starts(self.cols, self.indices.iter().copied());
        let starts = next.clone();
        let (mut indices, mut origin) = (vec![0; self.len()], vec![0; self.len()]);
        for row in 0..self.rows() {
            for entry in self.range(row) {
                let slot = &mut next[self.indices[entry] as usize];
                (indices[*slot as usize], origin[*slot as usize]) = (row as u32, entry as u32);
                *slot += 1;
            }
        }
        (
            Self {
                cols: self.rows(),
                starts,
                indices,
            },
            origin,
        )
    }

    /// The entries where `keep(row, col, entry)` holds, and the number that each had here.
    pub fn filter(&self, mut keep: impl FnMut(usize, usize, usize) -> bool) -> (Self, Vec<u32>) {
        let (mut starts, mut origin) = (vec![0], Vec::with_capacity(self.len()));
        for row in 0..self.rows() {
            let kept = self
                .range(row)
                .filter(|&entry| keep(row, self.indices[entry] as usize, entry));
            origin.extend(kept.map(|entry| entry as u32));
            starts.push(origin.len() as u32);
        }
        let indices = pick(&self.indices, &origin).collect();
        (
            Self {
                cols: self.cols,
                starts,
                indices,
            },
            origin,
        )
    }

    /// The submatrix on the given rows and columns, in the order given, and the number that each
    /// of its entries had here.
    pub fn select(&self, rows: &[u32], cols: &[u32]) -> (Self, Vec<u32>) {
        let mut renumbered = vec![NONE; self.cols];
        cols.iter()
            .zip(0..)
            .for_each(|(&col, new)| renumbered[col as usize] = new);
        let (mut starts, mut indices, mut origin) = (vec![0], Vec::new(), Vec::new());
        let mut kept = Vec::new();
        for &row in rows {
            let entries = self
                .range(row as usize)
                .map(|entry| (renumbered[self.indices[entry] as usize], entry as u32));
            kept.extend(entries.filter(|&(col, _)| col != NONE));
            kept.sort_unstable_by_key(|&(col, _)| col);
            indices.extend(kept.iter().map(|&(col, _)| col));
            origin.extend(kept.drain(..).map(|(_, entry)| entry));
            starts.push(indices.len() as u32);
        }
        (
            Self {
                cols: cols.len(),
                starts,
                indices,
            },
            origin,
        )
    }

    /// The nodes of a square pattern that some source reaches: the sources, then the rest in
    /// breadth-first order.
    pub fn reached_from(&self, is_source: &[bool]) -> Vec<u32> {
        let mut seen = is_source.to_vec();
        let mut order: Vec<u32> = (0..seen.len() as u32)
            .filter(|&node| seen[node as usize])
            .collect();
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            let row = self.row(node as usize).iter();
            order.extend(row.filter(|&&to| !std::mem::replace(&mut seen[to as usize], true)));
            next += 1;
        }
        order
    }

    /// Whether the pattern is square with every diagonal entry.
    pub fn has_diagonal(&self) -> bool {
        self.rows() == self.cols
            && self
                .rows_in(0..self.cols)
                .zip(0..)
                .all(|(cols, row)| cols.contains(&row))
    }

    /// Whether the pattern equals its transpose.
    pub fn is_symmetric(&self) -> bool {
        if self.rows() != self.cols {
            return false;
        }
        // Rows are read in order, so each column meets its mirror row's entries in order too.
        let mut next = self.starts[..self.cols].to_vec();
        (0..self.cols).all(|row| {
            self.row(row).iter().all(|&col| {
                let mirror = next[col as usize];
                next[col as usize] += 1;
                mirror < self.starts[col as usize + 1]
                    && self.indices[mirror as usize] as usize == row
            })
        })
    }
}

/// Where each key's group begins, for keys in `0..keys`, then the total.
fn key_starts(keys: usize, items: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut starts = vec![0u32; keys + 1];
    items.for_each(|key| starts[key as usize + 1] += 1);
    for key in 0..keys {
        starts[key + 1] += starts[key];
    }
    starts
}

/// A stable counting sort of (key, value) items: each key's start, then the values.
pub(crate) fn group_by_key<T: Copy + Default>(
    keys: usize,
    items: impl Iterator<Item = (u32, T)> + Clone,
) -> (Vec<u32>, Vec<T>) {
    let starts = key_starts(keys, items.clone().map(|(key, _)| key));
    let mut next = starts.clone();
    let mut values = vec![T::default(); starts[keys] as usize];
    items.for_each(|(key, value)| {
        values[next[key as usize] as usize] = value;
        next[key as usize] += 1;
    });
    (starts, values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_sorted_and_counted_once() {
        let pattern = Pattern::from_pairs(3, 3, [(2, 1), (0, 2), (2, 0), (0, 2)]);
        assert_eq!(
            pattern.pairs().collect::<Vec<_>>(),
            [(0, 2), (2, 0), (2, 1)]
        );
        assert!(!pattern.is_symmetric());
        assert_eq!(pattern.transpose(), pattern.transpose_with_origin().0);
        assert_eq!(pattern.select(&[2], &[1, 0]).1, [2, 1]);
    }

    #[test]
    fn malformed_rows_are_refused() {
        assert!(Pattern::from_rows(2, vec![0, 2], vec![1, 0]).is_none());
        assert!(Pattern::from_rows(2, vec![0, 1], vec![2]).is_none());
        assert!(Pattern::from_rows(2, vec![0, 3, 1], vec![0]).is_none());
        assert!(Pattern::from_rows(2, vec![], vec![]).is_none());
    }
}
