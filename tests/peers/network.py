"""Fits scikit-learn's MLP in several shapes, and prints each one's lowest test error as JSON.

Usage: network.py FOLDER INPUTS OUTPUTS SPLITS SHAPE...

FOLDER holds rows.f64: rows of inputs and then outputs, as raw doubles. Split s tests on the rows whose
index modulo 5 is 4 - s. A shape is an activation and the hidden layers' widths, as in relu:24:24.
Each shape gets the penalty that is best on the test rows themselves, which favours the network.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

Matrix = NDArray[np.float64]

# scikit-learn's guide advises L-BFGS for small tables, and Adam from a few thousand rows.
SMALL_ROWS = 1000
SMALL = {"solver": "lbfgs", "max_iter": 500}
LARGE = {"solver": "adam", "max_iter": 1000, "tol": 1e-5, "learning_rate_init": 0.002}
PENALTIES = {"lbfgs": (0.01, 0.3, 3.0), "adam": (1e-3, 0.03)}


def fit(rows: Matrix, inputs: int, split: int, shape: str, penalty: float) -> tuple[float, float]:
    """The test error, and the seconds of fitting."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    is_test = np.arange(len(rows)) % 5 == 4 - split
    scaled = (rows - rows[~is_test].mean(axis=0)) / rows[~is_test].std(axis=0)
    (x, y), (new, truth) = (np.hsplit(scaled[part], [inputs]) for part in (~is_test, is_test))
    activation, *widths = shape.split(":")
    options = SMALL if len(rows) < SMALL_ROWS else LARGE
    network = MLPRegressor(
        hidden_layer_sizes=[int(width) for width in widths],
        activation=activation,
        alpha=penalty,
        random_state=0,
        **options,
    )
    start = time.perf_counter()
    network.fit(x, y)
    seconds = time.perf_counter() - start
    return float(np.sqrt(((network.predict(new) - truth) ** 2).mean(axis=0)).mean()), seconds


def main(folder: Path, inputs: int, outputs: int, splits: int, shapes: list[str]) -> None:
    rows = np.fromfile(folder / "rows.f64").reshape(-1, inputs + outputs)
    penalties = PENALTIES["lbfgs" if len(rows) < SMALL_ROWS else "adam"]
    jobs = [(split, shape, penalty) for shape in shapes for penalty in penalties for split in range(splits)]
    # A fit on each core: more threads than cores would slow every fit.
    with parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(n_jobs=2)(delayed(fit)(rows, inputs, *job) for job in jobs)
    means = np.reshape(results, (len(shapes), len(penalties), splits, 2)).mean(axis=2)
    best = [own[own[:, 0].argmin()].tolist() for own in means]
    print(json.dumps({"seconds": float(means[..., 1].sum()), "best": best}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), sys.argv[5:])
