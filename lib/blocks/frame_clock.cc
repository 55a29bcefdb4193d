// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_clock.h"
#include "tag_value.h"

#include <cmath>

namespace gr::otfspred {

frame_clock::frame_clock(const frame& frame) : d_rate(frame.sample_rate()) {}

const pmt::pmt_t& frame_clock::key()
{
    static const pmt::pmt_t rx_time = pmt::mp("rx_time");
    return rx_time;
}

bool frame_clock::set_time(const pmt::pmt_t& time)
{
    const auto [seconds, fraction] = time_in(time);
    if (!(seconds >= 0 && seconds + std::abs(fraction) < 1e12)) {
        d_set = false;
        return position > 0;
    }
    const double elapsed = (seconds - d_seconds) + (fraction - d_fraction);
    const double lost = std::round(elapsed * d_rate) - double(position - d_sample);
    const bool broke = d_set ? lost != 0 : position > 0;
    // A clock that was set back, or not yet set, tells nothing of how much is missing.
    if (d_set && lost > 0)
        position += uint64_t(lost);
    d_set = true;
    d_sample = position;
    d_seconds = seconds;
    d_fraction = fraction;
    return broke;
}

pmt::pmt_t frame_clock::time_of(uint64_t sample) const
{
    const double time =
        std::max(d_fraction + int64_t(sample - d_sample) / d_rate, -1.0 * d_seconds);
    const double whole = std::floor(time);
    return pmt::make_tuple(pmt::from_uint64(d_seconds + int64_t(whole)),
                           pmt::from_double(time - whole));
}

} // namespace gr::otfspred
