use std::sync::{Arc, Mutex};

use maxchain_model::{Chain, Labels, RankOne};
use maxchain_numerics::{Control, Sparse};
use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};

use super::fixtures::*;
use crate::{Analysis, AnalysisOptions, Error, Figure, analyze, analyze_only};

fn study(chain: &Chain, target: usize) -> Analysis {
    let options = AnalysisOptions {
        targets: vec![target.to_string()],
        ..Default::default()
    };
    analyze(chain, &options).unwrap()
}

fn times(analysis: &Analysis) -> Vec<f64> {
    let times = &analysis.hitting.as_ref().unwrap().times;
    times.iter().map(|time| time.unwrap_or(-1.0)).collect()
}

#[test]
fn two_states_match_their_closed_forms() {
    for (a, b) in [(0.25, 0.5), (1e-17, 3e-17)] {
        let found = study(&chain([[1.0 - a, a], [b, 1.0 - b]]), 1);
        assert_close(&found.stationary, &[b / (a + b), a / (a + b)]);
        assert_close(&times(&found), &[1.0 / a, 0.0]);
        assert_close(
            &[found.kemeny.unwrap(), found.parry_bound.unwrap()],
            &[1.0 / (a + b), 2f64.ln()],
        );
        let miss = (found.spectral_gap.unwrap() - (a + b)).abs();
        assert!(miss < 1e-15 && miss < 1e-6 * (a + b));
        assert!(found.irreducible && found.reversible && found.period == Some(1));
    }
}

#[test]
fn example_g_has_its_entropy_and_survives_json() {
    let found = study(&example_g(), 0);
    assert_close(&[found.entropy_rate], &[1.34426716667069]);
    assert_close(&found.stationary, &[0.2, 0.4, 0.1, 2.0 / 15.0, 1.0 / 6.0]);
    assert!(found.skipped.is_empty() && !found.reversible);
    assert!(found.to_string().contains("0.466667"));
    let text = serde_json::to_string(&found).unwrap();
    assert_eq!(serde_json::from_str::<Analysis>(&text).unwrap(), found);
}

#[test]
fn a_reducible_chain_has_one_law_for_each_recurrent_class() {
    let rows = [
        [0.5, 0.125, 0.0, 0.25, 0.125],
        [0.0, 0.0, 1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 1.0, 0.0],
        [0.0; 5],
    ];
    let found = study(&chain(rows), 2);
    let classes = found
        .classes
        .iter()
        .map(|class| (class.period, class.stationary.clone()));
    let expected = [
        (Some(1), None),
        (Some(2), Some(vec![0.5, 0.5])),
        (Some(1), Some(vec![1.0])),
        (None, None),
    ];
    assert_eq!(classes.collect::<Vec<_>>(), expected);
    assert_eq!(
        (found.period, found.spectral_gap, found.kemeny),
        (Some(2), Some(0.0), None)
    );
    assert_close(&times(&found), &[-1.0, 1.0, 0.0, -1.0, -1.0]);
    assert_close(
        &found.hitting.unwrap().probabilities,
        &[0.25, 1.0, 1.0, 0.0, 0.0],
    );
    let ending = chain([[0.5, 0.5], [0.0, 0.0]]);
    assert_eq!(
        analyze(&ending, &AnalysisOptions::default()),
        Err(Error::NoStationaryLaw)
    );
}

#[test]
fn a_lazy_ring_has_a_known_gap_at_any_size() {
    let ring = |n: u32| {
        let moves = (0..n).flat_map(|from| [(from, from, 0.5), (from, (from + 1) % n, 0.5)]);
        let matrix = Sparse::from_triplets(n as usize, n as usize, moves);
        study(
            &Chain::new(Labels::counted(0, n as usize), matrix).unwrap(),
            0,
        )
    };
    assert!(
        (ring(40).spectral_gap.unwrap() - (1.0 - (std::f64::consts::PI / 40.0).cos())).abs()
            < 1e-13
    );
    let large = ring(1_000);
    let gap = 1.0 - (std::f64::consts::PI / 1e3).cos();
    assert!((large.spectral_gap.unwrap() / gap - 1.0).abs() < 1e-6);
    assert_close(
        &[times(&large)[1], large.parry_bound.unwrap()],
        &[1_998.0, 2f64.ln()],
    );
}

