//! Finished chains, from any file that `solve -o` writes.

use std::path::Path;

use maxchain_model::Chain;
use serde::Deserialize;

use crate::edge_list::{EdgeList, header_line};
use crate::graph::{GraphOptions, MatrixFile};
use crate::matrix_market::MatrixMarket;
use crate::source::Source;
use crate::square::Square;
use crate::table::Table;
use crate::{Error, Result, json};

/// The part of a saved result that holds its chain.
#[derive(Deserialize)]
#[serde(expecting = "a saved result")]
struct Saved {
    status: String,
    outcome: Outcome,
}

#[derive(Deserialize)]
struct Outcome {
    optimal: Option<Optimal>,
}

#[derive(Deserialize)]
struct Optimal {
    chain: Chain,
}

/// Reads a saved result, Matrix Market, a square table or `from,to,probability` rows.
pub fn read_chain(path: &Path) -> Result<Chain> {
    let source = Source::read(path)?;
    let refuse = |cause: &dyn ToString| Error::input(path, None, cause.to_string());
    if json::is_json(&source) {
        let Saved { status, outcome } = json::parse(&source, source.text()?)?;
        let no_chain = || refuse(&format!("the result is {status:?}, so it holds no chain"));
        let Optimal { chain } = outcome.optimal.ok_or_else(no_chain)?;
        chain.check_rows().map_err(|error| refuse(&error))?;
        return Ok(chain);
    }
    let (labels, entries) = if MatrixMarket::open(&source)?.is_some() {
        let file = MatrixFile::<f64>::read(&source, &GraphOptions::default())?;
        (file.labels, file.entries)
    } else {
        let table = Table::new(&source)?;
        let edge_list = || EdgeList::read(&table, None).map(EdgeList::into_chain);
        if header_line(&table)?.is_some() {
            edge_list()?
        } else {
            match Square::new(&table).and_then(|square| Ok((square.entries()?, square))) {
                Ok((entries, square)) => {
                    return Chain::new(square.labels.clone(), entries.sparse())
                        .map_err(|error| square.blame(error));
                }
                Err(error) if table.head()?.iter().all(|row| row.width() == 3) => {
                    edge_list().or(Err(error))?
                }
                Err(error) => return Err(error),
            }
        }
    };
    Chain::new(labels, entries.sparse()).map_err(|error| refuse(&error))
}
