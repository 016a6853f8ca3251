//! Floating-point numbers of a fixed, large number of digits.
//!
//! They live on the stack and are `Copy`. Elimination is many times slower in the packaged
//! arbitrary-precision types, which allocate for every operation.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use dashu_int::IBig;
use dashu_int::ops::UnsignedAbs;

use crate::Wide;
use crate::exact::{bit_length, decode};
use crate::real::{Field, Real};

/// ±0.`limbs` · 2^`exponent`, in 64·`N` bits, for `N` ≥ 2. Results are truncated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LongFloat<const N: usize> {
    /// The least significant first. The top bit is set, unless the number is 0.
    limbs: [u64; N],
    exponent: i64,
    is_negative: bool,
}

impl<const N: usize> LongFloat<N> {
    const ZERO: Self = Self {
        limbs: [0; N],
        exponent: i64::MIN / 4,
        is_negative: false,
    };

    fn is_zero(&self) -> bool {
        self.limbs[N - 1] == 0
    }

    /// The same number in another number of limbs.
    pub fn resized<const M: usize>(self) -> LongFloat<M> {
        let limbs =
            std::array::from_fn(|at| (at + N).checked_sub(M).map_or(0, |own| self.limbs[own]));
        LongFloat {
            limbs,
            exponent: self.exponent,
            is_negative: self.is_negative,
        }
    }

    /// The 64 bits of `limbs` from bit `start` on, with zeros beyond both ends.
    #[inline]
    fn window(limbs: &[u64; N], start: i64) -> u64 {
        let limb = |at: i64| u128::from(limbs.get(at as usize).copied().unwrap_or(0));
        ((limb((start >> 6) + 1) << 64 | limb(start >> 6)) >> (start & 63)) as u64
    }

    #[inline]
    fn normalised(limbs: [u64; N], exponent: i64, is_negative: bool) -> Self {
        let Some(top) = limbs.iter().rposition(|&limb| limb != 0) else {
            return Self::ZERO;
        };
        let shift = 64 * (N - 1 - top) as i64 + i64::from(limbs[top].leading_zeros());
        let limbs = match shift {
            0 => limbs,
            _ => std::array::from_fn(|at| Self::window(&limbs, 64 * at as i64 - shift)),
        };
        Self {
            limbs,
            exponent: exponent - shift,
            is_negative,
        }
    }

    fn times_power_of_two(self, power: i64) -> Self {
        if self.is_zero() {
            self
        } else {
            Self {
                exponent: self.exponent + power,
                ..self
            }
        }
    }

    #[inline]
    fn compare_magnitudes(&self, other: &Self) -> Ordering {
        let by_digits = || self.limbs.iter().rev().cmp(other.limbs.iter().rev());
        self.exponent.cmp(&other.exponent).then_with(by_digits)
    }

    fn over_whole(self, divisor: u64) -> Self {
        let (mut limbs, mut rest) = (self.limbs, 0u128);
        for limb in limbs.iter_mut().rev() {
            let both = rest << 64 | u128::from(*limb);
            (*limb, rest) = (
                (both / u128::from(divisor)) as u64,
                both % u128::from(divisor),
            );
        }
        Self::normalised(limbs, self.exponent, self.is_negative)
    }

    /// Adds terms for as long as they change the sum's last digits.
    fn series(first: Self, mut term: impl FnMut(u64) -> Self) -> Self {
        let matters = |term: &Self| term.exponent > first.exponent - i64::from(Self::BITS) - 8;
        match first.is_zero() {
            true => first,
            false => first + (1..).map(&mut term).take_while(matters).sum(),
        }
    }
}

impl<const N: usize> Default for LongFloat<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> From<f64> for LongFloat<N> {
    /// `value` must be finite.
    fn from(value: f64) -> Self {
        let ((mantissa, exponent), mut limbs) = (decode(value.abs()), [0; N]);
        let shift = mantissa.leading_zeros() % 64;
        limbs[N - 1] = mantissa << shift;
        Self::normalised(
            limbs,
            i64::from(exponent) + 64 - i64::from(shift),
            value < 0.0,
        )
    }
}

