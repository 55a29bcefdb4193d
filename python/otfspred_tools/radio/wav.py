"""A WAV file as a SigMF recording. The sigmf package reads only whole ones of signed integers."""

import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from scipy.io import wavfile

from gnuradio import blocks, gr

from .running import run_to_end


def _metadata(
    datatype: str, rate: int, channels: int, header: int = 0, trailer: int = 0
) -> dict[str, Any]:
    fields = {"core:datatype": datatype, "core:sample_rate": rate, "core:num_channels": channels}
    return {
        "global": fields | {"core:trailing_bytes": trailer},
        "captures": [{"core:header_bytes": header}],
    }


def in_place(path: Path) -> dict[str, Any] | None:
    """Metadata for the file as it lies. None if it is cut short, or of a type that SigMF lacks."""
    with suppress(Exception), warnings.catch_warnings():  # `decoded` names the cause
        warnings.simplefilter("ignore")  # of chunks that it does not know
        rate, samples = wavfile.read(path, mmap=True)
        number, end = samples.dtype, samples.offset + samples.nbytes
        datatype = f"r{number.kind}{8 * number.itemsize}_{'b' if number.str[0] == '>' else 'l'}e"
        return _metadata(datatype, rate, samples[0].size, samples.offset, path.stat().st_size - end)
    return None


def reopened(floats: IO[bytes]) -> Path:
    """A path to a file without a name, which a killed program cannot leave behind."""
    return Path(f"/proc/self/fd/{floats.fileno()}")


def decoded(path: Path) -> tuple[dict[str, Any], IO[bytes]]:
    """Metadata, and a temporary file of floats with all that libsndfile can read."""
    try:
        source = blocks.wavfile_source(str(path))
    except RuntimeError as error:
        raise ValueError(
            f"{path} is a WAV that cannot be read: {str(error).strip().rstrip('.')}. Its header "
            "may be unfinished, as when its recorder was killed"
        ) from None
    floats, graph = tempfile.TemporaryFile(), gr.top_block()  # noqa: SIM115
    join = blocks.interleave(gr.sizeof_float)
    sink = blocks.file_sink(gr.sizeof_float, str(reopened(floats)))
    for channel in range(source.channels()):
        graph.connect((source, channel), (join, channel))
    graph.connect(join, sink)
    run_to_end(graph)
    sink.close()
    sink.do_update()
    return _metadata("rf32_le", source.sample_rate(), source.channels()), floats
