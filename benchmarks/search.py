"""Does the cheap cross-validation pick (k, κ) as well as full-length fits would? SDL-D L on USPS.

It reads a finished default run, and repeats its folds with no cap on samples or steps.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from sdlrepro.data.dataset import Dataset
from sdlrepro.experiments.dictionaries import cross_validate
from sdlrepro.pipeline.columns import all_columns
from sdlrepro.pipeline.config import read_config
from sdlrepro.pipeline.plan import Cell
from sdlrepro.records import GridPoint, Tuning, read_record


def main() -> None:
    config = read_config(Path("config/config.yaml"), [], {})
    grid, cell = config.grid, Cell(config, "usps", all_columns(config)["SDL-D L"])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=cell.grid_folds.n_folds, help="the first N")
    parser.add_argument("--kappa", type=float, nargs="+", default=grid.kappa)
    arguments = parser.parse_args()

    data = Dataset.load("results/data/usps.npz")
    tuned = cell.settings.updated(read_record("results/tuning/usps/sdl-d-l.json", Tuning).chosen)
    folds = replace(cell.grid_folds, max_train=None, max_validation=None, max_used=arguments.folds)

    def full_length(k: int, kappa: float) -> tuple[int, float, list[float]]:
        settings, seeds = replace(tuned, n_components=k, kappa=kappa), range(arguments.folds)
        return k, kappa, cross_validate(data.X_train, data.y_train, settings, folds, list(seeds))

    ranking = read_record("results/ranking/usps/sdl-d-l.json", list[GridPoint])
    cheap = pd.Series({(p.n_components, p.kappa): p.error for p in ranking}, name="cheap")
    picked = list(cheap.index[: grid.n_best])
    points = sorted({*picked, *product(grid.n_components, arguments.kappa)})
    done = Parallel(-1)(delayed(full_length)(*point) for point in points)
    full = pd.Series({(k, kappa): sum(e) / len(e) for k, kappa, e in done}, name="full")

    print(pd.concat([cheap, full], axis=1).dropna().sort_index().round(2).to_string())
    print(f"full-length error of the cheap search's picks: {full[picked].mean():.2f}%")
    print(f"of the full search's own picks: {full.nsmallest(len(picked)).mean():.2f}%")
    print(f"of all {len(full)} points tried: {full.mean():.2f}%")


if __name__ == "__main__":
    main()
