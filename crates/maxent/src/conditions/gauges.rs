//! The sets of states over which a constant may be added to V without changing anything.

use maxchain_numerics::components::UnionFind;
use maxchain_numerics::{NONE, Real};

use super::{Data, Point};

/// A row and a column are in one gauge if the flow between them can vary, and so are a state's own
/// row and column if its weight can. Each gauge has one balance equation too many.
pub(crate) struct Gauges {
    /// The gauge of each state's column, and then of each state's row.
    of: Vec<u32>,
}

impl Gauges {
    /// Where the entries for which `is_free` holds follow their logits.
    pub fn new<R: Real>(data: &Data<R>, is_free: impl Fn(usize) -> bool) -> Self {
        let (moves, states) = (&data.live.moves, data.live.count() as u32);
        let mut joined = UnionFind::new(2 * states as usize);
        for (entry, (from, to)) in moves.pairs().enumerate() {
            if !data.is_hard(from as usize) || is_free(entry) {
                joined.join(states + from, to);
            }
        }
        for state in (0..states).filter(|&state| !data.is_hard(state as usize)) {
            joined.join(state, states + state);
        }
        Self {
            of: (0..2 * states).map(|node| joined.find(node)).collect(),
        }
    }

    /// Whether a move leads from one gauge to another.
    pub fn are_apart(&self, from: usize, to: usize) -> bool {
        self.of[self.of.len() / 2 + from] != self.of[to]
    }

    /// The heaviest state of each, ascending.
    pub fn heaviest<R: Real>(&self, point: &Point<R>) -> Vec<u32> {
        let mut heaviest = vec![NONE; point.law.len()];
        for ((state, &gauge), weight) in (0..).zip(&self.of).zip(&point.law) {
            let best = &mut heaviest[gauge as usize];
            if *best == NONE || *weight > point.law[*best as usize] {
                *best = state;
            }
        }
        heaviest.retain(|&state| state != NONE);
        heaviest.sort_unstable();
        heaviest
    }
}
