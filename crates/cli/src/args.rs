//! The command line, and its help.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, ArgGroup, Args, Parser, Subcommand};
use maxchain::formats::facts::parse_mean;
use maxchain::formats::{Columns, parse_number};
use maxchain::model::Softness;
use maxchain::{
    AnalysisOptions, Assume, Backend, Construction, Figure, Method, Number, Relation, Test,
};

/// Completes a partially known stationary Markov chain by maximum entropy, with certified verdicts.
#[derive(Debug, Parser)]
#[command(
    name = "maxchain",
    version,
    after_help = "\
Examples:
  maxchain solve table.csv -o completed.csv
  maxchain solve --graph moves.csv --stationary weights.csv -o P.mtx

Exit status: 0 solved, feasible or verified; 1 an I/O failure; 2 bad input or usage;
3 infeasible; 4 stopped, undecided or not verified."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub display: Display,
}

#[derive(Clone, Copy, Debug, Args)]
#[command(next_help_heading = "Display")]
pub struct Display {
    /// Print one JSON object in place of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Log what is being done; repeat for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// Show no notes, warnings or progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Complete the chain, or prove that no completion exists
    #[command(after_help = "\
Examples:
  maxchain solve table.csv -o completed.csv -o result.json --plot chain.svg
  maxchain solve --graph moves.csv --stationary weights.csv --floor 0.05
  maxchain solve --graph roads.csv --link-counts counts.csv --soft auto --flows flows.csv
  maxchain solve --graph moves.mtx --parry -o P.mtx")]
    Solve(Solve),
    /// Decide whether a completion exists, with a proof either way
    #[command(after_help = "\
Example:
  maxchain feasible --graph moves.csv --stationary weights.csv -o proof.json")]
    Feasible(Feasible),
    /// Find the least and greatest value of each unknown entry, over every completion
    #[command(after_help = "\
Examples:
  maxchain ranges table.csv -o ranges.csv --plot ranges.svg
  maxchain ranges --graph moves.csv --stationary weights.csv --move a,b")]
    Ranges(crate::commands::ranges::Ranges),
    /// Recheck a saved answer or certificate, without solving
    #[command(after_help = "\
Give the problem with the options that it was solved with.

Example:
  maxchain verify table.csv --result result.json")]
    Verify(Verify),
    /// Run every method that applies, and check that they agree
    #[command(after_help = "\
Example:
  maxchain compare table.csv --time-limit 10 --plot race.svg")]
    Compare(Compare),
    /// Write the linear system D·p = b, as the paper indexes it
    #[command(after_help = "\
Example:
  maxchain system table.csv -o system")]
    System(System),
    /// Study a chain: classes, stationary laws, mixing, hitting times, visible and hidden stays
    #[command(after_help = "\
A problem is solved first.

Examples:
  maxchain analyze table.csv
  maxchain analyze --chain P.mtx --target 1 --target 2 -o analysis.json
  maxchain analyze --chain P.csv --only gap,worst-times --costs minutes.csv")]
    Analyze(Analyze),
    /// Draw a sample path, one label a line
    #[command(after_help = "\
A problem is solved first.

Examples:
  maxchain simulate table.csv --steps 1e6 --seed 1 --observed -o path.txt
  maxchain simulate --chain result.json --steps 100 --construction restart")]
    Simulate(Simulate),
    /// Estimate a table from observed paths, test H1, and complete the table if asked
    #[command(after_help = "\
Examples:
  maxchain estimate path.txt -o P.csv
  maxchain estimate path.txt --template table.csv --complete -o P.csv --errors errors.csv")]
    Estimate(Estimate),
    /// Print a completion script for a shell
    #[command(after_help = "\
Example:
  source <(maxchain completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// A problem, in any of its forms.
#[derive(Debug, Args)]
#[command(
    next_help_heading = "Problem",
    group = ArgGroup::new("source").args(["table", "graph", "adjacency"]).required(true),
    group = ArgGroup::new("visits").args(["stationary", "known_weights", "parry", "departures"])
)]
pub struct Input {
    /// A transition table in which ? is unknown and 0 is forbidden, or a .json problem
    #[arg(value_name = "TABLE")]
    pub table: Option<PathBuf>,
    /// The hypotheses for a table: the paper's H1 and H2, H1 alone, or none
    #[arg(long, default_value = "paper", value_parser = choice(&Assume::ALL, Assume::name))]
    pub assume: Assume,
    /// The allowed moves, as an edge list, Matrix Market, DIMACS or TNTP
    #[arg(long, value_name = "FILE")]
    pub graph: Option<PathBuf>,
    /// The allowed moves, as a square table
    #[arg(long, value_name = "FILE")]
    pub adjacency: Option<PathBuf>,
    /// Take the graph's values as a prior, and find the nearest chain
    #[arg(long, conflicts_with = "table")]
    pub prior: bool,
    /// A prior for a table, as any matrix over its states
    #[arg(long, value_name = "FILE", conflicts_with_all = GRAPHS)]
    pub prior_from: Option<PathBuf>,
    /// Add the reverse of each move of the graph
    #[arg(long, conflicts_with = "table")]
    pub undirected: bool,
    /// Let each state of the graph stay put
    #[arg(long, conflicts_with = "table")]
    pub stay: bool,
    /// Whether an edge list's first row names its columns
    #[arg(long, conflicts_with = "table", value_parser = choice(&[true, false], yes_or_no))]
    pub header: Option<bool>,
    /// An edge list's columns, by name or by number from 1
    #[arg(long, value_name = "FROM,TO[,VALUE]", conflicts_with_all = ["table", "adjacency"])]
    pub columns: Option<Columns>,
    /// The graph's stationary weights, up to scale, or the word "uniform"
    #[arg(long, value_name = "FILE", conflicts_with = "table", help_heading = VISITS)]
    pub stationary: Option<PathBuf>,
    /// Stationary probabilities of some or all states, as label,weight rows
    #[arg(long, value_name = "FILE", help_heading = VISITS)]
    pub known_weights: Option<PathBuf>,
    /// Leave the graph's weights free, which gives the Parry chain
    #[arg(long, conflicts_with = "table", help_heading = VISITS)]
    pub parry: bool,
    /// Visits counted at some states, in any unit, as state,count rows
    #[arg(long, value_name = "FILE", conflicts_with = "visits", help_heading = VISITS)]
    pub counts: Option<PathBuf>,
    /// Traffic counted on some moves, in the same unit, as from,to,count rows
    #[arg(long, value_name = "FILE", conflicts_with = "visits", help_heading = VISITS)]
    pub link_counts: Option<PathBuf>,
    /// The flow out of each state, in place of stationarity; the graph may be rectangular
    #[arg(long, value_name = "FILE", requires = "arrivals", conflicts_with = "table", help_heading = VISITS)]
    pub departures: Option<PathBuf>,
    /// The flow into each state; it is scaled to the total of the departures
    #[arg(long, value_name = "FILE", requires = "departures", conflicts_with_all = ["table", "stationary", "known_weights", "parry", "counts", "link_counts"], help_heading = VISITS)]
    pub arrivals: Option<PathBuf>,
    /// Only come near the weights, counts or arrivals: at a strength above 0, or "auto" to cross-validate
    #[arg(long, value_name = "λ", allow_negative_numbers = true, value_parser = softness, help_heading = VISITS)]
    pub soft: Option<Softness>,
    /// Limits on the probabilities of some moves, as from,to,min,max rows
    #[arg(long, value_name = "FILE", help_heading = MOVES)]
    pub bounds: Option<PathBuf>,
    /// The least probability of each move of a graph, or each unknown entry of a table
    #[arg(long, value_name = "P", allow_negative_numbers = true, value_parser = number, help_heading = MOVES)]
    pub floor: Option<Number>,
    /// Named costs, as from,to,NAME… or state,NAME… rows under a header
    #[arg(long, value_name = "FILE", help_heading = MOVES)]
    pub costs: Option<PathBuf>,
    /// A limit on a mean cost, as 'NAME<=V', 'NAME=V' or 'NAME>=V'; repeatable
    #[arg(long, value_name = "LIMIT", requires = "costs", value_parser = mean, help_heading = MOVES)]
    pub mean: Vec<(String, Relation, Number)>,
    /// Make each move as often as its reverse (detailed balance)
    #[arg(long, help_heading = MOVES)]
    pub reversible: bool,
}

