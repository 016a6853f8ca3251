//! The program, run as its users run it.

mod facts;
mod outputs;
mod ranges;
mod refusals;
#[cfg(unix)]
mod signals;
mod study;
mod worked;

use std::process::{Command, Output};

use maxchain::formats::read_chain;
use serde_json::Value;
use tempfile::TempDir;

const VISIBLE_ROWS: &str = ",a,b,x,y,z\na,0.4,0.4,0.1,0.1,0\nb,0.1,0.4,0.1,0.15,0.25\n";
const NO_STAYS: &str = "x,?,?,0,?,?\ny,?,?,?,0,?\nz,?,?,?,?,0\n";
const TRIANGLE: &str = "ab ac ba bc ca cb";
const GRAPH: &str = "--graph g.csv --stationary w.csv";

/// A folder to work in.
struct Desk(TempDir);

/// How one run ended.
#[derive(Debug)]
struct Run {
    exit: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// `t.csv`: two visible states, and these rows for three hidden ones.
    fn cave(hidden_rows: &str) -> Self {
        Self::new().with("t.csv", &format!("{VISIBLE_ROWS}{hidden_rows}"))
    }

    /// `g.csv` and `w.csv`, from moves such as "ab ba" and the weights of a, b, c, …
    fn graph(moves: &str, weights: &str) -> Self {
        let moves = moves
            .split(' ')
            .map(|ends| format!("{},{}\n", &ends[..1], &ends[1..]));
        let weights = ('a'..)
            .zip(weights.split(' '))
            .map(|(state, weight)| format!("{state},{weight}\n"));
        Self::new()
            .with("g.csv", &format!("from,to\n{}", moves.collect::<String>()))
            .with("w.csv", &weights.collect::<String>())
    }

    fn with(self, name: &str, text: &str) -> Self {
        std::fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn files(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_maxchain"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env_remove("RUST_LOG");
        command
    }

    /// Runs the program, which must end with this `exit` status.
    #[track_caller]
    fn run(&self, arguments: &str, exit: i32) -> Run {
        let run = Run::from(self.command(arguments).output().unwrap());
        assert_eq!(run.exit, exit, "{arguments}: {run:#?}");
        run
    }

    /// Checks the chain in a file against `rows` such as "0 1; 1/3 2/3". A 0 must be exact.
    #[track_caller]
    fn has_chain(&self, name: &str, rows: &str, tolerance: f64) {
        let chain = read_chain(&self.0.path().join(name)).unwrap();
        assert_eq!(chain.states(), rows.split(';').count());
        for (from, row) in rows.split(';').enumerate() {
            for (to, text) in row.split_whitespace().enumerate() {
                let (above, below) = text.split_once('/').unwrap_or((text, "1"));
                let known = above.parse::<f64>().unwrap() / below.parse::<f64>().unwrap();
                let (found, slack) = (
                    chain.get(from, to),
                    if known == 0.0 { 0.0 } else { tolerance },
                );
                assert!(
                    (found - known).abs() <= slack,
                    "P({from}, {to}) is {found}, not {text}"
                );
            }
        }
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            exit: output.status.code().expect("no signal ends the program"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn has(&self, pointer: &str, known: f64, tolerance: f64) -> &Self {
        let found = self.json().pointer(pointer).and_then(Value::as_f64);
        assert!(
            found.is_some_and(|found| (found - known).abs() <= tolerance),
            "{pointer} is {found:?}, not {known}"
        );
        self
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(
            self.stderr.contains(words),
            "{words:?} is not in {:?}",
            self.stderr
        );
        self
    }
}
