"""Converts between the CSI item and the estimates of other OTFS receivers."""

from .converter import Converter
from .paths import Paths

__all__ = ["Converter", "Paths"]
