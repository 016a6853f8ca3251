//! Exact routing of a flow's errors along its heaviest forest.
//!
//! An approximate flow is rounded to whole numbers. Each row and column then misses its sum by an
//! exact amount, and each link of the forest makes up what the nodes below it miss. Rounding errors
//! inside a cluster cancel exactly, so a link's correction is accurate however light the link is.

use crate::exact::{IBig, Integers, Whole, bit_length, decode};
use crate::forest::Forest;
use crate::parallel::tabulate;
use crate::{RowFlow, with_whole};

/// The total of [lifted](Sums::lift) weights is near 2 to this power, which leaves room below it
/// for flows that would underflow if the weights summed to 1.
const LIFT: i32 = 900;

/// The exact sums that rows and columns must have.
#[derive(Clone, Copy, Debug)]
pub struct Sums<'a> {
    /// Of each row.
    pub rows: &'a Integers,
    /// Of each column.
    pub cols: &'a Integers,
    /// Of all rows together, or all columns if that is more.
    pub total: &'a IBig,
}

impl Sums<'_> {
    /// The power of two that takes an exact amount to the `f64` scale of this module.
    pub fn lift(&self) -> i32 {
        LIFT - bit_length(self.total) as i32
    }

    /// The row sums, [lifted](Self::lift): the weights of the [`RowFlow`] to be routed.
    pub fn lifted_rows(&self) -> Vec<f64> {
        self.rows.to_scaled(self.lift())
    }
}

/// What routing would change.
#[derive(Clone, Debug)]
pub struct Corrections {
    /// The flow to add to each link of the forest, [lifted](Sums::lift).
    pub of_links: Vec<f64>,
    /// Whether every tree's sums then hold exactly.
    pub closed: bool,
}

impl Corrections {
    /// The size of each correction beside its link's flow. A link at the edge of underflow is
    /// measured against 10⁻²⁹⁰ of its row.
    pub fn relative_sizes(&self, flow: RowFlow, forest: &Forest) -> Vec<f64> {
        tabulate(self.of_links.len(), 4, |link| {
            let faint = 1e-290 * flow.weights[forest.links[link].row()];
            self.of_links[link].abs() / forest.flows[link].max(faint)
        })
    }
}

/// A flow in whole numbers: the exact sums times 2^`shift`.
struct Grid {
    shift: usize,
    /// Takes a lifted flow to the grid.
    exponent: i32,
    bits: usize,
}

impl Grid {
    /// Fine enough that rounding every move changes the lightest link by less than 2⁻⁴⁴ of itself.
    fn new(flow: RowFlow, forest: &Forest, sums: Sums) -> Self {
        let lightest = forest.flows.iter().copied().fold(f64::MAX, f64::min);
        let wanted = 45 + flow.pattern.len().max(1).ilog2() as i32;
        let shift = (wanted - (decode(lightest).1 + 52 - sums.lift())).max(0);
        // Probabilities are at most 1, so no partial sum passes the total times the longest row.
        let headroom = 2 + flow.pattern.cols().max(1).ilog2() as usize;
        Self {
            shift: shift as usize,
            exponent: shift - sums.lift(),
            bits: bit_length(sums.total) + shift as usize + headroom,
        }
    }

    /// The correction of each link, and whether the trees close.
    fn route<T: Whole>(&self, flow: RowFlow, forest: &Forest, sums: Sums) -> (Vec<T>, bool) {
        let pattern = flow.pattern;
        let unit = T::from_big(&(IBig::ONE << self.shift));
        let mut missing = sums.rows.times(&unit);
        let blocks = pattern.scatter_blocks();
        let inflows = blocks.run(blocks.split(&mut missing), |rows, missing| {
            let mut inflow = vec![T::default(); pattern.cols()];
            for (row, missing) in rows.zip(missing) {
                let mut outflow = T::default();
                for (col, amount) in flow.row(row) {
                    let amount = T::from_scaled(amount, self.exponent);
                    outflow += &amount;
                    inflow[col] += &amount;
                }
                *missing -= &outflow;
            }
            inflow
        });
        missing.extend(sums.cols.times(&unit));
        for inflow in inflows {
            missing[pattern.rows()..]
                .iter_mut()
                .zip(&inflow)
                .for_each(|(missing, amount)| *missing -= amount);
        }
        let mut corrections = Vec::with_capacity(forest.links.len());
        for link in &forest.links {
            let correction = std::mem::take(&mut missing[link.node as usize]);
            missing[link.parent as usize] -= &correction;
            corrections.push(correction);
        }
        (
            corrections,
            missing.iter().all(|left| *left == T::default()),
        )
    }
}

/// The corrections that give `flow` the exact `sums`. Its probabilities must lie in [0, 1], and its
/// weights be the [lifted rows](Sums::lifted_rows).
pub fn corrections(flow: RowFlow, forest: &Forest, sums: Sums) -> Corrections {
    let grid = Grid::new(flow, forest, sums);
    with_whole!(grid.bits, T => {
        let (amounts, closed) = grid.route::<T>(flow, forest, sums);
        Corrections { of_links: amounts.iter().map(|amount| amount.to_scaled(-grid.exponent)).collect(), closed }
    })
}

/// The corrected flow on every move, which may be negative, and the factor by which its sums
/// exceed `sums`. `None` if some tree does not close. `flow` is as for [`corrections`].
pub fn corrected(flow: RowFlow, forest: &Forest, sums: Sums) -> Option<(Integers, IBig)> {
    let grid = Grid::new(flow, forest, sums);
    with_whole!(grid.bits, T => {
        let (corrections, closed) = grid.route::<T>(flow, forest, sums);
        let moves = (0..flow.pattern.rows()).flat_map(|row| flow.row(row));
        let mut amounts: Vec<T> = moves.map(|(_, amount)| T::from_scaled(amount, grid.exponent)).collect();
        forest.links.iter().zip(&corrections).for_each(|(link, correction)| amounts[link.entry as usize] += correction);
        closed.then(|| (T::store(amounts), IBig::ONE << grid.shift))
    })
}
