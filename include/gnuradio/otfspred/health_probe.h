// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

namespace gr::otfspred {

/// Turns the dictionaries on its message port "health" into a stream of floats for each key. A
/// dictionary that lacks one of the keys gives no item.
class health_probe : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<health_probe>;

    static sptr make(const std::vector<std::string>& keys);
};

} // namespace gr::otfspred
