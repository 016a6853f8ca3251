//! Seeded, streaming sample paths.

use std::fmt;
use std::str::FromStr;

use maxchain_model::Chain;
use maxchain_model::words::by_name;
use maxchain_numerics::{Control, Sparse};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use crate::classes::stationary_law;
use crate::laws::{Laws, WORDS};
use crate::restart::Restart;
use crate::{Error, Regions};

/// How a path is drawn. Both ways give the law of the stationary chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Construction {
    /// Each state from the row of the one before.
    #[default]
    Direct,
    /// Visible and hidden stays of independent geometric lengths: Section 4, corrected. The chain
    /// must meet H1 and H2.
    Restart,
}

impl Construction {
    /// Every construction.
    pub const ALL: [Self; 2] = [Self::Direct, Self::Restart];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Restart => "restart",
        }
    }
}

impl fmt::Display for Construction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Construction {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(name, &Self::ALL, Self::name)
    }
}

/// What [`simulate`] draws.
#[derive(Clone, Debug, Default)]
pub struct SimulationOptions {
    /// The same seed gives the same path.
    pub seed: u64,
    /// How the path is drawn.
    pub construction: Construction,
    /// The label of the first state. Without one, it is drawn from the stationary law.
    pub start: Option<String>,
    /// Limits the search for that law.
    pub control: Control,
}

/// An endless path, as state numbers. [`take`](Iterator::take) as many steps as you need.
#[derive(Clone, Debug)]
pub struct Path {
    chance: Xoshiro256PlusPlus,
    walk: Walk,
}

#[derive(Clone, Debug)]
enum Walk {
    /// Law `s` is row `s`, unless that is among the `shared`, and `law` is the next to draw from.
    Direct {
        laws: Laws,
        shared: Option<SharedRows>,
        law: usize,
    },
    Restart {
        restart: Restart,
        stay: Vec<u32>,
        last: Option<usize>,
    },
}

/// The rows that hold a chain's rank-one term. They are inverted as if written out, so that a seed
/// gives the same path when they are.
#[derive(Clone, Debug)]
struct SharedRows {
    left: Vec<f64>,
    /// The sums of the right factor before each column, and of all of it.
    right_sums: Vec<f64>,
    /// For each entry of the sparse term, its row's sum up to it.
    own_sums: Sparse,
}

impl SharedRows {
    fn of(chain: &Chain) -> Option<Self> {
        let (term, own) = (chain.rank_one()?, chain.sparse_part());
        let sums = (0..own.rows()).flat_map(|row| running_sums(own.row(row).map(|entry| entry.1)));
        Some(Self {
            left: term.left.clone(),
            right_sums: running_sums([0.0].into_iter().chain(term.right.iter().copied())).collect(),
            own_sums: Sparse::new(own.pattern().clone(), sums.collect()),
        })
    }

    /// The first column at which the sum of `row` passes the share that `word` stands for.
    fn outcome(&self, row: usize, word: u64) -> usize {
        let columns = self.own_sums.pattern().row(row);
        let own_sums = &self.own_sums.values()[self.own_sums.pattern().range(row)];
        let sum_before = |end: usize| {
            let own = columns.partition_point(|&column| (column as usize) < end);
            own_sums[..own].last().unwrap_or(&0.0) + self.left[row] * self.right_sums[end]
        };
        let (mut low, mut high) = (0, self.left.len());
        let total = sum_before(high);
        let level = (word as f64 / WORDS * total).min(total.next_down());
        while high - low > 1 {
            match low.midpoint(high) {
                middle if sum_before(middle) > level => high = middle,
                middle => low = middle,
            }
        }
        low
    }
}

fn running_sums(values: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    values.scan(0.0, |sum, value| {
        *sum += value;
        Some(*sum)
    })
}

/// A sample path of `chain`. A step takes constant time, or logarithmic in a row of rank one.
pub fn simulate(chain: &Chain, options: &SimulationOptions) -> Result<Path, Error> {
    chain.check_rows()?;
    let walk = match (options.construction, &options.start) {
        (Construction::Direct, None) => direct(chain, stationary_law(chain, &options.control)?)?,
        (Construction::Direct, Some(label)) => {
            let mut law = vec![0.0; chain.states()];
            law[position(chain, label)?] = 1.0;
            direct(chain, law)?
        }
        (Construction::Restart, None) => Walk::Restart {
            restart: Restart::new(chain, &Regions::of(chain, &options.control)?)?,
            stay: Vec::new(),
            last: None,
        },
        (Construction::Restart, Some(_)) => return Err(Error::RestartWithStart),
    };
    let chance = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    Ok(Path { chance, walk })
}

pub(crate) fn position(chain: &Chain, label: &str) -> Result<usize, Error> {
    chain
        .labels()
        .position(label)
        .ok_or_else(|| Error::UnknownState(label.into()))
}

fn direct(chain: &Chain, first: Vec<f64>) -> Result<Walk, Error> {
    let (moves, mut laws) = (chain.through_hub(), Laws::default());
    for state in 0..moves.rows() {
        laws.add(moves.row(state));
    }
    let mut is_first: Vec<bool> = first.iter().map(|&weight| weight > 0.0).collect();
    is_first.resize(moves.rows(), false);
    let reached = moves.pattern().reached_from(&is_first);
    if let Some(&state) = reached.iter().find(|&&state| laws.is_empty(state as usize)) {
        return Err(Error::DeadEnd(
            chain.labels().get(state as usize).into_owned(),
        ));
    }
    Ok(Walk::Direct {
        law: laws.add(first.into_iter().enumerate()),
        laws,
        shared: SharedRows::of(chain),
    })
}

impl Iterator for Path {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        match &mut self.walk {
            Walk::Direct { laws, shared, law } => {
                let word = self.chance.next_u64();
                *law = match shared {
                    Some(rows) if rows.left.get(*law).is_some_and(|&factor| factor > 0.0) => {
                        rows.outcome(*law, word)
                    }
                    _ => laws.outcome(*law, word),
                };
                Some(*law)
            }
            Walk::Restart {
                restart,
                stay,
                last,
            } => {
                if stay.is_empty() {
                    restart.next_stay(*last, stay, &mut self.chance);
                }
                *last = stay.pop().map(|state| state as usize);
                *last
            }
        }
    }
}

/// The visible process of Remark 2.1: a hidden state is seen only just after or just before a
/// visible one, and is `None` otherwise. Nothing is known of the steps outside `path`.
pub fn observed<I: IntoIterator<Item = usize>>(
    chain: &Chain,
    path: I,
) -> impl Iterator<Item = Option<usize>> + use<I> {
    let (is_hidden, mut path) = (chain.is_hidden(), path.into_iter().peekable());
    let mut follows_visible = false;
    std::iter::from_fn(move || {
        let state = path.next()?;
        let precedes_visible = path.peek().is_some_and(|&next| !is_hidden[next]);
        let is_seen = !is_hidden[state] | follows_visible | precedes_visible;
        follows_visible = !is_hidden[state];
        Some(is_seen.then_some(state))
    })
}
