"""Rows of a BER study as text."""

from collections.abc import Sequence

from .ber_study import Row
from .text_table import aligned


def receiver_name(row: Row) -> str:
    return f"{row['receiver']} ({row['predictor']})" if row["predictor"] else row["receiver"]


def pilot_name(row: Row) -> str:
    rare = f", 1 frame in {row['pilot_period']}" if row["pilot_period"] > 1 else ""
    return f"{row['pilot']} {100 * row['pilot_energy']:g}%{rare}"


def heading(row: Row) -> str:
    """What all rows of a study share."""
    return (
        f"{row['modulation'].upper().replace('QAM', '-QAM')}, {row['scenario'] or 'channel file'}, "
        f"{row['links']} links x {row['frames']} frames, {row['rounds']} rounds, seed {row['seed']}"
    )


def table(rows: Sequence[Row]) -> str:
    lines = [
        ["receiver", "pilot", "km/h", "SNR dB", "BER", "95% interval", "bits/frame", "CPU ms/frame"]
    ]
    lines += [
        [
            receiver_name(row),
            pilot_name(row),
            "-" if row["speed_kmh"] is None else f"{row['speed_kmh']:g}",
            f"{row['snr_db']:g}",
            f"{row['ber']:.2e}",
            f"{row['ber_low']:.1e} to {row['ber_high']:.1e}",
            str(row["payload_bits"]),
            f"{row['cpu_ms_per_frame']:.2f}",
        ]
        for row in rows
    ]
    return "\n".join([heading(rows[0]), "", *aligned(lines)])
