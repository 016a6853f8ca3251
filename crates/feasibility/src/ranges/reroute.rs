//! How far one entry of a flow can go up or down: a maximum flow between its ends, round the entry.
//!
//! Most such flows are local, so paths are sought from both ends at once, and a search ends when
//! either side is shut in. One that grows as costly as a pass over the network is left to
//! push-relabel.

use maxchain_numerics::exact::Whole;
use maxchain_numerics::{Control, Stop};

use crate::flow::ALTERNATIONS;
use crate::push_relabel::{Arc, Network, Preflow};

/// The two directions of a search: from the source, and back from the sink.
const FORWARD: usize = 0;
const BACKWARD: usize = 1;

/// Asks of one entry at a time, and leaves the flow as it found it.
pub(super) struct Router<'a, T> {
    network: &'a Network,
    /// It balances, and has a capacity for every entry.
    flow: Preflow<T>,
    /// The (entry, amount before) of each change to the flow.
    changes: Vec<(u32, T)>,
    /// For each node, twice the last search that met it, plus the direction.
    marks: Vec<u64>,
    /// The arc by which that search came, seen from the node.
    parents: Vec<Arc>,
    queues: [Vec<u32>; 2],
    searches: u64,
}

/// More flow from `source` to `sink` by any way but `entry`, which makes up for it.
#[derive(Clone, Copy)]
struct Detour {
    entry: u32,
    /// Whether the entry's amount goes up.
    adds: bool,
    source: usize,
    sink: usize,
}

/// Why no more can be sent.
enum Limit {
    /// The entry is empty, or full.
    Own,
    /// No open arc leaves these nodes (forward), or enters them (backward).
    Cut(usize, Vec<u32>),
}

impl<'a, T: Whole> Router<'a, T> {
    pub fn new(network: &'a Network, flow: Preflow<T>) -> Self {
        Self {
            network,
            flow,
            changes: Vec::new(),
            marks: vec![0; network.nodes()],
            parents: vec![Arc { head: 0, entry: 0 }; network.nodes()],
            queues: Default::default(),
            searches: 0,
        }
    }

    /// The least and the greatest amount of an entry of `row`, each confirmed by a flow and a cut.
    pub fn range(&mut self, row: usize, entry: u32, control: &Control) -> Result<[T; 2], Stop> {
        let col = self.network.all_arcs()[entry as usize].head as usize;
        let mut end = |adds: bool| {
            let (source, sink) = if adds { (col, row) } else { (row, col) };
            let detour = Detour {
                entry,
                adds,
                source,
                sink,
            };
            let limit = self.saturate(detour, control)?;
            let (is_extreme, end) = (
                self.confirms(detour, limit),
                self.flow.amounts[entry as usize].clone(),
            );
            while let Some((entry, before)) = self.changes.pop() {
                self.flow.amounts[entry as usize] = before;
            }
            is_extreme.then_some(end).ok_or_else(super::refused)
        };
        Ok([end(false)?, end(true)?])
    }

    fn saturate(&mut self, detour: Detour, control: &Control) -> Result<Limit, Stop> {
        let mut work = 0;
        while self.flow.is_open(detour.entry, detour.adds) {
            match self.search(detour, &mut work) {
                Ok(path) => self.augment(detour, &path),
                Err(way) => return Ok(Limit::Cut(way, self.queues[way].clone())),
            }
            if work > 2 * self.network.all_arcs().len() {
                self.by_push_relabel(detour, control)?;
                work = 0;
            }
        }
        Ok(Limit::Own)
    }

    /// The (entry, whether it goes up) of a path; or else the direction in which the search was shut in.
    fn search(&mut self, detour: Detour, work: &mut usize) -> Result<Vec<(u32, bool)>, usize> {
        let (network, ends) = (self.network, [detour.source, detour.sink]);
        self.searches += 2;
        let (mut done, mut cost) = ([0; 2], [0; 2]);
        for way in [FORWARD, BACKWARD] {
            self.queues[way].clear();
            self.queues[way].push(ends[way] as u32);
            self.marks[ends[way]] = self.searches + way as u64;
        }
        loop {
            let next = |way: usize| {
                self.queues[way]
                    .get(done[way])
                    .map(|&node| node as usize)
                    .ok_or(way)
            };
            let nodes = [next(FORWARD)?, next(BACKWARD)?];
            let [ahead, behind] =
                [FORWARD, BACKWARD].map(|way| cost[way] + network.arcs(nodes[way]).len());
            let way = usize::from(behind < ahead);
            let (node, own) = (nodes[way], self.searches + way as u64);
            (done[way], cost[way]) = (done[way] + 1, ahead.min(behind));
            *work += network.arcs(node).len();
            let adds = (node < network.rows) == (way == FORWARD);
            for arc in network.arcs(node) {
                let head = arc.head as usize;
                if self.marks[head] == own
                    || arc.entry == detour.entry
                    || !self.flow.is_open(arc.entry, adds)
                {
                    continue;
                }
                if self.marks[head] == own ^ 1 {
                    let mut path = vec![(arc.entry, adds)];
                    for (way, mut at) in [(way, node), (1 - way, head)] {
                        while at != ends[way] {
                            let back = self.parents[at];
                            at = back.head as usize;
                            path.push((back.entry, (at < network.rows) == (way == FORWARD)));
                        }
                    }
                    return Ok(path);
                }
                self.marks[head] = own;
                self.parents[head] = Arc {
                    head: node as u32,
                    entry: arc.entry,
                };
                self.queues[way].push(arc.head);
            }
        }
    }

