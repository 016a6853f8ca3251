//! Every weight is known: scaling, with each row's and column's remaining mass as its sums.

use dashu_ratio::RBig;
use maxchain_feasibility::{Obstruction, ROUNDING_PARTS, Side};
use maxchain_model::{Error, Number, Transport};

use super::rules::Rules;

/// What the known entries and weights leave to be found.
#[derive(Clone, Debug)]
pub(super) enum Remainder {
    Transport(Transport),
    /// The known entries alone bring this state more than its weight.
    Overfed(usize),
    /// They carry all the flow.
    Nothing,
}

impl Remainder {
    /// `None` unless every weight is known.
    pub fn of(rules: &Rules) -> Result<Option<Self>, Error> {
        let exact = |weight: &Option<Number>| weight.as_ref().map(Number::to_ratio);
        let Some(weights) = rules.weights.iter().map(exact).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let (mut supply, mut room) = (Vec::new(), weights.clone());
        for (from, weight) in weights.iter().enumerate() {
            let (known, left) = rules.exact_row(from);
            known.iter().for_each(|(to, p)| room[*to] -= weight * p);
            supply.push(Number::from(weight * left));
        }
        let mut demand = Vec::new();
        for (state, (room, weight)) in room.into_iter().zip(&weights).enumerate() {
            // A column that is full up to rounding is full.
            let parts = &room * RBig::from(ROUNDING_PARTS);
            if parts < -weight {
                return Ok(Some(Self::Overfed(state)));
            }
            demand.push(if parts > *weight {
                room.into()
            } else {
                Number::from(0)
            });
        }
        match Transport::from_sums(rules.free.clone(), &supply, &demand) {
            Err(Error::NoWeight) => Ok(Some(Self::Nothing)),
            made => Ok(Some(Self::Transport(made?))),
        }
    }
}

/// The potential of a [`Certificate`](super::Certificate) that says what `obstruction` says.
pub(super) fn potential(states: usize, obstruction: &Obstruction) -> Vec<f64> {
    let (columns, inside) = match obstruction.side {
        Side::Overloaded => (&obstruction.neighbours, 0.0),
        Side::Starved => (&obstruction.states, 1.0),
    };
    let mut potential = vec![1.0 - inside; states];
    for &state in columns {
        potential[state as usize] = inside;
    }
    potential
}
