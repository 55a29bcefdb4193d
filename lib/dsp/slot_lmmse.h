// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "types.h"

#include <vector>

namespace gr::otfspred::dsp {

/// The LMMSE solve of every slot. Zero padding makes each slot its own banded system
/// y[m] = sum over l of taps[l][m - l] x[m - l] + noise, and the slots run as SIMD lanes.
class slot_lmmse
{
public:
    slot_lmmse(int rows, int taps);

    /// With A = H^H diag(weight) H + diag(1 / prior_variance), writes the posterior mean
    /// A^-1 H^H diag(weight) y of a zero-mean x, and the posterior variances diag(A^-1).
    /// `weight` is 1 / noise variance.
    void solve(const std::vector<grid>& taps, const grid& y, const plane& weight,
               const Eigen::ArrayXf& prior_variance, grid& mean, plane& variance);

private:
    grid d_scratch;
};

} // namespace gr::otfspred::dsp
