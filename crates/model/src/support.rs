//! The states and moves that a stationary chain can use, whatever its positive weights.

use std::cmp::Ordering;

use dashu_ratio::RBig;
use maxchain_numerics::NONE;
use maxchain_numerics::components::strong;

use crate::{Bound, Constraints, Number};

/// A row's bounds may miss 1 by this much on the impossible side, as five floors of 0.2 do in binary.
const ROUNDING: f64 = 1e-12;

/// The maximal end components (de Alfaro, 1997): the greatest strongly connected sets of states in
/// which a chain can stay for ever within its bounds, avoiding the states of weight 0.
#[derive(Clone, Debug)]
pub struct Support {
    /// Each state's part, or [`NONE`] if it is never visited. Parts are in order of their first states.
    pub part_of: Vec<u32>,
    /// The number of parts.
    pub parts: usize,
    /// For each move, whether it can be made. A usable move stays inside one part.
    pub is_usable: Vec<bool>,
    /// What the bounds leave of each row.
    pub rooms: Vec<Room>,
    /// Whether some row's bounds admit a sum of 1 only up to rounding.
    pub rounded: bool,
}

/// What the bounds leave of one row, once its unusable moves are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    /// Some choice.
    Open,
    /// The least values sum to 1, so they are the row.
    AtLeast,
    /// So do the greatest values.
    AtGreatest,
    /// No row meets the bounds.
    Empty,
}

impl Support {
    /// The support of `constraints`. Positive targets, the total and the means are not read.
    pub fn of(constraints: &Constraints) -> Self {
        let (moves, states) = (&*constraints.moves, constraints.states());
        let mut support = Self {
            part_of: vec![0; states],
            parts: 0,
            is_usable: vec![true; moves.len()],
            rooms: vec![Room::Open; states],
            rounded: false,
        };
        for bound in &constraints.bounds {
            support.is_usable[bound.entry as usize] = bound.greatest.sign().is_gt();
        }
        let (mut doubtful, mut backward): (Vec<_>, _) = ((0..states as u32).collect(), None);
        let mut is_rounded = vec![false; states];
        let mut is_doubtful = vec![true; states];
        loop {
            while let Some(state) = doubtful.pop().map(|state| state as usize) {
                is_doubtful[state] = false;
                let room;
                (room, is_rounded[state]) = support.settle_row(constraints, state);
                support.rooms[state] = room;
                if room != Room::Empty {
                    continue;
                }
                support.is_usable[moves.range(state)].fill(false);
                let (sources, origin) =
                    backward.get_or_insert_with(|| moves.transpose_with_origin());
                for (&from, &entry) in sources.row(state).iter().zip(&origin[sources.range(state)])
                {
                    if std::mem::take(&mut support.is_usable[entry as usize])
                        && !std::mem::replace(&mut is_doubtful[from as usize], true)
                    {
                        doubtful.push(from);
                    }
                }
            }
            let classes = match support.is_usable.contains(&false) {
                true => strong(&moves.filter(|_, _, entry| support.is_usable[entry]).0),
                false => strong(moves),
            };
            for ((from, to), is_usable) in moves.pairs().zip(&mut support.is_usable) {
                if classes.of[from as usize] != classes.of[to as usize]
                    && std::mem::take(is_usable)
                    && !std::mem::replace(&mut is_doubtful[from as usize], true)
                {
                    doubtful.push(from);
                }
            }
            if doubtful.is_empty() {
                let mut numbers = vec![NONE; classes.count];
                for state in 0..states {
                    let number = &mut numbers[classes.of[state] as usize];
                    if *number == NONE && support.rooms[state] != Room::Empty {
                        (*number, support.parts) = (support.parts as u32, support.parts + 1);
                    }
                    support.part_of[state] = *number;
                }
                support.rounded = is_rounded.contains(&true);
                return support;
            }
        }
    }

    /// One row's room, and whether that rests on rounding. Moves that it rules out become unusable.
    fn settle_row(&mut self, constraints: &Constraints, state: usize) -> (Room, bool) {
        let (entries, bounds) = (constraints.moves.range(state), constraints.bounds_of(state));
        let usable = self.is_usable[entries.clone()]
            .iter()
            .filter(|&&is| is)
            .count();
        let is_usable = |bound: &&Bound| self.is_usable[bound.entry as usize];
        let is_required = |bound: &&Bound| bound.least.sign().is_gt();
        let weight = constraints.targets[state].value();
        if usable == 0
            || weight.is_some_and(|weight| weight.sign().is_eq())
            || !bounds
                .iter()
                .filter(is_required)
                .all(|bound| is_usable(&bound))
        {
            return (Room::Empty, false);
        }
        let least = compare_with_one(bounds.iter().map(|bound| &bound.least));
        if least.0.is_ge() {
            self.is_usable[entries].fill(false);
            for bound in bounds.iter().filter(is_required) {
                self.is_usable[bound.entry as usize] = true;
            }
            return room_if_near(Room::AtLeast, least);
        }
        let capped = bounds.iter().filter(is_usable);
        match compare_with_one(capped.clone().map(|bound| &bound.greatest)) {
            greatest if capped.count() == usable && greatest.0.is_le() => {
                room_if_near(Room::AtGreatest, greatest)
            }
            _ => (Room::Open, false),
        }
    }
}

fn room_if_near(room: Room, (order, is_near): (Ordering, bool)) -> (Room, bool) {
    match is_near {
        true => (room, order.is_ne()),
        false => (Room::Empty, false),
    }
}

/// How the exact sum of `numbers` compares with 1, and whether it is within rounding of it.
fn compare_with_one<'a>(numbers: impl Iterator<Item = &'a Number> + Clone) -> (Ordering, bool) {
    let rough = maxchain_numerics::compensated_sum(numbers.clone().map(Number::to_f64));
    let order = match (rough - 1.0).abs() {
        1e-15.. => rough.total_cmp(&1.0),
        _ => numbers
            .fold(RBig::ZERO, |sum, term| sum + term.to_ratio())
            .cmp(&RBig::ONE),
    };
    (order, (rough - 1.0).abs() <= ROUNDING)
}

#[test]
fn a_known_leak_empties_the_part_that_it_leaves() {
    use maxchain_numerics::Pattern;

    let moves = [(0, 1), (1, 0), (1, 2), (2, 2), (2, 3), (3, 3)];
    let mut constraints = Constraints::free(Pattern::from_pairs(4, 4, moves).into());
    assert_eq!(Support::of(&constraints).part_of, [0, 0, 1, 2]);
    let leak = Number::decimal(1, -30);
    constraints.bounds.push(Bound {
        entry: 2,
        least: leak.clone(),
        greatest: leak,
    });
    let support = Support::of(&constraints);
    assert_eq!(support.part_of, [NONE, NONE, 0, 1]);
    assert_eq!(support.is_usable, [false, false, false, true, false, true]);
}
