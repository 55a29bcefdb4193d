"""Starting, stopping and failing."""

import gc
import signal
import subprocess
import sys
import time
import weakref

import numpy as np
import pytest

from gnuradio import blocks, gr, otfspred, pdu
from graphs import Sink, air, run, source

ENDLESS_LINK = """
from gnuradio import analog, blocks, gr, otfspred
graph = gr.top_block()
graph.connect(analog.random_uniform_source_b(0, 2, 1), otfspred.transmitter(),
              otfspred.fading_channel(), otfspred.receiver(), blocks.null_sink(1))
"""


@pytest.fixture(scope="module")
def link():
    return air(frames=120)


@pytest.fixture(scope="module")
def expected(link):
    return run(otfspred.receiver(), link.samples, outputs=2)[1].data


def loop(samples):
    graph, receiver = gr.top_block(), otfspred.receiver()
    graph.connect(samples, receiver)
    return graph, Sink(graph, receiver, 1)


def wait_for(sink, items):
    while sink.block.nitems_read(0) < items:
        time.sleep(0.002)


@pytest.mark.parametrize("stop_after", [0, 1, 25, None])
def test_a_second_run_equals_a_first(stop_after, link, expected):
    graph, sink = loop(samples := source(link.samples))
    graph.start()
    if stop_after is not None:
        wait_for(sink, stop_after * link.frame.bits)
        graph.stop()
    graph.wait()
    samples.rewind()
    sink.block.reset()
    graph.run()
    np.testing.assert_array_equal(sink.read().data, expected)


def test_after_lock_and_unlock_the_link_starts_afresh(link):
    """GNU Radio empties every buffer then, so the source gives whole frames."""
    bits, frames = link.bits[: link.frame.bits], 30
    graph, receiver = gr.top_block(), otfspred.receiver()
    chain = blocks.vector_to_stream(1, bits.size), otfspred.transmitter(), otfspred.fading_channel()
    graph.connect(source(bits[None], repeat=True), *chain, receiver)
    sink = Sink(graph, receiver, 1)
    graph.start()
    for pause in (frames, 0, 3, 20):
        wait_for(sink, pause * bits.size)
        graph.lock()
        graph.unlock()
    wait_for(sink, frames * bits.size)
    graph.stop()
    graph.wait()
    llr = sink.read().data
    last_run = llr[-sink.block.nitems_read(0) :]
    np.testing.assert_array_equal(last_run[: frames * bits.size], llr[: frames * bits.size])


def test_two_receivers_share_nothing(link, expected):
    graph, sink = loop(source(link.samples))
    other = source(air(scenario="rma-los", speed=100).samples)
    graph.connect(other, otfspred.receiver(), blocks.null_sink(1))
    graph.run()
    np.testing.assert_array_equal(sink.read().data, expected)


@pytest.mark.parametrize("shape", [(63, 15), (576, 16), (128, 128)])
def test_latency_stays_a_few_frames(shape):
    """With the output blocked, the receiver takes in only a few frames."""
    frame = otfspred.frame(*shape)
    samples = source(air(frame, 2, scenario="awgn").samples, repeat=True)
    graph, receiver = gr.top_block(), otfspred.receiver(frame)
    stalled = blocks.add_ff()
    graph.connect(pdu.pdu_to_tagged_stream(gr.types.float_t, "never"), (stalled, 1))
    graph.connect(samples, receiver)
    graph.connect((receiver, 1), stalled, blocks.null_sink(gr.sizeof_float))
    graph.start()
    time.sleep(1)
    taken = samples.nitems_written(0) / frame.samples
    graph.stop()
    graph.wait()
    assert taken < 24


