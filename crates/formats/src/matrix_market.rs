//! Reads Matrix Market, in parallel pieces. Memory follows the file's size, never its header.

use dashu_ratio::RBig;
use foldhash::HashMap;
use maxchain_model::{Number, limits};
use maxchain_numerics::parallel::Blocks;
use maxchain_numerics::{Pattern, Sparse};

use crate::error::shown;
use crate::number::{Signed, Value};
use crate::source::{Source, line_end};
use crate::{Error, Result};

/// The most rows or columns that a header may claim beyond those that its entries can touch.
pub(crate) const MOST_EMPTY_ROWS: usize = 1_000_000;

/// A row, a column and a value.
pub(crate) type Entry<V> = (u32, u32, V);

/// The entries of a matrix that are not zero, in any order and perhaps repeated.
pub(crate) struct Entries<V> {
    pub rows: usize,
    pub cols: usize,
    pub pieces: Vec<Vec<Entry<V>>>,
}

impl<V> Entries<V> {
    pub fn iter(&self) -> impl Iterator<Item = &Entry<V>> + Clone {
        self.pieces.iter().flatten()
    }

    /// Makes this a square matrix of `len` states, in which state `i` has become `new[i]`.
    pub fn renumber(&mut self, new: &[u32], len: usize) {
        (self.rows, self.cols) = (len, len);
        for entry in self.pieces.iter_mut().flatten() {
            (entry.0, entry.1) = (new[entry.0 as usize], new[entry.1 as usize]);
        }
    }

    pub fn pattern(&self) -> Pattern {
        Pattern::from_pairs(self.rows, self.cols, self.iter().map(|e| (e.0, e.1)))
    }
}

impl Entries<f64> {
    /// The matrix in which repeated entries add up.
    pub fn sparse(&self) -> Sparse {
        Sparse::from_triplets(self.rows, self.cols, self.iter().copied())
    }
}

/// What the banner and the size line say.
pub(crate) struct MatrixMarket<'a> {
    source: &'a Source<'a>,
    is_array: bool,
    is_pattern: bool,
    is_symmetric: bool,
    is_skew: bool,
    rows: usize,
    cols: usize,
    stored: usize,
    body: usize,
}

/// What is wrong, and the offset in the file where it is.
type Fault = (usize, String);

impl<'a> MatrixMarket<'a> {
    /// Reads the header, or returns `None` for a file in another format.
    pub fn open(source: &'a Source) -> Result<Option<Self>> {
        let mut words = Words::new(&source.bytes, 0);
        words.skip(|byte| byte.is_ascii_whitespace() || byte == b'%');
        let banner = &source.bytes[words.at..line_end(&source.bytes, words.at)];
        let is_named =
            (banner.get(..12)).is_some_and(|name| name.eq_ignore_ascii_case(b"matrixmarket"));
        if !(is_named && source.bytes[..words.at].contains(&b'%')) {
            if crate::source::extension(source.path) == "mtx" {
                let cause = "the banner is missing; it is like \
                             \"%%MatrixMarket matrix coordinate real general\"";
                return Err(Error::input(source.path, 1, cause));
            }
            return Ok(None);
        }
        let banner = String::from_utf8_lossy(banner).to_lowercase();
        let header = Self::header(source, &banner, words);
        (header.map(Some)).map_err(|(offset, cause)| source.error_at(offset, cause))
    }

    fn header(
        source: &'a Source,
        banner: &str,
        mut words: Words,
    ) -> std::result::Result<Self, Fault> {
        let banner: Vec<_> = banner.split_whitespace().collect();
        let choice = |index: usize, known: &[&'static str]| {
            let word = *banner.get(index).unwrap_or(&"");
            (known.iter().copied().find(|known| *known == word)).ok_or_else(|| {
                let (word, known) = (shown(word), known.join(" or "));
                (
                    words.at,
                    format!("the banner has {word} in place of {known}"),
                )
            })
        };
        choice(1, &["matrix"])?;
        let is_array = choice(2, &["coordinate", "array"])? == "array";
        let fields = ["real", "double", "integer", "unsigned-integer", "pattern"];
        let field = choice(3, &fields[..fields.len() - usize::from(is_array)])?;
        let symmetry = choice(4, &["general", "symmetric", "skew-symmetric"])?;
        let (is_symmetric, is_skew) = (symmetry != "general", symmetry == "skew-symmetric");

        words.at = line_end(&source.bytes, words.at);
        words.next_line();
        let at = words.at;
        let rows = words.count("the number of rows")?;
        let cols = words.count("the number of columns")?;
        let within = |what, size, limit| {
            limits::check(what, size, limit).map_err(|error| (at, error.to_string()))
        };
        within("states", rows.max(cols), limits::STATES)?;
        let stored = match (is_array, is_symmetric) {
            (false, _) => words.count("the number of entries")?,
            (true, false) => rows * cols,
            (true, true) => rows * (rows + 1) / 2 - if is_skew { rows } else { 0 },
        };
        words.end_line()?;
        within("entries", stored, limits::MOVES)?;
        if is_symmetric && rows != cols {
            return Err((at, "a symmetric matrix must be square".into()));
        }
        if rows.max(cols) > 2 * stored + MOST_EMPTY_ROWS {
            let cause =
                format!("a size of {rows} by {cols} is far more than {stored} entries fill");
            return Err((at, cause));
        }
        Ok(Self {
            source,
            is_array,
            is_pattern: field == "pattern",
            is_symmetric,
            is_skew,
            rows,
            cols,
            stored,
            body: words.at,
        })
    }

