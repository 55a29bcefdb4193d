"""A textbook OTFS link with an embedded pilot, which shares no code with the project.

The channel is r(t) = sum of gain * s(t - delay) * exp(j 2 pi doppler (t - delay)), with t = 0 at
the first sample after the first frame's prefixes. Paths are (gain, delay in s, Doppler in Hz).
"""

from dataclasses import dataclass

import numpy as np

PILOT = 20.0


def noise(rng, variance, shape):
    return np.sqrt(variance / 2) * (rng.normal(size=shape) + 1j * rng.normal(size=shape))


@dataclass(frozen=True)
class Modem:
    m: int = 48
    n: int = 20
    rate: float = 48 * 30e3
    cp: int = 7  # before every slot
    zp: int = 0  # after every slot
    frame_cp: int = 13  # before the frame
    taps: int = 8
    pilot: tuple = (20, 7)

    @property
    def pitch(self):
        return self.cp + self.m + self.zp

    @property
    def length(self):
        return self.frame_cp + self.n * self.pitch

    @property
    def data_rows(self):
        distance = (np.arange(self.m) - self.pilot[0]) % self.m
        return np.minimum(distance, self.m - distance) >= self.taps

    def grids(self, bits):
        """QPSK from bits [frame, data row, N, 2], around a pilot with a guard in every column."""
        grids = np.zeros((len(bits), self.m, self.n), complex)
        grids[:, self.data_rows] = (1 - 2 * bits) @ [1, 1j] / np.sqrt(2)
        grids[:, self.pilot[0], self.pilot[1]] = PILOT
        return grids

    def random_bits(self, rng, frames):
        return rng.integers(0, 2, (frames, self.data_rows.sum(), self.n, 2))

    def modulate(self, grids):
        slots = np.fft.ifft(grids, norm="ortho").swapaxes(1, 2)
        slots = np.pad(slots, [(0, 0), (0, 0), (self.cp, 0)], "wrap")
        slots = np.pad(slots, [(0, 0), (0, 0), (0, self.zp)])
        return np.pad(slots.reshape(len(grids), -1), [(0, 0), (self.frame_cp, 0)], "wrap").ravel()

    def response(self, paths, samples):
        """h[tap, ...] at `samples` after t = 0."""
        gain, delay, doppler = paths
        pulse = np.sinc(np.arange(self.taps)[:, None] - delay * self.rate)
        phase = np.exp(2j * np.pi * doppler * (samples[..., None] / self.rate - delay))
        return np.moveaxis((gain * phase) @ pulse.T, -1, 0)

    def paths_in_frame(self, paths, frame):
        """The same channel, with t = 0 moved to a later frame."""
        gain, delay, doppler = paths
        return gain * np.exp(2j * np.pi * doppler * frame * self.length / self.rate), delay, doppler

    def propagate(self, sent, paths):
        h = self.response(paths, np.arange(len(sent)) - self.frame_cp - self.cp)
        return sum(h[tap] * np.pad(sent, (tap, 0))[: len(sent)] for tap in range(self.taps))

    def demodulate(self, received):
        frames = received.reshape(-1, self.length)[:, self.frame_cp :]
        slots = frames.reshape(-1, self.n, self.pitch)[..., self.cp :].copy()
        slots[..., : self.zp] += slots[..., self.m :]
        return np.fft.fft(slots[..., : self.m].swapaxes(1, 2), norm="ortho")

    def window(self, grids, columns=None):
        """The bins around the pilot, over the pilot."""
        columns = columns or self.n
        rows = (self.pilot[0] + np.arange(self.taps)) % self.m
        around = (self.pilot[1] + np.arange(columns) - columns // 2) % self.n
        return grids[..., rows[:, None], around] / PILOT

    def find_paths(self, window, count):
        """Successive cancellation on a full window, with each path sought again given the rest."""
        residual = np.fft.ifft(np.fft.ifftshift(window, axes=1), norm="forward")
        taps = np.arange(self.taps)
        samples = self.pilot[0] + taps[:, None] + self.pitch * np.arange(self.n)
        bin_width = self.rate / (self.n * self.pitch)

        def echo(delay, doppler):
            return self.response((1, np.array([delay]), doppler), samples)[taps, taps]

        def peak():
            delay, doppler, span = (self.taps - 1) / 2, 0, np.array([(self.taps - 1) / 2, 3.0])
            for _ in range(4):
                delays = np.clip(delay + span[0] * np.linspace(-1, 1, 15), 0, self.taps - 1)
                dopplers = doppler + span[1] * bin_width * np.linspace(-1, 1, 15)
                tones = np.exp(-2j * np.pi * dopplers * samples[..., None] / self.rate)
                pulses = np.sinc(delays[:, None] - taps)
                pulses /= np.linalg.norm(pulses, axis=1, keepdims=True)
                score = np.abs(pulses @ np.einsum("ln,lnk->lk", residual, tones))
                row, column = np.unravel_index(score.argmax(), score.shape)
                delay, doppler, span = delays[row], dopplers[column], span / 6
            return delay / self.rate, doppler

        gain, delay, doppler = np.zeros(count, complex), np.zeros(count), np.zeros(count)
        for p in 3 * list(range(count)):
            residual += gain[p] * echo(delay[p], doppler[p])
            delay[p], doppler[p] = peak()
            shape = echo(delay[p], doppler[p])
            gain[p] = np.vdot(shape, residual) / np.vdot(shape, shape)
            residual -= gain[p] * shape
        return gain, delay, doppler

    def frame_response(self, paths):
        """h[tap, slot, row] over one frame."""
        return self.response(paths, self.pitch * np.arange(self.n)[:, None] + np.arange(self.m))

    def detect(self, grid, paths, variance):
        """One frame's bits, by an LMMSE equalizer for each slot. Needs a prefix on every slot."""
        rows = np.arange(self.m)
        matrix = np.zeros((self.n, self.m, self.m), complex)
        for tap, gains in enumerate(self.frame_response(paths)):
            matrix[:, rows, (rows - tap) % self.m] = gains
        matrix = matrix[..., self.data_rows]
        data = grid.copy()
        data[(self.pilot[0] + np.arange(self.taps)) % self.m] = 0
        adjoint = matrix.conj().swapaxes(1, 2)
        matched = adjoint @ np.fft.ifft(data, norm="ortho").T[..., None]
        slots = np.linalg.solve(adjoint @ matrix + variance * np.eye(matrix.shape[-1]), matched)
        symbols = np.fft.fft(slots[..., 0].T, norm="ortho")
        return np.stack([symbols.real < 0, symbols.imag < 0], -1)
