//! Floating-point numbers that neither overflow nor underflow.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

use crate::compensated_sum;
use crate::exact::scale_by_two;

/// The bits that one `level` stands for. The product of two mantissas always fits an `f64`.
const LEVEL_BITS: i32 = 512;
const UP: f64 = power_of_two(LEVEL_BITS);
const DOWN: f64 = power_of_two(-LEVEL_BITS);
const GREATEST: f64 = power_of_two(LEVEL_BITS / 2);
const LEAST: f64 = power_of_two(-LEVEL_BITS / 2);

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A number with the 53 bits of an `f64` and a far wider exponent. The entries of a Perron vector
/// can fall by a fixed factor at each state along a path, which soon leaves the range of `f64`.
///
/// It serialises as the pair (m, e) of m · 2^e.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "(f64, i64)", try_from = "(f64, i64)")]
pub struct Wide {
    /// 0, or at least `LEAST` and below `GREATEST` in magnitude.
    mantissa: f64,
    level: i32,
}

impl Wide {
    /// 0.
    pub const ZERO: Self = Self {
        mantissa: 0.0,
        level: i32::MIN / 4,
    };
    /// 1.
    pub const ONE: Self = Self {
        mantissa: 1.0,
        level: 0,
    };

    #[inline]
    fn new(mantissa: f64, level: i32) -> Self {
        if (LEAST..GREATEST).contains(&mantissa.abs()) {
            Self { mantissa, level }
        } else {
            Self::carry(mantissa, level)
        }
    }

    #[inline]
    fn carry(mut mantissa: f64, mut level: i32) -> Self {
        if mantissa == 0.0 {
            return Self::ZERO;
        }
        while mantissa.abs() < LEAST {
            (mantissa, level) = (mantissa * UP, level - 1);
        }
        while mantissa.abs() >= GREATEST && mantissa.is_finite() {
            (mantissa, level) = (mantissa * DOWN, level + 1);
        }
        Self { mantissa, level }
    }

    /// The nearest `f64`, which may be 0 or infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.level {
            0 => self.mantissa,
            level => scale_by_two(self.mantissa, level.clamp(-4, 4) * LEVEL_BITS),
        }
    }

    /// This number over a power of two that depends on `unit` alone and is near it. No digit is lost.
    #[inline]
    pub(crate) fn beside(self, unit: Self) -> f64 {
        Self {
            level: self.level - unit.level,
            ..self
        }
        .to_f64()
    }

    /// 2^`exponent`. Beyond ±2³⁶ it saturates.
    pub fn power_of_two(exponent: i64) -> Self {
        let (exponent, bits) = (exponent.clamp(-1 << 36, 1 << 36), i64::from(LEVEL_BITS));
        Self::new(
            power_of_two((exponent % bits) as i32),
            (exponent / bits) as i32,
        )
    }

    /// e^`log`, for a finite `log`. Beyond ±10⁸ it saturates.
    #[inline]
    pub fn exp(log: f64) -> Self {
        let per_level = f64::from(LEVEL_BITS) * std::f64::consts::LN_2;
        let log = log.clamp(-1e8, 1e8);
        let level = (log / per_level) as i32;
        Self::new((log - f64::from(level) * per_level).exp(), level)
    }

    /// The natural logarithm.
    pub fn ln(self) -> f64 {
        self.mantissa.ln() + f64::from(self.level) * f64::from(LEVEL_BITS) * std::f64::consts::LN_2
    }

    /// Whether this is above zero.
    #[inline]
    pub fn is_positive(self) -> bool {
        self.mantissa > 0.0
    }

    /// The greatest of some numbers that are not negative.
    pub fn greatest(values: &[Self]) -> Self {
        values.iter().fold(
            Self::ZERO,
            |most, &value| if value > most { value } else { most },
        )
    }

    /// Numbers that are not negative, scaled to sum to 1. A tiny one may round to 0.
    pub fn shares(values: &[Self]) -> Vec<f64> {
        let most = Self::greatest(values);
        let mut shares: Vec<f64> = values
            .iter()
            .map(|&value| (value / most).to_f64())
            .collect();
        let total = compensated_sum(shares.iter().copied());
        shares.iter_mut().for_each(|share| *share /= total);
        shares
    }
}

impl Default for Wide {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl From<Wide> for (f64, i64) {
    fn from(wide: Wide) -> Self {
        let level = if wide == Wide::ZERO { 0 } else { wide.level };
        (wide.mantissa, i64::from(level) * i64::from(LEVEL_BITS))
    }
}

impl TryFrom<(f64, i64)> for Wide {
    type Error = &'static str;

    fn try_from((mantissa, exponent): (f64, i64)) -> Result<Self, Self::Error> {
        if !mantissa.is_finite() || exponent.unsigned_abs() >= 1 << 36 {
            return Err("a number is out of range");
        }
        Ok(Self::from(mantissa) * Self::power_of_two(exponent))
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        match self.level.saturating_sub(other.level) {
            0 => Self::new(self.mantissa + other.mantissa, self.level),
            1 => Self::new(self.mantissa + other.mantissa * DOWN, self.level),
            -1 => Self::new(self.mantissa * DOWN + other.mantissa, other.level),
            2.. => self,
            _ => other,
        }
    }
}

impl AddAssign for Wide {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self {
            mantissa: -self.mantissa,
            ..self
        }
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.level + other.level)
    }
}

impl Div for Wide {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.level - other.level)
    }
}

impl Sum for Wide {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Self::add)
    }
}

impl PartialOrd for Wide {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match self.level == other.level {
            true => self.mantissa.partial_cmp(&other.mantissa),
            false => (*self - *other).mantissa.partial_cmp(&0.0),
        }
    }
}

#[test]
fn products_leave_the_range_of_f64_and_come_back() {
    let small = (0..1000).fold(Wide::ONE, |product, _| product * Wide::from(0.125));
    assert_eq!(small.to_f64(), 0.0);
    assert!(Wide::ZERO < small && small < Wide::from(5e-324));
    assert_eq!(((small + small + small) / small).to_f64(), 3.0);
    assert_eq!(small - small, Wide::ZERO);
    assert!((small.ln() / 0.125f64.ln() - 1000.0).abs() < 1e-10);
    for value in [5e-324, 1e-100, -3.5, f64::MAX] {
        assert_eq!(Wide::from(value).to_f64(), value);
    }
}
