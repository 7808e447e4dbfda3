"""A quick, seeded part of benchmarks/calibration, held to within its sampling error of the figures in the docs."""

import pytest

from benchmarks.calibration.run import FAMILIES, table


@pytest.fixture(scope="module")
def found():
    return table(FAMILIES, repeats=4, seed=0, most_rows=3000)


def test_few_sound_models_raise_an_alarm(found):
    assert found[found.sound].right.mean() >= 0.97


def test_faults_are_named_exactly_and_almost_never_called_sound(found):
    faulty = found[~found.sound]
    assert faulty.right.mean() >= 0.975 and faulty.missed.mean() <= 0.01


def test_no_family_is_lost(found):
    by_family = found.groupby("family").right.mean()
    assert by_family[by_family < 0.75].to_dict() == {}


def test_the_first_remedy_cures(found):
    assert found.cured.mean() >= 0.975
