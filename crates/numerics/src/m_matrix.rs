//! Factors of M = D − A, where A is not negative and D is diagonal.
//!
//! Off the diagonal this elimination only adds, multiplies and divides positive numbers, and so do
//! the solves. Every entry of a solution is therefore accurate beside its own size.

use std::ops::{Add, Div, Mul, Sub};
use std::sync::Arc;

use crate::components::UnionFind;
use crate::elimination::{Elimination, Rule};
use crate::{Control, NONE, Pattern, Sparse, Stop, Wide};

/// The updates that one elimination may take for each entry of the matrix. Maps of a million
/// states fit; meshes in three dimensions and expanders do not.
const WORK_PER_ENTRY: f64 = 5e3;
/// The same for a graph that is long and thin.
const THIN_WORK_PER_ENTRY: f64 = 100.0;
/// This many updates are always affordable: any matrix of 1,500 rows fits.
const SMALL_WORK: f64 = 6e8;
/// The updates that one elimination may take when nothing else has worked.
const MOST_WORK: f64 = 1e11;
/// Up to this many states, no order is worth looking for.
const TINY: usize = 24;

/// How the diagonal of M is given.
#[derive(Clone, Copy)]
pub(crate) enum Pivots<'a> {
    /// M = σ·I − A.
    Shifted(f64),
    /// By M's row sums, so that no pivot needs a subtraction (Grassmann, Taksar and Heyman).
    /// A's own diagonal is ignored.
    Leaking(&'a [f64]),
}

/// A matrix A with an order of elimination, ready to be factored for any diagonal.
pub(crate) struct Plan {
    elimination: Arc<Elimination>,
    /// For each entry of A, twice its slot, plus 1 if it points to the earlier end.
    places: Vec<u32>,
    needs_wide: bool,
}

impl Plan {
    /// A plan, if elimination is likely to beat iteration on this matrix.
    pub fn if_cheap(matrix: &Sparse) -> Option<Self> {
        let most_work = SMALL_WORK.max(WORK_PER_ENTRY * matrix.values().len() as f64);
        Self::unless_tangled(matrix, most_work)
    }

    /// A plan, if elimination costs no more than a few sweeps, as on paths and trees.
    pub fn if_thin(matrix: &Sparse) -> Option<Self> {
        Self::unless_tangled(matrix, THIN_WORK_PER_ENTRY * matrix.values().len() as f64)
    }

    fn unless_tangled(matrix: &Sparse, most_work: f64) -> Option<Self> {
        let even_if_dense = (matrix.rows() as f64).powi(3) / 6.0 <= most_work;
        (even_if_dense || !fans_out(matrix.pattern())).then(|| Self::within(matrix, most_work))?
    }

    /// A plan, if elimination can be afforded at all.
    pub fn if_possible(matrix: &Sparse) -> Option<Self> {
        Self::within(matrix, MOST_WORK)
    }

    fn within(matrix: &Sparse, most_work: f64) -> Option<Self> {
        let elimination = match matrix.rows() {
            n @ ..=TINY => {
                Elimination::in_order(matrix.pattern(), (0..n as u32).collect(), f64::MAX)
            }
            _ => Elimination::plan(matrix.pattern(), most_work),
        }?;
        let place = |(from, to): (u32, u32)| {
            if from == to {
                return NONE;
            }
            let (slot, is_outward) = elimination.slot(from as usize, to as usize);
            2 * slot as u32 + u32::from(!is_outward)
        };
        let places = matrix.pattern().pairs().map(place).collect();
        Some(Self {
            elimination: elimination.into(),
            places,
            needs_wide: false,
        })
    }

    /// About how many solves cost as much as one factorisation.
    pub fn solves_per_factor(&self) -> usize {
        (self.elimination.work() / (4 * self.elimination.later().len() + 1) as f64) as usize
    }

    /// The factors of M. `None` if a shift is not above A's Perron root.
    pub fn factor(
        &mut self,
        matrix: &Sparse,
        pivots: Pivots,
        control: &Control,
    ) -> Result<Option<Factors>, Stop> {
        let mut found = None;
        if !self.needs_wide {
            let (rule, links) = self.eliminate::<f64>(matrix, pivots, control)?;
            self.needs_wide = rule.is_out_of_range;
            found = rule
                .into_pivots()
                .map(|pivots| (pivots, Links::Narrow(links)));
        }
        if self.needs_wide {
            let (rule, links) = self.eliminate::<Wide>(matrix, pivots, control)?;
            found = rule
                .into_pivots()
                .map(|pivots| (pivots, Links::Wide(links)));
        }
        let elimination = self.elimination.clone();
        Ok(found.map(|(pivots, links)| Factors {
            elimination,
            pivots,
            links,
        }))
    }

