"""Threads, signals, logging, forks and clusters."""

import _thread
import doctest
import logging
import multiprocessing
import runpy
import sys
import threading
from pathlib import Path

import pytest

import maxchain

PACKAGE = Path(__file__).parent.parent


def test_ctrl_c_from_a_thread_that_runs_during_the_solve(long_path):
    """The timer's thread needs the GIL, and without its interruption the solve raises Stopped."""
    timer = threading.Timer(0.3, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        maxchain.solve(*long_path, method="alpha-beta", time_limit=60)
    assert caught.value.__context__ is None


def test_a_time_limit_stops_with_a_report(long_path):
    with pytest.raises(maxchain.Stopped, match="time limit") as caught:
        maxchain.solve(*long_path, method="alpha-beta", time_limit=0.05)
    assert caught.value.result.status == "stopped"


@pytest.mark.parametrize("method", ["auto", "newton"])
def test_the_log_follows_the_logger_s_level(method, caplog):
    rounded = [[0.3333, 0.3333, 0.3333], [0.25, 0.25, 0.5], [None] * 3]
    with caplog.at_level(logging.ERROR, "maxchain"):
        maxchain.complete(rounded, method=method)
        assert not caplog.records
    assert maxchain.complete(rounded, method=method).rescaled == [0]
    maxchain.solve([[1, 0], [0, 1]], "uniform", method=method)
    assert "rescaled" in caplog.text and "reducible" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_threads_too(long_path):
    parent = maxchain.solve(*long_path, threads=1)
    maxchain.solve(*long_path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child = pool.apply_async(maxchain.solve, long_path).get(timeout=120)
    assert (child.matrix != parent.matrix).nnz == 0


def test_the_documentation_s_examples():
    assert doctest.testmod(maxchain) == (0, 3)
    assert doctest.testmod(maxchain._solving) == (0, 3)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/examples.md"])
def test_the_manual(page, monkeypatch):
    root = PACKAGE.resolve().parent.parent
    monkeypatch.chdir(root / "examples/data")
    manual = doctest.testfile(
        str(root / page), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert manual.attempted and not manual.failed


def test_the_sweep_on_a_local_cluster():
    distributed = pytest.importorskip("distributed")
    example = runpy.run_path(str(PACKAGE / "examples/dask_sweep.py"))
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        even, crowded = example["sweep"](client, [1, 50])
    assert even.status == "optimal" and even.matrix.shape == (900, 900)
    assert crowded.certificate.overloaded


def test_the_peers_agree():
    pytest.importorskip("cvxpy")
    pytest.importorskip("ot")
    example = runpy.run_path(str(PACKAGE / "examples/peers.py"))
    rows = example["race"](*example["instance"](30))
    assert len(rows) == 3 and all(difference < 1e-4 for *_, difference in rows)
