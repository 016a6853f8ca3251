//! Problems whose answers are known in closed form or from an independent solver.

use serde_json::json;

use crate::{Desk, GRAPH, NO_STAYS, Run, TRIANGLE};

const ALL: &[&str] = &["auto", "newton", "alpha-beta", "conic"];
const TWO: &[&str] = &["auto", "conic"];
const AUTO: &[&str] = &["auto"];

const VISIBLE: &str = "0.4 0.4 0.1 0.1 0; 0.1 0.4 0.1 0.15 0.25";
const EVERY_MOVE: &str = "x,?,?,?,?,?\ny,?,?,?,?,?\nz,?,?,?,?,?\n";
const BLOCKED: &str = "x,?,?,?,?,0\ny,?,?,0,0,?\nz,?,?,?,0,0\n";
const AGAINST_H1: &str = "x,0.5,0.1,0,?,?\ny,0,0.2,?,0,?\nz,0.25,0.25,?,?,0\n";

/// Solves by each method, checks what is known of the answer, and verifies the saved result.
/// Returns the last run.
#[track_caller]
fn solves(
    desk: &Desk,
    problem: &str,
    methods: &[&str],
    rows: Option<&str>,
    entropy: Option<f64>,
) -> Run {
    let mut last = None;
    for method in methods {
        let tolerance = if *method == "conic" { 1e-5 } else { 1e-8 };
        let run = desk.run(
            &format!("solve {problem} --method {method} --json -o P.mtx -o r.json"),
            0,
        );
        assert_eq!(run.json()["status"], "optimal");
        assert!(*method == "auto" || run.json()["method"] == *method);
        if let Some(rows) = rows {
            desk.has_chain("P.mtx", rows, tolerance);
        }
        if let Some(entropy) = entropy {
            run.has("/entropy_rate", entropy, tolerance);
        }
        desk.run(&format!("verify {problem} --result r.json"), 0);
        last = Some(run);
    }
    last.unwrap()
}

#[test]
fn tables_under_the_papers_hypotheses() {
    let no_stays = "1/5 2/5 0 2/15 4/15; 1/5 2/5 1/10 0 3/10; 1/5 2/5 4/25 6/25 0";
    let exits_given = "x,0.2,0.4,0,?,?\ny,0.2,0.4,?,0,?\nz,0.2,0.4,?,?,0\n";
    let bernoulli = ["1/5 2/5 1/10 2/15 1/6"; 3].join(";");
    let two_labyrinths = "x,?,?,?,?,0\ny,?,?,?,?,0\nz,?,?,0,0,?\n";
    let two_blocks = "1/5 2/5 6/35 8/35 0; 1/5 2/5 6/35 8/35 0; 1/5 2/5 0 0 2/5";
    for (table, rows, entropy) in [
        (NO_STAYS, no_stays, 1.34426716667069),
        (exits_given, no_stays, 1.34426716667069),
        (EVERY_MOVE, &bernoulli, 1.4163569600893),
        (two_labyrinths, two_blocks, 1.30768603753066),
    ] {
        let rows = format!("{VISIBLE}; {rows}");
        solves(&Desk::cave(table), "t.csv", ALL, Some(&rows), Some(entropy));
    }
}

#[test]
fn periodic_and_reducible_visible_blocks() {
    let desk = Desk::new().with("t.csv", ",a,b,x\na,0,1/2,1/2\nb,1/8,0,7/8\nx,?,?,?\n");
    solves(
        &desk,
        "t.csv",
        AUTO,
        Some("0 1/2 1/2; 1/8 0 7/8; 1/12 1/6 3/4"),
        None,
    );
    let desk = desk
        .with("t.csv", ",a,b,x\na,1/2,0,1/2\nb,0,1/2,1/2\nx,?,?,?\n")
        .with("w.csv", "a,0.125\nb,0.375\n");
    desk.run("solve t.csv", 2).says("--known-weights");
    let rows = "1/2 0 1/2; 0 1/2 1/2; 1/8 3/8 1/2";
    solves(&desk, "t.csv --known-weights w.csv", AUTO, Some(rows), None);
}

