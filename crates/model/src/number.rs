//! Numbers as the user wrote them.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use maxchain_numerics::Real;
use maxchain_numerics::exact::decode;

/// An exact rational number: 0.1 in a file is one tenth, and an `f64` is the binary number it is.
#[derive(Clone, Debug)]
pub struct Number(pub(crate) Form);

/// The first two forms spare a large input one allocation and one gcd for each number.
#[derive(Clone, Debug)]
pub(crate) enum Form {
    Binary(f64),
    Decimal { digits: i64, exponent: i32 },
    Ratio(Box<RBig>),
}

impl Number {
    /// The value of a finite `f64`.
    pub fn from_f64(value: f64) -> Option<Self> {
        value.is_finite().then_some(Self(Form::Binary(value)))
    }

    /// `digits` · 10^`exponent`.
    pub fn decimal(digits: i64, exponent: i16) -> Self {
        Self(Form::Decimal {
            digits,
            exponent: exponent.into(),
        })
    }

    /// The same number as a fraction.
    pub fn to_ratio(&self) -> RBig {
        let scaled = |digits: IBig, base: u8, exponent: i32| {
            let power = UBig::from(base).pow(exponent.unsigned_abs() as usize);
            if exponent < 0 {
                RBig::from_parts(digits, power)
            } else {
                RBig::from(digits * power)
            }
        };
        match self.0 {
            Form::Binary(value) => {
                let (mantissa, exponent) = decode(value);
                scaled(IBig::from(mantissa) * value.signum() as i8, 2, exponent)
            }
            Form::Decimal { digits, exponent } => scaled(digits.into(), 10, exponent),
            Form::Ratio(ref ratio) => (**ratio).clone(),
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        match self.0 {
            Form::Binary(value) => value,
            // Both operands are exact here, so the one rounding is that of the quotient.
            Form::Decimal {
                digits,
                exponent: exponent @ -18..=0,
            } if digits.unsigned_abs() < 1 << 53 => {
                digits as f64 / 10u64.pow(exponent.unsigned_abs()) as f64
            }
            _ => self.to_ratio().to_f64().value(),
        }
    }

    /// The number in the digits of `R`.
    pub fn to_real<R: Real>(&self) -> R::Scale {
        match self.0 {
            Form::Binary(value) => value.into(),
            _ if R::BITS <= f64::MANTISSA_DIGITS && self.to_f64().is_normal() => {
                self.to_f64().into()
            }
            _ => {
                let ratio = self.to_ratio();
                R::whole(ratio.numerator()) / R::whole(ratio.denominator().as_ibig())
            }
        }
    }

    /// How the number compares with zero.
    pub fn sign(&self) -> std::cmp::Ordering {
        match &self.0 {
            Form::Binary(value) => (value + 0.0).total_cmp(&0.0),
            Form::Decimal { digits, .. } => digits.cmp(&0),
            Form::Ratio(ratio) => ratio.numerator().cmp(&IBig::ZERO),
        }
    }
}

impl From<RBig> for Number {
    fn from(ratio: RBig) -> Self {
        Self(Form::Ratio(Box::new(ratio)))
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self::decimal(whole, 0)
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.to_ratio() == other.to_ratio()
    }
}
