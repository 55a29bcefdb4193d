// SPDX-License-Identifier: GPL-3.0-or-later
#include "slot_channel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "slot_channel.cc"
#include <hwy/foreach_target.h>

#include "simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE
{

// Tap l takes the sent sample at `at` to the received one at `at + shift`, l rows further.

void synthesize(const std::vector<plane>& basis, int shift, const cdouble* samples, grid& gain)
{
    gain.clear();
    const int size = gain.re.size();
    for (const plane& term : basis) {
        const cvec sample = {splat(samples->real()), splat(samples->imag())};
        const float* weight = term.data() + shift;
        float *re = gain.re.data(), *im = gain.im.data();
        for (int at = 0; at < size; at += lanes) {
            store(hn::MulAdd(load(weight + at), sample.re, load(re + at)), re + at);
            store(hn::MulAdd(load(weight + at), sample.im, load(im + at)), im + at);
        }
        ++samples;
    }
}

void add_echo(const grid& gain, const grid& sent, float sign, int shift, grid& received)
{
    for (int at = 0, size = gain.re.size(); at < size; at += lanes) {
        const cvec signed_gain = scaled(load(gain, at), splat(sign));
        store(add_product(load(received, at + shift), signed_gain, load(sent, at)), received,
              at + shift);
    }
}

/// variance += (|gain|^2, if given, + gain_variance[slot]) x power
void add_uncertainty(const grid* gain, const float* gain_variance, const plane& power, int shift,
                     plane& variance)
{
    const int pitch = power.cols(), size = power.size();
    for (int row = 0; row < size; row += pitch)
        for (int slot = 0; slot < pitch; slot += lanes) {
            const int at = row + slot;
            const vec strength =
                load(gain_variance + slot) + (gain ? norm(load(*gain, at)) : splat(0));
            float* sum = variance.data() + at + shift;
            store(hn::MulAdd(strength, load(power.data() + at), load(sum)), sum);
        }
}

/// Sums of a x b and a x c. `size` is a multiple of 16 floats, and so of `lanes`.
HWY_INLINE cfloat two_dots(const float* a, const float* b, const float* c, int size)
{
    cvec even = czero(), odd = czero();
    int at = 0;
    for (; at + 2 * lanes <= size; at += 2 * lanes) {
        even = add_product(even, load(a + at), {load(b + at), load(c + at)});
        const int next = at + lanes;
        odd = add_product(odd, load(a + next), {load(b + next), load(c + next)});
    }
    if (at < size)
        even = add_product(even, load(a + at), {load(b + at), load(c + at)});
    return {total(even.re + odd.re), total(even.im + odd.im)};
}

/// With B the basis and S the sent samples from `begin` on: B^T S^H W S B and B^T S^H W residual.
void project(const std::vector<plane>& basis, int shift, int begin, const grid& sent,
             const plane& weight, const grid& residual, grid& product, plane& energy,
             tap_evidence& evidence)
{
    const int size = sent.re.size() - begin, terms = basis.size();
    shift += begin;
    for (int at = 0; at < size; at += lanes) {
        const cvec value = load(sent, begin + at);
        const vec w = load(weight.data() + shift + at);
        store(add_conj_product(czero(), scaled(value, w), load(residual, shift + at)), product, at);
        store(w * norm(value), energy.data() + at);
    }
    const auto term = [&](int q) { return basis[q].data() + shift; };
    for (int q = 0; q < terms; ++q)
        evidence.pull[q] = two_dots(term(q), product.re.data(), product.im.data(), size);
    for (int q = 0; q < terms; ++q) {
        float* weighted = product.re.data();
        for (int at = 0; at < size; at += lanes)
            store(load(energy.data() + at) * load(term(q) + at), weighted + at);
        for (int p = 0; p <= q; p += 2) {
            const int next = std::min(p + 1, q);
            const cfloat pair = two_dots(weighted, term(p), term(next), size);
            evidence.precision(q, p) = evidence.precision(p, q) = pair.real();
            evidence.precision(q, next) = evidence.precision(next, q) = pair.imag();
        }
    }
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp
{

HWY_EXPORT(synthesize);
HWY_EXPORT(add_echo);
HWY_EXPORT(add_uncertainty);
HWY_EXPORT(project);

slot_channel::slot_channel(const frame& frame)
    : d_slots(frame.doppler_bins()),
      d_slot_basis(row_interpolator(frame, frame.delay_bins() / 2)),
      d_belief(frame.delay_taps(), tap_belief(frame.doppler_terms())),
      d_gains(frame.delay_taps(), grid(frame.pilot_row() + 1, d_slots)),
      d_gain_variance(grid(frame.delay_taps(), d_slots).re),
      d_residual(frame.delay_bins(), d_slots),
      d_product(d_gains[0]),
      d_weight(d_residual.re),
      d_energy(d_product.re)
{
    d_basis.assign(frame.doppler_terms(), d_weight);
    for (int row = 0; row < frame.delay_bins(); ++row) {
        const Eigen::MatrixXf weights = row_interpolator(frame, row).cast<float>();
        for (int q = 0; q < frame.doppler_terms(); ++q)
            d_basis[q].row(row).head(d_slots) = weights.col(q).transpose();
    }
}

void slot_channel::set(int tap, const tap_belief& belief)
{
    d_belief[tap] = belief;
    HWY_DYNAMIC_DISPATCH(synthesize)(d_basis, tap * d_residual.pitch(), belief.mean.data(),
                                     d_gains[tap]);
    d_slot_product.noalias() = d_slot_basis * belief.covariance.real();
    d_gain_variance.row(tap).head(d_slots) =
        d_slot_product.cwiseProduct(d_slot_basis).rowwise().sum().cwiseMax(0).cast<float>();
}

void slot_channel::set(const channel_belief& belief)
{
    for (size_t tap = 0; tap < belief.size(); ++tap)
        set(tap, belief[tap]);
}

void slot_channel::explain(const grid& received, const grid& sent)
{
    d_residual = received;
    for (size_t tap = 0; tap < d_gains.size(); ++tap)
        HWY_DYNAMIC_DISPATCH(add_echo)(d_gains[tap], sent, -1, tap * sent.pitch(), d_residual);
}

void slot_channel::update(int tap, const tap_belief& belief, const grid& sent)
{
    HWY_DYNAMIC_DISPATCH(add_echo)(d_gains[tap], sent, 1, tap * sent.pitch(), d_residual);
    set(tap, belief);
    HWY_DYNAMIC_DISPATCH(add_echo)(d_gains[tap], sent, -1, tap * sent.pitch(), d_residual);
}

const plane& slot_channel::weigh_for_detection(const slot_belief& sent, float noise)
{
    d_energy = (sent.mean.re.square() + sent.mean.im.square()).colwise() + sent.variance;
    return weigh(false, noise);
}

const plane& slot_channel::weigh_for_estimation(const slot_belief& sent, float noise)
{
    d_energy.colwise() = sent.variance;
    return weigh(true, noise);
}

const plane& slot_channel::weigh(bool with_gains, float noise)
{
    d_weight = noise;
    for (size_t tap = 0; tap < d_gains.size(); ++tap)
        HWY_DYNAMIC_DISPATCH(add_uncertainty)(with_gains ? &d_gains[tap] : nullptr,
                                              &d_gain_variance(tap, 0), d_energy,
                                              tap * d_energy.cols(), d_weight);
    return d_weight = d_weight.inverse();
}

void slot_channel::measure(int tap, const grid& sent, int first_row, tap_evidence& evidence)
{
    HWY_DYNAMIC_DISPATCH(project)(d_basis, tap * sent.pitch(), first_row * sent.pitch(), sent,
                                  d_weight, d_residual, d_product, d_energy, evidence);
    evidence.pull.noalias() += evidence.precision * d_belief[tap].mean;
}

double slot_channel::misfit() const
{
    return (d_weight * (d_residual.re.square() + d_residual.im.square())).sum();
}

} // namespace gr::otfspred::dsp
#endif
