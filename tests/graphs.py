"""Small flowgraphs around the blocks under test."""

from dataclasses import dataclass, field

import numpy as np
import pmt

from gnuradio import blocks, gr, otfspred

SUFFIX = {np.uint8: "b", np.float32: "f", np.complex64: "c"}


@dataclass
class Stream:
    data: np.ndarray
    tags: list = field(default_factory=list)  # (offset, key, value)

    def tagged(self, key):
        return [(offset, value) for offset, name, value in self.tags if name == key]


def rx_time(seconds):
    return pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(seconds % 1))


def source(stream, repeat=False):
    """A 2-D array gives a vector a row."""
    stream = stream if isinstance(stream, Stream) else Stream(stream)
    data = stream.data if stream.data.dtype == np.uint8 else stream.data.astype(np.complex64)
    tags = []
    for offset, key, value in stream.tags:
        value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
        tags.append(gr.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F)))
    width = data.shape[1] if data.ndim > 1 else 1
    make = getattr(blocks, f"vector_source_{SUFFIX[data.dtype.type]}")
    return make(data.ravel().tolist(), repeat, width, tags)


class Sink:
    def __init__(self, graph, block, port=0):
        size = block.output_signature().sizeof_stream_item(port)
        self.kind = {1: np.uint8, 4: np.float32}.get(size, np.complex64)
        self.width = size // np.dtype(self.kind).itemsize
        self.block = getattr(blocks, f"vector_sink_{SUFFIX[self.kind]}")(self.width)
        graph.connect((block, port), self.block)

    def read(self):
        data = np.array(self.block.data(), self.kind)
        tags = [(t.offset, str(t.key), pmt.to_python(t.value)) for t in self.block.tags()]
        data = data.reshape(-1, self.width) if self.width > 1 else data
        return Stream(data, sorted(tags, key=lambda tag: tag[:2]))


def run(block, *inputs, outputs=1, chunk=None):
    """A Stream for each output. `chunk` limits the items of every work call."""
    graph = gr.top_block()
    for port, stream in enumerate(inputs):
        graph.connect(source(stream), (block, port))
    sinks = [Sink(graph, block, port) for port in range(outputs)]
    graph.run(chunk or 10_000_000)
    otfspred.raise_on_failure()
    streams = [sink.read() for sink in sinks]
    return streams if outputs > 1 else streams[0]


@dataclass
class Air:
    """What was sent, what arrived, and the true CSI."""

    frame: object
    bits: np.ndarray
    samples: np.ndarray
    csi: np.ndarray

    def ber(self, decided):
        """For each frame."""
        return (decided != self.bits).reshape(-1, self.frame.bits).mean(1)


def air(frame=None, frames=40, **channel):
    frame = frame or otfspred.frame()
    bits = np.random.default_rng(3).integers(0, 2, frames * frame.bits, dtype=np.uint8)
    sent = run(otfspred.transmitter(frame), bits)
    received, csi = run(otfspred.fading_channel(frame, **channel), sent, outputs=2)
    return Air(frame, bits, received.data, csi.data)
