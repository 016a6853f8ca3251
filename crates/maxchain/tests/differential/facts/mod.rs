//! Every model and fact, through the public API, against a reference that shares no step with it.
//!
//! | File | Does |
//! | --- | --- |
//! | `draw`, `case` | Make a problem from a seed. |
//! | `program`, `cone` | State it over the flows, and find its verdict and forced zeros exactly. |
//! | `barrier`, `perron` | Find its optimum in 150 digits. |
//! | `judge` | Compares the answer with those, and has `verify` read it back. |

mod barrier;
mod case;
mod cone;
mod draw;
mod judge;
mod perron;
mod program;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use draw::Family;
use judge::{Finding, judge};
use rayon::prelude::*;

#[test]
fn seeded_models_and_mixtures() {
    let run = |seed: u64| {
        let (case, family) = (draw::case(seed), Family::of(seed));
        let judged = catch_unwind(AssertUnwindSafe(|| judge(&case, family)));
        let (finding, why) = match judged.unwrap_or(Err((Finding::Wrong, "panicked".into()))) {
            Ok(finding) => (finding, String::new()),
            Err(failure) => failure,
        };
        let is_wide = case.orders > 12;
        if finding >= Finding::Unsettled {
            let (next, orders) = (seed + 1, case.orders);
            println!(
                "MAXCHAIN_SEEDS={seed}..{next} {finding:?} ({family:?}, {orders} orders) {why}\n{case}"
            );
        }
        (seed, family, finding, is_wide)
    };
    let results: Vec<_> = crate::seeds(300).into_par_iter().map(run).collect();
    let mut tally = BTreeMap::<_, [usize; 2]>::new();
    for &(_, family, finding, is_wide) in &results {
        for name in [format!("{family:?}"), "all".into()] {
            tally.entry((name, finding)).or_default()[usize::from(is_wide)] += 1;
        }
    }
    println!("{:<26}{:>17}{:>8}", "", "within 12 orders", "beyond");
    for ((name, finding), [within, beyond]) in tally {
        println!(
            "{name:<14}{:<12}{within:>17}{beyond:>8}",
            format!("{finding:?}")
        );
    }
    let seeds_with = |wanted| -> Vec<u64> {
        let found = results.iter().filter(|result| result.2 == wanted);
        found.map(|result| result.0).collect()
    };
    let (wrong, unsettled) = (seeds_with(Finding::Wrong), seeds_with(Finding::Unsettled));
    assert!(wrong.is_empty(), "wrong answers at the seeds {wrong:?}");
    assert!(
        unsettled.len() <= results.len().div_ceil(50),
        "the reference fails at {unsettled:?}"
    );
}
