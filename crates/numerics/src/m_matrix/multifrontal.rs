//! The numeric half of a multifrontal elimination.
//!
//! It finds M = (D − L)·(I − U). A pivot's row of U holds the chances of its next move, its column
//! of L the rates into it, and its entry of D lies on the diagonal of the rates in.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::Pivots;
use super::dense::{Scalar, Strip, add_multiple, add_products, are_in_range};
use super::fronts::{Front, Fronts};
use crate::{Control, Stop, parallel};

/// The pivots that are eliminated one by one between two products of blocks.
const PANEL: usize = 16;
/// Subtrees with this share of the values are factored side by side.
const TASKS: usize = 32;
/// The rows of a large product that one thread takes at a time.
const BAND: usize = 128;
/// The values to fill between two looks at the clock.
const WATCH: usize = 1 << 14;

pub(super) enum Failure {
    Singular,
    OutOfRange,
    Stopped(Stop),
}

/// One factorisation.
pub(super) struct Job<'a> {
    pub fronts: &'a Fronts,
    pub entries: &'a [f64],
    pub pivots: Pivots<'a>,
    pub bears_underflow: bool,
    pub control: &'a Control,
}

/// What a front passes to its parent: the rates among its border, then the border's leaks.
struct Update<T> {
    border: Range<usize>,
    values: Vec<T>,
}

impl Job<'_> {
    /// The values of the factors.
    pub fn run<T: Scalar>(&self) -> Result<Vec<T>, Failure> {
        let list = &self.fronts.list;
        let mut values = parallel::tabulate(self.fronts.values, 1, |_| T::default());
        for (&place, &entry) in self.fronts.places.iter().zip(self.entries) {
            values[place as usize] = entry.into();
        }
        let span = |fronts: &Range<usize>| {
            list[fronts.start].first_value..list[fronts.end - 1].values().end
        };
        let (mut tasks, mut rest) = (Vec::new(), &mut values[..]);
        for fronts in self.subtrees() {
            let own;
            (rest, own) = rest[..span(&fronts).end].split_at_mut(span(&fronts).start);
            tasks.push((fronts, own));
        }
        let subtree = |(fronts, values): (Range<usize>, &mut [T])| {
            let mut stack = Vec::new();
            self.factor(fronts.clone(), values, &mut stack)
                .map(|()| (fronts, stack))
        };
        let done: Vec<_> = match tasks.is_empty() {
            true => Vec::new(),
            false => tasks.into_par_iter().with_max_len(1).map(subtree).collect(),
        };
        let (mut stack, mut next) = (Vec::new(), 0);
        let end = Ok((list.len()..list.len(), Vec::new()));
        for outcome in done.into_iter().rev().chain([end]) {
            let (fronts, updates) = outcome?;
            let between = next..fronts.start;
            if !between.is_empty() {
                self.factor(between.clone(), &mut values[span(&between)], &mut stack)?;
            }
            stack.extend(updates);
            next = fronts.end;
        }
        Ok(values)
    }

    /// Runs of fronts that depend on no others, last first. A small matrix has none.
    fn subtrees(&self) -> Vec<Range<usize>> {
        let (list, most) = (&self.fronts.list, self.fronts.values / TASKS);
        let mut runs: Vec<Range<usize>> = Vec::new();
        let mut end = list.len() * usize::from(parallel::is_large(self.fronts.values / 4));
        while end > 0 {
            let start = list[end - 1].first_descendant as usize;
            let fits = |end: usize| list[end - 1].values().end - list[start].first_value <= most;
            if !fits(end) {
                end -= 1;
                continue;
            }
            match runs.last_mut() {
                Some(run) if run.start == end && fits(run.end) => run.start = start,
                _ => runs.push(start..end),
            }
            end = start;
        }
        runs
    }

    /// Factors consecutive `fronts`, whose `values` these are.
    fn factor<T: Scalar>(
        &self,
        fronts: Range<usize>,
        mut values: &mut [T],
        stack: &mut Vec<Update<T>>,
    ) -> Result<(), Failure> {
        let mut leaks = Vec::new();
        for front in &self.fronts.list[fronts] {
            let (count, width, border) = (front.pivots.len(), front.width(), front.border.len());
            if front.first_value / WATCH != front.values().end / WATCH {
                self.control.check().map_err(Failure::Stopped)?;
            }
            let own;
            (own, values) = values.split_at_mut(2 * count * width);
            let (outward, inward) = own.split_at_mut(count * width);
            leaks.clear();
            if let Pivots::Leaking(given) = self.pivots {
                let nodes = &self.fronts.order[front.pivots.clone()];
                leaks.extend(crate::pick(given, nodes).map(T::from));
            }
            leaks.resize(width, T::default());
            let mut update = Vec::with_capacity(border * (border + 1));
            update.resize(border * border, T::default());
            let mut dense = Dense {
                outward,
                inward,
                update: &mut update,
                leaks: &mut leaks,
            };
            for child in stack.drain(stack.len() - front.children as usize..) {
                dense.add(&child.values, &self.fronts.in_parent[child.border]);
            }
            eliminate(self, front, dense)?;
            if border > 0 {
                update.extend_from_slice(&leaks[count..]);
                stack.push(Update {
                    border: front.border.clone(),
                    values: update,
                });
            }
        }
        Ok(())
    }
}