    fn augment(&mut self, detour: Detour, path: &[(u32, bool)]) {
        let cycle = || path.iter().copied().chain([(detour.entry, detour.adds)]);
        let most = self.flow.capacities[detour.entry as usize].clone();
        let amount = cycle().fold(most, |most, (entry, adds)| {
            self.flow.limit(&most, entry, adds)
        });
        for (entry, adds) in cycle() {
            self.changes
                .push((entry, self.flow.amounts[entry as usize].clone()));
            self.flow.shift(entry, adds, &amount);
        }
    }

    fn by_push_relabel(&mut self, detour: Detour, control: &Control) -> Result<(), Stop> {
        let (entry, mut flow) = (detour.entry as usize, self.flow.clone());
        let (row, mut others) = (detour.source.min(detour.sink), T::default());
        self.network
            .places(row)
            .for_each(|at| others += &flow.amounts[at]);
        let mut sent = flow.limit(&others, detour.entry, detour.adds);
        (flow.amounts[entry], flow.capacities[entry]) = Default::default();
        (flow.balance[detour.source], flow.balance[detour.sink]) = (sent.clone(), -sent.clone());
        self.network.drain(&mut flow, ALTERNATIONS, control)?;
        // What could not be sent goes back.
        let mut left = T::default();
        flow.balance
            .iter()
            .filter(|x| x.is_positive())
            .for_each(|x| left += x);
        flow.balance[detour.source] -= &left;
        flow.balance[detour.sink] += &left;
        sent -= &left;
        self.network.drain(&mut flow, ALTERNATIONS, control)?;
        flow.amounts[entry] = self.flow.amounts[entry].clone();
        flow.shift(detour.entry, detour.adds, &sent);
        for (at, (amount, new)) in (0..).zip(self.flow.amounts.iter_mut().zip(flow.amounts)) {
            if *amount != new {
                self.changes.push((at, std::mem::replace(amount, new)));
            }
        }
        Ok(())
    }

    /// Whether the changes keep every sum and capacity, and `limit` shows that none could go further.
    fn confirms(&self, detour: Detour, limit: Limit) -> bool {
        let (network, flow) = (self.network, &self.flow);
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|change| change.0);
        changes.dedup_by_key(|change| change.0);
        let mut sums = Vec::with_capacity(2 * changes.len());
        for (entry, before) in changes {
            let mut change = flow.amounts[*entry as usize].clone();
            if change < T::default() || change > flow.capacities[*entry as usize] {
                return false;
            }
            change -= before;
            let col = network.all_arcs()[*entry as usize].head as usize;
            sums.extend([(network.row_of(*entry), change.clone()), (col, change)]);
        }
        sums.sort_unstable_by_key(|sum| sum.0);
        let is_balanced = sums.chunk_by(|a, b| a.0 == b.0).all(|terms| {
            let mut sum = T::default();
            terms.iter().for_each(|term| sum += &term.1);
            sum == T::default()
        });
        let Limit::Cut(way, mut nodes) = limit else {
            return is_balanced && !flow.is_open(detour.entry, detour.adds);
        };
        nodes.sort_unstable();
        let has = |node: usize| nodes.binary_search(&(node as u32)).is_ok();
        let is_shut = |&node: &u32| {
            let adds = ((node as usize) < network.rows) == (way == FORWARD);
            let mut open = network
                .arcs(node as usize)
                .iter()
                .filter(|arc| flow.is_open(arc.entry, adds));
            open.all(|arc| arc.entry == detour.entry || has(arc.head as usize))
        };
        let ends = [detour.source, detour.sink];
        is_balanced && has(ends[way]) && !has(ends[1 - way]) && nodes.iter().all(is_shut)
    }
}
