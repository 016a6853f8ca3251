//! The rows of P that the bounds allow, and the states that a stationary chain can visit.

use std::ops::{AddAssign, SubAssign};
use std::sync::Arc;

use maxchain_model::{Bound, Constraints, Room, Support};
use maxchain_numerics::exact::IBig;
use maxchain_numerics::{NONE, Pattern, Stop};

use super::whole::{over_one_unit, quotient};
use crate::ROUNDING_PARTS;

static ZERO: IBig = IBig::ZERO;

/// Each state's polytope of rows, in whole numbers of that state's unit. It only ever shrinks.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub moves: Arc<Pattern>,
    /// Whether each state may be visited.
    pub live: Vec<bool>,
    /// Whether each move of a live state may be used.
    pub open: Vec<bool>,
    /// What stands for a probability of 1 in each row.
    pub units: Vec<IBig>,
    /// The states whose bounds sum to 1 only up to rounding, and were scaled to do so.
    pub rounded: Vec<u32>,
    /// The states whose bounds allow no row, even up to rounding.
    pub impossible: Vec<u32>,
    /// Each move's place among the bounds, or `NONE`.
    places: Vec<u32>,
    limits: Vec<Limits>,
}

#[derive(Clone, Debug)]
struct Limits {
    ends: [IBig; 2],
    is_changed: bool,
}

/// One of a move's two bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Least,
    Greatest,
}

impl Rows {
    pub fn new(constraints: &Constraints) -> Result<Self, Stop> {
        let mut rows = Self::unconfined(constraints)?;
        rows.confine(Support::of(constraints));
        Ok(rows)
    }

    /// What the bounds say of each row by itself.
    pub fn unconfined(constraints: &Constraints) -> Result<Self, Stop> {
        let (moves, states) = (constraints.moves.clone(), constraints.states());
        let mut rows = Self {
            live: vec![true; states],
            open: vec![true; moves.len()],
            units: vec![IBig::ONE; states],
            rounded: Vec::new(),
            impossible: Vec::new(),
            places: vec![NONE; moves.len()],
            limits: Vec::with_capacity(constraints.bounds.len()),
            moves,
        };
        for state in 0..states {
            let (rest, end) = (
                &constraints.bounds[rows.limits.len()..],
                rows.moves.range(state).end,
            );
            let own = rest.iter().take_while(|bound| (bound.entry as usize) < end);
            let count = own.count();
            if count > 0 {
                rows.add_bounds(state, &rest[..count])?;
            }
        }
        Ok(rows)
    }

    fn add_bounds(&mut self, state: usize, bounds: &[Bound]) -> Result<(), Stop> {
        let ends = bounds.iter().flat_map(|one| [&one.least, &one.greatest]);
        let (ends, unit) = over_one_unit(ends)?;
        let mut ends = ends.into_iter();
        for bound in bounds {
            let ends = [(); 2].map(|()| ends.next().unwrap_or_default());
            self.places[bound.entry as usize] = self.limits.len() as u32;
            self.limits.push(Limits {
                ends,
                is_changed: false,
            });
        }
        self.units[state] = unit.clone();
        let [least, greatest] = self.sums(state);
        if (least - &unit).max(&unit - greatest) * ROUNDING_PARTS > unit {
            self.impossible.push(state as u32);
        }
        Ok(())
    }

    /// Keeps only the end components, and pins what a row's sum leaves no choice in.
    pub fn confine(&mut self, support: Support) {
        self.open = support.is_usable;
        for (state, room) in support.rooms.into_iter().enumerate() {
            self.live[state] = room != Room::Empty;
            let end = match room {
                Room::AtLeast => End::Least,
                Room::AtGreatest => End::Greatest,
                Room::Open | Room::Empty => continue,
            };
            let entries = self.moves.range(state);
            entries.clone().for_each(|entry| self.pin(entry, end));
            let [sum, _] = self.sums(state);
            if sum != self.units[state] {
                for &place in self.places[entries].iter().filter(|&&place| place != NONE) {
                    self.limits[place as usize].is_changed = true;
                }
                self.units[state] = sum;
                self.rounded.push(state as u32);
            }
        }
    }

    /// The least and greatest share of one of a state's moves.
    #[inline]
    pub fn limits(&self, state: usize, entry: usize) -> [&IBig; 2] {
        match self.places[entry] {
            _ if !self.open[entry] => [&ZERO; 2],
            NONE => [&ZERO, &self.units[state]],
            place => self.limits[place as usize].ends.each_ref(),
        }
    }

    /// A move's place in the list of bounds.
    pub fn bound_on(&self, entry: usize) -> Option<u32> {
        Some(self.places[entry]).filter(|&place| place != NONE)
    }

    /// A state's open moves, as (entry, successor).
    #[inline]
    pub fn open_moves(&self, state: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        let successors = self.moves.row(state).iter().map(|&to| to as usize);
        let moves = self.moves.range(state).zip(successors);
        moves.filter(|&(entry, _)| self.open[entry])
    }

