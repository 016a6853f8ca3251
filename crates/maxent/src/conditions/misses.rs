//! By how much a point misses each condition.

use maxchain_numerics::{Real, Wide, sum_over};

use super::{Data, Point, Rows, greatest, tie_breaker, wide};

/// Each miss is 0 at the optimum, and at a dormant state.
pub(crate) struct Misses<R: Real> {
    /// The Bellman residual of each state: (1 − t)(G − h) − t log(π/w).
    pub gain: Vec<R>,
    /// log(inflow/π) at each state.
    pub balance: Vec<R>,
    pub inflow: Vec<R::Scale>,
    /// The free weight against the rest, or whatever else fixes h.
    pub total: Excess<R>,
    pub means: Vec<Excess<R>>,
    /// The size of each mean's costs where the flow is, which makes θ a pure number.
    pub typical_costs: Vec<R>,
    /// For each rival, its weight within itself against 1.
    pub rivals: Vec<Excess<R>>,
}

/// How far one sum of flows is above another.
#[derive(Clone, Copy)]
pub(crate) struct Excess<R: Real> {
    pub value: R,
    /// The derivative of the value in a term of the first sum, and minus that in one of the second.
    pub slopes: [R::Scale; 2],
}

impl<R: Real> Excess<R> {
    /// The logarithm of their ratio, which is linear in the logarithms of the flows.
    fn ratio([above, below]: [R::Scale; 2]) -> Self {
        let zero = R::Scale::default();
        if above > zero && below > zero {
            let slopes = [above, below].map(|sum| R::Scale::from(1.0) / sum);
            return Self {
                value: R::logarithm(above / below),
                slopes,
            };
        }
        Self::difference([above, below], above + below)
    }

    /// Their difference beside a `size`, which is linear in the rivals' masses.
    fn difference([above, below]: [R::Scale; 2], size: R::Scale) -> Self {
        let one = R::Scale::from(1.0);
        let slope = if size > R::Scale::default() {
            one / size
        } else {
            one
        };
        Self {
            value: R::narrow((above - below) * slope),
            slopes: [slope; 2],
        }
    }

    /// The derivative of the value in the logarithm of a term, which is negative in the second sum.
    #[inline]
    pub fn response(&self, term: R::Scale, coefficient: R) -> R {
        R::narrow(term * self.slopes[usize::from(coefficient < R::default())]) * coefficient
    }
}

/// Two numbers that are not negative, and of which one is 0, in the smooth form of Chen, Harker,
/// Kanzow and Smale: the `miss` is 0 exactly when both are positive and their product is the smoothing.
pub(crate) struct Complementary<R> {
    pub miss: R,
    /// The derivative of the miss in each number.
    pub slopes: [R; 2],
}

impl<R: Real> Complementary<R> {
    pub fn new(a: R, b: R, smoothing: Wide) -> Self {
        let (one, smoothing) = (R::from(1.0), R::Scale::from(smoothing));
        let half = ((a - b) * 0.5.into()).magnitude().widen();
        let root = R::root(half * half + smoothing);
        // What the smoothing takes from the lesser number, without a cancellation.
        let (less, share) = match smoothing > R::Scale::default() {
            true => (
                R::narrow(smoothing / (root + half)),
                R::narrow(smoothing / ((root + half) * (root + root))),
            ),
            false => Default::default(),
        };
        match a < b {
            true => Self {
                miss: a - less,
                slopes: [one - share, share],
            },
            false => Self {
                miss: b - less,
                slopes: [share, one - share],
            },
        }
    }
}

impl<R: Real> Misses<R> {
    /// Of a point with these `rows`, which have these `gains`.
    pub fn of(data: &Data<R>, point: &Point<R>, rows: &Rows<R>, gains: &[R]) -> Self {
        let (live, law) = (data.live, &point.law);
        let standing = |state: usize| point.standing(live, live.part_of[state] as usize);
        let inflow = live.tabulate(|state| {
            let flow = |at: usize| {
                law[live.sources.indices()[at] as usize]
                    * rows.probabilities[live.arriving[at] as usize]
            };
            sum_over(live.sources.range(state), &flow)
        });
        let balance =
            |state: usize| standing(state).map(|_| R::logarithm(inflow[state] / law[state]));
        let gain = |state: usize| {
            let ([firm, loose], part) = (data.softness[state], standing(state)?);
            let surplus = if live.takes_time(state) {
                gains[state] - part.gain
            } else {
                gains[state]
            };
            Some(match firm > R::default() {
                true => loose * surplus - firm * R::logarithm(law[state] / data.targets[state]),
                false => surplus,
            })
        };
        let mut misses = Self {
            gain: live.tabulate(|state| gain(state).unwrap_or_default()),
            balance: live.tabulate(|state| balance(state).unwrap_or_default()),
            inflow,
            total: Excess::ratio([1.0.into(); 2]),
            means: Vec::new(),
            typical_costs: Vec::new(),
            rivals: Vec::new(),
        };
        misses.add_sums(data, point, rows);
        misses
    }

