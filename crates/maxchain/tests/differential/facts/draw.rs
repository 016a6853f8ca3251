//! Seeded small problems. Facts are read off a flow, which often leaves them on the edge of
//! feasibility, and are then sometimes nudged.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use dashu_ratio::RBig;
use maxchain::{Assume, Relation};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

use super::case::{Case, Mean, Move, Visits};
use super::cone::{dot, sum};
use super::program::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    NearTies,
    Parry,
    Paper,
    H1,
    Table,
    SomeWeights,
    SoftWeights,
    Counts,
    SoftCounts,
    Margins,
    Means,
    Bounds,
    Reversible,
    Mixture,
}

use Family::*;

/// What a mixture adds its limits to.
const MODELS: [Family; 10] = [
    Parry,
    Paper,
    H1,
    Table,
    Table,
    SomeWeights,
    SoftWeights,
    Counts,
    SoftCounts,
    Margins,
];

impl Family {
    /// Three seeds in ten are mixtures.
    pub fn of(seed: u64) -> Self {
        let others = [NearTies, Means, Bounds, Reversible];
        let mut single = MODELS.into_iter().chain(others);
        single.nth(seed as usize % 20).unwrap_or(Mixture)
    }
}

/// A flow on some moves, which may be 0.
type Traffic = BTreeMap<(usize, usize), RBig>;

struct Draw {
    rng: Rng,
    case: Case,
    /// On each move of the case.
    flows: Vec<RBig>,
}

pub fn case(seed: u64) -> Case {
    let mut draw = Draw {
        rng: Rng::seed_from_u64(seed),
        case: Case::default(),
        flows: Vec::new(),
    };
    let family = Family::of(seed);
    if family == NearTies {
        draw.twins();
        return draw.case;
    }
    let model = match family {
        Means | Bounds | Reversible => draw.pick(&[Parry, SomeWeights, family]),
        Mixture if draw.chance(0.15) => family,
        Mixture => draw.pick(&MODELS),
        model => model,
    };
    let mut wants = |fact, chance| family == fact || (family == Mixture && draw.chance(chance));
    let (has_bounds, has_means) = (wants(Bounds, 0.65), wants(Means, 0.6));
    draw.case.is_reversible = wants(Reversible, 0.25) && model != Margins;
    draw.model(model);
    if draw.chance(0.3) {
        draw.prior();
    }
    if has_bounds {
        draw.bounds();
    }
    if has_means {
        (0..draw.pick(&[1, 1, 2, 3])).for_each(|_| draw.mean());
    }
    draw.case
}

fn ratio(above: i64, below: u64) -> RBig {
    RBig::from_parts(above.into(), below.into())
}

fn power(orders: usize) -> RBig {
    IBig::from(10).pow(orders).into()
}

impl Draw {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    /// One digit, times a power of ten within the case's orders.
    fn magnitude(&mut self) -> RBig {
        power(self.rng.random_range(0..self.case.orders)) * ratio(self.rng.random_range(1..=9), 1)
    }

    /// A little more or less than `value`: from a tenth of it to less than its rounding.
    fn nudged(&mut self, value: &RBig) -> RBig {
        // Derived weights are rounded, so a finer nudge would be lost beside them.
        let finest = if self.case.derived.is_empty() { 7 } else { 4 };
        let orders = self.pick(&[1, 1, 3, 6, 9, 11, 15][..finest]);
        self.case.orders = self.case.orders.max(orders);
        let size = if value.is_zero() { &RBig::ONE } else { value };
        value + size * ratio(self.pick(&[-1, 1]), 1) / power(orders)
    }

    fn model(&mut self, model: Family) {
        self.case.orders = self.pick(&[1, 1, 1, 3, 3, 6, 12, 12, 12, 24]);
        self.case.states = self.pick(&[2, 3, 3, 4, 4, 5, 5, 6, 7]);
        match model {
            Paper | H1 => self.under_h1(model == Paper),
            Margins => return self.margins(),
            _ => {
                let traffic = self.circulation(self.case.states, model == Table);
                self.set_moves(traffic);
            }
        }
        if model == Table {
            self.case.table = Some(Assume::None);
            self.known_entries();
        }
        let kind = match model {
            Table => self.pick(&[Parry, Parry, SomeWeights, SomeWeights, Counts, SoftCounts]),
            H1 => self.pick(&[Parry, SomeWeights]),
            model => model,
        };
        let is_soft =
            matches!(kind, SoftWeights | SoftCounts) || (kind == SomeWeights && self.chance(0.25));
        if is_soft {
            self.soften();
        }
        let visits: Vec<_> = (0..self.case.states).map(|at| self.visits(at)).collect();
        self.case.visits = match kind {
            Parry | Paper => return,
            SomeWeights => self.some_weights(visits),
            Counts | SoftCounts => self.counts(visits),
            _ => Visits::Every(self.measured(visits)),
        };
    }

