"""Each fast form against its model as written, by that model's own log density.

Given the SDs, every other parameter is Gaussian. So one Newton step gives their exact posterior mean and covariance.
"""

import numpy as np
import pytest

from selfother_stats.models import between_studies, crossed, slope, slope_incomplete
from selfother_stats.models.inputs import SlopeData, SlopePriors


def given_sds(model, **fixed):
    """The posterior mean and covariance of the other parameters, in the order of their names."""
    point = model.initial_point() | {f"{name}_log__": np.log(value) for name, value in fixed.items()}
    free = [name for name in point if not name.endswith("__")]
    logp, cuts = model.compile_logp(mode="FAST_COMPILE"), np.cumsum([point[name].size for name in free])

    def at(values):
        parts = zip(free, np.split(values, cuts[:-1]), strict=True)
        return logp(point | {name: part.reshape(point[name].shape) for name, part in parts})

    steps = np.eye(cuts[-1])
    alone, origin = np.array([at(step) for step in steps]), at(0 * steps[0])
    precision = -(np.array([[at(one + other) for other in steps] for one in steps]) - alone - alone[:, None] + origin)
    covariance = np.linalg.inv(precision)
    mean = covariance @ (alone - origin + np.diag(precision) / 2)
    return dict(zip(free, np.split(mean, cuts[:-1]), strict=True)), np.diag(covariance)


def test_the_slope_model():
    random = np.random.default_rng(0)
    x, block = random.normal(5, 2, 6), np.repeat([0, 1], 3)
    data = SlopeData(0.4 * x[:, None] + random.normal(size=(6, 2)), x, block, block).without((1, 0))
    priors, unit = SlopePriors(1.0, 0.25, 0.25, 0.5, 0.5, 0.01), np.array([0.8, 1.1, 0.6, 1.3])
    inputs = slope_incomplete.summarise(data) | priors.arrays(data)
    sds = inputs["offset"] + inputs["scale"] * unit
    mean, _ = given_sds(slope.build(data, priors), unit=unit)
    draws = slope_incomplete.draw_slopes(np.tile(sds, (1, 40_000, 1)), inputs, random)
    assert draws["beta"][0].mean(axis=0) == pytest.approx(mean["z_delta"] + sds[0] * mean["z_seed"], abs=0.01)
    assert draws["q"][0].mean(axis=0) == pytest.approx(sds[1] * mean["z_pair"], abs=0.01)


def test_the_pooling_model():
    shared, design = 0.02 * np.outer([1, 1, 0, 0], [1, 1, 0, 0]), np.array([[1, -1], [1, 0.2], [1, 0.8], [1, 0.8]])
    groupings = {"model": np.array([0, 1, 2, 2]), "family": np.array([0, 1, 0, 0])}
    means, sds = np.array([0.6, 0.1, 0.3, 0.2]), np.array([0.1, 0.2, 0.05, 0.1])
    studies = between_studies.Studies(means, sds, shared, design, groupings)
    priors = between_studies.Priors(0.5, 0.25)
    mean, variances = given_sds(between_studies.build(studies, priors), tau_study=0.2, tau_model=0.15, tau_family=0.1)
    units = np.tile([0.2 / 0.25, 0.15 / 0.25, 0.1 / 0.25], (100_000, 1))
    axes, inputs = between_studies.summarise(studies, priors)
    effects, theta = between_studies.given(units, inputs, np.random.default_rng(0))
    assert effects[:, :2].mean(axis=0) == pytest.approx(mean["b"], abs=0.002)
    assert effects[:, :2].var(axis=0) == pytest.approx(variances[:2], rel=0.02)
    spread = 0.2 * mean["z"] + 0.15 * mean["z_model"][groupings["model"]]
    spread += 0.1 * mean["z_family"][groupings["family"]]
    assert (theta @ axes.T).mean(axis=0) == pytest.approx(design @ mean["b"] + spread, abs=0.002)


def test_the_crossed_model():
    table, unit = np.random.default_rng(0).normal(1, 1, (4, 3)), np.array([0.5, 1.2, 0.7])
    mean, variances = given_sds(crossed.build(table, crossed.Priors(2.0, 0.7)), sds=0.7 * unit)
    precision = 1 / (0.7**2 * crossed._variances(unit, 4, 3)[3])
    assert 1 / variances[0] == pytest.approx(precision + 1 / 2.0**2)
    assert mean["mu"][0] == pytest.approx(table.mean() * precision * variances[0])
