//! M·x = b and Mᵗ·x = b, both in the form D·x = A·x + b with nothing negative.

use std::sync::OnceLock;

use crate::m_matrix::Side;
use crate::parallel::tabulate;
use crate::{Sparse, Wide, compensated_sum};

/// A vector, and a bound on the relative error of any entry, which may be infinite.
pub(super) struct Bounded {
    pub x: Vec<Wide>,
    pub error: f64,
}

/// M, with zeros on the diagonal of its rates.
pub(super) struct Network {
    pub rates: Sparse,
    pub leaks: Vec<f64>,
    pub outflows: Vec<f64>,
    reversed: OnceLock<Sparse>,
}

impl Network {
    pub fn new(rates: Sparse, leaks: Vec<f64>) -> Self {
        let (pattern, mut values) = rates.into_parts();
        for entry in (0..leaks.len()).filter_map(|node| pattern.find(node, node)) {
            values[entry] = 0.0;
        }
        let rates = Sparse::new(pattern, values);
        Self {
            outflows: tabulate(leaks.len(), 8, |node| outflow(&rates, node, leaks[node])),
            rates,
            leaks,
            reversed: OnceLock::new(),
        }
    }

    /// The matrix A of one side.
    pub fn matrix(&self, side: Side) -> &Sparse {
        match side {
            Side::Plain => &self.rates,
            Side::Transposed => self.reversed.get_or_init(|| self.rates.transpose()),
        }
    }

    pub fn equations<'a>(&'a self, side: Side, given: &'a [Wide]) -> Equations<'a> {
        Equations {
            network: self,
            side,
            matrix: self.matrix(side),
            given,
        }
    }
}

/// The rate at which the flow leaves a node.
pub(super) fn outflow(rates: &Sparse, node: usize, leak: f64) -> f64 {
    let away = rates.row(node).filter(|entry| entry.0 != node);
    compensated_sum(away.map(|entry| entry.1).chain([leak]))
}

/// D·x = A·x + b, where D holds the network's outflows.
pub(super) struct Equations<'a> {
    pub network: &'a Network,
    side: Side,
    pub matrix: &'a Sparse,
    pub given: &'a [Wide],
}

impl Equations<'_> {
    /// The nodes where x is positive, nearest to a positive b first.
    pub fn support(&self) -> Vec<u32> {
        let onward = self.network.matrix(match self.side {
            Side::Plain => Side::Transposed,
            Side::Transposed => Side::Plain,
        });
        let is_source: Vec<bool> = self.given.iter().map(|value| value.is_positive()).collect();
        let (positive, _) = onward
            .pattern()
            .filter(|_, _, entry| onward.values()[entry] > 0.0);
        positive.reached_from(&is_source)
    }

    /// One Gauss–Seidel sweep over some `nodes`.
    pub fn relax(&self, nodes: &[u32], x: &mut [Wide]) {
        for node in nodes.iter().map(|&node| node as usize) {
            let terms = self
                .matrix
                .row(node)
                .map(|(other, rate)| Wide::from(rate) * x[other]);
            x[node] = (self.given[node] + terms.sum()) / self.network.outflows[node].into();
        }
    }
}
