//! Every weight is known, and every bound is a known entry: scaling, with each row's and column's
//! remaining mass as its sums.

use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_model::{Constraints, Error, KernelValues, Number, Target, Transport, Weights};

#[derive(Clone, Debug)]
pub(super) struct Remainder {
    pub transport: Transport,
    /// The entry of the constraints for each of its moves, unless it is the same.
    origin: Option<Vec<u32>>,
    /// What the known entries leave of each row, unless the sums are the given weights themselves.
    /// Only then may a verdict round them.
    pub left: Option<Vec<f64>>,
    /// Each state's weight in the unit of the constraints; empty if there are none.
    pub visits: Vec<f64>,
}

impl Remainder {
    pub fn whole(transport: Transport) -> Self {
        Self {
            transport,
            origin: None,
            visits: Vec::new(),
            left: None,
        }
    }

    /// `None` if the constraints are of another kind, or if the known entries alone overfill a state
    /// or carry all the flow.
    pub fn of(constraints: &Constraints) -> Result<Option<Self>, Error> {
        let (moves, bounds) = (&constraints.moves, &constraints.bounds);
        let is_scaling = constraints.timed == constraints.states()
            && constraints.means.is_empty()
            && bounds.iter().all(|bound| bound.least == bound.greatest);
        let Some(weights) = is_scaling.then(|| every_weight(constraints)).flatten() else {
            return Ok(None);
        };
        let visits = weights.iter().map(Number::to_f64).collect();
        let mut is_free = vec![true; moves.len()];
        bounds
            .iter()
            .for_each(|bound| is_free[bound.entry as usize] = false);
        let (free, origin) = moves.filter(|_, _, entry| is_free[entry]);
        let (free, kernel) = (Arc::new(free), kernel(constraints, &origin));
        if constraints.total.is_none() && bounds.iter().all(|bound| bound.least.sign().is_eq()) {
            let weights = Weights::from_numbers(&weights)?;
            return Ok(Some(Self {
                transport: Transport::new(free, kernel, weights.clone(), weights),
                origin: Some(origin),
                visits,
                left: None,
            }));
        }
        let weights: Vec<RBig> = weights.iter().map(Number::to_ratio).collect();
        let (mut supply, mut left, mut room) = (Vec::new(), Vec::new(), weights.clone());
        for (from, weight) in weights.iter().enumerate() {
            let known = constraints.bounds_of(from);
            for bound in known {
                room[moves.indices()[bound.entry as usize] as usize] -=
                    weight * bound.least.to_ratio();
            }
            let rest = RBig::ONE - Number::sum(known.iter().map(|bound| &bound.least));
            if rest < RBig::ZERO || (rest.is_zero() && !free.row(from).is_empty()) {
                return Ok(None);
            }
            left.push(rest.to_f64().value());
            supply.push(Number::from(weight * rest));
        }
        if room.iter().any(|room| *room < RBig::ZERO) {
            return Ok(None);
        }
        let demand: Vec<Number> = room.into_iter().map(Number::from).collect();
        match Transport::from_sums(free.clone(), &supply, &demand) {
            Err(Error::NoWeight) => Ok(None),
            sums => sums.map(|sums| {
                Some(Self {
                    transport: Transport::new(
                        free,
                        kernel,
                        sums.supply().clone(),
                        sums.demand().clone(),
                    ),
                    origin: Some(origin),
                    visits,
                    left: Some(left),
                })
            }),
        }
    }

    /// The entry of the constraints for one of the transport problem's.
    pub fn origin(&self, entry: u32) -> u32 {
        self.origin
            .as_ref()
            .map_or(entry, |origin| origin[entry as usize])
    }

    /// The moves out of visited states that are known to be 0.
    pub fn closed_moves<'a>(&'a self, constraints: &'a Constraints) -> impl Iterator<Item = u32> {
        let visited = (0..self.visits.len()).filter(|&state| self.visits[state] > 0.0);
        let bounds = visited.flat_map(|state| constraints.bounds_of(state));
        bounds
            .filter(|bound| bound.greatest.sign().is_eq())
            .map(|bound| bound.entry)
    }

    /// P on every move of the constraints, from the `shares` that scaling found.
    pub fn restore(&self, constraints: &Constraints, shares: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; constraints.moves.len()];
        for bound in &constraints.bounds {
            values[bound.entry as usize] = bound.least.to_f64();
        }
        for (((from, _), share), entry) in self.transport.moves().pairs().zip(shares).zip(0..) {
            let left = self.left.as_ref().map_or(1.0, |left| left[from as usize]);
            values[self.origin(entry) as usize] = left * share;
        }
        values
    }
}

/// The hard targets, if they and the total leave no choice.
fn every_weight(constraints: &Constraints) -> Option<Vec<Number>> {
    let targets = &constraints.targets;
    let others = targets
        .iter()
        .filter(|target| !matches!(target, Target::Hard(_)))
        .collect::<Vec<_>>();
    let rest = match (&others[..], &constraints.total) {
        ([], None) => Number::from(0),
        ([Target::Free], Some(total)) if targets.len() > 1 => {
            (total.to_ratio() - Number::sum(targets.iter().filter_map(Target::value))).into()
        }
        _ => return None,
    };
    Some(
        targets
            .iter()
            .map(|target| target.value().unwrap_or(&rest).clone())
            .collect(),
    )
}

/// K on the free entries. With every weight known, the scale of a row or a column has no effect.
fn kernel(constraints: &Constraints, origin: &[u32]) -> Option<Arc<Vec<f64>>> {
    let value = |entry: u32| match &constraints.kernel.values {
        KernelValues::Ones => None,
        KernelValues::Binary(values) => Some(values[entry as usize]),
        KernelValues::Exact(values) => Some(values[entry as usize].to_f64().max(f64::MIN_POSITIVE)),
    };
    let symmetric = |&entry: &u32| match &constraints.kernel.reverse {
        Some(reverse) => Some(value(entry)?.sqrt() * value(reverse[entry as usize])?.sqrt()),
        None => value(entry),
    };
    origin
        .iter()
        .map(symmetric)
        .collect::<Option<_>>()
        .map(Arc::new)
}
