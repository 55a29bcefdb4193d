import os
from pathlib import Path

# Lets capfd see GNU Radio's log apart from results.
os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"
# Each test has a cache folder of its own, but the pretrained GPT-2 is downloaded only once.
os.environ.setdefault(
    "HF_HOME", f"{os.environ.get('XDG_CACHE_HOME', Path.home() / '.cache')}/huggingface"
)

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def rng():
    return np.random.default_rng(7)
