// SPDX-License-Identifier: GPL-3.0-or-later
#include "wiener_filter.h"
#include "require.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wiener_filter.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using doubles = hn::CappedTag<double, 4>;
constexpr int width = hn::MaxLanes(doubles());

/// out -= sum over j < count of weight(j) rows[j], on rows of [re, im][pitch].
template <typename Weight>
HWY_INLINE void subtract_rows(const double* rows, int count, int pitch, Weight weight, double* out)
{
    const doubles d;
    // Two vectors a turn, with the four real products apart: eight independent chains.
    for (int q = 0; q < pitch; q += 2 * width) {
        hn::Vec<doubles> sum[2][4];
        for (auto& half : sum)
            for (auto& product : half)
                product = hn::Zero(d);
        const double* row = rows + q;
        for (int j = 0; j < count; ++j, row += 2 * pitch) {
            const cdouble w = weight(j);
            const auto wr = hn::Set(d, w.real()), wi = hn::Set(d, w.imag());
            for (int h = 0; h < 2; ++h) {
                const auto re = hn::LoadU(d, row + h * width);
                const auto im = hn::LoadU(d, row + h * width + pitch);
                sum[h][0] = hn::MulAdd(wr, re, sum[h][0]);
                sum[h][1] = hn::MulAdd(wi, im, sum[h][1]);
                sum[h][2] = hn::MulAdd(wr, im, sum[h][2]);
                sum[h][3] = hn::MulAdd(wi, re, sum[h][3]);
            }
        }
        for (int h = 0; h < 2; ++h) {
            double* to = out + q + h * width;
            hn::StoreU(hn::LoadU(d, to) - sum[h][0] + sum[h][1], d, to);
            hn::StoreU(hn::LoadU(d, to + pitch) - sum[h][2] - sum[h][3], d, to + pitch);
        }
    }
}

/// gain <- factor^-1 gain. Then row q of `sums` loses gain(:, q)^H gain, and row Q loses
/// whitened^H gain.
void whiten(const cdouble* factor, const cdouble* whitened, int count, int terms, int pitch,
            double* gain, double* sums)
{
    for (int i = 0; i < count; factor += ++i) {
        double* row = gain + 2 * pitch * i;
        subtract_rows(gain, i, pitch, [&](int j) { return factor[j]; }, row);
        const double scale = 1 / factor[i].real();
        for (int q = 0; q < 2 * pitch; ++q)
            row[q] *= scale;
    }
    for (int q = 0; q < terms; ++q, sums += 2 * pitch) {
        const double* column = gain + q;
        const auto entry = [&](int j) {
            return cdouble(column[2 * pitch * j], -column[2 * pitch * j + pitch]);
        };
        subtract_rows(gain, count, pitch, entry, sums);
    }
    subtract_rows(gain, count, pitch, [&](int j) { return std::conj(whitened[j]); }, sums);
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp {

HWY_EXPORT(whiten);

wiener_filter::wiener_filter(int terms)
    : d_terms(terms),
      d_pitch((terms + 7) / 8 * 8),
      d_frame_times(terms),
      d_prediction(terms),
      d_error(terms),
      d_pair(terms, 2)
{
    require(terms >= 1 && d_pitch <= chirp_kernel::widest, "doppler_terms must be 1 to ",
            chirp_kernel::widest);
}

void wiener_filter::restart(double noise)
{
    d_noise = noise;
    d_times.clear();
    d_factor.clear();
    d_whitened.clear();
    d_predicted_frame = -1;
}

const tap_belief& wiener_filter::predict(int frame)
{
    if (frame == d_predicted_frame)
        return d_prediction;
    const int first = frame * d_terms, count = d_times.size();
    require(first > (count ? d_times.back() : -1) && first + d_terms <= d_kernel.size(), "frame ",
            frame, " must follow the last observed one, within the kernel");

    d_gain.resize(size_t(2) * d_pitch * count);
    d_kernel.columns(d_times.data(), count, first, d_pitch, d_gain.data());
    d_sums.assign(2 * d_pitch * (d_terms + 1), 0);
    std::iota(d_frame_times.begin(), d_frame_times.end(), first);
    d_kernel.columns(d_frame_times.data(), d_terms, first, d_pitch, d_sums.data());
    HWY_DYNAMIC_DISPATCH(whiten)(d_factor.data(), d_whitened.data(), count, d_terms, d_pitch,
                                 d_gain.data(), d_sums.data());

    const auto sum = [&](int row, int q) {
        return cdouble(d_sums[2 * d_pitch * row + q], d_sums[2 * d_pitch * row + d_pitch + q]);
    };
    for (int q = 0; q < d_terms; ++q) {
        d_prediction.mean[q] = -std::conj(sum(d_terms, q));
        for (int row = 0; row < d_terms; ++row)
            d_prediction.covariance(row, q) = sum(row, q);
    }
    d_predicted_frame = frame;
    return d_prediction;
}

std::pair<double, double> wiener_filter::misfit() const
{
    // The first samples only set the gains of lines, whatever power the spectrum gave them.
    const int count = d_whitened.size(), judged = count - std::min(count / 2, 8);
    if (judged == 0)
        return {0, 0};
    const auto power = Eigen::ArrayXcd::Map(d_whitened.data(), count).tail(judged).abs2();
    return {power.mean(), power.maxCoeff()};
}

innovation wiener_filter::observe(int frame, const cdouble* samples, const cdouble* covariance)
{
    const tap_belief& expected = predict(frame);
    d_error.compute(expected.covariance + row_major<cdouble>::Map(covariance, d_terms, d_terms) +
                    d_noise * Eigen::MatrixXcd::Identity(d_terms, d_terms));
    // A covariance that is not positive definite says nothing usable: the frame is a gap.
    if (d_error.info() != Eigen::Success)
        return {};
    d_pair << Eigen::VectorXcd::Map(samples, d_terms), expected.mean;
    for (auto column : d_pair.colwise())
        d_error.matrixL().solveInPlace(column);

    const int count = d_times.size();
    size_t at = d_factor.size();
    d_factor.resize(at + size_t(d_terms) * count + d_terms * (d_terms + 1) / 2);
    for (int q = 0; q < d_terms; ++q) {
        for (int i = 0; i < count; ++i)
            d_factor[at++] = {d_gain[2 * d_pitch * i + q], -d_gain[2 * d_pitch * i + d_pitch + q]};
        for (int i = 0; i <= q; ++i)
            d_factor[at++] = d_error.matrixLLT()(q, i);
        d_whitened.push_back(d_pair(q, 0) - d_pair(q, 1));
        d_times.push_back(frame * d_terms + q);
    }
    d_predicted_frame = -1;
    return {d_pair.col(0).squaredNorm(), d_pair.col(1).squaredNorm(),
            d_pair.col(1).dot(d_pair.col(0)), d_terms};
}

} // namespace gr::otfspred::dsp
#endif
