// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "types.h"

namespace gr::otfspred::dsp {

/// x[n] + a[1] x[n-1] + ... + a[p] x[n-p] is white, with the power `innovation`.
struct ar_model {
    Eigen::VectorXcd polynomial;
    double innovation;
};

/// Burg's method. A prediction error counts by the least weight among the samples that it
/// spans, so a weight of 0 marks a gap.
ar_model burg(const Eigen::Ref<const Eigen::VectorXcd>& samples,
              const Eigen::Ref<const Eigen::VectorXd>& weights, int order);

/// For each row of `samples` [stream][time], and within it for each row of `chirps` [fit][time]:
/// Burg's polynomial for the last lengths[fit] samples times the chirp, over the root of its
/// innovation. The spectrum is the inverse of such a row's squared response.
row_major<cdouble> whitening_filters(const Eigen::Ref<const row_major<cdouble>>& samples,
                                     const Eigen::Ref<const row_major<double>>& weights,
                                     const Eigen::Ref<const row_major<cfloat>>& chirps,
                                     const Eigen::VectorXi& lengths, const Eigen::VectorXi& orders);

} // namespace gr::otfspred::dsp