const VISITS: &str = "Visits";
const MOVES: &str = "Limits on moves";
const GRAPHS: [&str; 2] = ["graph", "adjacency"];

#[derive(Debug, Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Stop after this long; reading and writing are not counted
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    pub time_limit: Option<f64>,
    /// The most threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Solver")]
pub struct Solver {
    /// How to find the chain
    #[arg(long, default_value = "auto", value_parser = choice(&Method::ALL, Method::name))]
    pub method: Method,
    /// Stop after this many sweeps and steps
    #[arg(long, value_name = "N", value_parser = count)]
    pub max_iterations: Option<usize>,
    #[command(flatten)]
    pub accuracy: Accuracy,
}

#[derive(Debug, Args)]
pub struct Accuracy {
    /// The residual and gap to meet [default: 1e-10; 1e-6 for conic]
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
}

#[derive(Debug, Args)]
pub struct Solve {
    /// Write the chain (.mtx, .csv, .tsv, .dot) or the result with its evidence (.json); repeatable
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Write from,to,flow (.csv, .tsv, .mtx): in the unit of the counts or departures, or summing to 1
    #[arg(long, value_name = "FILE")]
    pub flows: Option<PathBuf>,
    /// Draw the chain as a heat map, or the obstruction
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub solver: Solver,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, Args)]
pub struct Feasible {
    /// Write the verdict with its proof
    #[arg(short, long, value_name = "FILE.json")]
    pub output: Vec<PathBuf>,
    /// An exact max-flow, the linear program D·p = b, or its Farkas dual
    #[arg(long, default_value = "auto", value_parser = choice(&Test::ALL, Test::name))]
    pub method: Test,
    /// The solver for lp and farkas [default: clarabel]
    #[arg(long, value_parser = choice(Backend::ALL, Backend::name))]
    pub backend: Option<Backend>,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, Args)]