    fn soften(&mut self) {
        self.case.soft = Some(self.pick(&[0.01, 0.1, 0.5, 1.0, 1.0, 2.0, 10.0, 1e3, 1e6]));
    }

    /// Trips round cycles, and some moves that none of them makes.
    fn circulation(&mut self, n: usize, visits_all: bool) -> Traffic {
        let (mut traffic, mut states) = (Traffic::new(), Vec::from_iter(0..n));
        let is_two_way = self.case.is_reversible && self.chance(0.9);
        let mut travel = |trip: &[usize], amount: RBig| {
            for (index, &from) in trip.iter().enumerate() {
                let to = trip[(index + 1) % trip.len()];
                for ends in &[(from, to), (to, from)][..1 + usize::from(is_two_way)] {
                    *traffic.entry(*ends).or_default() += &amount;
                }
            }
        };
        let (shape, half) = (self.rng.random_range(0..5), n / 2);
        for trip in 0..self.rng.random_range(1..=n + 1) {
            states.shuffle(&mut self.rng);
            let length = self.rng.random_range(1..=n.min(4));
            let (low, high): (Vec<_>, Vec<_>) = states.iter().partition(|&&state| state < half);
            match shape {
                // Two heavy clusters.
                0 | 1 if n > 1 => {
                    let cluster = [low, high][trip % 2].clone();
                    let amount = power(self.case.orders - 1) * ratio(self.pick(&[1, 1, 2, 7]), 1);
                    travel(&cluster[..length.min(cluster.len())], amount);
                }
                // The period is even.
                2 if n > 1 => {
                    let turns = low.iter().zip(&high).flat_map(|(&a, &b)| [a, b]);
                    let trip: Vec<_> = turns.take(length.next_multiple_of(2)).collect();
                    travel(&trip, self.magnitude());
                }
                _ => travel(&states[..length], self.magnitude()),
            }
        }
        // A light bridge.
        if shape == 0 {
            travel(&states, RBig::ONE);
        }
        let visited: BTreeSet<_> = traffic.keys().map(|ends| ends.0).collect();
        if visits_all || self.chance(0.7) {
            for state in (0..n).filter(|state| !visited.contains(state)) {
                let (other, amount) = (self.pick(&states), self.magnitude());
                *traffic.entry((state, other)).or_default() += &amount;
                *traffic.entry((other, state)).or_default() += amount;
            }
        }
        self.add_unused(&mut traffic, n, n);
        traffic
    }

    fn add_unused(&mut self, traffic: &mut Traffic, rows: usize, cols: usize) {
        for _ in 0..self.pick(&[0, 0, 1, 2, rows, rows + 2]) {
            let ends = (
                self.rng.random_range(0..rows),
                self.rng.random_range(0..cols),
            );
            traffic.entry(ends).or_default();
        }
    }

    fn set_moves(&mut self, traffic: Traffic) {
        for ((from, to), flow) in traffic {
            self.flows.push(flow);
            self.case.moves.push(Move {
                from,
                to,
                ..Move::default()
            });
        }
    }

    fn visits(&self, state: usize) -> RBig {
        sum(self.case.leaving(state).iter().map(|&at| &self.flows[at]))
    }

    fn share(&self, at: usize) -> RBig {
        match self.flows[at].is_zero() {
            true => RBig::ZERO,
            false => &self.flows[at] / self.visits(self.case.moves[at].from),
        }
    }

    /// Whole rows, or entries that leave some room in theirs. The last row stays unknown.
    fn known_entries(&mut self) {
        let (visible, density) = (self.case.visible, self.pick(&[0.0, 0.3, 0.7]));
        for state in visible..self.case.states - 1 {
            let mut row = self.case.leaving(state);
            row.retain(|&at| self.case.moves[at].to >= visible);
            let is_used = |&at: &usize| !self.flows[at].is_zero();
            let mut used: Vec<_> = row.iter().copied().filter(is_used).collect();
            if visible > 0 || used.len() < row.len() || !self.chance(0.3) {
                used.shuffle(&mut self.rng);
                used.pop();
                used.retain(|_| self.rng.random_bool(density));
            }
            // A table takes entries that leave less than 1e-15 of a row to fill it.
            let left = RBig::ONE - sum(&Vec::from_iter(used.iter().map(|&at| self.share(at))));
            if !left.is_zero() && left <= ratio(2, 1_000_000_000_000_000) {
                continue;
            }
            for at in used {
                self.case.moves[at].known = Some(self.share(at));
            }
        }
    }

