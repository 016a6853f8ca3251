"""How crowded can the centre of a floor get? A sweep on a Dask cluster.

    python dask_sweep.py [ADDRESS OF A SCHEDULER]

With no address the cluster is local. Results and exceptions come back from the workers whole.
"""

import sys

import numpy as np
import scipy.sparse as sp
from distributed import Client

import maxchain

SIDE = 30


def patrol(crowding: float) -> maxchain.Result:
    """A walker who moves like a chess king, and visits the centre `crowding` times as often."""
    line = sp.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(SIDE, SIDE))
    moves = sp.kron(line, line) - sp.eye_array(SIDE**2)
    weights = np.ones((SIDE, SIDE))
    weights[SIDE // 2, SIDE // 2] = crowding
    # The cluster already runs one task on each core.
    return maxchain.solve(moves, weights.ravel(), threads=1)


def sweep(client: Client, crowdings: list[float]) -> list[maxchain.Result]:
    results = []
    for future in client.map(patrol, crowdings):
        try:
            results.append(future.result())
        except maxchain.Infeasible as error:
            results.append(error.result)
    return results


if __name__ == "__main__":
    crowdings = [1, 2, 4, 6, 7, 7.9, 8, 8.1, 10]
    with Client(*sys.argv[1:2]) as client:
        for crowding, result in zip(crowdings, sweep(client, crowdings), strict=True):
            if result.certificate:
                print(f"{crowding:4}: infeasible by {result.certificate.deficit:.2g} of the visits")
            else:
                print(
                    f"{crowding:4}: {result.entropy_rate:.6f} nats, {result.forced_zeros} forced zeros"
                )
