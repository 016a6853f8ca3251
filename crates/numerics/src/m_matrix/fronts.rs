//! The symbolic half of a multifrontal elimination (Duff and Reid 1983; Liu 1992).
//!
//! Nodes are known by their *position* in the order of elimination. Consecutive ones with nearly
//! the same later neighbours are eliminated together, as the pivots of one dense *front*.

use std::ops::Range;

use crate::elimination::inverse;
use crate::pattern::group_by_key;
use crate::{NONE, Pattern, pick};

/// The most values in the factors: 8 GB.
const MOST_VALUES: usize = 1 << 30;

pub(super) struct Fronts {
    /// The node at each position.
    pub order: Vec<u32>,
    /// Every front comes straight after its descendants.
    pub list: Vec<Front>,
    /// The positions on each front's border, ascending.
    pub borders: Vec<u32>,
    /// Where each of those stands in the parent's front.
    pub in_parent: Vec<u32>,
    /// Where each entry of the matrix goes among the values.
    pub places: Vec<u32>,
    /// The number of values in the factors.
    pub values: usize,
    /// The updates of a pair of entries in one factorisation.
    pub work: f64,
}

/// Its values are one row for each pivot, over the pivots and then the border, of the rates out;
/// and then the same of the rates in.
pub(super) struct Front {
    pub pivots: Range<usize>,
    /// Its stretch of [`Fronts::borders`]: the later neighbours of its pivots.
    pub border: Range<usize>,
    pub first_value: usize,
    pub children: u32,
    /// The first front among its descendants, or itself.
    pub first_descendant: u32,
}

impl Front {
    #[inline]
    pub fn width(&self) -> usize {
        self.pivots.len() + self.border.len()
    }

    #[inline]
    pub fn values(&self) -> Range<usize> {
        self.first_value..self.first_value + 2 * self.pivots.len() * self.width()
    }
}

impl Fronts {
    /// The fronts of an order that fills in just as `order` does. `None` above `most_work`.
    pub fn new(graph: &Pattern, order: &[u32], most_work: f64) -> Option<Self> {
        let n = order.len();
        let position = inverse(order);
        let ends = || {
            graph
                .pairs()
                .map(|(a, b)| (position[a as usize], position[b as usize]))
        };
        let (starts, earlier) = group_by_key(n, ends().map(|(a, b)| (a.max(b), a.min(b))));
        let parents = elimination_tree(&starts, &earlier);
        let post = postorder(&parents);
        let renumbered = inverse(&post);
        let renumber = |old: u32| *renumbered.get(old as usize).unwrap_or(&NONE);
        let parents: Vec<u32> = pick(&parents, &post).map(renumber).collect();
        let order: Vec<u32> = pick(order, &post).collect();

        let position = inverse(&order);
        let link = |((from, to), entry): ((u32, u32), u32)| {
            let (from, to) = (position[from as usize], position[to as usize]);
            (
                from.min(to),
                Link {
                    later: from.max(to),
                    entry,
                    is_inward: to < from,
                },
            )
        };
        let links: Vec<_> = graph.pairs().zip(0..).map(link).collect();
        let (starts, links) = group_by_key(n, links.iter().copied());
        let links_of = |node: usize| &links[starts[node] as usize..starts[node + 1] as usize];
        let degrees = later_degrees(&parents, links_of);
        let work = degrees
            .iter()
            .map(|&degree| f64::from(degree) * f64::from(degree + 1) / 2.0)
            .sum();
        if work > most_work {
            return None;
        }
        let mut fronts = Self {
            order,
            list: Vec::new(),
            borders: Vec::new(),
            in_parent: Vec::new(),
            places: vec![0; graph.len()],
            values: 0,
            work,
        };
        let (mut local, mut waiting) = (vec![NONE; n], Vec::new());
        for pivots in supernodes(&parents, &degrees) {
            fronts.push(pivots, links_of, &mut local, &mut waiting);
            if fronts.values > MOST_VALUES {
                return None;
            }
        }
        Some(fronts)
    }

    /// Adds the next front. `local` is `NONE` throughout, and `waiting` lists the fronts whose
    /// parents are yet to come.
    fn push<'a>(
        &mut self,
        pivots: Range<usize>,
        links_of: impl Fn(usize) -> &'a [Link],
        local: &mut [u32],
        waiting: &mut Vec<usize>,
    ) {
        let is_child =
            |&&front: &&usize| (self.borders[self.list[front].border.start] as usize) < pivots.end;
        let children =
            waiting.split_off(waiting.len() - waiting.iter().rev().take_while(is_child).count());
        let inherited = children
            .iter()
            .flat_map(|&child| self.list[child].border.clone());
        let start = self.borders.len();
        let mut meet = |borders: &mut Vec<u32>, other: u32| {
            if other as usize >= pivots.end
                && std::mem::replace(&mut local[other as usize], 0) == NONE
            {
                borders.push(other);
            }
        };
        for slot in inherited.clone() {
            let other = self.borders[slot];
            meet(&mut self.borders, other);
        }
        for link in pivots.clone().flat_map(&links_of) {
            meet(&mut self.borders, link.later);
        }
        self.borders[start..].sort_unstable();
        self.in_parent.resize(self.borders.len(), NONE);
        let front = Front {
            pivots: pivots.clone(),
            border: start..self.borders.len(),
            first_value: self.values,
            children: children.len() as u32,
            first_descendant: children.first().map_or(self.list.len() as u32, |&child| {
                self.list[child].first_descendant
            }),
        };

        let border = self.borders[start..].iter().map(|&other| other as usize);
        let members = pivots.clone().chain(border.clone());
        members
            .zip(0..)
            .for_each(|(member, index)| local[member] = index);
        inherited.for_each(|slot| self.in_parent[slot] = local[self.borders[slot] as usize]);
        for (row, pivot) in pivots.clone().enumerate() {
            for link in links_of(pivot) {
                let row = row + usize::from(link.is_inward) * pivots.len();
                let place = self.values + row * front.width() + local[link.later as usize] as usize;
                self.places[link.entry as usize] = place as u32;
            }
        }
        border.for_each(|other| local[other] = NONE);
        if !front.border.is_empty() {
            waiting.push(self.list.len());
        }
        self.values = front.values().end;
        self.list.push(front);
    }
}

