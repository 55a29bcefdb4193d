"""What the predictor learns from stream tags: the Doppler, and breaks in time."""

import math

import pmt

from gnuradio import gr
from otfspred.predictors import Sampling

#: Cycles per sample of the fastest fading that models are trained on, with some margin.
DOPPLER_LIMIT = 2.0
#: Frame periods by which `rx_time` may differ from the count of items.
TIME_TOLERANCE = 0.01


def _number(value: pmt.pmt_base) -> float:
    if pmt.is_uint64(value):
        return float(pmt.to_uint64(value))
    return pmt.to_double(value) if pmt.is_real(value) or pmt.is_integer(value) else math.nan


class PredictorTags:
    def __init__(self, sampling: Sampling, doppler_key: str) -> None:
        self._period = sampling.frame_period
        self._limit = DOPPLER_LIMIT * sampling.terms / sampling.frame_period
        self._doppler_key, self._time_key = pmt.intern(doppler_key), pmt.intern("rx_time")
        self._log = gr.logger("csi_predictor")
        self.reset()

    def reset(self) -> None:
        self.max_doppler: float | None = None
        self._clock = (math.nan, math.nan)  # seconds and fraction at item 0
        self._logged = False

    def read(self, offset: int, tags: list[gr.tag_t], has_channel: bool) -> bool:
        """Takes an item's tags. True if it does not follow the item before in time."""
        broke = False
        for tag in tags:
            if pmt.eq(tag.key, self._doppler_key):
                self._take_doppler(tag.value)
            elif pmt.eq(tag.key, self._time_key):
                broke |= self._take_time(offset, tag.value)
        if self.max_doppler is None and has_channel:
            self._log_once(f"no {self._doppler_key} tag yet")
        return broke

    def _log_once(self, cause: str) -> None:
        if not self._logged:
            self._log.warn(f"{cause}: estimating the Doppler from the input")
            self._logged = True

    def _take_doppler(self, value: pmt.pmt_base) -> None:
        doppler = _number(value)
        self.max_doppler = doppler if 0 < doppler <= self._limit else None
        if self.max_doppler is None:
            self._log_once(f"{self._doppler_key} is {value}, not 0 to {self._limit:.0f} Hz")

    def _take_time(self, offset: int, value: pmt.pmt_base) -> bool:
        seconds = fraction = math.nan
        if pmt.is_tuple(value) and pmt.length(value) == 2:
            seconds, fraction = (_number(pmt.tuple_ref(value, i)) for i in (0, 1))
        before, self._clock = self._clock, (seconds, fraction - offset * self._period)
        slip = (self._clock[0] - before[0]) + (self._clock[1] - before[1])
        return not abs(slip) < TIME_TOLERANCE * self._period
