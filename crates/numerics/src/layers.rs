//! Breadth-first layers of a bipartite graph: an order that keeps neighbours close in memory, and
//! a cheap view of the graph's shape.

use crate::Pattern;

/// Node `d` is row `d` and node `rows + e` is column `e`.
#[derive(Clone, Debug)]
pub struct Layers {
    /// Every node, layer by layer and part by part.
    pub order: Vec<u32>,
    /// The most layers in one part.
    depth: usize,
    /// The sum of the layers' cubed widths, which estimates the work of eliminating them in turn.
    pub banded_work: f64,
}

impl Layers {
    /// Searches each connected part from its first node. A plain expander keeps its order, since
    /// no other would do better.
    pub fn of(pattern: &Pattern) -> Self {
        if spreads_at_once(pattern) {
            let order = (0..(pattern.rows() + pattern.cols()) as u32).collect();
            return Self {
                order,
                depth: 0,
                banded_work: f64::INFINITY,
            };
        }
        let (rows, backward) = (pattern.rows(), pattern.transpose());
        let nodes = rows + pattern.cols();
        // One spare slot lets every neighbour be written before it is known to be new.
        let (mut order, mut seen) = (vec![0u32; nodes + 1], vec![false; nodes]);
        let (mut len, mut depth, mut banded_work) = (0, 0, 0.0);
        for start in 0..nodes {
            if std::mem::replace(&mut seen[start], true) {
                continue;
            }
            order[len] = start as u32;
            let (mut layer, mut layers) = (len..len + 1, 0);
            len += 1;
            while !layer.is_empty() {
                layers += 1;
                banded_work += (layer.len() as f64).powi(3);
                for place in layer.clone() {
                    let node = order[place] as usize;
                    let (offset, others) = if node < rows {
                        (rows as u32, pattern.row(node))
                    } else {
                        (0, backward.row(node - rows))
                    };
                    for other in others.iter().map(|other| offset + other) {
                        order[len] = other;
                        len += usize::from(!std::mem::replace(&mut seen[other as usize], true));
                    }
                }
                layer = layer.end..len;
            }
            depth = depth.max(layers);
        }
        order.truncate(nodes);
        Self {
            order,
            depth,
            banded_work,
        }
    }

    /// Whether the layers are few, as in a link graph and unlike a map.
    pub fn is_expander(&self) -> bool {
        self.depth <= 30
    }

    /// The rows and the columns of `pattern` in about this order. The layers then describe the
    /// renumbered pattern.
    pub fn renumber(&mut self, pattern: &Pattern) -> (Vec<u32>, Vec<u32>) {
        let offset = pattern.rows() as u32;
        let (mut rows, mut cols): (Vec<u32>, Vec<u32>) =
            self.order.iter().partition(|&&node| node < offset);
        // Runs of equal length make the end of each row's loop predictable.
        rows.chunks_mut(512)
            .for_each(|window| window.sort_by_cached_key(|&row| pattern.range(row as usize).len()));
        let mut renumbered = vec![0; self.order.len()];
        rows.iter()
            .chain(&cols)
            .zip(0..)
            .for_each(|(&node, new)| renumbered[node as usize] = new);
        self.order
            .iter_mut()
            .for_each(|node| *node = renumbered[*node as usize]);
        cols.iter_mut().for_each(|col| *col -= offset);
        (rows, cols)
    }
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
