"""OSWorld-G: boxes, polygons and refusals on a Linux desktop."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("osworld_g")
def test_osworld_g(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
