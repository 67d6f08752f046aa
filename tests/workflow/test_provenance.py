"""What the provenance says of solvers that were cut off."""

import pytest
from sklearn.exceptions import ConvergenceWarning

from sdlrepro import SDLClassifier, SparseCoding
from sdlrepro.pipeline.provenance import iteration_limits


@pytest.mark.parametrize(
    "model",
    [SparseCoding(4, max_iter=1), SDLClassifier(4, solver="batch", mu=1, max_iter=2, rec_iter=2)],
)
def test_the_librarys_own_warnings_are_found_in_the_logs_of_the_rules_that_ran(
    model, digits, tmp_path
):
    with pytest.warns(ConvergenceWarning) as caught:
        model.fit(digits[0][:60], digits[1][:60])
    warning = next(str(one.message) for one in caught if one.category is ConvergenceWarning)
    line = f" 18%|█▊  | 8/45 [01:28<06:53]2026-01-01 10:11:19,380 {warning}\n"
    for name, text in [("ran/cut", 2 * line), ("ran/clean", "finished\n"), ("other/cut", line)]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.log").write_text(text, encoding="utf-8")
    assert iteration_limits(tmp_path, ["ran", "no logs"]) == {warning: ["ran/cut"]}
