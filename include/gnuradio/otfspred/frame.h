// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gr::otfspred {

/// Doppler shift (Hz) of a head-on ray at a speed in km/h and a carrier in Hz.
double doppler_shift(double speed, double carrier_frequency);

/// What a user chooses about a frame.
struct frame_settings {
    int delay_bins = 64;                ///< M
    int doppler_bins = 16;              ///< N
    double subcarrier_spacing = 15e3;   ///< Hz
    int delay_taps = 10;                ///< L: channel taps, and rows of zero padding
    double carrier_frequency = 3e9;     ///< Hz
    double max_speed = 600;             ///< km/h that the CSI must be able to represent
    std::string modulation = "16qam";   ///< qpsk, 16qam or 64qam
    std::string pilot = "light";        ///< light or guarded
    std::optional<double> pilot_energy; ///< share of a frame's energy; 0.02 or 0.15 if unset
    int pilot_period = 1;               ///< one frame in this many carries a pilot
    int sync_samples = 0;               ///< samples kept free at the head of every frame
};

/// The geometry of a zero-padded OTFS frame, shared by both ends of a link.
class frame
{
public:
    /// Throws std::invalid_argument, naming the setting at fault.
    explicit frame(const frame_settings& settings = {});

    const frame_settings& settings() const { return d_settings; }
    int delay_bins() const { return d_settings.delay_bins; }
    int doppler_bins() const { return d_settings.doppler_bins; }
    int delay_taps() const { return d_settings.delay_taps; }
    int sync_samples() const { return d_settings.sync_samples; }

    /// Q: Doppler coefficients per tap in a CSI item.
    int doppler_terms() const { return d_doppler_terms; }
    int csi_length() const { return delay_taps() * doppler_terms(); }
    int covariance_length() const { return csi_length() * doppler_terms(); }

    int pilot_row() const { return delay_bins() - delay_taps(); }
    int pilot_column() const { return doppler_bins() / 2; }
    bool has_pilot(uint64_t index) const { return index % d_settings.pilot_period == 0; }
    double pilot_energy() const;
    int data_rows() const;

    int bits_per_symbol() const { return d_bits_per_symbol; }
    int symbols() const { return data_rows() * doppler_bins(); }
    int bits() const { return symbols() * bits_per_symbol(); }
    int grid_size() const { return delay_bins() * doppler_bins(); }
    int samples() const { return grid_size() + sync_samples(); }

    double sample_rate() const { return delay_bins() * d_settings.subcarrier_spacing; }
    double period() const { return samples() / sample_rate(); }
    double max_doppler() const;

    /// Amplitudes that give frame `index` the energy MN.
    double pilot_amplitude(uint64_t index) const;
    double data_amplitude(uint64_t index) const;

private:
    frame_settings d_settings;
    int d_bits_per_symbol;
    int d_doppler_terms;
};

} // namespace gr::otfspred
