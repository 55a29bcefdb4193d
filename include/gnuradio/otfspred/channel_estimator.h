// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred {

/// Samples in; a CSI item a frame out, from the pilot alone, with Doppler and SNR tags. The
/// optional second output carries its error covariance.
class channel_estimator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<channel_estimator>;

    static sptr make(const frame& frame, const std::string& doppler_key = "max_doppler",
                     const std::string& snr_key = "snr");
};

} // namespace gr::otfspred
