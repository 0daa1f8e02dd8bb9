"""OSWorld-G with its refined instructions."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("osworld_g_refine")
def test_osworld_g_refine(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
