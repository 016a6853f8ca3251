//! One interface to `f64` and to numbers with more digits, so that an algorithm is written once.

use std::fmt::Debug;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use dashu_int::IBig;

use crate::Wide;
use crate::exact::{Whole, bit_length};

/// The four operations. The default is 0.
pub trait Field:
    Copy
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + 'static
    + From<f64>
    + Into<Wide>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Sum
{
    /// The nearest `f64`, which may be 0 or infinite.
    fn rounded(self) -> f64;

    /// The absolute value.
    #[inline]
    fn magnitude(self) -> Self {
        if self < Self::default() { -self } else { self }
    }
}

/// A floating-point format.
pub trait Real: Field {
    /// The same digits with an exponent that never overflows, for factors and weights.
    type Scale: Field + From<Wide>;
    /// The binary digits.
    const BITS: u32;

    /// The same number as a [`Scale`](Self::Scale).
    fn widen(self) -> Self::Scale;
    /// The reverse, which may underflow or overflow.
    fn narrow(scale: Self::Scale) -> Self;
    /// e to this power.
    fn exponential(self) -> Self::Scale;
    /// The natural logarithm of a positive number.
    fn logarithm(scale: Self::Scale) -> Self;
    /// A whole number, rounded.
    fn whole(value: &IBig) -> Self::Scale;

    /// The square root of a number that is not negative.
    fn root(scale: Self::Scale) -> Self::Scale {
        let rough: Wide = scale.into();
        if !rough.is_positive() {
            return Self::Scale::default();
        }
        // Each of Heron's steps doubles the digits, from the 25 that a huge exponent leaves.
        let improve = |root, _| (root + scale / root) * 0.5.into();
        (0..=(Self::BITS / 25).ilog2()).fold(Wide::exp(0.5 * rough.ln()).into(), improve)
    }

    /// 2^−[`BITS`](Self::BITS), the relative error of one operation.
    fn roundoff() -> Wide {
        Wide::power_of_two(-i64::from(Self::BITS))
    }
}

impl Field for f64 {
    #[inline]
    fn rounded(self) -> f64 {
        self
    }

    #[inline]
    fn magnitude(self) -> Self {
        self.abs()
    }
}

impl Field for Wide {
    #[inline]
    fn rounded(self) -> f64 {
        self.to_f64()
    }
}

impl Real for f64 {
    type Scale = Wide;
    const BITS: u32 = f64::MANTISSA_DIGITS;

    #[inline]
    fn widen(self) -> Wide {
        self.into()
    }

    #[inline]
    fn narrow(scale: Wide) -> Self {
        scale.to_f64()
    }

    #[inline]
    fn exponential(self) -> Wide {
        Wide::exp(self)
    }

    #[inline]
    fn logarithm(scale: Wide) -> Self {
        scale.ln()
    }

    fn whole(value: &IBig) -> Wide {
        let bits = bit_length(value) as i32;
        Wide::from(value.to_scaled(-bits)) * Wide::power_of_two(bits.into())
    }
}
