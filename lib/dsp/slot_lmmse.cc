// SPDX-License-Identifier: GPL-3.0-or-later
#include "slot_lmmse.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "slot_lmmse.cc"
#include <hwy/foreach_target.h>

#include "simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE {

/// [row][band] vectors of one group of slots, in the scratch grid.
struct band_matrix {
    float *re, *im;
    int band;

    HWY_INLINE cvec get(int row, int j) const
    {
        const int at = (row * band + j) * lanes;
        return {load(re + at), load(im + at)};
    }
    HWY_INLINE void set(int row, int j, cvec value) const
    {
        const int at = (row * band + j) * lanes;
        store(value.re, re + at);
        store(value.im, im + at);
    }
};

/// The regularised normal equations, with entry (i, j) of `a` holding A[i][i + j].
HWY_INLINE void normal_equations(const std::vector<grid>& taps, const grid& y, const plane& weight,
                                 int column, const Eigen::ArrayXf& prior_variance, band_matrix h,
                                 band_matrix a, grid& matched)
{
    const int rows = matched.rows(), pitch = y.pitch(), band = a.band;
    for (int i = 0; i < rows; ++i) {
        cvec sum = czero();
        for (int l = 0; l < band; ++l) {
            const int at = (i + l) * pitch + column;
            const cvec weighted =
                scaled(load(taps[l], i * pitch + column), load(weight.data() + at));
            sum = add_conj_product(sum, weighted, load(y, at));
            h.set(0, l, weighted);
        }
        store(sum, matched, i * pitch + column);
        for (int j = 0; j < std::min(band, rows - i); ++j) {
            cvec entry = {splat(j ? 0 : 1 / prior_variance[i]), splat(0)};
            for (int l = j; l < band; ++l)
                entry = add_conj_product(entry, h.get(0, l),
                                         load(taps[l - j], (i + j) * pitch + column));
            a.set(i, j, entry);
        }
    }
}

/// A = U^H D U in place, with 1 / D on the diagonal, and x <- D^-1 U^-H x.
HWY_INLINE void factor(band_matrix a, int column, const Eigen::ArrayXf& prior_variance, grid& x)
{
    const int rows = x.rows(), pitch = x.pitch();
    for (int i = 0; i < rows; ++i) {
        const int width = std::min(a.band, rows - i);
        // A pivot is at least the prior's precision; rounding must not take it lower.
        const vec inverse = splat(1) / hn::Max(a.get(i, 0).re, splat(1 / prior_variance[i]));
        const cvec value = load(x, i * pitch + column);
        for (int j = 1; j < width; ++j) {
            const cvec u = scaled(a.get(i, j), inverse);
            for (int k = j; k < width; ++k)
                a.set(i + j, k - j, sub_conj_product(a.get(i + j, k - j), u, a.get(i, k)));
            a.set(i, j, u);
            const int below = (i + j) * pitch + column;
            store(sub_conj_product(load(x, below), u, value), x, below);
        }
        a.set(i, 0, {inverse, splat(0)});
        store(scaled(value, inverse), x, i * pitch + column);
    }
}

/// x <- U^-1 x, and Takahashi's recursion for the band of A^-1, in place of the factor.
HWY_INLINE void invert(band_matrix a, band_matrix u, int column, grid& x, plane& variance)
{
    const int rows = x.rows(), pitch = x.pitch();
    for (int i = rows - 1; i >= 0; --i) {
        const int width = std::min(a.band, rows - i);
        cvec value = load(x, i * pitch + column);
        for (int j = 1; j < width; ++j) {
            u.set(0, j, a.get(i, j));
            value = sub_product(value, u.get(0, j), load(x, (i + j) * pitch + column));
        }
        store(value, x, i * pitch + column);
        vec diagonal = a.get(i, 0).re;
        for (int j = 1; j < width; ++j) {
            cvec above = czero(), below = czero();
            for (int k = 1; k <= j; ++k)
                above = sub_product(above, u.get(0, k), a.get(i + k, j - k));
            for (int k = j + 1; k < width; ++k)
                below = sub_conj_product(below, a.get(i + j, k - j), u.get(0, k));
            const cvec entry = {above.re + below.re, above.im + below.im}, own = u.get(0, j);
            a.set(i, j, entry);
            diagonal = diagonal - hn::MulAdd(own.re, entry.re, own.im * entry.im);
        }
        a.set(i, 0, {diagonal, splat(0)});
        store(diagonal, &variance(i, column));
    }
}

void solve_slots(const std::vector<grid>& taps, const grid& y, const plane& weight,
                 const Eigen::ArrayXf& prior_variance, grid& scratch, grid& mean, plane& variance)
{
    const int band = taps.size();
    const band_matrix row{&scratch.re(0, 0), &scratch.im(0, 0), band};
    const band_matrix a{&scratch.re(1, 0), &scratch.im(1, 0), band};
    for (int column = 0; column < y.pitch(); column += lanes) {
        normal_equations(taps, y, weight, column, prior_variance, row, a, mean);
        factor(a, column, prior_variance, mean);
        invert(a, row, column, mean, variance);
    }
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp {

HWY_EXPORT(solve_slots);

slot_lmmse::slot_lmmse(int rows, int taps) : d_scratch(rows + 1, taps * padded(1)) {}

void slot_lmmse::solve(const std::vector<grid>& taps, const grid& y, const plane& weight,
                       const Eigen::ArrayXf& prior_variance, grid& mean, plane& variance)
{
    HWY_DYNAMIC_DISPATCH(solve_slots)(taps, y, weight, prior_variance, d_scratch, mean, variance);
}

} // namespace gr::otfspred::dsp
#endif
