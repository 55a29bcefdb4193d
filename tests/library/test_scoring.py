import numpy as np
import pytest

from otfspred import Frame, scoring
from otfspred.channels import Link, hst
from otfspred.predictors import Sampling, make_predictor
from otfspred.ray_bound import RayBound

FRAME = Frame()
SAMPLING = Sampling(10, 8, FRAME.period, horizon=5)


def test_holding_a_tone_scores_as_theory_says(rng):
    frames = scoring.as_frames(np.exp(2j * np.pi * 0.01 * np.arange(480))[:, None], 8).copy()
    frames[45] = np.nan
    hold = make_predictor("hold", Sampling(1, 8, 8.0, horizon=5))
    score = scoring.score(hold, frames[:46], 200, None, rng)
    errors = abs(1 - np.exp(2j * np.pi * 0.01 * np.arange(1, 41))).reshape(5, 8) ** 2
    np.testing.assert_allclose(score.nmse, errors.mean(1))
    assert score.four_frame == pytest.approx(errors[:4].mean())
    assert score.error_power == pytest.approx(errors[0].mean())


def test_single_samples_are_scored_in_frames_between_their_gaps(rng):
    samples = np.exp(2j * np.pi * 0.01 * np.arange(480)).reshape(-1, 1, 1)
    samples[1::2] = np.nan
    hold = make_predictor("hold", Sampling(1, 1, 1.0, horizon=40))
    score = scoring.score(hold, samples, 200, None, rng, group=8)
    errors = abs(1 - np.exp(2j * np.pi * 0.01 * np.arange(2, 41, 2))).reshape(5, 4) ** 2
    np.testing.assert_allclose(score.nmse, errors.mean(1))
    assert score.four_frame == pytest.approx(errors[:4].mean())
    assert score.error_power == pytest.approx(errors[0].mean())


def test_a_prediction_that_is_not_finite_is_no_gap(rng):
    hold = make_predictor("hold", SAMPLING)
    hold.predict = lambda ahead: [np.nan * part for part in SAMPLING.nothing_known()]
    with pytest.raises(ValueError, match="not finite"):
        scoring.score(hold, np.ones((40, 10, 8), complex), 20, None, rng)


@pytest.mark.parametrize("scenario", ["rma-los", "hst-sfn", "hst-dps"])
def test_a_links_paths_sum_to_its_channel(scenario):
    rays = Link(scenario, to_event=2).rays(FRAME)
    phasors, amplitude = rays.paths(FRAME, 500, 30)
    summed = np.sum(amplitude * phasors[:, None], axis=2)
    np.testing.assert_allclose(summed, rays.render(FRAME, 500, 30), atol=1e-5)


@pytest.mark.parametrize("scenario", ["rma-nlos", "hst-sfn"])
def test_the_bound_errs_as_it_expects_and_far_less_than_gpt2(scenario, rng):
    scores = []
    for index in range(6):
        rays = Link(scenario, index).rays(FRAME)
        frames = scoring.as_frames(rays.render(FRAME, 500, 60), 8)
        bound = RayBound(SAMPLING, *rays.paths(FRAME, 500, 60), scoring.noise_power(25, 10))
        predictors = bound, make_predictor("gpt2", SAMPLING)
        scores.append([scoring.score(p, frames, 25, None, rng, stride=4)[2:] for p in predictors])
    (actual, expected), (learned, _) = 10 * np.log10(np.mean(scores, axis=0))
    assert actual == pytest.approx(expected, abs=2) and actual < learned - 6


def test_the_bound_is_the_same_by_either_of_its_routes(rng, monkeypatch):
    rays, results = Link("rma-nlos").rays(FRAME), []
    frames = scoring.as_frames(rays.render(FRAME, 500, 12), 8)
    for resolved in (0, 1):
        monkeypatch.setattr("otfspred.ray_bound.RESOLVED", resolved)
        bound = RayBound(SAMPLING, *rays.paths(FRAME, 500, 12), 1e-4)
        for part in (frames[:3], frames[3:9]):
            bound.catch_up(part)
            prediction = bound.predict(2)
        results.append(np.concatenate(prediction, axis=None))
    np.testing.assert_allclose(*results, atol=1e-7)


@pytest.mark.parametrize("scenario", hst.TRACKS)
def test_stratified_links_meet_events_as_often_as_the_track_has_them(scenario):
    metres = 500 / 3.6 * 96 * FRAME.period
    placed = scoring.stratified([Link(scenario, index) for index in range(16)], metres)
    assert sum(share for _, share in placed) == pytest.approx(1)
    events = 0
    for link, share in placed:
        rays = link.rays(FRAME)
        flips = np.diff(np.sign(rays.cosine), axis=0) * (abs(np.diff(rays.cosine, axis=0)) > 0.05)
        jumps = abs(np.diff(rays.power, axis=0)).max(1, initial=0) > 0.5
        met = jumps if scenario == "hst-dps" else flips.any(1)
        events += share * np.any(met & (rays.distance[1:] < metres))
    assert events == pytest.approx(metres / hst.TRACKS[scenario].spacing, rel=0.3)
