// SPDX-License-Identifier: GPL-3.0-or-later
#include "burg.h"
#include "require.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "burg.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using doubles = hn::CappedTag<double, 8>;
constexpr int width = hn::MaxLanes(doubles());

// `errors` has the rows: forward re, im, backward re, im, weight. Forward errors stay at their
// sample, the others at their span's start. Past the last span, weights are 0.

/// Widens the spans to `order`, and returns the weighted energy and cross term of their errors.
double correlate(row_major<double>& errors, int order, int count, cdouble& cross)
{
    const doubles d;
    const double *fr = &errors(0, order), *fi = &errors(1, order);
    const double *br = &errors(2, 0), *bi = &errors(3, 0);
    double* weight = &errors(4, 0);
    auto energy = hn::Zero(d), re = energy, im = energy;
    for (int i = 0; i <= count; i += width) {
        const auto w = hn::Min(hn::LoadU(d, weight + i), hn::LoadU(d, weight + i + 1));
        hn::StoreU(w, d, weight + i);
        const auto xr = hn::LoadU(d, fr + i), xi = hn::LoadU(d, fi + i);
        const auto yr = hn::LoadU(d, br + i), yi = hn::LoadU(d, bi + i);
        energy = hn::MulAdd(w, xr * xr + xi * xi + yr * yr + yi * yi, energy);
        re = hn::MulAdd(w, xr * yr + xi * yi, re);
        im = hn::MulAdd(w, xi * yr - xr * yi, im);
    }
    cross = {hn::GetLane(hn::SumOfLanes(d, re)), hn::GetLane(hn::SumOfLanes(d, im))};
    return hn::GetLane(hn::SumOfLanes(d, energy));
}

/// One stage of the lattice filter.
void reflect(row_major<double>& errors, int order, int count, cdouble reflection)
{
    const doubles d;
    double *fr = &errors(0, order), *fi = &errors(1, order), *br = &errors(2, 0),
           *bi = &errors(3, 0);
    const auto kr = hn::Set(d, reflection.real()), ki = hn::Set(d, reflection.imag());
    for (int i = 0; i < count; i += width) {
        const auto xr = hn::LoadU(d, fr + i), xi = hn::LoadU(d, fi + i);
        const auto yr = hn::LoadU(d, br + i), yi = hn::LoadU(d, bi + i);
        hn::StoreU(xr + kr * yr - ki * yi, d, fr + i);
        hn::StoreU(xi + kr * yi + ki * yr, d, fi + i);
        hn::StoreU(yr + kr * xr + ki * xi, d, br + i);
        hn::StoreU(yi + kr * xi - ki * xr, d, bi + i);
    }
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp {

HWY_EXPORT(correlate);
HWY_EXPORT(reflect);

ar_model burg(const Eigen::Ref<const Eigen::VectorXcd>& samples,
              const Eigen::Ref<const Eigen::VectorXd>& weights, int order, int lags)
{
    const int count = samples.size();
    require(weights.size() == count && order >= 0 && order < count && weights.sum() > 0,
            "burg needs a weight for each sample, and more samples than its order");
    row_major<double> errors = row_major<double>::Zero(5, count + padded(1));
    errors.leftCols(count) << samples.real().transpose(), samples.imag().transpose(),
        samples.real().transpose(), samples.imag().transpose(), weights.transpose();
    const double power = weights.dot(samples.cwiseAbs2()) / weights.sum(),
                 most = weights.maxCoeff();

    ar_model model{Eigen::VectorXcd::Unit(order + 1, 0), power,
                   power * Eigen::VectorXcd::Unit(std::max(lags, order + 1), 0)};
    auto& a = model.polynomial;
    auto& r = model.autocorrelation;
    const auto continued = [&](int lag, int terms) {
        return -a.segment(1, terms).cwiseProduct(r.segment(lag - terms, terms).reverse()).sum();
    };
    for (int p = 1; p <= order; ++p) {
        cdouble cross;
        const double energy = HWY_DYNAMIC_DISPATCH(correlate)(errors, p, count - p, cross);
        // A reflection that rests on a few errors, or on rounding noise, would claim a pure tone.
        const bool founded = errors.row(4).sum() >= 4 * most && model.innovation > 1e-10 * power;
        const cdouble k = founded && energy > 0 ? -2.0 * cross / energy / (1 + 1e-10) : 0;
        HWY_DYNAMIC_DISPATCH(reflect)(errors, p, count - p, k);
        a.head(p + 1) += (k * a.head(p + 1).reverse().conjugate()).eval();
        model.innovation *= 1 - std::norm(k);
        r[p] = continued(p, p);
    }
    for (int lag = order + 1; lag < r.size(); ++lag)
        r[lag] = continued(lag, order);
    return model;
}

} // namespace gr::otfspred::dsp
#endif
