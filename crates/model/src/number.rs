//! Numbers as the user wrote them.

use std::cmp::Ordering;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use maxchain_numerics::Real;
use maxchain_numerics::exact::decode;

use crate::Error;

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
        match self.0 {
            Form::Binary(value) => {
                let (digits, exponent) = signed(value);
                scaled(digits, 2, exponent)
            }
            Form::Decimal { digits, exponent } => scaled(digits.into(), 10, exponent),
            Form::Ratio(ref ratio) => (**ratio).clone(),
        }
    }

    /// A numerator and a denominator, without the cost of reducing them to lowest terms.
    pub fn to_fraction(&self) -> (IBig, UBig) {
        let fraction = |digits: IBig, power: UBig, exponent: i32| {
            if exponent < 0 {
                (digits, power)
            } else {
                (digits * power, UBig::ONE)
            }
        };
        match self.0 {
            Form::Binary(0.0) => (IBig::ZERO, UBig::ONE),
            Form::Binary(value) => {
                let (mantissa, exponent) = decode(value);
                let zeros = mantissa.trailing_zeros();
                let exponent = exponent + zeros as i32;
                let digits = IBig::from((mantissa >> zeros) as i64 * value.signum() as i64);
                let power = UBig::ONE << exponent.unsigned_abs() as usize;
                fraction(digits, power, exponent)
            }
            Form::Decimal { digits, exponent } => {
                let places = exponent.unsigned_abs();
                let power = (10u128.checked_pow(places))
                    .map_or_else(|| UBig::from(10u8).pow(places as usize), UBig::from);
                fraction(digits.into(), power, exponent)
            }
            Form::Ratio(ref ratio) => (ratio.numerator().clone(), ratio.denominator().clone()),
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
            Form::Decimal { digits, exponent } => {
                let text = format!("{digits}e{exponent}");
                text.parse().expect("this is a number")
            }
            Form::Ratio(ref ratio) => ratio.to_f64().value(),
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

    /// For an `f64`, the shortest decimal that reads back to it. Any other number stays as it is.
    #[must_use]
    pub fn as_printed(self) -> Self {
        let Form::Binary(value) = self.0 else {
            return self;
        };
        let text = format!("{value:e}");
        let (mantissa, exponent) = text.split_once('e').expect("there is an exponent");
        let places = mantissa.split_once('.').map_or(0, |parts| parts.1.len());
        Self(Form::Decimal {
            digits: mantissa.replace('.', "").parse().expect("17 digits fit"),
            exponent: exponent.parse::<i32>().expect("it is whole") - places as i32,
        })
    }

    /// The exact sum. Decimals are added as whole numbers, and so are binary numbers.
    pub fn sum<'a>(numbers: impl IntoIterator<Item = &'a Self>) -> RBig {
        let (mut binary, mut decimal, mut rest) = ((IBig::ZERO, 0), (IBig::ZERO, 0), RBig::ZERO);
        let add = |(sum, least): &mut (IBig, i32), base: u8, digits: IBig, exponent: i32| {
            let power = IBig::from(base).pow(exponent.abs_diff(*least) as usize);
            if exponent < *least {
                (*sum, *least) = (&*sum * power + digits, exponent);
            } else {
                *sum += digits * power;
            }
        };
        for number in numbers.into_iter().filter(|number| number.sign().is_ne()) {
            match number.0 {
                Form::Binary(value) => {
                    let (digits, exponent) = signed(value);
                    add(&mut binary, 2, digits, exponent);
                }
                Form::Decimal { digits, exponent } => {
                    add(&mut decimal, 10, digits.into(), exponent)
                }
                Form::Ratio(ref ratio) => rest += &**ratio,
            }
        }
        scaled(binary.0, 2, binary.1) + scaled(decimal.0, 10, decimal.1) + rest
    }

    /// How the number compares with zero.
    pub fn sign(&self) -> Ordering {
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
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (&self.0, &other.0) {
            (Form::Binary(a), Form::Binary(b)) => a.partial_cmp(b),
            (
                Form::Decimal { digits, exponent },
                Form::Decimal {
                    digits: others,
                    exponent: same,
                },
            ) if exponent == same => digits.partial_cmp(others),
            // Rounding keeps the order, so only a tie needs the exact values.
            _ => {
                let rounded = self.to_f64().partial_cmp(&other.to_f64())?;
                Some(rounded.then_with(|| self.to_ratio().cmp(&other.to_ratio())))
            }
        }
    }
}

/// What a fact's values may be given as.
pub trait IntoNumber {
    /// The exact number, unless it is NaN or infinite.
    fn into_number(self) -> Result<Number, Error>;
}

impl IntoNumber for Number {
    fn into_number(self) -> Result<Number, Error> {
        Ok(self)
    }
}

impl IntoNumber for f64 {
    fn into_number(self) -> Result<Number, Error> {
        Number::from_f64(self).ok_or(Error::NotFinite(self))
    }
}

impl IntoNumber for i32 {
    fn into_number(self) -> Result<Number, Error> {
        Ok(i64::from(self).into())
    }
}

impl<T: IntoNumber + Clone> IntoNumber for &T {
    fn into_number(self) -> Result<Number, Error> {
        T::clone(self).into_number()
    }
}

/// The m and e of m · 2^e.
fn signed(value: f64) -> (IBig, i32) {
    let (mantissa, exponent) = decode(value);
    (IBig::from(mantissa) * value.signum() as i8, exponent)
}

fn scaled(digits: IBig, base: u8, exponent: i32) -> RBig {
    let power = UBig::from(base).pow(exponent.unsigned_abs() as usize);
    if exponent < 0 {
        RBig::from_parts(digits, power)
    } else {
        RBig::from(digits * power)
    }
}

#[test]
fn sums_and_comparisons_are_exact_across_forms() {
    let tenth = Number::from_f64(0.1).unwrap();
    assert!(
        tenth > Number::decimal(1, -1) && tenth.clone().as_printed() == Number::decimal(10, -2)
    );
    let third = Number::from(RBig::from_parts(1.into(), 3u8.into()));
    let terms = [
        tenth,
        Number::decimal(-25, -3),
        third,
        Number::decimal(7, 2),
    ];
    let one_by_one = terms.iter().fold(RBig::ZERO, |sum, x| sum + x.to_ratio());
    assert_eq!(Number::sum(&terms), one_by_one);
}
