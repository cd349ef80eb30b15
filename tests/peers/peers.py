"""Times one Python tool on the benchmark's data, and prints its seconds and test error as JSON.

Usage: peers.py FOLDER TOOL INPUTS OUTPUTS

FOLDER holds train.f64 and test.f64: rows of inputs and then outputs, as raw doubles.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from himalaya.kernel_ridge import KernelRidgeCV
from numpy.typing import NDArray
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.model_selection import GridSearchCV

Matrix = NDArray[np.float64]
Predictor = Callable[[Matrix], Matrix]

RIDGES = np.logspace(-6, 2, 20)
# A job shorter than this is repeated, and its best time counts.
REPEAT_SECONDS = 3.0


def gammas(x: Matrix) -> list[float]:
    """Five widths, from a quarter of the inputs' spread to four times it."""
    return [0.5 / (x.shape[1] * factor**2) for factor in (0.25, 0.5, 1.0, 2.0, 4.0)]


def grid_search(x: Matrix, y: Matrix) -> Predictor:
    grid = {"gamma": gammas(x), "alpha": RIDGES}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=5, scoring="neg_root_mean_squared_error")
    predict: Predictor = search.fit(x, y).predict
    return predict


def himalaya(x: Matrix, y: Matrix) -> Predictor:
    models = [
        KernelRidgeCV(RIDGES, kernel="rbf", kernel_params={"gamma": g}, cv=5).fit(x, y) for g in gammas(x)
    ]
    predict: Predictor = max(models, key=lambda model: float(np.mean(model.cv_scores_))).predict
    return predict


def numpy_eigh(x: Matrix, y: Matrix) -> Predictor:
    """One eigendecomposition a width, and exact leave-one-out for every ridge in two products."""
    distances = euclidean_distances(x, squared=True)
    found = []
    for gamma in gammas(x):
        values, vectors = np.linalg.eigh(np.exp(-gamma * distances))
        inverse = 1 / (values[:, None] + RIDGES)
        projected = (vectors.T @ y)[:, None, :] * inverse[:, :, None]
        weights = (vectors @ projected.reshape(len(x), -1)).reshape(projected.shape)
        errors = np.sqrt(((weights / (vectors**2 @ inverse)[:, :, None]) ** 2).mean(axis=0)).mean(axis=1)
        found.append((errors.min(), gamma, weights[:, errors.argmin()]))
    _, gamma, best = min(found, key=lambda candidate: candidate[0])
    return lambda new: rbf_kernel(new, x, gamma=gamma) @ best


def best_time(job: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def prediction_time(x: Matrix, y: Matrix, new: Matrix) -> float:
    """The faster of two batch sizes: a whole kernel matrix may not fit the cache."""
    model = KernelRidge(kernel="rbf", gamma=gammas(x)[2], alpha=0.1).fit(x, y)

    def in_batches(rows: int) -> float:
        return best_time(lambda: [model.predict(new[at : at + rows]) for at in range(0, len(new), rows)])

    return min(in_batches(len(new)), in_batches(1000))


def main(tool: str, folder: Path, inputs: int, outputs: int) -> None:
    train, test = (
        np.fromfile(folder / name).reshape(-1, inputs + outputs) for name in ("train.f64", "test.f64")
    )
    mean, spread = train.mean(axis=0), train.std(axis=0)
    (x, y), (new, truth) = (np.hsplit((rows - mean) / spread, [inputs]) for rows in (train, test))
    x, y, new = (np.ascontiguousarray(part) for part in (x, y, new))
    if tool == "predict":
        print(json.dumps({"seconds": prediction_time(x, y, new)}))
        return
    tune = {"grid-search": grid_search, "himalaya": himalaya, "numpy": numpy_eigh}[tool]
    tuned: list[Predictor] = []
    seconds = best_time(lambda: tuned.append(tune(x, y)))
    error = np.sqrt(((tuned[0](new) - truth) ** 2).mean(axis=0)).mean()
    print(json.dumps({"seconds": seconds, "error": float(error)}))


if __name__ == "__main__":
    main(sys.argv[2], Path(sys.argv[1]), int(sys.argv[3]), int(sys.argv[4]))
