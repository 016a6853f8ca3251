//! One linear fact beside a network: a mean, or the total.

use maxchain_model::Relation;
use maxchain_numerics::exact::{IBig, ratio};
use maxchain_numerics::{Control, Stop};

use super::anneal::refuting_heights;
use super::circulation::Circulation;
use super::cycles::{self, Rate};
use super::least_cost::Priced;
use super::{Finding, tighten};
use crate::facts::region::Region;
use crate::facts::witness::Stream;
use crate::facts::{Attainable, Conflict, Hint, Proof, Refuter, farkas};

/// On up to this many moves, the least mean is always found exactly.
pub(crate) const EXACT_MOVES: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Total,
    Mean(usize),
}

/// One half of a side: Σ J·cost ≤ `limit`, in the unit of the weights.
struct Half {
    side: Side,
    sign: i8,
    costs: Vec<IBig>,
    limit: IBig,
}

/// How low the cost of a half can go.
enum Reach {
    /// Below the limit, in this flow.
    Below(Stream),
    /// The fact is decided.
    Decided(Finding),
}

impl Side {
    /// Decides the network with this side, and shrinks `region` to their face. There is no
    /// `circulation` if no target is positive; otherwise it balances.
    pub(super) fn decide(
        self,
        region: &mut Region,
        mut circulation: Option<&mut Circulation>,
        is_alone: bool,
        control: &Control,
    ) -> Result<Finding, Stop> {
        let signs: &[i8] = match self {
            Self::Mean(mean) if region.means[mean].relation == Some(Relation::AtMost) => &[1],
            Self::Mean(mean) if region.means[mean].relation == Some(Relation::AtLeast) => &[-1],
            _ => &[-1, 1],
        };
        let mut below = Vec::new();
        for &sign in signs {
            let half = Half::new(region, self, sign);
            let reach = match circulation.as_deref_mut() {
                Some(circulation) => half.by_flow(region, circulation, is_alone, control)?,
                None => half.by_cycles(region, control)?,
            };
            match reach {
                Reach::Below(stream) => below.push((half.slack(region, &stream), stream)),
                Reach::Decided(finding) => return Ok(finding),
            }
        }
        if let Some(circulation) = circulation {
            tighten(region, circulation, |_, _| true);
        }
        // An equality holds in the mix of a flow from either side of it.
        let mix = |(slack, mut one): (IBig, Stream), (other_slack, other): (IBig, Stream)| {
            for (amount, others) in one.amounts.iter_mut().zip(other.amounts) {
                *amount = &*amount * &other_slack + others * &slack;
            }
            one.scale = one.scale * other_slack + other.scale * slack;
            (IBig::ZERO, one)
        };
        let (_, stream) = below.into_iter().reduce(mix).expect("a side has a half");
        Ok(Finding::Flow(stream))
    }

    /// The conflict that rough prices prove for one `sign` of this side, where they can be had.
    pub fn roughly(
        self,
        region: &Region,
        sign: i8,
        control: &Control,
    ) -> Result<Option<Conflict>, Stop> {
        if region.free_states().next().is_some() {
            return Ok(None);
        }
        let mut circulation = Circulation::new(region, Hint::default())?;
        match circulation.balance(control)? {
            Some(_) => Ok(None),
            None => Half::new(region, self, sign).by_annealing(region, &circulation, control),
        }
    }

    /// Takes the side out of a region in which it is implied.
    fn drop_from(self, region: &mut Region) {
        match self {
            Self::Total => region.total = None,
            Self::Mean(mean) => region.means[mean].relation = None,
        }
    }
}

