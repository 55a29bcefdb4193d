// SPDX-License-Identifier: GPL-3.0-or-later
#include "qam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "qam.cc"
#include <hwy/foreach_target.h>

#include "simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE {

constexpr int max_levels = 8;

/// Each level's negative log-likelihood on one axis.
HWY_INLINE void costs(vec seen, vec precision, const std::vector<float>& levels, vec* cost)
{
    for (size_t i = 0; i < levels.size(); ++i) {
        const vec distance = seen - splat(levels[i]);
        cost[i] = distance * distance * precision;
    }
}

/// exp(least - cost), kept out of the slow denormal range.
HWY_INLINE vec odds(vec cost, vec least)
{
    return hn::Exp(floats(), hn::Max(least - cost, splat(-30)));
}

HWY_INLINE vec denoise_axis(vec seen, vec precision, const std::vector<float>& levels,
                            vec& variance)
{
    const int count = levels.size();
    vec weight[max_levels], least = splat(3e38f), sum = splat(0), mean = sum, spread = sum;
    costs(seen, precision, levels, weight);
    for (int i = 0; i < count; ++i)
        least = hn::Min(least, weight[i]);
    for (int i = 0; i < count; ++i) {
        weight[i] = odds(weight[i], least);
        sum = sum + weight[i];
        mean = hn::MulAdd(weight[i], splat(levels[i]), mean);
    }
    mean = mean / sum;
    for (int i = 0; i < count; ++i) {
        const vec distance = splat(levels[i]) - mean;
        spread = hn::MulAdd(weight[i], distance * distance, spread);
    }
    variance = variance + spread / sum;
    return mean;
}

void denoise_rows(const std::vector<float>& levels, const grid& seen, const float* noise,
                  grid& mean, float* variance)
{
    for (int at = 0; at < seen.re.size(); at += lanes) {
        const vec precision = splat(1 / noise[at / seen.pitch()]);
        const cvec value = load(seen, at);
        vec spread = splat(0);
        const vec re = denoise_axis(value.re, precision, levels, spread);
        const vec im = denoise_axis(value.im, precision, levels, spread);
        store({re, im}, mean, at);
        store(spread, variance + at);
    }
}

HWY_INLINE vec bit_llr(const vec* cost, int count, int mask)
{
    vec least[2] = {splat(3e38f), splat(3e38f)}, sum[2] = {splat(0), splat(0)};
    for (int i = 0; i < count; ++i)
        least[bool(i & mask)] = hn::Min(least[bool(i & mask)], cost[i]);
    for (int i = 0; i < count; ++i)
        sum[bool(i & mask)] = sum[bool(i & mask)] + odds(cost[i], least[bool(i & mask)]);
    return least[0] - least[1] + hn::Log(floats(), sum[1] / sum[0]);
}

void demap_rows(const std::vector<float>& levels, int axis_bits, const grid& seen,
                const float* noise, int columns, float* llr)
{
    vec cost[max_levels];
    float values[lanes];
    for (int row = 0; row < seen.rows(); ++row)
        for (int column = 0; column < columns; column += lanes) {
            const cvec value = load(seen, row * seen.pitch() + column);
            float* first = llr + (row * columns + column) * 2 * axis_bits;
            for (int axis = 0; axis < 2; ++axis) {
                costs(axis ? value.im : value.re, splat(1 / noise[row]), levels, cost);
                for (int bit = 0; bit < axis_bits; ++bit) {
                    store(bit_llr(cost, levels.size(), 1 << (axis_bits - 1 - bit)), values);
                    for (int lane = 0; lane < std::min(lanes, columns - column); ++lane)
                        first[2 * (lane * axis_bits + bit) + axis] = values[lane];
                }
            }
        }
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp {

HWY_EXPORT(denoise_rows);
HWY_EXPORT(demap_rows);

qam::qam(int bits_per_symbol) : d_axis_bits(bits_per_symbol / 2), d_levels(1 << d_axis_bits)
{
    const int count = d_levels.size();
    for (int label = 0; label < count; ++label) {
        int level = 0;
        for (int bit = 0; bit < d_axis_bits; ++bit)
            level = (label >> bit & 1 ? -1 : 1) * ((1 << bit) - level);
        d_levels[label] = level / std::sqrt(2 * (count * count - 1) / 3.0);
    }
}

cfloat qam::map(const uint8_t* bits) const
{
    int label[2] = {0, 0};
    for (int bit = 0; bit < 2 * d_axis_bits; ++bit)
        label[bit % 2] = 2 * label[bit % 2] + (bits[bit] & 1);
    return {d_levels[label[0]], d_levels[label[1]]};
}

void qam::denoise(const grid& seen, const Eigen::ArrayXf& noise, grid& mean, plane& variance) const
{
    HWY_DYNAMIC_DISPATCH(denoise_rows)(d_levels, seen, noise.data(), mean, variance.data());
}

void qam::demap(const grid& seen, const Eigen::ArrayXf& noise, int columns, float* llr) const
{
    HWY_DYNAMIC_DISPATCH(demap_rows)(d_levels, d_axis_bits, seen, noise.data(), columns, llr);
}

} // namespace gr::otfspred::dsp
#endif
