"""Does the cheap cross-validation pick (k, κ) as well as full-length fits would? SDL-D L on USPS.

It reads a finished default run, and repeats its folds with no cap on samples or steps.
"""

import argparse
from itertools import product
from pathlib import Path

import pandas as pd
import yaml
from joblib import Parallel, delayed

from sdlrepro.data.datasets import Dataset
from sdlrepro.experiments.digits import cross_validate
from sdlrepro.pipeline.identity import derive_seed
from sdlrepro.records import read_record

METHOD = "SDL-D L"


def main() -> None:
    config = yaml.safe_load(Path("config/config.yaml").read_text(encoding="utf-8"))
    grid, training, budget = config["grid"], config["training"], config["cross_validation"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=budget["folds"], help="use only the first N")
    parser.add_argument("--kappa", type=float, nargs="+", default=grid["kappa"])
    arguments = parser.parse_args()

    data = Dataset.load("results/data/usps.npz")
    options = {"preprocess": config["preprocess"], "rec_iter": training["rec_iter"]}
    options |= training["sdl-d"] | read_record("results/tuning/usps/sdl-d-l.json")["best"]
    budget |= dict.fromkeys(["max_train", "max_validation"])
    budget["max_iter"] = dict.fromkeys(budget["max_iter"])
    fold_seed = derive_seed(config["seed"], "folds", "usps")

    def full_length(k: int, kappa: float, fold: int) -> dict:
        pair = {"n_components": k, "kappa": kappa}
        errors = cross_validate(
            data.X_train, data.y_train, {METHOD: options}, pair, fold, budget, fold_seed, fold
        )
        return pair | {"full": errors[METHOD]}

    cheap = pd.DataFrame(read_record("results/ranking/usps/sdl-d-l.json")["pairs"])
    cheap = cheap.set_index(["n_components", "kappa"])["error"].rename("cheap")
    picked = list(cheap.index[: grid["n_best"]])
    pairs = sorted({*picked, *product(grid["n_components"], arguments.kappa)})
    jobs = (delayed(full_length)(*pair, fold) for pair in pairs for fold in range(arguments.folds))
    full = pd.DataFrame(Parallel(-1)(jobs)).groupby(["n_components", "kappa"])["full"].mean()

    print(pd.concat([cheap, full], axis=1).dropna().sort_index().round(2).to_string())
    print(f"full-length error of the cheap search's picks: {full[picked].mean():.2f}%")
    print(f"of the full search's own picks: {full.nsmallest(len(picked)).mean():.2f}%")
    print(f"of all {len(full)} pairs tried: {full.mean():.2f}%")


if __name__ == "__main__":
    main()
