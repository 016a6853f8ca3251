//! Connected parts of graphs, without recursion.

use crate::pattern::group_by_key;
use crate::{NONE, Pattern};

/// A division of nodes into numbered parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    /// The number of parts.
    pub count: usize,
    /// The part of each node.
    pub of: Vec<u32>,
}

impl Components {
    /// Row `p` lists the nodes of part `p`.
    pub fn members(&self) -> Pattern {
        let (starts, nodes) = group_by_key(self.count, self.of.iter().copied().zip(0u32..));
        Pattern::from_rows(self.of.len(), starts, nodes)
            .expect("a stable sort keeps nodes in order")
    }
}

/// The strongly connected parts of a square pattern. Every arc leads to a part numbered no higher.
pub fn strong(graph: &Pattern) -> Components {
    strong_by(graph.rows(), |node| graph.row(node).iter().copied())
}

/// As [`strong`], for a graph given by its arcs.
pub fn strong_of_arcs(nodes: usize, arcs: impl Iterator<Item = (u32, u32)> + Clone) -> Components {
    let (starts, heads) = group_by_key(nodes, arcs);
    strong_by(nodes, |node| {
        heads[starts[node] as usize..starts[node + 1] as usize]
            .iter()
            .copied()
    })
}

/// As [`strong`], for a graph given by each node's successors (Tarjan's algorithm, with the single
/// array of Pearce's variant).
pub fn strong_by<I: Iterator<Item = u32>>(
    nodes: usize,
    successors: impl Fn(usize) -> I,
) -> Components {
    // 0 is unseen. Open nodes hold the least rank they reach; closed ones count down from NONE.
    let mut low = vec![0u32; nodes];
    let (mut rank, mut closed) = (0, NONE);
    let (mut path, mut open) = (Vec::new(), Vec::new());
    for root in 0..nodes {
        if low[root] != 0 {
            continue;
        }
        rank += 1;
        low[root] = rank;
        path.push((root, rank, successors(root)));
        while let Some((node, own_rank, rest)) = path.last_mut() {
            let (node, own_rank) = (*node, *own_rank);
            let mut least = low[node];
            let unseen = rest.find(|&next| {
                let seen = low[next as usize];
                least = least.min(seen.wrapping_sub(1).saturating_add(1));
                seen == 0
            });
            low[node] = least;
            if let Some(next) = unseen {
                rank += 1;
                low[next as usize] = rank;
                path.push((next as usize, rank, successors(next as usize)));
                continue;
            }
            path.pop();
            if least == own_rank {
                while let Some(member) =
                    open.pop_if(|member: &mut u32| low[*member as usize] >= own_rank)
                {
                    low[member as usize] = closed;
                }
                low[node] = closed;
                closed -= 1;
            } else if let Some(&(parent, ..)) = path.last() {
                open.push(node as u32);
                low[parent] = low[parent].min(least);
            }
        }
    }
    low.iter_mut().for_each(|part| *part = NONE - *part);
    Components {
        count: (NONE - closed) as usize,
        of: low,
    }
}

/// Disjoint sets of nodes that can be merged.
#[derive(Clone, Debug)]
pub struct UnionFind {
    parent: Vec<u32>,
}

impl UnionFind {
    /// Each node in a set of its own.
    pub fn new(nodes: usize) -> Self {
        Self {
            parent: (0..nodes as u32).collect(),
        }
    }

    /// The least node of `node`'s set.
    #[inline]
    pub fn find(&mut self, mut node: u32) -> u32 {
        while self.parent[node as usize] != node {
            let above = self.parent[self.parent[node as usize] as usize];
            self.parent[node as usize] = above;
            node = above;
        }
        node
    }

    /// Merges two nodes' sets; false if they were one already.
    #[inline]
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        self.parent[a.max(b) as usize] = a.min(b);
        a != b
    }

    /// The sets, numbered in order of their least nodes.
    pub fn into_components(self) -> Components {
        let (mut of, mut count) = (self.parent, 0);
        for node in 0..of.len() {
            // A parent is never above its child, so it has been renumbered already.
            let parent = of[node] as usize;
            of[node] = if parent == node {
                count as u32
            } else {
                of[parent]
            };
            count += usize::from(parent == node);
        }
        Components { count, of }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn strong_parts_match_mutual_reachability() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..500 {
            let n = rng.random_range(1..10);
            let graph = Pattern::from_fn(n, n, |_, _| rng.random_bool(0.2));
            let mut reach: Vec<u32> = (0..n).map(|node| 1 << node).collect();
            for _ in 0..n {
                graph
                    .pairs()
                    .for_each(|(a, b)| reach[a as usize] |= reach[b as usize]);
            }
            let parts = strong(&graph);
            for (a, b) in (0..n).flat_map(|a| (0..n).map(move |b| (a, b))) {
                assert_eq!(parts.of[a] == parts.of[b], reach[a] == reach[b]);
            }
            assert!(
                graph
                    .pairs()
                    .all(|(a, b)| parts.of[a as usize] >= parts.of[b as usize])
            );
        }
    }

    #[test]
    fn a_long_cycle_needs_no_stack() {
        let n = 1_000_000;
        assert_eq!(
            strong_by(n, |node| [((node + 1) % n) as u32].into_iter()).count,
            1
        );
    }
}
