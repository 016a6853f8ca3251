//! Breadth-first layers of a bipartite graph: an order that keeps neighbours close in memory, and
//! a cheap view of the graph's shape.

use crate::Pattern;
use crate::pattern::group_by_key;

/// The most layers in an expander.
const SHALLOW: usize = 30;

/// What decides how the systems of a graph are best solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The layers are so narrow that they can be eliminated in turn.
    Thin,
    /// The layers are few, as in a link graph.
    Expander,
    /// The layers are many and wide.
    Map,
}

/// Node `d` is row `d` and node `rows + e` is column `e`.
#[derive(Clone, Debug)]
pub struct Layers {
    /// Every node, layer by layer and part by part.
    pub order: Vec<u32>,
    /// What the layers show.
    pub shape: Shape,
    /// The number of layers over their mean width, or 1 if that is less.
    pub elongation: f64,
}

impl Layers {
    /// Searches each connected part from its first node. A plain expander keeps its order, since
    /// no other would do better.
    pub fn of(pattern: &Pattern) -> Self {
        if spreads_at_once(pattern) {
            let order = (0..(pattern.rows() + pattern.cols()) as u32).collect();
            let shape = Shape::Expander;
            return Self {
                order,
                shape,
                elongation: 1.0,
            };
        }
        let (rows, backward) = (pattern.rows(), pattern.transpose());
        let nodes = rows + pattern.cols();
        // One spare slot lets every neighbour be written before it is known to be new.
        let (mut order, mut seen) = (vec![0u32; nodes + 1], vec![false; nodes]);
        let (mut len, mut depth, mut banded_work) = (0, 0, 0.0);
        let mut neighbours = Vec::new();
        for start in 0..nodes {
            if std::mem::replace(&mut seen[start], true) {
                continue;
            }
            order[len] = start as u32;
            let (mut layer, mut layers) = (len..len + 1, 0);
            len += 1;
            while !layer.is_empty() {
                layers += 1;
                // An estimate of the updates that eliminate this layer.
                banded_work += (layer.len() as f64).powi(3);
                // Each loop has its own kind of cache miss, and can wait for many of them at once.
                let lists = order[layer.clone()].iter().map(|&node| {
                    match (node as usize).checked_sub(rows) {
                        None => pattern.row(node as usize),
                        Some(col) => backward.row(col),
                    }
                });
                neighbours.extend(lists);
                let offset = if (order[layer.start] as usize) < rows {
                    rows as u32
                } else {
                    0
                };
                std::hint::black_box(neighbours.iter().filter_map(|list| list.first()).max());
                for list in neighbours.drain(..) {
                    for other in list.iter().map(|other| offset + other) {
                        order[len] = other;
                        len += usize::from(!std::mem::replace(&mut seen[other as usize], true));
                    }
                }
                layer = layer.end..len;
            }
            depth = depth.max(layers);
        }
        order.truncate(nodes);
        let shape = if banded_work <= 2.0 * affordable_work(pattern) {
            Shape::Thin
        } else if depth <= SHALLOW {
            Shape::Expander
        } else {
            Shape::Map
        };
        let elongation = ((depth as f64).powi(2) / nodes as f64).max(1.0);
        Self {
            order,
            shape,
            elongation,
        }
    }

    /// The rows and the columns in about this order, but in runs of equal length, which make the
    /// end of each one's loop predictable.
    pub(crate) fn orders(&self, pattern: &Pattern, column_lengths: &[u32]) -> (Vec<u32>, Vec<u32>) {
        const LONG: u32 = 63;
        let offset = pattern.rows() as u32;
        let (rows, mut cols): (Vec<u32>, Vec<u32>) =
            self.order.iter().partition(|&&node| node < offset);
        cols.iter_mut().for_each(|col| *col -= offset);
        // An expander has no neighbourhoods to keep. It is dealt into a few like stretches, so that
        // each thread's share of the entries is also its share of every vector.
        let stretch = |place: u32| match self.shape {
            Shape::Expander => place % 8,
            _ => place / 1024,
        };
        let in_runs = |items: &[u32], length: &dyn Fn(usize) -> u32| {
            let key = |(place, &item): (u32, &u32)| {
                stretch(place) * (LONG + 1) + length(item as usize).min(LONG)
            };
            let keys: Vec<u32> = (0..).zip(items).map(key).collect();
            let count = keys.iter().max().map_or(0, |&last| last as usize + 1);
            group_by_key(count, keys.iter().copied().zip(items.iter().copied())).1
        };
        (
            in_runs(&rows, &|row| pattern.range(row).len() as u32),
            in_runs(&cols, &|col| column_lengths[col]),
        )
    }

    /// The rows and the columns of `pattern` in about this order. The layers then describe the
    /// renumbered pattern.
    pub fn renumber(&mut self, pattern: &Pattern) -> (Vec<u32>, Vec<u32>) {
        let (rows, cols) = self.orders(pattern, &pattern.column_lengths());
        let col_nodes = cols.iter().map(|col| rows.len() as u32 + col);
        let mut renumbered = vec![0; self.order.len()];
        (0..)
            .zip(rows.iter().copied().chain(col_nodes))
            .for_each(|(new, node)| renumbered[node as usize] = new);
        self.order
            .iter_mut()
            .for_each(|node| *node = renumbered[*node as usize]);
        (rows, cols)
    }
}

/// The most updates for which an elimination beats an iterative solve.
pub(crate) fn affordable_work(pattern: &Pattern) -> f64 {
    40.0 * pattern.len() as f64 + 2e5
}

/// Whether a large square pattern leads from its first state to a quarter of all in a few moves.
fn spreads_at_once(pattern: &Pattern) -> bool {
    const MOVES: usize = 8;
    if pattern.rows() != pattern.cols() || pattern.rows() < 2_000 {
        return false;
    }
    let (mut seen, mut count, mut layer) = (vec![false; pattern.cols()], 0, vec![0]);
    for _ in 0..MOVES {
        let reached = layer
            .iter()
            .flat_map(|&state| pattern.row(state as usize))
            .copied();
        layer = reached
            .filter(|&state| !std::mem::replace(&mut seen[state as usize], true))
            .take(pattern.rows() / 4)
            .collect();
        count += layer.len();
        if count >= pattern.rows() / 4 {
            return true;
        }
    }
    false
}