    /// The entries, which must not be negative unless `V` drops the sign.
    pub fn entries<V: Value>(&self) -> Result<Entries<V>> {
        if V::KEEPS_VALUE && self.is_pattern {
            let cause = "values are needed here, but a pattern matrix has none";
            return Err(Error::input(self.source.path, 1, cause));
        }
        let mut pieces = self.listed::<V>()?;
        if !(V::KEEPS_VALUE || self.is_pattern || self.is_array) {
            self.drop_cancelled(&mut pieces)?;
        }
        if self.is_symmetric {
            pieces.push(self.mirrored(&pieces)?);
        }
        let (rows, cols) = (self.rows, self.cols);
        Ok(Entries { rows, cols, pieces })
    }

    /// Repeated entries add up, so those of opposite signs may leave no move.
    fn drop_cancelled<V>(&self, pieces: &mut [Vec<Entry<V>>]) -> Result<()> {
        let body = &self.source.bytes[self.body..];
        let is_sign = |at: usize| at > 0 && body[at - 1].is_ascii_whitespace();
        let places = || pieces.iter().flatten().map(|entry| (entry.0, entry.1));
        let is_each_once = || {
            places().is_sorted_by(|a, b| a < b)
                || places().is_sorted_by(|a, b| (a.1, a.0) < (b.1, b.0))
                || Pattern::from_pairs(self.rows, self.cols, places()).len() == places().count()
        };
        if !memchr::memchr_iter(b'-', body).any(is_sign) || is_each_once() {
            return Ok(());
        }
        let mut sums = HashMap::<_, RBig>::default();
        for (row, col, Signed::<Number>(value)) in self.listed()?.into_iter().flatten() {
            *sums.entry((row, col)).or_default() += value.to_ratio();
        }
        for piece in pieces {
            piece.retain(|entry| {
                sums.get(&(entry.0, entry.1))
                    .is_some_and(|sum| !sum.is_zero())
            });
        }
        Ok(())
    }

    /// The entries other than 0 that the file itself lists.
    fn listed<V: Value>(&self) -> Result<Vec<Vec<Entry<V>>>> {
        let bytes = &self.source.bytes;
        let len = bytes.len() - self.body;
        let cut = |offset: usize| line_end(bytes, self.body + offset);
        let pieces = Blocks::even(len, len / 24)
            .map(|range| self.piece(Words::new(&bytes[..cut(range.end)], cut(range.start))));
        let mut pieces: Vec<Vec<Entry<V>>> = (pieces.into_iter())
            .collect::<std::result::Result<_, Fault>>()
            .map_err(|(offset, cause)| self.source.error_at(offset, cause))?;
        let found: usize = pieces.iter().map(Vec::len).sum();
        if found != self.stored {
            let cause = format!(
                "the header promises {} entries, but the file has {found}",
                self.stored
            );
            return Err(self.source.error_at(self.body, cause));
        }
        if self.is_array {
            let first_row = |col| usize::from(self.is_symmetric) * col + usize::from(self.is_skew);
            let places = (0..self.cols)
                .flat_map(|col| (first_row(col)..self.rows).map(move |row| (row, col)));
            for (entry, (row, col)) in pieces.iter_mut().flatten().zip(places) {
                (entry.0, entry.1) = (row as u32, col as u32);
            }
        }
        if !self.is_pattern {
            (pieces.iter_mut()).for_each(|piece| piece.retain(|entry| !entry.2.is_zero()));
        }
        Ok(pieces)
    }

