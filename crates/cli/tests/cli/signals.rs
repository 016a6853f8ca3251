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