#[test]
fn kemenys_constant_is_left_out_where_it_depends_on_the_start() {
    let found = study(&chain([[0.5, 0.5], [0.0, 1.0]]), 1);
    assert!(found.kemeny.is_none() && found.skipped[0].contains("depends on the start"));
    assert_eq!(found.worst.unwrap().times, [None, Some(2.0)]);
}

#[test]
fn only_what_is_asked_for_is_begun() {
    let stages = Arc::new(Mutex::new(Vec::new()));
    let seen = stages.clone();
    let options = AnalysisOptions {
        targets: vec!["0".into()],
        control: Control::default().with_observer(move |at| seen.lock().unwrap().push(at.stage)),
        ..Default::default()
    };
    let found = analyze_only(&example_g(), &[Figure::Hitting], &options).unwrap();
    assert_eq!(*stages.lock().unwrap(), ["hitting"]);
    assert!(found.stationary.is_none() && found.parry_bound.is_none() && found.skipped.is_empty());
    assert_eq!(found.hitting, study(&example_g(), 0).hitting);
    let found = analyze_only(
        &example_g(),
        &[Figure::Hitting],
        &AnalysisOptions::default(),
    );
    assert_eq!(found, Err(Error::NoTarget));
}

fn random_chain(rng: &mut impl RngExt) -> Chain {
    let n = rng.random_range(1..7);
    let mut sparse_vector = |chance| {
        DVector::from_fn(n, |_, _| {
            f64::from(rng.random_bool(chance)) * rng.random_range(0.1..1.0)
        })
    };
    let (mut left, right) = (sparse_vector(0.5), sparse_vector(0.5));
    let mut own = DMatrix::from_columns(&(0..n).map(|_| sparse_vector(0.25)).collect::<Vec<_>>());
    for from in 0..n {
        if own.row(from).sum() + left[from] * right.sum() == 0.0 {
            own[(from, (from + 1) % n)] = 1.0;
        }
        let total = own.row(from).sum() + left[from] * right.sum();
        own.row_mut(from).unscale_mut(total);
        left[from] /= total;
    }
    let term = RankOne {
        left: left.data.into(),
        right: right.data.into(),
    };
    Chain::from_parts(Labels::counted(0, n), Sparse::from(&own), Some(term)).unwrap()
}

#[test]
fn a_rank_one_term_changes_nothing_and_dense_algebra_agrees() {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(5);
    for _ in 0..2_000 {
        let chain = random_chain(&mut rng);
        let written = Chain::new(chain.labels().clone(), chain.to_sparse().unwrap()).unwrap();
        let [found, plain] = [&chain, &written].map(|chain| study(chain, 0));
        let shape = |of: &Analysis| (of.period, of.classes.len(), of.reversible, of.skipped.len());
        assert_eq!(shape(&found), shape(&plain));
        assert_eq!(chain.is_reducible(), !found.irreducible);
        assert!(found.spectral_gap.is_some());
        assert_close(&found.stationary, &plain.stationary);
        assert_close(&chain.advance(&found.stationary), &found.stationary);
        assert_close(&times(&found), &times(&plain));
        let entropies = |of: &Analysis| [1.0 + of.entropy_rate, 1.0 + of.parry_bound.unwrap()];
        assert_close(&entropies(&found), &entropies(&plain));
        if found.irreducible {
            let n = chain.states();
            let limit = DMatrix::from_fn(n, n, |_, to| found.stationary[to]);
            let fundamental = (DMatrix::identity(n, n) - chain.to_dense().unwrap() + limit)
                .try_inverse()
                .unwrap();
            assert_close(&[1.0 + found.kemeny.unwrap()], &[fundamental.trace()]);
            let time = |from| (fundamental[(0, 0)] - fundamental[(from, 0)]) / found.stationary[0];
            assert_close(&times(&found), &(0..n).map(time).collect::<Vec<_>>());
        }
    }
}
