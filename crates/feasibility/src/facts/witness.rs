//! The exact check of a [`Witness`], and the facts that a flow meets where it misses by rounding.

use dashu_int::ops::Abs;
use maxchain_model::{Constraints, Relation, Target};
use maxchain_numerics::exact::IBig;

use super::Witness;
use super::region::Region;
use super::whole::quotient;
use crate::check::check_shape;
use crate::{Flaw, Flow, ROUNDING_PARTS};

/// A network rounds a row's weight and its bounds apart, and their errors add up to this many parts.
const LOOSE_PARTS: i64 = 4;

/// How well a flow meets the facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Exact,
    /// Targets and means are off by at most one part in 10¹².
    Rounded,
    /// They, and the bounds, are off by at most a few parts.
    Loose,
}

/// Confirms in exact arithmetic that `witness` meets `constraints`, and says whether it does so only
/// up to rounding: a few parts in 10¹² of a target, a bound or a mean's limit.
pub fn check_witness(constraints: &Constraints, witness: &Witness) -> Result<bool, Flaw> {
    let region = Region::new(constraints)?;
    Ok(check(&region, witness)? != Fit::Exact)
}

pub(crate) fn check(region: &Region, witness: &Witness) -> Result<Fit, Flaw> {
    let fit = match witness {
        Witness::Flow(flow) => {
            check_shape(&region.rows.moves, flow)?;
            Stream::from_flow(region, flow).fit(region)?
        }
        Witness::EndComponent => {
            if region.is_anchored() || region.active_means().next().is_some() {
                return Err(Flaw::Malformed("hard targets and means need a flow"));
            }
            if !region.has_free_time() {
                return Err(Flaw::Unmet("any cycle"));
            }
            Fit::Exact
        }
    };
    let is_rounded = (region.rows.rounded.iter()).any(|&at| region.rows.live[at as usize]);
    Ok(fit.max(if is_rounded { Fit::Rounded } else { Fit::Exact }))
}

/// A flow on every move: J = `amounts` / `scale`, in the unit of the targets.
#[derive(Clone, Debug)]
pub(crate) struct Stream {
    pub amounts: Vec<IBig>,
    pub scale: IBig,
}

impl Stream {
    fn from_flow(region: &Region, flow: &Flow) -> Self {
        let mut amounts = vec![IBig::ZERO; region.rows.moves.len()];
        for (index, &entry) in flow.moves.iter().enumerate() {
            amounts[entry as usize] = flow.amounts.get(index);
        }
        Self {
            amounts,
            scale: flow.scale.clone(),
        }
    }

    pub fn zero(region: &Region) -> Self {
        Self {
            amounts: vec![IBig::ZERO; region.rows.moves.len()],
            scale: IBig::ONE,
        }
    }

    pub fn into_witness(self) -> Witness {
        Witness::Flow(Flow::from_amounts(self.amounts, self.scale).expect("no amount is negative"))
    }

    fn outflow(&self, region: &Region, state: usize) -> IBig {
        self.amounts[region.rows.moves.range(state)].iter().sum()
    }

    /// The sum of the amounts that leave states that take time.
    pub fn time(&self, region: &Region) -> IBig {
        let timed = region.rows.moves.starts()[region.given.timed] as usize;
        self.amounts[..timed].iter().sum()
    }

    fn cost(&self, region: &Region, mean: usize) -> IBig {
        let costs = region.means[mean].costs.iter();
        costs
            .map(|(entry, cost)| cost * &self.amounts[*entry as usize])
            .sum()
    }

    /// The multiple of this flow that has the region's total, if there is one.
    pub fn with_total(mut self, region: &Region) -> Self {
        let time = self.time(region);
        if let Some(total) = &region.total
            && !time.is_zero()
            && &time * &region.weight_unit != total * &self.scale
        {
            self.amounts.iter_mut().for_each(|amount| *amount *= total);
            self.scale = time * &region.weight_unit;
        }
        self
    }

