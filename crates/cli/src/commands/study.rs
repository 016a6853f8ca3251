//! The commands that study a chain.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use maxchain::formats::facts::{self, CostPlaces, Costs, Moves};
use maxchain::model::Cost;
use maxchain::{
    AnalysisOptions, Chain, Control, Error, Number, Options, SimulationOptions, formats,
};

use super::{present, read, write};
use crate::args::{self, Subject};
use crate::files::{check_names, check_places};
use crate::{Exit, Terminal};

/// The steps drawn between two looks at the time limit and Ctrl-C.
const STEPS_AT_ONCE: usize = 1 << 16;

pub fn analyze(args: &args::Analyze, terminal: &Terminal) -> Result<Exit, Error> {
    check_names(&args.output, &[".json"])?;
    let (chain, control) = match args.subject.chain(&args.output, terminal)? {
        ControlFlow::Continue(found) => found,
        ControlFlow::Break(exit) => return Ok(exit),
    };
    let costs = args.subject.input.costs.as_deref();
    let options = AnalysisOptions {
        targets: args.target.clone(),
        ends: (args.end.iter().map(|set| labels_in(set, &chain))).collect::<Result<_, _>>()?,
        costs: costs.map_or(Ok(Vec::new()), |path| read_costs(path, &chain))?,
        time_scales: args.time_scales,
        dense_limit: args.dense_limit,
        control,
    };
    terminal.begin("analysing");
    // From inside the pool, each parallel step starts without putting this thread to sleep.
    let analysis = Options::default().run(chain.states(), |_| {
        Ok(maxchain::analyze_only(&chain, &args.only, &options)?)
    })?;
    write(terminal, |batch| {
        let mut paths = args.output.iter();
        paths.try_for_each(|path| batch.add_json(path, &analysis))
    })?;
    terminal.print(&analysis, &analysis)?;
    Ok(Exit::Success)
}

/// The labels in a list with commas. A label may hold a comma itself, if it is given alone.
fn labels_in(list: &str, chain: &Chain) -> Result<Vec<String>, Error> {
    let is_state = |label: &str| chain.labels().position(label).is_some();
    let parts: Vec<String> = list.split(',').map(|label| label.trim().into()).collect();
    match is_state(list) {
        true if parts.len() > 1 && parts.iter().all(|label| is_state(label)) => {
            Err(Error::Usage(format!(
                "--end {list} names one state, and also several; put the several in another order"
            )))
        }
        true => Ok(vec![list.into()]),
        false => Ok(parts),
    }
}

/// A file may also price moves that the chain never makes.
fn read_costs(path: &Path, chain: &Chain) -> Result<Vec<(String, Cost)>, Error> {
    let moves = Moves {
        from: chain.labels(),
        to: chain.labels(),
        is_allowed: &|_, _| true,
    };
    let Costs { places, columns } = facts::read_costs(path, &moves)?;
    let cost = |values: Vec<Number>| match &places {
        CostPlaces::States(states) => Cost::ByState(states.iter().copied().zip(values).collect()),
        CostPlaces::Moves(moves) => Cost::ByMove(moves.iter().copied().zip(values).collect()),
    };
    Ok(columns
        .into_iter()
        .map(|(name, values)| (name, cost(values)))
        .collect())
}

pub fn simulate(args: &args::Simulate, terminal: &Terminal) -> Result<Exit, Error> {
    if terminal.prints_json() && args.output.is_none() {
        let message = "the path goes to standard output, so --json needs -o FILE for it";
        return Err(Error::Usage(message.into()));
    }
    let (chain, control) = match args.subject.chain(args.output.as_slice(), terminal)? {
        ControlFlow::Continue(found) => found,
        ControlFlow::Break(exit) => return Ok(exit),
    };
    if args.observed && chain.hidden().is_empty() {
        let message = "--observed needs to know the hidden states: give the table, or the .json that solve wrote for it";
        return Err(Error::Usage(message.into()));
    }
    let options = SimulationOptions {
        seed: args.seed,
        construction: args.construction,
        start: args.start.clone(),
        control: control.clone(),
    };
    let path = maxchain::simulate(&chain, &options)?;
    let mut stop = None;
    let may_go_on = |&(step, _): &(usize, usize)| {
        if step % STEPS_AT_ONCE == 0 {
            stop = control.step("simulating", step, None).err();
        }
        stop.is_none()
    };
    let steps = (0..args.steps)
        .zip(path)
        .take_while(may_go_on)
        .map(|(_, state)| state);
    let print = |out: &mut dyn Write| -> io::Result<()> {
        match args.observed {
            true => formats::write_path(out, chain.labels(), maxchain::observed(&chain, steps)),
            false => formats::write_path(out, chain.labels(), steps.map(Some)),
        }
    };
    let Some(file) = &args.output else {
        terminal.stream(print)?;
        return stop.map_or(Ok(Exit::Success), |why| Err(why.into()));
    };
    // A path that was cut short is not put in place.
    terminal.writing(|| {
        let mut batch = maxchain::Batch::new(&control);
        batch.add(file, print)?;
        batch.commit()
    })?;
    let (steps, seed, construction) = (args.steps, args.seed, args.construction);
    terminal.print(
        &serde_json::json!({ "steps": steps, "seed": seed, "construction": construction, "observed": args.observed }),
        &format_args!("{steps} steps are in {}", file.display()),
    )?;
    Ok(Exit::Success)
}

impl Subject {
    /// The chain, and the control for the work on it; or the end of a solve that gave no chain.
    fn chain(
        &self,
        outputs: &[PathBuf],
        terminal: &Terminal,
    ) -> Result<ControlFlow<Exit, (Chain, Control)>, Error> {
        let inputs = [self.input.paths(), Vec::from_iter(self.chain.clone())].concat();
        let mut options = self
            .limits
            .apply(self.solver.options(), &inputs, terminal)?;
        if let Some(path) = &self.chain {
            check_places(outputs, &inputs)?;
            terminal.begin("reading");
            let chain = formats::read_chain_with(path, &self.input.graph_options())?;
            return Ok(ControlFlow::Continue((chain, options.start_clock())));
        }
        let problem = read(&self.input, outputs, terminal)?;
        // The solve and what follows it share one time limit.
        (options.control, options.time_limit) = (options.start_clock(), None);
        let answer = maxchain::solve(&problem, &options)?;
        if answer.chain().is_none() {
            return present(&answer, terminal).map(ControlFlow::Break);
        }
        terminal.note(answer.notes());
        let chain = answer.into_chain().expect("there is a chain");
        Ok(ControlFlow::Continue((chain, options.control)))
    }
}
