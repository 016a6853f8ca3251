//! The verdict by trying every set of states, in exact arithmetic.

use dashu_int::IBig;
use maxchain_feasibility::Side;

const PARTS: u64 = 1_000_000_000_000;

/// Moves, in entry order, and exact row and column sums.
#[derive(Clone, PartialEq)]
pub struct Problem {
    pub moves: Vec<(usize, usize)>,
    pub supply: Vec<IBig>,
    pub demand: Vec<IBig>,
}

#[derive(Debug, PartialEq)]
pub enum Truth {
    /// Exactly feasible, with these entries forced to zero.
    Feasible(Vec<u32>),
    /// Feasible only up to rounding.
    Rounded,
    /// With the smallest set of rows that outweighs its successors most, if any does.
    Infeasible(Vec<u32>),
}

impl Problem {
    pub fn truth(&self) -> Truth {
        let sets = || 0..1u32 << self.supply.len();
        let excess = |side, set| {
            let (own, neighbours, _) = self.weigh(side, set);
            own * PARTS - neighbours * (PARTS + 1)
        };
        let worst = sets().min_by_key(|&set| (-excess(Side::Overloaded, set), set.count_ones()));
        if worst != Some(0) || sets().any(|set| excess(Side::Starved, set) > IBig::ZERO) {
            return Truth::Infeasible(members(worst.unwrap()).map(|at| at as u32).collect());
        }
        let mut tight = Vec::new();
        for set in sets() {
            match self.weigh(Side::Overloaded, set) {
                (own, neighbours, _) if own > neighbours => return Truth::Rounded,
                (own, neighbours, reached) if own == neighbours => tight.push((set, reached)),
                _ => {}
            }
        }
        // A tight set fills its successors, so no other row can use them.
        let is_forced = |&(from, to): &(usize, usize)| {
            let shuts_out =
                |&(set, reached): &(u32, u32)| (!set >> from) & (reached >> to) & 1 == 1;
            !self.supply[from].is_zero()
                && (self.demand[to].is_zero() || tight.iter().any(shuts_out))
        };
        let forced = (0..).zip(&self.moves).filter(|(_, pair)| is_forced(pair));
        Truth::Feasible(forced.map(|(entry, _)| entry).collect())
    }

    /// Whether `states` outweigh their neighbours by more than rounding.
    pub fn is_violated(&self, side: Side, states: &[u32]) -> bool {
        let (own, neighbours, _) = self.weigh(side, states.iter().map(|state| 1 << state).sum());
        own * PARTS > neighbours * (PARTS + 1)
    }

    /// The problem whose sums are those of a flow, if they are these times `scale`, up to rounding.
    pub fn raised(&self, flow: impl Iterator<Item = (usize, IBig)>, scale: &IBig) -> Option<Self> {
        let mut raised = self.clone();
        raised.supply.fill(IBig::ZERO);
        raised.demand.fill(IBig::ZERO);
        for (entry, amount) in flow {
            let (from, to) = self.moves[entry];
            (amount > IBig::ZERO).then_some(())?;
            raised.supply[from] += &amount;
            raised.demand[to] += amount;
        }
        let fits = |(found, wanted): (&IBig, &IBig)| {
            *found >= wanted * scale && found * PARTS <= wanted * scale * (PARTS + 1)
        };
        let rows = raised.supply.iter().zip(&self.supply);
        rows.chain(raised.demand.iter().zip(&self.demand))
            .all(fits)
            .then_some(raised)
    }

    /// The weight of a set, that of its neighbours, and those neighbours.
    fn weigh(&self, side: Side, set: u32) -> (IBig, IBig, u32) {
        let forward = side == Side::Overloaded;
        let arcs = self
            .moves
            .iter()
            .map(|&(a, b)| if forward { (a, b) } else { (b, a) });
        let reached = arcs.fold(0, |reached, (a, b)| reached | (set >> a & 1) << b);
        let (own, other) = match forward {
            true => (&self.supply, &self.demand),
            false => (&self.demand, &self.supply),
        };
        let sum = |weights: &[IBig], set| members(set).map(|state| &weights[state]).sum();
        (sum(own, set), sum(other, reached), reached)
    }
}

fn members(set: u32) -> impl Iterator<Item = usize> {
    (0..u32::BITS as usize).filter(move |state| set >> state & 1 == 1)
}
