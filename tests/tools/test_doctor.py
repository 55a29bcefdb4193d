"""The doctor, on copies of the package that are really broken."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from otfspred_tools.doctor import checks

ROOT = Path(__file__).parents[2]
PACKAGES = Path(sysconfig.get_path("platlib"))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The Python folder of a copy, which every new process then uses."""
    copy = tmp_path / "a copy"
    for folder in ("python", "grc"):
        shutil.copytree(ROOT / folder, copy / folder)
    monkeypatch.setenv("PYTHONPATH", str(copy / "python"))
    monkeypatch.setenv("GRC_BLOCKS_PATH", str(copy / "grc"))
    monkeypatch.chdir(tmp_path)
    return copy / "python"


def python_with(folder, wanted):
    """An interpreter that has only some of our environment's packages."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/*/site-packages"))
    for entry in PACKAGES.iterdir():
        if wanted(entry.name):
            (packages / entry.name).symlink_to(entry)
    return folder / "bin/python"


def doctor(python=sys.executable):
    command = [python, "-m", "otfspred_tools", "doctor", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    rows = {row["check"]: row for row in json.loads(done.stdout)}
    assert done.returncode == any(row["status"] == "failed" for row in rows.values()), done.stderr
    return rows


def having(status, rows):
    return {name for name, row in rows.items() if row["status"] == status}


def replace_bytes(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))


def test_a_sound_install_passes(site):
    rows = doctor()
    assert having("ok", rows) >= set(checks.NEEDS) - {"gpu"}
    assert f"finds {len(list(ROOT.glob('grc/*.yml')))} blocks" in rows["companion"]["detail"]


def test_the_library_alone_is_no_failure(site, tmp_path):
    shutil.rmtree(site / "gnuradio")
    rows = doctor(
        python_with(tmp_path / "env", lambda name: not name.startswith(("gnur", "torch")))
    )
    assert having("ok", rows) == {"library", "model", "dask"}
    assert not having("failed", rows)


def test_it_starts_with_neither_numpy_nor_gnu_radio(site, tmp_path):
    python = python_with(tmp_path / "env", lambda name: False)
    done = subprocess.run(
        [python, "-m", "otfspred_tools", "doctor"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "lacks the package numpy" in done.stdout
    assert "wrong Python: GNU Radio belongs to" in done.stdout
    assert done.stderr == "otfspred: error: these checks failed: library, gnuradio\n"


def test_its_fix_shows_a_venv_to_a_distributions_companion(site, tmp_path, monkeypatch):
    ours = python_with(tmp_path / "env", lambda name: not name.endswith(".pth"))
    (next(tmp_path.glob("env/lib/*/site-packages")) / "ours.pth").write_text(str(site))
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.delenv("GRC_BLOCKS_PATH")
    check = "import json, otfspred_tools.doctor.checks as c; print(json.dumps(c.companion()))"

    def companion(after):
        command = ["sh", "-c", f'{after}; exec "$0" -c "$1"', ours, check]
        return checks.Finding(*json.loads(subprocess.check_output(command)))

    found = companion("true")
    assert "off GRC's path" in found.cause and "do not look" in found.cause
    assert companion(found.fix).status == "ok"


def other_python(site):
    extension = next(site.glob("otfspred/_dsp.*.so"))
    extension.rename(extension.with_name("_dsp.cpython-39-x86_64-linux-gnu.so"))


def other_abi(site):
    extension = next(site.glob("gnuradio/otfspred/*.so"))
    replace_bytes(extension, b"__pybind11_internals_v", b"__pybind11_internals_w")


def lost_library(site):
    replace_bytes(next(site.glob("otfspred/_dsp.*.so")), b"libfftw3f.so", b"libfftw9f.so")


def cut_extension(site):
    os.truncate(next(site.glob("otfspred/_dsp.*.so")), 20_000)


def cut_model(site):
    os.truncate(site / "otfspred/models/gpt2/model.onnx", 20_000)


def hidden_gnuradio(site):
    (site / "gnuradio/__init__.py").touch()


def refusing_numpy(site):
    """Stands in for numpy 2, which refuses a module built for numpy 1 in these words."""
    (site / "numpy.py").write_text("raise AttributeError('_ARRAY_API not found')")


@pytest.mark.parametrize(
    ("damage", "check", "cause"),
    [
        (other_python, "library", "wrong Python: _dsp.cpython-39"),
        (other_abi, "blocks", "different pybind11 ABIs"),
        (lost_library, "library", "libfftw9f.so.3 is missing"),
        (cut_extension, "library", "an extension is damaged"),
        (cut_model, "model", "the default model is damaged"),
        (hidden_gnuradio, "gnuradio", "__init__.py hides GNU Radio"),
        (refusing_numpy, "gnuradio", "numpy 2 hides the numpy 1"),
    ],
)
def test_a_fault_gets_its_cause(site, monkeypatch, damage, check, cause):
    monkeypatch.setattr(checks.layout, "SITE", site)
    damage(site)
    found = checks.probe(check)
    assert found.status == "failed" and cause in found.cause


def test_a_check_that_hangs_is_a_failure(site, monkeypatch):
    (site / "numpy.py").write_text("import time; time.sleep(60)")
    monkeypatch.setattr(checks, "TIMEOUT_SECONDS", 0.3)
    assert checks.probe("library")[1:3] == ("failed", "no answer in 0.3 s")
