//! One function for each command. Those that study a finished chain are in [`study`].

mod estimate;
pub mod ranges;
mod study;

use std::path::PathBuf;

use clap::CommandFactory;
use maxchain::{Answer, Batch, Error, Format, Options, Outcome, Problem, Report, Stop};
use serde::Serialize;

use crate::args::{self, Cli, Command, Input, Limits, Solver};
use crate::files::{check_names, check_places};
use crate::{Exit, Terminal, threads};

pub fn run(command: Command, terminal: &Terminal) -> Result<Exit, Error> {
    match command {
        Command::Solve(args) => solve(&args, terminal),
        Command::Feasible(args) => feasible(&args, terminal),
        Command::Ranges(args) => ranges::run(&args, terminal),
        Command::Verify(args) => verify(&args, terminal),
        Command::Compare(args) => compare(&args, terminal),
        Command::System(args) => system(&args, terminal),
        Command::Analyze(args) => study::analyze(&args, terminal),
        Command::Simulate(args) => study::simulate(&args, terminal),
        Command::Estimate(args) => estimate::estimate(&args, terminal),
        Command::Completions { shell } => {
            // clap_complete panics on a failed write, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "maxchain", &mut script);
            terminal.stream(|out| out.write_all(&script))?;
            Ok(Exit::Success)
        }
    }
}

fn solve(args: &args::Solve, terminal: &Terminal) -> Result<Exit, Error> {
    check_names(&args.output, &[".mtx", ".csv", ".tsv", ".dot", ".json"])?;
    check_names(&args.plot, &[".svg"])?;
    check_names(&args.flows, &[".csv", ".tsv", ".mtx"])?;
    let options = args
        .limits
        .apply(args.solver.options(), &args.input.paths(), terminal)?;
    let outputs = args.output.iter().chain(&args.plot).chain(&args.flows);
    let problem = read(&args.input, outputs, terminal)?;
    let answer = maxchain::solve(&problem, &options)?;
    if is_interrupted(&answer) {
        return present(&answer, terminal);
    }
    let has_content =
        |path: &&PathBuf| answer.chain().is_some() || Format::of(path) == Some(Format::Json);
    let (possible, mut left): (Vec<_>, Vec<_>) = args.output.iter().partition(has_content);
    write(terminal, |batch| {
        if let Some(path) = &args.plot {
            match answer.plot(&problem)? {
                Some(svg) => batch.add(path, |out| out.write_all(svg.as_bytes()))?,
                None => left.push(path),
            }
        }
        match &args.flows {
            Some(path) if answer.chain().is_some() => batch.add_flows(path, &answer)?,
            unwritten => left.extend(unwritten),
        }
        possible
            .iter()
            .try_for_each(|path| batch.add_answer(path, &answer))
    })?;
    let exit = present(&answer, terminal)?;
    let unwritten = |path: &&PathBuf| {
        format!(
            "{} was not written: there is no {}",
            path.display(),
            if answer.chain().is_some() {
                "picture of this"
            } else {
                "chain"
            }
        )
    };
    terminal.note(left.iter().map(unwritten).collect());
    Ok(exit)
}

fn feasible(args: &args::Feasible, terminal: &Terminal) -> Result<Exit, Error> {
    check_names(&args.output, &[".json"])?;
    let options = Options::default().with_test(args.method, args.backend)?;
    let options = args.limits.apply(options, &args.input.paths(), terminal)?;
    let problem = read(&args.input, &args.output, terminal)?;
    let answer = maxchain::feasibility(&problem, &options)?;
    if !is_interrupted(&answer) {
        write(terminal, |batch| {
            args.output
                .iter()
                .try_for_each(|path| batch.add_answer(path, &answer))
        })?;
    }
    present(&answer, terminal)
}

fn verify(args: &args::Verify, terminal: &Terminal) -> Result<Exit, Error> {
    #[derive(Serialize)]
    struct Verified<'a> {
        verified: bool,
        #[serde(flatten)]
        report: &'a Report,
    }
    let options = args
        .limits
        .apply(args.accuracy.options(), &args.input.paths(), terminal)?;
    let problem = read(&args.input, [], terminal)?;
    let saved = Answer::load(&args.result)?;
    terminal.begin("verifying");
    let name = args.result.display();
    match maxchain::verify(&problem, &saved, &options) {
        Ok(ref report) => {
            let verified = Verified {
                verified: true,
                report,
            };
            let within = report
                .tolerance
                .map_or(" in exact arithmetic".into(), |tolerance| {
                    format!(" to a tolerance of {tolerance:e}")
                });
            terminal.print(
                &verified,
                &format_args!("{name} is verified{within}\n{report}"),
            )?;
            Ok(Exit::Success)
        }
        Err(Error::NotVerified(flaw)) => {
            let refusal =
                serde_json::json!({ "verified": false, "status": "stopped", "reason": flaw });
            terminal.print(&refusal, &format_args!("{name} is not verified"))?;
            terminal.tell("not verified", &flaw);
            Ok(Exit::Stopped)
        }
        Err(error) => Err(error),
    }
}

