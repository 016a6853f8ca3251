//! The spanning forest of a flow's heaviest moves.
//!
//! The graph is bipartite: node `d` is row `d`, node `rows + e` is column `e`, and each entry of
//! the pattern joins the two.

use crate::components::{Components, UnionFind};
use crate::parallel::tabulate;
use crate::{Pattern, RowFlow, pick};

/// The move that joins a node to its parent.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The child node.
    pub node: u32,
    /// The parent node.
    pub parent: u32,
    /// The move's entry in the pattern.
    pub entry: u32,
}

impl Link {
    /// The link's row: rows are numbered below columns.
    #[inline]
    pub fn row(&self) -> usize {
        self.node.min(self.parent) as usize
    }
}

/// A maximum spanning forest of the moves that carry flow.
#[derive(Clone, Debug)]
pub struct Forest {
    /// Every link, each after all those below it.
    pub links: Vec<Link>,
    /// The flow on each link.
    pub flows: Vec<f64>,
    /// Borůvka's rounds. The first groups the nodes into clusters, each later one groups the
    /// clusters before it, and every group of nodes that only light moves leave appears in one.
    pub levels: Vec<Components>,
}

/// A move between two clusters. Its key orders by flow, to six digits, then by entry.
#[derive(Clone, Copy, Default)]
struct Move {
    key: u64,
    row: u32,
    col: u32,
}

impl Move {
    #[inline]
    fn new(flow: f64, row: usize, col: usize, entry: usize) -> Self {
        Self {
            key: flow.to_bits() >> 32 << 32 | entry as u64,
            row: row as u32,
            col: col as u32,
        }
    }

    #[inline]
    fn carries_flow(self) -> bool {
        self.key >> 32 != 0
    }

    #[inline]
    fn raise_to(&mut self, other: Self) {
        if other.key > self.key {
            *self = other;
        }
    }

    #[inline]
    fn ends(self, pattern: &Pattern) -> [u32; 2] {
        [self.row, pattern.rows() as u32 + self.col]
    }

    /// The move of a row that has this `key`.
    #[inline]
    fn of_key(key: u64, row: usize, pattern: &Pattern) -> Self {
        let col = pattern.indices().get(key as u32 as usize).copied();
        Self {
            key,
            row: row as u32,
            col: col.unwrap_or(0),
        }
    }
}

impl Forest {
    /// Borůvka's algorithm: every cluster takes its heaviest move, until none has one.
    pub fn heaviest(flow: RowFlow) -> Self {
        let mut chosen = Vec::with_capacity(flow.nodes());
        let picks = with_ends(heaviest_of_each_node(flow), flow.pattern, |node| node);
        let mut levels = vec![merge(flow.nodes(), picks, &mut chosen)];
        // On a link graph nearly every move still crosses, and a list of them would cost more than a pass.
        let (picks, mut crossing) = (heaviest_of_each_cluster(flow, &levels[0]), Vec::new());
        if picks.iter().any(|pick| pick.carries_flow()) {
            let picks = with_ends(picks, flow.pattern, |node| levels[0].of[node as usize]);
            levels.push(merge(levels[0].count, picks, &mut chosen));
            crossing = moves_between_clusters(flow, &flatten(&levels));
        }
        while !crossing.is_empty() {
            let clusters = levels[levels.len() - 1].count;
            let mut picks = vec![(Move::default(), [0, 0]); clusters];
            for &(candidate, ends) in &crossing {
                for end in ends {
                    if candidate.key > picks[end as usize].0.key {
                        picks[end as usize] = (candidate, ends);
                    }
                }
            }
            let level = merge(clusters, picks.into_iter(), &mut chosen);
            crossing.retain_mut(|(_, ends)| {
                *ends = ends.map(|end| level.of[end as usize]);
                ends[0] != ends[1]
            });
            levels.push(level);
        }
        let links = leaves_first(flow, &chosen);
        let flows = tabulate(links.len(), 4, |link| {
            flow.weights[links[link].row()] * flow.probabilities[links[link].entry as usize]
        });
        Self {
            links,
            flows,
            levels,
        }
    }

