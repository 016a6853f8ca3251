//! Cycles among the free states, round which any amount may flow.

use maxchain_numerics::exact::IBig;
use maxchain_numerics::{Control, NONE, Stop};

use super::paths::{Cycle, Paths, cycles_among, relax};
use crate::facts::region::Region;
use crate::facts::witness::Stream;

/// A cost for each step of time.
#[derive(Clone, Debug)]
pub(super) struct Rate {
    pub cost: IBig,
    /// Positive.
    pub time: IBig,
}

impl Rate {
    pub const ZERO: Self = Self {
        cost: IBig::ZERO,
        time: IBig::ONE,
    };

    pub fn is_below(&self, other: &Self) -> bool {
        &self.cost * &other.time < &other.cost * &self.time
    }

    /// What each move costs beyond this rate, times its time.
    pub fn excess(&self, region: &Region, costs: &[IBig]) -> Vec<IBig> {
        let timed = region.rows.moves.starts()[region.given.timed] as usize;
        let mut excess: Vec<IBig> = costs.iter().map(|cost| cost * &self.time).collect();
        excess[..timed]
            .iter_mut()
            .for_each(|cost| *cost -= &self.cost);
        excess
    }
}

/// A cycle of free states.
pub(super) struct Round {
    pub entries: Vec<u32>,
    pub rate: Rate,
}

impl Round {
    fn new(region: &Region, costs: &[IBig], cycle: Cycle) -> Self {
        let timed = cycle.iter().filter(|at| region.is_timed(at.0 as usize));
        Self {
            rate: Rate {
                cost: cycle.iter().map(|at| &costs[at.1 as usize]).sum(),
                time: timed.count().into(),
            },
            entries: cycle.into_iter().map(|(_, entry)| entry).collect(),
        }
    }

    pub fn add_to(&self, stream: &mut Stream, amount: &IBig) {
        for &entry in &self.entries {
            stream.amounts[entry as usize] += amount;
        }
    }
}

fn best(region: &Region, costs: &[IBig], cycles: Vec<Cycle>) -> Option<Round> {
    let rounds = cycles
        .into_iter()
        .map(|cycle| Round::new(region, costs, cycle));
    rounds.reduce(|best, next| {
        if next.rate.is_below(&best.rate) {
            next
        } else {
            best
        }
    })
}

/// A cycle of free states whose rate is below `rate`; or else heights, times that rate's time,
/// that no move among them climbs by more than its excess.
pub(super) fn cheaper(
    region: &Region,
    costs: &[IBig],
    rate: &Rate,
    control: &Control,
) -> Result<Result<Round, Vec<IBig>>, Stop> {
    let (rows, excess) = (&region.rows, &rate.excess(region, costs));
    let is_free = |state: usize| rows.live[state] && region.weights[state].is_none();
    let arcs = |from: usize| {
        let moves = rows
            .open_moves(from)
            .filter(move |at| is_free(from) && is_free(at.1));
        moves.map(|(entry, to)| (to as u32, entry as u32, excess[entry].clone()))
    };
    let mut heights = vec![IBig::ZERO; region.states()];
    Ok(match relax(&mut heights, arcs, usize::MAX, control)? {
        Paths::Cycles(cycles) => best(region, costs, cycles).ok_or(heights),
        Paths::Settled | Paths::Unfinished => Err(heights),
    })
}

/// The least rate of any cycle of free states, or `rate` if that is less, and the heights that prove
/// it. Each step moves to the best cycle that the shortest paths close, as Howard's method does.
pub(super) fn least_rate(
    region: &Region,
    costs: &[IBig],
    mut rate: Rate,
    control: &Control,
) -> Result<(Rate, Vec<IBig>), Stop> {
    loop {
        match cheaper(region, costs, &rate, control)? {
            Ok(round) => rate = round.rate,
            Err(heights) => return Ok((rate, heights)),
        }
    }
}

/// The best cycle that each state's cheapest move makes, in a region where every state is free.
pub(super) fn greedy(region: &Region, costs: &[IBig]) -> Option<Round> {
    let cheapest = |state: usize| {
        let moves = region
            .rows
            .open_moves(state)
            .filter(|_| region.rows.live[state]);
        let cheapest = moves.min_by_key(|&(entry, _)| &costs[entry]);
        cheapest.map_or((NONE, NONE), |(entry, to)| (to as u32, entry as u32))
    };
    let next: Vec<_> = (0..region.states()).map(cheapest).collect();
    best(region, costs, cycles_among(&next))
}
