//! One phase of Goldberg and Tarjan's (1990) minimum-cost flow by cost scaling, with partial
//! augmentations (Goldberg 2008) and global updates of the prices (Goldberg 1997).
//!
//! An arc's *reduced cost* is its cost, plus its tail's price, less its head's. A flow is
//! ε-optimal if no open arc's is below −ε. Flow moves along arcs whose reduced cost is negative.

use std::collections::VecDeque;

use maxchain_numerics::exact::Whole;
use maxchain_numerics::{Control, NONE, Stop};

use crate::push_relabel::{Network, Preflow};

/// The most arcs that excess passes in one step.
const PATH_ARCS: usize = 4;
/// A path ends at a node with more arcs than this, so that it relabels once for much excess.
const HUB_ARCS: usize = 32;
/// What a relabelling costs beside its scan, in arcs.
const RELABEL_WORK: usize = 4;
/// A global update looks no farther than this many ε.
const MOST_RANK: usize = 1 << 14;

pub(super) struct Scaling<'a, T> {
    network: &'a Network,
    preflow: &'a mut Preflow<T>,
    /// Of each of the network's arcs.
    costs: Vec<i64>,
    /// Whether each arc, and its reverse, can take more: bits 0 and 1.
    open: Vec<u8>,
    /// The place of each arc's reverse.
    reverse: &'a [u32],
    pub prices: Vec<i64>,
    /// For each node, the place of the first arc that may be admissible.
    next: Vec<u32>,
    active: VecDeque<u32>,
    /// ε is 2 to this power.
    bits: u32,
    /// Arcs scanned in relabelling since the last global update.
    work: usize,
}

/// The place of each arc's reverse.
pub(super) fn reverse_places(network: &Network) -> Vec<u32> {
    let arcs = network.all_arcs();
    let mut reverse = vec![0; arcs.len()];
    for place in arcs.len() / 2..arcs.len() {
        (reverse[place], reverse[arcs[place].entry as usize]) = (arcs[place].entry, place as u32);
    }
    reverse
}

impl<'a, T: Whole> Scaling<'a, T> {
    /// `costs` has one for each entry, and `preflow` must balance.
    pub fn new(
        network: &'a Network,
        reverse: &'a [u32],
        preflow: &'a mut Preflow<T>,
        mut costs: Vec<i64>,
    ) -> Self {
        let entries = costs.len();
        for arc in &network.all_arcs()[entries..] {
            costs.push(-costs[arc.entry as usize]);
        }
        let mut scaling = Self {
            network,
            preflow,
            open: vec![0; costs.len()],
            costs,
            reverse,
            prices: vec![0; network.nodes()],
            next: vec![0; network.nodes()],
            active: VecDeque::new(),
            bits: 0,
            work: 0,
        };
        (0..entries).for_each(|entry| scaling.mark(entry));
        scaling
    }

    #[inline]
    fn mark(&mut self, entry: usize) {
        let [up, down] =
            [true, false].map(|adds| u8::from(self.preflow.is_open(entry as u32, adds)));
        self.open[entry] = up | down << 1;
        self.open[self.reverse[entry] as usize] = down | up << 1;
    }

    /// Makes the flow 2^`bits`-optimal. `is_limited` says which entries have a true capacity.
    pub fn refine(
        &mut self,
        bits: u32,
        is_limited: &[bool],
        control: &Control,
    ) -> Result<(), Stop> {
        self.bits = bits;
        self.unbalance(is_limited);
        let nodes = self.network.nodes();
        let has_excess = |&node: &u32| self.preflow.balance[node as usize].is_positive();
        self.active = (0..nodes as u32).filter(has_excess).collect();
        let (mut path, mut round) = (Vec::with_capacity(PATH_ARCS), 0);
        while !self.active.is_empty() {
            control.step("minimum-cost flow", round, None)?;
            self.update_prices();
            (self.work, round) = (0, round + 1);
            while self.work < RELABEL_WORK * nodes + self.costs.len()
                && let Some(&node) = self.active.front()
            {
                if self.preflow.balance[node as usize].is_positive() {
                    self.advance(node as usize, &mut path);
                    self.augment(node as usize, &path);
                } else {
                    self.active.pop_front();
                }
            }
        }
        log::debug!("minimum-cost flow: {round} rounds");
        Ok(())
    }

    /// Gives up the balance for ε-optimality: every arc that is too cheap is filled.
    fn unbalance(&mut self, is_limited: &[bool]) {
        let (network, epsilon) = (self.network, 1 << self.bits);
        for row in 0..network.rows {
            // An arc without a limit cannot be filled, so its row's price must rise.
            for arc in network
                .arcs(row)
                .iter()
                .filter(|arc| !is_limited[arc.entry as usize])
            {
                let least =
                    self.prices[arc.head as usize] - self.costs[arc.entry as usize] - epsilon;
                self.prices[row] = self.prices[row].max(least);
            }
            for arc in network.arcs(row) {
                let (entry, head) = (arc.entry as usize, arc.head as usize);
                let reduced = self.costs[entry] + self.prices[row] - self.prices[head];
                let adds = reduced < 0;
                if reduced.abs() > epsilon && self.preflow.is_open(arc.entry, adds) {
                    let all = self
                        .preflow
                        .limit(&self.preflow.capacities[entry], arc.entry, adds);
                    let (from, to) = if adds { (row, head) } else { (head, row) };
                    self.push(from, to, arc.entry, &all);
                }
            }
        }
    }