    /// The heaviest forest among every `stride`-th move of each row. On a dense graph it spans as
    /// well, with links not much lighter, at a fraction of the cost.
    pub fn sampled(flow: RowFlow, stride: usize) -> Self {
        let pattern = flow.pattern;
        let (mut starts, mut origin) = (vec![0], Vec::new());
        for row in 0..pattern.rows() {
            origin.extend(pattern.range(row).skip(row % stride).step_by(stride));
            starts.push(origin.len() as u32);
        }
        let (indices, probabilities): (_, Vec<f64>) = origin
            .iter()
            .map(|&entry| (pattern.indices()[entry], flow.probabilities[entry]))
            .unzip();
        let sample = Pattern::from_rows(pattern.cols(), starts, indices)
            .expect("a sample of sorted rows is sorted");
        let mut forest = Self::heaviest(RowFlow {
            pattern: &sample,
            probabilities: &probabilities,
            ..flow
        });
        forest
            .links
            .iter_mut()
            .for_each(|link| link.entry = origin[link.entry as usize] as u32);
        forest
    }

    /// The tree of each node.
    pub fn trees(&self) -> Components {
        flatten(&self.levels)
    }
}

/// The cluster of each node at the last of the `levels`.
fn flatten(levels: &[Components]) -> Components {
    let mut clusters = levels[levels.len() - 1].clone();
    for level in levels.iter().rev().skip(1) {
        clusters.of = pick(&clusters.of, &level.of).collect();
    }
    clusters
}

fn heaviest_of_each_node(flow: RowFlow) -> Vec<Move> {
    let pattern = flow.pattern;
    let blocks = pattern.scatter_blocks();
    let mut best = vec![Move::default(); flow.nodes()];
    let (of_rows, of_cols) = best.split_at_mut(pattern.rows());
    let partial = blocks.run(blocks.split(of_rows), |rows, of_rows| {
        let mut of_cols = vec![Move::default(); pattern.cols()];
        for (row, of_row) in rows.zip(of_rows) {
            let mut heaviest = 0;
            for ((col, amount), entry) in flow.row(row).zip(pattern.range(row)) {
                let candidate = Move::new(amount, row, col, entry);
                heaviest = heaviest.max(candidate.key);
                of_cols[col].raise_to(candidate);
            }
            *of_row = Move::of_key(heaviest, row, pattern);
        }
        of_cols
    });
    partial
        .into_iter()
        .for_each(|block| raise_all(of_cols, block));
    best
}

/// Each cluster's heaviest move to another.
fn heaviest_of_each_cluster(flow: RowFlow, clusters: &Components) -> Vec<Move> {
    let pattern = flow.pattern;
    let of_col = &clusters.of[pattern.rows()..];
    if clusters.count == 1 {
        return Vec::new();
    }
    let partial = pattern.scatter_blocks().map(|rows| {
        let mut best = vec![Move::default(); clusters.count];
        for row in rows {
            let (own, mut heaviest) = (clusters.of[row], 0);
            for ((col, amount), entry) in flow.row(row).zip(pattern.range(row)) {
                let (mut candidate, other) = (Move::new(amount, row, col, entry), of_col[col]);
                candidate.key = if other == own { 0 } else { candidate.key };
                heaviest = heaviest.max(candidate.key);
                best[other as usize].raise_to(candidate);
            }
            best[own as usize].raise_to(Move::of_key(heaviest, row, pattern));
        }
        best
    });
    let mut best = vec![Move::default(); clusters.count];
    partial
        .into_iter()
        .for_each(|block| raise_all(&mut best, block));
    best
}

fn raise_all(best: &mut [Move], candidates: Vec<Move>) {
    best.iter_mut()
        .zip(candidates)
        .for_each(|(best, candidate)| best.raise_to(candidate));
}

/// The `picks` that carry flow, each with the `cluster` of its two ends.
fn with_ends(
    picks: Vec<Move>,
    pattern: &Pattern,
    cluster: impl Fn(u32) -> u32,
) -> impl Iterator<Item = (Move, [u32; 2])> {
    let picks = picks.into_iter().filter(|pick| pick.carries_flow());
    picks.map(move |pick| (pick, pick.ends(pattern).map(&cluster)))
}

