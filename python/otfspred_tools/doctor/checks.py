"""Runs each probe in a process of its own, so that a crash or a hang is only a finding."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import layout
from .causes import companion_python, explain

PROBES = Path(__file__).with_name("probes.py")
TIMEOUT_SECONDS = 120
#: Each check, and those that must pass before it.
NEEDS = {
    "library": (),
    "model": ("library",),
    "gnuradio": (),
    "blocks": ("library", "gnuradio"),
    "companion": ("blocks",),
    "link": ("model", "blocks"),
    "qt": ("gnuradio",),
    "dask": (),
    "train": (),
    "gpu": (),
}


class Finding(NamedTuple):
    check: str
    status: str  #: ok, absent, skipped or failed
    detail: str
    cause: str | None = None
    fix: str | None = None


def probe(name: str, python: str = sys.executable) -> Finding:
    status, errors = "failed", ""
    try:
        done = subprocess.run(
            [python, PROBES, name], capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        detail = f"no answer in {TIMEOUT_SECONDS} s"
    except OSError as error:
        detail = str(error)
    else:
        errors = done.stderr.strip()
        if done.returncode < 0:
            detail = f"crashed: {signal.strsignal(-done.returncode)}"
        elif done.returncode:
            detail = errors.rpartition("\n")[2] or f"ended with status {done.returncode}"
        else:
            status, detail = json.loads(done.stdout.splitlines()[-1])
    if status != "failed":
        return Finding(name, status, detail)
    return Finding(name, status, detail, *explain(f"{errors}\n{detail}", python))


def companion() -> Finding:
    """It needs the descriptions, and to import the blocks in its own Python."""
    python = companion_python()
    described = probe("companion", python)
    if python == sys.executable or (imported := probe("blocks", python)).status == "ok":
        return described
    if described.status != "failed" or described.fix == imported.fix:
        return imported._replace(check="companion")
    return described._replace(
        cause=f"{described.cause}; {imported.cause}", fix=f"{described.fix}; {imported.fix}"
    )


def findings() -> Iterator[Finding]:
    statuses: dict[str, str] = {}
    for name, needs in NEEDS.items():
        if name == "gnuradio" and not layout.has_blocks():
            finding = Finding(name, "absent", "not needed: this install is the library alone")
        elif unmet := [need for need in needs if statuses[need] != "ok"]:
            finding = Finding(name, "skipped", f"needs {' and '.join(unmet)}")
        else:
            finding = companion() if name == "companion" else probe(name)
        statuses[name] = finding.status
        yield finding