fn compare(args: &args::Compare, terminal: &Terminal) -> Result<Exit, Error> {
    check_names(&args.output, &[".json"])?;
    check_names(&args.plot, &[".svg"])?;
    let options = Options {
        methods: args.method.clone(),
        max_iterations: args.max_iterations,
        ..args.accuracy.options()
    };
    let options = args.limits.apply(options, &args.input.paths(), terminal)?;
    let problem = read(&args.input, args.output.iter().chain(&args.plot), terminal)?;
    let comparison = maxchain::compare(&problem, &options)?;
    if !comparison
        .runs
        .iter()
        .any(|(_, answer)| is_interrupted(answer))
    {
        write(terminal, |batch| {
            if let Some(path) = &args.plot {
                batch.add(path, |out| out.write_all(comparison.plot().as_bytes()))?;
            }
            args.output
                .iter()
                .try_for_each(|path| batch.add_json(path, &comparison))
        })?;
    }
    terminal.print(&comparison, &comparison)?;
    terminal.note(comparison.notes());
    let explanation = || comparison.answer()?.explanation();
    if let Some(words) = comparison.reason.clone().or_else(explanation) {
        terminal.tell(&comparison.status.to_string(), &words);
    }
    Ok(comparison.status.into())
}

fn system(args: &args::System, terminal: &Terminal) -> Result<Exit, Error> {
    let files = ["A.mtx", "B.mtx", "C.mtx", "D.mtx", "b.mtx", "unknowns.csv"]
        .map(|name| args.output.join(name));
    let options = args
        .limits
        .apply(Options::default(), &args.input.paths(), terminal)?;
    let existing = files.iter().filter(|path| path.exists());
    let system = maxchain::system(&read(&args.input, existing, terminal)?, &options)?;
    write(terminal, |batch| batch.add_system(&args.output, &system))?;
    let (rows, columns, entries) = (system.d.nrows(), system.d.ncols(), system.d.nnz());
    let (folder, gamma, states) = (args.output.display(), system.gamma, system.labels.len());
    terminal.print(
        &serde_json::json!({ "states": states, "rows": rows, "columns": columns, "entries": entries, "gamma": gamma }),
        &format_args!("D is {rows} by {columns}, with {entries} entries; A, B, C, D and b are in {folder}\n\
                       unknowns.csv names the move behind each unknown: p[t + {states}·s] is P(t, s) / {gamma}, counting from 0"),
    )?;
    Ok(Exit::Success)
}

/// Reads the problem, once the `outputs` are known to be safe.
fn read<'a>(
    input: &Input,
    outputs: impl IntoIterator<Item = &'a PathBuf> + Clone,
    terminal: &Terminal,
) -> Result<Problem, Error> {
    let mut files = input.paths();
    check_places(outputs.clone(), &files)?;
    terminal.begin("reading");
    let problem = input.read(&mut files)?;
    check_places(outputs, &files)?;
    terminal.begin("solving");
    Ok(problem)
}

/// After Ctrl-C the report is printed, and the old files stay.
fn is_interrupted(answer: &Answer) -> bool {
    matches!(
        answer.outcome(),
        Outcome::Stopped {
            why: Stop::Cancelled,
            ..
        }
    )
}

/// Writes all the files that `add` names, or none.
fn write(
    terminal: &Terminal,
    add: impl FnOnce(&mut Batch) -> Result<(), Error>,
) -> Result<(), Error> {
    terminal.writing(|| {
        let mut batch = Batch::new(terminal.control());
        add(&mut batch)?;
        batch.commit()
    })
}

fn present(answer: &Answer, terminal: &Terminal) -> Result<Exit, Error> {
    let pointer = if answer.chain().is_some() && answer.report().model.is_table() {
        "\n`maxchain ranges` shows how far each inferred entry could vary."
    } else {
        ""
    };
    terminal.print(answer.report(), &format_args!("{answer}{pointer}"))?;
    terminal.note(answer.notes());
    if let Some(words) = answer.explanation() {
        terminal.tell(&answer.status().to_string(), &words);
    }
    Ok(answer.status().into())
}

impl args::Accuracy {
    fn options(&self) -> Options {
        Options {
            tolerance: self.tolerance,
            ..Options::default()
        }
    }
}

impl Solver {
    fn options(&self) -> Options {
        Options {
            method: self.method,
            max_iterations: self.max_iterations,
            ..self.accuracy.options()
        }
    }
}

impl Limits {
    /// Completes and checks `options`, and sets up the threads for work on these `inputs`.
    fn apply(
        &self,
        options: Options,
        inputs: &[PathBuf],
        terminal: &Terminal,
    ) -> Result<Options, Error> {
        let mut options = options.with_seconds(self.time_limit.unwrap_or(f64::INFINITY))?;
        (options.control, options.threads) = (terminal.control().clone(), self.threads);
        options.check()?;
        threads::start(options.threads.take(), inputs);
        Ok(options)
    }
}