    /// A chain under H1 and H2, whose visible block has a rational Perron vector: it is similar to a
    /// multiple of a stochastic matrix.
    fn under_h1(&mut self, is_paper: bool) {
        let visible = if self.case.is_reversible {
            1
        } else {
            self.rng.random_range(1..=3)
        };
        let hidden = self.case.states.min(4);
        self.case.orders = self.case.orders.min(self.pick(&[1, 3, 6]));
        let mut within = self.circulation(visible, true);
        within.retain(|_, flow| !flow.is_zero());
        (0..visible)
            .for_each(|at| *within.entry((at, (at + 1) % visible)).or_default() += RBig::ONE);
        let (root, tilt) = (
            ratio(1, self.pick(&[4, 5, 1000])),
            [1, 3, 2].map(RBig::from),
        );
        let row = |traffic: &Traffic, state: usize| {
            sum(traffic
                .range((state, 0)..(state + 1, 0))
                .map(|entry| entry.1))
        };
        let left: Vec<_> = (0..visible)
            .map(|at| row(&within, at) * &tilt[at])
            .collect();
        let mut law: Vec<_> = left.iter().map(|x| x * &root / sum(&left)).collect();
        let scale = &root * &root / sum(&left);
        within
            .iter_mut()
            .for_each(|(ends, flow)| *flow *= &scale * &tilt[ends.1]);

        let (labyrinth, gamma) = (self.circulation(hidden, true), RBig::ONE - &root);
        let mut visits: Vec<_> = (0..hidden).map(|at| row(&labyrinth, at)).collect();
        if is_paper && self.chance(0.3) {
            visits[0] = self.nudged_weight(&visits[0]);
        }
        let (total, mut traffic) = (sum(&visits), within.clone());
        for (at, visits) in visits.iter().enumerate() {
            law.push(visits * &gamma / &total);
            for state in 0..visible {
                let leaving = &law[state] - row(&within, state);
                traffic.insert((state, visible + at), leaving * visits / &total);
                traffic.insert((visible + at, state), &law[visible + at] * &law[state]);
            }
        }
        for ((from, to), flow) in labyrinth {
            traffic.insert(
                (visible + from, visible + to),
                flow * &gamma * &gamma / &total,
            );
        }
        self.set_moves(traffic);
        for at in self.case.moves_where(|step| step.from < visible) {
            self.case.moves[at].known = Some(self.share(at));
        }
        law.truncate(if is_paper { law.len() } else { visible });
        (self.case.states, self.case.visible, self.case.derived) = (visible + hidden, visible, law);
        self.case.table = Some(if is_paper { Assume::Paper } else { Assume::H1 });
        if !is_paper {
            self.known_entries();
        }
    }

    fn nudged_weight(&mut self, weight: &RBig) -> RBig {
        weight * (RBig::ONE + ratio(self.pick(&[-1, 1]), self.pick(&[2, 1000, 1_000_000])))
    }

    /// Exact, with one value nudged, or noisy. At least one is above 0 if one was.
    fn measured(&mut self, mut values: Vec<RBig>) -> Vec<RBig> {
        let at = self.rng.random_range(0..values.len());
        match self.rng.random_range(0..10) + 5 * i32::from(self.case.soft.is_some()) {
            ..6 => {}
            6..9 => values[at] = self.nudged(&values[at]).max(RBig::ZERO),
            9..13 => values
                .iter_mut()
                .for_each(|x| *x *= ratio(self.rng.random_range(5..15), 10)),
            _ => values.fill_with(|| self.magnitude()),
        }
        values
    }

    fn some_weights(&mut self, visits: Vec<RBig>) -> Visits {
        let total = sum(&visits);
        let mut states = Vec::from_iter(self.case.visible..self.case.states);
        states.shuffle(&mut self.rng);
        states.truncate(self.rng.random_range(1..states.len()));
        let known = self.measured(states.iter().map(|&at| visits[at].clone()).collect());
        let room = RBig::ONE - sum(&self.case.derived);
        let total = total.max(sum(&known) / room);
        Visits::Known(
            states
                .into_iter()
                .zip(known.iter().map(|x| x / &total))
                .collect(),
        )
    }

