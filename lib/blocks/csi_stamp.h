// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/otfspred/frame.h>

#include <optional>

namespace gr::otfspred {

/// The tag by which the blocks at the ends of a CSI port check that they agree.
///
/// Its value holds a hash of the item, so a stamp that another block has copied to an item of its
/// own making counts as none.
struct csi_stamp {
    enum port { csi, covariance };

    uint64_t frame;      ///< that the item describes, counted from the start of the run
    int horizon;         ///< frames ahead that it was predicted; 0 for an estimate
    pmt::pmt_t settings; ///< of the block that made the estimates

    static const pmt::pmt_t& key();

    /// A dictionary, under the names that a user gives them.
    static pmt::pmt_t settings_of(const otfspred::frame& frame, const std::string& doppler_key,
                                  const std::string& snr_key);

    /// For both ports. `length` is the CSI item's, and `covariance_item` may be null.
    pmt::pmt_t value(const gr_complex* csi_item, const gr_complex* covariance_item,
                     int length) const;

    /// That of the item at `offset` on an input of `block`.
    static std::optional<csi_stamp> find(const gr::block& block, int input, uint64_t offset,
                                         port kind, const gr_complex* item, int length);

    /// Throws unless the items are L = `taps` by Q = `terms`.
    void require_layout(int taps, int terms) const;

    /// Throws if the covariance on that input is stamped for another frame.
    void require_paired(const gr::block& block, int input, uint64_t offset,
                        const gr_complex* covariance_item, int length) const;

    double frame_period() const;

    /// The first of `ours` that the source does not share, in words.
    std::optional<std::string> difference_from(const pmt::pmt_t& ours) const;
};

} // namespace gr::otfspred