pub struct Verify {
    /// What solve or feasible wrote
    #[arg(long, value_name = "FILE.json")]
    pub result: PathBuf,
    #[command(flatten)]
    pub accuracy: Accuracy,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, Args)]
pub struct Compare {
    /// Write the reports, with their residual histories
    #[arg(short, long, value_name = "FILE.json")]
    pub output: Vec<PathBuf>,
    /// The methods to run; repeatable, or with commas [default: all that apply]
    #[arg(long, alias = "methods", value_delimiter = ',', value_parser = choice(&Method::ALL, Method::name))]
    pub method: Vec<Method>,
    /// Stop each method after this many sweeps and steps
    #[arg(long, value_name = "N", value_parser = count)]
    pub max_iterations: Option<usize>,
    /// Draw each method's residual against time
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten)]
    pub accuracy: Accuracy,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, Args)]
pub struct System {
    /// The folder for A.mtx, B.mtx, C.mtx, D.mtx, b.mtx and unknowns.csv
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub limits: Limits,
}

/// A finished chain, or a problem to solve first.
#[derive(Debug, Args)]
pub struct Subject {
    #[command(flatten)]
    pub input: Input,
    /// A finished chain, as any matrix or result that solve writes
    #[arg(
        long,
        value_name = "FILE",
        group = "source",
        help_heading = "Problem",
        conflicts_with_all = [
            "known_weights", "assume", "stationary", "parry", "soft", "prior", "undirected", "stay",
            "prior_from", "counts", "link_counts", "departures", "arrivals", "bounds", "floor", "mean",
            "reversible", "method", "max_iterations", "tolerance",
        ]
    )]
    pub chain: Option<PathBuf>,
    #[command(flatten)]
    pub solver: Solver,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Debug, Args)]