    #[inline]
    fn push(&mut self, from: usize, to: usize, entry: u32, amount: &T) {
        self.preflow.shift(entry, from < self.network.rows, amount);
        self.preflow.balance[from] -= amount;
        self.preflow.balance[to] += amount;
        self.mark(entry as usize);
    }

    /// Finds a short admissible path from `start`, as places of arcs, lowering prices where it is stuck.
    #[inline]
    fn advance(&mut self, start: usize, path: &mut Vec<u32>) {
        let (network, arcs) = (self.network, self.network.all_arcs());
        path.clear();
        let mut tip = start;
        'path: while path.len() < PATH_ARCS && self.preflow.balance[tip] >= T::default() {
            let (places, price) = (network.places(tip), self.prices[tip]);
            let from = self.next[tip] as usize;
            // The way back along the path counts as open: the tip must not sink out of its reach.
            let mut least = path.last().map_or(i64::MAX, |&place| {
                let back = self.reverse[place as usize] as usize;
                self.costs[back] - self.prices[arcs[back].head as usize]
            });
            let offer = |place: usize| match self.open[place] & 1 {
                0 => i64::MAX,
                _ => self.costs[place] - self.prices[arcs[place].head as usize],
            };
            for place in from..places.end {
                let offer = offer(place);
                if offer < -price {
                    self.next[tip] = place as u32;
                    path.push(place as u32);
                    tip = arcs[place].head as usize;
                    let earlier = &path[..path.len() - 1];
                    if tip == start
                        || network.places(tip).len() > HUB_ARCS
                        || earlier
                            .iter()
                            .any(|&at| arcs[at as usize].head as usize == tip)
                    {
                        return;
                    }
                    continue 'path;
                }
                least = least.min(offer);
            }
            least = (places.start..from).map(offer).fold(least, i64::min);
            self.prices[tip] = -least - (1 << self.bits);
            self.next[tip] = places.start as u32;
            self.work += RELABEL_WORK + places.len();
            path.pop();
            tip = path
                .last()
                .map_or(start, |&place| arcs[place as usize].head as usize);
        }
    }

    #[inline]
    fn augment(&mut self, start: usize, path: &[u32]) {
        let mut from = start;
        for (index, &place) in path.iter().enumerate() {
            let arc = self.network.all_arcs()[place as usize];
            let (to, adds) = (arc.head as usize, from < self.network.rows);
            let amount = self
                .preflow
                .limit(&self.preflow.balance[from], arc.entry, adds);
            self.push(from, to, arc.entry, &amount);
            // A node that had excess before is queued already.
            let is_left = self.preflow.balance[from].is_positive();
            if index > 0 && is_left {
                self.active.push_back(from as u32);
            }
            from = to;
        }
        if self.preflow.balance[from].is_positive() {
            self.active.push_back(from as u32);
        }
    }

    /// Lowers each price by the node's distance from room, in steps of ε (Dial's algorithm).
    fn update_prices(&mut self) {
        let (network, balance) = (self.network, &self.preflow.balance);
        let mut ranks = vec![NONE; network.nodes()];
        let mut buckets: Vec<Vec<u32>> = vec![Vec::new()];
        let mut unreached = 0;
        for (node, balance) in balance.iter().enumerate() {
            unreached += usize::from(balance.is_positive());
            if *balance < T::default() {
                ranks[node] = 0;
                buckets[0].push(node as u32);
            }
        }
        let mut rank = 0;
        while unreached > 0 && rank < buckets.len() {
            let Some(node) = buckets[rank].pop().map(|node| node as usize) else {
                rank += 1;
                continue;
            };
            if ranks[node] as usize != rank {
                continue;
            }
            unreached -= usize::from(balance[node].is_positive());
            for place in network
                .places(node)
                .filter(|&place| self.open[place] & 2 != 0)
            {
                let tail = network.all_arcs()[place].head as usize;
                let reduced = self.prices[tail] - self.costs[place] - self.prices[node];
                let offered =
                    (rank as i64 + (reduced >> self.bits) + 1).min(MOST_RANK as i64) as usize;
                if offered < ranks[tail] as usize {
                    ranks[tail] = offered as u32;
                    if offered < MOST_RANK {
                        buckets.resize_with(buckets.len().max(offered + 1), Vec::new);
                        buckets[offered].push(tail as u32);
                    }
                }
            }
        }
        let reached = if unreached > 0 { MOST_RANK } else { rank } as u32;
        for (node, rank) in ranks.into_iter().enumerate() {
            self.prices[node] -= i64::from(rank.min(reached)) << self.bits;
            self.next[node] = network.places(node).start as u32;
        }
    }

    pub fn preflow(&self) -> &Preflow<T> {
        self.preflow
    }
}