impl Half {
    fn new(region: &Region, side: Side, sign: i8) -> Self {
        let mut costs = vec![IBig::ZERO; region.rows.moves.len()];
        let (per_step, limit) = match side {
            Side::Total => (
                IBig::from(sign),
                region.total.clone().unwrap_or_default() * sign,
            ),
            Side::Mean(mean) => {
                for (entry, cost) in region.means[mean].costs.iter() {
                    costs[*entry as usize] = cost * sign;
                }
                (&region.means[mean].value * -sign, IBig::ZERO)
            }
        };
        let timed = region.rows.moves.starts()[region.given.timed] as usize;
        costs[..timed]
            .iter_mut()
            .for_each(|cost| *cost += &per_step);
        Self {
            side,
            sign,
            costs,
            limit,
        }
    }

    fn cost(&self, stream: &Stream) -> IBig {
        let used = stream
            .amounts
            .iter()
            .zip(&self.costs)
            .filter(|at| !at.0.is_zero());
        used.map(|(amount, cost)| amount * cost).sum()
    }

    /// The limit, at the scale of a flow.
    fn goal(&self, region: &Region, scale: &IBig) -> IBig {
        &self.limit * scale / &region.weight_unit
    }

    fn slack(&self, region: &Region, stream: &Stream) -> IBig {
        self.goal(region, &stream.scale) - self.cost(stream)
    }

    fn by_flow(
        &self,
        region: &mut Region,
        circulation: &mut Circulation,
        is_alone: bool,
        control: &Control,
    ) -> Result<Reach, Stop> {
        let mut stream = circulation.stream(region);
        let slack = self.slack(region, &stream);
        if slack > IBig::ZERO {
            return Ok(Reach::Below(stream));
        }
        if region.has_free_time()
            && let Ok(round) = cycles::cheaper(region, &self.costs, &Rate::ZERO, control)?
        {
            round.add_to(&mut stream, &(slack / &round.rate.cost + 1));
            return Ok(Reach::Below(stream));
        }
        let goal = self.goal(region, &circulation.scale);
        if Priced::new(circulation, &self.costs).nudge(&goal, control)? {
            return Ok(Reach::Below(circulation.stream(region)));
        }
        if let Some(conflict) = self.by_annealing(region, circulation, control)? {
            return Ok(Reach::Decided(Finding::Conflict(conflict)));
        }
        let prices = Priced::new(circulation, &self.costs).lower(Some(&goal), control)?;
        let stream = circulation.stream(region);
        let Some(prices) = prices else {
            return Ok(Reach::Below(stream));
        };
        if self.slack(region, &stream).is_zero() {
            // The flows of least cost are those that use only arcs of reduced cost 0.
            tighten(region, circulation, |row, arc| {
                let cost = self
                    .costs
                    .get(circulation.moves[arc.entry as usize] as usize);
                &prices[arc.head as usize] - &prices[row] == *cost.unwrap_or(&IBig::ZERO)
            });
            self.side.drop_from(region);
            return Ok(Reach::Decided(Finding::Flow(stream)));
        }
        let heights = circulation.heights(region, |node| prices[node].clone());
        let rate = Rate {
            cost: self.cost(&stream),
            time: stream.time(region),
        };
        let least = match self.side {
            Side::Mean(_) if rate.time.is_zero() || (!is_alone && region.has_free_time()) => None,
            Side::Mean(_) if region.has_free_time() => {
                self.least_rate(region, circulation, rate, control).ok()
            }
            Side::Mean(_) => Some(rate),
            Side::Total => None,
        };
        Ok(Reach::Decided(Finding::Beyond {
            proof: self.proof(region, heights, IBig::ONE),
            attainable: least.and_then(|least| self.attainable(region, &least)),
            nearest: stream,
        }))
    }

