//! A transition matrix of which only some entries are known.

use std::borrow::Cow;
use std::sync::Arc;

use dashu_ratio::RBig;
use maxchain_numerics::{Pattern, Sparse};

use crate::validate::{
    PRINT_ROUNDING, bad_probability, check_range, check_shape, fit_row, known_weights,
};
use crate::words::warn_of_rescaling;
use crate::{ByState, Error, Labels, Number, limits};

/// Binary entries that are meant to fill a row leave less than this of it.
const NOTHING_LEFT: f64 = 1e-15;

/// Known entries as (row, column, probability), in any order. What is not listed is 0.
pub type Entries = Vec<(u32, u32, Number)>;

/// A partial chain in the paper's blocks. Each block counts its rows and columns from 0.
#[derive(Clone, Debug)]
pub struct Blocks {
    /// The labels of the visible states I, then those of the hidden states E.
    pub labels: Labels,
    /// The number of visible states.
    pub visible: usize,
    /// P_II.
    pub within: Entries,
    /// P_IE.
    pub entrances: Entries,
    /// P_EI; `None` leaves every exit unknown.
    pub exits: Option<Entries>,
    /// L; `None` allows every move between hidden states.
    pub moves: Option<Pattern>,
}

/// A chain with known entries, unknown entries and perhaps some known stationary weights.
///
/// A state with an unknown entry in its row is hidden. It assumes no hypothesis. Cheap to clone.
#[derive(Clone, Debug)]
pub struct PartialChain {
    table: Arc<Table>,
    pub(crate) weights: ByState,
}

#[derive(Debug)]
struct Table {
    labels: Labels,
    known: Sparse,
    /// The known entries as written, before any rescaling.
    written: Vec<Number>,
    listed: Pattern,
    open: Open,
    is_hidden: Vec<bool>,
    visible: Vec<u32>,
    hidden: Vec<u32>,
    rescaled: Vec<u32>,
}

/// Blocks that are unknown as a whole, and so are never stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Open {
    /// Every move from a hidden state to a visible one is unknown.
    pub exits: bool,
    /// Every move between hidden states is unknown.
    pub labyrinth: bool,
}

impl PartialChain {
    /// From the cells of a square table: the `known` entries, and the `unknown` (row, column).
    pub fn from_table(
        labels: Labels,
        known: Entries,
        unknown: &[(u32, u32)],
    ) -> Result<Self, Error> {
        let n = labels.len();
        limits::check("states", n, limits::STATES)?;
        limits::check("moves", unknown.len(), limits::MOVES)?;
        check_range("the table", (n, n), places(&known))?;
        check_range("the table", (n, n), unknown.iter().copied())?;
        let listed = Pattern::from_pairs(n, n, unknown.iter().copied());
        let is_hidden = (0..n).map(|row| !listed.row(row).is_empty()).collect();
        Self::new(labels, known, listed, Open::default(), is_hidden)
    }

    /// From a square matrix in which NaN is unknown.
    pub fn from_matrix(labels: Labels, matrix: &Sparse) -> Result<Self, Error> {
        check_shape(&labels, matrix)?;
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for (from, to, value) in matrix.triplets() {
            match Number::from_f64(value) {
                Some(number) => known.push((from, to, number)),
                None if value.is_nan() => unknown.push((from, to)),
                None => return Err(bad_probability(&labels, from, to, value)),
            }
        }
        Self::from_table(labels, known, &unknown)
    }

