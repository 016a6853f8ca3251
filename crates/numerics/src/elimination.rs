//! Sparse Gaussian elimination on a graph, with the arithmetic left to a [`Rule`].
//!
//! Laplacians and M-matrices can be eliminated without a subtraction (Grassmann, Taksar and
//! Heyman), which keeps every entry accurate however widely they range. Packaged factorisations
//! subtract on the diagonal, so the numeric pass is ours and only the ordering is borrowed.

use crate::pattern::group_by_key;
use crate::survey::Survey;
use crate::{Control, NONE, Pattern, Stop, pick};

/// An order in which to eliminate the nodes of a graph, and the links that this creates.
///
/// Nodes are referred to by their *position* in that order. Each link, given or filled in, has one
/// *slot*: its entry in [`later`](Self::later).
#[derive(Clone, Debug)]
pub struct Elimination {
    order: Vec<u32>,
    position: Vec<u32>,
    later: Pattern,
    earlier_starts: Vec<u32>,
    earlier: Vec<u32>,
    work: f64,
}

/// The arithmetic of one elimination. An `Entry` describes a link from its earlier end.
pub trait Rule {
    /// What is stored for one link.
    type Entry: Copy + Default;
    /// What a pivot passes on to one of its neighbours.
    type Factor: Copy;

    /// Starts to eliminate the finished `pivot` from its later neighbour `node`, joined by `link`.
    fn factor(&mut self, pivot: usize, node: usize, link: Self::Entry) -> Self::Factor;
    /// Adds the path node – pivot – other to `target`, the link from node to other. `onward` is
    /// the link from pivot to other.
    fn update(target: &mut Self::Entry, factor: Self::Factor, onward: Self::Entry);
    /// Called when `node`'s links to later nodes are final, before it serves as a pivot.
    fn finish(&mut self, node: usize, links: &mut [Self::Entry]);
}

/// The nodes of the square `graph`, read as undirected, by approximate minimum degree (Amestoy,
/// Davis and Duff 1996). `None` if eliminating them would take far more than `most_work` updates.
pub(crate) fn minimum_degree(graph: &Pattern, most_work: f64) -> Option<Vec<u32>> {
    let n = graph.rows();
    if graph.is_empty() {
        return Some((0..n as u32).collect());
    }
    // The search runs much faster when neighbours are close in memory.
    let nearby = Survey::of(graph).order;
    let position = inverse(&nearby);
    let (mut starts, mut indices) = (vec![0], Vec::with_capacity(graph.len() + n));
    for (place, &node) in nearby.iter().enumerate() {
        // The crate's unsigned size estimate underflows on fewer entries than nodes, so the
        // diagonal is filled in.
        let others = pick(&position, graph.row(node as usize)).map(|other| other as usize);
        indices.extend(others.filter(|&other| other != place).chain([place]));
        indices[starts[place]..].sort_unstable();
        starts.push(indices.len());
    }
    let (order, _, info) = amd::order(n, &starts, &indices, &amd::Control::default()).ok()?;
    (info.n_mult_subs_ldl as f64 <= 2.0 * most_work)
        .then(|| order.into_iter().map(|place| nearby[place]).collect())
}

/// The position of each node in an `order`.
pub(crate) fn inverse(order: &[u32]) -> Vec<u32> {
    let mut position = vec![0; order.len()];
    order
        .iter()
        .zip(0..)
        .for_each(|(&node, place)| position[node as usize] = place);
    position
}

impl Elimination {
    /// Orders the square `graph`, read as undirected, by approximate minimum degree. `None` if one
    /// numeric pass would take more than `most_work` updates.
    ///
    /// The ordering itself is slow on expanders: do not ask where sweeps converge fast.
    pub fn plan(graph: &Pattern, most_work: f64) -> Option<Self> {
        Self::in_order(graph, minimum_degree(graph, most_work)?, most_work)
    }

