//! Seeded families of labyrinths. Those built from trips round cycles are feasible by construction.

use maxchain::{Graph, Labels, Labyrinth, Pattern, Weights};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::weighted::WeightedIndex;
use rand_distr::{Distribution, LogNormal};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

type Family = fn(usize, &mut Random) -> Draft;

/// Every family, by name.
const FAMILIES: [(&str, Family); 19] = [
    ("grid", grid),
    ("wide", |n, rng| {
        grid(n, rng).reweighted(|_| twelve_orders(rng))
    }),
    ("checker", |n, rng| mesh(n, 2, rng)),
    ("roads", roads),
    ("web", web),
    ("dense", dense),
    ("ring", ring),
    ("boundary", boundary),
    ("infeasible", infeasible),
    ("cube", |n, rng| mesh(n, 3, rng)),
    ("path", |n, rng| mesh(n, 1, rng)),
    ("wide-roads", |n, rng| {
        roads(n, rng)
            .with_stays()
            .reweighted(|_| twelve_orders(rng))
    }),
    ("wide-web", |n, rng| {
        web(n, rng).with_stays().reweighted(|_| twelve_orders(rng))
    }),
    ("wide-random", |n, rng| {
        random(n, rng)
            .with_stays()
            .reweighted(|_| twelve_orders(rng))
    }),
    ("shuffled", |n, rng| grid(n, rng).shuffled(rng)),
    ("normalised", normalised),
    ("clusters", |n, rng| {
        islands(n, 1000, rng).with_stays().bridged(1000)
    }),
    ("islands", |n, rng| islands(n, 5, rng)),
    ("nested", nested),
];

/// The names that [`labyrinth`] knows.
pub fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|family| family.0)
}

/// A member of the family `name` with about `states` states.
pub fn labyrinth(name: &str, states: usize, seed: u64) -> Option<Labyrinth> {
    let (_, family) = FAMILIES.iter().find(|family| family.0 == name)?;
    let Draft { moves, weights } = family(states.max(10), &mut Random::seed_from_u64(seed));
    let n = weights.len();
    let pattern = Pattern::from_pairs(
        n,
        n,
        moves.iter().map(|&(from, to)| (from as u32, to as u32)),
    );
    Labyrinth::new(
        Graph::new(Labels::counted(1, n), pattern).ok()?,
        Weights::from_f64(&weights).ok()?,
    )
    .ok()
}

struct Draft {
    moves: Vec<(usize, usize)>,
    weights: Vec<f64>,
}

impl Draft {
    fn empty(states: usize) -> Self {
        Self {
            moves: Vec::new(),
            weights: vec![0.0; states],
        }
    }

    /// Adds a random whole number of trips round `cycle`.
    fn travel(&mut self, cycle: &[usize], spread: f64, rng: &mut Random) {
        let trips = (100.0 * lognormal(spread, rng)).ceil();
        for (&from, &to) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            self.moves.push((from, to));
            self.weights[from] += trips;
        }
    }

    fn with_stays(mut self) -> Self {
        self.moves
            .extend((0..self.weights.len()).map(|state| (state, state)));
        self
    }

    /// Adds one move from each block of `size` states to the next.
    fn bridged(mut self, size: usize) -> Self {
        let n = self.weights.len();
        self.moves.extend(
            (0..n)
                .step_by(size)
                .map(|state| (state, (state + size) % n)),
        );
        self
    }

    /// The same problem with its states numbered at random.
    fn shuffled(mut self, rng: &mut Random) -> Self {
        let mut new: Vec<usize> = (0..self.weights.len()).collect();
        new.shuffle(rng);
        self.moves
            .iter_mut()
            .for_each(|(from, to)| (*from, *to) = (new[*from], new[*to]));
        let old = self.weights.clone();
        new.iter()
            .zip(old)
            .for_each(|(&state, weight)| self.weights[state] = weight);
        self
    }

    fn reweighted(self, weight: impl FnMut(usize) -> f64) -> Self {
        Self {
            weights: (0..self.weights.len()).map(weight).collect(),
            ..self
        }
    }
}

fn lognormal(spread: f64, rng: &mut Random) -> f64 {
    LogNormal::new(0.0, spread)
        .expect("the spread is positive")
        .sample(rng)
}

fn twelve_orders(rng: &mut Random) -> f64 {
    10f64.powf(rng.random_range(-12.0..0.0))
}

/// Two-way traffic on a lattice. It is bipartite, and each colour has exactly half the weight.
fn mesh(states: usize, dimensions: u32, rng: &mut Random) -> Draft {
    let side = (states as f64).powf(1.0 / f64::from(dimensions)).round() as usize;
    let mut draft = Draft::empty(side.pow(dimensions));
    for stride in (0..dimensions).map(|axis| side.pow(axis)) {
        for cell in (0..draft.weights.len()).filter(|cell| cell / stride % side + 1 < side) {
            draft.travel(&[cell, cell + stride], 1.0, rng);
        }
    }
    draft
}

/// A patrol map: two-way moves, and staying put.
fn grid(states: usize, rng: &mut Random) -> Draft {
    mesh(states, 2, rng)
        .with_stays()
        .reweighted(|_| lognormal(1.0, rng))
}

/// One visit too many on the checker map: the obstruction is half of all states.
fn infeasible(states: usize, rng: &mut Random) -> Draft {
    let mut draft = mesh(states, 2, rng);
    draft.weights[0] += 1.0;
    draft
}

