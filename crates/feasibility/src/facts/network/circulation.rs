//! A region as a bipartite network, without its means and its total.
//!
//! Each state is a row, which sends its π, and a column, which receives it. A hard target makes the
//! bounds on a row into capacities; bounds on other rows are left out. A free state sends and
//! receives more than any flow needs, and passes what it does not use along its *link*, from its
//! own row to its own column.

use maxchain_numerics::exact::{IBig, Whole, bit_length};
use maxchain_numerics::{Control, NONE, Stop, with_whole};

use crate::ROUNDING_PARTS;
use crate::facts::Hint;
use crate::facts::region::Region;
use crate::facts::whole::{check_size, gcd, include};
use crate::facts::witness::Stream;
use crate::flow::ALTERNATIONS;
use crate::push_relabel::{Network, Preflow};

/// The lightest target is scaled to at least this many bits, so that a hint survives rounding.
const HINT_BITS: usize = 24;

#[derive(Clone)]
pub(crate) struct Circulation {
    pub network: Network,
    /// The state of each row, and of each column. Neighbours come close together.
    pub states: Vec<u32>,
    /// The move of each of the network's entries, or `NONE` for a link.
    pub moves: Vec<u32>,
    /// What stands for 1 in the unit of the targets.
    pub scale: IBig,
    /// The least flow on each entry. Amounts and capacities are counted above it.
    pub least: Vec<IBig>,
    pub capacities: Vec<Option<IBig>>,
    pub amounts: Vec<IBig>,
    /// What each row sends, and its column receives.
    pub supplies: Vec<IBig>,
}

impl Circulation {
    /// The region must be anchored, with all its positive targets on live states.
    pub fn new(region: &Region, hint: Hint) -> Result<Self, Stop> {
        let rows = &region.rows;
        let (states, row_of) = breadth_first(region);
        let factor = whole_factor(region, !hint.shares.is_empty())?;
        let scale = &factor * &region.weight_unit;
        let has_hint = hint.shares.len() == rows.moves.len();
        let has_law = has_hint && hint.law.len() == region.states();

        // Every flow is a sum of cycles, and only those through a hard target are ever needed.
        let needed = region.positive_weights().map(|at| at.1).sum::<IBig>() * &factor;
        let (ample, bits) = (needed << 2usize, bit_length(&scale) as i32);
        let unit = scale.to_scaled(-bits);
        let (mut starts, mut columns, mut moves) = (vec![0], Vec::new(), Vec::new());
        let (mut least, mut capacities, mut amounts) = (Vec::new(), Vec::new(), Vec::new());
        let mut supplies = Vec::with_capacity(states.len());
        for (state, row) in states.iter().map(|&state| state as usize).zip(0..) {
            let weight = region.weights[state]
                .as_ref()
                .map(|weight| weight * &factor);
            // The hint's π, as a number and a power of two.
            let (visits, exponent) = match &weight {
                Some(weight) => {
                    let bits = bit_length(weight) as i32;
                    (weight.to_scaled(-bits), bits)
                }
                None if has_law => {
                    let most = ample.to_scaled(-bits - 1);
                    (
                        (hint.law[state] * unit).clamp(0.0, most.min(f64::MAX)),
                        bits,
                    )
                }
                None => (0.0, 0),
            };
            let mut sent = IBig::ZERO;
            for (entry, to) in rows.open_moves(state) {
                let (mut floor, mut capacity) = (IBig::ZERO, None);
                if let Some(weight) = weight.as_ref().filter(|_| rows.bound_on(entry).is_some()) {
                    let ([low, high], unit) = (rows.limits(state, entry), &rows.units[state]);
                    floor = weight * low / unit;
                    capacity = (high < unit).then(|| weight * (high - low) / unit);
                }
                let mut amount = IBig::ZERO;
                if has_hint && visits * hint.shares[entry] > 0.0 {
                    let flow = IBig::from_scaled(visits * hint.shares[entry].min(1.0), exponent);
                    amount = (flow - &floor).max(IBig::ZERO);
                    if let Some(capacity) = capacity.as_ref().filter(|&most| *most < amount) {
                        amount = capacity.clone();
                    }
                    sent += &amount;
                }
                columns.push(row_of[to]);
                moves.push(entry as u32);
                least.push(floor);
                capacities.push(capacity);
                amounts.push(amount);
            }
            columns.push(row);
            moves.push(NONE);
            least.push(IBig::ZERO);
            capacities.push(weight.as_ref().map(|_| IBig::ZERO));
            amounts.push(match weight {
                Some(_) => IBig::ZERO,
                None => (&ample - sent).max(IBig::ZERO),
            });
            supplies.push(weight.unwrap_or_else(|| ample.clone()));
            starts.push(columns.len() as u32);
        }
        Ok(Self {
            network: Network::from_rows(states.len(), &starts, &columns),
            states,
            moves,
            scale,
            least,
            capacities,
            amounts,
            supplies,
        })
    }