    /// As [`plan`](Self::plan), in a given order.
    pub fn in_order(graph: &Pattern, order: Vec<u32>, most_work: f64) -> Option<Self> {
        let n = order.len();
        let position = inverse(&order);
        let ends = graph
            .pairs()
            .map(|(a, b)| (position[a as usize], position[b as usize]));
        let (given_starts, given) = group_by_key(n, ends.map(|(a, b)| (a.max(b), a.min(b))));

        // A node's earlier neighbours, fill included, lie on the elimination tree's paths up from
        // its given ones.
        let (mut parent, mut visited_by, mut degree) =
            (vec![NONE; n], vec![NONE; n], vec![0u32; n]);
        let (mut earlier_starts, mut earlier, mut work) = (vec![0], Vec::new(), 0.0);
        for node in 0..n {
            visited_by[node] = node as u32;
            for &start in &given[given_starts[node] as usize..given_starts[node + 1] as usize] {
                let mut pivot = start as usize;
                while visited_by[pivot] != node as u32 {
                    visited_by[pivot] = node as u32;
                    earlier.push(pivot as u32);
                    degree[pivot] += 1;
                    work += f64::from(degree[pivot]);
                    parent[pivot] = parent[pivot].min(node as u32);
                    pivot = parent[pivot] as usize;
                }
            }
            if work > most_work {
                return None;
            }
            earlier_starts.push(u32::try_from(earlier.len()).ok()?);
        }
        let links = (0..n).flat_map(|node| {
            let pivots = &earlier[earlier_starts[node] as usize..earlier_starts[node + 1] as usize];
            pivots.iter().map(move |&pivot| (pivot, node as u32))
        });
        let (starts, indices) = group_by_key(n, links);
        let later = Pattern::from_rows(n, starts, indices)?;
        Some(Self {
            order,
            position,
            later,
            earlier_starts,
            earlier,
            work,
        })
    }

    /// The node at each position.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The position of each node.
    pub fn position(&self) -> &[u32] {
        &self.position
    }

    /// Row `k` holds the later neighbours of position `k` at the time it is eliminated.
    pub fn later(&self) -> &Pattern {
        &self.later
    }

    /// The updates in one numeric pass.
    pub fn work(&self) -> f64 {
        self.work
    }

    /// The slot of the link between two distinct nodes of the graph, and whether `a` is its
    /// earlier end.
    ///
    /// # Panics
    /// If the graph has no such link.
    pub fn slot(&self, a: usize, b: usize) -> (usize, bool) {
        let (a, b) = (self.position[a] as usize, self.position[b] as usize);
        (
            self.later
                .find(a.min(b), a.max(b))
                .expect("the link is in the graph"),
            a < b,
        )
    }

    /// Eliminates every node. `entries`, one for each slot, hold the given links on entry and the
    /// factor on return.
    pub fn run<R: Rule>(
        &self,
        rule: &mut R,
        entries: &mut [R::Entry],
        control: &Control,
    ) -> Result<(), Stop> {
        let n = self.order.len();
        let mut next_slot = self.later.starts()[..n].to_vec();
        let mut row = vec![R::Entry::default(); n];
        let mut unwatched = 0;
        for node in 0..n {
            let (slots, others) = (self.later.range(node), self.later.row(node));
            others
                .iter()
                .zip(&entries[slots.clone()])
                .for_each(|(&other, &entry)| row[other as usize] = entry);
            for &pivot in &self.earlier
                [self.earlier_starts[node] as usize..self.earlier_starts[node + 1] as usize]
            {
                let pivot = pivot as usize;
                let slot = next_slot[pivot] as usize;
                next_slot[pivot] += 1;
                let factor = rule.factor(pivot, node, entries[slot]);
                let rest = slot + 1..self.later.range(pivot).end;
                unwatched += rest.len();
                for (&other, &onward) in self.later.indices()[rest.clone()]
                    .iter()
                    .zip(&entries[rest])
                {
                    R::update(&mut row[other as usize], factor, onward);
                }
            }
            others
                .iter()
                .zip(&mut entries[slots.clone()])
                .for_each(|(&other, entry)| *entry = row[other as usize]);
            rule.finish(node, &mut entries[slots]);
            if unwatched > 1 << 22 {
                unwatched = 0;
                control.check()?;
            }
        }
        Ok(())
    }
}

#[test]
fn a_cycle_fills_in_and_a_star_does_not() {
    let cycle = Pattern::from_fn(5, 5, |a, b| b == (a + 1) % 5);
    assert_eq!(Elimination::plan(&cycle, 1e3).unwrap().later().len(), 7);
    assert!(Elimination::plan(&cycle, 3.0).is_none());
    let star = Pattern::from_fn(5, 5, |a, b| a == 0 && b > 0);
    assert_eq!(Elimination::plan(&star, 1e3).unwrap().later().len(), 4);
}