    fn fit(&self, region: &Region) -> Result<Fit, Flaw> {
        let rows = &region.rows;
        let mut inflows = vec![IBig::ZERO; region.states()];
        for (&to, amount) in rows.moves.indices().iter().zip(&self.amounts) {
            inflows[to as usize] += amount;
        }
        let mut fit = Fit::Exact;
        for (state, inflow) in inflows.iter().enumerate() {
            let outflow = self.outflow(region, state);
            if outflow != *inflow {
                return Err(Flaw::Unmet("stationarity"));
            }
            if let Some(weight) = &region.weights[state] {
                let (has, wanted) = (&outflow * &region.weight_unit, weight * &self.scale);
                fit = fit.max(judge((has - &wanted).abs(), wanted, "a hard target")?);
            }
            if outflow.is_zero() {
                continue;
            }
            if !rows.live[state] {
                return Err(Flaw::Unmet("a state that cannot be visited"));
            }
            for entry in rows.moves.range(state) {
                if let Some((miss, limit)) = self.miss(region, state, entry, &outflow) {
                    judge(miss, limit, "a bound")?;
                    fit = Fit::Loose;
                }
            }
        }
        let time = self.time(region);
        if let Some(total) = &region.total
            && &time * &region.weight_unit != total * &self.scale
        {
            return Err(Flaw::Unmet("the total"));
        }
        for mean in region.active_means() {
            let (miss, limit) = self.miss_of_mean(region, mean, &time);
            fit = fit.max(judge(miss, limit.abs(), "a mean")?);
        }
        Ok(fit)
    }

    /// By how much a move passes one of its bounds, and that bound, if it does.
    fn miss(
        &self,
        region: &Region,
        state: usize,
        entry: usize,
        outflow: &IBig,
    ) -> Option<(IBig, IBig)> {
        let rows = &region.rows;
        if rows.open[entry] && rows.bound_on(entry).is_none() {
            return None;
        }
        let has = &self.amounts[entry] * &rows.units[state];
        let [least, greatest] = rows.limits(state, entry).map(|end| end * outflow);
        if has < least {
            Some((&least - has, least))
        } else {
            (has > greatest).then(|| (has - &greatest, greatest))
        }
    }

    /// By how much the cost passes a mean's limit, if that is positive, and the limit.
    fn miss_of_mean(&self, region: &Region, mean: usize, time: &IBig) -> (IBig, IBig) {
        let limit = &region.means[mean].value * time;
        let excess = self.cost(region, mean) - &limit;
        let miss = match region.means[mean].relation {
            Some(Relation::AtMost) => excess,
            Some(Relation::AtLeast) => -excess,
            _ => excess.abs(),
        };
        (miss, limit)
    }

    /// The constraints with the hard targets of this flow, and with each bound that it passes moved
    /// to meet it.
    pub fn with_its_targets(&self, region: &Region) -> Constraints {
        let (rows, mut moved) = (&region.rows, region.given.clone());
        for (state, weight) in region.positive_weights() {
            let outflow = self.outflow(region, state);
            if &outflow * &region.weight_unit != weight * &self.scale {
                moved.targets[state] = Target::Hard(quotient(outflow.clone(), &self.scale));
            }
            for entry in rows.moves.range(state) {
                if let Some(place) = rows.bound_on(entry)
                    && self.miss(region, state, entry, &outflow).is_some()
                {
                    let bound = &mut moved.bounds[place as usize];
                    let share = quotient(self.amounts[entry].clone(), &outflow);
                    let is_known = bound.least == bound.greatest;
                    if is_known || share.to_ratio() < bound.least.to_ratio() {
                        bound.least = share.clone();
                    }
                    if is_known || share.to_ratio() > bound.greatest.to_ratio() {
                        bound.greatest = share;
                    }
                }
            }
        }
        moved
    }

    /// As [`with_its_targets`](Self::with_its_targets), and with the means' limits moved likewise.
    pub fn with_its_targets_and_means(&self, region: &Region) -> Constraints {
        let (mut moved, time) = (self.with_its_targets(region), self.time(region));
        for mean in region.active_means() {
            if self.miss_of_mean(region, mean, &time).0 > IBig::ZERO {
                let unit = &time * &region.cost_unit;
                moved.means[mean].value = quotient(self.cost(region, mean), &unit);
            }
        }
        moved
    }
}

fn judge(miss: IBig, size: IBig, fact: &'static str) -> Result<Fit, Flaw> {
    let parts = miss * ROUNDING_PARTS;
    if parts <= IBig::ZERO {
        Ok(Fit::Exact)
    } else if parts <= size {
        Ok(Fit::Rounded)
    } else if parts <= size * LOOSE_PARTS {
        Ok(Fit::Loose)
    } else {
        Err(Flaw::Unmet(fact))
    }
}
