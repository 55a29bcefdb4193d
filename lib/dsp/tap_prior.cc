// SPDX-License-Identifier: GPL-3.0-or-later
#include "tap_prior.h"

namespace gr::otfspred::dsp {

tap_prior::tap_prior(int terms)
    : d_precision(terms, terms),
      d_triangle(terms, terms),
      d_pull(terms),
      d_sum(terms),
      d_cholesky(terms)
{
}

void tap_prior::invert(Eigen::MatrixXcd& inverse)
{
    d_triangle.setIdentity();
    d_cholesky.matrixL().solveInPlace(d_triangle);
    inverse.noalias() = d_triangle.adjoint() * d_triangle;
}

double tap_prior::log_determinant() const
{
    return 2 * d_cholesky.matrixLLT().diagonal().real().array().log().sum();
}

bool tap_prior::set(const tap_belief& belief)
{
    // Covers the rounding of a covariance that crossed a port in single precision.
    const double floor = 1e-6 * belief.covariance.trace().real() + 1e-9;
    d_cholesky.compute(belief.covariance +
                       floor * Eigen::MatrixXcd::Identity(d_pull.size(), d_pull.size()));
    if (d_cholesky.info() != Eigen::Success)
        return false;
    invert(d_precision);
    d_pull.noalias() = d_precision * belief.mean;
    d_constant = -log_determinant() - belief.mean.dot(d_pull).real();
    return true;
}

void tap_prior::set_white(double variance)
{
    d_precision.setIdentity();
    d_precision /= variance;
    d_pull.setZero();
    d_constant = -d_pull.size() * std::log(variance);
}

double tap_prior::score(const tap_evidence& evidence)
{
    d_cholesky.compute(d_precision + evidence.precision);
    d_sum = d_cholesky.matrixL().solve(d_pull + evidence.pull);
    return d_constant - log_determinant() + d_sum.squaredNorm();
}

cdouble tap_prior::join(const tap_evidence& evidence, tap_belief& posterior)
{
    d_cholesky.compute(d_precision + evidence.precision);
    invert(posterior.covariance);
    d_sum.noalias() = posterior.covariance * evidence.pull;
    posterior.mean = d_sum + posterior.covariance.lazyProduct(d_pull);
    return d_pull.dot(d_sum);
}

} // namespace gr::otfspred::dsp
