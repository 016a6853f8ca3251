//! What is written, and when nothing is.

use std::process::Stdio;

use crate::{Desk, GRAPH, NO_STAYS, Run, TRIANGLE};

#[test]
fn each_extension_gives_its_format() {
    let desk = Desk::graph(TRIANGLE, "3 4 5");
    desk.run(
        &format!(
            "solve {GRAPH} -o P.mtx -o P.csv -o P.tsv -o P.json -o P.mtx.gz -o P.dot --plot P.svg"
        ),
        0,
    );
    for name in ["P.mtx", "P.csv", "P.tsv", "P.json", "P.mtx.gz"] {
        desk.has_chain(name, "0 1/3 2/3; 1/4 0 3/4; 2/5 3/5 0", 1e-9);
    }
    assert!(desk.read("P.tsv").starts_with("from\tto\tprobability\n"));
    assert!(desk.read("P.dot").contains("digraph") && desk.read("P.svg").contains("<svg"));
    let desk = Desk::cave(NO_STAYS);
    desk.run("solve t.csv -o P.csv", 0);
    assert!(
        desk.read("P.csv")
            .lines()
            .next()
            .unwrap()
            .ends_with(",a,b,x,y,z")
    );
    desk.run("compare t.csv --plot race.svg", 0);
    assert!(desk.read("race.svg").contains("alpha-beta"));
}

#[test]
fn the_system_is_written_in_the_papers_order() {
    let desk = Desk::graph("ab ba bb", "1 3");
    desk.run(&format!("system {GRAPH} -o out"), 0);
    let entries = |name| {
        let text = desk.read(name);
        let lines = text.lines().filter(|line| !line.starts_with('%'));
        lines
            .map(|line| line.trim_end_matches(".0"))
            .collect::<Vec<_>>()
            .join("; ")
    };
    assert_eq!(
        entries("out/D.mtx"),
        "6 4 9; 1 1 1; 1 3 1; 2 2 1; 2 4 1; 3 1 0.25; 3 2 0.75; 4 3 0.25; 4 4 0.75; 5 1 1"
    );
    assert_eq!(
        entries("out/b.mtx"),
        "6 1 4; 1 1 1; 2 1 1; 3 1 0.25; 4 1 0.75"
    );
}

#[test]
fn without_a_chain_only_the_result_and_the_obstruction_are_written() {
    let outputs = "-o P.mtx -o r.json --plot r.svg";
    let desk = Desk::graph(TRIANGLE, "6 2 2");
    desk.run(&format!("solve {GRAPH} {outputs} --time-limit 0"), 4)
        .says("time limit");
    assert_eq!(desk.files(), ["g.csv", "r.json", "w.csv"]);
    desk.run(&format!("solve {GRAPH} {outputs}"), 3)
        .says("P.mtx was not written");
    assert_eq!(desk.files(), ["g.csv", "r.json", "r.svg", "w.csv"]);
}

#[test]
fn a_failed_run_leaves_every_old_file_whole() {
    let desk = Desk::cave(NO_STAYS)
        .with("P.mtx", "old")
        .with("bad.csv", ",a\na,2\n");
    std::fs::create_dir(desk.0.path().join("folder.csv")).unwrap();
    desk.run("solve bad.csv -o P.mtx -o new.json", 2);
    desk.run("solve t.csv -o P.mtx -o P.xlsx", 2).says("P.xlsx");
    desk.run("solve t.csv -o P.mtx -o missing/P.csv", 1)
        .says("missing");
    desk.run("solve t.csv -o P.mtx -o folder.csv", 1)
        .says("folder.csv");
    assert_eq!(desk.read("P.mtx"), "old");
    assert_eq!(desk.files(), ["P.mtx", "bad.csv", "folder.csv", "t.csv"]);
}

#[test]
fn an_input_is_never_an_output() {
    let problem = r#"{"version": 1, "visible": ["a"], "hidden": ["x"], "P_II": [[0.5]], "P_IE": [[0.5]], "L": "L.csv"}"#;
    let desk = Desk::cave(NO_STAYS)
        .with("p.json", problem)
        .with("L.csv", "from,to\nx,x\n");
    std::fs::hard_link(desk.0.path().join("t.csv"), desk.0.path().join("link.csv")).unwrap();
    desk.run("solve p.json", 0);
    for arguments in ["t.csv -o ./t.csv", "p.json -o p.json", "p.json -o L.csv"] {
        desk.run(&format!("solve {arguments}"), 2)
            .says("is an input");
    }
    if cfg!(unix) {
        desk.run("solve t.csv -o link.csv", 2).says("is an input");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let desk = Desk::cave(NO_STAYS);
    for arguments in [
        "solve t.csv",
        "completions bash",
        "--help",
        "simulate t.csv --steps 1e12 --seed 1",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(
            desk.command(arguments)
                .stdout(writer)
                .stderr(Stdio::piped())
                .output()
                .unwrap(),
        );
        assert_eq!((run.exit, &*run.stderr), (0, ""), "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_log_that_is_standard_output_keeps_its_lines() {
    let desk = Desk::graph("ab ba", "1 1").with("log", "earlier\n");
    let log = std::fs::File::options()
        .append(true)
        .open(desk.0.path().join("log"));
    let mut command = desk.command(&format!(
        "simulate {GRAPH} --steps 3 --start a -o /dev/stdout"
    ));
    assert!(command.stdout(log.unwrap()).status().unwrap().success());
    assert!(desk.read("log").starts_with("earlier\na\nb\na\n"));
}