#[test]
fn tables_that_the_papers_model_refuses_point_to_another() {
    Desk::cave(AGAINST_H1)
        .run("solve t.csv", 2)
        .says("H1")
        .says("--assume none");
    let run = Desk::cave(BLOCKED).run("solve t.csv --json", 3);
    assert_eq!(
        run.says("--assume h1").json()["certificate"]["overloaded"],
        json!(["z"])
    );
    let closed = ",a,x,cellar\na,0.5,0.5,0\nx,?,?,?\ncellar,?,?,?\n";
    Desk::new()
        .with("t.csv", closed)
        .run("solve t.csv", 2)
        .says("cellar")
        .says("--assume h1");
}

#[test]
fn tables_under_fewer_hypotheses() {
    for (table, assume, entropy) in [
        (EVERY_MOVE, "h1", 1.4197259139),
        (NO_STAYS, "h1", 1.3548514966),
        (BLOCKED, "h1", 1.2853662146),
        (AGAINST_H1, "none", 1.2903771566),
    ] {
        solves(
            &Desk::cave(table),
            &format!("t.csv --assume {assume}"),
            TWO,
            None,
            Some(entropy),
        );
    }
    let problem = "t.csv --assume none --known-weights w.csv";
    let desk = Desk::cave(AGAINST_H1).with("w.csv", "a,0.2\nb,0.4\n");
    desk.run(&format!("solve {problem} -o r.json"), 3);
    desk.run(&format!("verify {problem} --result r.json"), 0);
    let desk = desk
        .with("t.csv", ",a,b,c\na,?,1/3,?\nb,?,0,?\nc,?,?,0\n")
        .with("w.csv", "a,1/4\nb,1/3\nc,5/12\n");
    solves(&desk, problem, TWO, None, None);
    desk.run("solve t.csv --assume none --method alpha-beta", 2)
        .says("does not apply");
}

#[test]
fn labyrinths() {
    let third = "0 1/3 2/3; 1 0 0; 1 0 0";
    for (moves, weights, methods, rows, forced_zeros) in [
        (
            "ab ac bc ca cb",
            "5 12 15",
            ALL,
            "0 2/5 3/5; 0 0 1; 1/3 2/3 0",
            0,
        ),
        (TRIANGLE, "2 1 1", ALL, "0 1/2 1/2; 1 0 0; 1 0 0", 2),
        (
            TRIANGLE,
            "1999 1000 1000",
            AUTO,
            "0 1/2 1/2; 0.9995 0 0.0005; 0.9995 0.0005 0",
            0,
        ),
        (TRIANGLE, "0.3 0.1 0.2", AUTO, third, 2),
        (
            "ab ba ac ca",
            "0.4 0.1 0.3",
            AUTO,
            "0 1/4 3/4; 1 0 0; 1 0 0",
            0,
        ),
        ("ab ba bc cb", "1 2 1", ALL, "0 1 0; 1/2 0 1/2; 0 1 0", 0),
        (
            "aa ab ba bc cb cc",
            "1 1e-12 4",
            AUTO,
            "1 1e-12 0; 1/3 0 2/3; 0 1e-12 1",
            0,
        ),
        (
            "aa ab ba bb bc cc cd dc dd",
            "1 1 1 1",
            ALL,
            "1/2 1/2 0 0; 1/2 1/2 0 0; 0 0 1/2 1/2; 0 0 1/2 1/2",
            1,
        ),
    ] {
        let run = solves(
            &Desk::graph(moves, weights),
            GRAPH,
            methods,
            Some(rows),
            None,
        );
        assert_eq!(run.json()["forced_zeros"], forced_zeros, "{moves}");
    }
}

