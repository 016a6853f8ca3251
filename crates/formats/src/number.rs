//! Numbers as people write them.

use std::borrow::Cow;

use dashu_int::IBig;
use dashu_ratio::RBig;
use maxchain_model::Number;

use crate::error::shown;

/// Room for the exact decimal of any `f64`, yet a bound on the work that one cell can ask for.
const LONGEST: usize = 1100;
const GREATEST_EXPONENT: i16 = 4000;

/// The exact value of a decimal (`0.25`, `1e-3`), a fraction (`1/3`) or a percentage (`40%`).
pub fn parse_number(text: &str) -> Option<Number> {
    let text = text.trim();
    if let Some(percent) = text.strip_suffix('%') {
        return decimal(percent.trim_end(), -2);
    }
    decimal(text, 0).or_else(|| {
        let (above, below) = text.split_once('/')?;
        let (above, below) = (decimal(above.trim(), 0)?, decimal(below.trim(), 0)?);
        (below.sign().is_gt()).then(|| (above.to_ratio() / below.to_ratio()).into())
    })
}

/// The decimal `text` times 10^`shift`.
fn decimal(text: &str, shift: i16) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = match split_exponent(unsigned) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.len() + fraction.len() == 0
        || text.len() > LONGEST
        || !(-GREATEST_EXPONENT..=GREATEST_EXPONENT).contains(&exponent)
        || !(all_digits(whole) && all_digits(fraction))
    {
        return None;
    }
    let fraction = fraction.trim_end_matches('0');
    let exponent = exponent + shift - fraction.len() as i16;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = || (whole.bytes().chain(fraction.bytes())).map(|digit| digit - b'0');
    let narrow = |sum: i64, digit: u8| sum.checked_mul(10)?.checked_add(digit.into());
    Some(match digits().try_fold(0, narrow) {
        Some(digits) => Number::decimal(sign * digits, exponent),
        None => {
            let digits = digits().fold(IBig::ZERO, |sum, digit| sum * 10u8 + digit);
            (RBig::from(digits) * Number::decimal(sign, exponent).to_ratio()).into()
        }
    })
}

/// Fortran writes `1.0D+00`, always with a point or a sign; `1d2` is more likely a label.
fn split_exponent(text: &str) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte.is_ascii_alphabetic())?;
    let (mantissa, exponent) = (&text[..at], &text[at + 1..]);
    match text.as_bytes()[at] {
        b'e' | b'E' => Some((mantissa, exponent)),
        b'd' | b'D' if mantissa.contains('.') || exponent.starts_with(['+', '-']) => {
            Some((mantissa, exponent))
        }
        _ => None,
    }
}

pub(crate) fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What a reader may turn the text of a number into.
pub(crate) trait Value: Clone + Send + Sync {
    /// Whether the size of a number matters, and not only whether it is zero.
    const KEEPS_VALUE: bool = true;

    fn one() -> Self {
        Self::parse("1").expect("1 is a number")
    }

    /// `text` has a decimal point and no thousands marks. An error is a cause for the user.
    fn parse(text: &str) -> Result<Self, String>;
    fn is_zero(&self) -> bool;
    fn is_negative(&self) -> bool;

    /// A shortcut for the usual case: an ordinary decimal that begins `bytes`, and its length.
    fn parse_prefix(_bytes: &[u8]) -> Option<(Self, usize)> {
        None
    }
}

impl Value for Number {
    fn parse(text: &str) -> Result<Self, String> {
        parse_number(text).ok_or_else(|| format!("{} is not a number", shown(text)))
    }

    fn is_zero(&self) -> bool {
        self.sign().is_eq()
    }

    fn is_negative(&self) -> bool {
        self.sign().is_lt()
    }
}

impl Value for f64 {
    #[inline]
    fn parse(text: &str) -> Result<Self, String> {
        match fast_float2::parse::<f64, _>(text) {
            Ok(value) if value.is_finite() && value != 0.0 => Ok(value),
            _ => {
                let exact = Number::parse(text)?;
                let value = if exact.is_zero() { 0.0 } else { exact.to_f64() };
                if value.is_finite() && (value != 0.0 || exact.is_zero()) {
                    Ok(value)
                } else {
                    Err(format!("{} is outside the range of f64", shown(text)))
                }
            }
        }
    }

