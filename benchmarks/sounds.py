"""Accuracy and speed on sounds beside MFCCs with an SVM, on one thread, and events in noise.

A folder holds the Free Spoken Digit Dataset, as DIGIT_SPEAKER_TAKE.wav, or ESC-10, with a folder
for each class. Each speaker, or each of ESC's folds, is left out in turn. The peer needs librosa.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.peers.mfcc import MFCC
from sdlrepro import ShiftInvariantClassifier

N_WORDS, MINUTES, DECIBELS = 100, 10, 20
FIRST_UNSEEN_TAKE = 15


class Sounds(NamedTuple):
    clips: pd.DataFrame  # with `sound`, `label` and `fold`, and for digits `take`
    rate: int


def read(folder: Path) -> Sounds:
    rows = []
    for path in sorted([*folder.rglob("*.wav"), *folder.rglob("*.ogg")]):
        sound, rate = soundfile.read(path, dtype="float32")
        if len(parts := path.stem.split("_")) == 3:
            rows.append(
                {"sound": sound, "label": parts[0], "fold": parts[1], "take": int(parts[2])}
            )
        else:
            rows.append({"sound": sound, "label": path.parent.name, "fold": path.name[0]})
    return Sounds(pd.DataFrame(rows), rate)


def classify(sounds: Sounds, seeds: int) -> pd.DataFrame:
    (clips, rate), rows = sounds, []
    models = [("MFCC and SVM", MFCC(rate))]
    models += [("ours", ShiftInvariantClassifier(rate=rate, random_state=n)) for n in range(seeds)]
    for name, model in models:
        few = clips.groupby("label").head(2)
        model.fit(list(few["sound"]), few["label"])  # so that all is compiled
        for fold, test in clips.groupby("fold"):
            train, started = clips[clips["fold"] != fold], time.process_time()
            speakers = {"groups": train["fold"]} if "take" in clips and name == "ours" else {}
            model.fit(list(train["sound"]), train["label"], **speakers)
            fitted, accuracy = time.process_time(), model.score(list(test["sound"]), test["label"])
            speed = test["sound"].map(len).sum() / rate / (time.process_time() - fitted)
            rows.append(
                [name, getattr(model, "random_state", 0), 100 * accuracy, fitted - started, speed]
            )
    table = pd.DataFrame(rows, columns=["model", "seed", "accuracy", "fit s", "× real time"])
    return table.groupby(["model", "seed"]).mean()


def find_events(sounds: Sounds, seed: int, redness: float, are_levelled: bool) -> dict[str, float]:
    """Words of unseen takes lie in noise that is 20 dB below the median word, or below each."""
    (clips, rate), rng = sounds, np.random.default_rng(seed)
    if are_levelled:
        clips = clips.assign(sound=[0.1 * sound / sound.std() for sound in clips["sound"]])
    train = clips[clips["take"] < FIRST_UNSEEN_TAKE]
    words = clips.drop(train.index).sample(N_WORDS, random_state=seed)
    level = words["sound"].map(np.std).median() * 10 ** (-DECIBELS / 20)

    def noise(length: int) -> np.ndarray:
        values = lfilter([1], [1, -redness], rng.normal(size=length))
        return (level * values / values.std()).astype(np.float32)

    quiet = [noise(len(sound)) for sound in train["sound"].sample(100, random_state=seed)]
    model = ShiftInvariantClassifier(rate=rate, random_state=seed)
    model.fit([*train["sound"], *quiet], [*train["label"], *["noise"] * len(quiet)])
    recording = noise(MINUTES * 60 * rate)
    slot = len(recording) // N_WORDS
    starts = slot * np.arange(N_WORDS) + rng.integers(slot // 2, size=N_WORDS)
    for start, sound in zip(starts, words["sound"], strict=True):
        recording[start : start + len(sound)] += sound
    started, events = time.process_time(), model.events(recording, background="noise")
    speed = MINUTES * 60 / (time.process_time() - started)
    offsets = ((events["start"] + events["stop"]) / 2).to_numpy()[:, None] - starts
    is_inside = (offsets >= 0) & (offsets < words["sound"].map(len).to_numpy())
    is_right = events["label"].to_numpy()[:, None] == words["label"].to_numpy()
    n_found = (is_inside & is_right).any(axis=0).sum()
    others = (len(events) - n_found) / MINUTES
    return {"found %": 100 * n_found / N_WORDS, "others a minute": others, "× real time": speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["classify", "events"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    asked = parser.parse_args()
    sounds = read(asked.folder)
    if asked.task == "classify":
        print(classify(sounds, asked.seeds).round(2).to_string())
        return
    cases = {"white": (0, True), "red": (0.95, True), "white, words as recorded": (0, False)}
    for name, case in cases.items():
        found = pd.DataFrame(find_events(sounds, seed, *case) for seed in range(asked.seeds))
        print(name, found.round(1).to_string(), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