#[test]
fn what_is_unusual_about_an_answer_is_told() {
    let told = |moves, weights, words| {
        solves(&Desk::graph(moves, weights), GRAPH, AUTO, None, None).says(words);
    };
    told("ab ba bc cb cd dc", "1 1 1 1", "reducible");
    told("aa ab ba bb", "1 0", "weight 0");
    told(TRIANGLE, "2 1 1", r#""b" → "c""#);
    told("ab ba", "1 1.0000000000001", "rounding");
    let rounded = Desk::new().with(
        "t.csv",
        ",a,b,x\na,0.3333,0.3333,0.3333\nb,0.25,0.25,0.5\nx,?,?,?\n",
    );
    assert_eq!(
        rounded.run("solve t.csv --json", 0).says("rescaled").json()["rescaled"],
        json!(["a"])
    );
    assert_eq!(rounded.run("solve t.csv --quiet", 0).stderr, "");
}

#[test]
fn each_test_of_feasibility_saves_a_proof() {
    for method in ["auto", "flow", "lp", "farkas", "lp --backend microlp"] {
        for (weights, exit) in [("3 4 5", 0), ("6 2 2", 3)] {
            let desk = Desk::graph(TRIANGLE, weights);
            let run = desk.run(
                &format!("feasible {GRAPH} --method {method} --json -o r.json"),
                exit,
            );
            if exit == 3 {
                run.has("/certificate/deficit", 0.2, 1e-15)
                    .says("60%")
                    .says("--stay")
                    .says("--soft");
            }
            desk.run(&format!("verify {GRAPH} --result r.json"), 0);
            desk.run(&format!("verify {GRAPH} --stay --result r.json"), 4)
                .says("not verified");
        }
    }
}

#[test]
fn the_smallest_imbalances_are_infeasible() {
    let certificate = |moves, weights| {
        Desk::graph(moves, weights)
            .run(&format!("solve {GRAPH} --json"), 3)
            .json()["certificate"]
            .take()
    };
    assert_eq!(
        certificate(TRIANGLE, "2000000001 1000000000 1000000000")["overloaded"],
        json!(["a"])
    );
    assert_eq!(certificate("aa ba", "1 1e-20")["starved"], json!(["b"]));
}

#[test]
fn parry_chains() {
    let parry = |moves, entropy| {
        solves(
            &Desk::graph(moves, "1"),
            "--graph g.csv --parry",
            AUTO,
            None,
            Some(entropy),
        )
    };
    parry("aa ab ba", 0.48121182505960347);
    parry("ab ac ba ca", 0.34657359027997264);
    parry("ab bc cd ba ca da", 0.3822450858400354);
    parry("aa ab bb", 0.0).says("tie");
    parry("aa ab ba bc cc", 0.48121182505960347).says(r#""c""#);
    Desk::graph("ab bc", "1").run("solve --graph g.csv --parry", 3);
}

#[test]
fn soft_weights_and_priors() {
    let desk = Desk::graph(TRIANGLE, "6 2 2");
    let run = desk.run(&format!("solve {GRAPH} --soft 10 --json -o r.json"), 0);
    assert_eq!(
        run.has("/entropy_rate", 0.4586248, 1e-6).json()["achieved"]["moved_most"][0]["state"],
        "a"
    );
    desk.run(&format!("verify {GRAPH} --soft 10 --result r.json"), 0);
    desk.run(&format!("verify {GRAPH} --result r.json"), 4)
        .says("--soft");
    let problem = "--graph g.csv --stationary uniform --prior";
    let desk = desk.with("g.csv", "from,to,weight\na,a,9\na,b,1\nb,a,1\nb,b,1\n");
    solves(&desk, problem, ALL, Some("3/4 1/4; 1/4 3/4"), None);
    let absorbing = desk.with("g.csv", "from,to,weight\na,a,9\na,b,1\nb,b,1\n");
    solves(&absorbing, problem, AUTO, Some("1 0; 0 1"), None).says("1 move of the prior");
}

#[test]
fn the_methods_are_compared() {
    let run = Desk::cave(NO_STAYS).run("compare t.csv --json", 0);
    let runs = run.has("/greatest_difference", 0.0, 1e-6).json()["runs"].take();
    assert_eq!(runs.as_array().unwrap().len(), 4);
    assert!(runs[2]["history"].as_array().unwrap().len() > 1);
    Desk::cave(BLOCKED).run("compare t.csv", 3);
    Desk::cave(NO_STAYS)
        .run("compare t.csv --time-limit 0", 4)
        .says("no method finished");
}
