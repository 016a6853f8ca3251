//! The rates of one level, stored for fast sweeps.

use std::ops::Range;

use crate::pattern::group_by_key;
use crate::{NONE, Sparse};

/// Rows are sorted by length within stretches of this many, so that the end of each row's loop
/// is predictable and neighbours stay close in memory.
const STRETCH: usize = 1024;
/// Longer rows count as equally long.
const LONG: usize = 31;

/// A square matrix in compressed rows, with no diagonal and with its columns in any order.
pub(super) struct Rows {
    starts: Vec<u32>,
    /// Each is below the number of rows.
    cols: Vec<u32>,
    pub rates: Vec<f64>,
}

/// [`Rows`] whose rates are yet to be filled in, and how they were numbered before.
pub(super) struct Arranged {
    pub rows: Rows,
    /// The new number of each node.
    pub position: Vec<u32>,
    /// The former number of each entry.
    pub origin: Vec<u32>,
}

impl Rows {
    /// Renumbers compressed rows in about the given `order`, and drops their diagonal.
    pub fn arrange(starts: &[u32], cols: &[u32], order: &[u32]) -> Arranged {
        let range = |node: u32| starts[node as usize] as usize..starts[node as usize + 1] as usize;
        let key = |(place, &node): (usize, &u32)| {
            let key = place / STRETCH * (LONG + 1) + range(node).len().min(LONG);
            (key as u32, node)
        };
        let keyed: Vec<_> = order.iter().enumerate().map(key).collect();
        let keys = order.len().div_ceil(STRETCH) * (LONG + 1);
        let order = group_by_key(keys, keyed.iter().copied()).1;
        let mut position = vec![NONE; starts.len() - 1];
        (0..)
            .zip(&order)
            .for_each(|(place, &node)| position[node as usize] = place);
        assert!(!position.contains(&NONE), "the order holds every node");

        let (mut new_starts, mut origin) = (vec![0], Vec::with_capacity(cols.len()));
        let mut new_cols = Vec::with_capacity(cols.len());
        for &node in &order {
            for entry in range(node).filter(|&entry| cols[entry] != node) {
                origin.push(entry as u32);
                new_cols.push(position[cols[entry] as usize]);
            }
            new_starts.push(origin.len() as u32);
        }
        let rows = Self {
            starts: new_starts,
            cols: new_cols,
            rates: vec![0.0; origin.len()],
        };
        Arranged {
            rows,
            position,
            origin,
        }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    pub fn cols(&self) -> &[u32] {
        &self.cols
    }

    #[inline]
    pub fn range(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    #[inline]
    pub fn row(&self, node: usize) -> impl Iterator<Item = (usize, f64)> + Clone + '_ {
        let entries = self.cols[self.range(node)].iter();
        entries
            .zip(&self.rates[self.range(node)])
            .map(|(&col, &rate)| (col as usize, rate))
    }

    /// Σ rate·x over one row.
    #[inline]
    pub fn times(&self, node: usize, x: &[f64]) -> f64 {
        assert_eq!(x.len(), self.nodes());
        // SAFETY: every column is below the number of nodes.
        let term = |(col, rate): (usize, f64)| rate * unsafe { x.get_unchecked(col) };
        self.row(node).map(term).sum()
    }

    pub fn to_sparse(&self) -> Sparse {
        let entries = (0..self.nodes()).flat_map(|node| {
            self.row(node)
                .map(move |(col, rate)| (node as u32, col as u32, rate))
        });
        Sparse::from_triplets(self.nodes(), self.nodes(), entries)
    }
}