    fn eliminate<T: Scalar>(
        &self,
        matrix: &Sparse,
        pivots: Pivots,
        control: &Control,
    ) -> Result<(Pivoting<T>, Vec<[T; 2]>), Stop> {
        let mut links = vec![[T::default(); 2]; self.elimination.later().len()];
        for (&place, &value) in self.places.iter().zip(matrix.values()) {
            if place != NONE {
                links.as_flattened_mut()[place as usize] = value.into();
            }
        }
        let start = |&node: &u32| match (pivots, node as usize) {
            (Pivots::Shifted(shift), node) => T::from(shift - matrix.get(node, node)),
            (Pivots::Leaking(leaks), node) => T::from(leaks[node]),
        };
        let given: Vec<T> = self.elimination.order().iter().map(start).collect();
        let mut rule = Pivoting {
            is_leaking: matches!(pivots, Pivots::Leaking(_)),
            pivots: Vec::with_capacity(given.len()),
            given,
            gathered: T::default(),
            is_out_of_range: false,
            is_singular: false,
        };
        self.elimination.run(&mut rule, &mut links, control)?;
        Ok((rule, links))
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

/// `f64`, which is fast, or [`Wide`], which is used once an entry nears the end of that range.
trait Scalar:
    Copy
    + Default
    + PartialOrd
    + From<f64>
    + Into<Wide>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// Whether products and quotients of any three such numbers keep all their digits.
    fn is_in_range(self) -> bool;
}

impl Scalar for f64 {
    fn is_in_range(self) -> bool {
        self == 0.0 || (1e-100..1e100).contains(&self.abs())
    }
}

impl Scalar for Wide {
    fn is_in_range(self) -> bool {
        true
    }
}

/// A link holds A's entry from its earlier end to its later end, then the entry back.
struct Pivoting<T> {
    is_leaking: bool,
    /// Each node's diagonal entry, or its leak.
    given: Vec<T>,
    /// What the earlier pivots take from the current node's diagonal, or add to its leak.
    gathered: T,
    pivots: Vec<T>,
    is_out_of_range: bool,
    is_singular: bool,
}

impl<T: Scalar> Pivoting<T> {
    fn has_failed(&self) -> bool {
        self.is_out_of_range || self.is_singular
    }

    fn into_pivots(self) -> Option<Vec<Wide>> {
        (!self.has_failed()).then(|| self.pivots.into_iter().map(T::into).collect())
    }
}

impl<T: Scalar> Rule for Pivoting<T> {
    type Entry = [T; 2];
    type Factor = [T; 2];

    #[inline]
    fn factor(&mut self, pivot: usize, _: usize, [out, back]: [T; 2]) -> [T; 2] {
        if self.has_failed() {
            return Default::default();
        }
        let factor = [back / self.pivots[pivot], out / self.pivots[pivot]];
        let onward = if self.is_leaking {
            self.given[pivot]
        } else {
            out
        };
        self.gathered = self.gathered + factor[0] * onward;
        factor
    }

    #[inline]
    fn update(target: &mut [T; 2], factor: [T; 2], onward: [T; 2]) {
        *target = [
            target[0] + factor[0] * onward[0],
            target[1] + factor[1] * onward[1],
        ];
    }

    fn finish(&mut self, node: usize, links: &mut [[T; 2]]) {
        let gathered = std::mem::take(&mut self.gathered);
        let pivot = if self.is_leaking {
            self.given[node] = self.given[node] + gathered;
            links
                .iter()
                .fold(self.given[node], |sum, link| sum + link[0])
        } else {
            self.given[node] - gathered
        };
        self.pivots.push(pivot);
        if !self.has_failed() {
            let own = [pivot, self.given[node]];
            self.is_out_of_range = !links
                .as_flattened()
                .iter()
                .chain(&own)
                .all(|value| value.is_in_range());
            // Where nothing leaks, the last pivot is 0 by design.
            let may_vanish = self.is_leaking && node + 1 == self.given.len();
            self.is_singular = pivot <= T::default() && !may_vanish;
        }
    }
}

enum Links {
    Narrow(Vec<[f64; 2]>),
    Wide(Vec<[Wide; 2]>),
}

/// M, factored.
pub(crate) struct Factors {
    elimination: Arc<Elimination>,
    pivots: Vec<Wide>,
    links: Links,
}

impl Factors {
    /// M⁻¹·`rhs`.
    pub fn solve(&self, rhs: &[Wide]) -> Vec<Wide> {
        let order = self.elimination.order();
        let mut x: Vec<Wide> = order.iter().map(|&node| rhs[node as usize]).collect();
        match &self.links {
            Links::Narrow(links) => self.forward(links, &mut x),
            Links::Wide(links) => self.forward(links, &mut x),
        }
        self.finish(x, order.len(), 0)
    }

    /// The x > 0 with xᵗ·M = 0, for an irreducible A that leaks nothing.
    pub fn left_null_vector(&self) -> Vec<Wide> {
        let last = self.pivots.len() - 1;
        let mut x = vec![Wide::ZERO; last + 1];
        x[last] = Wide::ONE;
        self.finish(x, last, 1)
    }

    fn forward<T: Scalar>(&self, links: &[[T; 2]], x: &mut [Wide]) {
        let later = self.elimination.later();
        for node in 0..x.len() {
            let share = x[node] / self.pivots[node];
            for (&other, link) in later.row(node).iter().zip(&links[later.range(node)]) {
                x[other as usize] += link[1].into() * share;
            }
        }
    }

    /// Substitutes back into the first `count` positions along one `direction` of the links, and
    /// returns to the matrix's own order.
    fn finish(&self, mut x: Vec<Wide>, count: usize, direction: usize) -> Vec<Wide> {
        match &self.links {
            Links::Narrow(links) => self.backward(links, &mut x, count, direction),
            Links::Wide(links) => self.backward(links, &mut x, count, direction),
        }
        let position = self.elimination.position().iter();
        position.map(|&place| x[place as usize]).collect()
    }

    fn backward<T: Scalar>(
        &self,
        links: &[[T; 2]],
        x: &mut [Wide],
        count: usize,
        direction: usize,
    ) {
        let later = self.elimination.later();
        for node in (0..count).rev() {
            let row = later.row(node).iter().zip(&links[later.range(node)]);
            let sum: Wide = row
                .map(|(&other, link)| link[direction].into() * x[other as usize])
                .sum();
            x[node] = (x[node] + sum) / self.pivots[node];
        }
    }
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
