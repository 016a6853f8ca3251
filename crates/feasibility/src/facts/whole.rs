//! Exact numbers as whole multiples of one unit, so that arithmetic on them takes no gcd.

use dashu_int::UBig;
use dashu_int::ops::{Gcd, UnsignedAbs};
use dashu_ratio::RBig;
use maxchain_model::Number;
use maxchain_numerics::Stop;
use maxchain_numerics::exact::{IBig, bit_length, ratio};

/// The most bits that the multiples of one unit may take together.
const MOST_BITS: usize = 1 << 32;

/// The numerators of `numbers` over their common denominator, and that denominator.
pub(crate) fn over_one_unit<'a>(
    numbers: impl Iterator<Item = &'a Number>,
) -> Result<(Vec<IBig>, IBig), Stop> {
    let fractions: Vec<(IBig, UBig)> = numbers.map(Number::to_fraction).collect();
    let mut unit = IBig::ONE;
    for (_, below) in &fractions {
        if include(&mut unit, below.as_ibig()) {
            check_size(fractions.len(), &unit)?;
        }
    }
    let scaled = |(above, below): (IBig, UBig)| {
        if above.is_zero() || *below.as_ibig() == unit {
            above
        } else {
            above * (&unit / below)
        }
    };
    Ok((fractions.into_iter().map(scaled).collect(), unit))
}

/// Raises `unit` to its least common multiple with `divisor`, and says whether that changed it.
pub(crate) fn include(unit: &mut IBig, divisor: &IBig) -> bool {
    if divisor.is_one() || unit == divisor || (&*unit % divisor).is_zero() {
        return false;
    }
    *unit *= divisor / gcd(unit, divisor);
    true
}

/// Refuses `count` multiples of a `unit` that is too long for them.
pub(crate) fn check_size(count: usize, unit: &IBig) -> Result<(), Stop> {
    if count.saturating_mul(bit_length(unit)) <= MOST_BITS {
        return Ok(());
    }
    Err(Stop::TooLarge(
        "the fractions have too many different denominators for exact arithmetic".into(),
    ))
}

/// Of two numbers that are not both 0.
pub(crate) fn gcd(a: &IBig, b: &IBig) -> IBig {
    a.gcd(b).into()
}

/// ⌈`above` / `below`⌉ for a positive `below`.
pub(crate) fn ceiling(above: IBig, below: &IBig) -> IBig {
    if below.is_one() {
        above
    } else if above > IBig::ZERO {
        (above - 1) / below + 1
    } else {
        above / below
    }
}

/// `above` / `below` for a positive `below`.
pub(crate) fn quotient(above: IBig, below: &IBig) -> Number {
    RBig::from_parts(above, below.unsigned_abs()).into()
}

/// Nearly the nearest `f64`, and far sooner found for a long decimal.
pub(crate) fn approximate(number: &Number) -> f64 {
    let (above, below) = number.to_fraction();
    ratio(&above, below.as_ibig())
}

/// Divides `numbers` by their greatest common divisor.
pub(crate) fn cancel(numbers: &mut [IBig]) {
    let mut common = IBig::ZERO;
    for number in numbers.iter().filter(|number| !number.is_zero()) {
        common = gcd(&common, number);
        if common.is_one() {
            return;
        }
    }
    let used = numbers.iter_mut().filter(|number| !number.is_zero());
    used.for_each(|number| *number /= &common);
}
