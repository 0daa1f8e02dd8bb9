"""The starter set that comes with the package."""

import pytest

from pytest_venus_grounding import Prediction, Sample


@pytest.mark.grounding("starter")
def test_starter(sample: Sample, prediction: Prediction) -> None:
    assert prediction.hits(sample.target)
