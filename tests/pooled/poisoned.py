"""Print a digest of what every kernel of the model gives on seeded random shapes.

test_pooling.py runs this with different bytes in new memory.
"""

import hashlib

import numpy as np

from sdlrepro import ShiftInvariantClassifier

for seed in range(24):
    rng = np.random.default_rng(seed)
    # Narrow images have few values in a patch, so their atoms nearly repeat and rounding matters.
    sides = [(rng.integers(30, 300), rng.integers(2, 4)), rng.integers(2, 20, 2)][seed % 2]
    kind, options = "series" if seed % 3 == 0 else "image", {"max_iter": 3, "random_state": 0}
    X, y = rng.normal(size=(12, *sides)).cumsum(axis=1), np.arange(12) % 3
    k, kappa = rng.integers(1, 130), rng.choice([0.001, 0.05, 0.3])
    model = ShiftInvariantClassifier(k, kind=kind, kappa=kappa, patch_sizes=2 + seed % 5, **options)
    results = [model.fit(X, y).predict_proba(X), model.evidence(X), *model.components_]
    print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
