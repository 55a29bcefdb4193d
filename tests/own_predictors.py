"""Predictors as a user would write them."""

import numpy as np

from otfspred import Predictor


class Latest(Predictor):
    """As `hold`, but it keeps the array that it was given, and states no error."""

    def reset(self):
        self.latest = None

    def observe(self, samples, covariance=None, max_doppler=None):
        self.latest = samples if samples.any() else self.latest

    def predict(self, ahead=1):
        return np.repeat(self.latest[:, -1:], self.sampling.terms, 1)


class Transposed(Latest):
    def predict(self, ahead=1):
        return super().predict(ahead).T


class Faulty(Latest):
    def predict(self, ahead=1):
        return self.lastest


class Quitting(Latest):
    def predict(self, ahead=1):
        raise SystemExit
