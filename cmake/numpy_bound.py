"""A scikit-build-core plug-in that adds the bound of numpy_bound.cmake to a wheel's metadata."""

import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

# pip asks for the metadata before the real project is configured.
PROBE = """
cmake_minimum_required(VERSION 3.18)
project(probe CXX)
set(PYBIND11_NOPYTHON ON)
find_package(pybind11 REQUIRED)
include("${rule}")
file(WRITE bound.txt "${numpy_bound}")
"""


def _bound() -> list[str]:
    flags = [f"-Drule={Path(__file__).resolve().with_suffix('.cmake')}"]
    with suppress(ImportError):  # the build prefers a Python package too
        import pybind11

        flags.append(f"-Dpybind11_DIR={pybind11.get_cmake_dir()}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "CMakeLists.txt").write_text(PROBE)
        subprocess.run(["cmake", "--log-level=ERROR", "-Wno-dev", *flags, "."], cwd=folder)
        result = Path(folder, "bound.txt")
        # If there is none, the build fails too, and says better what is missing.
        return result.read_text().split() if result.exists() else []


class Provider:
    def build_state(self, state: str) -> None:
        self._compiles = state != "sdist"

    def dynamic_metadata(self, settings: object, project: object) -> dict[str, list[str]]:
        return {"dependencies": _bound() if self._compiles else []}

    def dynamic_wheel(self, settings: object) -> dict[str, bool]:
        return {"dependencies": True}
