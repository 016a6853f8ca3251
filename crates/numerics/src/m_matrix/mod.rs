//! Factors of M = D − A, where A is not negative and D is diagonal.
//!
//! Off the diagonal this elimination only adds, multiplies and divides positive numbers, and so do
//! the solves. Every entry of a solution is therefore accurate beside its own size. Packaged
//! factorisations subtract on the diagonal, so only the ordering is borrowed.

mod dense;
mod factors;
mod fronts;
mod multifrontal;

use std::sync::Arc;

pub use factors::Factors;
pub(crate) use factors::Side;

use crate::components::UnionFind;
use crate::elimination::minimum_degree;
use crate::{Control, Pattern, Sparse, Stop, Wide};
use factors::Values;
use fronts::Fronts;
use multifrontal::{Failure, Job};

/// The updates that one elimination may take for each entry of the matrix. Maps of a million
/// states fit; meshes in three dimensions and expanders do not.
const WORK_PER_ENTRY: f64 = 1.5e4;
/// This many updates are always affordable: any matrix of 1,500 rows fits.
const SMALL_WORK: f64 = 6e8;
/// The updates that one elimination may take when nothing else has worked.
const MOST_WORK: f64 = 1e11;
/// Up to this many states, an order is found in seconds even for an expander.
const ALWAYS_ORDERED: usize = 30_000;
/// Up to this many states, no order is worth looking for.
const TINY: usize = 24;

/// How the diagonal of M is given.
#[derive(Clone, Copy)]
pub(crate) enum Pivots<'a> {
    /// M = σ·I − A.
    Shifted(f64),
    /// By M's row sums, so that no pivot needs a subtraction (Grassmann, Taksar and Heyman 1985).
    /// A's own diagonal is ignored.
    Leaking(&'a [f64]),
}

/// An order of elimination for one pattern, ready to factor any values on it.
pub(crate) struct Plan {
    fronts: Arc<Fronts>,
    needs_wide: bool,
    /// Whether numbers may underflow. That spares the slow arithmetic of [`Wide`], but only those
    /// entries of a solution are accurate that lie well within the range of `f64` from the greatest.
    pub bears_underflow: bool,
}

impl Plan {
    /// A plan, if elimination is likely to beat iteration on this matrix.
    pub fn if_cheap(matrix: &Sparse) -> Option<Self> {
        let most_work = SMALL_WORK.max(WORK_PER_ENTRY * matrix.values().len() as f64);
        Self::unless_tangled(matrix, most_work)
    }

    fn unless_tangled(matrix: &Sparse, most_work: f64) -> Option<Self> {
        let even_if_dense = (matrix.rows() as f64).powi(3) / 6.0 <= most_work;
        (even_if_dense || !fans_out(matrix.pattern())).then(|| Self::within(matrix, most_work))?
    }

    /// A plan, if elimination can be afforded at all.
    pub fn if_possible(matrix: &Sparse) -> Option<Self> {
        match matrix.rows() {
            ..=ALWAYS_ORDERED => Self::within(matrix, MOST_WORK),
            _ => Self::unless_tangled(matrix, MOST_WORK),
        }
    }

    /// A plan, if it takes at most `most_work` updates of a pair of entries.
    pub fn within(matrix: &Sparse, most_work: f64) -> Option<Self> {
        let order = match matrix.rows() {
            n @ ..=TINY => (0..n as u32).collect(),
            _ => minimum_degree(matrix.pattern(), most_work)?,
        };
        Some(Self {
            fronts: Fronts::new(matrix.pattern(), &order, most_work.max(TINY.pow(3) as f64))?
                .into(),
            needs_wide: false,
            bears_underflow: false,
        })
    }

    /// About how many solves cost as much as one factorisation.
    pub fn solves_per_factor(&self) -> usize {
        4 + (self.fronts.work / (16 * self.fronts.values + 1) as f64) as usize
    }

    /// The factors of M. `None` if M is singular, or a shift is not above A's Perron root.
    pub fn factor(
        &mut self,
        matrix: &Sparse,
        pivots: Pivots,
        control: &Control,
    ) -> Result<Option<Factors>, Stop> {
        let job = Job {
            fronts: &self.fronts,
            entries: matrix.values(),
            pivots,
            bears_underflow: self.bears_underflow,
            control,
        };
        let mut found = Err(Failure::OutOfRange);
        if !self.needs_wide {
            found = job.run::<f64>().map(Values::Narrow);
        }
        if matches!(found, Err(Failure::OutOfRange)) {
            found = job.run::<Wide>().map(Values::Wide);
            self.needs_wide = true;
        }
        match found {
            Ok(values) => Ok(Some(Factors {
                fronts: self.fronts.clone(),
                values,
                bears_underflow: self.bears_underflow,
            })),
            Err(Failure::Stopped(stop)) => Err(stop),
            Err(Failure::Singular | Failure::OutOfRange) => Ok(None),
        }
    }
}

/// Whether a breadth-first search meets far more nodes at one depth than on a map, and they meet
/// again further on, as on an expander and unlike a tree.
/// There the fill is ruinous, and even the search for an order is slow.
fn fans_out(graph: &Pattern) -> bool {
    let n = graph.rows();
    // The order puts a node with very many links last, where it makes little fill.
    let is_hub = |node| graph.row(node).len() > 10 * n.isqrt();
    let mut seen: Vec<bool> = (0..n).map(is_hub).collect();
    if seen.iter().filter(|&&is_hub| is_hub).count() > n.isqrt() {
        return true;
    }
    let widest = (n / 10).min(25 * n.isqrt());
    let wide_level = (0..n as u32).find_map(|root| {
        let mut level = Vec::new();
        if !std::mem::replace(&mut seen[root as usize], true) {
            level.push(root);
        }
        while (1..=widest).contains(&level.len()) {
            let next = level
                .iter()
                .flat_map(|&node| graph.row(node as usize))
                .copied();
            level = next
                .filter(|&node| !std::mem::replace(&mut seen[node as usize], true))
                .collect();
        }
        (!level.is_empty()).then_some(level)
    });
    wide_level.is_some_and(|level| {
        level.iter().for_each(|&node| seen[node as usize] = false);
        let mut beyond = UnionFind::new(n);
        for (a, b) in graph
            .pairs()
            .filter(|&(a, b)| !seen[a as usize] && !seen[b as usize])
        {
            beyond.join(a, b);
        }
        let mut counts = vec![0; n];
        level
            .iter()
            .for_each(|&node| counts[beyond.find(node) as usize] += 1);
        counts.iter().any(|&count| count > widest / 4)
    })
}

#[test]
fn a_bushy_tree_is_eliminated_and_an_expander_is_not() {
    let n = 5_000;
    let two_way = |links: &mut dyn Iterator<Item = (u32, u32)>| {
        let moves: Vec<_> = links.flat_map(|(a, b)| [(a, b), (b, a)]).collect();
        Pattern::from_pairs(n as usize, n as usize, moves)
    };
    let tree = || (1..n).map(|node| (node, node / 3));
    assert!(!fans_out(&two_way(&mut tree())));
    let shortcuts = (0..n).map(|node| (node, (node * node + 7) % n));
    assert!(fans_out(&two_way(&mut tree().chain(shortcuts))));
}
