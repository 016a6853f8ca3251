//! A walk that ends when it leaves a set of nodes. One factorisation answers every question on it.

use maxchain_numerics::balance::Leaking;
use maxchain_numerics::{Control, Sparse, Stop, Wide, compensated_sum, pick};

/// Vectors are over all the nodes, and are 0 outside the open ones.
pub(crate) struct Killed {
    nodes: usize,
    open: Vec<u32>,
    /// `None` if no node is open.
    system: Option<Leaking>,
}

impl Killed {
    /// Every open node must lead to one that is not.
    pub fn new(
        moves: &Sparse,
        is_open: impl Fn(usize) -> bool,
        control: &Control,
    ) -> Result<Self, Stop> {
        Self::leaking(moves, &vec![0.0; moves.rows()], is_open, control)
    }

    /// As [`new`](Self::new), for a walk that also ends with these chances.
    pub fn leaking(
        moves: &Sparse,
        leaks: &[f64],
        is_open: impl Fn(usize) -> bool,
        control: &Control,
    ) -> Result<Self, Stop> {
        let nodes = moves.rows();
        let mut open: Vec<u32> = (0..nodes as u32).collect();
        open.retain(|&node| is_open(node as usize));
        let leak =
            |&node: &u32| leaks[node as usize] + flow_into(moves, node as usize, |to| !is_open(to));
        let leaks: Vec<f64> = open.iter().map(leak).collect();
        let system = (!open.is_empty())
            .then(|| Leaking::new(&moves.select(&open, &open), &leaks, control))
            .transpose()?;
        Ok(Self {
            nodes,
            open,
            system,
        })
    }

    /// The cost that is expected from each node until the end. A visit has a `cost` of 0 or more.
    pub fn costs(&self, cost: impl Fn(usize) -> f64, control: &Control) -> Result<Vec<Wide>, Stop> {
        self.spread(cost, |system, costs| system.costs(costs, control))
    }

    /// The visits to each node that are expected of walks that begin in these amounts.
    pub fn visits(
        &self,
        start: impl Fn(usize) -> f64,
        control: &Control,
    ) -> Result<Vec<Wide>, Stop> {
        self.spread(start, |system, starts| system.visits(starts, control))
    }

    /// The products in one [`solve`](Self::solve). `None` if the walk is too tangled to eliminate.
    pub fn work_of_solve(&self) -> Option<usize> {
        match &self.system {
            Some(system) => Some(system.factors()?.entries() + 4 * self.nodes),
            None => Some(self.nodes),
        }
    }

    /// Turns costs of either sign into [`costs`](Self::costs), or starts into visits, in `f64`.
    ///
    /// # Panics
    /// If there is no [`work_of_solve`](Self::work_of_solve).
    pub fn solve(&self, vector: &mut [f64], is_transposed: bool) {
        let mut own: Vec<f64> = pick(vector, &self.open).collect();
        if let Some(system) = &self.system {
            let factors = system.factors().expect("the walk was eliminated");
            match is_transposed {
                true => factors.solve_transposed(&mut own),
                false => factors.solve(&mut own),
            }
        }
        vector.fill(0.0);
        std::iter::zip(&self.open, own).for_each(|(&node, value)| vector[node as usize] = value);
    }

    fn spread(
        &self,
        given: impl Fn(usize) -> f64,
        solve: impl Fn(&Leaking, &[f64]) -> Result<Vec<Wide>, Stop>,
    ) -> Result<Vec<Wide>, Stop> {
        let given: Vec<f64> = self.open.iter().map(|&node| given(node as usize)).collect();
        let mut whole = vec![Wide::ZERO; self.nodes];
        if let Some(system) = &self.system
            && given.iter().any(|&value| value > 0.0)
        {
            let found = std::iter::zip(&self.open, solve(system, &given)?);
            found.for_each(|(&node, value)| whole[node as usize] = value);
        }
        Ok(whole)
    }
}

/// The chance that the move from one node is into a set.
pub(crate) fn flow_into(moves: &Sparse, from: usize, is_in: impl Fn(usize) -> bool) -> f64 {
    let entries = moves.row(from).filter(|entry| is_in(entry.0));
    compensated_sum(entries.map(|entry| entry.1))
}
