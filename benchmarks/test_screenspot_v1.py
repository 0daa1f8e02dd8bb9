"""The first ScreenSpot."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("screenspot_v1")
def test_screenspot_v1(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
