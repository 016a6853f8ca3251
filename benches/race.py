"""Times maxchain beside the fastest peer that gets the answer right, in one run.

maxchain's time is the `seconds` of its report, verdict and check included. A peer's answer
counts at a residual of 1e-6; maxchain's is measured here too, and counts at 1e-9.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import peers
import scipy.io

BUILD = Path(__file__).resolve().parent.parent / "target" / "release"
FAMILIES = ["grid", "wide", "checker", "roads", "web", "dense", "ring", "boundary"]
STATES = {"scripts": 100_000, "packaged": 10_000, "verdicts": 100_000}
# These have more moves for each state, or cost the peers far more steps.
FEWER_STATES = {"dense": 40, "ring": 10}


def time_peer(name: str, folder: Path, limit: float) -> float | None:
    """None if the peer fails, is wrong or passes the limit."""
    command = [sys.executable, "-B", peers.__file__, name, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout is not None
        run.stdout.readline()
        try:
            run.wait(limit + 1)
        except subprocess.TimeoutExpired:
            run.kill()
        if run.wait():
            return None
        result = json.loads(run.stdout.read())
    return float(result["seconds"]) if result["residual"] < 1e-6 else None


def time_maxchain(league: str, folder: Path) -> float:
    """The median of three runs. Exits if the answer is wrong."""
    verb = ["feasible"] if league == "verdicts" else ["solve", "-o", "P.mtx"]
    files = ["--graph", "graph.mtx", "--stationary", "weights.txt", "--json"]
    command = [str(BUILD / "maxchain"), *verb, *files]
    reports = [
        json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
        for _ in range(3)
    ]
    _, weights = peers.read(folder)
    if (status := reports[0]["status"]) == "stopped":
        sys.exit("maxchain stopped")
    if status == "optimal" and peers.residual(scipy.io.mmread(folder / "P.mtx"), weights) > 1e-9:
        sys.exit("maxchain's matrix misses the constraints")
    return statistics.median(float(report["seconds"]) for report in reports)


def race(league: str, families: list[str], states: int, seed: int, limit: float) -> None:
    print(f"\n| {league} | states | best peer | peer, s | maxchain, s | ratio |")
    print("| --- | ---: | --- | ---: | ---: | ---: |")
    ratios = []
    for family in families:
        size = states // FEWER_STATES.get(family, 1)
        with tempfile.TemporaryDirectory() as scratch:
            maker = str(BUILD / "examples" / "instance")
            subprocess.run([maker, family, str(size), str(seed), scratch], check=True)
            best, winner = limit, None
            for name in peers.LEAGUES[league]:
                if (seconds := time_peer(name, Path(scratch), best)) and seconds < best:
                    best, winner = seconds, name
            ours = time_maxchain(league, Path(scratch))
        if winner:
            ratios.append(best / ours)
        peer = f"{winner} | {best:.4f}" if winner else f"none | > {limit:g}"
        ratio = f"{best / ours:.1f}" if winner else ""
        print(f"| {family} | {size} | {peer} | {ours:.4f} | {ratio} |", flush=True)
    if ratios:
        print(f"\nlowest {min(ratios):.1f}, geometric mean {statistics.geometric_mean(ratios):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES, help="see families.rs")
    parser.add_argument("--league", choices=STATES, action="append", help="default: all three")
    parser.add_argument("--states", type=int, help="default: by league")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, default=30, help="seconds for one peer")
    args = parser.parse_args()
    for league in args.league or STATES:
        race(league, args.families, args.states or STATES[league], args.seed, args.limit)


if __name__ == "__main__":
    main()
