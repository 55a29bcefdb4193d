"""OTFS modem blocks with a GPT-2 CSI predictor."""

from gnuradio import gr  # noqa: F401 - the bindings' base classes
from otfspred import Frame as frame
from otfspred import doppler_shift

from .channel import channel_replay, fading_channel
from .displays import ber_counter, delay_doppler_map, tap_course
from .failure import raise_on_failure
from .files import file_receiver, file_sender
from .flowgraph_frame import frame_settings, only_frame
from .link_ends import receiver, transmitter
from .otfspred_python import (
    channel_estimator,
    csi_feedback,
    demodulator,
    equalizer,
    frame_sync,
    health_probe,
    modulator,
    packet_decoder,
    packet_encoder,
    speed_tagger,
)
from .predictor import csi_predictor
from .pulse import matched_filter, pulse_shaper

__all__ = [
    "ber_counter",
    "channel_estimator",
    "channel_replay",
    "csi_feedback",
    "csi_predictor",
    "delay_doppler_map",
    "demodulator",
    "doppler_shift",
    "equalizer",
    "fading_channel",
    "file_receiver",
    "file_sender",
    "frame",
    "frame_settings",
    "frame_sync",
    "health_probe",
    "matched_filter",
    "modulator",
    "only_frame",
    "packet_decoder",
    "packet_encoder",
    "pulse_shaper",
    "raise_on_failure",
    "receiver",
    "speed_tagger",
    "tap_course",
    "transmitter",
]
