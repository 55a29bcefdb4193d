// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "types.h"

#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred::dsp {

/// Takes a transmitter's carrier leak, or any other DC offset, off the received frames.
///
/// The leak passes through the channel, so it is no constant: it may lie anywhere in the frame's
/// Doppler band. With b_k an orthonormal (Slepian) basis of that band over the frame's samples,
///
///     y = H x + sum_k c_k b_k + noise,    c_k = p_k / (p_k + v) b_k^T (y - H x),
///
/// the Wiener estimate, where p_k is the recent mean of |c_k|^2 and v the power of whatever else
/// the residual holds. At first x is unknown, and each round's decisions improve the estimate.
class carrier_leak
{
public:
    explicit carrier_leak(const frame& frame);

    void reset();

    /// Whether recent frames had a leak that is worth removing. If not, frames stay untouched.
    bool present() const { return d_present; }

    /// Starts a frame of unit power, and leaves it at unit power without the leak. Returns the
    /// share of the power that was kept.
    double start_frame(grid& received);

    /// Improves the estimate from `received` - H x.
    void refine(grid& received, const grid& residual);

    /// The same with the frame's last residual, from which the leak's power is learnt too.
    void end_frame(grid& received, const grid& residual, double noise);

private:
    double measure(const grid& residual);
    Eigen::Array2d match_last_row(const grid& residual) const;
    void subtract(grid& received, double interference);

    int d_samples;
    plane d_basis;                        ///< [k][sample], laid out as a grid's
    Eigen::ArrayXf d_power;               ///< p_k
    grid d_measured, d_removed, d_change; ///< c_k, in one row
    plane d_waveform;
    Eigen::Array2d d_last_row; ///< the recent mean of match_last_row
    int d_frames = 0;
    bool d_present = false;
};

} // namespace gr::otfspred::dsp
