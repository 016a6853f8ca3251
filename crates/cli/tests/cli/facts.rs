//! Each fact on the command line, with each command that takes it.

use super::*;

fn town() -> Desk {
    Desk::graph("ab ac ba bc bd ca cd da dc dd", "3 2 3 4")
        .with("c.csv", "state,count\na,120\nd,200\n")
        .with("l.csv", "from,to,count\na,b,65\nc,d,80\n")
        .with("k.csv", "a,0.4\n")
        .with("in.csv", "a,3\nb,2\nc,4\nd,3\n")
        .with("b.csv", "from,to,min,max\nb,d,0.6,\nd,d,,0.3\n")
        .with("t.csv", "from,to,minutes\na,c,4\nb,d,6\nd,c,5\n")
}

#[test]
fn every_fact_works_with_every_command() {
    let desk = town();
    for facts in [
        "--known-weights k.csv",
        "--counts c.csv --link-counts l.csv",
        "--counts c.csv --link-counts l.csv --soft auto",
        "--departures w.csv --arrivals in.csv",
        "--departures w.csv --arrivals in.csv --soft 5",
        "--stationary w.csv --floor 30%",
        "--stationary w.csv --reversible",
        "--parry --bounds b.csv --costs t.csv --mean minutes<=1.5 --mean minutes>=1/2",
    ] {
        let run = |command: &str| desk.run(&format!("{command} --graph g.csv {facts}"), 0);
        for command in ["solve --flows J.csv", "feasible", "feasible --method lp"] {
            run(&format!("{command} -o r.json"));
            assert!(run("verify --result r.json").stdout.contains("is verified"));
        }
        assert!(desk.read("J.csv").starts_with("from,to,flow\n"));
        for command in ["compare", "analyze", "simulate --steps 10"] {
            run(command);
        }
    }
}

#[test]
fn facts_that_mean_nothing_together_are_bad_usage() {
    let desk = town();
    for (facts, words) in [
        ("--counts c.csv --stationary w.csv", "cannot be used with"),
        ("--known-weights k.csv --parry", "cannot be used with"),
        ("--departures w.csv", "--arrivals"),
        (
            "--departures w.csv --arrivals in.csv --reversible",
            "--reversible needs",
        ),
        ("--parry --soft auto", "--soft needs"),
        (
            "--parry --costs t.csv --mean hours<=1",
            "no cost is named \"hours\"",
        ),
        ("--parry --costs t.csv --mean minutes<1", "NAME<=V"),
        ("--parry --floor 1.5", "--floor must"),
        ("--floor 0.1", "--counts"),
    ] {
        let run = desk.run(&format!("solve --graph g.csv {facts}"), 2);
        assert!(run.stderr.contains(words), "{run:?}");
    }
}

#[test]
fn scripts_can_choose_methods_limit_iterations_and_name_unknowns() {
    let desk = town();
    let json = |run: Run| serde_json::from_str::<Value>(&run.stdout).unwrap();
    let runs = &json(desk.run(
        &format!("compare {GRAPH} --floor 0.3 --method newton,conic --json"),
        0,
    ))["runs"];
    assert_eq!(
        [&runs[0]["asked"], &runs[1]["asked"], &runs[2]],
        ["newton".into(), "conic".into(), Value::Null].each_ref()
    );
    assert_eq!(runs[0]["history"][1]["iteration"], 2);
    for method in ["alpha-beta", "conic"] {
        let cut = json(desk.run(&format!("solve --graph g.csv --stay --stationary w.csv --method {method} --max-iterations 3 --json"), 4));
        assert_eq!(
            (&cut["iterations"], &cut["reason"]),
            (&3.into(), &"the limit of 3 iterations was reached".into())
        );
    }
    desk.run(&format!("system {GRAPH} -o out"), 0);
    assert!(
        desk.read("out/unknowns.csv")
            .starts_with("from,to,column\na,b,5\na,c,9\nb,a,2\n")
    );
}

/// The folder holds what the first release saved. It is never regenerated.
#[test]
fn results_of_the_first_release_verify() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released");
    let index = std::fs::read_to_string(format!("{folder}/index.tsv")).unwrap();
    assert_eq!(index.lines().count(), 14);
    for line in index.lines() {
        let [name, _, problem] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let mut command =
            Desk::new().command(&format!("verify {problem} --result {name}.result.json"));
        let run = Run::from(command.current_dir(folder).output().unwrap());
        assert_eq!(run.exit, 0, "{name}: {run:?}");
    }
}
