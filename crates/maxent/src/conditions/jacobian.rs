//! The conditions to first order.
//!
//! Each state has three unknowns: the changes in V and in u = log π, and x, by which the logarithm
//! of a free move's flow changes by V(e) − x(d) − θ·cost. With P̃ a row's free entries scaled to sum
//! to 1, and P* the reversed chain, its three equations are
//!
//! ```text
//! x + u − P̃(V − θ·cost) = 0
//! t u + (1 − t)(V − P(V − θ·cost) + h) = the Bellman residual
//! u − P*(the change in each arriving flow's logarithm) = the miss of its balance
//! ```
//!
//! The *border* follows: h, each θ, and each rival's gain and mass.

use maxchain_numerics::lu::Lines;
use maxchain_numerics::parallel::tabulate;
use maxchain_numerics::{Real, Wide};

use super::misses::Excess;
use super::{Complementary, Data, Misses, Point, Rival, Rows, wide};

/// A lighter state follows the others, however far, so its balance stays a ratio.
const LIGHT: f64 = 1e-40;

/// A sparse linear system for the [`Change`] that would make every miss 0.
pub(crate) struct Jacobian<'a, R: Real> {
    pub data: &'a Data<'a, R>,
    pub point: &'a Point<R>,
    pub rows: &'a Rows<R>,
    pub misses: &'a Misses<R>,
    /// How far each entry is taken to follow its logit: 1 if it is free, and 0 if it is held for sure.
    pub freedom: &'a [f64],
    /// The rate at which the step's walk leaks away. It bounds the step by the misses over itself.
    pub regularisation: Wide,
    /// Whether the regularisation is that of the proximal point method (Rockafellar, 1976), which is
    /// stable for any constraints, but is no walk.
    pub is_proximal: bool,
    /// The conditions on the [pairs](Misses::pairs).
    pub pairs: &'a [Complementary<R>],
    /// The states whose V is held still. Each stands for a constant that may be added to V.
    pub pins: &'a [u32],
}

/// A solution of a [`Jacobian`].
pub(crate) struct Change<R> {
    unknowns: Vec<R>,
    border: usize,
    means: usize,
}

impl<R: Real> Change<R> {
    /// In V.
    #[inline]
    pub fn value(&self, state: usize) -> R {
        self.unknowns[3 * state]
    }

    /// In log π.
    #[inline]
    pub fn weight(&self, state: usize) -> R {
        self.unknowns[3 * state + 2]
    }

    /// In the logarithm of a probability that is not held.
    #[inline]
    pub fn probability(&self, data: &Data<R>, from: usize, entry: usize) -> R {
        self.logit(data, entry) - self.unknowns[3 * from + 1] - self.weight(from)
    }

    /// In V(e) − θ·cost on one move.
    #[inline]
    pub fn logit(&self, data: &Data<R>, entry: usize) -> R {
        self.value(data.live.moves.indices()[entry] as usize)
            - data.charge(entry, self.multipliers())
    }

    /// In h.
    pub fn gain(&self) -> R {
        self.unknowns[self.border]
    }

    /// In θ.
    #[inline]
    pub fn multipliers(&self) -> &[R] {
        &self.unknowns[self.border + 1..][..self.means]
    }

    /// In each rival.
    pub fn rivals(&self) -> impl Iterator<Item = Rival<R>> + '_ {
        let pairs = self.unknowns[self.border + 1 + self.means..].chunks(2);
        pairs.map(|pair| Rival {
            gain: pair[0],
            mass: pair[1],
        })
    }
}

/// Adds up the terms of one line, so that each unknown comes once.
struct Accumulator<R> {
    sums: Vec<Option<R>>,
    touched: Vec<usize>,
}

impl<R: Real> Accumulator<R> {
    #[inline]
    fn add(&mut self, unknown: usize, term: R) {
        let sum = &mut self.sums[unknown];
        if sum.is_none() {
            self.touched.push(unknown);
        }
        *sum = Some(sum.map_or(term, |sum| sum + term));
    }

    #[inline]
    fn end_line(&mut self, lines: &mut Lines<R>) {
        for unknown in self.touched.drain(..) {
            lines.push(unknown, self.sums[unknown].take().unwrap_or_default());
        }
        lines.end_line();
    }
}

