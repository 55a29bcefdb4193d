import os

# Lets capfd see GNU Radio's log apart from results.
os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def rng():
    return np.random.default_rng(7)
