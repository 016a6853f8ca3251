//! The spectra of chains above the dense limit, against closed forms.

use std::f64::consts::PI;

use maxchain_model::{Chain, Labels};
use maxchain_numerics::{Control, Sparse, Stop};

use crate::{AnalysisOptions, Error, Figure, Figures, analyze_only};

fn walk<const N: usize>(n: usize, row: impl Fn(usize) -> [(usize, f64); N]) -> Chain {
    let rows =
        (0..n).flat_map(|from| row(from).map(|(to, chance)| (from as u32, to as u32, chance)));
    let matrix = Sparse::from_triplets(n, n, rows.collect::<Vec<_>>());
    Chain::new(Labels::counted(0, n), matrix).unwrap()
}

fn spectrum(chain: &Chain) -> Figures {
    let figures = [Figure::Gap, Figure::TimeScales];
    analyze_only(chain, &figures, &AnalysisOptions::default()).unwrap()
}

/// `moduli` are those of every eigenvalue inside the unit circle.
#[track_caller]
fn assert_scales(found: &Figures, moduli: impl Iterator<Item = f64>) {
    let mut scales: Vec<f64> = moduli.map(|modulus| -1.0 / modulus.ln()).collect();
    scales.sort_by(|a, b| b.total_cmp(a));
    assert_eq!(found.skipped, [""; 0]);
    let mut pairs: Vec<_> = found
        .time_scales
        .iter()
        .flatten()
        .copied()
        .zip(&scales)
        .collect();
    assert_eq!(pairs.len(), 3);
    if found.period == Some(1) {
        pairs.push((-1.0 / (-found.spectral_gap.unwrap()).ln_1p(), &scales[0]));
    }
    for (found, truth) in pairs {
        assert!((found / truth - 1.0).abs() < 1e-6, "{found} is not {truth}");
    }
}

/// A walk on a torus that stays, or moves [on, back] along its first side, or along its second.
#[track_caller]
fn check_torus([long, wide]: [usize; 2], stay: f64, [on, back]: [f64; 2]) {
    let across = (1.0 - stay - on - back) / 2.0;
    let chain = walk(long * wide, |state| {
        let at = |x: usize, y: usize| (state / wide + x) % long * wide + (state + y) % wide;
        [
            (state, stay),
            (at(1, 0), on),
            (at(long - 1, 0), back),
            (at(0, 1), across),
            (at(0, wide - 1), across),
        ]
    });
    let modulus = |mode: usize| {
        let x = 2.0 * PI * (mode / wide) as f64 / long as f64;
        let y = 2.0 * PI * (mode % wide) as f64 / wide as f64;
        (stay + (on + back) * x.cos() + 2.0 * across * y.cos()).hypot((on - back) * x.sin())
    };
    let moduli = (1..long * wide).map(modulus);
    assert_scales(
        &spectrum(&chain),
        moduli.filter(|&modulus| modulus < 1.0 - 1e-14),
    );
}

#[test]
fn repeated_eigenvalues_are_each_listed() {
    check_torus([30, 30], 0.25, [0.1875; 2]);
}

#[test]
fn a_periodic_chain_has_the_time_scales_of_its_other_modes() {
    check_torus([40, 20], 0.0, [0.25; 2]);
}

#[test]
fn the_slowest_mode_may_be_near_minus_one() {
    check_torus([40, 20], 1.0 / 1024.0, [0.25; 2]);
}

#[test]
fn the_slowest_mode_need_not_be_the_nearest_to_one() {
    check_torus([48, 30], 0.25, [0.5, 0.0]);
}

#[test]
fn a_biased_walk_is_symmetric_after_a_similarity_beyond_f64() {
    let n = 700;
    let chain = walk(n, |from| {
        [
            (from.saturating_sub(1), 0.125),
            ((from + 1).min(n - 1), 0.875),
        ]
    });
    let modulus =
        |mode| (2.0 * (0.125f64 * 0.875).sqrt() * (PI * mode as f64 / n as f64).cos()).abs();
    assert_scales(&spectrum(&chain), (1..n).map(modulus));
}

#[test]
fn a_light_bridge_has_a_gap_of_its_own_size() {
    let (half, bridge) = (400, 1e-30);
    let chain = walk(2 * half, |from| {
        let at = |step: usize| from / half * half + (from + step) % half;
        let across = bridge * f64::from(from % half == 0) * (1 + 2 * (from / half)) as f64;
        [
            (at(1), 0.5),
            (at(20), 0.25),
            (at(0), 0.25),
            ((from + half) % (2 * half), across),
        ]
    });
    let found = analyze_only(&chain, &[Figure::Gap], &AnalysisOptions::default());
    let gap = found.unwrap().spectral_gap.unwrap();
    assert!(
        (gap * half as f64 / (4.0 * bridge) - 1.0).abs() < 1e-6,
        "{gap}"
    );
}

#[test]
fn a_winning_streak_has_no_false_gap() {
    for n in [2, 3, 30, 100] {
        let found = spectrum(&walk(n, |from| [(0, 0.5), ((from + 1).min(n - 1), 0.5)]));
        match found.spectral_gap {
            Some(gap) => assert!((gap - 1.0).abs() < 1e-6),
            None => assert!(n > 3 && found.skipped[0].contains("sensitive to rounding")),
        }
    }
}

#[test]
fn a_gap_below_rounding_is_found_or_left_out_but_is_never_zero() {
    for share in 1..40 {
        let (stay, share) = (1e-34, f64::from(share) / 40.0);
        let chain = walk(6, |from| {
            let own = (from, stay * f64::from(from == 0));
            [own, ((from + 1) % 6, share), ((from + 3) % 6, 1.0 - share)]
        });
        for dense_limit in [0, 500] {
            let options = AnalysisOptions {
                dense_limit,
                ..Default::default()
            };
            let found = analyze_only(&chain, &[Figure::Gap], &options).unwrap();
            match found.spectral_gap {
                Some(gap) => assert!((gap * 3.0 / stay - 1.0).abs() < 1e-6, "{gap}"),
                None => assert_eq!(dense_limit, 0),
            }
        }
    }
}

#[test]
fn the_search_can_be_interrupted() {
    let control = Control::default();
    let canceller = control.clone();
    let options = AnalysisOptions {
        control: control.with_observer(move |at| {
            if at.stage == "eigenvalues" {
                canceller.cancel();
            }
        }),
        ..Default::default()
    };
    let chain = walk(100, |from| [(from, 0.5), ((from + 1) % 100, 0.5)]);
    let found = analyze_only(&chain, &[Figure::Gap], &options);
    assert_eq!(found, Err(Error::Stopped(Stop::Cancelled)));
}
