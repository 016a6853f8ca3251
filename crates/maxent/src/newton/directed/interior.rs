//! Keeps the caps' prices and slacks, and the rivals' masses and shortfalls, above 0 while their
//! products fall together: a primal-dual interior-point method (Kojima, Megiddo and Mizuno, 1993).
//! Unlike a guess at which of them are 0, it does not depend on their scales, and cannot cycle.

use maxchain_numerics::{Real, Wide};

use crate::bellman::Iterate;
use crate::conditions::{Change, Complementary, Data, Point, tie_breaker, wide};

#[derive(Default)]
pub(super) struct Interior<R> {
    /// What the second number of each pair is taken to be. The two meet as full steps are taken.
    slacks: Vec<R>,
    /// The product that the present step aims at.
    aim: R,
    /// The share of the way to 0 that it must leave.
    margin: f64,
}

impl<R: Real> Interior<R> {
    /// Moves the first number of each pair at least `depth` inside, and returns the point too.
    pub fn enter(data: &Data<R>, now: &Iterate<R>, depth: Wide) -> (Self, Point<R>) {
        let (mut point, depth) = (now.point.clone(), R::narrow(depth.into()));
        let inside = |value: R| if value > depth { value } else { depth };
        let pairs = now.misses.pairs(data, &point);
        let mut slacks: Vec<R> = pairs.iter().map(|pair| inside(pair[1])).collect();
        for (mean, theta) in point
            .multipliers
            .iter_mut()
            .enumerate()
            .filter(|theta| !data.means[theta.0].is_equality)
        {
            *theta =
                inside(*theta * now.misses.typical_costs[mean]) / now.misses.typical_costs[mean];
        }
        point
            .rivals
            .iter_mut()
            .flatten()
            .for_each(|rival| rival.mass = inside(rival.mass));
        // A part that has no other to compete with falls short of nothing.
        if let (Some(slack), 1) = (slacks.last_mut(), now.misses.rivals.len())
            && data.has_rest
            && !data.live.parts.iter().any(|part| part.has_target)
        {
            *slack = R::default();
        }
        (
            Self {
                slacks,
                aim: R::default(),
                margin: 0.0,
            },
            point,
        )
    }

    /// Whether any pair is still to be decided.
    pub fn has_pairs(&self) -> bool {
        self.slacks.iter().any(|&slack| slack > R::default())
    }

    /// The conditions for a step that brings the products down by `factor`.
    pub fn conditions(
        &mut self,
        data: &Data<R>,
        now: &Iterate<R>,
        factor: Wide,
    ) -> Vec<Complementary<R>> {
        let pairs = now.misses.pairs(data, &now.point);
        let open = || {
            pairs
                .iter()
                .zip(&self.slacks)
                .filter(|pair| *pair.1 > R::default())
        };
        let mean = open()
            .map(|(pair, &slack)| wide(pair[0] * slack))
            .sum::<Wide>()
            / (open().count().max(1) as f64).into();
        let (lowered, least) = (mean * factor, tie_breaker::<R>());
        self.aim = R::narrow(if lowered > least { lowered } else { least }.into());
        self.margin = (0.1 * factor.to_f64()).max(1e-13);
        let condition = |(&[first, second], &slack): (&[R; 2], &R)| {
            let (sum, aim) = (
                first + slack,
                if slack > R::default() {
                    self.aim
                } else {
                    R::narrow(least.into())
                },
            );
            Complementary {
                miss: (first * second - aim) / sum,
                slopes: [slack / sum, first / sum],
            }
        };
        pairs.iter().zip(&self.slacks).map(condition).collect()
    }

    /// Each pair's relative changes under a full step.
    fn changes<'a>(
        &'a self,
        data: &'a Data<R>,
        now: &'a Iterate<R>,
        change: &'a Change<R>,
    ) -> impl Iterator<Item = [R; 2]> + 'a {
        let caps = (0..data.means.len()).filter(|&mean| !data.means[mean].is_equality);
        let caps = caps.map(|mean| change.multipliers()[mean] / now.point.multipliers[mean]);
        let rivals = change
            .rivals()
            .zip(now.point.each_rival())
            .map(|(change, (_, rival))| change.mass / rival.mass);
        let firsts = caps.chain(rivals).zip(now.misses.pairs(data, &now.point));
        firsts
            .zip(&self.slacks)
            .map(|((rise, [first, _]), &slack)| match slack > R::default() {
                true => [rise, self.aim / (first * slack) - 1.0.into() - rise],
                false => [rise, R::default()],
            })
    }

    /// The most of a step that stays inside. Unless the slacks `must_follow`, they do not hold it back.
    pub fn reach(
        &self,
        data: &Data<R>,
        now: &Iterate<R>,
        change: &Change<R>,
        must_follow: bool,
    ) -> f64 {
        let fall = self
            .changes(data, now, change)
            .flat_map(|rises| rises.into_iter().take(1 + usize::from(must_follow)))
            .map(|rise| -rise.rounded())
            .fold(0.0, f64::max);
        ((1.0 - self.margin) / fall).min(1.0)
    }

    /// Follows a step of this `length`, from where the iterate was `before`.
    pub fn advance(&mut self, data: &Data<R>, before: &Iterate<R>, change: &Change<R>, length: R) {
        let rises: Vec<[R; 2]> = self.changes(data, before, change).collect();
        for (slack, rises) in self.slacks.iter_mut().zip(rises) {
            let [first, second] = rises.map(|rise| R::from(1.0) + length * rise);
            // A slack that would pass 0 stops short of it.
            let kept = R::from(self.margin)
                / if first > 1.0.into() {
                    first
                } else {
                    1.0.into()
                };
            *slack = *slack * if second > kept { second } else { kept };
        }
    }
}
