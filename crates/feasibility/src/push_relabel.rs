//! Maximum flow on a bipartite graph whose moves have no capacity (Goldberg and Tarjan's
//! push-relabel, first in first out, with global relabelling).
//!
//! Node `d` is row `d` and node `rows + e` is column `e`. A node's *balance* is what it must still
//! pass on (excess) or, if negative, what it can still take (room). A row can push any amount to
//! any of its columns; a column can push back what a row has sent it. In the *mirror image* the
//! signs and those two roles are swapped, so that it is the room that travels.
//!
//! Invariant: a node's label is at most its distance to a node with room. At the end no excess can
//! reach any room, so the nodes that excess reaches are the smallest side of a minimum cut.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::Range;

use maxchain_numerics::exact::Whole;
use maxchain_numerics::{Control, NONE, Pattern, Stop};

/// Every move, as an arc from each of its ends.
pub(crate) struct Network {
    pub rows: usize,
    starts: Vec<u32>,
    arcs: Vec<Arc>,
}

#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub head: u32,
    /// The move's entry in the pattern.
    pub entry: u32,
}

/// Flow on the moves that need not balance yet.
#[derive(Clone)]
pub(crate) struct Preflow<T> {
    pub amounts: Vec<T>,
    pub balance: Vec<T>,
    pub mirrored: bool,
}

impl<T: Whole> Preflow<T> {
    /// Changes to the mirror image, or back.
    pub fn mirror(&mut self) {
        self.balance
            .iter_mut()
            .for_each(|balance| *balance = -std::mem::take(balance));
        self.mirrored = !self.mirrored;
    }
}

impl Network {
    pub fn new(moves: &Pattern) -> Self {
        let (rows, (backward, origin)) = (moves.rows(), moves.transpose_with_origin());
        let starts = moves.starts()[..rows].iter().copied().chain(
            backward
                .starts()
                .iter()
                .map(|start| start + moves.len() as u32),
        );
        let from_rows = moves
            .indices()
            .iter()
            .zip(0..moves.len() as u32)
            .map(|(col, entry)| Arc {
                head: rows as u32 + col,
                entry,
            });
        let from_cols = backward
            .indices()
            .iter()
            .zip(origin)
            .map(|(&head, entry)| Arc { head, entry });
        Self {
            rows,
            starts: starts.collect(),
            arcs: from_rows.chain(from_cols).collect(),
        }
    }

