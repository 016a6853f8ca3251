//! Solves with the factors M = (D − L)·(I − U).

use std::sync::Arc;

use super::dense::{Scalar, add_multiple, are_in_range, inner};
use super::fronts::{Front, Fronts};
use crate::{Wide, pick};

pub(super) enum Values {
    Narrow(Vec<f64>),
    Wide(Vec<Wide>),
}

/// An M-matrix, factored.
pub struct Factors {
    pub(super) fronts: Arc<Fronts>,
    pub(super) values: Values,
    pub(super) bears_underflow: bool,
}

/// Whether M stands to the left of the unknown vector, or is transposed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Plain,
    Transposed,
}

#[derive(Clone, Copy, PartialEq)]
enum System {
    Plain,
    Transposed,
    /// The transpose without its last equation, and with the last unknown given.
    Null,
}

impl Factors {
    /// The numbers that one solve reads.
    pub fn entries(&self) -> usize {
        self.fronts.values
    }

    /// Replaces `x`, which may have either sign, by M⁻¹·`x`.
    pub fn solve(&self, x: &mut [f64]) {
        self.in_place(System::Plain, x);
    }

    /// Replaces `x`, which may have either sign, by M⁻ᵗ·`x`.
    pub fn solve_transposed(&self, x: &mut [f64]) {
        self.in_place(System::Transposed, x);
    }

    /// M⁻¹·`rhs` or M⁻ᵗ·`rhs`, over any range.
    pub(crate) fn solve_wide(&self, side: Side, rhs: &[Wide]) -> Vec<Wide> {
        match side {
            Side::Plain => self.over_any_range(System::Plain, rhs),
            Side::Transposed => self.over_any_range(System::Transposed, rhs),
        }
    }

    /// The x > 0 with xᵗ·M = 0, for an irreducible A that leaks nothing.
    pub(crate) fn left_null_vector(&self) -> Vec<Wide> {
        let order = &self.fronts.order;
        let mut given = vec![Wide::ZERO; order.len()];
        given[order[order.len() - 1] as usize] = Wide::ONE;
        self.over_any_range(System::Null, &given)
    }

    /// Whether the last pivot is 0, as it is where some part leaks nothing.
    pub(crate) fn is_singular(&self) -> bool {
        match &self.values {
            Values::Narrow(values) => values.last() == Some(&0.0),
            Values::Wide(values) => values.last() == Some(&Wide::ZERO),
        }
    }

    fn in_place(&self, system: System, x: &mut [f64]) {
        if let Values::Narrow(values) = &self.values {
            self.substitute::<f64, f64>(values, system, x);
        } else {
            let rhs: Vec<Wide> = x.iter().map(|&value| value.into()).collect();
            let found = self.over_any_range(system, &rhs);
            x.iter_mut()
                .zip(found)
                .for_each(|(x, found)| *x = found.to_f64());
        }
    }

    fn over_any_range(&self, system: System, rhs: &[Wide]) -> Vec<Wide> {
        if let Values::Narrow(values) = &self.values {
            let mut x: Vec<f64> = rhs.iter().map(|value| value.to_f64()).collect();
            let fits = |(&x, &given): (&f64, &Wide)| {
                x.is_in_range(self.bears_underflow) && (x != 0.0 || given == Wide::ZERO)
            };
            if x.iter().zip(rhs).all(fits) && self.substitute::<f64, f64>(values, system, &mut x) {
                return x.into_iter().map(Wide::from).collect();
            }
        }
        let mut x = rhs.to_vec();
        match &self.values {
            Values::Narrow(values) => self.substitute::<f64, Wide>(values, system, &mut x),
            Values::Wide(values) => self.substitute::<Wide, Wide>(values, system, &mut x),
        };
        x
    }

    /// Solves in place. Returns whether every number on the way kept all its digits.
    fn substitute<T: Copy, V: Scalar + From<T>>(
        &self,
        values: &[T],
        system: System,
        out: &mut [V],
    ) -> bool {
        let Fronts {
            order,
            list,
            borders,
            ..
        } = &*self.fronts;
        let mut x: Vec<V> = pick(out, order).collect();
        let (mut local, mut is_in_range) = (Vec::new(), true);
        let gather = |front: &Front, x: &[V], local: &mut Vec<V>| {
            local.clear();
            local.extend_from_slice(&x[front.pivots.clone()]);
            local.extend(pick(x, &borders[front.border.clone()]));
            let own = &values[front.values()];
            let (outward, inward) = own.split_at(own.len() / 2);
            let rows = if system == System::Plain {
                [inward, outward]
            } else {
                [outward, inward]
            };
            rows.map(|rows| rows.chunks_exact(front.width()).enumerate())
        };
        for front in list.iter().filter(|_| system != System::Null) {
            let [forward, _] = gather(front, &x, &mut local);
            for (index, row) in forward {
                let mut known = local[index];
                if system == System::Plain {
                    is_in_range &= known.is_in_range(self.bears_underflow);
                    known = known / row[index].into();
                }
                x[front.pivots.start + index] = known;
                add_multiple(&mut local[index + 1..], known, &row[index + 1..]);
            }
            for (&other, &value) in borders[front.border.clone()]
                .iter()
                .zip(&local[front.pivots.len()..])
            {
                x[other as usize] = value;
            }
        }
        is_in_range &= are_in_range(&x, self.bears_underflow);
        let unknowns = x.len() - usize::from(system == System::Null);
        for front in list.iter().rev() {
            let [_, backward] = gather(front, &x, &mut local);
            for (index, row) in backward.take(unknowns - front.pivots.start).rev() {
                let mut sum = local[index] + inner(&row[index + 1..], &local[index + 1..]);
                if system != System::Plain {
                    is_in_range &= sum.is_in_range(self.bears_underflow);
                    sum = sum / row[index].into();
                }
                (local[index], x[front.pivots.start + index]) = (sum, sum);
            }
        }
        order
            .iter()
            .zip(&x)
            .for_each(|(&node, &value)| out[node as usize] = value);
        is_in_range && are_in_range(&x, self.bears_underflow)
    }
}
