//! The JSON problem: a partial chain in the paper's blocks.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use maxchain_model::{Blocks, Labels, Number, PartialChain, limits};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::edge_list::{Choices, EdgeList};
use crate::error::shown;
use crate::facts::read_state_values;
use crate::label::composed;
use crate::matrix_market::{Entries, Entry, MOST_EMPTY_ROWS, MatrixMarket};
use crate::number::Value;
use crate::source::Source;
use crate::table::Table;
use crate::{Error, Result, json};

const VERSION: i64 = 1;

/// Values stay as text, so that numbers are exact and errors can name their line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Problem<'a> {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    #[serde(borrow)]
    visible: &'a RawValue,
    hidden: &'a RawValue,
    #[serde(rename = "P_II")]
    within: &'a RawValue,
    #[serde(rename = "P_IE")]
    entrances: &'a RawValue,
    #[serde(rename = "P_EI")]
    exits: Option<&'a RawValue>,
    #[serde(rename = "L")]
    moves: Option<&'a RawValue>,
    #[serde(rename = "pi_I")]
    weights: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Versioned<'a> {
    #[serde(borrow)]
    version: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "rows, {\"entries\": …} or the path of a file"
)]
struct Listed<'a> {
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
}

/// A block's name, and the states of its rows and of its columns.
#[derive(Clone, Copy)]
struct Block<'a>(&'a str, &'a Labels, &'a Labels);

struct Reader<'a> {
    source: &'a Source<'a>,
    files: &'a mut Vec<PathBuf>,
}

/// Reads the problem in `source`, and adds each file that it names to `files`.
pub(crate) fn read(source: &Source, files: &mut Vec<PathBuf>) -> Result<PartialChain> {
    let mut reader = Reader { source, files };
    let text = source.text()?;
    let Versioned { version } = json::parse(source, text)?;
    if reader.number::<Number>(version)? != VERSION.into() {
        let cause = format!("this program reads version {VERSION} of the problem format only");
        return Err(reader.error(version, cause));
    }
    let problem: Problem = json::parse(source, text)?;
    let visible = reader.labels(problem.visible, 1)?;
    let hidden = reader.labels(problem.hidden, 1 + visible.len())?;
    let mut known = |raw, block| Ok(reader.block::<Number>(raw, block)?.pieces.concat());
    let within = known(problem.within, Block("P_II", &visible, &visible))?;
    let entrances = known(problem.entrances, Block("P_IE", &visible, &hidden))?;
    let exits = (problem
        .exits
        .map(|raw| known(raw, Block("P_EI", &hidden, &visible))))
    .transpose()?;
    let moves = (problem
        .moves
        .map(|raw| reader.block::<bool>(raw, Block("L", &hidden, &hidden))))
    .transpose()?;

    let states = visible.len() + hidden.len();
    let entries = within.len() + entrances.len() + moves.iter().flat_map(Entries::iter).count();
    if (visible.is_counted() || hidden.is_counted()) && states > 2 * entries + MOST_EMPTY_ROWS {
        let cause = format!("{states} states are far more than {entries} entries fill");
        return Err(reader.error(problem.hidden, cause));
    }
    let labels = match visible.is_counted() && hidden.is_counted() {
        true => Labels::counted(1, states),
        false => Labels::named(visible.iter().chain(hidden.iter()))
            .map_err(|error| reader.error(problem.hidden, error))?,
    };
    let chain = PartialChain::from_blocks(Blocks {
        labels,
        visible: visible.len(),
        within,
        entrances,
        exits,
        moves: moves.map(|moves| moves.pattern()),
    })
    .map_err(|error| Error::input(source.path, None, error))?;
    match problem.weights {
        Some(raw) => (chain.with_weights(reader.weights(raw, &visible)?))
            .map_err(|error| reader.error(raw, error)),
        None => Ok(chain),
    }
}

impl<'a> Reader<'a> {
    fn error(&self, raw: &RawValue, cause: impl ToString) -> Error {
        json::error(self.source, raw.get(), cause)
    }

