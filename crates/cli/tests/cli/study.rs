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
