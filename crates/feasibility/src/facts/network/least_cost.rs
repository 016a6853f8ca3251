//! The circulation of least cost, exactly.
//!
//! Prices are exact numbers of any length. Each phase of cost scaling sees only the leading bits of
//! the reduced costs, which fit a machine word.

use maxchain_numerics::exact::{IBig, Whole, bit_length};
use maxchain_numerics::{Control, NONE, Stop, with_whole};

use super::circulation::Circulation;
use super::cost_scaling::{Scaling, reverse_places};
use super::paths::{Paths, relax};

/// Each phase divides ε by 2 to this power.
const PHASE_BITS: usize = 3;
/// A phase sees ε as 2 to this power.
const EPSILON_BITS: usize = 10;
/// No phase moves a price far enough to tell a cost beyond this from a greater one.
const LARGEST_COST: i64 = 1 << 58;
/// The passes that are spent on a search for negative cycles, or on a proof that there is none.
const PASSES: usize = 8;

/// A circulation that balances, with a cost on each entry.
pub(super) struct Priced<'a> {
    circulation: &'a mut Circulation,
    costs: Vec<IBig>,
}

impl<'a> Priced<'a> {
    /// `costs` has one for each move. No cycle of free states may have a negative cost.
    pub fn new(circulation: &'a mut Circulation, costs: &[IBig]) -> Self {
        let cost = |&step: &u32| match step {
            NONE => IBig::ZERO,
            step => costs[step as usize].clone(),
        };
        Self {
            costs: circulation.moves.iter().map(cost).collect(),
            circulation,
        }
    }

    pub fn cost(&self) -> IBig {
        let flows = self.circulation.least.iter().zip(&self.circulation.amounts);
        let used = flows
            .zip(&self.costs)
            .filter(|((a, b), _)| !(a.is_zero() && b.is_zero()));
        used.map(|((least, amount), cost)| (least + amount) * cost)
            .sum()
    }

    fn is_below(&self, goal: Option<&IBig>) -> bool {
        goal.is_some_and(|goal| self.cost() < *goal)
    }

    /// Whether a few short cycles bring the cost below `goal`, as they do from a solver's flow.
    pub fn nudge(&mut self, goal: &IBig, control: &Control) -> Result<bool, Stop> {
        let mut prices = vec![IBig::ZERO; self.circulation.network.nodes()];
        if let Paths::Cycles(cycles) = self.relax(&mut prices, PASSES, control)? {
            cycles.iter().for_each(|cycle| self.cancel(cycle));
        }
        Ok(self.is_below(Some(goal)))
    }

    /// Lowers the cost until it is below `goal`. If it cannot be, returns the prices of the nodes
    /// that prove the cost to be the least.
    pub fn lower(
        &mut self,
        goal: Option<&IBig>,
        control: &Control,
    ) -> Result<Option<Vec<IBig>>, Stop> {
        let level = vec![IBig::ZERO; self.circulation.network.nodes()];
        match self.exact_prices(level, PASSES, control)? {
            None => with_whole!(self.circulation.bits(), T => self.scale::<T>(goal, control)),
            prices => Ok(prices),
        }
    }