    /// Lets each hard target move by one part in 10¹², and the flows that its bounds allow with it.
    pub fn allow_rounding(&mut self, region: &Region) {
        self.scale *= ROUNDING_PARTS;
        for (row, supply) in self.supplies.iter_mut().enumerate() {
            let is_hard = region.weights[self.states[row] as usize].is_some();
            for entry in self.network.places(row) {
                let (least, amount) = (&mut self.least[entry], &mut self.amounts[entry]);
                *amount = &*amount * ROUNDING_PARTS + &*least;
                if let Some(capacity) = &mut self.capacities[entry] {
                    *capacity = &*capacity * (ROUNDING_PARTS + 1) + &*least * 2;
                    if self.moves[entry] == NONE {
                        (*capacity, *amount) = (&*supply * 2, supply.clone());
                    }
                }
                *least *= ROUNDING_PARTS - 1;
            }
            *supply *= ROUNDING_PARTS + i64::from(is_hard);
        }
    }

    /// More than any amount or balance can be.
    fn beyond(&self) -> IBig {
        (self.supplies.iter().chain(&self.amounts).chain(&self.least)).sum::<IBig>() * 2
    }

    /// The bits that a [preflow](Self::preflow) needs.
    pub fn bits(&self) -> usize {
        bit_length(&self.beyond()) + 1
    }

    pub fn preflow<T: Whole>(&self) -> Preflow<T> {
        let amounts: Vec<T> = self.amounts.iter().map(T::from_big).collect();
        let mut balance: Vec<T> = self.supplies.iter().map(T::from_big).collect();
        balance.extend(self.supplies.iter().map(|supply| -T::from_big(supply)));
        for row in 0..self.network.rows {
            for arc in self.network.arcs(row) {
                let mut flow = T::from_big(&self.least[arc.entry as usize]);
                flow += &amounts[arc.entry as usize];
                balance[row] -= &flow;
                balance[arc.head as usize] += &flow;
            }
        }
        let beyond = T::from_big(&self.beyond());
        let capacity =
            |most: &Option<IBig>| most.as_ref().map_or_else(|| beyond.clone(), T::from_big);
        Preflow {
            amounts,
            capacities: self.capacities.iter().map(capacity).collect(),
            balance,
            mirrored: false,
        }
    }

    /// What a node must still pass on.
    pub fn balance_of(&self, node: usize) -> IBig {
        let entries = self.network.arcs(node).iter().map(|arc| arc.entry as usize);
        let flow: IBig = entries.map(|at| &self.least[at] + &self.amounts[at]).sum();
        match node.checked_sub(self.network.rows) {
            None => &self.supplies[node] - flow,
            Some(col) => flow - &self.supplies[col],
        }
    }

    pub fn keep<T: Whole>(&mut self, preflow: &Preflow<T>) {
        self.amounts = preflow.amounts.iter().map(Whole::to_big).collect();
    }

