//! Adding facts to a [`Problem`].

use dashu_int::IBig;
use dashu_int::ops::Gcd;
use maxchain_numerics::compensated_sum;
use maxchain_numerics::exact::Whole;

use crate::problem::two_kinds;
use crate::validate::{PRINT_ROUNDING, check_length, check_range, known_weights};
use crate::words::figure;
use crate::{
    ByMove, ByState, Cost, Error, IntoNumber, MeanCost, Number, Problem, Relation, Setting,
    Softness, Source, Visits, Weights,
};

impl Problem {
    /// Every state's stationary weight, up to scale.
    pub fn stationary(self, weights: Weights) -> Result<Self, Error> {
        let Some(graph) = self.graph() else {
            return Err(Error::Usage(format!(
                "{} needs a graph; a table takes {}",
                Setting::Stationary,
                Setting::KnownWeights
            )));
        };
        graph.check_square()?;
        check_length("weights", weights.len(), graph.states())?;
        self.visited(Visits::Every(weights))
    }

    /// The stationary probabilities of some states, as (state, probability). They are taken as they
    /// are, not up to scale.
    pub fn known_weights(
        mut self,
        weights: impl IntoIterator<Item = (u32, impl IntoNumber)>,
    ) -> Result<Self, Error> {
        let mut all = match &self.facts.visits {
            Visits::Free => Vec::new(),
            Visits::Known(known) => known.to_vec(),
            other => return Err(two_kinds(other.setting(), Setting::KnownWeights)),
        };
        for (state, weight) in weights {
            all.push((state, weight.into_number()?));
        }
        let known = known_weights(self.labels(), all)?;
        if let Source::Table(table, _) = &mut self.source {
            table.weights = known.clone();
        }
        if !known.is_empty() {
            self.facts.visits = Visits::Known(known);
        }
        Ok(self)
    }

    /// Visits counted at some states, as (state, count), in any one unit.
    pub fn counts(
        self,
        counts: impl IntoIterator<Item = (u32, impl IntoNumber)>,
    ) -> Result<Self, Error> {
        let states = self.by_state(counts)?;
        check_counts(states.iter().map(|count| &count.1))?;
        let moves = match &self.facts.visits {
            Visits::Counts { moves, .. } => moves.clone(),
            _ => ByMove::default(),
        };
        self.visited(Visits::Counts { states, moves })
    }

    /// Traffic counted on some moves, as (from, to, count), in the unit of the other counts.
    pub fn link_counts(
        self,
        counts: impl IntoIterator<Item = (u32, u32, impl IntoNumber)>,
    ) -> Result<Self, Error> {
        let moves = self.by_move(counts, written)?;
        check_counts(moves.iter().map(|count| &count.1))?;
        let states = match &self.facts.visits {
            Visits::Counts { states, .. } => states.clone(),
            _ => ByState::default(),
        };
        self.visited(Visits::Counts { states, moves })
    }

    /// The flow out of each row and into each column, in place of stationarity. The `arrivals` are
    /// scaled to the total of the `departures`.
    pub fn margins(
        self,
        departures: impl IntoIterator<Item: IntoNumber>,
        arrivals: impl IntoIterator<Item: IntoNumber>,
    ) -> Result<Self, Error> {
        fn read(side: impl Iterator<Item: IntoNumber>) -> Result<(Weights, f64), Error> {
            let numbers: Vec<_> = side
                .map(IntoNumber::into_number)
                .collect::<Result<_, _>>()?;
            check_counts(numbers.iter())?;
            let total = compensated_sum(numbers.iter().map(Number::to_f64));
            Ok((
                Weights::from_numbers(&numbers)?,
                total.into_number()?.to_f64(),
            ))
        }
        if self.graph().is_none() {
            return Err(Error::Usage(format!(
                "{} needs a graph or a table of priors, not a table with unknown entries",
                Setting::Departures
            )));
        }
        let (departures, total) = read(departures.into_iter())?;
        let (arrivals, arrived) = read(arrivals.into_iter())?;
        check_length("departures", departures.len(), self.labels().len())?;
        check_length("arrivals", arrivals.len(), self.destinations().len())?;
        if (arrived / total - 1.0).abs() > PRINT_ROUNDING {
            let (arrived, total) = (figure(arrived), figure(total));
            log::warn!("the arrivals sum to {arrived}, and were scaled to the departures' {total}");
        }
        let common = IBig::from(departures.total().gcd(arrivals.total()));
        let scaled = |own: &Weights, other: &Weights| match other.total() / &common {
            factor if factor.is_one() => Ok(own.clone()),
            factor => Weights::from_integers(IBig::store(own.exact().times(&factor))),
        };
        self.visited(Visits::Margins {
            departures: scaled(&departures, &arrivals)?,
            arrivals: scaled(&arrivals, &departures)?,
            total,
        })
    }

