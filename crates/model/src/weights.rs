//! Weights up to scale, held exactly.

use std::sync::Arc;
use std::time::Instant;

use dashu_int::ops::Gcd;
use dashu_int::{IBig, UBig};
use maxchain_numerics::exact::{Integers, Whole, bit_length, decode};

use crate::number::Form;
use crate::{Error, Number, limits};

/// Weights that are not negative and not all zero. Cheap to clone.
///
/// Verdicts are decided on the [exact](Self::exact) integers; solvers read the [shares](Self::shares).
#[derive(Clone, Debug)]
pub struct Weights(Arc<Inner>, f64);

#[derive(Debug)]
struct Inner {
    exact: Integers,
    total: IBig,
    shares: Vec<f64>,
    least_share: f64,
}

impl Weights {
    /// Equal weights for `len` states.
    pub fn uniform(len: usize) -> Result<Self, Error> {
        Self::from_integers(Integers::Small(vec![1; len]))
    }

    /// Each value taken as the binary number it is.
    pub fn from_f64(values: &[f64]) -> Result<Self, Error> {
        let exact =
            |(index, &value)| Number::from_f64(value).ok_or(Error::BadWeight { index, value });
        Self::from_numbers(
            &values
                .iter()
                .enumerate()
                .map(exact)
                .collect::<Result<Vec<_>, _>>()?,
        )
    }

    /// Exact decimals, fractions or binary numbers.
    pub fn from_numbers(numbers: &[Number]) -> Result<Self, Error> {
        let started = Instant::now();
        let made = Self::from_integers(common_unit(numbers)?)?;
        Ok(Self(made.0, started.elapsed().as_secs_f64()))
    }

    /// Whole counts.
    pub fn from_integers(exact: Integers) -> Result<Self, Error> {
        let total = exact.sum(0..exact.len());
        let bits = bit_length(&total) as i32;
        let rounded = exact.to_scaled(-bits);
        if let Some(index) = rounded.iter().position(|value| value.is_sign_negative()) {
            return Err(Error::BadWeight {
                index,
                value: exact.get::<IBig>(index).to_scaled(0),
            });
        }
        if total.is_zero() {
            return Err(if exact.is_empty() {
                Error::NoStates
            } else {
                Error::NoWeight
            });
        }
        let sum = total.to_scaled(-bits);
        let shares: Vec<f64> = rounded.into_iter().map(|value| value / sum).collect();
        let least_share = shares.iter().copied().fold(1.0, f64::min);
        Ok(Self(
            Arc::new(Inner {
                exact,
                total,
                shares,
                least_share,
            }),
            0.0,
        ))
    }

    /// The number of states.
    #[allow(clippy::len_without_is_empty, reason = "weights are never empty")]
    pub fn len(&self) -> usize {
        self.0.shares.len()
    }

    /// The weights as whole numbers of one unit.
    pub fn exact(&self) -> &Integers {
        &self.0.exact
    }

    /// The sum of the [exact](Self::exact) weights.
    pub fn total(&self) -> &IBig {
        &self.0.total
    }

    /// The weights scaled to sum to 1, and rounded. A tiny positive weight may round to 0.
    pub fn shares(&self) -> &[f64] {
        &self.0.shares
    }

    /// The smallest of the [shares](Self::shares).
    pub fn least_share(&self) -> f64 {
        self.0.least_share
    }

    /// Whether one weight is above zero, exactly.
    #[inline]
    pub fn is_positive(&self, state: usize) -> bool {
        self.0.exact.is_positive(state)
    }

    /// How long it took to bring them to one unit. A report counts that as part of the work.
    pub fn seconds(&self) -> f64 {
        self.1
    }
}

/// Immediate for clones.
impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.exact == other.0.exact
    }
}

/// Numbers that are not negative, as whole multiples of one unit.
pub(crate) fn common_unit(numbers: &[Number]) -> Result<Integers, Error> {
    if let Some(index) = numbers.iter().position(|number| number.sign().is_lt()) {
        return Err(Error::BadWeight {
            index,
            value: numbers[index].to_f64(),
        });
    }
    let binary = |number: &Number| match number.0 {
        Form::Binary(value) => {
            let (mantissa, exponent) = decode(value);
            let zeros = mantissa.trailing_zeros() % 64;
            Some((mantissa >> zeros, exponent + zeros as i32))
        }
        _ => None,
    };
    let decimal = |number: &Number| match number.0 {
        Form::Decimal { digits, exponent } => Some((digits as u64, exponent)),
        _ => None,
    };
    if let Some(terms) = numbers.iter().map(binary).collect::<Option<Vec<_>>>() {
        over_least_power(&terms, 2)
    } else if let Some(terms) = numbers.iter().map(decimal).collect::<Option<Vec<_>>>() {
        over_least_power(&terms, 10)
    } else {
        over_least_denominator(numbers)
    }
}

