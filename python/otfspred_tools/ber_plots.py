"""Rows of a BER study as a picture."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from .ber_report import heading, pilot_name, receiver_name
from .ber_study import RECEIVERS, Row
from .figures import saved_figure

COLOURS = dict(zip(RECEIVERS, ("#d55e00", "#e69f00", "#0072b2", "#555555"), strict=True))


def _label(row: Row) -> str:
    speed = "" if row["speed_kmh"] is None else f", {row['speed_kmh']:g} km/h"
    return f"{receiver_name(row)}, {pilot_name(row)} pilot{speed}"


def _points(rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """BER, its error bars, and where no error was seen: there the point is the upper bound."""
    low, ber, high = (
        np.array([row[key] for row in rows]) for key in ("ber_low", "ber", "ber_high")
    )
    clean = ber == 0
    bars = np.where(clean, high / 2, [ber - low, high - ber])
    return np.where(clean, high, ber), bars, clean


def _by_receiver(axes: Axes, rows: Sequence[Row]) -> None:
    for y, row in enumerate(rows):
        (ber,), bars, (clean,) = _points([row])
        axes.errorbar(ber, y, xerr=bars, xuplims=clean, fmt="o", color=COLOURS[row["receiver"]])
        text = f"< {ber:.1e}" if clean else f"{ber:.1e}"
        axes.annotate(text, (ber, y), (0, 6), textcoords="offset points", ha="center")
    axes.set_yticks(range(len(rows)), [_label(row) for row in rows])
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.7), xmargin=0.1)
    axes.set_xlabel(f"Bit error rate at {rows[0]['snr_db']:g} dB, with 95% intervals")


def _by_snr(axes: Axes, rows: Sequence[Row]) -> None:
    curves = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["snr_db"]):
        curves[_label(row)].append(row)
    for label, curve in curves.items():
        ber, bars, clean = _points(curve)
        snr = [row["snr_db"] for row in curve]
        axes.errorbar(snr, ber, bars, uplims=clean, fmt="o-", markersize=4, label=label)
    axes.set(yscale="log", xlabel="SNR (dB)", ylabel="Bit error rate, with 95% intervals")
    axes.legend(fontsize="small")


def plot_ber(rows: Sequence[Row], path: Path) -> None:
    """Against SNR if the rows have several."""
    with saved_figure(path, (9, 4.5), heading(rows[0])) as figure:
        axes = figure.subplots()
        (_by_snr if len({row["snr_db"] for row in rows}) > 1 else _by_receiver)(axes, rows)
