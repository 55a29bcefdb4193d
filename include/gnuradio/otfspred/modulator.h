// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred {

/// Bits in, one a byte; the samples of zero-padded OTFS frames out.
class modulator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<modulator>;

    static sptr make(const frame& frame);
};

} // namespace gr::otfspred
