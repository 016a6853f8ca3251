//! A breadth-first order of a directed graph, which keeps neighbours close in memory.

use crate::Pattern;

/// What a breadth-first search shows of a graph.
pub(crate) struct Survey {
    /// Every node, layer by layer.
    pub order: Vec<u32>,
    /// About the updates that eliminate the layers in turn.
    pub banded_work: f64,
}

impl Survey {
    /// Hubs are passed over, since they would scatter the neighbours of everything.
    pub fn of(graph: &Pattern) -> Self {
        let n = graph.rows();
        let most_links = 10 * n.isqrt();
        // One spare slot lets every neighbour be written before it is known to be new.
        let (mut order, mut seen) = (vec![0; n + 1], vec![false; n]);
        let (mut len, mut banded_work, mut lists) = (0, 0.0, Vec::new());
        for start in 0..n {
            order[len] = start as u32;
            let mut layer = len..len + usize::from(!std::mem::replace(&mut seen[start], true));
            len = layer.end;
            while !layer.is_empty() {
                banded_work += (layer.len() as f64).powi(3);
                let rows = order[layer.clone()]
                    .iter()
                    .map(|&node| graph.row(node as usize));
                lists.extend(rows.filter(|row| row.len() <= most_links));
                // This loop can wait for many cache misses at once.
                std::hint::black_box(lists.iter().filter_map(|list| list.first()).max());
                for &other in lists.drain(..).flatten() {
                    order[len] = other;
                    len += usize::from(!std::mem::replace(&mut seen[other as usize], true));
                }
                layer = layer.end..len;
            }
        }
        order.truncate(n);
        Self { order, banded_work }
    }
}
