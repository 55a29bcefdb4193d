"""Time a frame of each block and chain, fed from memory, against the air's."""

import time
from collections.abc import Callable

import numpy as np

from gnuradio import blocks, gr, otfspred
from otfspred import doppler_shift, scoring
from otfspred.channels import Link
from otfspred.predictors import Sampling, make_predictor

FRAMES, LINKS = 500, 4
FRAME = otfspred.frame()


def run(source: gr.basic_block, block: gr.basic_block, *sinks: gr.basic_block) -> float:
    graph = gr.top_block()
    graph.connect(source, block)
    discard = blocks.null_sink(block.output_signature().sizeof_stream_item(0))
    for port, sink in enumerate(sinks or [discard]):
        graph.connect((block, port), sink)
    started = time.perf_counter()
    graph.run()
    return time.perf_counter() - started


def streaming_path(link: int) -> float:
    """Of gpt2 without GNU Radio, on estimates at 25 dB."""
    h = Link("uma-nlos", link).rays(FRAME).render(FRAME, 500, FRAMES)
    noise, rng = scoring.noise_power(25, FRAME.delay_taps), np.random.default_rng(link)
    estimates = scoring.with_noise(scoring.as_frames(h, FRAME.doppler_terms), noise, rng)
    predictor = make_predictor(
        "gpt2", Sampling(FRAME.delay_taps, FRAME.doppler_terms, FRAME.period)
    )
    doppler, started = doppler_shift(500, FRAME.carrier_frequency), time.perf_counter()
    for estimate in estimates:
        predictor.observe(estimate, None, doppler)
        predictor.predict()
    return time.perf_counter() - started


def time_link(link: int) -> dict[str, float]:
    bits = np.random.default_rng(link).integers(0, 2, FRAMES * FRAME.bits).tolist()
    sent, received = blocks.vector_sink_c(), blocks.vector_sink_c()
    estimates = blocks.vector_sink_c(FRAME.csi_length)
    run(blocks.vector_source_b(bits), otfspred.modulator(), sent)
    run(blocks.vector_source_c(sent.data()), otfspred.fading_channel(link=link), received)
    run(blocks.vector_source_c(received.data()), otfspred.channel_estimator(), estimates)

    def on_air(make: Callable[..., gr.basic_block], **settings: str) -> float:
        return run(blocks.vector_source_c(received.data()), make(**settings))

    tagged = blocks.vector_source_c(estimates.data(), False, FRAME.csi_length, estimates.tags())
    return {
        "Modulator": run(blocks.vector_source_b(bits), otfspred.modulator()),
        "Fading Channel": run(
            blocks.vector_source_c(sent.data()), otfspred.fading_channel(link=link)
        ),
        "Channel Estimator": on_air(otfspred.channel_estimator),
        "Streaming path, gpt2": streaming_path(link),
        "CSI Predictor, gpt2": run(tagged, otfspred.csi_predictor()),
        "Receiver, pilot-only": on_air(otfspred.receiver, receiver="pilot-only"),
        "Receiver, data-aided": on_air(otfspred.receiver, receiver="data-aided"),
        "Receiver, predicted (burg)": on_air(otfspred.receiver, predictor="burg"),
        "Receiver, predicted (gpt2)": on_air(otfspred.receiver),
    }


if __name__ == "__main__":
    times = [time_link(link) for link in range(LINKS)]
    print("| Block | ms a frame | Times real time |")
    for name in times[0]:
        seconds = np.mean([link[name] for link in times]) / FRAMES
        print(f"| {name} | {1e3 * seconds:.3f} | {FRAME.period / seconds:.2f} |")
