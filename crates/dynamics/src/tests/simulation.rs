use super::fixtures::*;
use crate::{Construction, Error, SimulationOptions, simulate};

#[test]
fn both_constructions_give_the_three_step_frequencies() {
    const STEPS: usize = 1_000_000;
    for chain in [example_g(), bernoulli()] {
        for construction in Construction::ALL {
            let options = SimulationOptions {
                construction,
                seed: 7,
                ..Default::default()
            };
            let path: Vec<usize> = simulate(&chain, &options)
                .unwrap()
                .take(STEPS + 2)
                .collect();
            let mut counts = [0.0; 125];
            path.windows(3)
                .for_each(|run| counts[run[0] + 5 * run[1] + 25 * run[2]] += 1.0);
            for (run, count) in paths(5, 3).zip(counts) {
                let expected = STEPS as f64 * probability(&chain, &run);
                // Overlapping windows at most double the variance here; this is four deviations.
                assert!(
                    (count - expected).abs() <= 4.0 * (2.0 * expected).sqrt(),
                    "{construction} {run:?}: {count}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn the_seed_fixes_the_path() {
    let chain = example_g();
    let path = |seed| -> Vec<usize> {
        let options = SimulationOptions {
            seed,
            ..Default::default()
        };
        simulate(&chain, &options).unwrap().take(50).collect()
    };
    assert_eq!(path(1), path(1));
    assert_ne!(path(1), path(2));
}

#[test]
fn a_dead_end_is_refused_only_if_it_can_be_reached() {
    let chain = chain([
        [0.0, 1.0, 0.0, 0.0],
        [1.0, 0.0, 0.0, 0.0],
        [0.5, 0.0, 0.0, 0.5],
        [0.0; 4],
    ]);
    let from = |start: Option<&str>| {
        let options = SimulationOptions {
            start: start.map(Into::into),
            ..Default::default()
        };
        simulate(&chain, &options).map(|path| path.take(3).collect::<Vec<_>>())
    };
    assert!(from(None).unwrap().iter().all(|&state| state < 2));
    assert_eq!(from(Some("1")), Ok(vec![1, 0, 1]));
    assert_eq!(from(Some("2")), Err(Error::DeadEnd("3".into())));
    assert_eq!(from(Some("9")), Err(Error::UnknownState("9".into())));
}