/// An entry of the matrix, seen from its earlier end.
#[derive(Clone, Copy, Default)]
struct Link {
    later: u32,
    entry: u32,
    is_inward: bool,
}

/// Each position's first later neighbour, fill included, from its `earlier` ones (Liu 1986).
fn elimination_tree(starts: &[u32], earlier: &[u32]) -> Vec<u32> {
    let mut parents = vec![NONE; starts.len() - 1];
    let mut ancestors = parents.clone();
    for (ends, node) in starts.windows(2).zip(0..) {
        for &start in &earlier[ends[0] as usize..ends[1] as usize] {
            let mut below = start;
            while below < node {
                let above = std::mem::replace(&mut ancestors[below as usize], node);
                if above == NONE {
                    parents[below as usize] = node;
                }
                below = above;
            }
        }
    }
    parents
}

/// The number of nodes in each subtree of a forest whose parents come after their children.
fn subtree_sizes(parents: &[u32]) -> Vec<u32> {
    let mut sizes = vec![1; parents.len()];
    for (node, &parent) in parents.iter().enumerate().filter(|link| *link.1 != NONE) {
        sizes[parent as usize] += sizes[node];
    }
    sizes
}

/// The nodes of such a forest, each straight after its descendants. Siblings keep their order.
fn postorder(parents: &[u32]) -> Vec<u32> {
    let (n, sizes) = (parents.len(), subtree_sizes(parents));
    // The end of the room that is left for each node's children, and last for the roots.
    let (mut ends, mut order) = (vec![n as u32; n + 1], vec![0; n]);
    for node in (0..n).rev() {
        let parent = n.min(parents[node] as usize);
        ends[node] = ends[parent] - 1;
        ends[parent] -= sizes[node];
        order[ends[node] as usize] = node as u32;
    }
    order
}

/// The later neighbours of each position, fill included, in a tree in postorder (Gilbert, Ng and
/// Peyton 1994). The positions that have one given later neighbour form a subtree, which is
/// counted by +1 at its leaves and −1 where their paths meet.
fn later_degrees<'a>(parents: &[u32], links_of: impl Fn(usize) -> &'a [Link]) -> Vec<u32> {
    let (n, sizes) = (parents.len(), subtree_sizes(parents));
    let (mut counts, mut latest) = (vec![0i32; n], vec![NONE; n]);
    let mut ancestors: Vec<u32> = (0..n as u32).collect();
    for node in 0..n {
        for link in links_of(node)
            .iter()
            .filter(|link| link.later as usize != node)
        {
            let previous = std::mem::replace(&mut latest[link.later as usize], node as u32);
            let meeting = match previous {
                NONE => link.later,
                _ if previous + sizes[node] > node as u32 => continue,
                mut below => {
                    while ancestors[below as usize] != below {
                        ancestors[below as usize] = ancestors[ancestors[below as usize] as usize];
                        below = ancestors[below as usize];
                    }
                    below
                }
            };
            counts[node] += 1;
            counts[meeting as usize] -= 1;
        }
        if parents[node] != NONE {
            ancestors[node] = parents[node];
            counts[parents[node] as usize] += counts[node];
        }
    }
    counts.into_iter().map(|count| count as u32).collect()
}

/// Chains of the tree that are worth storing as dense, zeros included (Ashcraft and Grimes 1989).
fn supernodes(parents: &[u32], degrees: &[u32]) -> Vec<Range<usize>> {
    /// The zeros that cost as much as starting a front.
    const FREE_ZEROS: usize = 16;
    let mut chains: Vec<Range<usize>> = Vec::new();
    let (mut entries, mut zeros) = (0, 0);
    for (node, &degree) in degrees.iter().enumerate() {
        entries += degree as usize;
        if let Some(chain) = chains
            .last_mut()
            .filter(|_| parents[node - 1] as usize == node)
        {
            zeros += chain.len() * (degree + 1 - degrees[node - 1]) as usize;
            if zeros <= FREE_ZEROS + entries / 4 {
                chain.end += 1;
                continue;
            }
        }
        chains.push(node..node + 1);
        (entries, zeros) = (degree as usize, 0);
    }
    chains
}
