//! JSON through serde, with errors that name the line.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::source::Source;
use crate::{Error, Result};

/// Reads a JSON file, such as a saved result.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let source = Source::read(path)?;
    parse(&source, source.text()?)
}

pub(crate) fn is_json(source: &Source) -> bool {
    let rest = source.bytes.trim_ascii_start().strip_prefix(b"{");
    crate::extension(source.path) == "json"
        || rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

/// Parses `part`, which is a slice of `source`.
pub(crate) fn parse<'a, T: Deserialize<'a>>(source: &Source, part: &'a str) -> Result<T> {
    serde_json::from_str(part).map_err(|error| {
        let lines_above = part
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let offset = lines_above.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let rest = part.as_bytes().get(offset..).unwrap_or_default();
        let message = error.to_string();
        let cause = message
            .rsplit_once(" at line ")
            .map_or(&*message, |split| split.0);
        let hint = match rest.first() {
            _ if !error.is_syntax() => "",
            Some(b'/' | b'#') => ": JSON has no comments",
            Some(b'\'' | 0xe2) => ": JSON needs straight double quotes",
            Some(b'`') => ": remove the code fence",
            Some(b'N' | b'I') => ": JSON has no NaN, Infinity or None",
            _ => "",
        };
        let offset = offset_of(source, part) + offset.min(part.len());
        source.error_at(offset, format!("{cause}{hint}"))
    })
}

/// Where `part`, a slice of `source`, begins.
fn offset_of(source: &Source, part: &str) -> usize {
    part.as_ptr().addr() - source.bytes.as_ptr().addr()
}

/// An error on the line where `part`, a slice of `source`, begins.
pub(crate) fn error(source: &Source, part: &str, cause: impl ToString) -> Error {
    source.error_at(offset_of(source, part), cause)
}
