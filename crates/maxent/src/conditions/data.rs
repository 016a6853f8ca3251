//! The numbers of a problem, in a chosen number of digits.

use dashu_ratio::RBig;
use maxchain_model::{Constraints, KernelValues, Number, Relation, Room, Target};

use maxchain_numerics::lu::Lines;
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{NONE, Real, compensated_sum, sum_over};

use super::{Live, Point};

/// Everything is over the [`Live`] states and moves.
pub(crate) struct Data<'a, R: Real> {
    pub live: &'a Live<'a>,
    /// K; empty if it is 1 everywhere.
    kernel: Vec<R::Scale>,
    /// Each move's place among the limits, or [`NONE`]; empty if there is none.
    limit_of: Vec<u32>,
    limits: Vec<Limit<R>>,
    /// What each row's known entries leave for the others.
    pub left: Vec<R>,
    /// t = λ/(1 + λ) and 1 − t for each state.
    pub softness: Vec<[R; 2]>,
    /// Each state's target in the unit, or 1.
    pub targets: Vec<R::Scale>,
    /// The weight that the hard targets leave of the total, or else the sum of all targets.
    pub unit: R::Scale,
    /// Whether some state that takes time shares that weight.
    pub has_rest: bool,
    /// The means that say something.
    pub means: Vec<Cap<R>>,
    /// The (mean, cost) of each move; no lines if there is no mean.
    costs: Lines<R>,
}

/// The bounds on one move.
#[derive(Clone, Copy)]
pub(crate) struct Limit<R: Real> {
    pub least: R::Scale,
    pub greatest: R::Scale,
    pub is_known: bool,
}

/// Σ J·cost is at most, or exactly, `value` times the time.
pub(crate) struct Cap<R> {
    /// Its place among the constraints' means.
    pub origin: usize,
    /// −1 if it was turned round to make it a cap.
    pub sign: f64,
    pub is_equality: bool,
    pub value: R,
    /// The (state, move, cost) of each move with a cost.
    pub terms: Vec<(u32, u32, R)>,
}

impl<'a, R: Real> Data<'a, R> {
    pub fn new(live: &'a Live<'a>) -> Self {
        let (constraints, one) = (live.constraints, R::from(1.0));
        let is_loose =
            |state| live.takes_time(state) && !matches!(live.target(state), Target::Hard(_));
        let rest = constraints
            .total
            .as_ref()
            .map(|total| Self::rest(constraints, total));
        let rest = rest.filter(|_| (0..live.count()).any(is_loose));
        let given = live.tabulate(|state| live.target(state).value().map(Number::to_real::<R>));
        let unit = rest.unwrap_or_else(|| given.iter().flatten().copied().sum());
        let softness = |state| match *live.target(state) {
            Target::Free => [R::default(), one],
            Target::Hard(_) => [one, R::default()],
            Target::Soft(_, strength) => {
                [strength.into(), one].map(|part| part / (one + strength.into()))
            }
        };
        let mut data = Self {
            live,
            kernel: kernel::<R>(live),
            limit_of: Vec::new(),
            limits: Vec::new(),
            left: vec![one; live.count()],
            softness: live.tabulate(softness),
            targets: live.tabulate(|state| given[state].map_or(1.0.into(), |value| value / unit)),
            unit,
            has_rest: rest.is_some(),
            means: Vec::new(),
            costs: Lines::with_capacity(0),
        };
        if !constraints.bounds.is_empty() {
            data.read_bounds();
        }
        if !constraints.means.is_empty() {
            data.read_means();
        }

        data
    }

    /// What the hard targets leave of a `total`.
    pub fn rest(constraints: &Constraints, total: &Number) -> R::Scale {
        let timed = constraints.targets[..constraints.timed].iter();
        remainder::<R>(
            total,
            timed.filter_map(|target| target.value().filter(|_| matches!(target, Target::Hard(_)))),
        )
    }

    /// With no total to fill and no mean to help with, a part with no target has nothing to gain
    /// over a stochastic kernel, and is left empty.
    pub fn leaves_free_parts_empty(&self, point: &Point<R>) -> bool {
        let is_idle = |theta: &R| super::wide(theta.magnitude()) <= R::roundoff();
        !self.has_rest
            && self.live.constraints.kernel.is_stochastic
            && point.multipliers.iter().all(is_idle)
    }

    fn read_bounds(&mut self) {
        let live = self.live;
        self.limit_of = vec![NONE; live.moves.len()];
        let mut known = Vec::new();
        for (state, &origin) in live.states.iter().enumerate() {
            let bounds = live.constraints.bounds_of(origin as usize);
            let room = live.support.rooms[origin as usize];
            let is_decided = room != Room::Open || live.moves.row(state).len() == 1;
            let first = self.limits.len();
            known.clear();
            for entry in live
                .moves
                .range(state)
                .filter(|_| room != Room::Open || !is_decided)
            {
                let Ok(place) =
                    bounds.binary_search_by_key(&live.entries[entry], |bound| bound.entry)
                else {
                    continue;
                };
                let (least, greatest) = match (room, &bounds[place]) {
                    (Room::AtLeast, bound) => (&bound.least, &bound.least),
                    (Room::AtGreatest, bound) => (&bound.greatest, &bound.greatest),
                    (_, bound) => (&bound.least, &bound.greatest),
                };
                let is_known =
                    is_decided || least.to_f64() == greatest.to_f64() && least == greatest;
                known.extend(is_known.then_some(least));
                self.limit_of[entry] = self.limits.len() as u32;
                self.limits.push(Limit {
                    least: least.to_real::<R>(),
                    greatest: greatest.to_real::<R>(),
                    is_known,
                });
            }
            if room == Room::Open {
                self.left[state] = R::narrow(remainder::<R>(&1.into(), known.iter().copied()));
            } else {
                // The row may sum to 1 only up to rounding.
                let row = &mut self.limits[first..];
                let sum = sum_over(0..row.len(), &|at| row[at].least);
                row.iter_mut()
                    .for_each(|limit| [limit.least, limit.greatest] = [limit.least / sum; 2]);
                self.left[state] = R::default();
            }
        }
    }