    /// Makes the weights, counts or arrivals wanted, at a `strength` above 0, instead of required.
    pub fn soft(mut self, strength: f64) -> Result<Self, Error> {
        if !(strength > 0.0 && strength.is_finite()) {
            return Err(Error::BadStrength(strength));
        }
        self.facts.softness = Softness::Strength(strength);
        Ok(self)
    }

    /// As [`soft`](Self::soft), at the strength that best predicts values held out.
    #[must_use]
    pub fn soft_auto(mut self) -> Self {
        self.facts.softness = Softness::Auto;
        self
    }

    /// Limits on some entries of P, as (from, to, least, greatest). 0 and 1 are no limits.
    pub fn bounds<N: IntoNumber>(
        mut self,
        bounds: impl IntoIterator<Item = (u32, u32, N, N)>,
    ) -> Result<Self, Error> {
        let pairs = bounds
            .into_iter()
            .map(|(from, to, a, b)| (from, to, [a, b]));
        let bounds = self.by_move(pairs, |[a, b]| Ok([written(a)?, written(b)?]))?;
        let is_sound = |[a, b]: &[Number; 2]| a.sign().is_ge() && a <= b && *b <= Number::from(1);
        if let Some(((from, to), limits)) = bounds.iter().find(|bound| !is_sound(&bound.1)) {
            let [from, to] = self.ends(*from, *to);
            let [least, greatest] = limits.each_ref().map(Number::to_f64);
            return Err(Error::Usage(format!(
                "the move from {from:?} to {to:?} is to lie between {least} and {greatest}, but bounds are probabilities, the least first"
            )));
        }
        self.facts.bounds = bounds;
        Ok(self)
    }

    /// The least probability of each move of a graph, or each unknown entry of a table.
    pub fn floor(mut self, least: impl IntoNumber) -> Result<Self, Error> {
        let least = written(least)?;
        if least.sign().is_lt() || least > Number::from(1) {
            let message = format!("{} must lie between 0 and 1", Setting::Floor);
            return Err(Error::Usage(message));
        }
        self.facts.floor = least.sign().is_gt().then_some(least);
        Ok(self)
    }

    /// Names a cost of some moves, as (from, to, cost), for a [`mean`](Self::mean) to limit.
    pub fn move_costs(
        self,
        name: &str,
        costs: impl IntoIterator<Item = (u32, u32, impl IntoNumber)>,
    ) -> Result<Self, Error> {
        let cost = Cost::ByMove(self.by_move(costs, written)?);
        self.cost(name, cost)
    }

    /// Names a cost that is paid on leaving some states, as (state, cost). With costs of 1 its mean
    /// is those states' share of the visits.
    pub fn state_costs(
        self,
        name: &str,
        costs: impl IntoIterator<Item = (u32, impl IntoNumber)>,
    ) -> Result<Self, Error> {
        let cost = Cost::ByState(self.by_state(costs)?);
        self.cost(name, cost)
    }

