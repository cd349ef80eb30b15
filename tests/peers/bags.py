"""Times scikit-learn's EM or libsvm's SVR on the benchmark's data, and prints what it found as JSON.

Usage: bags.py FOLDER mixture INPUTS COVARIANCE ITERATIONS
       bags.py FOLDER svr INPUTS KERNEL WIDTH FOLDS COST...

FOLDER holds rows of raw doubles: items.f64 and means.f64 for a mixture, and x.f64 and y.f64 for SVR.
"""

import json
import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVR

from peers import Matrix, best_time


def mixture(items: Matrix, means: Matrix, covariance: str, iterations: int) -> dict[str, object]:
    """The likelihood after EM from unit covariances, and an iteration's time in the faster precision."""
    clusters, inputs = means.shape
    unit = np.eye(inputs) if covariance == "full" else np.ones(inputs)

    def run(precision: type[np.floating], iterations: int) -> tuple[float, float]:
        x = items.astype(precision)
        model = GaussianMixture(
            clusters,
            covariance_type=covariance,
            tol=0,
            max_iter=iterations,
            weights_init=np.full(clusters, 1 / clusters, dtype=precision),
            means_init=means.astype(precision),
            precisions_init=np.array([unit] * clusters, dtype=precision),
        ).fit(x)
        likelihood = float(model.score(x))
        # The body of fit's loop, without its checks and its last E step.
        return likelihood, best_time(lambda: model._m_step(x, model._e_step(x)[1]))

    warnings.simplefilter("ignore", ConvergenceWarning)
    (likelihood, double), (_, single) = run(np.float64, iterations), run(np.float32, 1)
    return {"seconds": min(double, single), "values": [likelihood]}


def svr(x: Matrix, y: Matrix, kernel: str, width: float, folds: int, costs: list[float]) -> dict[str, object]:
    """Each row's held-out prediction at each cost, and the time with the faster source of kernel values."""
    gamma = 0.5 / width**2
    x = x / width if kernel == "linear" else x
    fold_of = np.arange(len(x)) % folds
    predictions = np.zeros((len(costs), len(x)))

    def search(precomputed: bool) -> None:
        gram = pairwise_kernels(x, metric=kernel, filter_params=True, gamma=gamma) if precomputed else x

        def fit(job: tuple[int, int]) -> None:
            cost, held_out = job[0], fold_of == job[1]
            rows = gram.compress(~held_out, axis=1) if precomputed else x
            model = SVR(kernel="precomputed" if precomputed else kernel, gamma=gamma, C=costs[cost])
            predictions[cost, held_out] = model.fit(rows[~held_out], y[~held_out]).predict(rows[held_out])

        # libsvm releases the interpreter's lock. The longest fits go first, so that the threads end together.
        with ThreadPoolExecutor(int(os.environ["OMP_NUM_THREADS"])) as pool:
            list(pool.map(fit, [(cost, fold) for cost in range(len(costs)) for fold in range(folds)][::-1]))

    seconds = min(best_time(lambda: search(True)), best_time(lambda: search(False)))
    return {"seconds": seconds, "values": predictions.ravel().tolist()}


def main(folder: Path, part: str, inputs: int, kind: str, rest: list[str]) -> None:
    def read(name: str) -> Matrix:
        return np.fromfile(folder / f"{name}.f64").reshape(-1, inputs)

    if part == "mixture":
        found = mixture(read("items"), read("means"), kind, int(rest[0]))
    else:
        costs = [float(cost) for cost in rest[2:]]
        found = svr(read("x"), np.fromfile(folder / "y.f64"), kind, float(rest[0]), int(rest[1]), costs)
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4], sys.argv[5:])
