"""From the output of a failed check to its cause and the fix."""

import re
import shlex
import shutil
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from .. import layout

Advice = tuple[str, str]

REBUILD = "build and install gr-otfspred again, in a new build folder"
#: Of these, the first that is found in the output applies. Its groups fill the texts in.
SYMPTOMS: dict[str, Advice] = {
    r"compiled using NumPy 1|_ARRAY_API not found|numpy\.dtype size changed": (
        "numpy 2 hides the numpy 1 that GNU Radio or another package was built for",
        "pip uninstall numpy, to get the distribution's back, or pip install 'numpy<2'",
    ),
    r"unknown base type|incompatible (?:constructor|function) arguments": (
        "the blocks and GNU Radio were built with different pybind11 ABIs",
        f"with GNU Radio's own compiler and pybind11 (gnuradio-config-info --pybind), {REBUILD}",
    ),
    r"(\S+): cannot open shared object file": (
        "the shared library {0} is missing",
        f"install it, or add its folder to LD_LIBRARY_PATH; if its version has changed, {REBUILD}",
    ),
    r"(\S+): version `((?:GLIBCXX|CXXABI)\S+)' not found": (
        "{0} is older than the C++ library that the build used, and lacks {1}",
        f"take its folder off LD_LIBRARY_PATH, or on this machine {REBUILD}",
    ),
    r"undefined symbol": ("a library has changed since the build", REBUILD),
    r"cut short|model is missing its file|is not a model's": (
        "the default model is damaged",
        "install gr-otfspred again; in a checkout, git restore python/otfspred/models",
    ),
    r"is not 3\.10": ("the blocks need GNU Radio 3.10", f"beside GNU Radio 3.10, {REBUILD}"),
}


def companion_python() -> str:
    """The Python that GNU Radio Companion runs in. A distribution's ignores any venv."""
    script = shutil.which("gnuradio-companion")
    if not script or Path(sys.executable).with_name("gnuradio-companion").exists():
        return sys.executable
    with Path(script).open("rb") as stream:
        named = re.match(rb"#! *(/\S*python[\d.]*)\s", stream.readline())
    return named[1].decode() if named else sys.executable


def _export(variable: str, folder: Path) -> str:
    return f"export {variable}={shlex.quote(str(folder))}${{{variable}:+:${variable}}}"


def _missing_extension(module: str, python: str) -> Advice:
    stem = layout.SITE / module.replace(".", "/")
    built = [file.name for file in stem.parent.glob(f"{stem.name}.*so")]
    if not built:
        return f"the extension {module} was not built", REBUILD
    if python == sys.executable and stem.name + EXTENSION_SUFFIXES[0] in built:
        return f"another copy of the package hides the one in {layout.SITE}", "uninstall that copy"
    return (
        f"wrong Python: {built[0]} was not built for {python}",
        f"use the Python that it was built for, or with this one {REBUILD}",
    )


def _missing_gnuradio(python: str) -> Advice:
    if (hiding := layout.SITE / "gnuradio/__init__.py").exists() and not (
        hiding.with_name("gr").exists()
    ):
        return f"{hiding} hides GNU Radio", "delete that file"
    if (theirs := companion_python()) != python:
        return (
            f"wrong Python: GNU Radio belongs to {theirs}, and {python} cannot see it",
            f"install in a venv made by {theirs} -m venv --system-site-packages",
        )
    return (
        f"{python} has no GNU Radio",
        "install GNU Radio 3.10, or activate the environment that has it",
    )


def _missing(module: str, python: str) -> Advice:
    if module in ("otfspred._dsp", "gnuradio.otfspred.otfspred_python"):
        return _missing_extension(module, python)
    if module in ("otfspred", "gnuradio.otfspred"):
        return (
            f"the module is in {layout.SITE}, where {python} and its GNU Radio do not look",
            _export("PYTHONPATH", layout.SITE),
        )
    if module in ("gnuradio", "gnuradio.gr", "pmt"):
        return _missing_gnuradio(python)
    if module.startswith("gnuradio."):
        return f"this GNU Radio lacks {module}", "install the rest of GNU Radio"
    return (
        f"{python} lacks the package {module.partition('.')[0]}",
        "pip install . in the source folder; after CMake, pip install -r requirements.txt "
        "in the build folder",
    )


def explain(output: str, python: str) -> Advice:
    """`python` is the interpreter that ran the check."""
    for pattern, (cause, fix) in SYMPTOMS.items():
        if found := re.search(pattern, output):
            return cause.format(*found.groups()), fix
    if modules := re.findall(r"No module named '([\w.]+)'", output):
        return _missing(modules[-1], python)
    if "no block descriptions" in output:
        if folder := layout.block_descriptions():
            cause = f"the block descriptions are in {folder}, which is off GRC's path"
            return cause, _export("GRC_BLOCKS_PATH", folder)
        return "the block descriptions were not installed", REBUILD
    if "crashed" in output:
        return "an extension is damaged, or was built against other libraries", REBUILD
    return "not one of the known faults", f"{REBUILD}; if the fault stays, report this output"
