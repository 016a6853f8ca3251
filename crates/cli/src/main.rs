//! The `maxchain` program: arguments and presentation. The `maxchain` library does the work.

mod args;
mod commands;
mod files;
mod memory;
mod problem;
mod signals;
mod spelling;
mod terminal;
mod threads;

use std::process::ExitCode;

use clap::Parser;
use maxchain::{Error, Status, Stop};

use args::Cli;
use terminal::Terminal;

/// The exit statuses, on which scripts depend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Io = 1,
    BadInput = 2,
    Infeasible = 3,
    Stopped = 4,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Optimal | Status::Feasible => Self::Success,
            Status::Infeasible => Self::Infeasible,
            Status::Stopped => Self::Stopped,
        }
    }
}

fn main() -> ExitCode {
    memory::keep_freed_pages();
    maxchain::Setting::spell_with(spelling::option);
    let cli = Cli::parse();
    let terminal = Terminal::new(cli.display);
    let exit = commands::run(cli.command, &terminal).unwrap_or_else(|error| match error {
        Error::Stopped(why) => terminal.stopped(&why),
        // Ctrl-C also ends whatever was piping the input.
        _ if terminal.control().check().is_err() => terminal.stopped(&Stop::Cancelled),
        error => {
            terminal.tell("error", &error);
            match error {
                Error::File(error) if error.is_io() => Exit::Io,
                _ => Exit::BadInput,
            }
        }
    });
    terminal.clear();
    ExitCode::from(exit as u8)
}