/// Each row's heaviest move to each other cluster, with the two clusters.
fn moves_between_clusters(flow: RowFlow, clusters: &Components) -> Vec<(Move, [u32; 2])> {
    let pattern = flow.pattern;
    let of_col = &clusters.of[pattern.rows()..];
    if clusters.count == 1 {
        return Vec::new();
    }
    let found = pattern.scatter_blocks().map(|rows| {
        let (mut crossing, mut best) = (Vec::new(), vec![0u64; clusters.count]);
        for row in rows {
            let (own, first) = (clusters.of[row], crossing.len());
            // The row's own cluster is never beaten, so its moves cost no branch of their own.
            best[own as usize] = u64::MAX;
            for ((col, amount), entry) in flow.row(row).zip(pattern.range(row)) {
                let (candidate, other) = (Move::new(amount, row, col, entry), of_col[col]);
                if candidate.key > best[other as usize] && candidate.carries_flow() {
                    if best[other as usize] == 0 {
                        crossing.push((candidate, [own, other]));
                    }
                    best[other as usize] = candidate.key;
                }
            }
            best[own as usize] = 0;
            for (candidate, [_, other]) in &mut crossing[first..] {
                *candidate = Move::of_key(std::mem::take(&mut best[*other as usize]), row, pattern);
            }
        }
        crossing
    });
    found.concat()
}

/// Joins the clusters along their picks, and records the picks that joined two.
fn merge(
    clusters: usize,
    picks: impl Iterator<Item = (Move, [u32; 2])>,
    chosen: &mut Vec<Move>,
) -> Components {
    let mut sets = UnionFind::new(clusters);
    chosen.extend(
        picks
            .filter(|&(_, [a, b])| sets.join(a, b))
            .map(|(pick, _)| pick),
    );
    sets.into_components()
}

/// Roots the forest by peeling leaves. A leaf's one move is the XOR of those it ever had, so no
/// adjacency lists are needed.
fn leaves_first(flow: RowFlow, moves: &[Move]) -> Vec<Link> {
    #[derive(Clone, Copy, Default)]
    struct Incident {
        degree: u32,
        neighbour: u32,
        entry: u32,
    }
    let mut nodes = vec![Incident::default(); flow.nodes()];
    for pick in moves {
        let [a, b] = pick.ends(flow.pattern);
        for (node, neighbour) in [(a, b), (b, a)] {
            let incident = &mut nodes[node as usize];
            incident.degree += 1;
            incident.neighbour ^= neighbour;
            incident.entry ^= pick.key as u32;
        }
    }
    // Leaves wait in a queue, so that the memory for one is fetched while others are peeled. One
    // spare slot lets a parent be written before it is known to be a leaf.
    let mut queue: Vec<u32> = (0..nodes.len() as u32)
        .filter(|&node| nodes[node as usize].degree == 1)
        .collect();
    let (mut done, mut len) = (0, queue.len());
    queue.resize(nodes.len() + 1, 0);
    let mut links = Vec::with_capacity(moves.len());
    while done < len {
        let node = queue[done];
        done += 1;
        let Incident {
            degree,
            neighbour: parent,
            entry,
        } = nodes[node as usize];
        // The last node of a tree has lost its move to its neighbour, and is the root.
        if degree == 1 {
            links.push(Link {
                node,
                parent,
                entry,
            });
            let above = &mut nodes[parent as usize];
            above.degree -= 1;
            above.neighbour ^= node;
            above.entry ^= entry;
            queue[len] = parent;
            len += usize::from(above.degree == 1);
        }
    }
    links
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_forest_is_kruskals() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(2);
        for _ in 0..300 {
            let (rows, cols) = (rng.random_range(1..30), rng.random_range(1..30));
            let pattern = Pattern::from_fn(rows, cols, |_, _| rng.random_bool(0.15));
            let probabilities: Vec<f64> = (0..pattern.len())
                .map(|_| rng.random_range(0..20).into())
                .collect();
            let flow = RowFlow {
                pattern: &pattern,
                weights: &vec![1.0; rows],
                probabilities: &probabilities,
            };
            let mut moves: Vec<_> = pattern
                .pairs()
                .zip(&probabilities)
                .filter(|(_, p)| **p > 0.0)
                .collect();
            moves.sort_by(|a, b| b.1.total_cmp(a.1));
            let mut sets = UnionFind::new(rows + cols);
            let best: f64 = moves
                .iter()
                .filter(|((row, col), _)| sets.join(*row, rows as u32 + col))
                .map(|(_, p)| **p)
                .sum();
            let forest = Forest::heaviest(flow);
            assert_eq!(forest.flows.iter().sum::<f64>(), best);
            assert_eq!(forest.trees(), sets.into_components());
        }
    }
}
