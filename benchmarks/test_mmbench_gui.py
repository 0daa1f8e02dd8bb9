"""MMBench-GUI, level 2: element grounding on six platforms."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("mmbench_gui")
def test_mmbench_gui(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
