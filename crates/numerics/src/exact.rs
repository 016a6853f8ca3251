//! Exact integers, in the narrowest machine type that holds them.

use std::fmt::Debug;
use std::ops::{AddAssign, Neg, SubAssign};

pub use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An exact signed integer. Callers choose a type wide enough, by [`with_whole!`](crate::with_whole).
pub trait Whole:
    Clone
    + Debug
    + Default
    + Ord
    + Send
    + Sync
    + Neg<Output = Self>
    + for<'a> AddAssign<&'a Self>
    + for<'a> SubAssign<&'a Self>
{
    /// `value`, which must fit.
    fn from_small(value: i128) -> Self;
    /// `value`, which must fit.
    fn from_big(value: &IBig) -> Self;
    /// The same number, unbounded.
    fn to_big(&self) -> IBig;
    /// ⌊`value` · 2^`exponent`⌋ for a finite `value` ≥ 0; the result must fit.
    fn from_scaled(value: f64, exponent: i32) -> Self;
    /// This number times 2^`exponent`, rounded.
    fn to_scaled(&self, exponent: i32) -> f64;
    /// The product, which must fit.
    fn times(&self, factor: &Self) -> Self;
    /// Stores a vector of these.
    fn store(values: Vec<Self>) -> Integers;

    /// Whether this is above zero.
    #[inline]
    fn is_positive(&self) -> bool {
        *self > Self::default()
    }
}

