//! Verdicts, and what proves them.

use maxchain_model::{Transport, Weights};
use maxchain_numerics::Stop;
use maxchain_numerics::exact::{IBig, Integers, Whole};
use serde::{Deserialize, Serialize};

use crate::check::margins;

/// Whether a solution exists.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// One does.
    Feasible(Feasible),
    /// None does.
    Infeasible(Obstruction),
    /// The question is still open.
    Stopped(Stop),
}

/// A flow in whole numbers, whose sums are `scale` times the exact weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// The factor between the flow's sums and the exact weights.
    #[serde(with = "decimal")]
    pub scale: IBig,
    /// The moves that carry flow, as ascending entries of the pattern.
    pub moves: Vec<u32>,
    /// The positive amount on each of those moves.
    pub amounts: Integers,
}

impl Flow {
    /// From an amount for every move, in entry order. `None` if one is negative.
    pub(crate) fn from_amounts<T: Whole>(amounts: Vec<T>, scale: IBig) -> Option<Self> {
        let (moves, amounts): (_, Vec<T>) = (0..)
            .zip(amounts)
            .filter(|(_, amount)| *amount != T::default())
            .unzip();
        amounts.iter().all(Whole::is_positive).then(|| Self {
            scale,
            moves,
            amounts: T::store(amounts),
        })
    }
}

/// A checked flow, and what follows from it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Feasible {
    /// The proof.
    pub flow: Flow,
    /// Whether the flow's sums had to be raised, each by at most one part in 10¹².
    pub rounded: bool,
    /// The allowed moves that no solution uses, as ascending entries of the pattern. Moves out of a
    /// row of weight 0 are not among them.
    pub forced_zeros: Vec<u32>,
}

impl Feasible {
    /// The problem that the flow solves exactly: `transport` itself unless it was [rounded](Self::rounded).
    pub fn raised(&self, transport: &Transport) -> Transport {
        if !self.rounded {
            return transport.clone();
        }
        let (rows, cols) = margins::<IBig>(transport.moves(), &self.flow);
        let [supply, demand] = [rows, cols].map(|sums| {
            Weights::from_integers(IBig::store(sums)).expect("a checked flow is positive")
        });
        Transport::new(
            transport.moves().clone(),
            transport.kernel().cloned(),
            supply,
            demand,
        )
    }
}

/// Which way a set of states is out of balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// It outweighs its successors.
    Overloaded,
    /// It outweighs its predecessors.
    Starved,
}

/// A checked set of states that outweighs its neighbours.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Obstruction {
    /// Whether the neighbours are successors or predecessors.
    pub side: Side,
    /// The set, ascending: rows if overloaded, columns if starved.
    pub states: Vec<u32>,
    /// All its successors or predecessors, ascending.
    pub neighbours: Vec<u32>,
    /// The set's share of the total weight.
    pub weight: f64,
    /// The neighbours' share.
    pub neighbour_weight: f64,
    /// The difference of the two, taken before rounding.
    pub deficit: f64,
}

/// The vector y = (u, v, w) of §3.3, with Dᵗy ≥ 0 and bᵗy < 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Farkas {
    /// Multipliers of the row sums (12).
    pub u: Vec<f64>,
    /// Multipliers of stationarity (13).
    pub v: Vec<f64>,
    /// Multipliers of the forbidden moves (14).
    pub w: Vec<f64>,
}

impl Obstruction {
    /// The paper's certificate: u = −π̂·1_S, v = 1_N(S), and the least w of Proposition 3.5.
    ///
    /// For a starved set, S is every state but its predecessors. If that set is very light the sign
    /// of bᵗy is lost in `f64`; the set itself remains the exact proof.
    pub fn farkas(&self, transport: &Transport) -> Farkas {
        let (moves, shares) = (transport.moves(), transport.supply().shares());
        let overloaded = self.side == Side::Overloaded;
        let mut in_set = vec![!overloaded; moves.rows()];
        let listed = if overloaded {
            &self.states
        } else {
            &self.neighbours
        };
        listed
            .iter()
            .for_each(|&row| in_set[row as usize] = overloaded);
        let u: Vec<f64> = in_set
            .iter()
            .zip(shares)
            .map(|(&member, share)| if member { 0.0 - share } else { 0.0 })
            .collect();
        let mut v = vec![0.0; moves.cols()];
        moves
            .pairs()
            .filter(|&(row, _)| in_set[row as usize])
            .for_each(|(_, col)| v[col as usize] = 1.0);
        let bound = |v: f64| {
            u.iter()
                .zip(shares)
                .map(|(u, share)| u.abs() + v * share)
                .fold(0.0, f64::max)
        };
        let bounds = [bound(0.0), bound(1.0)];
        let w = v.iter().map(|&v| bounds[v as usize]).collect();
        Farkas { u, v, w }
    }
}

/// An integer as a decimal string, which JSON readers do not round.
mod decimal {
    use super::{Deserialize, IBig};

    pub fn serialize<S: serde::Serializer>(value: &IBig, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<IBig, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}