    fn read_means(&mut self) {
        let live = self.live;
        let mut places = vec![None; live.constraints.moves.len()];
        for (entry, (from, _)) in (0u32..).zip(live.moves.pairs()) {
            places[live.entries[entry as usize] as usize] = Some((from, entry));
        }
        let mut by_move = Vec::new();
        for (origin, mean) in live.constraints.means.iter().enumerate() {
            let sign = if mean.relation == Relation::AtLeast {
                -1.0
            } else {
                1.0
            };
            let signed = |number: &Number| R::narrow(number.to_real::<R>()) * sign.into();
            let term = |(entry, cost): &(u32, Number)| {
                places[*entry as usize].map(|(from, entry)| (from, entry, signed(cost)))
            };
            let mut terms: Vec<_> = mean.costs.iter().filter_map(term).collect();
            if terms.is_empty() && mean.value.sign().is_eq() {
                continue;
            }
            terms.sort_unstable_by_key(|term| term.1);
            by_move.extend(
                terms
                    .iter()
                    .map(|&(_, entry, cost)| (entry, self.means.len() as u32, cost)),
            );
            let is_equality = mean.relation == Relation::Equal;
            self.means.push(Cap {
                origin,
                sign,
                is_equality,
                value: signed(&mean.value),
                terms,
            });
        }
        by_move.sort_by_key(|term| term.0);
        let mut by_move = by_move.into_iter().peekable();
        for entry in 0..live.moves.len() as u32 {
            while let Some((_, mean, cost)) = by_move.next_if(|term| term.0 == entry) {
                self.costs.push(mean as usize, cost);
            }
            self.costs.end_line();
        }
    }

    /// K on one move.
    #[inline]
    pub fn kernel(&self, entry: usize) -> R::Scale {
        self.kernel.get(entry).copied().unwrap_or(1.0.into())
    }

    #[inline]
    pub fn limit(&self, entry: usize) -> Option<&Limit<R>> {
        self.limits.get(*self.limit_of.get(entry)? as usize)
    }

    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// The (mean, cost) of one move. There must be a mean.
    #[inline]
    pub fn costs(&self, entry: usize) -> impl Iterator<Item = (usize, R)> + '_ {
        self.costs.line(entry)
    }

    /// θ·cost on one move.
    #[inline]
    pub fn charge(&self, entry: usize, multipliers: &[R]) -> R {
        match self.means.is_empty() {
            true => R::default(),
            false => self
                .costs(entry)
                .map(|(mean, cost)| multipliers[mean] * cost)
                .sum(),
        }
    }

    #[inline]
    pub fn is_hard(&self, state: usize) -> bool {
        self.softness[state][1] == R::default()
    }

    /// Whether the Newton step's walk turns round at this state, as it does at a known weight.
    #[inline]
    pub fn turns(&self, state: usize) -> bool {
        self.softness[state][0].rounded() > 0.49
    }
}

/// `whole` less some `parts`, with no digit lost to cancellation.
fn remainder<'n, R: Real>(
    whole: &Number,
    parts: impl Iterator<Item = &'n Number> + Clone,
) -> R::Scale {
    let rough = whole.to_f64() - compensated_sum(parts.clone().map(Number::to_f64));
    if R::BITS <= f64::MANTISSA_DIGITS && rough > 0.1 * whole.to_f64() {
        return rough.into();
    }
    let exact: RBig = parts.fold(whole.to_ratio(), |rest, part| rest - part.to_ratio());
    Number::from(exact).to_real::<R>()
}

fn kernel<R: Real>(live: &Live) -> Vec<R::Scale> {
    let (recipe, moves) = (&live.constraints.kernel, &live.constraints.moves);
    let given = |entry: usize| match &recipe.values {
        KernelValues::Ones => R::Scale::from(1.0),
        KernelValues::Binary(values) => values[entry].into(),
        KernelValues::Exact(values) => values[entry].to_real::<R>(),
    };
    if !recipe.is_stochastic && matches!(recipe.values, KernelValues::Ones) {
        return Vec::new();
    }
    let mut values = tabulate(moves.len(), 1, given);
    for row in (0..moves.rows())
        .filter(|_| recipe.is_stochastic)
        .map(|state| moves.range(state))
    {
        let reciprocal = R::Scale::from(1.0) / sum_over(row.clone(), &|entry| values[entry]);
        values[row]
            .iter_mut()
            .for_each(|value| *value = *value * reciprocal);
    }
    tabulate(live.entries.len(), 2, |entry| {
        let entry = live.entries[entry] as usize;
        let back = recipe
            .reverse
            .as_ref()
            .map(|reverse| values[reverse[entry] as usize]);
        back.map_or(values[entry], |back| R::root(values[entry] * back))
    })
}