/// Terms `digits · base^exponent`, divided by the least of their powers.
fn over_least_power(terms: &[(u64, i32)], base: u8) -> Result<Integers, Error> {
    let exponents = || terms.iter().filter(|term| term.0 != 0).map(|term| term.1);
    let least = exponents().min().unwrap_or(0);
    let span = exponents().max().map_or(0, |most| (most - least) as usize);
    let rise = |exponent: i32| (exponent - least).clamp(0, span as i32) as usize;
    let powers: Vec<i128> =
        std::iter::successors(Some(1i128), |power| power.checked_mul(base.into()))
            .take(span + 1)
            .collect();
    let narrow =
        |&(digits, exponent): &(u64, i32)| powers.get(rise(exponent))?.checked_mul(digits.into());
    if let Some(values) = terms.iter().map(narrow).collect() {
        return Ok(Integers::Small(values));
    }
    check_size(terms.len(), (span as f64 * f64::from(base).log2()) as usize)?;
    let powers: Vec<IBig> = std::iter::successors(Some(IBig::ONE), |power| Some(power * base))
        .take(span + 1)
        .collect();
    Ok(IBig::store(
        terms
            .iter()
            .map(|&(digits, exponent)| &powers[rise(exponent)] * digits)
            .collect(),
    ))
}

fn over_least_denominator(numbers: &[Number]) -> Result<Integers, Error> {
    let ratios: Vec<_> = numbers.iter().map(Number::to_ratio).collect();
    let mut unit = UBig::ONE;
    for denominator in ratios.iter().map(|ratio| ratio.denominator()) {
        if !(&unit % denominator).is_zero() {
            unit *= denominator / (&unit).gcd(denominator);
            check_size(numbers.len(), bit_length(unit.as_ibig()))?;
        }
    }
    Ok(IBig::store(
        ratios
            .iter()
            .map(|ratio| ratio.numerator() * (&unit / ratio.denominator()))
            .collect(),
    ))
}

fn check_size(count: usize, bits: usize) -> Result<(), Error> {
    limits::check(
        "bits in the weights' common denominator",
        bits,
        limits::DENOMINATOR_BITS,
    )?;
    limits::check(
        "bits of exact weights",
        count.saturating_mul(bits),
        limits::WEIGHT_BITS,
    )
}

#[cfg(test)]
mod tests {
    use dashu_ratio::RBig;

    use super::*;

    #[test]
    fn decimals_and_fractions_mean_what_they_say() {
        let third = RBig::from_parts(1.into(), 3u8.into()).into();
        let mixed = Weights::from_numbers(&[Number::decimal(5, -1), third, 0.into()]).unwrap();
        assert_eq!(mixed.exact(), &Integers::Small(vec![3, 2, 0]));
        let decimals =
            Weights::from_numbers(&[Number::decimal(3, -1), Number::decimal(25, -2)]).unwrap();
        assert_eq!(decimals.exact(), &Integers::Small(vec![30, 25]));
    }

    #[test]
    fn the_whole_range_of_f64_is_kept() {
        let weights = Weights::from_f64(&[f64::MAX, 5e-324, f64::MAX, -0.0]).unwrap();
        assert_eq!(weights.shares(), [0.5, 0.0, 0.5, 0.0]);
        assert!(weights.is_positive(1) && !weights.is_positive(3));
    }

    #[test]
    fn bad_weights_are_refused() {
        assert!(matches!(
            Weights::from_f64(&[1.0, -2.0]),
            Err(Error::BadWeight { index: 1, .. })
        ));
        assert!(matches!(
            Weights::from_f64(&[f64::NAN]),
            Err(Error::BadWeight { index: 0, .. })
        ));
        assert_eq!(Weights::from_f64(&[0.0]), Err(Error::NoWeight));
    }
}
