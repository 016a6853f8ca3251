//! Writing results, by the extension of the file's name.

use std::io::{self, Write};
use std::path::Path;

use maxchain_formats::{
    Staged, write_dot, write_edge_list, write_flows, write_matrix_market, write_moves, write_table,
};
use maxchain_model::{System, limits};
use maxchain_numerics::{Control, Sparse};
use serde::Serialize;

use crate::{Answer, Error, Estimate, Labels, formats};

/// What an extension asks for. A further `.gz` packs the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `.mtx`: the matrix, in Matrix Market's coordinate form.
    MatrixMarket,
    /// `.csv` or `.tsv`, with this separator: a table for a table, else `from,to,probability`.
    Delimited(u8),
    /// `.json`: the whole result, with its evidence.
    Json,
    /// `.dot`: the chain, for Graphviz.
    Dot,
}

impl Format {
    /// The format that the name of `path` asks for, if any.
    pub fn of(path: &Path) -> Option<Self> {
        match formats::extension(path).as_str() {
            "mtx" => Some(Self::MatrixMarket),
            "csv" => Some(Self::Delimited(b',')),
            "tsv" => Some(Self::Delimited(b'\t')),
            "json" => Some(Self::Json),
            "dot" => Some(Self::Dot),
            _ => None,
        }
    }
}

/// Files that are put in place together. Until [`commit`](Self::commit) no old file is touched,
/// so a failure or an interruption on the way leaves them all whole.
#[derive(Debug, Default)]
#[must_use = "nothing is in place until it is committed"]
pub struct Batch {
    control: Control,
    staged: Vec<Staged>,
}

impl Batch {
    /// A batch that gives up once `control` is cancelled.
    pub fn new(control: &Control) -> Self {
        Self {
            control: control.clone(),
            staged: Vec::new(),
        }
    }

    /// Adds a file whose content `write` produces.
    pub fn add(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        let control = &self.control;
        let staged = Staged::new(path, |out| {
            let mut out = io::BufWriter::with_capacity(1 << 16, Watched { out, control });
            write(&mut out)?;
            out.flush()
        });
        control.check()?;
        self.staged.push(staged?);
        Ok(())
    }

    /// Adds `value` as one line of JSON.
    pub fn add_json(&mut self, path: &Path, value: &impl Serialize) -> Result<(), Error> {
        self.add(path, |out| {
            // serde_json writes a few bytes at a time, which is slow through a trait object.
            let mut out = io::BufWriter::with_capacity(1 << 16, out);
            serde_json::to_writer(&mut out, value)?;
            writeln!(out)?;
            out.flush()
        })
    }

    /// Adds `answer` as `.json`, or its chain, which must be optimal, as `.mtx`, `.csv`, `.tsv` or `.dot`.
    pub fn add_answer(&mut self, path: &Path, answer: &Answer) -> Result<(), Error> {
        let refuse = |cause: &str| Error::Usage(format!("{}: {cause}", path.display()));
        let chain = || {
            let status = answer.status();
            let chain = answer.chain().ok_or_else(|| {
                refuse(&format!("the status is {status}, so there is no chain to write; a .json holds any result"))
            })?;
            limits::check("entries", chain.entries(), limits::MOVES)
                .map(|()| chain)
                .map_err(|error| refuse(&format!("{error}; a .json does not write the exits out")))
        };
        match Format::of(path) {
            Some(Format::Json) => self.add_json(path, answer),
            Some(Format::MatrixMarket) => {
                let chain = chain()?;
                self.add(path, |out| write_matrix_market(out, chain))
            }
            Some(Format::Delimited(separator)) => {
                let (chain, states) = (chain()?, answer.labels.len());
                let fits = states.saturating_mul(states) <= limits::DENSE_ENTRIES;
                self.add(path, |out| {
                    if answer.report.model.is_table() && fits {
                        write_table(out, chain.labels(), chain, separator)
                    } else if chain.destinations() != chain.labels() {
                        write_moves(
                            out,
                            [chain.labels(), chain.destinations()],
                            "probability",
                            chain,
                            separator,
                        )
                    } else {
                        write_edge_list(out, chain.labels(), chain, separator)
                    }
                })
            }
            Some(Format::Dot) => {
                let chain = chain()?;
                chain
                    .check_rows()
                    .map_err(|error| refuse(&error.to_string()))?;
                self.add(path, |out| write_dot(out, chain))
            }
            _ => Err(refuse(
                "the name must end in .mtx, .csv, .tsv, .dot or .json",
            )),
        }
    }

