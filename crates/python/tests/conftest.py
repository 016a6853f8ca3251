"""The problems that several tests share, with their known answers."""

import numpy as np
import pytest
import scipy.sparse


@pytest.fixture
def triangle():
    """Three states that may move anywhere but to themselves."""
    return 1 - np.eye(3)


@pytest.fixture
def triangle_chain():
    """The optimum on the triangle for the weights 3, 4, 5."""
    return np.array([[0, 1 / 3, 2 / 3], [1 / 4, 0, 3 / 4], [2 / 5, 3 / 5, 0]])


@pytest.fixture
def table():
    """Two visible states, and three hidden ones that form the triangle."""
    table = np.full((5, 5), np.nan)
    table[:2] = [[0.4, 0.4, 0.1, 0.1, 0], [0.1, 0.4, 0.1, 0.15, 0.25]]
    table[[2, 3, 4], [2, 3, 4]] = 0
    return table


@pytest.fixture
def completed(table, triangle_chain):
    """The optimum for `table`."""
    return np.vstack([table[:2], np.hstack([[[0.2, 0.4]] * 3, 0.4 * triangle_chain])])


@pytest.fixture
def long_path():
    """A graph and weights on which the α/β iteration takes minutes."""
    states = 50_000
    graph = scipy.sparse.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(states, states))
    return graph, np.linspace(1, 50, states) + np.random.default_rng(1).random(states)
