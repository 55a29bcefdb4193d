"""Take the file out of a SigMF recording. Exits with 1 unless it is whole."""

import argparse
import json
import logging
import tempfile
from pathlib import Path
from typing import Any

from .. import options
from ..radio.frame_options import add_frame, frame_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = options.adder(parser)
    parser.add_argument("recording", type=Path, help="a .sigmf-meta, .sigmf-data or .sigmf")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    parser.add_argument("--sample-rate", type=float, help="default: the recording's")
    parser.add_argument(
        "--receiver",
        choices=("pilot-only", "data-aided", "predicted"),
        default="predicted",
        help="default: predicted",
    )
    add("--predictor", str, "gpt2", options.PREDICTOR_HELP)
    parser.add_argument(
        "--save-csi", type=options.channel_file, metavar="OUT.npz", help="also write a channel file"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_frame(parser, "the frame, where the recording does not give it")


def _text(report: dict[str, Any]) -> str:
    lines = [
        "Packets: {packets_good:,} good, {packets_lost:,} lost",
        "Lock: {frames_locked:,} of {frames:,} frames, acquired {acquisitions} time(s)",
    ]
    if report["frames_locked"]:
        lines += [
            "SNR: {snr_db:.1f} dB. Maximum Doppler: {max_doppler_hz:.0f} Hz",
            "Carrier offset: {carrier_offset_hz:.0f} Hz. Clock error: {clock_error_ppm:.2f} ppm",
        ]
    lines += ["Read {seconds:.3f} s of signal at {real_time:.2f} times real time"]
    lines += ["{file}: {bytes:,} bytes, whole"] * report["whole"]
    return "\n".join(lines).format_map(report)


def run(arguments: argparse.Namespace) -> None:
    from gnuradio import otfspred

    from ..radio.capture import Capture
    from ..radio.file_link import receive
    from ..radio.link_log import LinkLog

    a, recording = arguments, Capture(arguments.recording)
    frame = frame_of(a, recording.frame_settings)
    if (rate := recording.sample_rate if a.sample_rate is None else a.sample_rate) is None:
        raise ValueError(f"{a.recording} does not give its sample rate: name it with --sample-rate")
    if a.output.suffix.startswith(".sigmf"):
        raise ValueError(f"-o names the file that is received, so not {a.output}")
    receiver = otfspred.receiver(frame, a.receiver, a.predictor)
    with tempfile.TemporaryFile() as store:
        log = LinkLog(frame, store if a.save_csi else None)
        report = receive(recording, a.output, frame, rate, receiver, log)
        print(json.dumps(report, indent=1) if a.json else _text(report), flush=True)
        faults = [_fault(report)] if report["fault"] else []
        if report["packets_foreign"]:
            logging.warning("%d packets were not of the first file", report["packets_foreign"])
        try:
            if a.save_csi:
                log.save(a.save_csi, f"estimates from the recording {a.recording.name}")
        except ValueError as error:
            faults.append(str(error))
    if faults:
        raise RuntimeError("; ".join(faults))


def _fault(report: dict[str, Any]) -> str:
    if report["file"] or report["packets_good"]:
        return report["fault"]
    cause = "check the frame's settings" if report["frames"] else "no frame was found"
    return f"{report['fault']}: {cause}"
