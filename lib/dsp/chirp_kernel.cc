// SPDX-License-Identifier: GPL-3.0-or-later
#include "chirp_kernel.h"
#include "require.h"

#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "chirp_kernel.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using doubles = hn::CappedTag<double, 8>;
constexpr int width = hn::MaxLanes(doubles());

struct pair {
    hn::Vec<doubles> re, im;
};

HWY_INLINE pair fetch(const double* re, int stride)
{
    return {hn::LoadU(doubles(), re), hn::LoadU(doubles(), re + stride)};
}

/// sum + a chirp[t] conj(chirp[s]), for a vector of times from t
HWY_INLINE pair add_turned(pair sum, pair a, const double* chirp, int stride, int t, int s)
{
    const pair b = fetch(chirp + t, stride);
    const auto re = hn::NegMulAdd(a.im, b.im, a.re * b.re),
               im = hn::MulAdd(a.im, b.re, a.re * b.im);
    const auto cr = hn::Set(doubles(), chirp[s]), ci = hn::Set(doubles(), chirp[s + stride]);
    return {hn::MulAdd(im, ci, hn::MulAdd(re, cr, sum.re)),
            hn::NegMulAdd(re, ci, hn::MulAdd(im, cr, sum.im))};
}

void sum_parts(const row_major<double>& parts, const int* times, int count, int first, int pitch,
               double* out)
{
    const doubles d;
    const int stride = parts.cols(), rows = parts.rows();
    for (int i = 0; i < count; ++i, out += 2 * pitch)
        for (int q = 0; q < pitch; q += width) {
            pair sum = {hn::Zero(d), hn::Zero(d)};
            const double* part = parts.data() + chirp_kernel::widest;
            for (int row = 0; row < rows; row += 4, part += 4 * stride)
                sum = add_turned(sum, fetch(part + first + q - times[i], stride), part + 2 * stride,
                                 stride, first + q, times[i]);
            hn::StoreU(sum.re, d, out + q);
            hn::StoreU(hn::Neg(sum.im), d, out + pitch + q);
        }
}

/// sums[part][lag] += row[lag] chirp[s + lag] conj(chirp[s]), on rows of [re, im][stride].
void add_diagonals(const row_major<double>& parts, const double* row, int s, int lags, double* sums)
{
    const doubles d;
    const int stride = parts.cols();
    for (int part = 0; part < parts.rows(); part += 4, sums += 2 * stride) {
        const double* chirp = &parts(part + 2, chirp_kernel::widest);
        for (int lag = 0; lag < lags; lag += width) {
            const pair sum = add_turned(fetch(sums + lag, stride), fetch(row + lag, stride), chirp,
                                        stride, s + lag, s);
            hn::StoreU(sum.re, d, sums + lag);
            hn::StoreU(sum.im, d, sums + stride + lag);
        }
    }
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp {

HWY_EXPORT(sum_parts);
HWY_EXPORT(add_diagonals);

void chirp_kernel::assign(const Eigen::Ref<const row_major<cdouble>>& correlation,
                          const Eigen::Ref<const Eigen::VectorXd>& rates, int now)
{
    require(correlation.rows() == rates.size(), "each part of a spectrum needs its rate of drift");
    d_size = correlation.cols();
    d_parts.setZero(4 * rates.size(), d_size + 2 * widest);
    const int mirrored = std::min(d_size, widest);
    for (int m = 0; m < rates.size(); ++m) {
        auto part = d_parts.middleRows(4 * m, 4);
        part.row(0).segment(widest, d_size) = correlation.row(m).real();
        part.row(1).segment(widest, d_size) = correlation.row(m).imag();
        for (int lag = 1; lag < mirrored; ++lag) {
            part(0, widest - lag) = part(0, widest + lag);
            part(1, widest - lag) = -part(1, widest + lag);
        }
        const double turn = two_pi * rates[m];
        const cdouble bend = std::polar(1.0, turn);
        cdouble chirp = 1, step = std::polar(1.0, turn * (0.5 - now));
        for (int t = 0; t < d_size; ++t, chirp *= step, step *= bend) {
            part(2, widest + t) = chirp.real();
            part(3, widest + t) = chirp.imag();
        }
    }
}

void chirp_kernel::columns(const int* times, int count, int first, int pitch, double* out) const
{
    HWY_DYNAMIC_DISPATCH(sum_parts)(d_parts, times, count, first, pitch, out);
}

row_major<cdouble> chirp_kernel::dense() const
{
    constexpr int pitch = 8;
    row_major<cdouble> result = row_major<cdouble>::Zero(d_size, d_size);
    std::vector<int> times(d_size);
    std::iota(times.begin(), times.end(), 0);
    row_major<double> block(d_size, 2 * pitch);
    for (int first = 0; first < d_size; first += pitch) {
        const int count = std::min(pitch, d_size - first), rows = first + count;
        columns(times.data(), rows, first, pitch, block.data());
        result.block(0, first, rows, count).real() = block.block(0, 0, rows, count);
        result.block(0, first, rows, count).imag() = block.block(0, pitch, rows, count);
    }
    return result;
}

row_major<cdouble> chirp_kernel::gradient(const Eigen::Ref<const row_major<cdouble>>& weights) const
{
    require(weights.rows() == d_size && weights.cols() == d_size, "expected ", d_size, " squared");
    const int parts = d_parts.rows() / 4, stride = d_parts.cols();
    row_major<double> sums = row_major<double>::Zero(2 * parts, stride);
    row_major<double> row = row_major<double>::Zero(2, stride);
    for (int s = 0; s < d_size; ++s) {
        const int lags = d_size - s;
        row.row(0).head(lags) = weights.row(s).tail(lags).real();
        row.row(1).head(lags) = weights.row(s).tail(lags).imag();
        row.col(lags).setZero();
        HWY_DYNAMIC_DISPATCH(add_diagonals)(d_parts, row.data(), s, lags, sums.data());
    }
    // Every lag but 0 also stands, conjugated, below the diagonal.
    row_major<cdouble> result(parts, d_size);
    for (int m = 0; m < parts; ++m) {
        result.row(m).real() = 2 * sums.row(2 * m).head(d_size);
        result.row(m).imag() = -2 * sums.row(2 * m + 1).head(d_size);
    }
    result.col(0) /= 2;
    return result;
}

} // namespace gr::otfspred::dsp
#endif
