//! The way back from observed paths to a table, or to a chain.

use maxchain::formats::{self, ObservedPath, PathStates};
use maxchain::{Batch, Error, Estimate, Labels, Options, Sparse};

use super::write;
use crate::files::{check_names, check_places};
use crate::{Exit, Terminal, args};

pub fn estimate(args: &args::Estimate, terminal: &Terminal) -> Result<Exit, Error> {
    let kinds = [".csv", ".tsv", ".json", ".mtx"];
    check_names(&args.output, &kinds[..3 + usize::from(args.complete)])?;
    check_names(&args.errors, &kinds[..2])?;
    let inputs = [&args.paths[..], args.template.as_slice()].concat();
    check_places(args.output.iter().chain(&args.errors), &inputs)?;
    let options = args.limits.apply(Options::default(), &inputs, terminal)?;
    terminal.begin("reading");
    let (labels, template, paths) = read(args)?;
    let add_errors = |batch: &mut Batch, estimate: &Estimate| {
        let mut paths = args.errors.iter();
        paths.try_for_each(|path| batch.add_table(path, &labels, &estimate.standard_errors()))
    };
    let (template, mut outputs) = (template.as_ref(), args.output.iter());
    terminal.begin("estimating");
    let estimate = if args.complete {
        let found = maxchain::estimate_complete(&labels, template, &paths, args.level, &options)?;
        write(terminal, |batch| {
            add_errors(batch, &found.estimate)?;
            outputs.try_for_each(|path| batch.add_completion(path, &found))
        })?;
        terminal.print(&found, &found)?;
        found.estimate
    } else {
        let found = maxchain::estimate(&labels, template, &paths, args.level)?;
        write(terminal, |batch| {
            add_errors(batch, &found)?;
            outputs.try_for_each(|path| batch.add_estimate(path, &found))
        })?;
        terminal.print(&found, &found)?;
        found
    };
    terminal.note(estimate.warnings);
    Ok(Exit::Success)
}

fn read(args: &args::Estimate) -> Result<(Labels, Option<Sparse>, Vec<ObservedPath>), Error> {
    let (files, columns) = (args.paths.iter(), args.columns.as_ref());
    let (labels, template) = match &args.template {
        Some(path) => formats::read_template(path).map(|(labels, table)| (labels, Some(table)))?,
        None => {
            let mut states = PathStates::default();
            files
                .clone()
                .try_for_each(|path| states.read(path, columns))?;
            (states.into_labels(), None)
        }
    };
    let paths = files.map(|path| formats::read_paths(path, &labels, columns));
    let paths = paths.collect::<Result<Vec<_>, _>>()?.concat();
    Ok((labels, template, paths))
}
