// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred {

/// LLRs in; whole packets out, as messages on "pdus" and, if connected, as a tagged stream.
class packet_decoder : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<packet_decoder>;

    static sptr make(const frame& frame, const std::string& length_key = "packet_len");

    virtual uint64_t packets_good() const = 0;
    /// Those of each transmission that did not come out. Up to the last codeword that was decoded,
    /// their numbers tell. After it, they are estimated from the codewords that have failed.
    virtual uint64_t packets_lost() const = 0;
};

} // namespace gr::otfspred
