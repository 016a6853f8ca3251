//! Maximum flow on a bipartite graph whose moves have no capacity (Goldberg and Tarjan's
//! push-relabel, first in first out, with global relabelling).
//!
//! Node `d` is row `d` and node `rows + e` is column `e`. A node's *balance* is what it must still
//! pass on (excess) or, if negative, what it can still take (room). A row can push any amount to
//! any of its columns; a column can push back what a row has sent it.
//!
//! Invariant: a node's label is at most its distance to a node with room. At the end no excess can
//! reach any room, so the nodes that excess reaches are the smallest side of a minimum cut.

use std::collections::VecDeque;

use maxchain_numerics::exact::Whole;
use maxchain_numerics::{Control, NONE, Pattern, Stop};

/// The moves, by row and by column.
pub(crate) struct Network<'a> {
    pub forward: &'a Pattern,
    pub backward: &'a Pattern,
    /// The entry in `forward` of each entry in `backward`.
    pub origin: &'a [u32],
}

/// Flow on the moves that need not balance yet.
pub(crate) struct Preflow<T> {
    pub amounts: Vec<T>,
    pub balance: Vec<T>,
}

impl Network<'_> {
    /// Moves as much excess as possible into room. Returns the rows that the rest can reach, or
    /// `None` if nothing is left.
    pub fn drain<T: Whole>(
        &self,
        preflow: &mut Preflow<T>,
        control: &Control,
    ) -> Result<Option<Vec<u32>>, Stop> {
        let nodes = preflow.balance.len();
        let mut search = Search {
            network: self,
            preflow,
            label: vec![NONE; nodes],
            next: vec![0; nodes],
            active: VecDeque::new(),
            by_distance: Vec::with_capacity(nodes),
        };
        for round in 0.. {
            control.step("max-flow", round, None)?;
            search.relabel_all();
            if search.active.is_empty() {
                break;
            }
            // Labels drift as flow moves; refresh them when local work has cost as much as that.
            let mut budget = (nodes + self.forward.len()) as isize;
            while budget > 0
                && let Some(node) = search.active.pop_front()
            {
                budget -= search.discharge(node as usize) as isize;
            }
        }
        Ok(self.reached_by_excess(preflow))
    }

    fn reached_by_excess<T: Whole>(&self, preflow: &Preflow<T>) -> Option<Vec<u32>> {
        let rows = self.forward.rows();
        let mut reached: Vec<bool> = preflow.balance.iter().map(Whole::is_positive).collect();
        let mut pending: Vec<usize> = (0..reached.len()).filter(|&node| reached[node]).collect();
        pending.first()?;
        while let Some(node) = pending.pop() {
            let mut reach = |next: usize| {
                if !std::mem::replace(&mut reached[next], true) {
                    pending.push(next);
                }
            };
            if node < rows {
                self.forward
                    .row(node)
                    .iter()
                    .for_each(|&col| reach(rows + col as usize));
            } else {
                let used = self
                    .backward
                    .range(node - rows)
                    .filter(|&arc| preflow.amounts[self.origin[arc] as usize].is_positive());
                used.for_each(|arc| reach(self.backward.indices()[arc] as usize));
            }
        }
        Some(
            (0..rows as u32)
                .filter(|&row| reached[row as usize])
                .collect(),
        )
    }
}

struct Search<'a, T> {
    network: &'a Network<'a>,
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
        let Self {
            network,
            preflow,
            label,
            by_distance: queue,
            ..
        } = self;
        let rows = network.forward.rows();
        self.active.clear();
        if !preflow.balance.iter().any(Whole::is_positive) {
            return;
        }
        queue.clear();
        for (node, (label, balance)) in label.iter_mut().zip(&preflow.balance).enumerate() {
            *label = NONE;
            if *balance < T::default() {
                *label = 0;
                queue.push(node as u32);
            }
        }
        let mut head = 0;
        while let Some(&node) = queue.get(head) {
            head += 1;
            let (node, distance) = (node as usize, label[node as usize] + 1);
            let mut visit = |other: usize| {
                if label[other] == NONE {
                    label[other] = distance;
                    queue.push(other as u32);
                }
            };
            if node < rows {
                let moves = network
                    .forward
                    .row(node)
                    .iter()
                    .zip(&preflow.amounts[network.forward.range(node)]);
                moves
                    .filter(|(_, amount)| amount.is_positive())
                    .for_each(|(&col, _)| visit(rows + col as usize));
            } else {
                network
                    .backward
                    .row(node - rows)
                    .iter()
                    .for_each(|&row| visit(row as usize));
            }
        }
        self.next.fill(0);
        self.active.extend(
            queue
                .iter()
                .rev()
                .filter(|&&node| preflow.balance[node as usize].is_positive()),
        );
    }

    /// Pushes a node's excess away, relabelling it as needed. Returns the work done.
    fn discharge(&mut self, node: usize) -> usize {
        let Network {
            forward,
            backward,
            origin,
        } = *self.network;
        let rows = forward.rows();
        if node < rows {
            self.discharge_along::<true>(node, forward.range(node), |arc| {
                (rows + forward.indices()[arc] as usize, arc)
            })
        } else {
            self.discharge_along::<false>(node, backward.range(node - rows), |arc| {
                (backward.indices()[arc] as usize, origin[arc] as usize)
            })
        }
    }

    #[inline]
    fn discharge_along<const FORWARD: bool>(
        &mut self,
        node: usize,
        arcs: std::ops::Range<usize>,
        head_and_move: impl Fn(usize) -> (usize, usize),
    ) -> usize {
        let Preflow { amounts, balance } = &mut *self.preflow;
        let mut excess = std::mem::take(&mut balance[node]);
        let mut work = 4;
        loop {
            for arc in arcs.start + self.next[node] as usize..arcs.end {
                let (head, entry) = head_and_move(arc);
                work += 1;
                while self.label[head] < self.label[node]
                    && (FORWARD || amounts[entry].is_positive())
                {
                    let mut amount = if FORWARD {
                        excess.clone()
                    } else {
                        (&excess).min(&amounts[entry]).clone()
                    };
                    if self.label[head] == 0 {
                        // Fill room and no more: what overflowed would only come back.
                        let room = -balance[head].clone();
                        if room <= amount {
                            amount = room;
                            self.label[head] = 1;
                        }
                    } else if balance[head] == T::default() {
                        self.active.push_back(head as u32);
                    }
                    balance[head] += &amount;
                    excess -= &amount;
                    if FORWARD {
                        amounts[entry] += &amount
                    } else {
                        amounts[entry] -= &amount
                    }
                    if !excess.is_positive() {
                        self.next[node] = (arc - arcs.start) as u32;
                        return work;
                    }
                }
            }
            let open = arcs
                .clone()
                .map(&head_and_move)
                .filter(|&(_, entry)| FORWARD || amounts[entry].is_positive());
            let lowest = open.map(|(head, _)| self.label[head]).min().unwrap_or(NONE);
            work += arcs.len();
            self.next[node] = 0;
            if lowest as usize >= balance.len() {
                (self.label[node], balance[node]) = (NONE, excess);
                return work;
            }
            self.label[node] = lowest + 1;
        }
    }
}
