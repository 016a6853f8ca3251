//! Each stage and method on its own: `cargo bench -p maxchain-benches -- FILTER`.

use std::cell::RefCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use maxchain::formats::{GraphOptions, read_graph, write_matrix_market};
use maxchain::nalgebra::DMatrix;
use maxchain::{
    Construction, Control, Labyrinth, Method, Options, Problem, SimulationOptions, Test,
};
use maxchain_feasibility::decide;
use maxchain_maxent::{Outcome, Settings, Solution, assess, scale};
use maxchain_numerics::directed::Preconditioner;
use maxchain_numerics::kernel::Kernel;
use maxchain_numerics::parallel::Blocks;
use maxchain_numerics::{Sparse, balance, perron};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for bench in [families, methods, stages, directed, small, kernel] {
        bench(&mut criterion);
    }
    criterion.final_summary();
}

fn member(name: &str, states: usize) -> Labyrinth {
    maxchain_benches::labyrinth(name, states, 1).expect("the family exists")
}

/// Times `job` on what `prepare` makes, which is only made if the filter selects this benchmark.
fn time<I, O>(
    criterion: &mut Criterion,
    [group, name]: [&str; 2],
    prepare: impl Fn() -> I,
    job: impl Fn(&I) -> O,
) {
    let input = std::cell::LazyCell::new(prepare);
    criterion
        .benchmark_group(group)
        .sampling_mode(SamplingMode::Flat)
        .bench_function(name, |bencher| {
            let input = &*input;
            bencher.iter(|| job(black_box(input)));
        });
}

/// The default solve and the default verdict, on every family.
fn families(criterion: &mut Criterion) {
    let options = Options::default();
    for name in maxchain_benches::names() {
        let problem = || Problem::from(member(name, if name == "dense" { 2_500 } else { 100_000 }));
        time(criterion, ["solve", name], problem, |problem| {
            maxchain::solve(problem, &options)
        });
        time(criterion, ["verdict", name], problem, |problem| {
            maxchain::feasibility(problem, &options)
        });
    }
}

/// Every method, at a size that all of them finish.
fn methods(criterion: &mut Criterion) {
    let problem = || Problem::from(member("roads", 1_000));
    for method in Method::ALL {
        let options = Options {
            method,
            ..Options::default()
        };
        time(criterion, ["method", method.name()], problem, |problem| {
            maxchain::solve(problem, &options)
        });
    }
    for test in [Test::Flow, Test::Lp, Test::Farkas] {
        let options = Options {
            test,
            ..Options::default()
        };
        time(criterion, ["test", test.name()], problem, |problem| {
            maxchain::feasibility(problem, &options)
        });
    }
    let parry = || Problem::from(member("roads", 10_000).graph().clone());
    time(criterion, ["method", "parry"], parry, |problem| {
        maxchain::solve(problem, &Options::default())
    });
}

/// The steps around the solver, on roads.
fn stages(criterion: &mut Criterion) {
    let solved = || {
        let transport = member("roads", 100_000).transport();
        let Outcome::Optimal(solution) = scale(&transport, &Settings::default()).outcome else {
            panic!("roads are feasible")
        };
        (transport, solution)
    };
    let text = |solution: &Solution| {
        let mut text = Vec::new();
        write_matrix_market(&mut text, &solution.matrix).expect("memory takes it");
        text
    };
    let file = || {
        let file = tempfile::Builder::new()
            .suffix(".mtx")
            .tempfile()
            .expect("a scratch file");
        std::fs::write(&file, text(&solved().1)).expect("a scratch file");
        file
    };
    time(criterion, ["stage", "read"], file, |file| {
        read_graph(file.path(), &GraphOptions::default())
    });
    time(
        criterion,
        ["stage", "max-flow"],
        solved,
        |(transport, _)| decide(transport, None, &Control::default()),
    );
    time(
        criterion,
        ["stage", "check"],
        solved,
        |(transport, found)| {
            assess(
                transport,
                &found.matrix,
                &found.log_beta,
                None,
                1e-10,
                &Settings::default().control,
            )
        },
    );
    time(criterion, ["stage", "write"], solved, |(_, found)| {
        text(found)
    });
}

/// The directed Laplacian solve, and what is built on it, with a rate of 1 on each move.
fn directed(criterion: &mut Criterion) {
    let control = Control::default();
    for name in ["grid", "roads", "web"] {
        let rates = || {
            let moves = member(name, 100_000).graph().moves().clone();
            Sparse::new(moves.clone(), vec![1.0; moves.len()])
        };
        let set_up = |rates: &Sparse| {
            Preconditioner::new(rates, &vec![1e-6; rates.rows()], None, &control).expect("no limit")
        };
        let ready = || {
            let rates = rates();
            let rhs: Vec<f64> = (0..rates.rows()).map(|node| (node as f64).sin()).collect();
            (RefCell::new(set_up(&rates)), rhs)
        };
        time(criterion, ["directed-setup", name], rates, set_up);
        time(
            criterion,
            ["directed-solve", name],
            ready,
            |(inverse, rhs)| inverse.borrow_mut().solve(rhs, 1e-4, &control),
        );
        time(criterion, ["equilibrium", name], rates, |rates| {
            balance::equilibrium(rates, &control)
        });
        time(criterion, ["perron", name], rates, |rates| {
            perron::right_and_left(rates, &control)
        });
    }
}

/// Ten states, from the problem to the checked answer; and a million steps of a small chain.
fn small(criterion: &mut Criterion) {
    let options = Options::default();
    for name in ["grid", "checker", "roads", "web", "ring"] {
        time(
            criterion,
            ["ten-states", name],
            || Problem::from(member(name, 10)),
            |problem| maxchain::solve(problem, &options),
        );
    }
    let chain = || {
        let row = |from: usize, to: usize| {
            if from < 2 {
                [0.3, 0.3, 0.1, 0.1, 0.2][to]
            } else if from == to {
                0.0
            } else {
                f64::NAN
            }
        };
        let problem = Problem::from_table(&DMatrix::from_fn(5, 5, row)).expect("a table");
        maxchain::solve(&problem, &options)
            .ok()
            .and_then(maxchain::Answer::into_chain)
            .expect("a chain")
    };
    for construction in [Construction::Direct, Construction::Restart] {
        let options = SimulationOptions {
            construction,
            ..SimulationOptions::default()
        };
        time(
            criterion,
            ["million-steps", construction.name()],
            chain,
            |chain| {
                maxchain::simulate(chain, &options)
                    .expect("a path")
                    .take(1_000_000)
                    .sum::<usize>()
            },
        );
    }
}

/// The sparse product beside a plain streaming loop, both on arrays far larger than the cache.
fn kernel(criterion: &mut Criterion) {
    const STATES: usize = 2_000 * 2_000;
    let mut group = criterion.benchmark_group("bandwidth");
    // For each state: five indices, a row start, its x and its product.
    group.throughput(Throughput::Bytes(STATES as u64 * (5 * 4 + 4 + 8 + 8)));
    let grid = std::cell::LazyCell::new(|| member("grid", STATES));
    group.bench_function("product", |bencher| {
        let (kernel, mut out) = (Kernel::new(grid.graph().moves(), None), vec![0.0; STATES]);
        bencher.iter(|| kernel.multiply(grid.weights().shares(), &mut out, |_, _| ()));
    });
    group.bench_function("stream", |bencher| {
        let (input, mut out) = (vec![[1.0; 4]; STATES], vec![0.0; STATES]);
        bencher.iter(|| {
            Blocks::even(STATES, STATES).fill(black_box(&mut out), |state| {
                input[state].iter().sum::<f64>()
            })
        });
    });
}