    fn mirrored<V: Value>(&self, pieces: &[Vec<Entry<V>>]) -> Result<Vec<Entry<V>>> {
        let apart = || pieces.iter().flatten().filter(|entry| entry.0 != entry.1);

        let refuse = |cause| Err(Error::input(self.source.path, 1, cause));
        if V::KEEPS_VALUE && self.is_skew {
            refuse("a skew-symmetric matrix has negative entries")
        } else if V::KEEPS_VALUE && apart().any(|e| e.0 < e.1) && apart().any(|e| e.0 > e.1) {
            refuse("the banner says symmetric, but there are entries on both sides of the diagonal")
        } else {
            Ok(apart().map(|e| (e.1, e.0, e.2.clone())).collect())
        }
    }

    fn piece<V: Value>(&self, mut words: Words) -> std::result::Result<Vec<Entry<V>>, Fault> {
        let one = V::one();
        let lines = memchr::memchr_iter(b'\n', &words.bytes[words.at..]).count();
        let mut entries = Vec::with_capacity(lines.min(self.stored));
        while words.next_line() {
            let (row, col) = match self.is_array {
                true => (0, 0),
                false => (
                    words.index("row", self.rows)?,
                    words.index("column", self.cols)?,
                ),
            };
            let value = match self.is_pattern {
                true => one.clone(),
                false => words.value()?,
            };
            words.end_line()?;
            entries.push((row, col, value));
        }
        Ok(entries)
    }
}

/// A cursor over the words of lines.
#[derive(Clone, Copy)]
struct Words<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Words<'a> {
    fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    #[inline(always)]
    fn skip(&mut self, passes: impl Fn(u8) -> bool) {
        while self.bytes.get(self.at).is_some_and(|&byte| passes(byte)) {
            self.at += 1;
        }
    }

    #[inline(always)]
    fn skip_blanks(&mut self) {
        self.skip(|byte| byte == b' ' || byte == b'\t');
    }

    /// Moves to the next line that is neither empty nor a comment, if there is one.
    #[inline(always)]
    fn next_line(&mut self) -> bool {
        loop {
            self.skip(|byte| byte.is_ascii_whitespace());
            match self.bytes.get(self.at) {
                Some(b'%' | b'#') => self.at = line_end(self.bytes, self.at),
                next => return next.is_some(),
            }
        }
    }

    #[inline(always)]
    fn end_line(&mut self) -> std::result::Result<(), Fault> {
        self.skip_blanks();
        match self.bytes.get(self.at) {
            None | Some(b'\n' | b'\r') => Ok(()),
            _ => Err(self.expected("the end of the line")),
        }
    }

    #[inline(always)]
    fn word(&mut self) -> &'a [u8] {
        let start = self.at;
        self.skip(|byte| !byte.is_ascii_whitespace());
        &self.bytes[start..self.at]
    }

    #[cold]
    fn expected(mut self, what: &str) -> Fault {
        let found = match self.word() {
            [] => "nothing".into(),
            word => shown(&String::from_utf8_lossy(word)),
        };
        (self.at, format!("expected {what}, but found {found}"))
    }

    /// A whole number, unless the next word is anything else.
    #[inline(always)]
    fn whole(&mut self) -> Option<usize> {
        let (mut end, mut value) = (self.at, 0u64);
        while let Some(digit @ 0..=9) = self.bytes.get(end).map(|byte| byte.wrapping_sub(b'0')) {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        let is_word = self.bytes.get(end).is_none_or(u8::is_ascii_whitespace);
        if !is_word || !(1..=19).contains(&(end - self.at)) {
            return None;
        }
        self.at = end;
        value.try_into().ok()
    }

    fn count(&mut self, what: &str) -> std::result::Result<usize, Fault> {
        self.skip_blanks();
        self.whole().ok_or_else(|| self.expected(what))
    }

    #[inline(always)]
    fn index(&mut self, what: &str, len: usize) -> std::result::Result<u32, Fault> {
        self.skip_blanks();
        let start = *self;
        match self.whole() {
            Some(index) if (1..=len).contains(&index) => Ok(index as u32 - 1),
            _ => Err(start.expected(&format!("a {what} from 1 to {len}"))),
        }
    }

    #[inline(always)]
    fn value<V: Value>(&mut self) -> std::result::Result<V, Fault> {
        self.skip_blanks();
        let start = *self;
        if let Some((value, len)) = V::parse_prefix(&self.bytes[self.at..])
            && (self.bytes.get(self.at + len)).is_none_or(u8::is_ascii_whitespace)
        {
            self.at += len;
            return Ok(value);
        }
        match V::parse(&String::from_utf8_lossy(self.word())) {
            Ok(value) if !value.is_negative() => Ok(value),
            Ok(_) => Err(start.expected("a value that is not negative")),
            Err(_) if self.at == start.at => Err(start.expected("a value")),
            Err(cause) => Err((start.at, cause)),
        }
    }
}
