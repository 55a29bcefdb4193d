# For mypy alone: GNU Radio has no annotations. An __init__.py here would hide GNU Radio.
from typing import Any

def __getattr__(name: str) -> Any: ...
