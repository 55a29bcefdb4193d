// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "slot_channel.h"

#include <Eigen/Cholesky>

namespace gr::otfspred::dsp {

/// A belief about a tap before a frame is seen, ready to be joined with the frame's evidence.
class tap_prior
{
public:
    explicit tap_prior(int terms);

    /// False if the covariance is not positive semi-definite.
    bool set(const tap_belief& belief);

    /// Zero mean, and independent samples of the given variance.
    void set_white(double variance);

    /// The log-likelihood of the evidence under this prior, up to a term of the evidence alone.
    double score(const tap_evidence& evidence);

    /// Returns z: turning the evidence by r would add 2 Re(r z), less 2 Re(z), to its score.
    cdouble join(const tap_evidence& evidence, tap_belief& posterior);

private:
    /// Inverts the matrix that d_cholesky holds.
    void invert(Eigen::MatrixXcd& inverse);
    double log_determinant() const;

    Eigen::MatrixXcd d_precision, d_triangle;
    Eigen::VectorXcd d_pull, d_sum;
    double d_constant = 0;
    Eigen::LLT<Eigen::MatrixXcd> d_cholesky;
};

} // namespace gr::otfspred::dsp