/// A planar network of one-way and two-way streets, numbered at random.
fn roads(states: usize, rng: &mut Random) -> Draft {
    let points: Vec<_> = (0..states)
        .map(|_| delaunator::Point {
            x: rng.random(),
            y: rng.random(),
        })
        .collect();
    let mut draft = Draft::empty(states);
    for face in delaunator::triangulate(&points).triangles.chunks_mut(3) {
        face.shuffle(rng);
        draft.travel(face, 1.0, rng);
    }
    draft
}

/// Roads with depots that take all their feeders' traffic, which forces moves to zero.
fn boundary(states: usize, rng: &mut Random) -> Draft {
    let mut draft = roads(states, rng);
    for _ in 0..states / 20 {
        let (depot, feeder, town) = (
            draft.weights.len(),
            draft.weights.len() + 1,
            rng.random_range(0..states),
        );
        draft.weights.extend([0.0; 2]);
        draft.travel(&[depot, feeder], 1.0, rng);
        draft.moves.extend([(feeder, town), (town, feeder)]);
    }
    draft
}

/// The boundary with weights divided by their sum, so that they balance only up to rounding.
fn normalised(states: usize, rng: &mut Random) -> Draft {
    let mut draft = boundary(states, rng);
    let total: f64 = draft.weights.iter().sum();
    draft.weights.iter_mut().for_each(|weight| *weight /= total);
    draft
}

/// A link graph with hubs.
fn web(states: usize, rng: &mut Random) -> Draft {
    let popularity = WeightedIndex::new((1..=states).map(|rank| (rank as f64).powf(-0.8)))
        .expect("ranks are positive");
    let mut draft = Draft::empty(states);
    for _ in 0..2 * states {
        draft.travel(&[(); 4].map(|()| popularity.sample(rng)), 1.5, rng);
    }
    let mut tour: Vec<usize> = (0..states).collect();
    tour.shuffle(rng);
    draft.travel(&tour, 0.1, rng);
    draft
}

/// Four one-way moves from each state, to anywhere.
fn random(states: usize, rng: &mut Random) -> Draft {
    let moves = (0..4 * states).map(|entry| (entry / 4, rng.random_range(0..states)));
    Draft {
        moves: moves.collect(),
        ..Draft::empty(states)
    }
}

/// Half of all moves allowed.
fn dense(states: usize, rng: &mut Random) -> Draft {
    let moves = (0..states * states)
        .filter(|_| rng.random())
        .map(|cell| (cell / states, cell % states))
        .collect();
    Draft {
        moves,
        weights: (0..states).map(|_| lognormal(1.0, rng)).collect(),
    }
}

/// A one-way loop with a busy half: β spans more than an `f64` can hold.
fn ring(states: usize, rng: &mut Random) -> Draft {
    let moves = (0..states)
        .flat_map(|state| (0..3).map(move |jump| (state, (state + jump) % states)))
        .collect();
    let weights =
        (0..states).map(|state| lognormal(0.5, rng) * if 2 * state < states { 10.0 } else { 1.0 });
    Draft {
        moves,
        weights: weights.collect(),
    }
}

/// Separate well-mixed parts of `size` states each.
fn islands(states: usize, size: usize, rng: &mut Random) -> Draft {
    let mut draft = Draft::empty(states.next_multiple_of(size));
    for first in (0..draft.weights.len()).step_by(size) {
        let mut tour: Vec<usize> = (first..first + size).collect();
        for _ in 0..4 {
            tour.shuffle(rng);
            draft.travel(&tour, 1.0, rng);
            draft.travel(&tour[..size / 2 + 1], 1.0, rng);
        }
    }
    draft
}

/// Pairs that may also move to the pair before them: each prefix is a tight set.
fn nested(states: usize, rng: &mut Random) -> Draft {
    let mut draft = Draft::empty(states.next_multiple_of(2));
    (0..states)
        .step_by(2)
        .for_each(|first| draft.travel(&[first, first + 1], 1.0, rng));
    draft
        .moves
        .extend((2..draft.weights.len()).map(|state| (state, state - 2)));
    draft
}

#[cfg(test)]
mod tests {
    use maxchain::{Options, Status, solve, verify};

    /// Large enough for the parallel kernels, the coarse graph and Newton before the max-flow.
    #[test]
    fn every_family_gets_a_verified_answer_with_the_same_bits_on_any_thread_count() {
        for name in super::names() {
            let states = match name {
                "dense" => 500,
                "grid" | "roads" | "web" => 16_000,
                _ => 3_000,
            };
            let problem = super::labyrinth(name, states, 7).unwrap().into();
            let [one, three] = [1, 3].map(|threads| {
                solve(
                    &problem,
                    &Options {
                        threads: Some(threads),
                        ..Options::default()
                    },
                )
                .unwrap()
            });
            let expected = if name == "infeasible" {
                Status::Infeasible
            } else {
                Status::Optimal
            };
            assert_eq!(one.status(), expected, "{name}: {one}");
            assert!(one.chain() == three.chain(), "{name}");
            verify(&problem, &one, &Options::default())
                .unwrap_or_else(|flaw| panic!("{name}: {flaw}"));
        }
    }

    /// On some of these the first cluster steps make flows underflow, which no later step may inherit.
    #[test]
    fn long_rings_are_solved_whatever_their_bottlenecks() {
        for seed in 0..6 {
            let answer = solve(
                &super::labyrinth("ring", 10_000, seed).unwrap().into(),
                &Options::default(),
            )
            .unwrap();
            assert_eq!(answer.status(), Status::Optimal, "seed {seed}: {answer}");
            assert!(answer.report().iterations < 100, "seed {seed}: {answer}");
        }
    }
}
