//! The `ranges` command.

use std::path::PathBuf;

use clap::Args;
use maxchain::{Error, Format, Problem};

use super::{is_interrupted, read, write};
use crate::args::{Input, Limits, Solver};
use crate::files::check_names;
use crate::{Exit, Terminal};

#[derive(Debug, Args)]
pub struct Ranges {
    /// Write from,to,probability,least,greatest as .csv or .tsv, or all as .json; repeatable
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Only this move; repeatable [default: every unknown entry]
    #[arg(long = "move", value_name = "FROM,TO", allow_hyphen_values = true)]
    moves: Vec<String>,
    /// Draw the widest ranges
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    solver: Solver,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: &Ranges, terminal: &Terminal) -> Result<Exit, Error> {
    check_names(&args.output, &[".csv", ".tsv", ".json"])?;
    check_names(&args.plot, &[".svg"])?;
    let options = args
        .limits
        .apply(args.solver.options(), &args.input.paths(), terminal)?;
    let problem = read(&args.input, args.output.iter().chain(&args.plot), terminal)?;
    let moves = args.moves.iter().map(|text| named_move(&problem, text));
    let moves: Vec<_> = moves.collect::<Result<_, _>>()?;
    let asked = (!moves.is_empty()).then_some(&moves[..]);
    let ranges = maxchain::ranges(&problem, asked, &options)?;
    let (answer, mut left) = (&ranges.answer, Vec::new());
    if !is_interrupted(answer) {
        write(terminal, |batch| {
            match (&args.plot, args.plot.as_ref().and_then(|_| ranges.plot())) {
                (Some(path), Some(svg)) => batch.add(path, |out| out.write_all(svg.as_bytes()))?,
                (unwritten, _) => left.extend(unwritten),
            }
            for path in &args.output {
                if answer.chain().is_some() || Format::of(path) == Some(Format::Json) {
                    batch.add_ranges(path, &ranges)?;
                } else {
                    left.push(path);
                }
            }
            Ok(())
        })?;
    }
    terminal.print(&ranges, &ranges)?;
    terminal.note(answer.notes());
    if let Some(words) = answer.explanation() {
        terminal.tell(&answer.status().to_string(), &words);
    }
    let unwritten =
        |path: &&PathBuf| format!("{} was not written: there are no ranges", path.display());
    terminal.note(left.iter().map(unwritten).collect());
    Ok(answer.status().into())
}

/// The move that `text` names. A label may hold commas, so each is tried as the one between the two.
fn named_move(problem: &Problem, text: &str) -> Result<(u32, u32), Error> {
    let labels = [problem.labels(), problem.destinations()];
    let splits = text
        .match_indices(',')
        .map(|(at, _)| [text[..at].trim(), text[at + 1..].trim()]);
    let states = |ends: [&str; 2]| {
        Some((
            labels[0].position(ends[0])? as u32,
            labels[1].position(ends[1])? as u32,
        ))
    };
    let cause = match (
        &splits.clone().filter_map(states).collect::<Vec<_>>()[..],
        &splits.collect::<Vec<_>>()[..],
    ) {
        (&[found], _) => return Ok(found),
        (_, []) => "it must be FROM,TO".into(),
        ([], &[[from, to]]) => {
            let unknown = if labels[0].position(from).is_none() {
                from
            } else {
                to
            };
            format!("there is no state {unknown:?}")
        }
        ([], _) => "it is not two states with a comma between them".into(),
        _ => "it can be read as more than one move".into(),
    };
    Err(Error::Usage(format!("--move {text}: {cause}")))
}