    #[inline]
    pub fn arcs(&self, node: usize) -> &[Arc] {
        &self.arcs[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Moves as much excess as possible into room. For the first `alternations` rounds it is
    /// the more scattered of the two that travels, since it gathers on the way.
    pub fn drain<T: Whole>(
        &self,
        preflow: &mut Preflow<T>,
        alternations: usize,
        control: &Control,
    ) -> Result<(), Stop> {
        let (nodes, mirrored) = (preflow.balance.len(), preflow.mirrored);
        let mut search = Search {
            network: self,
            preflow,
            label: vec![NONE; nodes],
            next: vec![0; nodes],
            active: VecDeque::new(),
            by_distance: vec![0; nodes + 1],
        };
        for round in 0.. {
            control.step("max-flow", round, None)?;
            let count = |sign| {
                search
                    .preflow
                    .balance
                    .iter()
                    .filter(|balance| (*balance).cmp(&T::default()) == sign)
                    .count()
            };
            let turn = if round < alternations {
                count(Ordering::Greater) < count(Ordering::Less)
            } else {
                search.preflow.mirrored != mirrored
            };
            if turn {
                search.preflow.mirror();
            }
            search.relabel_all();
            log::debug!(
                "max-flow round {round}: {} nodes have excess to move",
                search.active.len()
            );
            if search.active.is_empty() {
                break;
            }
            // Labels drift as flow moves; refresh them when relabelling has cost as much as that.
            let mut budget = (nodes + self.arcs.len()).div_ceil(2) as isize;
            while budget > 0
                && let Some(node) = search.active.pop_front()
            {
                budget -= search.discharge(node as usize) as isize;
            }
        }
        if preflow.mirrored != mirrored {
            preflow.mirror();
        }
        Ok(())
    }

    /// The nodes among `side` that excess can reach, counted from its start; `None` if there is no excess.
    pub fn reached_by_excess<T: Whole>(
        &self,
        preflow: &Preflow<T>,
        side: Range<usize>,
    ) -> Option<Vec<u32>> {
        let mut reached: Vec<bool> = preflow.balance.iter().map(Whole::is_positive).collect();
        let mut pending: Vec<usize> = (0..reached.len()).filter(|&node| reached[node]).collect();
        pending.first()?;
        while let Some(node) = pending.pop() {
            let unbounded = (node < self.rows) != preflow.mirrored;
            for arc in self
                .arcs(node)
                .iter()
                .filter(|arc| unbounded || preflow.amounts[arc.entry as usize].is_positive())
            {
                if !std::mem::replace(&mut reached[arc.head as usize], true) {
                    pending.push(arc.head as usize);
                }
            }
        }
        Some(
            (0..)
                .zip(&reached[side])
                .filter_map(|(node, &reached)| reached.then_some(node))
                .collect(),
        )
    }
}

struct Search<'a, T> {
    network: &'a Network,
    preflow: &'a mut Preflow<T>,
    /// `NONE` where no room can be reached.
    label: Vec<u32>,
    /// How many of each node's arcs are known to lead no lower.
    next: Vec<u32>,
    active: VecDeque<u32>,
    by_distance: Vec<u32>,
}

impl<T: Whole> Search<'_, T> {
    /// Sets every label to the true distance, and queues the excess farthest first, so that it
    /// gathers on its way down.
    fn relabel_all(&mut self) {
        let (
            Preflow {
                amounts,
                balance,
                mirrored,
            },
            label,
            queue,
        ) = (
            &*self.preflow,
            &mut self.label[..],
            &mut self.by_distance[..],
        );
        self.active.clear();
        if !balance.iter().any(Whole::is_positive) {
            return;
        }
        // Whether a node is new is unpredictable, so it is queued first and counted after.
        let mut len = 0;
        for (node, (label, balance)) in label.iter_mut().zip(balance).enumerate() {
            let has_room = *balance < T::default();
            *label = if has_room { 0 } else { NONE };
            queue[len] = node as u32;
            len += usize::from(has_room);
        }
        let mut done = 0;
        while done < len {
            let node = queue[done] as usize;
            done += 1;
            let (distance, entered_freely) =
                (label[node] + 1, (node < self.network.rows) == *mirrored);
            for arc in self.network.arcs(node) {
                let open = entered_freely || amounts[arc.entry as usize].is_positive();
                let known = label[arc.head as usize];
                let offered = if open { distance } else { NONE };
                label[arc.head as usize] = known.min(offered);
                queue[len] = arc.head;
                len += usize::from(offered < known);
            }
        }
        self.next.fill(0);
        self.active.extend(
            queue[..len]
                .iter()
                .rev()
                .filter(|&&node| balance[node as usize].is_positive()),
        );
    }

    /// Pushes a node's excess away, relabelling it as needed. Returns the work of relabelling.
    #[inline]
    fn discharge(&mut self, node: usize) -> usize {
        if (node < self.network.rows) != self.preflow.mirrored {
            self.discharge_by::<true>(node)
        } else {
            self.discharge_by::<false>(node)
        }
    }

    #[inline]
    fn discharge_by<const UNBOUNDED: bool>(&mut self, node: usize) -> usize {
        let (
            Preflow {
                amounts, balance, ..
            },
            label,
        ) = (&mut *self.preflow, &mut self.label[..]);
        let (arcs, mut excess, mut work) = (
            self.network.arcs(node),
            std::mem::take(&mut balance[node]),
            0,
        );
        loop {
            for (index, arc) in arcs.iter().enumerate().skip(self.next[node] as usize) {
                let (head, entry) = (arc.head as usize, arc.entry as usize);
                while label[head] < label[node] && (UNBOUNDED || amounts[entry].is_positive()) {
                    let mut amount = if UNBOUNDED {
                        excess.clone()
                    } else {
                        (&excess).min(&amounts[entry]).clone()
                    };
                    if label[head] == 0 {
                        // Fill room and no more: what overflowed would only come back.
                        let room = -balance[head].clone();
                        if room <= amount {
                            (amount, label[head]) = (room, 1);
                        }
                    } else if balance[head] == T::default() {
                        self.active.push_back(arc.head);
                    }
                    balance[head] += &amount;
                    excess -= &amount;
                    if UNBOUNDED {
                        amounts[entry] += &amount
                    } else {
                        amounts[entry] -= &amount
                    }
                    if !excess.is_positive() {
                        self.next[node] = index as u32;
                        return work;
                    }
                }
            }
            let offers = arcs.iter().map(|arc| {
                if UNBOUNDED || amounts[arc.entry as usize].is_positive() {
                    label[arc.head as usize]
                } else {
                    NONE
                }
            });
            let lowest = offers.min().unwrap_or(NONE);
            work += 8 + arcs.len();
            self.next[node] = 0;
            if lowest as usize >= balance.len() {
                (label[node], balance[node]) = (NONE, excess);
                return work;
            }
            label[node] = lowest + 1;
        }
    }
}
