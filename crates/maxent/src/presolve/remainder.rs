//! Every weight is known, and every bound is a known entry: scaling, with each row's and column's
//! remaining mass as its sums.

use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_feasibility::ROUNDING_PARTS;
use maxchain_model::{Constraints, Error, KernelValues, Number, Target, Transport, Weights};

#[derive(Clone, Debug)]
pub(super) struct Remainder {
    pub transport: Transport,
    /// The entry of the constraints for each of its moves, unless it is the same.
    origin: Option<Vec<u32>>,
    /// What the known entries leave of each row, unless they are all 0.
    pub left: Option<Vec<f64>>,
}

impl Remainder {
    pub fn whole(transport: Transport) -> Self {
        Self {
            transport,
            origin: None,
            left: None,
        }
    }

    /// `None` if the constraints are of another kind, or if the known entries alone overfill a state
    /// or carry all the flow.
    pub fn of(constraints: &Constraints) -> Result<Option<Self>, Error> {
        let (moves, bounds) = (&constraints.moves, &constraints.bounds);
        let hard = |target: &Target| match target {
            Target::Hard(weight) => Some(weight.clone()),
            _ => None,
        };
        let weights: Option<Vec<_>> = constraints.targets.iter().map(hard).collect();
        let Some(weights) = weights.filter(|_| {
            constraints.timed == constraints.states()
                && constraints.total.is_none()
                && constraints.means.is_empty()
                && bounds.iter().all(|bound| bound.least == bound.greatest)
        }) else {
            return Ok(None);
        };
        let mut is_free = vec![true; moves.len()];
        bounds
            .iter()
            .for_each(|bound| is_free[bound.entry as usize] = false);
        let (free, origin) = moves.filter(|_, _, entry| is_free[entry]);
        let (free, kernel) = (Arc::new(free), kernel(constraints, &origin));
        if bounds.iter().all(|bound| bound.least.sign().is_eq()) {
            let weights = Weights::from_numbers(&weights)?;
            return Ok(Some(Self {
                transport: Transport::new(free, kernel, weights.clone(), weights),
                origin: Some(origin),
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
        let mut demand = Vec::new();
        for (room, weight) in room.into_iter().zip(&weights) {
            // A column that is full up to rounding is full.
            match &room * RBig::from(ROUNDING_PARTS) {
                parts if parts < -weight => return Ok(None),
                parts => demand.push(if parts > *weight {
                    room.into()
                } else {
                    0.into()
                }),
            }
        }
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
    pub fn closed_moves<'a>(
        &self,
        constraints: &'a Constraints,
    ) -> impl Iterator<Item = u32> + use<'a> {
        let is_visited = |&state: &usize| {
            constraints.targets[state]
                .value()
                .is_some_and(|weight| weight.sign().is_gt())
        };
        let visited = (0..constraints.states())
            .filter(move |state| !constraints.bounds.is_empty() && is_visited(state));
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
