//! Each statement of Section 4, and of Remark 2.1, against sums over paths.

use maxchain_model::Chain;
use maxchain_numerics::Control;
use nalgebra::DMatrix;

use super::fixtures::*;
use crate::{Error, Region, Regions, observed, reversed};

fn regions(chain: &Chain) -> Regions {
    Regions::of(chain, &Control::default()).unwrap()
}

fn rows(chain: &Chain) -> Vec<f64> {
    chain.to_dense().unwrap().transpose().data.into()
}

/// Calls `check` with each test chain, each of its regions, and the other region.
fn each_region(check: impl Fn(&Chain, &Region, &Region)) {
    for chain in [example_g(), bernoulli(), interleaved()] {
        let Regions { visible, hidden } = regions(&chain);
        check(&chain, &visible, &hidden);
        check(&chain, &hidden, &visible);
    }
}

fn block(chain: &Chain, from: &Region, to: &Region) -> DMatrix<f64> {
    DMatrix::from(&chain.to_sparse().unwrap().select(&from.states, &to.states))
}

/// The mass that is still inside `region` after some steps, from its quasi-stationary law.
fn surviving(chain: &Chain, region: &Region, steps: u32) -> DMatrix<f64> {
    let start = DMatrix::from_row_slice(1, region.states.len(), &region.quasi_stationary);
    start * block(chain, region, region).pow(steps)
}

#[test]
fn both_laws_are_quasi_stationary_and_stays_are_geometric() {
    each_region(|chain, region, _| {
        for steps in 0..6 {
            let mass = surviving(chain, region, steps);
            assert_close(&[mass.sum()], &[region.survival(steps)]);
            assert_close((&mass / mass.sum()).as_slice(), &region.quasi_stationary);
        }
        let mean = (0..400).map(|steps| region.survival(steps)).sum();
        assert_close(&[region.mean_stay()], &[mean]);
    });
}

#[test]
fn equations_18_and_20_a_stay_lands_by_the_other_regions_law() {
    each_region(|chain, region, other| {
        let landing = |steps| surviving(chain, region, steps) * block(chain, region, other);
        let total: DMatrix<f64> = (0..400).map(landing).sum();
        assert_close(total.as_slice(), &other.quasi_stationary);
        assert_close(&region.exit_law, &other.quasi_stationary);
        // The printed derivation of (20) has one factor π(E) too many, and so loses mass.
        let printed = (1..400)
            .map(|steps| region.survival(steps) * region.leaving)
            .sum();
        assert_close(&[printed], &[region.weight]);
    });
}

#[test]
fn equations_19_and_21_length_and_landing_are_independent() {
    each_region(|chain, region, other| {
        for steps in 1..6 {
            let joint = surviving(chain, region, steps - 1) * block(chain, region, other);
            assert_close(&region.exit_at(steps), joint.as_slice());
        }
    });
}

#[test]
fn equations_22_and_23_are_the_chain_watched_on_one_region() {
    each_region(|chain, region, other| {
        let away =
            DMatrix::identity(other.states.len(), other.states.len()) - block(chain, other, other);
        let excursions =
            block(chain, region, other) * away.try_inverse().unwrap() * block(chain, other, region);
        let watched = region.watched(chain).unwrap();
        let law = &region.quasi_stationary;
        assert_close(
            watched.to_dense().unwrap().as_slice(),
            (block(chain, region, region) + excursions).as_slice(),
        );
        assert_close(&watched.advance(law), law);
        let backward = reversed(&watched, &Control::default()).unwrap();
        for pair in paths(law.len(), 2) {
            assert_close(
                &[probability(&backward, &pair)],
                &[probability(&watched, &[pair[1], pair[0]])],
            );
        }
    });
}

#[test]
fn q_and_r_of_example_g() {
    let chain = example_g();
    let Regions { visible, hidden } = regions(&chain);
    assert_close(
        &rows(&visible.watched(&chain).unwrap()),
        &[7.0, 8.0, 4.0, 11.0].map(|n| n / 15.0),
    );
    let r = [
        0.15,
        1.0 / 3.0,
        31.0 / 60.0,
        0.25,
        0.2,
        0.55,
        0.31,
        0.44,
        0.25,
    ];
    assert_close(&rows(&hidden.watched(&chain).unwrap()), &r);
}

#[test]
fn theorem_4_1_as_printed_makes_a_forbidden_move() {
    let chain = example_g();
    let hidden = regions(&chain).hidden;
    // W starts hidden, its stay outlasts one step, and R moves it from the first hidden state to itself.
    let printed =
        hidden.weight * hidden.survival(1) * probability(&hidden.watched(&chain).unwrap(), &[0, 0]);
    assert_close(&[printed], &[3.0 / 500.0]);
    assert_eq!(probability(&chain, &[2, 2]), 0.0);
}

#[test]
fn remark_2_1_the_visible_process_is_not_a_hidden_markov_chain() {
    let chain = example_g();
    let seen: Vec<_> = observed(&chain, [0, 2, 3, 4, 2, 1, 3, 1]).collect();
    assert_eq!(
        seen,
        [
            Some(0),
            Some(2),
            None,
            None,
            Some(2),
            Some(1),
            Some(3),
            Some(1)
        ]
    );
    // (1) would make the chance of being unseen at state 2 the same whatever came before.
    let unseen_after = |before: usize| -> f64 {
        let is_unseen = |&next: &usize| observed(&chain, [before, 2, next]).nth(1) == Some(None);
        (0..5)
            .filter(is_unseen)
            .map(|next| chain.get(2, next))
            .sum()
    };
    assert_close(&[unseen_after(0), unseen_after(3)], &[0.0, 0.4]);
}

#[test]
fn a_chain_without_the_hypotheses_is_refused() {
    let broken = |chain: &Chain| match Regions::of(chain, &Control::default()) {
        Err(Error::Hypothesis { hypothesis, .. }) => hypothesis,
        other => panic!("{other:?}"),
    };
    assert_eq!(broken(&without_h1()), "H1");
    let [x, y, z] = [
        [0.2, 0.4, 0.0, 0.2, 0.2],
        [0.2, 0.4, 0.2, 0.0, 0.2],
        [0.2, 0.4, 0.2, 0.2, 0.0],
    ];
    let without_h2 = chain([TABLE_G[0], TABLE_G[1], x, y, z]);
    assert!(matches!(
        Regions::of(&without_h2, &Control::default()),
        Err(Error::OneRegion)
    ));
    assert_eq!(
        broken(&without_h2.with_hidden(vec![2, 3, 4]).unwrap()),
        "H2"
    );
}