    fn counts(&mut self, visits: Vec<RBig>) -> Visits {
        let all = [visits, self.flows.clone()].concat();
        let (n, kinds) = (
            self.case.states,
            self.pick(&[[0.5, 0.0], [0.0, 0.3], [0.3, 0.2], [0.9, 0.5]]),
        );
        let mut counted =
            Vec::from_iter((0..all.len()).filter(|&at| self.chance(kinds[usize::from(at >= n)])));
        if counted.iter().all(|&at| all[at].is_zero()) {
            counted.extend(all.iter().position(|count| !count.is_zero()));
        }
        let counts = self.measured(counted.iter().map(|&at| all[at].clone()).collect());
        let mut of_states = Vec::new();
        for (at, count) in counted.into_iter().zip(counts) {
            match at.checked_sub(n) {
                Some(at) => self.case.moves[at].count = Some(count),
                None => of_states.push((at, count)),
            }
        }
        Visits::Counts(of_states)
    }

    fn margins(&mut self) {
        let rows = self.case.states.min(5);
        let (cols, mut traffic) = (self.pick(&[rows, rows, 1, 2, 3, 5]), Traffic::new());
        for trip in 0..self.rng.random_range(rows..=rows + cols + 2) {
            let ends = (trip % rows, self.rng.random_range(0..cols));
            traffic.insert(ends, self.magnitude());
        }
        self.add_unused(&mut traffic, rows, cols);
        self.set_moves(traffic);
        if self.chance(0.5) {
            self.soften();
        }
        let into = |state| sum(self.case.entering(state).iter().map(|&at| &self.flows[at]));
        let arrivals = self.measured((0..cols).map(into).collect());
        self.case.states = rows;
        self.case.visits = Visits::Margins((0..rows).map(|at| self.visits(at)).collect(), arrivals);
    }

    fn prior(&mut self) {
        for at in 0..self.flows.len() {
            self.case.moves[at].prior = Some(self.magnitude().to_f64().value());
        }
    }

    /// Limits round the flow's own shares, on them, or just beside them.
    fn bounds(&mut self) {
        let density = self.pick(&[0.0, 0.15, 0.3, 0.6]);
        // Facts about rounded exits, or about moves that are known already, would say little.
        let visible = self.case.visible;
        let unknown = self
            .case
            .moves_where(|step| step.known.is_none() && step.to >= visible);
        for &at in &unknown {
            if !self.chance(density) {
                continue;
            }
            let share = self.share(at);
            let mut ends = [(0, ratio(2, 3)), (1, ratio(3, 2))].map(|(none, factor)| {
                let end = match self.rng.random_range(0..10) {
                    0..4 => RBig::from(none),
                    4..7 => &share * factor,
                    7..9 => share.clone(),
                    _ => self.nudged(&share),
                };
                end.clamp(RBig::ZERO, RBig::ONE)
            });
            ends.sort();
            self.case.moves[at].bounds = Some(ends);
        }
        if density == 0.0 || self.chance(0.15) {
            let unknown = self.case.moves_where(|step| step.known.is_none());
            let shares = unknown.iter().map(|&at| self.share(at));
            let least = shares
                .filter(|share| !share.is_zero())
                .min()
                .unwrap_or_default();
            let widest = (0..self.case.states)
                .map(|at| self.case.leaving(at).len())
                .max();
            let floor = match self.rng.random_range(0..6) {
                0 => ratio(1, widest.unwrap() as u64),
                1 => self.nudged(&least),
                2 | 3 => least,
                _ => least * ratio(1, self.pick(&[2, 1000])),
            };
            self.case.floor = Some(floor.clamp(RBig::ZERO, RBig::ONE));
        }
    }