    pub fn live_states(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.live.len()).filter(|&state| self.live[state])
    }

    /// Whether a state may share its row among its open moves in any way.
    pub fn is_plain(&self, state: usize) -> bool {
        let mut moves = self.open_moves(state);
        let is_unbounded = |(entry, _): (usize, usize)| {
            self.places[entry] == NONE || self.limits(state, entry) == [&ZERO, &self.units[state]]
        };
        moves.clone().nth(1).is_none() || moves.all(is_unbounded)
    }

    /// The sums of a row's least and of its greatest shares.
    pub fn sums(&self, state: usize) -> [IBig; 2] {
        let mut sums = [IBig::ZERO, IBig::ZERO];
        for (entry, _) in self.open_moves(state) {
            let [least, greatest] = self.limits(state, entry);
            sums[0] += least;
            sums[1] += greatest;
        }
        sums
    }

    /// The least and greatest share of a move in any row, given that row's [`sums`](Self::sums).
    pub fn extremes(&self, state: usize, entry: usize, sums: &[IBig; 2]) -> [IBig; 2] {
        let ([least, greatest], unit) = (self.limits(state, entry), &self.units[state]);
        let most = (unit - &sums[0] + least).clamp(least.clone(), greatest.clone());
        [
            (unit - &sums[1] + greatest).clamp(least.clone(), most.clone()),
            most,
        ]
    }

    /// Holds a move at one of its bounds.
    pub fn pin(&mut self, entry: usize, end: End) {
        let Some(place) = self.bound_on(entry) else {
            self.open[entry] &= end == End::Greatest;
            return;
        };
        let Limits { ends, is_changed } = &mut self.limits[place as usize];
        if self.open[entry] && ends[0] != ends[1] {
            ends[1 - end as usize] = ends[end as usize].clone();
            *is_changed = true;
            self.open[entry] = !ends[1].is_zero();
        }
    }

    /// Takes all flow off a move, and off its state if the row cannot do without it. Says whether
    /// it was open.
    pub fn close(&mut self, state: usize, entry: usize) -> bool {
        let [least, _] = self.limits(state, entry);
        self.live[state] &= least.is_zero();
        std::mem::take(&mut self.open[entry])
    }

    /// The row of a live state with the greatest mean gain. `gain` takes an entry and its successor.
    pub fn steepest(&self, state: usize, gain: impl Fn(usize, usize) -> IBig, row: &mut Row<IBig>) {
        let choice = |(entry, to)| {
            let [least, greatest] = self.limits(state, entry);
            Choice {
                entry,
                gain: gain(entry, to),
                share: least.clone(),
                greatest: greatest.clone(),
            }
        };
        row.fill(self.open_moves(state).map(choice), &self.units[state]);
    }

    /// The bounds as they now stand. Rows that are never visited keep those that were `given`.
    pub fn to_bounds(&self, given: &[Bound]) -> Vec<Bound> {
        let bound = |(entry, (state, _)): (usize, (u32, u32))| {
            let (state, place) = (state as usize, self.bound_on(entry).map(|at| at as usize));
            let [least, greatest] = match place {
                _ if self.live[state] && !self.open[entry] => [0.into(), 0.into()],
                Some(place) if self.live[state] && self.limits[place].is_changed => {
                    let ends = self.limits[place].ends.clone();
                    ends.map(|end| quotient(end, &self.units[state]))
                }
                _ => return place.map(|place| given[place].clone()),
            };
            Some(Bound {
                entry: entry as u32,
                least,
                greatest,
            })
        };
        self.moves.pairs().enumerate().filter_map(bound).collect()
    }
}

/// A vertex of one state's polytope of rows, in exact or in floating-point numbers.
#[derive(Default)]
pub(crate) struct Row<T> {
    pub choices: Vec<Choice<T>>,
    /// The choice that took the last of the row. Better ones are at their greatest, worse at their least.
    marginal: usize,
}

pub(crate) struct Choice<T> {
    pub entry: usize,
    pub gain: T,
    pub share: T,
    pub greatest: T,
}

impl<T> Row<T>
where
    T: Clone + PartialOrd + Default + for<'a> AddAssign<&'a T> + for<'a> SubAssign<&'a T>,
{
    /// Starts from `choices` at their least shares, and fills the best first until they sum to `whole`.
    pub fn fill(&mut self, choices: impl Iterator<Item = Choice<T>>, whole: &T) {
        self.choices.clear();
        self.choices.extend(choices);
        let mut left = whole.clone();
        let mut best = 0;
        for (index, choice) in self.choices.iter().enumerate() {
            left -= &choice.share;
            if choice.gain > self.choices[best].gain {
                best = index;
            }
        }
        self.choices.swap(0, best);
        for index in 0..self.choices.len() {
            // Most rows end with their best move, and need no sorting.
            if index == 1 {
                let by_gain = |a: &Choice<T>, b: &Choice<T>| b.gain.partial_cmp(&a.gain);
                self.choices[1..].sort_by(|a, b| by_gain(a, b).expect("gains are numbers"));
            }
            let choice = &mut self.choices[index];
            self.marginal = index;
            left += &choice.share;
            if left <= choice.greatest {
                choice.share = left;
                return;
            }
            choice.share = choice.greatest.clone();
            left -= &choice.share;
        }
    }

    /// The gain of the marginal move.
    pub fn threshold(&self) -> &T {
        &self.choices[self.marginal].gain
    }

    /// The bound at which a move stands in every row that is as good, if there is one.
    pub fn end_of(&self, choice: &Choice<T>) -> Option<End> {
        match choice.gain.partial_cmp(self.threshold())? {
            std::cmp::Ordering::Less => Some(End::Least),
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Greater => Some(End::Greatest),
        }
    }
}

impl Row<IBig> {
    /// The mean gain, times the row's unit.
    pub fn gain(&self) -> IBig {
        let used = self.choices.iter().filter(|one| !one.share.is_zero());
        used.map(|one| &one.share * &one.gain).sum()
    }
}