    fn add_sums(&mut self, data: &Data<R>, point: &Point<R>, rows: &Rows<R>) {
        let (live, zero, one) = (data.live, R::Scale::default(), R::Scale::from(1.0));
        let are_masses_open = point.each_rival().count()
            + usize::from(live.parts.iter().any(|part| part.has_target))
            > 1;
        let excess = |sums, size| {
            if are_masses_open {
                Excess::difference(sums, size)
            } else {
                Excess::ratio(sums)
            }
        };
        let weight = |states: std::ops::Range<usize>, counts: &dyn Fn(usize) -> bool| {
            sum_over(states, &|state| {
                if live.takes_time(state) && counts(state) {
                    point.law[state]
                } else {
                    zero
                }
            })
        };
        // The time as it is, and as if each rival had a mass of 1.
        let (mut free, mut time, mut full_time) = (zero, zero, zero);
        for (number, part) in live.parts.iter().enumerate() {
            let Some(standing) = point.standing(live, number) else {
                continue;
            };
            let (own, mass) = (
                weight(part.states.clone(), &|_| true),
                standing.mass.widen(),
            );
            (time, full_time) = (time + mass * own, full_time + own);
            if part.has_target {
                free = free + weight(part.states.clone(), &|state| !data.is_hard(state));
            } else {
                free = free + mass;
                self.rivals.push(Excess::ratio([own, one]));
            }
        }
        if data.has_rest {
            self.total = excess([free, one], if free > one { free } else { one });
        } else {
            let paid = data
                .means
                .iter()
                .zip(&point.multipliers)
                .map(|(mean, &theta)| theta * mean.value);
            self.total.value = point.gain + paid.sum();
        }
        for mean in &data.means {
            let sums: Sums<R> = sum_over(0..mean.terms.len(), &|at| {
                let (from, entry, cost) = mean.terms[at];
                let Some(standing) = point.standing(live, live.part_of[from as usize] as usize)
                else {
                    return Sums::default();
                };
                let flow = point.law[from as usize] * rows.probabilities[entry as usize];
                Sums::of(flow, standing.mass.widen(), cost)
            });
            let limit = Sums::of(
                full_time,
                if full_time > zero {
                    time / full_time
                } else {
                    zero
                },
                -mean.value,
            );
            let Sums([above, below, size, _]) = sums + limit;
            self.means.push(excess([above, below], size));
            let Sums([.., size, flow]) = sums;
            self.typical_costs.push(if size > zero {
                R::narrow(size / flow)
            } else {
                1.0.into()
            });
        }
    }

    /// A cap's multiplier against its slack; `None` for an equality.
    pub fn cap(
        &self,
        data: &Data<R>,
        point: &Point<R>,
        mean: usize,
        smoothing: Wide,
    ) -> Option<Complementary<R>> {
        let price = point.multipliers[mean] * self.typical_costs[mean];
        (!data.means[mean].is_equality)
            .then(|| Complementary::new(price, -self.means[mean].value, smoothing))
    }

    /// A rival's mass against its shortfall in gain. With no total to fill, a part that only ties
    /// is given no weight.
    pub fn contest(
        data: &Data<R>,
        point: &Point<R>,
        rival: super::Rival<R>,
        smoothing: Wide,
    ) -> Complementary<R> {
        let handicap = if data.has_rest {
            R::default()
        } else {
            R::narrow(R::root(tie_breaker::<R>().into()))
        };
        Complementary::new(rival.mass, point.gain - rival.gain + handicap, smoothing)
    }

    /// The misses of the equations that belong to no state, in the Jacobian's order.
    pub fn border(&self, data: &Data<R>, point: &Point<R>, smoothing: Wide) -> Vec<R> {
        let mut border = vec![self.total.value];
        for (mean, excess) in self.means.iter().enumerate() {
            border.push(
                self.cap(data, point, mean, smoothing)
                    .map_or(-excess.value, |cap| cap.miss),
            );
        }
        for ((_, rival), own) in point.each_rival().zip(&self.rivals) {
            border.extend([own.value, Self::contest(data, point, rival, smoothing).miss]);
        }
        border
    }

    /// The greatest miss.
    pub fn worst(&self, data: &Data<R>, point: &Point<R>) -> Wide {
        let border = self.border(data, point, tie_breaker::<R>());
        greatest(
            [&self.gain, &self.balance, &border]
                .into_iter()
                .flatten()
                .copied(),
        )
    }

    /// The root mean square of the states' misses, and of the others as much again.
    pub fn typical(&self, data: &Data<R>, point: &Point<R>) -> Wide {
        let mean_square = |misses: &[R]| {
            let squares: Wide = misses.iter().map(|&miss| wide(miss) * wide(miss)).sum();
            squares / Wide::from(misses.len().max(1) as f64)
        };
        let border = self.border(data, point, tie_breaker::<R>());
        f64::root(mean_square(&self.gain) + mean_square(&self.balance) + mean_square(&border))
    }
}

/// The positive and the negative costs of some flow; and, with every mass taken as 1, the sum of
/// both and the flow itself.
#[derive(Clone, Copy)]
struct Sums<R: Real>([R::Scale; 4]);

impl<R: Real> Sums<R> {
    fn of(flow: R::Scale, mass: R::Scale, cost: R) -> Self {
        let (size, zero) = (flow * cost.magnitude().widen(), R::Scale::default());
        Self(if cost < R::default() {
            [zero, mass * size, size, flow]
        } else {
            [mass * size, zero, size, flow]
        })
    }
}

impl<R: Real> Default for Sums<R> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<R: Real> std::ops::Add for Sums<R> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}
