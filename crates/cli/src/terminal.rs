//! Standard output and error, the progress line, and Ctrl-C.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use indicatif_log_bridge::LogWrapper;
use log::{Level, LevelFilter};
use maxchain::{Control, Error, Progress, Stop, formats};
use serde::Serialize;

use crate::Exit;
use crate::args::Display;

/// Work that ends sooner than this shows no progress line.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
const PROGRESS_TICK: Duration = Duration::from_millis(100);
/// How long interrupted work has to end by itself, before the process ends without it.
const GRACE: Duration = Duration::from_secs(1);

/// The user's end of the program. Clones share it.
#[derive(Clone)]
pub struct Terminal {
    display: Display,
    control: Control,
    line: ProgressBar,
    /// What the progress line says; `None` while there should be no line.
    activity: Arc<Mutex<Option<Progress>>>,
    is_writing: Arc<AtomicBool>,
}

impl Terminal {
    /// Takes over logging and Ctrl-C.
    pub fn new(display: Display) -> Self {
        let is_shown = io::stderr().is_terminal() && !display.quiet;
        let lines = match is_shown {
            true => MultiProgress::new(),
            false => MultiProgress::with_draw_target(ProgressDrawTarget::hidden()),
        };
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3}  {wide_msg}");
        let line = ProgressBar::no_length().with_style(style.expect("the template is sound"));
        let mut terminal = Self {
            display,
            control: Control::default(),
            line: lines.add(line),
            activity: Arc::default(),
            is_writing: Arc::default(),
        };
        start_logging(display, lines);
        if is_shown {
            let watcher = terminal.clone();
            terminal.control = terminal
                .control
                .with_observer(move |step| watcher.show(Some(step)));
            let ticker = terminal.clone();
            // Without this thread there is no progress line, and nothing else is lost.
            let _ = std::thread::Builder::new().spawn(move || ticker.keep_drawing());
        }
        let handler = terminal.clone();
        if let Err(cause) = crate::signals::on_interrupt(move || handler.interrupt()) {
            log::debug!("Ctrl-C will end the program without a report: {cause}");
        }
        terminal
    }

    /// What Ctrl-C cancels, and what feeds the progress line.
    pub fn control(&self) -> &Control {
        &self.control
    }

    /// Whether `--json` was given.
    pub fn prints_json(&self) -> bool {
        self.display.json
    }

    /// Names the stage on the progress line.
    pub fn begin(&self, stage: &'static str) {
        self.show(Some(Progress {
            stage,
            iteration: 0,
            residual: None,
        }));
    }

    /// Runs `write`, which looks for Ctrl-C often and has temporary files to remove.
    pub fn writing<T>(&self, write: impl FnOnce() -> T) -> T {
        self.begin("writing");
        self.is_writing.store(true, Ordering::SeqCst);
        let written = write();
        self.is_writing.store(false, Ordering::SeqCst);
        written
    }

    /// Removes the progress line for good.
    pub fn clear(&self) {
        self.show(None);
        self.line.finish_and_clear();
    }

    fn show(&self, step: Option<Progress>) {
        *self.activity.lock().expect("no holder panics") = step;
    }

    fn keep_drawing(&self) {
        std::thread::sleep(PROGRESS_DELAY);
        while !self.line.is_finished() {
            if let Some(step) = *self.activity.lock().expect("no holder panics") {
                let mut words = step.stage.to_owned();
                if step.iteration > 0 {
                    words += &format!(", step {}", step.iteration);
                }
                if let Some(residual) = step.residual {
                    words += &format!(", residual {residual:.1e}");
                }
                self.line.set_message(words);
                self.line.tick();
            }
            std::thread::sleep(PROGRESS_TICK);
        }
    }

    /// Reading a file, or one long factorisation, does not look at the control.
    fn interrupt(&self) {
        self.control.cancel();
        std::thread::sleep(GRACE);
        if self.is_writing.load(Ordering::SeqCst) {
            std::thread::sleep(3 * GRACE);
        }
        std::process::exit(self.stopped(&Stop::Cancelled) as i32);
    }

    /// Reports a stop that came with no answer.
    pub fn stopped(&self, why: &Stop) -> Exit {
        self.clear();
        self.tell("stopped", why);
        if self.display.json {
            let report = serde_json::json!({ "status": "stopped", "reason": why.to_string() });
            // The exit status says the same.
            let _ = self.print(&report, &"");
        }
        Exit::Stopped
    }

    /// Writes a message to standard error, whatever the level of logging.
    pub fn tell(&self, kind: &str, message: &dyn fmt::Display) {
        // If standard error is closed there is nowhere left to say so.
        let _ = self
            .line
            .suspend(|| writeln!(io::stderr(), "{kind}: {message}"));
    }

    /// Writes notes to standard error, unless the user asked for quiet.
    pub fn note(&self, notes: Vec<String>) {
        for note in notes.iter().filter(|_| !self.display.quiet) {
            self.tell("note", note);
        }
    }

    /// Prints the `report` under `--json`, and otherwise the `summary`.
    pub fn print(&self, report: &impl Serialize, summary: &dyn fmt::Display) -> Result<(), Error> {
        self.stream(|out| match self.display.json {
            true => serde_json::to_writer(&mut *out, report)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(out)),
            false => writeln!(out, "{summary}"),
        })
    }

    /// Lets `write` fill standard output. A reader that has gone away is no failure.
    pub fn stream(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.clear();
        let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                let path = "standard output".into();
                Err(formats::Error::Io { path, cause }.into())
            }
            _ => Ok(()),
        }
    }
}

/// `RUST_LOG` overrides the flags.
fn start_logging(display: Display, lines: MultiProgress) {
    let level = match display.verbose {
        _ if display.quiet => LevelFilter::Error,
        0 => LevelFilter::Warn,
        1 => LevelFilter::Debug,
        _ => LevelFilter::Trace,
    };
    let logger = env_logger::Builder::new()
        .filter_module("maxchain", level)
        .parse_default_env()
        .format(|out, record| match record.level() {
            Level::Warn => writeln!(out, "warning: {}", record.args()),
            level => writeln!(out, "{}: {}", level.as_str().to_lowercase(), record.args()),
        })
        .build();
    let level = logger.filter();
    if LogWrapper::new(lines, logger).try_init().is_ok() {
        log::set_max_level(level);
    }
}
