// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "chirp_kernel.h"
#include "csi.h"

#include <Eigen/Cholesky>
#include <vector>

namespace gr::otfspred::dsp {

/// How an observed frame y sat with its prediction p, both whitened by the expected error.
struct innovation {
    double observed = 0;  ///< |y|^2
    double predicted = 0; ///< |p|^2
    cdouble cross = 0;    ///< p^H y
    int count = 0;        ///< of the samples
};

/// The exact Wiener predictor of one tap that is seen in frames of Q samples, each
/// frame with its own error covariance, and with any gaps. It grows the Cholesky factor of
/// the observations' covariance by Q rows a frame.
class wiener_filter
{
public:
    explicit wiener_filter(int terms);

    /// The tap's covariance. After a change to it, restart.
    chirp_kernel& kernel() { return d_kernel; }

    /// Forgets all frames. `noise` is the power of a white error in every observation, on top of
    /// its own covariance.
    void restart(double noise);

    /// Frames count from 0 at the restart, and must rise.
    innovation observe(int frame, const cdouble* samples, const cdouble* covariance);
    const tap_belief& predict(int frame);

    /// The mean and the largest power of the whitened observations: 1 and a few, if the model fits.
    std::pair<double, double> misfit() const;

private:
    int d_terms, d_pitch;
    chirp_kernel d_kernel;
    double d_noise = 0;
    std::vector<int> d_times;        // of the observed samples
    std::vector<cdouble> d_factor;   // lower triangle, row after row
    std::vector<cdouble> d_whitened; // factor^-1 observations
    std::vector<double> d_gain;      // factor^-1 E[observations frame^H], as [row][re, im][pitch]
    std::vector<double> d_sums;
    std::vector<int> d_frame_times;
    int d_predicted_frame = -1;
    tap_belief d_prediction;
    Eigen::LLT<Eigen::MatrixXcd> d_error;
    Eigen::MatrixXcd d_pair;
};

} // namespace gr::otfspred::dsp
