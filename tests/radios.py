"""Radios that queue, round and tag as their drivers do, with a file `air` between them.

`python radios.py EXAMPLE.py OPTIONS` runs a compiled flowgraph with them in the devices' places.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import pmt

from gnuradio import blocks, gr

AIR, AIR_RATE = Path("air"), Path("air-rate")


class Radio(gr.hier_block2):
    def __init__(self, inputs, outputs):
        ports = (gr.io_signature(count, count, gr.sizeof_gr_complex) for count in (inputs, outputs))
        super().__init__("radio", *ports)

    def ignore(self, *_):
        pass

    set_gain = set_bandwidth = set_antenna = ignore


class HackRF(Radio):
    """SoapyHackRF takes samples until 15 buffers wait, and libhackrf has 4 more in flight. When
    gr-soapy stops, it closes the stream without waiting for any of them."""

    QUEUE, FULL_SCALE = (15 + 4) * 131_072, 127

    def set_sample_rate(self, _, rate):
        self.rate = rate

    def get_sample_rate(self, _):
        return self.rate

    def set_frequency(self, _, frequency):
        self.frequency = frequency


class N210(Radio):
    """Its rate is 100 MHz over a whole number. gr-uhd ends the burst and returns at once, with up
    to the device's megabyte of samples still to be sent."""

    QUEUE, FULL_SCALE = 2**20 // 4, 32767

    def set_samp_rate(self, rate):
        self.rate = 100e6 / round(100e6 / rate)

    def get_samp_rate(self):
        return self.rate

    def set_center_freq(self, frequency, _):
        self.frequency = frequency


def sink(kind):
    class Sink(kind):
        def __init__(self, *_, **__):
            super().__init__(1, 0)
            self.file = blocks.file_sink(gr.sizeof_gr_complex, "taken")
            self.connect(self, self.file)
            made.append(self)

        def finish(self):
            """Each whole number is truncated, as by a cast."""
            self.file.close()
            sent = np.fromfile("taken", np.float32)[: -2 * self.QUEUE]
            (np.trunc(sent * self.FULL_SCALE) / self.FULL_SCALE).tofile(AIR)
            AIR_RATE.write_text(repr(self.rate))

    return Sink


def source(kind):
    class Source(kind):
        def __init__(self, *_, **__):
            super().__init__(0, 1)
            self.samples = blocks.vector_source_c([0])
            self.connect(self.samples, self)

        def set_gain(self, *_):
            """Both examples do this last. The tags hold what the device has granted."""
            assert self.rate == float(AIR_RATE.read_text())
            values = {"rx_rate": self.rate, "rx_freq": self.frequency}
            tags = [(0, pmt.intern(k), pmt.from_double(v), pmt.PMT_F) for k, v in values.items()]
            air = np.fromfile(AIR, np.complex64)
            self.samples.set_data(air, list(map(gr.python_to_tag, tags)))

    return Source


if __name__ == "__main__":
    from gnuradio import soapy, uhd

    made = []
    soapy.sink, soapy.source = sink(HackRF), source(HackRF)
    uhd.usrp_sink, uhd.usrp_source = sink(N210), source(N210)
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
    for radio in made:
        radio.finish()