    /// From blocks. The visible states come first.
    pub fn from_blocks(blocks: Blocks) -> Result<Self, Error> {
        let n = blocks.labels.len();
        limits::check("states", n, limits::STATES)?;
        limits::check("visible states", blocks.visible, n)?;
        let (visible, hidden) = (blocks.visible, n - blocks.visible);
        let open = Open {
            exits: blocks.exits.is_none(),
            labyrinth: blocks.moves.is_none(),
        };
        let exits = blocks.exits.unwrap_or_default();
        check_range("P_II", (visible, visible), places(&blocks.within))?;
        check_range("P_IE", (visible, hidden), places(&blocks.entrances))?;
        check_range("P_EI", (hidden, visible), places(&exits))?;
        let moves = blocks.moves.iter().flat_map(Pattern::pairs);
        check_range("L", (hidden, hidden), moves.clone())?;

        let shift = visible as u32;
        let listed = Pattern::from_pairs(n, n, moves.map(|(d, e)| (d + shift, e + shift)));
        let mut known = blocks.within;
        let entrances = blocks.entrances.into_iter();
        known.extend(entrances.map(|(i, e, value)| (i, e + shift, value)));
        known.extend(exits.into_iter().map(|(d, i, value)| (d + shift, i, value)));
        let is_hidden = (0..n).map(|state| state >= visible).collect();
        Self::new(blocks.labels, known, listed, open, is_hidden)
    }

    fn new(
        labels: Labels,
        known: Entries,
        listed: Pattern,
        open: Open,
        is_hidden: Vec<bool>,
    ) -> Result<Self, Error> {
        let n = labels.len();
        if n == 0 {
            return Err(Error::NoStates);
        }
        let known = positive_entries(&labels, known, &listed)?;
        let pattern = Pattern::from_pairs(n, n, places(&known));
        let written: Vec<Number> = known.into_iter().map(|entry| entry.2).collect();
        let mut values: Vec<f64> = written.iter().map(Number::to_f64).collect();
        let (hidden, visible): (Vec<u32>, Vec<u32>) =
            (0..n as u32).partition(|&state| is_hidden[state as usize]);
        let has_open_block = open.labyrinth || (open.exits && !visible.is_empty());
        let mut rescaled = Vec::new();
        for state in 0..n {
            let is_partial = !listed.row(state).is_empty() || (is_hidden[state] && has_open_block);
            if fit_row(
                &labels,
                state,
                &mut values[pattern.range(state)],
                is_partial,
            )? {
                rescaled.push(state as u32);
            }
        }
        warn_of_rescaling(&labels, &rescaled);
        let table = Table {
            labels,
            known: Sparse::new(pattern, values),
            written,
            listed,
            open,
            is_hidden,
            visible,
            hidden,
            rescaled,
        };
        Ok(Self {
            table: Arc::new(table),
            weights: Arc::new([]),
        })
    }

    /// Adds the stationary probabilities of some states, as (state, probability). They are taken
    /// as they are, not up to scale.
    pub fn with_weights(
        self,
        weights: impl IntoIterator<Item = (u32, Number)>,
    ) -> Result<Self, Error> {
        let all = self.weights.iter().cloned().chain(weights).collect();
        Ok(Self {
            weights: known_weights(self.labels(), all)?,
            ..self
        })
    }

    /// The states' labels.
    pub fn labels(&self) -> &Labels {
        &self.table.labels
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.labels().len()
    }

    /// The visible states I, ascending.
    pub fn visible(&self) -> &[u32] {
        &self.table.visible
    }

    /// The hidden states E, ascending.
    pub fn hidden(&self) -> &[u32] {
        &self.table.hidden
    }

    /// For each state, whether it is hidden.
    pub fn is_hidden(&self) -> &[bool] {
        &self.table.is_hidden
    }

    /// The positive known entries, over all states.
    pub fn known(&self) -> &Sparse {
        &self.table.known
    }

    /// One row of [`known`](Self::known) in exact numbers, and the mass that is left for its
    /// unknown entries. Together they sum to exactly 1.
    pub fn exact_row(&self, state: usize) -> (Vec<Number>, Number) {
        let row = &self.table.written[self.known().pattern().range(state)];
        if row.is_empty() {
            return (Vec::new(), 1.into());
        }
        let sum = Number::sum(row);
        let left = RBig::ONE - &sum;
        if left.is_zero()
            || (left.to_f64().value() > NOTHING_LEFT && self.unknown_in_row(state) > 0)
        {
            (row.to_vec(), left.into())
        } else {
            let rescaled = row.iter().map(|value| (value.to_ratio() / &sum).into());
            (rescaled.collect(), 0.into())
        }
    }