    fn list(&self, raw: &'a RawValue) -> Result<Vec<&'a RawValue>> {
        json::parse(self.source, raw.get())
    }

    /// A list of `len` items, each of which is one of `what`.
    fn list_of(&self, raw: &'a RawValue, len: usize, what: &str) -> Result<Vec<&'a RawValue>> {
        match self.list(raw)? {
            items if items.len() == len => Ok(items),
            items => Err(self.error(
                raw,
                format!("expected {len} {what}, but found {}", items.len()),
            )),
        }
    }

    /// A string's content, or a number as it is written.
    fn text(&self, raw: &'a RawValue) -> Result<Cow<'a, str>> {
        match raw.get() {
            text if text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => Ok(text.into()),
            "true" => Ok("1".into()),
            "false" => Ok("0".into()),
            text if text.starts_with('"') => {
                Ok(composed(&json::parse::<String>(self.source, text)?)
                    .into_owned()
                    .into())
            }
            text => Err(self.error(
                raw,
                format!("expected a number or a string, but found {}", shown(text)),
            )),
        }
    }

    fn number<V: Value>(&self, raw: &'a RawValue) -> Result<V> {
        match V::parse(&self.text(raw)?) {
            Ok(value) if value.is_negative() => Err(self.error(raw, format!("{raw} is negative"))),
            value => value.map_err(|cause| self.error(raw, cause)),
        }
    }

    /// A list of labels, or a number of states that are labelled from `first`.
    fn labels(&self, raw: &'a RawValue, first: usize) -> Result<Labels> {
        let labels = if raw.get().starts_with('[') {
            let names = self.list(raw)?.into_iter().map(|name| self.text(name));
            Labels::named(names.collect::<Result<Vec<_>>>()?)
        } else {
            let count = self
                .number::<f64>(raw)
                .ok()
                .filter(|count| count.fract() == 0.0);
            let count = count
                .ok_or_else(|| self.error(raw, "expected a list of labels or a number of states"))?
                as usize;
            limits::check("states", count, limits::STATES).map(|()| Labels::counted(first, count))
        };
        labels.map_err(|error| self.error(raw, error))
    }

    /// The file that `raw` names, relative to the problem's folder, if it is a string.
    fn file(&mut self, raw: &'a RawValue) -> Result<Option<PathBuf>> {
        if !raw.get().starts_with('"') {
            return Ok(None);
        }
        let name: PathBuf = json::parse(self.source, raw.get())?;
        let path = self
            .source
            .path
            .parent()
            .unwrap_or(Path::new(""))
            .join(name);
        self.files.push(path.clone());
        Ok(Some(path))
    }

    fn block<V: Value>(&mut self, raw: &'a RawValue, block: Block) -> Result<Entries<V>> {
        if let Some(path) = self.file(raw)? {
            return block.read_file(&Source::read(&path)?);
        }
        let mut entries = match raw.get().starts_with('[') {
            true => self.rows(raw, block)?,
            false => self.listed(raw, block)?,
        };
        entries.retain(|entry: &Entry<V>| !entry.2.is_zero());
        Ok(block.with(entries))
    }

    fn rows<V: Value>(
        &self,
        raw: &'a RawValue,
        Block(name, rows, cols): Block,
    ) -> Result<Vec<Entry<V>>> {
        let mut entries = Vec::new();
        let in_row = format!("entries in each row of {name}");
        for (cells, row) in self
            .list_of(raw, rows.len(), &format!("rows in {name}"))?
            .into_iter()
            .zip(0..)
        {
            for (cell, col) in self
                .list_of(cells, cols.len(), &in_row)?
                .into_iter()
                .zip(0..)
            {
                entries.push((row, col, self.number(cell)?));
            }
        }
        Ok(entries)
    }

    fn listed<V: Value>(&self, raw: &'a RawValue, block: Block) -> Result<Vec<Entry<V>>> {
        let Listed { entries } = json::parse(self.source, raw.get())?;
        let entry = |raw| {
            let (from, to, value) = match self.list(raw)?[..] {
                [from, to] if !V::KEEPS_VALUE => (from, to, V::one()),
                [from, to, value] => (from, to, self.number(value)?),
                _ => return Err(self.error(raw, "an entry is [from, to, value]")),
            };
            let place = block.place(&self.text(from)?, &self.text(to)?);
            let (row, col) = place.map_err(|cause| self.error(raw, cause))?;
            Ok((row, col, value))
        };
        entries.into_iter().map(entry).collect()
    }

    fn weights(&mut self, raw: &'a RawValue, visible: &Labels) -> Result<Vec<(u32, Number)>> {
        if let Some(path) = self.file(raw)? {
            return read_state_values(&path, visible);
        }
        let weights = self.list_of(raw, visible.len(), "weights in pi_I")?;
        ((0..)
            .zip(weights)
            .filter(|(_, weight)| weight.get() != "null"))
        .map(|(state, weight)| Ok((state, self.number(weight)?)))
        .collect()
    }
}

impl Block<'_> {
    fn with<V>(self, entries: Vec<Entry<V>>) -> Entries<V> {
        let (rows, cols, pieces) = (self.1.len(), self.2.len(), vec![entries]);
        Entries { rows, cols, pieces }
    }

    /// The row and column of a move between labelled states.
    fn place(self, from: &str, to: &str) -> std::result::Result<(u32, u32), String> {
        let find = |labels: &Labels, label, side| match labels.position(label) {
            Some(state) => Ok(state as u32),
            None => Err(format!(
                "{} is not the label of a {side} of {}",
                shown(label),
                self.0
            )),
        };
        Ok((find(self.1, from, "row")?, find(self.2, to, "column")?))
    }

    /// Reads Matrix Market by position, or an edge list by label.
    fn read_file<V: Value>(self, source: &Source) -> Result<Entries<V>> {
        let Self(name, rows, cols) = self;
        if let Some(file) = MatrixMarket::open(source)? {
            let entries = file.entries()?;
            if (entries.rows, entries.cols) == (rows.len(), cols.len()) {
                return Ok(entries);
            }
            let cause = format!(
                "the matrix is {} by {}, but {name} is {} by {}",
                entries.rows,
                entries.cols,
                rows.len(),
                cols.len()
            );
            return Err(Error::input(source.path, None, cause));
        }
        let table = Table::new(source)?.knowing(rows);
        let EdgeList {
            names,
            lines,
            moves,
            ..
        } = EdgeList::<V>::read(&table, &Choices::none())?;
        let entries = moves.into_iter().map(|(from, to, value)| {
            let (from, to) = (from as usize, to as usize);
            let stray = if rows.position(&names[from]).is_none() {
                from
            } else {
                to
            };
            let place = self.place(&names[from], &names[to]);
            let (row, col) = place.map_err(|cause| table.error(lines[stray], cause))?;
            Ok((row, col, value))
        });
        Ok(self.with(entries.collect::<Result<_>>()?))
    }
}
