//! Maximum flow on a bipartite graph (Goldberg and Tarjan's push-relabel, first in first out, with
//! global relabelling).
//!
//! Node `d` is row `d` and node `rows + e` is column `e`. A node's *balance* is what it must still
//! pass on (excess) or, if negative, what it can still take (room). A row can push to its columns,
//! up to each move's capacity; a column can push back what a row has sent it. In the *mirror image* the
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
#[derive(Clone)]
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
    /// The most that each move may carry. Empty if none is limited.
    pub capacities: Vec<T>,
    pub balance: Vec<T>,
    pub mirrored: bool,
}

/// Whether a move's amount can go up (if `adds`) or down.
#[inline(always)]
fn is_open<T: Whole>(amounts: &[T], capacities: &[T], entry: u32, adds: bool) -> bool {
    let entry = entry as usize;
    if adds {
        capacities
            .get(entry)
            .is_none_or(|most| amounts[entry] < *most)
    } else {
        amounts[entry].is_positive()
    }
}

#[inline(always)]
fn limit<T: Whole>(amounts: &[T], capacities: &[T], wanted: &T, entry: u32, adds: bool) -> T {
    let entry = entry as usize;
    match capacities.get(entry) {
        _ if !adds => wanted.min(&amounts[entry]).clone(),
        None => wanted.clone(),
        Some(most) => {
            let mut spare = most.clone();
            spare -= &amounts[entry];
            spare.min(wanted.clone())
        }
    }
}

impl<T: Whole> Preflow<T> {
    /// Whether a move's amount can go up (if `adds`) or down.
    #[inline(always)]
    pub fn is_open(&self, entry: u32, adds: bool) -> bool {
        is_open(&self.amounts, &self.capacities, entry, adds)
    }

    /// As much of `wanted` as a move's amount can go up (if `adds`) or down.
    #[inline(always)]
    pub fn limit(&self, wanted: &T, entry: u32, adds: bool) -> T {
        limit(&self.amounts, &self.capacities, wanted, entry, adds)
    }

    /// Raises (if `adds`) or lowers a move's amount, and leaves the balances to the caller.
    #[inline(always)]
    pub fn shift(&mut self, entry: u32, adds: bool, amount: &T) {
        if adds {
            self.amounts[entry as usize] += amount;
        } else {
            self.amounts[entry as usize] -= amount;
        }
    }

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
        Self::from_rows(moves.cols(), moves.starts(), moves.indices())
    }

    /// As a pattern is stored, except that a row's `columns` may come in any order, or twice.
    pub fn from_rows(cols: usize, row_starts: &[u32], columns: &[u32]) -> Self {
        let rows = row_starts.len() - 1;
        let mut starts = row_starts.to_vec();
        // One place ahead of its own, each column's start serves as its cursor.
        starts.resize(rows + cols + 2, 0);
        for &col in columns {
            starts[rows + col as usize + 2] += 1;
        }
        for node in rows..=rows + cols {
            starts[node + 1] += starts[node];
        }
        let from_rows = columns.iter().zip(0..).map(|(col, entry)| Arc {
            head: rows as u32 + col,
            entry,
        });
        let mut arcs = Vec::with_capacity(2 * columns.len());
        arcs.extend(from_rows);
        arcs.resize(2 * columns.len(), Arc { head: 0, entry: 0 });
        for (range, head) in row_starts.windows(2).zip(0..) {
            for entry in range[0]..range[1] {
                let cursor = &mut starts[rows + columns[entry as usize] as usize + 1];
                arcs[*cursor as usize] = Arc { head, entry };
                *cursor += 1;
            }
        }
        starts.pop();
        Self { rows, starts, arcs }
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where a node's arcs stand among all arcs. A row's places are its moves' entries.
    #[inline]
    pub fn places(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    pub fn row_of(&self, entry: u32) -> usize {
        self.starts.partition_point(|&start| start <= entry) - 1
    }

    /// Every arc, node by node.
    #[inline]
    pub fn all_arcs(&self) -> &[Arc] {
        &self.arcs
    }

    #[inline]
    pub fn arcs(&self, node: usize) -> &[Arc] {
        &self.arcs[self.places(node)]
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
            let adds = (node < self.rows) != preflow.mirrored;
            for arc in self
                .arcs(node)
                .iter()
                .filter(|arc| preflow.is_open(arc.entry, adds))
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
                capacities,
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
            let (distance, adds) = (label[node] + 1, (node < self.network.rows) == *mirrored);
            for arc in self.network.arcs(node) {
                let open = is_open(amounts, capacities, arc.entry, adds);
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
    fn discharge_by<const ADDS: bool>(&mut self, node: usize) -> usize {
        let (
            Preflow {
                amounts,
                capacities,
                balance,
                ..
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
                while label[head] < label[node] && is_open(amounts, capacities, arc.entry, ADDS) {
                    let mut amount = limit(amounts, capacities, &excess, arc.entry, ADDS);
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
                    if ADDS {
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
                if is_open(amounts, capacities, arc.entry, ADDS) {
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
