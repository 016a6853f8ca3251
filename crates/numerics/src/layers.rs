//! Breadth-first layers of a bipartite graph: an order that keeps neighbours close in memory, and
//! a cheap view of the graph's shape.

use crate::Pattern;

/// Node `d` is row `d` and node `rows + e` is column `e`.
#[derive(Clone, Debug)]
pub struct Layers {
    /// Every node, layer by layer and part by part.
    pub order: Vec<u32>,
    /// The most layers in one part: few on an expander, many on a map.
    pub depth: usize,
    /// The sum of the layers' cubed widths, which estimates the work of eliminating them in turn.
    pub banded_work: f64,
    rows: usize,
}

impl Layers {
    /// Searches each connected part from its first node.
    pub fn of(pattern: &Pattern) -> Self {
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
            rows,
        }
    }

    /// The rows and the columns in this order. The layers then describe the renumbered pattern.
    pub fn renumber(&mut self) -> (Vec<u32>, Vec<u32>) {
        let (mut rows, mut cols) = (Vec::new(), Vec::new());
        for node in &mut self.order {
            let (side, offset) = if (*node as usize) < self.rows {
                (&mut rows, 0)
            } else {
                (&mut cols, self.rows as u32)
            };
            side.push(*node - offset);
            *node = offset + side.len() as u32 - 1;
        }
        (rows, cols)
    }
}
