"""The receiver's two wirings, and a whole simulated link."""

from typing import Any

from gnuradio import blocks, gr, otfspred

from .measurement import Measurement
from .rig import COMPLEX, Air, Output, airs, timed


def closed_loop(name: str = "gpt2", **links: Any) -> Measurement:
    def wire(graph: gr.top_block, air: Air) -> Output:
        receiver = otfspred.receiver(air.frame, predictor=name)
        graph.connect(air.source("received"), receiver)
        return Output(receiver, air.frame.bits, decides=True)

    return timed(airs(**links), wire)


def feed_forward(**links: Any) -> Measurement:
    def wire(graph: gr.top_block, air: Air) -> Output:
        frame, source = air.frame, air.source("received")
        estimator, predictor = otfspred.channel_estimator(frame), otfspred.csi_predictor(frame)
        equalizer = otfspred.equalizer(frame)
        graph.connect(source, estimator)
        graph.connect(source, equalizer)
        for port, length in enumerate((frame.csi_length, frame.covariance_length)):
            delay = blocks.delay(COMPLEX * length, 1)
            graph.connect((estimator, port), delay, (predictor, port), (equalizer, port + 1))
        return Output(equalizer, frame.bits, decides=True)

    return timed(airs(**links), wire)


def whole_link(**links: Any) -> Measurement:
    def wire(graph: gr.top_block, air: Air) -> Output:
        receiver = otfspred.receiver(air.frame)
        graph.connect(air.source("bits"), otfspred.transmitter(air.frame), air.channel(), receiver)
        return Output(receiver, air.frame.bits, decides=True)

    return timed(airs(**links), wire)
