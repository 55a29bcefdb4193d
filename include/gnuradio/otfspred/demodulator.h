// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred {

/// Samples in; each frame's received delay-Doppler grid [M][N] out, row after row.
class demodulator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<demodulator>;

    static sptr make(const frame& frame);
};

} // namespace gr::otfspred
