"""Times pandas with scikit-learn from file to file, and prints that and its distance from kernlet as JSON.

Usage: stream.py UNUSED FOLDER WIDTH LAMBDA

FOLDER holds train.csv, new.csv and kernlet's out.csv. The model is kernlet's: a Gaussian kernel ridge on
standardised inputs, with a free intercept. Only the values are written, without kernlet's intervals and flag.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge

BATCH = 1000


def main(folder: Path, width: float, strength: float) -> None:
    train = pd.read_csv(folder / "train.csv")
    x, y = (train.filter(regex=prefix) for prefix in ("^x_", "^y_"))
    mean, spread = x.mean().to_numpy(), x.std(ddof=0).to_numpy()
    z = (x.to_numpy() - mean) / spread
    model = KernelRidge(kernel="rbf", gamma=0.5 / width**2, alpha=strength * len(z))
    intercept = model.fit(z, y.to_numpy()).dual_coef_.sum(axis=0)
    intercept /= model.fit(z, np.ones(len(z))).dual_coef_.sum()
    model.fit(z, y.to_numpy() - intercept)

    start = time.perf_counter()
    new = (pd.read_csv(folder / "new.csv", usecols=list(x)).to_numpy() - mean) / spread
    parts = [model.predict(new[at : at + BATCH]) for at in range(0, len(new), BATCH)]
    answers = pd.DataFrame((np.vstack(parts) + intercept).astype(np.float32), columns=y.columns)
    answers.to_csv(folder / "peer.csv", index=False)
    seconds = time.perf_counter() - start

    difference = (pd.read_csv(folder / "out.csv", usecols=list(y)) - answers).abs().to_numpy().max()
    print(json.dumps({"seconds": seconds, "difference": float(difference)}))


if __name__ == "__main__":
    main(Path(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4]))
