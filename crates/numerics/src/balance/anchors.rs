//! Aggregation and disaggregation, for walks that stay trapped too long for a residual to bound
//! the error, as behind a light bridge.
//!
//! One *anchor* is chosen in each trap. A walk that ends at any anchor ends soon, so the chance of
//! ending at each can be bounded entry by entry. Those chances give the walk as seen at the anchors
//! alone (Meyer 1989), which is small and is eliminated without a subtraction.

use super::equations::{Bounded, Network, outflow};
use super::{factor, newton, series, singular};
use crate::directed::Preconditioner;
use crate::m_matrix::{Factors, Plan, Side};
use crate::{Control, Sparse, Stop, Wide};

/// A walk that lasts more moves than this is trapped.
const LONGEST: f64 = 2e7;
/// The leak that keeps the times in a trap within reach of an iteration.
const DISCOUNT: f64 = 1e-10;
/// Each anchor costs a solve.
const MOST_ANCHORS: usize = 64;
/// The moves after which a walk in a trap is looked for.
const SETTLING: usize = 32;

pub(super) struct Anchored {
    anchors: Vec<usize>,
    /// The network in which each anchor has a leak of 1 and no rates.
    cut: Network,
    /// For each anchor, the chance from each node that the walk ends there.
    endings: Vec<Vec<Wide>>,
    /// The walk as seen at the anchors.
    censored: Factors,
    /// The relative error of the `endings`, and so of that walk's rates.
    error: f64,
}

impl Anchored {
    /// `None` if the `network` has no trap.
    pub fn new(network: &Network, control: &Control) -> Result<Option<Self>, Stop> {
        let anchors = choose(network, control)?;
        if anchors.is_empty() {
            return Ok(None);
        }
        let (rates, leaks) = cut(network, &anchors, |_| 1.0);
        let cut = Network::new(rates, leaks);
        let mut error = 0.0;
        let mut chances = |given: Vec<Wide>| -> Result<_, Stop> {
            let found = iterate(&cut, Side::Plain, &given, control)?;
            error = found.error.max(error);
            Ok(found.x)
        };
        let mut leaks: Vec<Wide> = network.leaks.iter().map(|&leak| leak.into()).collect();
        anchors
            .iter()
            .for_each(|&anchor| leaks[anchor] = Wide::ZERO);
        let escapes = chances(leaks)?;
        let ending = |&anchor: &usize| {
            let mut unit = vec![Wide::ZERO; escapes.len()];
            unit[anchor] = Wide::ONE;
            chances(unit)
        };
        let endings = anchors.iter().map(ending).collect::<Result<Vec<_>, _>>()?;

        let narrow = |rate: Wide| match rate.to_f64() {
            narrow if narrow.is_normal() || rate == Wide::ZERO => Ok(narrow),
            _ => Err(Stop::Stalled("a trap is left too rarely".into())),
        };
        let (mut rates, mut leaks) = (Vec::new(), Vec::new());
        for (from, &anchor) in (0..).zip(&anchors) {
            leaks.push(narrow(
                after_a_move(network, anchor, &escapes) + network.leaks[anchor].into(),
            )?);
            for (to, ending) in (0..).zip(&endings) {
                rates.push((from, to, narrow(after_a_move(network, anchor, ending))?));
            }
        }
        let rates = Sparse::from_triplets(anchors.len(), anchors.len(), rates);
        let plan = Plan::if_possible(&rates).ok_or_else(singular)?;
        let censored = factor(plan, &rates, &leaks, control)?;
        Ok(Some(Self {
            anchors,
            cut,
            endings,
            censored,
            error,
        }))
    }

