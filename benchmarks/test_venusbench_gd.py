"""VenusBench-GD: basic and advanced grounding, with refusals."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("venusbench_gd")
def test_venusbench_gd(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
