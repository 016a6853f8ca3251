use maxchain_model::Chain;

use super::fixtures::*;
use crate::{Error, Estimate, SimulationOptions, estimate, observed, simulate};

fn from_paths(paths: &[Vec<Option<u32>>]) -> Result<Estimate, Error> {
    estimate(example_g().labels(), &matrix(TABLE_G), paths, 0.05)
}

fn from_sample(chain: &Chain, seed: u64, steps: usize) -> Estimate {
    let path = simulate(
        chain,
        &SimulationOptions {
            seed,
            ..Default::default()
        },
    )
    .unwrap();
    let path = observed(chain, path)
        .take(steps)
        .map(|step| step.map(|state| state as u32));
    from_paths(&[path.collect()]).unwrap()
}

fn rejections(chain: &Chain, runs: u64, steps: usize) -> usize {
    (0..runs)
        .filter(|&seed| from_sample(chain, seed, steps).test.unwrap().rejected)
        .count()
}

#[test]
fn simulate_estimate_and_solve_recover_example_g() {
    let truth = example_g();
    let found = from_sample(&truth, 1, 1_000_000);
    assert!(found.warnings.is_empty() && found.table().get(2, 0).is_nan());
    let recovered = complete(&found.partial_chain().unwrap());
    assert!((recovered.to_dense().unwrap() - truth.to_dense().unwrap()).amax() < 0.01);
}

#[test]
fn a_true_h1_is_rejected_about_as_often_as_the_level() {
    let chain = example_g();
    let p_value = |seed| from_sample(&chain, seed, 4_000).test.unwrap().p_value;
    let p_values: Vec<f64> = (0..1_000).map(p_value).collect();
    for level in [0.01f64, 0.05, 0.2, 0.5, 0.9] {
        let below = p_values.iter().filter(|&&p| p < level).count() as f64;
        let deviation = (1e3 * level * (1.0 - level)).sqrt();
        assert!(
            (below - 1e3 * level).abs() <= 3.0 * deviation,
            "{below} below {level}"
        );
    }
}

#[test]
fn each_way_to_break_h1_is_found() {
    let with_exits = |exits: [[f64; 2]; 3]| {
        let row = |state: usize| {
            let [a, b] = exits[state];
            let mut row = [a, b, 0.0, 0.0, 0.0];
            row[2..].fill((1.0 - a - b) / 2.0);
            row[2 + state] = 0.0;
            row
        };
        let rows = [TABLE_G[0], TABLE_G[1], row(0), row(1), row(2)];
        chain(rows).with_hidden(vec![2, 3, 4]).unwrap()
    };
    let other_landing = [[0.3, 0.3], [0.2, 0.4], [0.14, 0.46]];
    let other_chance = [[0.25, 0.5], [0.2, 0.4], [0.17, 0.34]];
    for exits in [
        other_landing,
        other_chance,
        [[0.3, 0.3]; 3],
        [[0.25, 0.5]; 3],
    ] {
        assert_eq!(rejections(&with_exits(exits), 20, 10_000), 20, "{exits:?}");
    }
}

#[test]
fn rejected_exits_are_estimated_within_their_standard_errors() {
    let truth = without_h1();
    let mut scores = Vec::new();
    for seed in 0..100 {
        let found = from_sample(&truth, seed, 10_000);
        assert!(found.test.unwrap().rejected);
        scores.extend(found.moves.iter().filter_map(|entry| {
            Some(
                (entry.probability? - truth.get(entry.from as usize, entry.to as usize))
                    / entry.standard_error?,
            )
        }));
    }
    assert_eq!(scores.len(), 100 * (9 + 6));
    let variance = scores.iter().map(|score| score * score).sum::<f64>() / scores.len() as f64;
    assert!((0.85..1.15).contains(&variance), "{variance}");
}

#[test]
fn thin_and_wrong_data_are_reported() {
    let thin = from_sample(&example_g(), 3, 40);
    assert!(!thin.test.unwrap().reliable && thin.warnings[0].contains("too small"));
    let seen = |states: &[u32]| states.iter().copied().map(Some).collect::<Vec<_>>();
    assert!(matches!(
        from_paths(&[seen(&[0, 1]), seen(&[1, 0, 4])]),
        Err(Error::ForbiddenMove {
            path: 2,
            step: 2,
            ..
        })
    ));
    assert_eq!(
        from_paths(&[seen(&[0, 0])]),
        Err(Error::NeverLeft("\"1\"".into()))
    );
    // The end of one path and the start of the next are not a move.
    let apart = from_paths(&[seen(&[1, 0, 0]), seen(&[4, 1]), vec![Some(0), None]]).unwrap();
    assert_eq!(apart.moves.iter().map(|entry| entry.count).sum::<u64>(), 3);
    assert!(apart.test.is_none() && apart.unnamed_entrances == 1);
}

#[test]
fn entrances_and_exits_count_though_their_hidden_state_is_not_seen() {
    let found = from_paths(&[vec![
        Some(0),
        Some(0),
        None,
        None,
        Some(1),
        Some(0),
        Some(1),
        None,
    ]]);
    let found = found.unwrap();
    let table = found.table();
    assert_close(
        &[table.get(0, 0), table.get(0, 1), table.get(1, 0)],
        &[1.0 / 3.0, 1.0 / 3.0, 0.5],
    );
    assert!(table.get(0, 2).is_nan() && table.get(1, 4).is_nan());
    assert_eq!((found.unnamed_entrances, found.unnamed_exits), (2, 1));
    assert_eq!(found.visits[..3], [Some(0.375), Some(0.25), None]);
}

#[test]
fn a_path_that_is_seen_whole_needs_no_template() {
    let labels = maxchain_model::Labels::counted(0, 3);
    let path = [0, 1, 0, 0, 1, 1, 0, 2].map(Some);
    let found = estimate(&labels, None, &[path], 0.05).unwrap();
    assert_close(
        found.table().values(),
        &[0.25, 0.5, 0.25, 2.0 / 3.0, 1.0 / 3.0],
    );
    assert!(found.test.is_none() && found.warnings[0].contains("never left"));
    let gapped = estimate(&labels, None, &[[Some(0), None]], 0.05);
    assert_eq!(gapped, Err(Error::NeedsTemplate));
}
