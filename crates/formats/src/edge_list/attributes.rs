//! The attributes that NetworkX writes after a move, as a Python dict.

use crate::error::shown;

/// The text of the value under `key`, if there is one. An error is a cause for the user.
pub(super) fn value<'a>(dict: &'a str, key: &str) -> Result<Option<&'a str>, String> {
    let inside = dict
        .strip_prefix('{')
        .and_then(|dict| dict.strip_suffix('}'));
    let Some(mut rest) = inside.or(dict.is_empty().then_some("")) else {
        return Err(format!(
            "expected attributes in braces, but found {}",
            shown(dict)
        ));
    };
    while !rest.is_empty() {
        let (name, after) = split(rest, b':');
        let (value, after) = split(after, b',');
        if unquoted(name) == key {
            // NumPy's numbers print as np.float64(0.5) and np.False_.
            let value = value.strip_prefix("np.").map_or(value, |value| {
                let inside = value.split_once('(').map_or(value, |split| split.1);
                inside.trim_end_matches([')', '_'])
            });
            return Ok(Some(unquoted(value)));
        }
        rest = after;
    }
    Ok(None)
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['\'', '"'])
}

/// What stands before and after the first `mark` outside all strings and brackets.
fn split(text: &str, mark: u8) -> (&str, &str) {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(_), b'\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth -= 1,
            (None, _) if byte == mark && depth == 0 => return (text[..at].trim(), &text[at + 1..]),
            _ => {}
        }
    }
    (text.trim(), "")
}