    /// The same row as it was written, unless it was [rescaled](Self::rescaled).
    pub fn written_row(&self, state: usize) -> Vec<Number> {
        match self.rescaled().binary_search(&(state as u32)) {
            Ok(_) => self.exact_row(state).0,
            Err(_) => self.table.written[self.known().pattern().range(state)].to_vec(),
        }
    }

    /// The unknown entries outside the [open](Self::open) blocks, over all states.
    pub fn listed_unknown(&self) -> &Pattern {
        &self.table.listed
    }

    /// The blocks that are unknown as a whole.
    pub fn open(&self) -> Open {
        self.table.open
    }

    /// Whether one entry is unknown.
    pub fn is_unknown(&self, from: usize, to: usize) -> bool {
        let (open, is_hidden) = (self.open(), self.is_hidden());
        let in_open_block = if is_hidden[to] {
            open.labyrinth
        } else {
            open.exits
        };
        (is_hidden[from] && in_open_block) || self.table.listed.find(from, to).is_some()
    }

    /// Every unknown entry, with the open blocks written out if they are small enough.
    pub fn unknown(&self) -> Result<Cow<'_, Pattern>, Error> {
        if self.open() == Open::default() {
            return Ok(Cow::Borrowed(&self.table.listed));
        }
        let n = self.states();
        let count = (0..n).map(|state| self.unknown_in_row(state)).sum();
        limits::check("unknown entries", count, limits::DENSE_ENTRIES)?;
        let columns = self.open_columns().concat();
        let open = self.hidden().iter();
        let open = open.flat_map(|&from| columns.iter().map(move |&to| (from, to)));
        let all = self.table.listed.pairs().chain(open);
        Ok(Cow::Owned(Pattern::from_pairs(n, n, all)))
    }

    fn open_columns(&self) -> [&[u32]; 2] {
        let open = self.open();
        [
            (open.exits, self.visible()),
            (open.labyrinth, self.hidden()),
        ]
        .map(|(is_open, states)| if is_open { states } else { &[] })
    }

    fn unknown_in_row(&self, state: usize) -> usize {
        let open: usize = self.open_columns().iter().map(|block| block.len()).sum();
        self.table.listed.row(state).len() + usize::from(self.is_hidden()[state]) * open
    }

    /// The known stationary probabilities, as (state, probability), ascending. They sum to at
    /// most 1, and to exactly 1 if every state has one.
    pub fn weights(&self) -> &[(u32, Number)] {
        &self.weights
    }

    /// The rows that missed 1 by rounding in print (at most 1e-3), and were rescaled.
    pub fn rescaled(&self) -> &[u32] {
        &self.table.rescaled
    }
}

fn places(entries: &Entries) -> impl Iterator<Item = (u32, u32)> + Clone {
    entries.iter().map(|&(row, col, _)| (row, col))
}

/// The entries that are not 0, in row order, once each is known to be a probability given once.
fn positive_entries(
    labels: &Labels,
    mut known: Entries,
    unknown: &Pattern,
) -> Result<Entries, Error> {
    limits::check("moves", known.len(), limits::MOVES)?;
    known.sort_by_key(|&(from, to, _)| (from, to));
    let mut previous = None;
    for &(from, to, ref value) in &known {
        if value.sign().is_lt() || value.to_f64() > 1.0 + PRINT_ROUNDING {
            return Err(bad_probability(labels, from, to, value.to_f64()));
        }
        if previous.replace((from, to)) == Some((from, to))
            || unknown.find(from as usize, to as usize).is_some()
        {
            let [from, to] = [from, to].map(|state| labels.get(state as usize).into_owned());
            return Err(Error::RepeatedEntry { from, to });
        }
    }
    known.retain(|entry| entry.2.to_f64() > 0.0);
    Ok(known)
}
