"""The one rule for when Ray is worth starting."""

import pytest

from pipelines.compute.jobs import Workload, is_worth_ray
from pipelines.compute.options import ComputeOptions
from pipelines.compute.runtime import Runtime

PLAIN, PRETRAINED = Workload(""), Workload("", uses_gpu=True, load_seconds=15)


@pytest.mark.parametrize(
    ("workload", "seconds", "jobs", "options", "expected"),
    [
        (PLAIN, 20, 10, {}, False),
        (PLAIN, 40, 10, {}, True),
        (PLAIN, 999, 1, {}, False),
        (PLAIN, 999, 10, {"workers": 1}, False),
        (PLAIN, 1, 10, {"workers": 2}, False),
        (PLAIN, 0, 10, {"address": "auto"}, True),
        (PRETRAINED, 40, 10, {}, False),
        (PRETRAINED, 70, 10, {}, True),
        (PRETRAINED, 0, 10, {"gpus_per_worker": 0}, True),
    ],
)
def test_on_two_cores(monkeypatch, workload, seconds, jobs, options, expected):
    monkeypatch.setattr("pipelines.compute.jobs.local_cpus", lambda: 2)
    assert is_worth_ray(workload, seconds, jobs, Runtime(ComputeOptions(**options))) == expected
