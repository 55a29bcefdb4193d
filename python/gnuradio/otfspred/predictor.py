"""The CSI Predictor block."""

from collections import defaultdict
from pathlib import Path
from typing import ClassVar

import numpy as np

from gnuradio import gr
from otfspred import Frame
from otfspred.arrays import Complex
from otfspred.csi import CsiCodec
from otfspred.predictors import Sampling, make_predictor

from .otfspred_python import held_by_flowgraph, report_failure
from .predictor_tags import PredictorTags

WORK_DONE = -1


class csi_predictor(gr.sync_block):
    """Output item i predicts the frame `horizon` after the one that input item i describes.

    Items are L x Q delay-Doppler coefficients; all zeros, or NaN, mean "nothing known". The
    optional second port each way carries a Q x Q error covariance per tap. `predictor` is gpt2,
    hold, wiener, burg, esprit, sbl, bem or a model folder. Behind another receiver, give
    `delay_taps`, `doppler_terms` and `frame_period` (seconds, prefixes included) in place of a
    frame; `otfspred.convert` has them.
    """

    # GNU Radio keeps no reference to a Python block, and crashes if a connected one is collected.
    _connected: ClassVar[set["csi_predictor"]] = set()

    def __init__(
        self,
        frame: Frame | None = None,
        predictor: str | Path = "gpt2",
        horizon: int = 1,
        doppler_key: str = "max_doppler",
        *,
        delay_taps: int | None = None,
        doppler_terms: int | None = None,
        frame_period: float | None = None,
    ) -> None:
        frame = frame or Frame()
        taps = frame.delay_taps if delay_taps is None else delay_taps
        terms = frame.doppler_terms if doppler_terms is None else doppler_terms
        period = frame.period if frame_period is None else frame_period
        sampling = Sampling(taps, terms, period, horizon)
        model = make_predictor(predictor, sampling)

        items = [(np.complex64, (taps * terms,)), (np.complex64, (taps * terms * terms,))]
        ports = gr.py_io_signature(1, 2, items)
        super().__init__("csi_predictor", ports, ports)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._predictor, self._codec = model, CsiCodec(terms)
        self._tags = PredictorTags(sampling, doppler_key)
        for block in [b for b in self._connected.copy() if not held_by_flowgraph(b.gateway)]:
            self._connected.discard(block)

    def to_basic_block(self) -> gr.basic_block:
        self._connected.add(self)
        return super().to_basic_block()

    def start(self) -> bool:
        self._predictor.reset()
        self._tags.reset()
        return True

    def work(self, input_items: list[Complex], output_items: list[Complex]) -> int:
        try:
            first, count = self.nitems_read(0), len(output_items[0])
            tags = defaultdict(list)
            for tag in self.get_tags_in_window(0, 0, count):
                tags[tag.offset].append(tag)
                self.add_item_tag(0, tag)
            for i in range(count):
                if self._tags.read(first + i, tags[first + i], input_items[0][i].any()):
                    self._predictor.reset()
                self._step([port[i] for port in input_items], [port[i] for port in output_items])
        except Exception as error:  # it would hang run()
            report_failure(self.alias(), f"{type(error).__name__}: {error}")
            return WORK_DONE
        return count

    def _step(self, inputs: list[Complex], outputs: list[Complex]) -> None:
        codec, sampling = self._codec, self._predictor.sampling
        shape = (sampling.taps, sampling.terms)
        with np.errstate(invalid="ignore"):  # an infinite item is a gap, not news
            samples = codec.to_samples(inputs[0].reshape(shape))
            errors = [codec.to_sample_covariance(item.reshape(*shape, -1)) for item in inputs[1:]]
        self._predictor.observe(samples, errors[0] if errors else None, self._tags.max_doppler)
        prediction = self._predictor.predict(sampling.horizon)
        outputs[0][:] = codec.to_item(prediction.samples).ravel()
        if len(outputs) > 1:
            outputs[1][:] = codec.to_item_covariance(prediction.covariance).ravel()