/// Splits a finite `value` ≥ 0 into the `m` and `e` of m · 2^e, with `m` below 2⁵³.
#[inline]
pub fn decode(value: f64) -> (u64, i32) {
    let bits = value.to_bits();
    let (biased, fraction) = ((bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
    if biased == 0 {
        (fraction, -1074)
    } else {
        (fraction | 1 << 52, biased - 1075)
    }
}

/// `value` · 2^`exponent`.
#[inline]
pub(crate) fn scale_by_two(value: f64, exponent: i32) -> f64 {
    if exponent.abs() <= 1022 {
        value * f64::from_bits(((exponent + 1023) as u64) << 52)
    } else {
        libm::scalbn(value, exponent)
    }
}

/// The bits in the magnitude of `value`.
pub fn bit_length(value: &IBig) -> usize {
    value.unsigned_abs().bit_len()
}

/// `numerator / denominator`, rounded, however large either is.
pub fn ratio(numerator: &IBig, denominator: &IBig) -> f64 {
    let [above, below] = [numerator, denominator].map(|value| bit_length(value) as i32);
    scale_by_two(
        numerator.to_scaled(-above) / denominator.to_scaled(-below),
        above - below,
    )
}

macro_rules! machine_whole {
    ($type:ty, $shifted:expr, $to_f64:expr) => {
        impl Whole for $type {
            #[inline]
            fn from_small(value: i128) -> Self {
                value as Self
            }

            fn from_big(value: &IBig) -> Self {
                Self::try_from(value).expect("the caller chose a wide enough type")
            }

            fn to_big(&self) -> IBig {
                IBig::from(*self)
            }

            #[inline]
            fn from_scaled(value: f64, exponent: i32) -> Self {
                let (mantissa, own) = decode(value);
                match own + exponent {
                    shift @ 0.. => $shifted(mantissa, shift as usize % Self::BITS as usize),
                    shift => (mantissa >> (-shift).min(63)) as Self,
                }
            }

            #[inline]
            fn to_scaled(&self, exponent: i32) -> f64 {
                scale_by_two($to_f64(*self), exponent)
            }

            #[inline]
            fn times(&self, factor: &Self) -> Self {
                self * factor
            }

            fn store(values: Vec<Self>) -> Integers {
                Integers::Small(values.into_iter().map(i128::from).collect())
            }
        }
    };
}

machine_whole!(i64, |value, shift| (value as i64) << shift, |value| value
    as f64);
machine_whole!(i128, times_power_of_two, to_f64);

/// One multiplication takes half as long as a shift across two words.
#[inline]
fn times_power_of_two(value: u64, shift: usize) -> i128 {
    static POWERS: [u128; 128] = {
        let (mut powers, mut shift) = ([0; 128], 0);
        while shift < 128 {
            powers[shift] = 1 << shift;
            shift += 1;
        }
        powers
    };
    u128::from(value).wrapping_mul(POWERS[shift]) as i128
}

/// The hardware converts 64 bits; the general routine is several times slower.
#[inline]
fn to_f64(value: i128) -> f64 {
    i64::try_from(value).map_or_else(|_| wide_to_f64(value), |narrow| narrow as f64)
}

#[inline(never)]
fn wide_to_f64(value: i128) -> f64 {
    value as f64
}

impl Whole for IBig {
    fn from_small(value: i128) -> Self {
        value.into()
    }

    fn from_big(value: &IBig) -> Self {
        value.clone()
    }

    fn to_big(&self) -> IBig {
        self.clone()
    }

    fn from_scaled(value: f64, exponent: i32) -> Self {
        let (mantissa, own) = decode(value);
        let shift = own + exponent;
        Self::from(mantissa >> (-shift).clamp(0, 63)) << shift.max(0) as usize
    }

    fn to_scaled(&self, exponent: i32) -> f64 {
        let dropped = bit_length(self).saturating_sub(126);
        i128::from_big(&(self >> dropped)).to_scaled(exponent + dropped as i32)
    }

    fn times(&self, factor: &Self) -> Self {
        self * factor
    }

    fn store(values: Vec<Self>) -> Integers {
        let narrow: Result<_, _> = values.iter().map(i128::try_from).collect();
        narrow.map_or(Integers::Big(values), Integers::Small)
    }
}

/// Evaluates `$body` with `$T` the narrowest [`Whole`] that holds numbers of `$bits` bits.
#[macro_export]
macro_rules! with_whole {
    ($bits:expr, $T:ident => $body:expr) => {
        match $bits {
            ..=62 => {
                type $T = i64;
                $body
            }
            63..=126 => {
                type $T = i128;
                $body
            }
            _ => {
                type $T = $crate::exact::IBig;
                $body
            }
        }
    };
}

/// A vector of exact integers. It serialises as decimal strings, which JSON readers do not round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Integers {
    /// Every value fits 128 bits.
    Small(Vec<i128>),
    /// Some value does not.
    Big(Vec<IBig>),
}

impl Integers {
    /// The number of values.
    pub fn len(&self) -> usize {
        match self {
            Self::Small(values) => values.len(),
            Self::Big(values) => values.len(),
        }
    }

    /// Whether there is no value.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One value, in a type that it must fit.
    #[inline]
    pub fn get<T: Whole>(&self, index: usize) -> T {
        match self {
            Self::Small(values) => T::from_small(values[index]),
            Self::Big(values) => T::from_big(&values[index]),
        }
    }

    /// Whether one value is above zero.
    #[inline]
    pub fn is_positive(&self, index: usize) -> bool {
        match self {
            Self::Small(values) => values[index] > 0,
            Self::Big(values) => Whole::is_positive(&values[index]),
        }
    }

    /// Every value times `factor`, in a type that the products must fit.
    pub fn times<T: Whole>(&self, factor: &T) -> Vec<T> {
        (0..self.len())
            .map(|index| self.get::<T>(index).times(factor))
            .collect()
    }

    /// Every value times 2^`exponent`, rounded.
    pub fn to_scaled(&self, exponent: i32) -> Vec<f64> {
        match self {
            Self::Small(values) => values
                .iter()
                .map(|value| value.to_scaled(exponent))
                .collect(),
            Self::Big(values) => values
                .iter()
                .map(|value| value.to_scaled(exponent))
                .collect(),
        }
    }

    /// The sum of the values at `indices`.
    pub fn sum(&self, indices: impl IntoIterator<Item = usize>) -> IBig {
        let (mut spilled, mut running) = (IBig::ZERO, 0i128);
        for index in indices {
            match self {
                Self::Small(values) => match running.checked_add(values[index]) {
                    Some(sum) => running = sum,
                    None => spilled += values[index],
                },
                Self::Big(values) => spilled += &values[index],
            }
        }
        spilled + running
    }

    /// The values at `indices`.
    #[must_use]
    pub fn select(&self, indices: &[u32]) -> Self {
        match self {
            Self::Small(values) => Self::Small(crate::pick(values, indices).collect()),
            Self::Big(values) => IBig::store(
                indices
                    .iter()
                    .map(|&index| values[index as usize].clone())
                    .collect(),
            ),
        }
    }
}

impl Serialize for Integers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.len()).map(|index| self.get::<IBig>(index).to_string()))
    }
}

impl<'de> Deserialize<'de> for Integers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values: Result<Vec<IBig>, _> = Vec::<String>::deserialize(deserializer)?
            .iter()
            .map(|text| text.parse())
            .collect();
        values.map(IBig::store).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_scales_alike() {
        for (value, exponent, floor) in [
            (0.75, 2, 3),
            (0.75, 1, 1),
            (0.0, 2000, 0),
            (5e-324, 1076, 4),
            (1e-300, 0, 0),
        ] {
            assert_eq!(i64::from_scaled(value, exponent), floor);
            assert_eq!(i128::from_scaled(value, exponent), floor.into());
            assert_eq!(IBig::from_scaled(value, exponent), floor.into());
        }
    }

    #[test]
    fn sums_and_ratios_outgrow_machine_numbers() {
        assert_eq!(
            Integers::Small(vec![i128::MAX; 4]).sum(0..4),
            IBig::from(i128::MAX) * 4
        );
        assert_eq!(ratio(&(IBig::from(3) << 5000), &(IBig::ONE << 5002)), 0.75);
    }
}