    /// Limits the mean, over the chain's steps, of the cost that was given this `name`.
    pub fn mean(
        mut self,
        name: &str,
        relation: Relation,
        value: impl IntoNumber,
    ) -> Result<Self, Error> {
        let Some((name, cost)) = self.costs.iter().find(|cost| cost.0 == name).cloned() else {
            let names: Vec<_> = self.costs.iter().map(|cost| &cost.0).collect();
            return Err(Error::Usage(match names[..] {
                [] => format!("the mean of {name:?} needs {}", Setting::Costs),
                _ => format!("no cost is named {name:?}; there are {names:?}"),
            }));
        };
        self.facts.means.push(MeanCost {
            name,
            cost,
            relation,
            value: written(value)?,
        });
        Ok(self)
    }

    /// Asks for detailed balance: each move is made as often as its reverse.
    #[must_use]
    pub fn reversible(mut self) -> Self {
        self.facts.reversible = true;
        self
    }

    fn visited(mut self, visits: Visits) -> Result<Self, Error> {
        let known = &self.facts.visits;
        if !matches!(known, Visits::Free)
            && std::mem::discriminant(known) != std::mem::discriminant(&visits)
        {
            return Err(two_kinds(known.setting(), visits.setting()));
        }
        self.facts.visits = visits;
        Ok(self)
    }

    fn cost(mut self, name: &str, cost: Cost) -> Result<Self, Error> {
        if self.costs.iter().any(|cost| cost.0 == name) {
            return Err(Error::Usage(format!("two costs are named {name:?}")));
        }
        self.costs.push((name.into(), cost));
        Ok(self)
    }

    fn by_state(
        &self,
        values: impl IntoIterator<Item = (u32, impl IntoNumber)>,
    ) -> Result<ByState, Error> {
        let read = |(state, value)| Ok((state, written(value)?));
        let mut all: Vec<_> = values.into_iter().map(read).collect::<Result<_, Error>>()?;
        let places = all.iter().map(|value| (value.0, 0));
        check_range("a list by state", (self.labels().len(), 1), places)?;
        match sort_for_repeat(&mut all) {
            None => Ok(all.into()),
            Some(state) => Err(Error::Usage(format!(
                "the state {:?} is given twice",
                self.labels().get(state as usize)
            ))),
        }
    }

    fn by_move<A, B>(
        &self,
        values: impl IntoIterator<Item = (u32, u32, A)>,
        read: impl Fn(A) -> Result<B, Error>,
    ) -> Result<ByMove<B>, Error> {
        let read = |(from, to, value)| Ok(((from, to), read(value)?));
        let mut all: Vec<_> = values.into_iter().map(read).collect::<Result<_, Error>>()?;
        let shape = (self.labels().len(), self.destinations().len());
        let mut places = all.iter().map(|value| value.0);
        check_range("a list by move", shape, places.clone())?;
        if let Some((from, to)) = places.find(|&(from, to)| !self.allows(from, to)) {
            let [from, to] = self.ends(from, to);
            return Err(Error::NotAllowed { from, to });
        }
        match sort_for_repeat(&mut all).map(|(from, to)| self.ends(from, to)) {
            None => Ok(all.into()),
            Some([from, to]) => Err(Error::RepeatedEntry { from, to }),
        }
    }

    /// The labels of a move's two ends.
    pub fn ends(&self, from: u32, to: u32) -> [String; 2] {
        [(self.labels(), from), (self.destinations(), to)]
            .map(|(labels, state)| labels.get(state as usize).into_owned())
    }
}

/// Ten floors of 0.1 are meant to fit in a row, and counts of 0.1 and 0.2 to make 0.3.
fn written(value: impl IntoNumber) -> Result<Number, Error> {
    value.into_number().map(Number::as_printed)
}

/// Sorts by key, and returns a key that occurs twice.
fn sort_for_repeat<K: Ord + Copy, T>(values: &mut [(K, T)]) -> Option<K> {
    values.sort_by_key(|value| value.0);
    let pair = values.windows(2).find(|pair| pair[0].0 == pair[1].0)?;
    Some(pair[0].0)
}

fn check_counts<'a>(mut counts: impl Iterator<Item = &'a Number>) -> Result<(), Error> {
    match counts.find(|count| count.sign().is_lt()) {
        None => Ok(()),
        Some(count) => Err(Error::Usage(format!(
            "a count is {}, but counts are not negative",
            count.to_f64()
        ))),
    }
}
