"""Each page's Python, and its commands marked `sh quick`, run in order in an empty folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import scipy.io

from gnuradio import otfspred as blocks
from otfspred.training import dataset

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = f"""set -e
otfspred() {{ "{sys.executable}" -m otfspred_tools "$@"; }}
python() {{ "{sys.executable}" "$@"; }}
"""


def snippets(page):
    return re.findall(r"```(python|sh quick)\n(.*?)```", page.read_text(), re.S)


@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.name)
def test_the_manual_runs(page, tmp_path):
    data = dataset.generate(3, 1, "test", ["hst-sfn"]).take(slice(None), slice(240))
    data.write(tmp_path / "measured.npz")
    scipy.io.savemat(tmp_path / "measured.mat", {"H": data.h})
    (tmp_path / "photo.jpg").write_bytes(bytes(range(256)) * 20)
    (tmp_path / "examples").mkdir()
    for example in (ROOT / "examples").glob("*.grc"):
        (tmp_path / "examples" / example.name).symlink_to(example)
    for kind, text in snippets(page):
        command = ["bash", "-c", SHELL + text.replace("./run ", "")]
        if kind == "python":
            named = re.match(r"# (\w+\.py)\n", text)
            command = [sys.executable, named[1] if named else "snippet.py"]
            (tmp_path / command[1]).write_text(text)
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, text + result.stderr


def test_dotted_names_need_no_further_import():
    """`otfspred` is the library or, after `from gnuradio import otfspred`, the blocks."""
    text = "".join(page.read_text() for page in PAGES)
    names = set(re.findall(r"(?<![\w./-])otfspred(?:\.[A-Za-z_]\w*)+", text))
    names = {name for name in names if not hasattr(blocks, name.split(".")[1])}
    assert "otfspred.csi.tap_gains" in names
    subprocess.run(
        [sys.executable, "-c", "import otfspred;" + ";".join(sorted(names)[::-1])], check=True
    )


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)
