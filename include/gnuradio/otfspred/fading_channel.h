// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>
#include <gnuradio/otfspred/ray_table.h>
#include <gnuradio/otfspred/tap_spline.h>

namespace gr::otfspred {

/// Time-varying taps and noise, for input of unit mean power. The optional second output carries
/// each frame's true CSI item. That holds the frame's L taps; any others interfere.
class fading_channel : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<fading_channel>;

    /// Renders rays without end. `speed` is in km/h, and `snr` in dB.
    static sptr make(const frame& frame, const ray_table& rays, double speed, double snr,
                     uint64_t seed);

    /// Replays so many frames of the spline, and ends with them.
    static sptr replay(const frame& frame, tap_spline spline, uint64_t frames, double snr,
                       uint64_t seed);

    /// Seconds before its first frame, and after its last, for which a replay needs the taps.
    static double replay_margin(const frame& frame);

    /// Has no effect on a replay.
    virtual void set_speed(double speed) = 0;
    virtual void set_snr(double snr) = 0;
};

} // namespace gr::otfspred