    /// The flow's own mean, the most that the other facts allow, or just beside that.
    fn mean(&mut self) {
        let (is_by_state, greatest) = (self.chance(0.3), self.pick(&[1, 3, 9, 1000]));
        let least = if self.chance(0.2) { -greatest } else { 0 };
        let drawn = Vec::from_iter(
            (0..self.flows.len() + self.case.states)
                .map(|_| self.rng.random_range(least..=greatest)),
        );
        let cost =
            |(at, step): (usize, &Move)| ratio(drawn[if is_by_state { step.from } else { at }], 1);
        let costs: Vec<_> = self.case.moves.iter().enumerate().map(cost).collect();
        let relation = self.pick(&[Relation::AtMost, Relation::AtLeast, Relation::Equal]);
        let own = dot(&costs, &self.flows) / sum(&self.flows);
        let extreme =
            |case| Program::new(case, &RBig::ZERO).extreme(&costs, relation == Relation::AtLeast);
        let edge = self.chance(0.6).then(|| extreme(&self.case)).flatten();
        let value = match (edge, self.rng.random_range(0..4)) {
            (None, _) => own,
            (Some(edge), 0) => (edge + own) * ratio(1, 2),
            (Some(edge), 1) => edge,
            (Some(edge), _) => self.nudged(&edge),
        };
        self.case.means.push(Mean {
            costs,
            is_by_state,
            relation,
            value,
        });
    }

    /// Two blocks with the same Perron root, all but separate.
    fn twins(&mut self) {
        let table = self.pick(&[None, None, None, Some(Assume::Paper), Some(Assume::H1)]);
        let is_plain = self.chance(0.1);
        let mut entries = if is_plain {
            self.far_cliques()
        } else {
            self.weak_links(table.is_some())
        };
        let n = self.case.states;
        self.case.table = table.or((is_plain && self.chance(0.5)).then_some(Assume::None));
        if table.is_some() {
            // Each row leaves the rest of its mass to one hidden state.
            entries
                .values_mut()
                .for_each(|entry| *entry /= RBig::from(32));
            for state in 0..n {
                let row = entries.range((state, 0)..(state, n)).map(|entry| entry.1);
                entries.insert((state, n), RBig::ONE - sum(row));
            }
            entries.extend((0..=n).map(|to| ((n, to), RBig::ZERO)));
            self.case.states += 1;
        }
        self.set_moves(entries);
        for (step, entry) in self.case.moves.iter_mut().zip(&self.flows) {
            step.known = (table.is_some() && step.from < n).then(|| entry.clone());
            step.prior = (table.is_none() && !is_plain).then(|| entry.to_f64().value());
        }
    }

    /// Cliques with a long way between them, and a leaf off its middle.
    fn far_cliques(&mut self) -> Traffic {
        let (size, way) = (self.rng.random_range(4..=5), self.rng.random_range(6..=12));
        let (far, leaf) = (size + way, 2 * size + way);
        (self.case.states, self.case.orders) = (leaf + 1, 1);
        let clique = (0..size).flat_map(|a| (0..a).map(move |b| (a, b)));
        let cliques = clique.flat_map(|(a, b)| [(a, b), (far + a, far + b)]);
        let path = (size..=far).map(|at| (at - 1, at));
        let edges = cliques
            .chain(path)
            .chain([(size + way / 2 - self.pick(&[1, 2]), leaf)]);
        edges
            .flat_map(|(a, b)| [((a, b), RBig::ONE), ((b, a), RBig::ONE)])
            .collect()
    }

    /// A block and its copy or transpose, with tiny entries within and between them.
    fn weak_links(&mut self, is_irreducible: bool) -> Traffic {
        let (size, is_transposed) = (self.rng.random_range(1..=3), self.chance(0.5));
        let orders = self.pick(&[6, 12, 12, 20, 30, 45, 60]);
        (self.case.states, self.case.orders) = (2 * size, orders);
        let mut entries = Traffic::new();
        for (from, to) in (0..size * size).map(|at| (at / size, at % size)) {
            if to == (from + 1) % size || self.chance(0.3) {
                let entry = RBig::from(self.rng.random_range(1..=9u8));
                let twin = if is_transposed {
                    (to, from)
                } else {
                    (from, to)
                };
                entries.insert((from, to), entry.clone());
                entries.insert((size + twin.0, size + twin.1), entry);
            }
        }
        for (from, to, chance) in [(0, size, 0.8), (size, 0, 0.8), (0, 0, 0.6)] {
            if self.chance(chance) || (is_irreducible && from != to) {
                let [from, to] = [from, to].map(|first| first + self.rng.random_range(0..size));
                let tiny = ratio(self.rng.random_range(1..=9), 1)
                    / power(orders - self.pick(&[0, 0, 1, 3]));
                *entries.entry((from, to)).or_default() += tiny;
            }
        }
        entries
    }
}
