from typing import Any

from numpy.typing import ArrayLike

from .arrays import Complex, Mask, Real

class Frame:
    def __init__(
        self,
        delay_bins: int = 64,
        doppler_bins: int = 16,
        *,
        subcarrier_spacing: float = 15e3,
        delay_taps: int = 10,
        carrier_frequency: float = 3e9,
        max_speed: float = 600,
        modulation: str = "16qam",
        pilot: str = "light",
        pilot_energy: float | None = None,
        pilot_period: int = 1,
        sync_samples: int = 0,
    ) -> None: ...
    def settings(self) -> dict[str, Any]: ...

    delay_bins: int
    doppler_bins: int
    subcarrier_spacing: float
    delay_taps: int
    carrier_frequency: float
    max_speed: float
    modulation: str
    pilot: str
    pilot_energy: float
    pilot_period: int
    sync_samples: int
    doppler_terms: int
    csi_length: int
    covariance_length: int
    pilot_row: int
    pilot_column: int
    data_rows: int
    bits_per_symbol: int
    symbols: int
    bits: int
    grid_size: int
    samples: int
    sample_rate: float
    period: float
    max_doppler: float

class RayTable:
    def __init__(self, distance: Real, cosine: Real, amplitude: Real, phase: Real) -> None: ...

class FilterBank:
    def __init__(self, taps: int, terms: int) -> None: ...
    def restart(
        self,
        stream: int,
        mix: Complex,
        correlation: Complex,
        rates: Real,
        noise: float,
        caution: float,
        samples: Complex,
        covariance: Complex,
        known: Mask,
    ) -> None: ...
    def observe(
        self, samples: Complex, covariance: Complex
    ) -> tuple[float, float, complex, int]: ...
    def error_power(self, stream: int) -> float: ...
    def stirring(self) -> float: ...
    def skip(self) -> None: ...
    def predict(self, ahead: int) -> tuple[Complex, Complex]: ...

class ChirpKernel:
    def __init__(self, correlation: Complex, rates: Real, now: int) -> None: ...
    def dense(self) -> Complex: ...
    def gradient(self, weights: Complex) -> Complex: ...

class DopplerEstimator:
    def __init__(self, taps: int) -> None: ...
    def estimate(self, samples: Complex, energy_beyond_edge: float) -> float | None: ...

def doppler_shift(speed: float, carrier_frequency: float) -> float: ...
def doppler_transform(terms: int) -> Complex: ...
def interpolator(cycles: float, terms: int, times: ArrayLike) -> Real: ...
def render(table: RayTable, step: float, count: int) -> Complex: ...
def demap(symbols: Complex, noise: Real, bits_per_symbol: int) -> Real: ...
def burg(samples: Complex, weights: Real, order: int) -> tuple[Complex, float]: ...
def whitening_filters(
    samples: Complex, weights: Real, chirps: Complex, lengths: ArrayLike, orders: ArrayLike
) -> Complex: ...
def unmix(spectra: Complex, floor: float) -> Complex: ...
