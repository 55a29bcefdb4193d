// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

namespace gr::otfspred {

/// A sink that times frames as they arrive, without the GIL. If a `file` is named, the items are
/// bits or LLRs, and it keeps the bits there.
class stopwatch : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<stopwatch>;

    static sptr make(int item_size, int frame_items, const std::string& file);

    /// After a run: each frame's time since the one before. Frames that came together share theirs.
    virtual std::vector<double> seconds() const = 0;
};

} // namespace gr::otfspred
