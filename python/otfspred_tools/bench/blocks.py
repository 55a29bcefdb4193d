"""Each block alone."""

from typing import Any

from gnuradio import blocks, channels, gr, otfspred
from otfspred import doppler_shift

from .measurement import Measurement
from .rig import Air, Output, airs, timed


def alone(block: str, **links: Any) -> Measurement:
    def wire(graph: gr.top_block, air: Air) -> Output:
        frame = air.frame
        source, items = {
            "modulator": ("bits", frame.samples),
            "demodulator": ("received", frame.grid_size),
            "fading_channel": ("sent", frame.samples),
            "channel_estimator": ("received", 1),
        }[block]
        made = air.channel() if block == "fading_channel" else getattr(otfspred, block)(frame)
        graph.connect(air.source(source), made)
        return Output(made, items)

    return timed(airs(**links), wire)


def stock_fading(**links: Any) -> Measurement:
    """GNU Radio's own, at its default of 8 sinusoids for each of as many taps. It adds no noise."""

    def wire(graph: gr.top_block, air: Air) -> Output:
        frame, taps = air.frame, air.frame.delay_taps
        doppler = doppler_shift(500, frame.carrier_frequency) / frame.sample_rate
        delays, gains = [float(tap) for tap in range(taps)], [taps**-0.5] * taps
        fading = channels.selective_fading_model(8, doppler, False, 0, 1, delays, gains, taps)
        graph.connect(air.source("sent"), fading)
        return Output(fading, frame.samples)

    return timed(airs(**links), wire)


def wire_equalizer(
    graph: gr.top_block, air: Air, kind: str, rounds: int = otfspred.equalizer.default_rounds
) -> Output:
    block = otfspred.equalizer(air.frame, kind, rounds)
    graph.connect(air.source("received"), block)
    if kind == "perfect":
        graph.connect(air.source("csi"), (block, 1))
    return Output(block, air.frame.bits, decides=True)


def equalizer(
    kind: str, rounds: int = otfspred.equalizer.default_rounds, **links: Any
) -> Measurement:
    return timed(airs(**links), lambda graph, air: wire_equalizer(graph, air, kind, rounds))


def predictor(
    name: str = "gpt2", refined: bool = True, singly: bool = True, **links: Any
) -> Measurement:
    """On the items, covariances and tags of the equalizer, or else of the estimator.

    Unless it gets them `singly`, a call takes as many as wait.
    """

    def wire(graph: gr.top_block, air: Air) -> Output:
        covariance = gr.sizeof_gr_complex * air.frame.covariance_length
        before = gr.top_block()
        if refined:
            equalizer = wire_equalizer(before, air, "data-aided").block
            estimator = otfspred.csi_feedback(air.frame)
            before.connect(equalizer, blocks.null_sink(gr.sizeof_float))
            before.msg_connect(equalizer, "csi", estimator, "csi")
        else:
            estimator = otfspred.channel_estimator(air.frame)
            before.connect(air.source("received"), estimator)
        seen = blocks.vector_sink_c(air.frame.csi_length)
        before.connect(estimator, seen)
        before.connect((estimator, 1), blocks.file_sink(covariance, "covariance"))
        before.run()

        block, items = otfspred.csi_predictor(air.frame, name), seen.data()
        if singly:
            block.set_max_noutput_items(1)
        graph.connect(
            blocks.vector_source_c(items, False, air.frame.csi_length, seen.tags()), block
        )
        graph.connect(
            blocks.file_source(covariance, "covariance"), (block, 1), blocks.null_sink(covariance)
        )
        return Output(block, 1)

    return timed(airs(**links), wire)
