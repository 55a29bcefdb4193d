"""Names for the array types in signatures."""

from typing import Any

from numpy import bool_, complexfloating, floating
from numpy.typing import NDArray

Real = NDArray[floating[Any]]
Complex = NDArray[complexfloating[Any, Any]]
Mask = NDArray[bool_]
