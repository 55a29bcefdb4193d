// SPDX-License-Identifier: GPL-3.0-or-later
#include "slot_channel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "slot_channel.cc"
#include <hwy/foreach_target.h>

#include "simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::otfspred::dsp::HWY_NAMESPACE {

// Tap l takes the sent sample at `at` to the received one at `at + shift`, l rows further.

/// `step` samples at a time: two vectors where the padding allows, for independent sums.
constexpr int group = lanes < padded(1) ? 2 : 1, step = group * lanes;

/// Sets the gain from its Q samples. Given `sent`, it mends `residual` for the change.
void synthesize(const plane& basis, int shift, const cfloat* samples, grid& gain, const grid* sent,
                grid& residual)
{
    const int terms = basis.rows(), size = gain.re.size();
    for (int first = 0; first < size; first += step) {
        cvec sum[group];
        for (cvec& part : sum)
            part = czero();
        for (int q = 0; q < terms; ++q) {
            const cvec sample = {splat(samples[q].real()), splat(samples[q].imag())};
            for (int g = 0; g < group; ++g)
                sum[g] = add_product(sum[g], load(&basis(q, shift + first + g * lanes)), sample);
        }
        for (int g = 0, at = first; g < group; ++g, at += lanes) {
            if (sent) {
                const cvec old = load(gain, at), change = {sum[g].re - old.re, sum[g].im - old.im};
                store(sub_product(load(residual, at + shift), change, load(*sent, at)), residual,
                      at + shift);
            }
            store(sum[g], gain, at);
        }
    }
}

void subtract_echo(const grid& gain, const grid& sent, int shift, grid& received)
{
    const float *gain_re = gain.re.data(), *gain_im = gain.im.data();
    const float *sent_re = sent.re.data(), *sent_im = sent.im.data();
    float *re = received.re.data() + shift, *im = received.im.data() + shift;
    for (int at = 0, size = gain.re.size(); at < size; at += lanes) {
        const cvec rest =
            sub_product({load(re + at), load(im + at)}, {load(gain_re + at), load(gain_im + at)},
                        {load(sent_re + at), load(sent_im + at)});
        store(rest.re, re + at);
        store(rest.im, im + at);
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

/// With B the basis and S the sent samples from `first_row` on: pull = B^T S^H W residual.
/// `energy` gets each slot's sum of W |S|^2, over the data rows and then in the pilot's.
void project(const plane& basis, int shift, int first_row, const grid& sent, const plane& weight,
             const grid& residual, grid& product, float* energy, cdouble* pull)
{
    const int pitch = sent.pitch(), begin = first_row * pitch, end = sent.re.size();
    for (int slot = 0; slot < pitch; slot += lanes) {
        vec sum = splat(0), last = sum;
        for (int at = begin + slot; at < end; at += pitch) {
            const cvec value = load(sent, at);
            const vec w = load(weight.data() + shift + at);
            store(add_conj_product(czero(), scaled(value, w), load(residual, shift + at)), product,
                  at);
            sum = sum + last;
            last = w * norm(value);
        }
        store(sum, energy + slot);
        store(last, energy + pitch + slot);
    }
    for (int q = 0; q < basis.rows(); ++q) {
        cvec sum[group];
        for (cvec& part : sum)
            part = czero();
        const float* term = &basis(q, shift);
        for (int first = begin; first < end; first += step)
            for (int g = 0, at = first; g < group; ++g, at += lanes)
                sum[g] = add_product(sum[g], load(term + at), load(product, at));
        pull[q] = 0;
        for (const cvec& part : sum)
            pull[q] += cdouble(total(part.re), total(part.im));
    }
}

} // namespace gr::otfspred::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::otfspred::dsp {

HWY_EXPORT(synthesize);
HWY_EXPORT(subtract_echo);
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
    const int terms = frame.doppler_terms(), pitch = d_residual.pitch();
    d_basis = plane::Zero(terms, d_weight.size());
    for (int row = 0; row < frame.delay_bins(); ++row)
        d_basis.middleCols(row * pitch, d_slots) =
            row_interpolator(frame, row).transpose().cast<float>();

    for (int tap = 0; tap < frame.delay_taps(); ++tap) {
        Eigen::MatrixXd& grams =
            d_grams.emplace_back(Eigen::MatrixXd::Zero(terms * terms, 2 * pitch));
        for (int slot = 0; slot < d_slots; ++slot) {
            const auto mean_gram = [&](int first, int rows) {
                const Eigen::MatrixXd part =
                    d_basis(Eigen::seqN(0, terms),
                            Eigen::seqN((tap + first) * pitch + slot, rows, pitch))
                        .cast<double>();
                return Eigen::MatrixXd(part * part.transpose() / rows);
            };
            grams.col(slot) = mean_gram(0, frame.data_rows()).reshaped();
            grams.col(pitch + slot) = mean_gram(frame.pilot_row(), 1).reshaped();
        }
    }
}

void slot_channel::set(int tap, const tap_belief& belief, const grid* sent)
{
    d_belief[tap] = belief;
    d_samples = belief.mean.cast<cfloat>();
    HWY_DYNAMIC_DISPATCH(synthesize)(d_basis, tap * d_residual.pitch(), d_samples.data(),
                                     d_gains[tap], sent, d_residual);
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
        HWY_DYNAMIC_DISPATCH(subtract_echo)(d_gains[tap], sent, tap * sent.pitch(), d_residual);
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
    d_slot_energy.resize(2 * sent.pitch());
    HWY_DYNAMIC_DISPATCH(project)(d_basis, tap * sent.pitch(), first_row, sent, d_weight,
                                  d_residual, d_product, d_slot_energy.data(),
                                  evidence.pull.data());
    // The precision takes the data's energy as even within a slot. That leaves the fit's fixed
    // point exact, since the pull is built on the same matrix.
    d_slot_weight = d_slot_energy.cast<double>();
    Eigen::VectorXd::Map(evidence.precision.data(), evidence.precision.size()).noalias() =
        d_grams[tap] * d_slot_weight;
    evidence.pull.noalias() += evidence.precision * d_belief[tap].mean;
}

double slot_channel::misfit() const
{
    return (d_weight * (d_residual.re.square() + d_residual.im.square())).sum();
}

} // namespace gr::otfspred::dsp
#endif
