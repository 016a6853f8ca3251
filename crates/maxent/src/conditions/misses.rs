//! By how much a point misses each condition.

use maxchain_numerics::{Real, Wide, sum_over};

use super::{Data, Live, Point, Rows, discount, greatest, tie_breaker, wide};

/// With more sources than this, a plain sum of their flows loses digits.
const HUB: usize = 200;

/// Each miss is 0 at the optimum, and at a dormant state.
pub(crate) struct Misses<R: Real> {
    /// The Bellman residual of each state: (1 − t)(G − h) − t log(π/w).
    pub gain: Vec<R>,
    /// log(inflow/π) at each state.
    pub balance: Vec<R>,
    pub inflow: Vec<R::Scale>,
    /// Whether sums of flows are compared by their difference, not by their ratio. A step then cannot
    /// mistake second-order terms for flow across a light cut, but shrinks a flow by only e.
    pub is_conservative: bool,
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

/// The condition that two numbers are not negative and that one of them is 0, to first order.
#[derive(Clone, Copy)]
pub(crate) struct Complementary<R> {
    pub miss: R,
    /// The derivative of the miss in each number.
    pub slopes: [R; 2],
}

impl<R: Real> Complementary<R> {
    /// The lesser of the two, in the smooth form of Chen and Harker (1993): the miss is 0 exactly when
    /// both are positive and their product is the `smoothing`.
    fn new(a: R, b: R, smoothing: Wide) -> Self {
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
    pub fn of(
        data: &Data<R>,
        point: &Point<R>,
        rows: &Rows<R>,
        gains: &[R],
        is_conservative: bool,
    ) -> Self {
        let (live, law) = (data.live, &point.law);
        let standing = |state: usize| point.standing(live, live.part_of[state] as usize);
        let inflow = inflow(live, law, rows);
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
            is_conservative,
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
        let is_conservative = self.is_conservative;
        let are_masses_open = point.each_rival().count()
            + usize::from(live.parts.iter().any(|part| part.has_target))
            > 1;
        let excess = |sums, size| {
            if are_masses_open || is_conservative {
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

    /// The pairs of numbers of which one must be 0: each cap's price and slack, and then each
    /// rival's mass and shortfall in gain.
    pub fn pairs(&self, data: &Data<R>, point: &Point<R>) -> Vec<[R; 2]> {
        let caps = (0..data.means.len()).filter(|&mean| !data.means[mean].is_equality);
        let caps = caps.map(|mean| {
            [
                point.multipliers[mean] * self.typical_costs[mean],
                -self.means[mean].value,
            ]
        });
        let rivals = point
            .each_rival()
            .map(|(_, rival)| [rival.mass, point.gain_to_beat(data) - rival.gain]);
        caps.chain(rivals).collect()
    }

    /// The [pairs](Self::pairs) as they must be at the optimum.
    pub fn complementary(&self, data: &Data<R>, point: &Point<R>) -> Vec<Complementary<R>> {
        self.pairs(data, point)
            .into_iter()
            .map(|[a, b]| Complementary::new(a, b, tie_breaker::<R>()))
            .collect()
    }

    /// The misses of the equations that belong to no state, in the Jacobian's order.
    pub fn border(&self, data: &Data<R>, pairs: &[Complementary<R>]) -> Vec<R> {
        let (mut border, mut pairs) = (vec![self.total.value], pairs.iter().map(|pair| pair.miss));
        for (mean, excess) in data.means.iter().zip(&self.means) {
            border.extend(if mean.is_equality {
                Some(-excess.value)
            } else {
                pairs.next()
            });
        }
        border.extend(
            self.rivals
                .iter()
                .zip(pairs)
                .flat_map(|(own, contest)| [own.value, contest]),
        );
        border
    }

    /// The greatest miss.
    pub fn worst(&self, data: &Data<R>, point: &Point<R>) -> Wide {
        let border = self.border(data, &self.complementary(data, point));
        greatest(
            [&self.gain, &self.balance, &border]
                .into_iter()
                .flatten()
                .copied(),
        )
    }

    /// The root mean square of the states' misses, and of the others as much again.
    pub fn typical(&self, data: &Data<R>, point: &Point<R>) -> Wide {
        let balance = data.live.tabulate(|state| {
            self.balance[state] * discount(wide(point.law[state])).recip().into()
        });
        let mean_square = |misses: &[R]| {
            let squares: Wide = misses.iter().map(|&miss| wide(miss) * wide(miss)).sum();
            squares / Wide::from(misses.len().max(1) as f64)
        };
        let border = self.border(data, &self.complementary(data, point));
        f64::root(mean_square(&self.gain) + mean_square(&balance) + mean_square(&border))
    }
}

/// The flow into each state. Adding row by row keeps to the cache, and only a hub needs more care.
fn inflow<R: Real>(live: &Live, law: &[R::Scale], rows: &Rows<R>) -> Vec<R::Scale> {
    let blocks = live.moves.scatter_blocks().map(|states| {
        let mut sums = vec![R::Scale::default(); live.count()];
        for from in states {
            for (&to, &probability) in live
                .moves
                .row(from)
                .iter()
                .zip(&rows.probabilities[live.moves.range(from)])
            {
                sums[to as usize] = sums[to as usize] + law[from] * probability;
            }
        }
        sums
    });
    live.tabulate(|state| {
        let flow = |at: usize| {
            law[live.sources.indices()[at] as usize]
                * rows.probabilities[live.arriving[at] as usize]
        };
        match live.sources.range(state) {
            sources if sources.len() > HUB => sum_over(sources, &flow),
            _ => blocks.iter().map(|sums| sums[state]).sum(),
        }
    })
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
