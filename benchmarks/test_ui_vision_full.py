"""UI-Vision's element and layout samples together, as the UI-Venus scripts pool them."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("ui_vision_full")
def test_ui_vision_full(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
