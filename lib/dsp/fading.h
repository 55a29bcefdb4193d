// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "csi.h"

#include <gnuradio/otfspred/frame.h>

#include <functional>
#include <random>

namespace gr::otfspred::dsp {

/// Passes frames through time-varying taps, and adds noise. The taps come as points, 2 Q a
/// frame, and are interpolated for each sample independently of the receiver's basis.
class fading
{
public:
    /// Points that the interpolation needs before the first frame's start, and after the last's
    /// end.
    static constexpr int lead = 2, tail = 3;
    static int points_per_frame(const frame& frame) { return 2 * frame.doppler_terms(); }

    /// Writes the next point's L gains, or returns false when there are no more.
    using tap_source = std::function<bool(cfloat*)>;

    fading(const frame& frame, uint64_t seed);

    void reset();

    /// False once the source has run dry. `csi`, the frame's true CSI item, may be null.
    bool apply(const tap_source& source, double noise_power, const cfloat* in, cfloat* out,
               cfloat* csi);

private:
    frame d_frame;
    uint64_t d_seed;
    std::mt19937_64 d_random;
    row_major<cfloat> d_points; // [point][tap]
    int d_known_points = 0;
    std::vector<int> d_first_sample; // of each interval between points
    plane d_lagrange, d_uniform;
    grid d_in, d_out;
    csi_codec d_codec;
    channel_belief d_truth;
};

} // namespace gr::otfspred::dsp
