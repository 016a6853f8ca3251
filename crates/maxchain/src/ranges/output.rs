//! Ranges as a summary, a picture and files.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use maxchain_formats::{picture, write_ranges};
use maxchain_model::words::{counted, figure, write_columns};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::{Range, Ranges};
use crate::{Batch, Error, Format, Labels, Status};

/// How many ranges a summary lists.
const LISTED: usize = 10;
/// How many a picture draws.
const DRAWN: usize = 40;

impl Ranges {
    /// How many of the entries have one value in every completion.
    pub fn determined(&self) -> usize {
        let is_determined = |range: &&Range| range.least == range.greatest;
        self.entries.iter().filter(is_determined).count()
    }

    /// Up to `count` of the entries, widest first.
    pub fn widest(&self, count: usize) -> Vec<Range> {
        let mut entries = self.entries.clone();
        entries.sort_by(|a, b| (b.greatest - b.least).total_cmp(&(a.greatest - a.least)));
        entries.truncate(count);
        entries
    }

    /// The widest ranges as SVG, if there are any.
    pub fn plot(&self) -> Option<String> {
        let all = self.entries.len();
        (all > 0).then(|| picture::ranges(self.labels(), &self.widest(DRAWN), all))
    }

    /// Writes one file atomically, as [`Batch::add_ranges`] describes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut batch = Batch::default();
        batch.add_ranges(path.as_ref(), self)?;
        batch.commit()
    }

    fn labels(&self) -> [&Labels; 2] {
        [self.answer.labels(), self.answer.destinations()]
    }

    fn named(&self, range: &Range) -> Named<'_> {
        let [from, to] = self.labels();
        Named {
            from: from.get(range.from as usize),
            to: to.get(range.to as usize),
            probability: range.probability,
            least: range.least,
            greatest: range.greatest,
        }
    }
}

#[derive(Serialize)]
struct Named<'a> {
    from: Cow<'a, str>,
    to: Cow<'a, str>,
    probability: f64,
    least: f64,
    greatest: f64,
}

impl Batch {
    /// Adds `ranges` as `from,to,probability,least,greatest` rows in `.csv` or `.tsv`, or as `.json`:
    /// the summary, with every entry under `ranges`.
    pub fn add_ranges(&mut self, path: &Path, ranges: &Ranges) -> Result<(), Error> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            summary: &'a Ranges,
            ranges: Vec<Named<'a>>,
        }
        let refuse = |cause: &str| Err(Error::Usage(format!("{}: {cause}", path.display())));
        match Format::of(path) {
            Some(Format::Json) => {
                let all = ranges.entries.iter().map(|range| ranges.named(range));
                self.add_json(
                    path,
                    &Whole {
                        summary: ranges,
                        ranges: all.collect(),
                    },
                )
            }
            Some(Format::Delimited(_)) if ranges.answer.status() != Status::Optimal => {
                refuse("there is no chain, so there are no ranges")
            }
            Some(Format::Delimited(separator)) => self.add(path, |out| {
                write_ranges(out, ranges.labels(), &ranges.entries, separator)
            }),
            _ => refuse("the name must end in .csv, .tsv or .json"),
        }
    }
}

impl Serialize for Ranges {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let widest: Vec<_> = self
            .widest(LISTED)
            .iter()
            .map(|range| self.named(range))
            .collect();
        let mut object = serializer.serialize_struct("Ranges", 7)?;
        object.serialize_field("status", &self.answer.status())?;
        object.serialize_field("entries", &self.entries.len())?;
        object.serialize_field("determined", &self.determined())?;
        object.serialize_field("exact", &self.is_exact)?;
        object.serialize_field("widest", &widest)?;
        object.serialize_field("seconds", &self.seconds)?;
        object.serialize_field("answer", self.answer.report())?;
        object.end()
    }
}

impl fmt::Display for Ranges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.answer.status() != Status::Optimal {
            return self.answer.fmt(f);
        }
        let (all, determined) = (self.entries.len(), self.determined());
        let accuracy = if self.is_exact {
            "are exact"
        } else {
            "hold to 1e-9"
        };
        write!(
            f,
            "The facts determine {determined} of {}. The ranges {accuracy}.",
            counted(all, "move")
        )?;
        if all == 0 {
            return Ok(());
        }
        writeln!(f, "{}\n", if all > LISTED { " The widest:" } else { "" })?;
        let row = |range: &Range| {
            let Named { from, to, .. } = self.named(range);
            let [value, least, greatest] =
                [range.probability, range.least, range.greatest].map(figure);
            [from.into_owned(), to.into_owned(), value, least, greatest]
        };
        let header = ["from", "to", "probability", "least", "greatest"].map(String::from);
        let rows: Vec<_> = std::iter::once(header)
            .chain(self.widest(LISTED).iter().map(row))
            .collect();
        write_columns(f, &rows)
    }
}
