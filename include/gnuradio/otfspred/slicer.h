// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred {

/// Takes the equalizer's three outputs, and gives the LLRs' bits if its own output is connected.
/// That lets any port of the OTFS Receiver stay open, at one thread in place of four.
class slicer : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<slicer>;

    static sptr make(const frame& frame);
};

} // namespace gr::otfspred
