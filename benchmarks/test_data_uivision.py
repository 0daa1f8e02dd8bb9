"""UI-Vision's element grounding: basic, functional and spatial."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("data_uivision")
def test_data_uivision(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
