//! Ctrl-C and SIGTERM.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{Desk, Run};

#[test]
fn an_interrupted_solve_reports_stopped_and_keeps_the_old_files() {
    interrupt_with("INT");
}

#[test]
fn so_does_a_terminated_one() {
    interrupt_with("TERM");
}

fn interrupt_with(signal: &str) {
    // The paper's iteration needs very many sweeps so near the boundary.
    let desk = Desk::graph(crate::TRIANGLE, "1999999 1000000 1000000").with("r.json", "old");
    let arguments = format!(
        "solve {} --method alpha-beta --json -o r.json -vv",
        crate::GRAPH
    );
    let mut command = desk.command(&arguments);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The log fills its pipe, so the solve cannot end before the signal is sent.
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    log.find(|line| line.as_ref().unwrap().contains("residual"))
        .unwrap()
        .unwrap();
    let sent = Command::new("sh")
        .args(["-c", &format!("kill -{signal} {}", child.id())])
        .status();
    assert!(sent.unwrap().success());
    assert!(log.any(|line| line.unwrap() == "stopped: interrupted"));
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(
        (run.exit, run.json()["status"].as_str()),
        (4, Some("stopped"))
    );
    assert_eq!(desk.read("r.json"), "old");
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let desk = Desk::graph(crate::TRIANGLE, "3 4 5");
    let mut child = Command::new("sh")
        .args([
            "-c",
            "trap '' INT TERM; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_maxchain"),
        ])
        .args(format!("simulate {} --steps 1e6", crate::GRAPH).split(' '))
        .current_dir(desk.0.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // The path fills its pipe, so the run cannot end before the signals are sent.
    let mut path = BufReader::new(child.stdout.take().unwrap()).lines();
    path.next().unwrap().unwrap();
    let send = format!("kill -INT {0}; kill -TERM {0}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &send])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(1 + path.count(), 1_000_000);
    assert!(child.wait().unwrap().success());
}