    fn is_zero(&self) -> bool {
        *self == 0.0
    }

    fn is_negative(&self) -> bool {
        *self < 0.0
    }

    #[inline(always)]
    fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
        let (value, len) = fast_float2::parse_partial::<f64, _>(bytes).ok()?;
        (value > 0.0 && value.is_finite()).then_some((value, len))
    }
}

/// Whether a number is other than zero, which is all that a graph without a prior needs.
impl Value for bool {
    const KEEPS_VALUE: bool = false;

    #[inline]
    fn parse(text: &str) -> Result<Self, String> {
        Number::parse(text).map(|number| !number.is_zero())
    }

    fn is_zero(&self) -> bool {
        !self
    }

    fn is_negative(&self) -> bool {
        false
    }

    #[inline(always)]
    fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
        let (value, len) = fast_float2::parse_partial::<f64, _>(bytes).ok()?;
        value.is_normal().then_some((true, len))
    }
}

/// A number that a reader lets be negative.
#[derive(Clone)]
pub(crate) struct Signed<V>(pub V);

impl<V: Value> Value for Signed<V> {
    fn parse(text: &str) -> Result<Self, String> {
        V::parse(text).map(Self)
    }

    fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    fn is_negative(&self) -> bool {
        false
    }
}

/// `text` with a decimal point and no thousands marks, if it is a number whose decimal mark is
/// `mark` and whose thousands, if they are marked, come in threes.
pub(crate) fn with_decimal_mark(text: &str, mark: char) -> Option<Cow<'_, str>> {
    let is_thousands = |c: char| c != mark && ".,'’ \u{a0}\u{2009}\u{202f}".contains(c);
    let (body, percent) = match text.strip_suffix('%') {
        Some(body) => (body.trim_end(), "%"),
        None => (text, ""),
    };
    if mark == '.' && parse_number(text).is_some() {
        return Some(text.into());
    }
    let unsigned = body.trim_start_matches(['+', '-']);
    let sign = &body[..body.len() - unsigned.len()];
    let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
    let mut groups = whole.split(is_thousands);
    let first = groups.next()?;
    let in_threes = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && all_digits(group));
    if first.len() < whole.len() && !in_threes {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let whole = whole.replace(is_thousands, "");
    let plain = format!("{sign}{whole}{point}{fraction}{percent}");
    parse_number(&plain).map(|_| plain.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_exact() {
        let same = [
            ("40 %", "2/5"),
            ("1.50e-1", "3 / 20"),
            ("-.5", "-1/2"),
            ("2.5D-01", "1d+0/4"),
            ("9.500000000000000001e0", "9500000000000000001/1e18"),
        ];
        for (a, b) in same {
            assert_eq!(parse_number(a).unwrap(), parse_number(b).unwrap());
        }
        for bad in [
            "", ".", "1/0", "1/2/3", "NaN", "inf", "1e", "--1", "1e99999", "1e-32768",
        ] {
            assert_eq!(parse_number(bad), None, "{bad}");
        }
    }

    #[test]
    fn a_value_that_f64_cannot_hold_is_refused() {
        assert!(f64::parse("1e-400").is_err() && f64::parse("1e400").is_err());
        assert_eq!(f64::parse("0e-400"), Ok(0.0));
    }

    #[test]
    fn thousands_come_in_threes() {
        assert_eq!(with_decimal_mark("1.234,5", ',').unwrap(), "1234.5");
        assert_eq!(with_decimal_mark("1\u{a0}234", '.').unwrap(), "1234");
        assert_eq!(with_decimal_mark("0,234", '.'), None);
        assert_eq!(with_decimal_mark("12,5", '.'), None);
        assert_eq!(with_decimal_mark("0.5", ','), None);
    }
}