    /// Adds the [flows](Answer::flows) of an optimal `answer`, as `from,to,flow` rows in `.csv` or
    /// `.tsv`, or as `.mtx`.
    pub fn add_flows(&mut self, path: &Path, answer: &Answer) -> Result<(), Error> {
        let refuse = |cause: &str| Error::Usage(format!("{}: {cause}", path.display()));
        let flows = answer
            .flows()
            .ok_or_else(|| refuse("there is no chain, so there are no flows"))??;
        match Format::of(path) {
            Some(Format::MatrixMarket) => self.add(path, |out| write_matrix_market(out, &flows)),
            Some(Format::Delimited(separator)) => self.add(path, |out| {
                write_flows(out, &answer.labels, &answer.destinations, &flows, separator)
            }),
            _ => Err(refuse("the name must end in .csv, .tsv or .mtx")),
        }
    }

    /// Adds `estimate` as `.json`, or as the `.csv` or `.tsv` table that a solve reads.
    pub fn add_estimate(&mut self, path: &Path, estimate: &Estimate) -> Result<(), Error> {
        match Format::of(path) {
            Some(Format::Json) => self.add_json(path, estimate),
            _ => self.add_table(path, &estimate.states, &estimate.table()),
        }
    }

    /// Adds a square table, in which NaN is `?`, as `.csv` or `.tsv`.
    pub fn add_table(&mut self, path: &Path, labels: &Labels, table: &Sparse) -> Result<(), Error> {
        let Some(Format::Delimited(separator)) = Format::of(path) else {
            let path = path.display();
            return Err(Error::Usage(format!(
                "{path}: a table's name must end in .csv or .tsv"
            )));
        };
        self.add(path, |out| write_table(out, labels, table, separator))
    }

    /// Adds `A.mtx`, `B.mtx`, `C.mtx`, `D.mtx` and `b.mtx` in `folder`, which is made if need be,
    /// and `unknowns.csv`: the `from,to,column` of each allowed move, with D's columns counted from 1.
    pub fn add_system(&mut self, folder: &Path, system: &System) -> Result<(), Error> {
        std::fs::create_dir_all(folder).map_err(|cause| formats::Error::Io {
            path: folder.into(),
            cause,
        })?;
        let mut add = |name: &str, matrix: Sparse| {
            self.add(&folder.join(name), |out| write_matrix_market(out, &matrix))
        };
        add("A.mtx", (&system.a).into())?;
        add("B.mtx", (&system.b).into())?;
        add("C.mtx", (&system.c).into())?;
        add("D.mtx", (&system.d).into())?;
        let rhs = (0..)
            .zip(system.rhs.as_slice())
            .map(|(row, &value)| (row, 0, value));
        add("b.mtx", Sparse::from_triplets(system.rhs.len(), 1, rhs))?;
        let (labels, moves) = (&system.labels, &system.moves);
        let column = |(from, to): (u32, u32)| f64::from(1 + from + to * labels.len() as u32);
        let columns = Sparse::new(moves.clone(), moves.pairs().map(column).collect());
        self.add(&folder.join("unknowns.csv"), |out| {
            write_moves(out, [labels, labels], "column", &columns, b',')
        })
    }

    /// Puts every file in place.
    pub fn commit(self) -> Result<(), Error> {
        Ok(self.staged.into_iter().try_for_each(Staged::commit)?)
    }
}

impl Answer {
    /// Writes one file atomically, as [`Batch::add_answer`] describes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut batch = Batch::default();
        batch.add_answer(path.as_ref(), self)?;
        batch.commit()
    }

    /// Writes the flows atomically, as [`Batch::add_flows`] describes.
    pub fn save_flows(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut batch = Batch::default();
        batch.add_flows(path.as_ref(), self)?;
        batch.commit()
    }
}

/// A writer that fails once its work is cancelled.
struct Watched<'a> {
    out: &'a mut dyn Write,
    control: &'a Control,
}

impl Write for Watched<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.control.check().map_err(io::Error::other)?;
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
