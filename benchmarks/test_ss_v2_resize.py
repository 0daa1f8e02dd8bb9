"""ScreenSpot-v2, under the name that the UI-Venus scripts give it."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("ss_v2_resize")
def test_ss_v2_resize(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