    /// Solves one `side` of the `network` from which this was made.
    pub fn solve(
        &self,
        network: &Network,
        side: Side,
        given: &[Wide],
        control: &Control,
    ) -> Result<Bounded, Stop> {
        let mut elsewhere = given.to_vec();
        self.anchors
            .iter()
            .for_each(|&anchor| elsewhere[anchor] = Wide::ZERO);
        let mut found;
        if side == Side::Plain {
            found = iterate(&self.cut, side, &elsewhere, control)?;
            let cost = |&anchor: &usize| given[anchor] + after_a_move(network, anchor, &found.x);
            let costs: Vec<Wide> = self.anchors.iter().map(cost).collect();
            for (cost, ending) in self
                .censored
                .solve_wide(side, &costs)
                .into_iter()
                .zip(&self.endings)
            {
                found
                    .x
                    .iter_mut()
                    .zip(ending)
                    .for_each(|(x, &chance)| *x += chance * cost);
            }
        } else {
            let arrivals = |ending: &Vec<Wide>| {
                ending
                    .iter()
                    .zip(given)
                    .map(|(&chance, &source)| chance * source)
                    .sum()
            };
            let arrivals: Vec<Wide> = self.endings.iter().map(arrivals).collect();
            let visits = self.censored.solve_wide(side, &arrivals);
            for (&anchor, &visits) in self.anchors.iter().zip(&visits) {
                network
                    .rates
                    .row(anchor)
                    .for_each(|(to, rate)| elsewhere[to] += visits * rate.into());
            }
            self.anchors
                .iter()
                .for_each(|&anchor| elsewhere[anchor] = Wide::ZERO);
            found = iterate(&self.cut, side, &elsewhere, control)?;
            self.anchors
                .iter()
                .zip(visits)
                .for_each(|(&anchor, visits)| found.x[anchor] = visits);
        }
        // By the matrix-tree theorem, each entry of the small inverse is a ratio of positive
        // polynomials in its rates, of degree at most the number of anchors.
        let sums = given.len() as f64 * f64::EPSILON;
        found.error += (2 * self.anchors.len() + 1) as f64 * (self.error + sums);
        Ok(found)
    }
}

fn iterate(
    network: &Network,
    side: Side,
    given: &[Wide],
    control: &Control,
) -> Result<Bounded, Stop> {
    let equations = network.equations(side, given);
    let mut found = series::sum(&equations, control)?;
    if found.error > 1e-8 {
        found = newton::solve(&equations, found.x, control)?;
    }
    match found.error <= super::MOST_ERROR {
        true => Ok(found),
        false => Err(Stop::Stalled(
            "the walk between the anchors is too long".into(),
        )),
    }
}

/// Σ rate·value over the moves from one node.
fn after_a_move(network: &Network, node: usize, values: &[Wide]) -> Wide {
    network
        .rates
        .row(node)
        .map(|(to, rate)| Wide::from(rate) * values[to])
        .sum()
}

/// The rates and leaks, each node's over its `unit`, of the walk that ends at the `anchors`.
fn cut(network: &Network, anchors: &[usize], unit: impl Fn(usize) -> f64) -> (Sparse, Vec<f64>) {
    let pattern = network.rates.pattern();
    let rates = network
        .rates
        .triplets()
        .map(|(from, _, rate)| rate / unit(from as usize));
    let leaks = network
        .leaks
        .iter()
        .enumerate()
        .map(|(node, leak)| leak / unit(node));
    let (mut rates, mut leaks): (Vec<f64>, Vec<f64>) = (rates.collect(), leaks.collect());
    for &anchor in anchors {
        rates[pattern.range(anchor)].fill(0.0);
        leaks[anchor] = 1.0;
    }
    (Sparse::new(pattern.clone(), rates), leaks)
}

/// Anchors the worst trap until none is left.
fn choose(network: &Network, control: &Control) -> Result<Vec<usize>, Stop> {
    let (mut anchors, mut solver) = (Vec::new(), None);
    while anchors.len() <= MOST_ANCHORS {
        let (chances, mut leaks) = cut(network, &anchors, |node| network.outflows[node]);
        leaks.iter_mut().for_each(|leak| *leak += DISCOUNT);
        let solver = Preconditioner::renew(&mut solver, &chances, &leaks, control)?;
        let times = newton::times_to_leak(solver, leaks.len(), control)?;
        let longest = times.iter().copied().fold(0.0, f64::max);
        if longest <= LONGEST {
            return Ok(anchors);
        }
        let is_trapped: Vec<bool> = times.iter().map(|&time| time > longest / 2.0).collect();
        let busy = busiest(&chances, &is_trapped, SETTLING);
        if anchors.contains(&busy) {
            break;
        }
        anchors.push(busy);
    }
    Err(Stop::Stalled("the walk has too many traps".into()))
}

/// The node `among` some that walks from all of those have entered most after some `moves`.
pub(super) fn busiest(rates: &Sparse, among: &[bool], moves: usize) -> usize {
    let n = among.len();
    let mut mass: Vec<f64> = among.iter().map(|&is_in| f64::from(is_in)).collect();
    let outflows: Vec<f64> = (0..n)
        .map(|node| outflow(rates, node, f64::MIN_POSITIVE))
        .collect();
    for _ in 0..moves {
        let mut next = mass.clone();
        for from in (0..n).filter(|&from| among[from]) {
            for (to, rate) in rates.row(from).filter(|entry| entry.0 != from) {
                next[to] += mass[from] * (rate / outflows[from]);
            }
        }
        mass = next;
    }
    let candidates = (0..n).filter(|&node| among[node]);
    candidates
        .max_by(|&a, &b| mass[a].total_cmp(&mass[b]))
        .unwrap_or(0)
}