pub struct Analyze {
    /// Write the whole analysis
    #[arg(short, long, value_name = "FILE.json")]
    pub output: Vec<PathBuf>,
    /// Find the hitting times to this state; repeat for a set of states
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    pub target: Vec<String>,
    /// Find the chance of reaching this set before the others; repeat for each set
    #[arg(long, value_name = "LABEL[,LABEL…]", allow_negative_numbers = true)]
    pub end: Vec<String>,
    /// Work out only these figures, even where they take long
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = choice(&Figure::ALL, Figure::name))]
    pub only: Vec<Figure>,
    /// How many of the slowest time scales to find
    #[arg(long, value_name = "N", default_value_t = AnalysisOptions::default().time_scales)]
    pub time_scales: usize,
    /// The most states for dense algebra: Q and R, and eigenvalues that sparse methods leave unsettled
    #[arg(long, value_name = "N", default_value_t = AnalysisOptions::default().dense_limit)]
    pub dense_limit: usize,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Debug, Args)]
pub struct Simulate {
    /// The length of the path, such as 1000 or 1e6
    #[arg(long, value_name = "N", value_parser = count)]
    pub steps: usize,
    /// The same seed gives the same path
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Step by step, or from visible and hidden stays of geometric lengths
    #[arg(long, default_value = "direct", value_parser = choice(&Construction::ALL, Construction::name))]
    pub construction: Construction,
    /// Print ? for each step that an observer would not see
    #[arg(long)]
    pub observed: bool,
    /// The first state [default: drawn from the stationary law]
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    pub start: Option<String>,
    /// Write the path here, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Debug, Args)]
pub struct Estimate {
    /// Observed paths: one label a line, one path a line, or a panel; ? is a step that was not seen
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// A panel's columns, by name or by number from 1
    #[arg(long, value_name = "[SUBJECT,[TIME,]]STATE")]
    pub columns: Option<Columns>,
    /// A table in which 0 is a forbidden move, and a row with ? is a hidden state; paths that are seen whole need none
    #[arg(long, value_name = "TABLE")]
    pub template: Option<PathBuf>,
    /// Complete the table too, with a standard error for every entry
    #[arg(long)]
    pub complete: bool,
    /// Reject H1 if the p-value is below this
    #[arg(long, value_name = "NUMBER", default_value_t = 0.05)]
    pub level: f64,
    /// Write the table (.csv, .tsv; .mtx with --complete) or every figure (.json); repeatable
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Write the standard errors as a table (.csv, .tsv)
    #[arg(long, value_name = "FILE")]
    pub errors: Option<PathBuf>,
    #[command(flatten)]
    pub limits: Limits,
}

/// A whole number, perhaps with an exponent.
fn count(text: &str) -> Result<usize, &'static str> {
    let is_whole = |value: &f64| value.fract() == 0.0 && (0.0..=1e18).contains(value);
    let with_exponent = || Some(text.parse().ok().filter(is_whole)? as usize);
    let count = text.parse().ok().or_else(with_exponent);
    count.ok_or("it must be a whole number, such as 1000 or 1e6")
}

/// An exact decimal, fraction or percentage.
fn number(text: &str) -> Result<Number, &'static str> {
    parse_number(text.trim()).ok_or("it must be a number, such as 0.05 or 1/20")
}

fn softness(text: &str) -> Result<Softness, &'static str> {
    match text.parse() {
        Ok(strength) => Ok(Softness::Strength(strength)),
        Err(_) if text.eq_ignore_ascii_case("auto") => Ok(Softness::Auto),
        Err(_) => Err("it must be a number above 0, or auto"),
    }
}

fn mean(text: &str) -> Result<(String, Relation, Number), &'static str> {
    parse_mean(text)
        .ok_or("it must be NAME<=V, NAME=V or NAME>=V, in quotes so that the shell leaves it whole")
}

/// One of `all`, by its name. Help and completions list the names.
fn choice<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().map(|&one| name(one))).map(move |given| {
        let mut choices = all.iter().copied();
        let found = choices.find(|&one| name(one) == given);
        found.expect("clap has checked the name")
    })
}

fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}

#[test]
fn every_command_is_well_formed_and_has_an_example() {
    let program = <Cli as clap::CommandFactory>::command();
    for command in program.get_subcommands() {
        let help = command.get_after_help().map(ToString::to_string);
        let example = format!("maxchain {}", command.get_name());
        assert!(
            help.is_some_and(|help| help.contains(&example)),
            "{example}"
        );
    }
    program.debug_assert();
}