def test_a_dropped_python_block_lives_as_long_as_its_flowgraph(link):
    graph, predictor = gr.top_block(), otfspred.csi_predictor()
    graph.connect(source(link.csi), predictor)
    sink, alive = Sink(graph, predictor), weakref.ref(predictor)
    del predictor
    otfspred.csi_predictor()
    gc.collect()
    graph.run()
    assert len(sink.read().data) == 120
    del graph, sink
    gc.collect()
    otfspred.csi_predictor()
    gc.collect()
    assert alive() is None


def test_a_receiver_starts_no_pool_and_leaves_no_thread():
    """While it runs, it has a thread for each block, and the predictor's helper."""
    script = (
        """
import os, time, numpy
count = lambda: len(os.listdir("/proc/self/task"))
from gnuradio import analog, blocks, gr, otfspred
import onnxruntime
before = count()
"""
        + ENDLESS_LINK
        + """
built, most = count(), 0
graph.start()
while graph_receiver.total_rounds() < 300:
    most = max(most, count())
    time.sleep(0.01)
graph.stop()
graph.wait()
time.sleep(0.3)
print(built - before, most - before, count() - before)
"""
    )
    script = script.replace("otfspred.receiver()", "graph_receiver := otfspred.receiver()")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    built, running, after = map(int, done.stdout.splitlines()[-1].split())
    assert (built, after) == (0, 0)
    assert running <= 8 + 1


@pytest.mark.parametrize("port", range(4))
def test_any_one_port_of_a_large_receiver_may_be_the_only_one(port):
    large = air(otfspred.frame(576, 16), frames=5, scenario="awgn", snr=30)
    graph, receiver = gr.top_block(), otfspred.receiver(large.frame)
    graph.connect(source(large.samples), receiver)
    sink = Sink(graph, receiver, port)
    graph.run()
    items = large.frame.bits, large.frame.bits, large.frame.symbols, 1
    assert len(sink.read().data) == 5 * items[port]


def test_a_flowgraph_outlives_the_main_thread():
    script = ENDLESS_LINK.replace(
        "otfspred.transmitter()", "blocks.head(1, 60 * 3456), otfspred.transmitter()"
    )
    script += "import threading\nthreading.Thread(target=graph.run).start()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_ctrl_c_ends_a_flowgraph():
    script = ENDLESS_LINK + "graph.start(); print(flush=True); graph.wait()"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.wait() in (0, -signal.SIGINT)


@pytest.mark.parametrize(
    ("breakage", "cause"),
    [
        ("from otfspred.predictors import Gpt2; Gpt2.spectrum = lambda *_: 1 / 0", "ZeroDivision"),
        ("from gnuradio import analog; analog.random_uniform_source_b = packed", "one bit a byte"),
    ],
    ids=["python", "c++"],
)
def test_a_failure_in_work_is_logged_once_and_exits_non_zero(breakage, cause):
    packed = "from gnuradio import blocks; packed = lambda *_: blocks.vector_source_b([9], True)\n"
    script = packed + breakage + ENDLESS_LINK + "graph.run()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count(cause)) == (1, 1)


def test_feedback_for_another_frame_ends_the_flowgraph(link):
    graph, equalizer = gr.top_block(), otfspred.equalizer(receiver="data-aided")
    feedback = otfspred.csi_feedback(otfspred.frame(delay_taps=5))
    graph.connect(source(link.samples), equalizer, blocks.null_sink(gr.sizeof_float))
    graph.msg_connect(equalizer, "csi", feedback, "csi")
    Sink(graph, feedback)
    graph.run()
    with pytest.raises(RuntimeError, match="the equalizer's frame"):
        otfspred.raise_on_failure()


def test_an_open_csi_input_is_refused(link):
    with pytest.raises(ValueError, match="CSI input must be connected"):
        run(otfspred.equalizer(), link.samples)


def test_finished_receivers_give_their_buffers_back():
    def buffers():
        for _ in range(6):
            run(otfspred.receiver(receiver="data-aided"), np.ones(1024, np.complex64))
        gc.collect()
        return gr.buffer_ncurrently_allocated()

    assert buffers() >= buffers()
