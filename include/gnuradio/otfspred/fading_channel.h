// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>
#include <gnuradio/otfspred/ray_table.h>

namespace gr::otfspred {

/// Time-varying taps and noise, for input of unit mean power. The optional second output carries
/// each frame's true CSI item.
class fading_channel : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<fading_channel>;

    /// Renders rays without end. `speed` is in km/h, and `snr` in dB.
    static sptr make(const frame& frame, const ray_table& rays, double speed, double snr,
                     uint64_t seed);

    /// Replays gains [time][L] that were taken at replay_times(), and ends with them.
    static sptr replay(const frame& frame, std::vector<gr_complex> gains, double snr,
                       uint64_t seed);

    /// Seconds from the first sample at which a replay of `frames` frames needs the taps.
    static std::vector<double> replay_times(const frame& frame, int frames);

    /// Has no effect on a replay.
    virtual void set_speed(double speed) = 0;
    virtual void set_snr(double snr) = 0;
};

} // namespace gr::otfspred