impl<const N: usize> From<Wide> for LongFloat<N> {
    fn from(value: Wide) -> Self {
        let (mantissa, exponent): (f64, i64) = value.into();
        Self::from(mantissa).times_power_of_two(exponent)
    }
}

impl<const N: usize> From<LongFloat<N>> for Wide {
    fn from(value: LongFloat<N>) -> Self {
        let top = value.limbs[N - 1] as f64;
        Self::from(if value.is_negative { -top } else { top })
            * Self::power_of_two(value.exponent - 64)
    }
}

impl<const N: usize> Neg for LongFloat<N> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self {
            is_negative: !self.is_negative && !self.is_zero(),
            ..self
        }
    }
}

impl<const N: usize> Add for LongFloat<N> {
    type Output = Self;

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        let (large, small) = match self.compare_magnitudes(&other) {
            Ordering::Less => (other, self),
            _ => (self, other),
        };
        let shift = large.exponent - small.exponent;
        if shift >= 64 * N as i64 {
            return large;
        }
        let (mut limbs, mut carry) = (large.limbs, false);
        for (at, limb) in limbs.iter_mut().enumerate() {
            let term = Self::window(&small.limbs, 64 * at as i64 + shift);
            (*limb, carry) = match large.is_negative == small.is_negative {
                true => limb.carrying_add(term, carry),
                false => limb.borrowing_sub(term, carry),
            };
        }
        if carry {
            limbs = std::array::from_fn(|at| Self::window(&limbs, 64 * at as i64 + 1));
            limbs[N - 1] |= 1 << 63;
        }
        Self::normalised(limbs, large.exponent + i64::from(carry), large.is_negative)
    }
}

impl<const N: usize> Sub for LongFloat<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<const N: usize> Mul for LongFloat<N> {
    type Output = Self;

    /// The upper half of the schoolbook product, and one column more for its carries.
    #[inline(never)]
    fn mul(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return Self::ZERO;
        }
        let (mut limbs, mut column, mut overflows) = ([0; N], 0u128, 0u64);
        for (place, limb) in limbs.iter_mut().enumerate() {
            for (&a, &b) in self.limbs[place..]
                .iter()
                .zip(other.limbs[place..].iter().rev())
            {
                let overflowed;
                (column, overflowed) = column.overflowing_add(u128::from(a) * u128::from(b));
                overflows += u64::from(overflowed);
            }
            *limb = column as u64;
            column = column >> 64 | u128::from(std::mem::take(&mut overflows)) << 64;
        }
        let shift = (column as u64).leading_zeros();
        let limb = |at: usize| u128::from(limbs.get(at).copied().unwrap_or(column as u64));
        Self {
            limbs: std::array::from_fn(|at| {
                ((limb(at + 1) << 64 | limb(at)) >> (64 - shift)) as u64
            }),
            exponent: self.exponent + other.exponent - i64::from(shift),
            is_negative: self.is_negative != other.is_negative,
        }
    }
}

impl<const N: usize> Div for LongFloat<N> {
    type Output = Self;

    /// By Newton's iteration for the reciprocal. There is no infinity: a quotient by 0 is 0.
    #[inline(never)]
    fn div(self, other: Self) -> Self {
        if other.is_zero() {
            return Self::ZERO;
        }
        let (one, unit) = (
            Self::from(1.0),
            Self {
                exponent: 0,
                ..other
            },
        );
        let improve = |inverse, _| inverse + inverse * (one - unit * inverse);
        let inverse = (0..=(Self::BITS / 50).ilog2()).fold(unit.rounded().recip().into(), improve);
        (self * inverse).times_power_of_two(-other.exponent)
    }
}

impl<const N: usize> Sum for LongFloat<N> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Self::add)
    }
}

impl<const N: usize> PartialOrd for LongFloat<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(match (self.is_negative, other.is_negative) {
            (false, false) => self.compare_magnitudes(other),
            (true, true) => other.compare_magnitudes(self),
            (a, b) => b.cmp(&a),
        })
    }
}

impl<const N: usize> Field for LongFloat<N> {
    fn rounded(self) -> f64 {
        Wide::from(self).to_f64()
    }
}

