//! Saved results: they read back exactly, old files stay readable, and no tampering passes.

mod common;

use std::time::Duration;

use common::{every_kind, triangle};
use maxchain::{Answer, Error, Method, Options, Problem, Status, feasibility, solve, verify};
use serde_json::{Value, json};

/// The record of the run and the prose claim nothing. A potential may change and remain a proof.
const UNCHECKED: [&str; 7] = [
    "method",
    "iterations",
    "seconds",
    "history",
    "tolerance",
    "explanation",
    "potential",
];

/// Each kind of problem, with what `solve` and `feasibility` say.
fn every_answer() -> Vec<(String, Problem, Answer)> {
    let both = |(name, problem): (&str, Problem)| {
        let solved = solve(&problem, &Options::default()).unwrap();
        let decided = feasibility(&problem, &Options::default()).unwrap();
        [
            (format!("solve {name}"), problem.clone(), solved),
            (format!("feasible {name}"), problem, decided),
        ]
    };
    every_kind().into_iter().flat_map(both).collect()
}

fn recheck(problem: &Problem, text: &str) -> Result<Status, Error> {
    Ok(verify(problem, &Answer::from_json(text)?, &Options::default())?.status)
}

#[test]
fn every_answer_reads_back_bit_for_bit_and_verifies() {
    for (name, problem, answer) in every_answer() {
        let text = answer.to_json();
        let read = Answer::from_json(&text).unwrap();
        assert_eq!(read.to_json(), text, "{name}");
        assert_eq!(read.chain(), answer.chain(), "{name}");
        assert_eq!(
            (read.notes(), read.explanation()),
            (answer.notes(), answer.explanation())
        );
        assert_eq!(
            recheck(&problem, &text).map_err(|flaw| flaw.to_string()),
            Ok(answer.status()),
            "{name}"
        );
    }
}

/// The file holds a name, a tab and a result on each line. It is never regenerated.
#[test]
fn results_of_version_1_are_still_read_and_verified() {
    let problems = every_kind();
    let lines = include_str!("saved/version-1.tsv").lines();
    assert_eq!(lines.clone().count(), 30);
    for (name, text) in lines.map(|line| line.split_once('\t').unwrap()) {
        let kind = name.split_once(' ').unwrap().1;
        let (_, problem) = problems.iter().find(|problem| problem.0 == kind).unwrap();
        if let Err(flaw) = recheck(problem, text) {
            panic!("{name}: {flaw}");
        }
    }
}

/// The JSON pointer and a wrong value, for each claim in `root`.
fn forgeries(root: &Value) -> Vec<(String, Value)> {
    let (mut pending, mut found) = (vec![(String::new(), root)], Vec::new());
    while let Some((path, value)) = pending.pop() {
        let forged = match value {
            Value::Object(fields) => {
                let claims = fields
                    .iter()
                    .filter(|field| !UNCHECKED.contains(&field.0.as_str()));
                pending.extend(claims.map(|(name, value)| (format!("{path}/{name}"), value)));
                Value::Null
            }
            Value::Array(items) => {
                pending.extend(
                    (0..)
                        .zip(items)
                        .map(|(index, item)| (format!("{path}/{index}"), item)),
                );
                items
                    .split_last()
                    .map_or(json!(["0"]), |(_, rest)| json!(rest))
            }
            Value::Number(number) => match number.as_i64() {
                Some(whole) => json!(whole + 1),
                None => json!(number.as_f64().unwrap() + 1e-4),
            },
            Value::String(text) => json!(format!("{text}1")),
            Value::Bool(truth) => json!(!truth),
            Value::Null => json!(2),
        };
        found.push((path, forged));
    }
    found
}

#[test]
fn no_single_change_to_a_saved_result_passes() {
    let mut passed = Vec::new();
    for (name, problem, answer) in every_answer() {
        let honest = serde_json::to_value(&answer).unwrap();
        for (path, value) in forgeries(&honest) {
            let mut forged = honest.clone();
            *forged.pointer_mut(&path).unwrap() = value;
            if recheck(&problem, &forged.to_string()).is_ok() {
                passed.push(format!("{name}: {path}"));
            }
        }
    }
    assert!(passed.is_empty(), "{passed:#?}");
}

#[test]
fn a_potential_that_need_not_fall_is_refused() {
    let mut answers = every_answer().into_iter();
    let (_, problem, answer) = answers
        .find(|one| one.0 == "solve none-infeasible")
        .unwrap();
    let mut forged = serde_json::to_value(&answer).unwrap();
    for height in forged["outcome"]["infeasible"]["potential"]
        .as_array_mut()
        .unwrap()
    {
        *height = json!(-height.as_f64().unwrap());
    }
    assert!(matches!(
        recheck(&problem, &forged.to_string()),
        Err(Error::NotVerified(_))
    ));
}

#[test]
fn an_answer_holds_for_its_own_problem_alone() {
    let answers = every_answer();
    for (kind, problem) in every_kind() {
        // A chain that exists for one table may well show another to be feasible.
        for (name, _, answer) in answers
            .iter()
            .filter(|one| one.2.status() != Status::Feasible)
        {
            let verdict = verify(&problem, answer, &Options::default());
            let is_its_own = name.split_once(' ').unwrap().1 == kind;
            assert_eq!(verdict.is_ok(), is_its_own, "{name} against {kind}");
        }
    }
}

#[test]
fn a_loose_answer_is_held_to_the_default_tolerance() {
    let problem = triangle([3.0, 4.0, 5.0]);
    let loose = Options {
        method: Method::AlphaBeta,
        tolerance: Some(1e-4),
        ..Options::default()
    };
    let answer = solve(&problem, &loose).unwrap();
    let strict = verify(&problem, &answer, &Options::default());
    assert!(matches!(strict, Err(Error::NotVerified(flaw)) if flaw.contains("residual")));
    assert_eq!(
        verify(&problem, &answer, &loose).unwrap().status,
        Status::Optimal
    );
}

#[test]
fn a_stopped_run_is_saved_and_proves_nothing() {
    let no_time = Options {
        time_limit: Some(Duration::ZERO),
        ..Options::default()
    };
    for (name, problem) in every_kind() {
        let text = solve(&problem, &no_time).unwrap().to_json();
        assert_eq!(
            Answer::from_json(&text).unwrap().status(),
            Status::Stopped,
            "{name}"
        );
        assert!(matches!(
            recheck(&problem, &text),
            Err(Error::NotVerified(_))
        ));
    }
}

#[test]
fn a_later_version_is_refused_by_name() {
    let text = solve(&triangle([1.0; 3]), &Options::default())
        .unwrap()
        .to_json();
    let error = Answer::from_json(&text.replace("\"version\":1", "\"version\":2")).unwrap_err();
    assert!(error.to_string().contains("version 2"), "{error}");
}
