"""The fault suite's short form. `python -m benchmarks.faults` has every fault alone, and many times."""

import random

import pytest

from tests.faults.rounds import Round, undisturbed
from tests.faults.site import running_site

ROUNDS = [
    ["empty-redis", "restart-redis", "kill-model-worker", "crash-postgres"],
    ["deliver-twice", "freeze-in-workflow"],
    ["429", "rubbish"],
]


@pytest.mark.timeout(400)
def test_runs_that_are_struck_midway_end_as_undisturbed_ones_do(tmp_path):
    chance = random.Random(1)
    with running_site(tmp_path / "home", model_timeout=120) as site:
        expected = undisturbed(site, chance)
        for faults in ROUNDS:
            assert Round(site, chance).play(faults) == expected, faults