    /// Runs the maximum flow. If some balance is left, returns the nodes that excess reaches, and
    /// those that reach room.
    pub fn balance(&mut self, control: &Control) -> Result<Option<[Vec<u32>; 2]>, Stop> {
        with_whole!(self.bits(), T => {
            let mut preflow = self.preflow::<T>();
            self.network.drain(&mut preflow, ALTERNATIONS, control)?;
            self.keep(&preflow);
            let nodes = 0..self.network.nodes();
            let overloaded = self.network.reached_by_excess(&preflow, nodes.clone());
            preflow.mirror();
            let starved = self.network.reached_by_excess(&preflow, nodes);
            Ok(overloaded.zip(starved).map(Into::into))
        })
    }

    /// Whether an entry's amount can go up (if `adds`) or down. A free state's link always can.
    #[inline]
    pub fn is_open(&self, entry: u32, adds: bool) -> bool {
        let (entry, most) = (entry as usize, &self.capacities[entry as usize]);
        match adds {
            true => most.as_ref().is_none_or(|most| self.amounts[entry] < *most),
            false => {
                !self.amounts[entry].is_zero() || (most.is_none() && self.moves[entry] == NONE)
            }
        }
    }

    pub fn stream(&self, region: &Region) -> Stream {
        let mut stream = Stream::zero(region);
        stream.scale = self.scale.clone();
        for (entry, &step) in self.moves.iter().enumerate().filter(|at| *at.1 != NONE) {
            stream.amounts[step as usize] = &self.least[entry] + &self.amounts[entry];
        }
        stream
    }

    /// The height of each state, given that of each node.
    pub fn heights(&self, region: &Region, of_node: impl Fn(usize) -> IBig) -> Vec<IBig> {
        let mut heights = vec![IBig::ZERO; region.states()];
        for (row, &state) in self.states.iter().enumerate() {
            heights[state as usize] = of_node(self.network.rows + row);
        }
        heights
    }
}

/// The live states in breadth-first order, and each state's place among them.
fn breadth_first(region: &Region) -> (Vec<u32>, Vec<u32>) {
    let (mut order, mut place) = (Vec::new(), vec![NONE; region.states()]);
    for root in region.rows.live_states() {
        let mut done = order.len();
        let mut visit = |state: usize, order: &mut Vec<u32>| {
            if place[state] == NONE {
                place[state] = order.len() as u32;
                order.push(state as u32);
            }
        };
        visit(root, &mut order);
        while let Some(&state) = order.get(done) {
            done += 1;
            let moves = region.rows.open_moves(state as usize);
            moves.for_each(|(_, to)| visit(to, &mut order));
        }
    }
    (order, place)
}

/// A factor of the weights that makes every capacity whole, and is `is_fine` enough for a hint.
fn whole_factor(region: &Region, is_fine: bool) -> Result<IBig, Stop> {
    let (rows, mut factor) = (&region.rows, IBig::ONE);
    for (state, weight) in region.positive_weights() {
        let unit = &rows.units[state];
        if unit.is_one() || (&factor % unit).is_zero() {
            continue;
        }
        let ends = rows
            .open_moves(state)
            .flat_map(|at| rows.limits(state, at.0));
        let common = ends.fold(unit.clone(), |common, end| gcd(&common, &(end * weight)));
        // Short denominators are taken whole, so that the test above soon spares every gcd.
        let is_short = bit_length(&factor) <= 64 && bit_length(unit) <= 80;
        include(
            &mut factor,
            &if is_short {
                unit.clone()
            } else {
                unit / common
            },
        );
        check_size(rows.moves.len(), &factor)?;
    }
    let lightest = region
        .positive_weights()
        .map(|at| at.1)
        .min()
        .filter(|_| is_fine);
    let bits = lightest.map_or(HINT_BITS, |weight| bit_length(&(weight * &factor)));
    Ok(factor << HINT_BITS.saturating_sub(bits))
}