impl<const N: usize> Real for LongFloat<N> {
    type Scale = Self;
    /// Truncation and the series cost a few of the bits that are stored.
    const BITS: u32 = 64 * N as u32 - 12;

    fn widen(self) -> Self {
        self
    }

    fn narrow(scale: Self) -> Self {
        scale
    }

    /// Taylor's series for a small fraction of the power, and then squarings. Like [`Wide::exp`],
    /// it saturates.
    fn exponential(self) -> Self {
        if self.exponent > 27 {
            return Wide::exp(self.rounded()).into();
        }
        let halvings = (self.exponent + i64::from(Self::BITS.isqrt())).max(0);
        let small = self.times_power_of_two(-halvings);
        let mut power = small;
        let less_one = Self::series(small, |order| {
            power = (power * small).over_whole(order + 1);
            power
        });
        // While the value is near 1, its digits are kept apart from that 1.
        let (near, far) = (halvings - self.exponent.max(0), self.exponent.max(0));
        let less_one = (0..near).fold(less_one, |less, _| less.times_power_of_two(1) + less * less);
        (0..far).fold(less_one + 1.0.into(), |value, _| value * value)
    }

    /// The `f64` logarithm, and the series of 2 artanh((x − 1)/(x + 1)) for what that leaves.
    fn logarithm(scale: Self) -> Self {
        if scale.is_zero() || scale.is_negative {
            return (-1e300).into();
        }
        let (one, rough) = (Self::from(1.0), Self::from(Wide::from(scale).ln()));
        let rest = scale * (-rough).exponential();
        if (rest.rounded() - 1.0).abs() > 0.1 {
            return rough;
        }
        let ratio = (rest - one) / (rest + one);
        let (square, mut power) = (ratio * ratio, ratio);
        let artanh = Self::series(ratio, |order| {
            power = power * square;
            power.over_whole(2 * order + 1)
        });
        rough + artanh.times_power_of_two(1)
    }

    fn whole(value: &IBig) -> Self {
        let (bits, magnitude) = (bit_length(value), value.unsigned_abs());
        let top = (magnitude << (64 * N)) >> bits;
        let limb = |at: usize| {
            u64::try_from((&top >> (64 * at)) & dashu_int::UBig::from(u64::MAX)).unwrap_or(0)
        };
        Self::normalised(std::array::from_fn(limb), bits as i64, *value < IBig::ZERO)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Long = LongFloat<5>;

    fn is_near(a: Long, b: Long, bits_lost: i64) -> bool {
        (a - b).exponent <= b.exponent - i64::from(Long::BITS) + bits_lost
    }

    fn decimal(digits: &str) -> Long {
        let unit = IBig::from(10).pow(digits.len() - 2);
        Long::whole(&digits.replace('.', "").parse().unwrap()) / Long::whole(&unit)
    }

    #[test]
    fn constants_are_right_to_ninety_digits() {
        let e = "2.718281828459045235360287471352662497757247093699959574966967627724076630353547594571382178525166427";
        let log_2 = "0.693147180559945309417232121458176568075500134360255254120680009493393621969694715605863326996418687";
        assert!(is_near(Long::from(1.0).exponential(), decimal(e), 0));
        assert!(is_near(Long::logarithm(2.0.into()), decimal(log_2), 0));
    }

    #[test]
    fn operations_agree_with_f64_and_undo_each_other() {
        let values = [
            1.0,
            -1.0,
            0.1,
            -3.75,
            1e-9,
            700.3,
            1.0 - f64::EPSILON,
            -1e-40,
        ];
        for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
            let (x, y) = (Long::from(a) / 3.0.into() * 3.0.into(), Long::from(b));
            for (long, short) in [(x * y, a * b), (x / y, a / b), (Long::from(a) + y, a + b)] {
                assert!(
                    (long.rounded() - short).abs() <= 4e-16 * short.abs(),
                    "{a} {b}"
                );
            }
            assert_eq!(Long::from(a).partial_cmp(&y), a.partial_cmp(&b));
            assert!(is_near(x * y / y, x, 0) && is_near(Long::root(x * x), x.magnitude(), 0));
            assert!(is_near(
                Long::logarithm(x.exponential()) + 2.0.into(),
                x + 2.0.into(),
                2
            ));
        }
    }
}
