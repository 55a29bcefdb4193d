// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred {

/// Closes the loop: turns the equalizer's "csi" messages back into a tagged stream of CSI items
/// and, optionally, covariances, after `horizon` empty items.
class csi_feedback : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<csi_feedback>;

    static sptr make(const frame& frame, int horizon = 1);
};

} // namespace gr::otfspred