    fn scale<T: Whole>(
        &mut self,
        goal: Option<&IBig>,
        control: &Control,
    ) -> Result<Option<Vec<IBig>>, Stop> {
        let network = self.circulation.network.clone();
        let (reverse, mut preflow) = (reverse_places(&network), self.circulation.preflow::<T>());
        let is_limited: Vec<bool> = self
            .circulation
            .capacities
            .iter()
            .map(Option::is_some)
            .collect();
        // With ε below 1 over the nodes, no cycle can have a negative whole cost.
        let last = EPSILON_BITS;
        let fraction = last + 2 + network.nodes().ilog2() as usize;
        let mut bits = self.costs.iter().map(bit_length).max().unwrap_or(0) + fraction;
        let mut prices = vec![IBig::ZERO; network.nodes()];
        loop {
            bits = bits.saturating_sub(PHASE_BITS).max(last);
            let shift = bits - EPSILON_BITS;
            let mut costs = Vec::with_capacity(2 * self.costs.len());
            for row in 0..network.rows {
                costs.extend(network.arcs(row).iter().map(|arc| {
                    let cost = &self.costs[arc.entry as usize] << fraction;
                    let reduced = (cost + &prices[row] - &prices[arc.head as usize]) >> shift;
                    let beyond = if reduced > IBig::ZERO {
                        i64::MAX
                    } else {
                        i64::MIN
                    };
                    i64::try_from(reduced)
                        .unwrap_or(beyond)
                        .clamp(-LARGEST_COST, LARGEST_COST)
                }));
            }
            let mut scaling = Scaling::new(&network, &reverse, &mut preflow, costs);
            scaling.refine(EPSILON_BITS as u32, &is_limited, control)?;
            for (price, &change) in prices.iter_mut().zip(&scaling.prices) {
                *price += IBig::from(change) << shift;
            }
            self.circulation.keep(scaling.preflow());
            if self.is_below(goal) {
                return Ok(None);
            }
            let rounded = prices.iter().map(|price| price >> fraction).collect();
            let passes = if bits == last { usize::MAX } else { PASSES };
            if let Some(exact) = self.exact_prices(rounded, passes, control)? {
                return Ok(Some(exact));
            }
            if bits == last {
                return Err(Stop::Stalled("the minimum-cost flow did not settle".into()));
            }
        }
    }

    /// Prices under which no open arc's reduced cost is negative, from some that nearly do that.
    fn exact_prices(
        &self,
        mut prices: Vec<IBig>,
        passes: usize,
        control: &Control,
    ) -> Result<Option<Vec<IBig>>, Stop> {
        let (circulation, network) = (&*self.circulation, &self.circulation.network);
        // An arc that is open both ways fixes the difference of its ends' prices.
        let (mut is_fixed, mut pending) = (vec![false; prices.len()], Vec::new());
        for root in 0..prices.len() {
            if !std::mem::replace(&mut is_fixed[root], true) {
                pending.push(root);
            }
            while let Some(node) = pending.pop() {
                for (head, entry, cost) in self.open_arcs(node) {
                    if !circulation.is_open(entry, node >= network.rows) {
                        continue;
                    }
                    let price = cost + &prices[node];
                    if !std::mem::replace(&mut is_fixed[head as usize], true) {
                        prices[head as usize] = price;
                        pending.push(head as usize);
                    } else if prices[head as usize] != price {
                        return Ok(None);
                    }
                }
            }
        }
        let is_settled = matches!(self.relax(&mut prices, passes, control)?, Paths::Settled);
        Ok(is_settled.then_some(prices))
    }

    /// The (head, entry, cost) of the arcs along which a node can send more.
    fn open_arcs(&self, node: usize) -> impl Iterator<Item = (u32, u32, IBig)> {
        let network = &self.circulation.network;
        let adds = node < network.rows;
        let open = network.arcs(node).iter();
        open.filter(move |arc| self.circulation.is_open(arc.entry, adds))
            .map(move |arc| {
                let cost = &self.costs[arc.entry as usize];
                (arc.head, arc.entry, if adds { cost.clone() } else { -cost })
            })
    }

    fn relax(&self, prices: &mut [IBig], passes: usize, control: &Control) -> Result<Paths, Stop> {
        relax(prices, |node| self.open_arcs(node), passes, control)
    }

    /// Sends as much as can go round a cycle.
    fn cancel(&mut self, cycle: &[(u32, u32)]) {
        let Circulation {
            network,
            capacities,
            amounts,
            ..
        } = &mut *self.circulation;
        let steps = cycle
            .iter()
            .map(|&(head, entry)| (entry as usize, head as usize >= network.rows));
        let room = |(entry, adds): (usize, bool)| match adds {
            true => capacities[entry]
                .as_ref()
                .map(|most| most - &amounts[entry]),
            false => Some(amounts[entry].clone()),
        };
        let amount = steps.clone().filter_map(room).min().unwrap_or_default();
        for (entry, adds) in steps {
            amounts[entry] += if adds { amount.clone() } else { -&amount };
        }
    }
}