/// One front's numbers.
struct Dense<'a, T> {
    outward: &'a mut [T],
    inward: &'a mut [T],
    /// The rates among the border.
    update: &'a mut [T],
    leaks: &'a mut [T],
}

impl<T: Scalar> Dense<'_, T> {
    /// Adds a child's update, whose nodes stand at these `places`.
    fn add(&mut self, values: &[T], places: &[u32]) {
        let width = self.leaks.len();
        let count = self.outward.len() / width;
        let pivots = places.partition_point(|&place| (place as usize) < count);
        let (rates, leaks) = values.split_at(places.len() * places.len());
        for (index, row) in rates.chunks_exact(places.len()).enumerate() {
            let (from, earlier) = (places[index] as usize, index.min(pivots));
            self.leaks[from] = self.leaks[from] + leaks[index];
            for (&to, &rate) in places[..earlier].iter().zip(row) {
                let target = &mut self.inward[to as usize * width + from];
                *target = *target + rate;
            }
            let (targets, first) = match from.checked_sub(count) {
                None => (&mut self.outward[from * width..], 0),
                Some(from) => (&mut self.update[from * (width - count)..], count),
            };
            for (&to, &rate) in places[earlier..].iter().zip(&row[earlier..]) {
                let target = &mut targets[to as usize - first];
                *target = *target + rate;
            }
        }
    }
}

/// Eliminates the pivots of one assembled front.
#[multiversion(targets("x86_64+avx2"))]
fn eliminate<T: Scalar>(job: &Job<'_>, front: &Front, dense: Dense<'_, T>) -> Result<(), Failure> {
    let Dense {
        outward,
        inward,
        update,
        leaks,
    } = dense;
    let (count, width) = (front.pivots.len(), front.width());
    let strip = |values, from| Strip {
        values,
        width,
        from,
    };
    let fits = |values: &[T]| are_in_range(values, job.bears_underflow);
    for row in 0..count {
        let (outs_done, outs) = outward.split_at_mut(row * width);
        let (ins_done, ins) = inward.split_at_mut(row * width);
        if row % PANEL == 0 && row > 0 {
            job.control.check().map_err(Failure::Stopped)?;
            let panel = ..PANEL.min(count - row) * width;
            let [out_strip, in_strip] = [&*outs_done, &*ins_done].map(|values| Strip {
                values,
                width,
                from: row,
            });
            parallel::join(
                row * (width - row),
                || add_products(&mut outs[panel], width, in_strip, out_strip),
                || add_products(&mut ins[panel], width, out_strip, in_strip),
            );
        }
        let (outs, ins) = (&mut outs[row..width], &mut ins[row..width]);
        for earlier in row - row % PANEL..row {
            let span = earlier * width + row..(earlier + 1) * width;
            let (chances, rates) = (&outs_done[span.clone()], &ins_done[span]);
            add_multiple::<T, T>(outs, rates[0], chances);
            add_multiple::<T, T>(ins, chances[0], rates);
        }
        let (returns, outs) = outs.split_first_mut().expect("the row holds its diagonal");
        let pivot = match job.pivots {
            Pivots::Shifted(shift) => T::from(shift) - *returns,
            Pivots::Leaking(_) => outs.iter().fold(leaks[row], |sum, &rate| sum + rate),
        };
        ins[0] = pivot;
        if !(fits(outs) & fits(ins) & fits(&leaks[row..=row])) {
            return Err(Failure::OutOfRange);
        }
        if pivot.partial_cmp(&T::default()) != Some(std::cmp::Ordering::Greater) {
            // Where nothing leaks, the last pivot is 0 by design.
            let is_last = front.pivots.start + row + 1 == job.fronts.order.len();
            let may_vanish = is_last && matches!(job.pivots, Pivots::Leaking(_));
            return may_vanish.then_some(()).ok_or(Failure::Singular);
        }
        outs.iter_mut().for_each(|rate| *rate = *rate / pivot);
        let escape = leaks[row] / pivot;
        if !(fits(outs) & fits(&[escape])) {
            return Err(Failure::OutOfRange);
        }
        add_multiple::<T, T>(&mut leaks[row + 1..], escape, &ins[1..]);
    }
    let border = width - count;
    let band = |(index, rows): (usize, &mut [T])| {
        add_products(
            rows,
            border,
            strip(&*inward, count + index * BAND),
            strip(&*outward, count),
        );
    };
    if border > 2 * BAND {
        update
            .par_chunks_mut(BAND * border)
            .enumerate()
            .for_each(band);
    } else if border > 0 {
        band((0, update));
    }
    Ok(())
}
