//! Seeded small problems, made to be hard.

use std::fmt;

use dashu_int::IBig;
use maxchain_model::{Graph, Labels, Labyrinth, Transport, Weights};
use maxchain_numerics::exact::Whole;
use maxchain_numerics::{Pattern, Sparse};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

pub struct Case {
    pub moves: Vec<(u32, u32)>,
    pub weights: Vec<IBig>,
    /// Whether the moves have a prior, over six orders of magnitude.
    pub has_prior: bool,
}

impl Case {
    pub fn seeded(seed: u64) -> Self {
        let rng = &mut Rng::seed_from_u64(seed);
        let n = rng.random_range(2..=7);
        let mut case = match seed % 10 {
            // Interior, then often on the boundary, then one unit either side of it.
            0 => Self::of_trips(rng, n, 2 * n, 3, 0.0),
            1 => Self::of_trips(rng, n, n / 2 + 1, 11, 0.2),
            2 => Self::of_trips(rng, n, n / 2 + 1, 0, 0.2).off_by_one(rng),
            // Weights within 12 orders of magnitude, then over 300.
            3 => Self::at_random(rng, n, |rng| magnitude(rng, 0, 11)),
            4 => Self::at_random(rng, n, |rng| magnitude(rng, 0, 299)),
            5 => Self::of_trips(rng, n, n + 1, 298, 0.1),
            6 => Self::bridged(rng, 10),
            7 => Self::bridged(rng, 280),
            // Zero weights, one state, and no moves.
            8 => Self::at_random(rng, n - 1, |rng| rng.random_range(0..4).into()),
            _ => Self::of_trips(rng, n, n / 2 + 1, 1, 0.2).in_binary_tenths(),
        };
        if case.weights.iter().all(IBig::is_zero) {
            case.weights[0] = IBig::ONE;
        }
        case.has_prior = rng.random_bool(0.1);
        case
    }

    pub fn new(moves: Vec<(u32, u32)>, weights: Vec<IBig>) -> Self {
        Self {
            moves,
            weights,
            has_prior: false,
        }
    }

    fn at_random(rng: &mut Rng, n: u32, weight: fn(&mut Rng) -> IBig) -> Self {
        let mut case = Self::new(Vec::new(), (0..n).map(|_| weight(rng)).collect());
        let density = [0.0, 0.3, 0.3, 0.5, 0.5, 0.8][rng.random_range(0..6)];
        case.add_moves(rng, density);
        let stays = [0.0, 0.7, 1.0][rng.random_range(0..3)];
        case.moves
            .extend((0..n).filter(|_| rng.random_bool(stays)).map(|at| (at, at)));
        case
    }

    /// Feasible by construction: the weights count the visits of trips round random cycles.
    fn of_trips(rng: &mut Rng, n: u32, trips: u32, orders: usize, extra: f64) -> Self {
        let mut case = Self::new(Vec::new(), vec![IBig::ZERO; n as usize]);
        let mut states: Vec<u32> = (0..n).collect();
        for _ in 0..trips {
            states.shuffle(rng);
            let length = rng.random_range(1..=n.min(4)).max(rng.random_range(1..=2));
            case.add_trip(&states[..length as usize], &magnitude(rng, 0, orders));
        }
        case.add_moves(rng, extra);
        case
    }

    /// Heavy clusters, joined only by light trips, which may pass through states of their own.
    fn bridged(rng: &mut Rng, most_orders: usize) -> Self {
        let orders = rng.random_range(3..=most_orders);
        let (mut case, mut clusters) = (Self::new(Vec::new(), Vec::new()), Vec::new());
        for _ in 0..rng.random_range(2..=3) {
            let size = rng.random_range(1..=3 - clusters.len() as u32 / 2);
            let mut states: Vec<u32> = (0..size).map(|_| case.add_state()).collect();
            for length in [size, rng.random_range(1..=size), rng.random_range(1..=size)] {
                states.shuffle(rng);
                case.add_trip(&states[..length as usize], &magnitude(rng, orders, orders));
            }
            clusters.push(states);
        }
        let mut tour = Vec::new();
        for cluster in &clusters {
            tour.push(cluster[rng.random_range(0..cluster.len())]);
            if case.weights.len() < 8 && rng.random_bool(0.6) {
                tour.push(case.add_state());
            }
        }
        case.add_trip(&tour, &magnitude(rng, 0, 0));
        if rng.random_bool(0.5) {
            tour.reverse();
            case.add_trip(&tour, &magnitude(rng, 0, 0));
        }
        case
    }

    fn off_by_one(mut self, rng: &mut Rng) -> Self {
        let scale = IBig::from(10).pow(rng.random_range(0..=14));
        self.weights.iter_mut().for_each(|weight| *weight *= &scale);
        let state = rng.random_range(0..self.weights.len());
        let lowers = rng.random_bool(0.5) && !self.weights[state].is_zero();
        self.weights[state] += if lowers { -1 } else { 1 };
        self
    }

    /// A tenth of each weight, as the nearest `f64`: what balanced now does so only up to rounding.
    fn in_binary_tenths(mut self) -> Self {
        for weight in &mut self.weights {
            *weight = IBig::from_scaled(weight.to_scaled(0) / 10.0, 60);
        }
        self
    }

    fn add_state(&mut self) -> u32 {
        self.weights.push(IBig::ZERO);
        self.weights.len() as u32 - 1
    }

    fn add_trip(&mut self, cycle: &[u32], traffic: &IBig) {
        for (index, &state) in cycle.iter().enumerate() {
            self.moves.push((state, cycle[(index + 1) % cycle.len()]));
            self.weights[state as usize] += traffic;
        }
    }

    fn add_moves(&mut self, rng: &mut Rng, density: f64) {
        let n = self.weights.len();
        self.moves
            .extend(Pattern::from_fn(n, n, |_, _| rng.random_bool(density)).pairs());
    }

    /// Whether the positive weights lie within 12 orders of magnitude of one another.
    pub fn is_narrow(&self) -> bool {
        let positive = || self.weights.iter().filter(|weight| !weight.is_zero());
        *positive().max().unwrap() <= positive().min().unwrap() * 1_000_000_000_000u64
    }

    pub fn transport(&self) -> Transport {
        let n = self.weights.len();
        let (labels, moves) = (
            Labels::counted(0, n),
            Pattern::from_pairs(n, n, self.moves.clone()),
        );
        let graph = if self.has_prior {
            let prior = moves
                .pairs()
                .map(|(d, e)| 10f64.powi(((3 * d + e * e) % 7) as i32));
            let prior = prior.collect();
            Graph::with_prior(labels, Sparse::new(moves, prior))
        } else {
            Graph::new(labels, moves)
        };
        let weights = Weights::from_integers(IBig::store(self.weights.clone())).unwrap();
        Labyrinth::new(graph.unwrap(), weights).unwrap().transport()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moves: Vec<_> = self.transport().moves().pairs().collect();
        let weights: Vec<_> = self.weights.iter().map(IBig::to_string).collect();
        write!(
            f,
            "moves {moves:?}, weights [{}], prior {}",
            weights.join(", "),
            self.has_prior
        )
    }
}

/// One digit, times a power of ten between two orders.
fn magnitude(rng: &mut Rng, least: usize, most: usize) -> IBig {
    IBig::from(10).pow(rng.random_range(least..=most)) * rng.random_range(1..=9)
}
