"""ScreenSpot-Pro: professional applications on large screens."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("screenspot_pro")
def test_screenspot_pro(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
