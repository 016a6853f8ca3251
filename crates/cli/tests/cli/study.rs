//! `analyze`, `simulate` and `estimate`.

use crate::{Desk, GRAPH, NO_STAYS, TRIANGLE};

#[test]
fn a_problem_and_its_saved_chain_have_one_analysis() {
    let desk = Desk::cave(NO_STAYS);
    desk.run("solve t.csv -o r.json -o P.csv", 0);
    let direct = desk.run("analyze t.csv --target z --json", 0);
    direct
        .has("/sojourns/visible/watched/0/0", 7.0 / 15.0, 1e-9)
        .has("/sojourns/hidden/watched/2/1", 0.44, 1e-9);
    assert_eq!(
        desk.run("analyze --chain r.json --target z --json", 0)
            .stdout,
        direct.stdout
    );
    desk.run("analyze --chain P.csv --json", 0)
        .has("/entropy_rate", 1.34426716667069, 1e-9);
    desk.run("analyze --chain P.csv --target attic", 2)
        .says("attic");
    desk.run("analyze --chain P.csv --assume h1", 2)
        .says("--assume");
    Desk::graph(TRIANGLE, "6 2 2")
        .run(&format!("analyze {GRAPH}"), 3)
        .says("60%");
}

#[test]
fn a_path_depends_on_its_seed_alone() {
    let desk = Desk::cave(NO_STAYS);
    for construction in ["direct", "restart"] {
        let path = |seed| {
            desk.run(
                &format!("simulate t.csv --steps 200 --seed {seed} --construction {construction}"),
                0,
            )
            .stdout
        };
        assert_eq!(path(1).lines().count(), 200);
        assert!(path(1) == path(1) && path(1) != path(2));
    }
    assert!(
        desk.run("simulate t.csv --steps 5 --start z", 0)
            .stdout
            .starts_with("z\n")
    );
}

#[test]
fn a_path_that_is_cut_short_is_not_written() {
    let desk = Desk::cave(NO_STAYS);
    desk.run(
        "simulate t.csv --steps 1e15 --time-limit 0.05 -o path.txt",
        4,
    )
    .says("time limit");
    assert_eq!(desk.files(), ["t.csv"]);
}

#[test]
fn simulating_estimating_and_solving_recovers_the_chain() {
    let desk = Desk::cave(NO_STAYS);
    desk.run(
        "simulate t.csv --steps 1e6 --seed 1 --observed -o path.txt",
        0,
    );
    let run = desk.run(
        "estimate path.txt --template t.csv -o e.csv --errors se.csv --json",
        0,
    );
    assert_eq!(run.json()["test"]["rejected"], false);
    desk.run("solve e.csv -o P.mtx", 0);
    let rows = "0.4 0.4 0.1 0.1 0; 0.1 0.4 0.1 0.15 0.25; 1/5 2/5 0 2/15 4/15; 1/5 2/5 1/10 0 3/10; 1/5 2/5 4/25 6/25 0";
    desk.has_chain("P.mtx", rows, 0.01);
    desk.run("simulate --chain P.mtx --steps 9 --observed", 2)
        .says("hidden states");
}

#[test]
fn a_seed_gives_one_path_whichever_file_holds_the_chain() {
    let desk = Desk::cave(NO_STAYS);
    desk.run("solve t.csv -o P.json -o P.csv -o P.mtx", 0);
    for subject in ["t.csv", "--chain P.json", "--chain P.csv", "--chain P.mtx"] {
        let path = desk
            .run(&format!("simulate {subject} --steps 30 --seed 1"), 0)
            .stdout;
        let letter = |step: &str| {
            step.parse()
                .map_or(step.to_owned(), |at: usize| "abxyz"[at - 1..at].into())
        };
        assert_eq!(
            String::from_iter(path.lines().map(letter)),
            "yzabbxzbaaybaaaabbzxbzabbyayxy",
            "{subject}"
        );
    }
}

#[test]
fn no_warning_is_left_by_a_reading_that_was_given_up() {
    let desk = Desk::new().with("P.csv", "von,nach,p\na,b,1\nb,c,1\nc,d,1\nd,a,1\n");
    let run = desk.run("analyze --chain P.csv", 0);
    assert!(
        !run.says("from column \"von\" to column \"nach\"")
            .stderr
            .contains("skipped")
    );
}

const RUIN: &str = ",a,b,c,d\na,1,0,0,0\nb,0.5,0,0.5,0\nc,0,0.5,0,0.5\nd,0,0,0,1\n";

#[test]
fn only_the_figures_named_are_given() {
    let desk = Desk::new()
        .with("P.csv", RUIN)
        .with("costs.csv", "from,to,minutes\nb,a,4\nc,d,4\na,d,9\n");
    let targets = "--target a --target d --costs costs.csv";
    let run = desk.run(
        &format!("analyze --chain P.csv {targets} --only hitting --json"),
        0,
    );
    run.has("/hitting/times/1", 2.0, 1e-12)
        .has("/hitting/costs/minutes/2", 4.0, 1e-12);
    assert!(run.json()["stationary"].is_null() && run.json()["ends"].is_null());
    desk.run("analyze --chain P.csv --json", 0)
        .has("/ends/1/probabilities/2", 2.0 / 3.0, 1e-12);
    desk.run("analyze --chain P.csv --end a --end c,d --json", 0)
        .has("/ends/0/probabilities/1", 0.5, 1e-12);
    desk.run("analyze --chain P.csv --end a --end a,d", 2)
        .says("two of the sets");
    desk.run("analyze --chain P.csv --only hitting", 2)
        .says("target");
}

#[test]
fn a_path_that_is_seen_whole_needs_no_template() {
    let steps = "abaabbabaa".chars();
    let column: String = steps.clone().map(|state| format!("{state}\n")).collect();
    let panel = steps
        .enumerate()
        .map(|(time, state)| format!("7,{time},{state}\n"));
    let panel: String = panel.collect();
    let estimate = |text: &str, exit| {
        Desk::new()
            .with("p.csv", text)
            .run("estimate p.csv --json", exit)
    };
    for text in [
        column.clone(),
        format!("State\n{column}"),
        format!("id,time,state\n{panel}"),
        "a,b,a,a,b\nb,b,a,b,a,a\n".into(),
    ] {
        estimate(&text, 0)
            .has("/moves/0/probability", 0.4, 1e-12)
            .has("/moves/2/probability", 0.75, 1e-12);
    }
    estimate(&format!("weather\n{column}"), 2).says("may be a header");
    estimate(&panel, 2).says("--columns");
    estimate("a\n?\na\n", 2).says("template");
}

#[test]
fn an_estimate_is_completed_with_its_errors() {
    let desk = Desk::cave(NO_STAYS);
    desk.run("simulate t.csv --steps 1e5 --observed -o path.txt", 0);
    let outputs = "-o P.mtx -o P.csv --errors E.csv --json";
    let run = desk.run(
        &format!("estimate path.txt --template t.csv --complete {outputs}"),
        0,
    );
    run.has("/stationary/0", 0.2, 0.01);
    let rows = "0.4 0.4 0.1 0.1 0; 0.1 0.4 0.1 0.15 0.25; 1/5 2/5 0 2/15 4/15; 1/5 2/5 1/10 0 3/10; 1/5 2/5 4/25 6/25 0";
    desk.has_chain("P.mtx", rows, 0.03);
    assert!(!desk.read("P.csv").contains('?') && !desk.read("E.csv").contains('?'));
}
