//! Bounds and means, which concern P as the user sees it, as limits on the frame's entries.

use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_model::words::figure;
use maxchain_model::{Bound, Constraints, Cost, Error, Mean, MeanCost, Number, Problem, Relation};
use maxchain_numerics::{CompensatedSum, Pattern, compensated_sum};

use super::frame::Frame;
use super::weights::binary;

/// What the hypotheses fix is derived in floating point, and may miss a limit by this much of it.
const ROUNDING: f64 = 1e-12;

pub(super) struct Limits<'a> {
    pub problem: &'a Problem,
    pub frame: &'a Frame,
}

impl Limits<'_> {
    /// Adds the floor and the bounds to the known entries, which are the only bounds so far.
    pub fn add_bounds(&self, constraints: &mut Constraints) -> Result<(), Error> {
        let (facts, moves) = (self.problem.facts(), &*constraints.moves);
        let (zero, one, scale) = (Number::from(0), Number::from(1), self.scale());
        let floor = facts.floor.as_ref().unwrap_or(&zero);
        let in_frame = |limit: &Number| match &scale {
            Some(scale) => Number::from((limit.to_ratio() / scale).min(RBig::ONE)),
            None => limit.clone(),
        };
        let known = std::mem::take(&mut constraints.bounds);
        let known_value = |entry: usize| {
            let at = known.binary_search_by_key(&(entry as u32), |bound| bound.entry);
            at.ok().map(|at| known[at].least.to_f64())
        };
        let mut given = Vec::new();
        for &((from, to), [ref least, ref greatest]) in facts.bounds.iter() {
            let entry = self.entry(moves, from, to);
            if let Some(entry) = entry.filter(|&entry| known_value(entry).is_none()) {
                let least = if floor > least { floor } else { least };
                self.require(
                    least <= greatest,
                    from,
                    to,
                    "at most",
                    greatest.to_f64(),
                    least,
                )?;
                self.require_room(from, to, least)?;
                let (entry, least, greatest) = (entry as u32, in_frame(least), in_frame(greatest));
                given.push(Bound {
                    entry,
                    least,
                    greatest,
                });
            } else {
                let fixed = entry.and_then(known_value);
                self.require_within(
                    from,
                    to,
                    fixed.unwrap_or_else(|| self.fixed(from, to)),
                    least,
                    greatest,
                )?;
            }
        }
        if floor.sign().is_ne() {
            self.check_floor(moves, floor, known_value)?;
        }
        let mut listed = known.into_iter().chain(given).collect::<Vec<_>>();
        listed.sort_by_key(|bound| bound.entry);
        if floor.sign().is_eq() {
            constraints.bounds = listed;
            return Ok(());
        }
        let (mut listed, least) = (listed.into_iter().peekable(), in_frame(floor));
        let bound = |entry: u32| {
            let (least, greatest) = (least.clone(), one.clone());
            listed
                .next_if(|bound| bound.entry == entry)
                .unwrap_or(Bound {
                    entry,
                    least,
                    greatest,
                })
        };
        constraints.bounds = (0..moves.len() as u32).map(bound).collect();
        Ok(())
    }

    /// The floor also holds for the unknown entries of a table that the frame has already settled.
    fn check_floor(
        &self,
        moves: &Pattern,
        floor: &Number,
        known_value: impl Fn(usize) -> Option<f64>,
    ) -> Result<(), Error> {
        let Some(table) = self.problem.table() else {
            return Ok(());
        };
        // An open block is the same in every row.
        let first = table.hidden().first().into_iter();
        let open = first.flat_map(|&from| (0..table.states() as u32).map(move |to| (from, to)));
        let open = open.filter(|&(from, to)| table.is_unknown(from as usize, to as usize));
        table
            .listed_unknown()
            .pairs()
            .chain(open)
            .try_for_each(
                |(from, to)| match self.entry(moves, from, to).map(&known_value) {
                    Some(None) => self.require_room(from, to, floor),
                    Some(Some(known)) => self.require_within(from, to, known, floor, &1.into()),
                    None => self.require_within(from, to, self.fixed(from, to), floor, &1.into()),
                },
            )
    }

    /// Adds the means, and returns the offset and the factor that take each back to the user's.
    pub fn add_means(&self, constraints: &mut Constraints) -> Result<Vec<[f64; 2]>, Error> {
        let factor = self.scale().map_or(RBig::ONE, |scale| scale.sqr());
        let mut units = Vec::new();
        for mean in &self.problem.facts().means {
            let (costs, offset) = self.split(&constraints.moves, &mean.cost);
            let value = match (costs.is_empty(), self.frame.fixed_part()) {
                (true, _) => check_constant(mean, offset)?,
                (false, None) => mean.value.clone(),
                _ => ((mean.value.to_ratio() - binary(offset).to_ratio()) / &factor).into(),
            };
            units.push([offset, factor.to_f64().value()]);
            constraints.means.push(Mean {
                costs: Arc::new(costs),
                relation: mean.relation,
                value,
            });
        }
        Ok(units)
    }

    /// A cost on the frame's entries, and the part of its mean that the hypotheses fix.
    fn split(&self, moves: &Pattern, cost: &Cost) -> (Vec<(u32, Number)>, f64) {
        let (mut costs, mut offset) = (Vec::new(), CompensatedSum::default());
        match cost {
            Cost::ByState(listed) => {
                for (state, cost) in listed.iter() {
                    match (self.weight(*state), self.frame.place(*state)) {
                        (Some(weight), _) => offset.add(weight * cost.to_f64()),
                        (None, place) => {
                            let row = place.into_iter().flat_map(|place| moves.range(place));
                            costs.extend(row.map(|entry| (entry as u32, cost.clone())));
                        }
                    }
                }
            }
            Cost::ByMove(listed) => {
                let visible = self
                    .frame
                    .fixed_part()
                    .into_iter()
                    .flat_map(|part| &part.1.weights);
                let stay = compensated_sum(visible.copied());
                for row in listed.chunk_by(|a, b| a.0.0 == b.0.0) {
                    let (from, mut fixed) = (row[0].0.0, 0.0);
                    for ((_, to), cost) in row {
                        match self.entry(moves, from, *to) {
                            Some(entry) => costs.push((entry as u32, cost.clone())),
                            None => fixed += self.fixed(from, *to) * cost.to_f64(),
                        }
                    }
                    match (self.weight(from), self.frame.place(from)) {
                        (Some(weight), _) => offset.add(weight * fixed),
                        // The exits of a hidden state are one move, to the lump.
                        (None, Some(place)) if fixed != 0.0 => {
                            let lump = self
                                .frame
                                .fixed_part()
                                .map_or(0, |part| part.0.hidden().len());
                            let exit = moves
                                .find(place, lump)
                                .map(|exit| (exit as u32, binary(fixed / stay)));
                            costs.extend(exit);
                        }
                        _ => {}
                    }
                }
            }
        }
        costs.retain(|cost| cost.1.sign().is_ne());
        (costs, offset.value())
    }

    fn entry(&self, moves: &Pattern, from: u32, to: u32) -> Option<usize> {
        moves.find(self.frame.place(from)?, self.frame.place(to)?)
    }

    /// P of a move that the frame leaves out.
    fn fixed(&self, from: u32, to: u32) -> f64 {
        match self.frame.fixed_part() {
            Some((table, _)) if self.frame.place(from).is_none() => {
                table.known().get(from as usize, to as usize)
            }
            Some(_) if self.frame.place(to).is_none() => self.weight(to).unwrap_or(0.0),
            _ => 0.0,
        }
    }

    /// π of a state, if the hypotheses fix it.
    fn weight(&self, state: u32) -> Option<f64> {
        if let Frame::Labyrinth(reduction, _) = self.frame {
            return Some(reduction.stationary()[state as usize]);
        }
        let (table, visible) = self.frame.fixed_part()?;
        Some(visible.weights[table.visible().binary_search(&state).ok()?])
    }

    /// γ, where the frame's entries are divided by it. If it is a simple fraction but for rounding,
    /// it is that fraction, so that a limit at the very edge stays there.
    fn scale(&self) -> Option<RBig> {
        let gamma = Some(self.frame.scale()).filter(|&gamma| gamma != 1.0)?;
        let [below, above] =
            [-8.0, 8.0].map(|ulps| binary(gamma * (1.0 + ulps * f64::EPSILON)).to_ratio());
        let simple = RBig::simplest_in(below, above);
        Some(if *simple.denominator() < 1_000_000u32.into() {
            simple
        } else {
            binary(gamma).to_ratio()
        })
    }

    fn require_room(&self, from: u32, to: u32, least: &Number) -> Result<(), Error> {
        let most = self.frame.scale();
        self.require(
            least.to_f64() <= most * (1.0 + ROUNDING),
            from,
            to,
            "at most",
            most,
            least,
        )
    }

    fn require_within(
        &self,
        from: u32,
        to: u32,
        fixed: f64,
        least: &Number,
        greatest: &Number,
    ) -> Result<(), Error> {
        self.require(
            least.to_f64() <= fixed * (1.0 + ROUNDING),
            from,
            to,
            "fixed at",
            fixed,
            least,
        )?;
        self.require(
            fixed <= greatest.to_f64() * (1.0 + ROUNDING),
            from,
            to,
            "fixed at",
            fixed,
            greatest,
        )
    }

    fn require(
        &self,
        holds: bool,
        from: u32,
        to: u32,
        is: &str,
        value: f64,
        limit: &Number,
    ) -> Result<(), Error> {
        if holds {
            return Ok(());
        }
        let ([from, to], limit) = (self.problem.ends(from, to), limit.to_f64());
        let side = if limit < value { "at most" } else { "at least" };
        Err(Error::Contradiction(format!(
            "The move from {from:?} to {to:?} is {is} {}, but is to be {side} {}.",
            figure(value),
            figure(limit)
        )))
    }
}

/// A mean that no choice changes either holds, and says nothing, or cannot hold.
fn check_constant(mean: &MeanCost, constant: f64) -> Result<Number, Error> {
    let (excess, slack) = (constant - mean.value.to_f64(), ROUNDING * constant.abs());
    let holds = match mean.relation {
        Relation::AtMost => excess <= slack,
        Relation::Equal => excess.abs() <= slack,
        Relation::AtLeast => excess >= -slack,
    };
    holds.then(|| 0.into()).ok_or_else(|| {
        let (name, constant) = (&mean.name, figure(constant));
        Error::Contradiction(format!(
            "The mean of {name} is {constant} in every completion."
        ))
    })
}