    /// The conflict that rough prices prove, on a large network with every weight known.
    fn by_annealing(
        &self,
        region: &Region,
        circulation: &Circulation,
        control: &Control,
    ) -> Result<Option<Conflict>, Stop> {
        let is_large = self.costs.len() > EXACT_MOVES && region.free_states().next().is_none();
        let (Side::Mean(mean), true) = (self.side, is_large) else {
            return Ok(None);
        };
        let (refuter, sign) = (Refuter::of_region(region.clone()), f64::from(self.sign));
        let mut multipliers = vec![0.0; region.means.len()];
        multipliers[mean] = sign;
        let costs: Vec<f64> = self
            .costs
            .iter()
            .map(|cost| ratio(cost, &region.cost_unit))
            .collect();
        let time = ratio(&region.known_time(), &region.weight_unit);
        let least_mean = |heights: &[f64]| refuter.fall(heights, &multipliers) / time;
        let heights = refuting_heights(circulation, &costs, region.states(), least_mean, control)?;
        Ok(heights.and_then(|heights| refuter.refute(&heights, &multipliers)))
    }

    /// The least cost for each step where the number of steps is free (Dinkelbach 1967).
    fn least_rate(
        &self,
        region: &Region,
        circulation: &mut Circulation,
        rate: Rate,
        control: &Control,
    ) -> Result<Rate, Stop> {
        let (mut rate, _) = cycles::least_rate(region, &self.costs, rate, control)?;
        loop {
            let mut priced = Priced::new(circulation, &rate.excess(region, &self.costs));
            priced.lower(None, control)?;
            if priced.cost() >= IBig::ZERO {
                return Ok(rate);
            }
            let stream = circulation.stream(region);
            (rate.cost, rate.time) = (self.cost(&stream), stream.time(region));
        }
    }

    fn by_cycles(&self, region: &mut Region, control: &Control) -> Result<Reach, Stop> {
        let mut stream = Stream::zero(region);
        let mut heights = match cycles::cheaper(region, &self.costs, &Rate::ZERO, control)? {
            Ok(round) => {
                round.add_to(&mut stream, &IBig::ONE);
                return Ok(Reach::Below(stream));
            }
            Err(heights) => heights,
        };
        let mut edge = Self::tight(region, &self.costs, &heights);
        let mut beyond = None;
        if region.total.is_some() && !edge.has_free_time() {
            let first = cycles::greedy(region, &self.costs).expect("a live state has a move");
            let least;
            (least, heights) = cycles::least_rate(region, &self.costs, first.rate, control)?;
            edge = Self::tight(region, &least.excess(region, &self.costs), &heights);
            beyond = Some(least);
        }
        if let Some(round) = cycles::greedy(&edge, &self.costs) {
            round.add_to(&mut stream, &IBig::ONE);
        }
        Ok(Reach::Decided(match beyond {
            Some(least) => Finding::Beyond {
                attainable: self.attainable(region, &least),
                proof: self.proof(region, heights, least.time),
                nearest: stream,
            },
            None => {
                *region = edge;
                self.side.drop_from(region);
                Finding::Flow(stream)
            }
        }))
    }

    /// The region of the moves that climb by all their cost.
    fn tight<'a>(region: &Region<'a>, costs: &[IBig], heights: &[IBig]) -> Region<'a> {
        let mut edge = region.clone();
        for from in region.rows.live_states() {
            for (entry, to) in region.rows.open_moves(from) {
                if &heights[to] - &heights[from] != costs[entry] {
                    edge.rows.close(from, entry);
                }
            }
        }
        edge.settle();
        edge
    }

    fn proof(&self, region: &Region, heights: Vec<IBig>, multiplier: IBig) -> Proof {
        let mut multipliers = vec![IBig::ZERO; region.means.len()];
        if let Side::Mean(mean) = self.side {
            multipliers[mean] = multiplier * self.sign;
        }
        farkas::proof(region, heights, &multipliers)
    }

    fn attainable(&self, region: &Region, least: &Rate) -> Option<Attainable> {
        let Side::Mean(mean) = self.side else {
            return None;
        };
        let cost = &least.cost * self.sign + &region.means[mean].value * &least.time;
        Some(Attainable {
            mean: mean as u32,
            value: ratio(&cost, &(&least.time * &region.cost_unit)),
            is_least: self.sign > 0,
            is_bound: false,
        })
    }
}