impl<R: Real> Jacobian<'_, R> {
    /// The first unknown of the border.
    pub fn border(&self) -> usize {
        3 * self.data.live.count()
    }

    /// The number of unknowns.
    pub fn size(&self) -> usize {
        self.border() + 1 + self.data.means.len() + 2 * self.misses.rivals.len()
    }

    /// The lines of a state's gain and balance. Each is on the diagonal of the unknown that it
    /// mostly settles.
    #[inline]
    pub fn lines_of(&self, state: usize) -> [usize; 2] {
        if self.data.turns(state) {
            [3 * state + 2, 3 * state]
        } else {
            [3 * state, 3 * state + 2]
        }
    }

    pub fn change(&self, unknowns: Vec<R>) -> Change<R> {
        Change {
            unknowns,
            border: self.border(),
            means: self.data.means.len(),
        }
    }

    pub fn right_hand_side(&self) -> Vec<R> {
        let mut side = vec![R::default(); self.border()];
        for state in 0..self.data.live.count() {
            let [gain, balance] = self.lines_of(state);
            side[gain] = self.misses.gain[state];
            side[balance] = self
                .outflow_share(state)
                .map_or(self.misses.balance[state], |share| R::from(1.0) - share);
        }
        side.extend(
            self.misses
                .border(self.data, self.pairs)
                .into_iter()
                .map(R::neg),
        );
        side
    }

    /// π over the inflow, where a state's balance is taken as their difference.
    #[inline]
    fn outflow_share(&self, state: usize) -> Option<R> {
        let (live, weight) = (self.data.live, self.point.law[state]);
        let is_linear = self.misses.is_conservative
            && weight > LIGHT.into()
            && self
                .point
                .standing(live, live.part_of[state] as usize)
                .is_some()
            && self.misses.balance[state] > (-200.0).into();
        is_linear.then(|| R::narrow(weight / self.misses.inflow[state]))
    }

    /// P*: the share of its head's inflow that each move brings, in the order of the sources.
    pub fn reversed(&self) -> Vec<R> {
        let (live, law) = (self.data.live, &self.point.law);
        let (mut shares, blocks) = (vec![R::default(); live.moves.len()], live.moves.blocks());
        let reciprocals = live.tabulate(|state| R::Scale::from(1.0) / self.misses.inflow[state]);
        blocks.run(
            blocks.split_at(&mut shares, |state| live.moves.starts()[state] as usize),
            |states, shares| {
                let moves =
                    states.flat_map(|from| live.moves.range(from).map(move |entry| (from, entry)));
                for (share, (from, entry)) in shares.iter_mut().zip(moves) {
                    *share = R::narrow(
                        law[from]
                            * self.rows.probabilities[entry]
                            * reciprocals[live.moves.indices()[entry] as usize],
                    );
                }
            },
        );
        tabulate(shares.len(), 2, |at| shares[live.arriving[at] as usize])
    }

    /// The part of a row that follows its logits.
    #[inline]
    pub fn free_mass(&self, state: usize) -> R::Scale {
        let mass = |entry: usize| self.rows.probabilities[entry] * self.freedom[entry].into();
        if self.data.has_limits() {
            self.data.live.moves.range(state).map(mass).sum()
        } else {
            1.0.into()
        }
    }

    /// The (move, P̃) of a row's free entries.
    #[inline]
    pub fn free_entries(&self, state: usize) -> impl Iterator<Item = (usize, R)> + '_ {
        let free = self
            .data
            .live
            .moves
            .range(state)
            .filter(|&entry| self.freedom[entry] > 0.0);
        let reciprocal = free
            .clone()
            .next()
            .map(|_| R::Scale::from(1.0) / self.free_mass(state))
            .unwrap_or_default();
        free.map(move |entry| {
            (
                entry,
                R::narrow(self.rows.probabilities[entry] * reciprocal) * self.freedom[entry].into(),
            )
        })
    }

    /// The parts of an `amount` that follow a move's logit, and its state's weight alone.
    #[inline]
    pub fn split(&self, entry: usize, amount: R) -> [Option<R>; 2] {
        match self.freedom[entry] {
            1.0 => [Some(amount), None],
            0.0 => [None, Some(amount)],
            freedom => [
                Some(amount * freedom.into()),
                Some(amount - amount * freedom.into()),
            ],
        }
    }

    /// The system, given the [`reversed`](Self::reversed) chain.
    pub fn matrix(&self, reversed: &[R]) -> Lines<R> {
        let live = self.data.live;
        let mut lines = Lines::with_capacity(2 * live.moves.len() + 5 * self.size());
        let mut sums = Accumulator {
            sums: vec![None; self.size()],
            touched: Vec::new(),
        };
        let mut next_rival = self.border() + 1 + self.data.means.len();
        for (number, part) in live.parts.iter().enumerate() {
            let level = if part.has_target {
                self.border()
            } else {
                next_rival
            };
            let is_dormant = self.point.standing(live, number).is_none();
            next_rival += 2 * usize::from(self.point.rivals[number].is_some());
            for state in part.states.clone() {
                let [gain, balance] = self.lines_of(state);
                for line in 3 * state..3 * state + 3 {
                    match line {
                        _ if is_dormant => lines.push(line, 1.0.into()),
                        _ if line == gain => self.gain_line(state, level, &mut lines, &mut sums),
                        _ if line == balance => {
                            self.balance_line(state, reversed, &mut lines, &mut sums)
                        }
                        _ => self.row_line(state, &mut lines, &mut sums),
                    }
                    sums.end_line(&mut lines);
                }
            }
        }
        self.border_lines(&mut lines, &mut sums);
        lines
    }

    fn leak(&self) -> R {
        R::narrow(self.regularisation.into())
    }

    /// Adds `factor` times θ·cost on one move.
    #[inline]
    fn add_charge(&self, entry: usize, factor: R, sums: &mut Accumulator<R>) {
        if !self.data.means.is_empty() {
            self.data
                .costs(entry)
                .for_each(|(mean, cost)| sums.add(self.border() + 1 + mean, factor * cost));
        }
    }

    fn row_line(&self, state: usize, lines: &mut Lines<R>, sums: &mut Accumulator<R>) {
        lines.push(3 * state + 1, 1.0.into());
        lines.push(3 * state + 2, 1.0.into());
        for (entry, share) in self.free_entries(state) {
            lines.push(3 * self.data.live.moves.indices()[entry] as usize, -share);
            self.add_charge(entry, share, sums);
        }
    }

    fn gain_line(
        &self,
        state: usize,
        level: usize,
        lines: &mut Lines<R>,
        sums: &mut Accumulator<R>,
    ) {
        let (live, [firm, loose]) = (self.data.live, self.data.softness[state]);
        if self.data.is_hard(state) {
            return lines.push(3 * state + 2, firm);
        }
        // Over the free entries, the mean of V − θ·cost is x + u.
        let free = loose * R::narrow(self.free_mass(state));
        let inertia = if self.is_proximal {
            loose * self.leak()
        } else {
            R::default()
        };
        let leak = if self.data.turns(state) || self.is_proximal {
            R::default()
        } else {
            (loose - firm) * self.leak()
        };
        lines.push(3 * state, loose + leak);
        lines.push(3 * state + 1, -free);
        lines.push(3 * state + 2, firm + inertia - free);
        for (entry, &to) in live
            .moves
            .range(state)
            .zip(live.moves.row(state))
            .filter(|_| self.data.has_limits())
        {
            if let [_, Some(share)] =
                self.split(entry, loose * R::narrow(self.rows.probabilities[entry]))
            {
                lines.push(3 * to as usize, -share);
                self.add_charge(entry, share, sums);
            }
        }
        if live.takes_time(state) {
            lines.push(level, loose);
        }
    }

    fn balance_line(
        &self,
        state: usize,
        reversed: &[R],
        lines: &mut Lines<R>,
        sums: &mut Accumulator<R>,
    ) {
        let live = self.data.live;
        let mut own = self.leak();
        if self.pins.binary_search(&(state as u32)).is_ok() {
            own = own + 1.0.into();
        }
        lines.push(
            3 * state + 2,
            self.outflow_share(state).unwrap_or(1.0.into()),
        );
        if !self.data.turns(state) && !self.is_proximal {
            lines.push(3 * state + 1, -self.leak());
        }
        for (at, &from) in live.sources.range(state).zip(live.sources.row(state)) {
            let (share, from, entry) = (reversed[at], from as usize, live.arriving[at] as usize);
            let [free, held] = self.split(entry, share);
            if let Some(share) = free {
                own = own + share;
                lines.push(3 * from + 1, share);
                self.add_charge(entry, share, sums);
            }
            if let Some(share) = held.filter(|_| !self.data.is_hard(from)) {
                lines.push(3 * from + 2, -share);
            }
        }
        lines.push(3 * state, -own);
    }

    fn border_lines(&self, lines: &mut Lines<R>, sums: &mut Accumulator<R>) {
        let (data, point, live) = (self.data, self.point, self.data.live);
        let (border, one) = (self.border(), R::from(1.0));
        let mut mass_of = vec![0; live.parts.len()];
        for (place, (part, _)) in point.each_rival().enumerate() {
            mass_of[part] = border + 2 + data.means.len() + 2 * place;
        }
        let timed = |part: usize| {
            live.parts[part]
                .states
                .clone()
                .filter(|&state| live.takes_time(state))
        };
        if data.has_rest {
            let total = &self.misses.total;
            let with_targets = (0..live.parts.len()).filter(|&part| live.parts[part].has_target);
            for state in with_targets
                .flat_map(timed)
                .filter(|&state| !data.is_hard(state))
            {
                lines.push(3 * state + 2, total.response(point.law[state], one));
            }
            point
                .each_rival()
                .for_each(|(part, _)| lines.push(mass_of[part], total.response(1.0.into(), one)));
            // h moves a firm weight little, and must not be held back by more than that.
            let give = |state: usize| wide(point.law[state]) * wide(data.softness[state][1]);
            let give = (0..live.count()).map(give).sum::<Wide>().to_f64().min(1.0);
            lines.push(border, -self.leak() * give.into());
        } else {
            lines.push(border, one);
            data.means
                .iter()
                .enumerate()
                .for_each(|(at, mean)| lines.push(border + 1 + at, mean.value));
        }
        lines.end_line();
        let mut pairs = self.pairs.iter();
        for mean in 0..data.means.len() {
            let cap = if data.means[mean].is_equality {
                None
            } else {
                pairs.next()
            };
            let [of_price, of_slack] = cap.map_or([R::default(), one], |cap| cap.slopes);
            sums.add(
                border + 1 + mean,
                (of_price + of_slack * self.leak()) * self.misses.typical_costs[mean],
            );
            if of_slack > R::default() {
                self.add_excess(mean, -of_slack, &mass_of, sums);
            }
            sums.end_line(lines);
        }
        for (((part, _), own), contest) in point.each_rival().zip(&self.misses.rivals).zip(pairs) {
            timed(part)
                .for_each(|state| lines.push(3 * state + 2, own.response(point.law[state], one)));
            lines.end_line();
            let [of_mass, of_shortfall] = contest.slopes;
            lines.push(mass_of[part], of_mass + of_shortfall * self.leak());
            lines.push(border, of_shortfall);
            lines.push(mass_of[part] - 1, -of_shortfall);
            lines.end_line();
        }
    }

    /// Adds `factor` times the change in one mean's excess.
    fn add_excess(&self, mean: usize, factor: R, mass_of: &[usize], sums: &mut Accumulator<R>) {
        let (data, point, live) = (self.data, self.point, self.data.live);
        let (cap, excess): (_, &Excess<R>) = (&data.means[mean], &self.misses.means[mean]);
        let mut add = |from: usize, entry: Option<usize>, flow, cost| {
            let part = live.part_of[from] as usize;
            let Some(standing) = point.standing(live, part) else {
                return;
            };
            let response = factor * excess.response(flow, cost);
            if !live.parts[part].has_target {
                sums.add(mass_of[part], response);
            }
            let response = response * standing.mass;
            let [free, held] =
                entry.map_or([None, Some(response)], |entry| self.split(entry, response));
            if let Some((entry, response)) = entry.zip(free) {
                sums.add(3 * live.moves.indices()[entry] as usize, response);
                sums.add(3 * from + 1, -response);
                self.add_charge(entry, -response, sums);
            }
            if let Some(response) = held.filter(|_| !data.is_hard(from)) {
                sums.add(3 * from + 2, response);
            }
        };
        for &(from, entry, cost) in &cap.terms {
            let (from, entry) = (from as usize, entry as usize);
            add(
                from,
                Some(entry),
                point.law[from] * self.rows.probabilities[entry],
                cost,
            );
        }
        if cap.value != R::default() {
            (0..live.count())
                .filter(|&state| live.takes_time(state))
                .for_each(|state| add(state, None, point.law[state], -cap.value));
        }
    }
}
