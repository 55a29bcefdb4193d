// SPDX-License-Identifier: GPL-3.0-or-later
#include "filter_bank.h"
#include "require.h"

#include <algorithm>

namespace gr::otfspred::dsp {

namespace {

/// Mean and peak whitened power of frames that a spectrum still explains.
constexpr double mean_misfit = 2.5, peak_misfit = 25;
/// A glitch is no white noise: the level that just explains it would still let much through.
constexpr double peak_after_glitch = 10;

} // namespace

filter_bank::filter_bank(int taps, int terms)
    : d_terms(terms),
      d_streams(taps, {wiener_filter(terms), Eigen::VectorXcd::Zero(taps)}),
      d_samples(terms),
      d_covariance(terms * terms)
{
}

void filter_bank::gather(const stream& stream, const cdouble* samples, const cdouble* covariance)
{
    d_samples.setZero();
    d_covariance.setZero();
    const int square = d_terms * d_terms;
    for (int tap = 0; tap < taps(); ++tap)
        if (const cdouble weight = stream.mix[tap]; weight != 0.0) {
            d_samples += weight * Eigen::RowVectorXcd::Map(samples + tap * d_terms, d_terms);
            if (covariance[tap * square] != 0.0)
                d_covariance +=
                    std::norm(weight) * Eigen::RowVectorXcd::Map(covariance + tap * square, square);
        }
}

void filter_bank::restart(int index, const Eigen::Ref<const Eigen::VectorXcd>& mix,
                          const stream_model& model, const frame_span& frames)
{
    require(mix.size() == taps(), "a stream's mix needs a weight for each of ", taps(), " taps");
    stream& stream = d_streams.at(index);
    stream.mix = mix;
    stream.caution = model.caution;
    stream.noise = model.noise;
    stream.next = frames.count;
    stream.filter.kernel().assign(model.correlation, model.rates, frames.count * d_terms);

    // A filter would amplify without bound what its spectrum rules out, such as a glitch. So it
    // assumes as much more noise as it takes to explain the frames.
    const int size = taps() * d_terms;
    const double first = std::max(model.noise, 1e-300);
    for (double noise = first;;) {
        stream.filter.restart(noise);
        double least_stated = HUGE_VAL, strongest = 0;
        for (int frame = 0; frame < frames.count; ++frame)
            if (frames.known[frame]) {
                gather(stream, frames.samples + frame * size,
                       frames.covariance + frame * size * d_terms);
                stream.filter.observe(frame, d_samples.data(), d_covariance.data());
                least_stated = std::min(least_stated, d_covariance[0].real());
                strongest = std::max(strongest, d_samples.squaredNorm() / d_terms);
            }
        const auto [mean, peak] = stream.filter.misfit();
        const double excess =
            std::max(mean / mean_misfit, peak / (noise > first ? peak_after_glitch : peak_misfit));
        if (!(excess > 1) || noise > strongest)
            return;
        noise = (noise + std::max(least_stated, 0.0)) * std::clamp(excess, 3.0, 100.0);
    }
}

innovation filter_bank::observe(const cdouble* samples, const cdouble* covariance)
{
    innovation sum;
    d_stirring = 0;
    for (stream& stream : d_streams) {
        gather(stream, samples, covariance);
        if (stream.next) {
            const innovation one =
                stream.filter.observe(stream.next++, d_samples.data(), d_covariance.data());
            sum = {sum.observed + one.observed, sum.predicted + one.predicted,
                   sum.cross + one.cross, sum.count + one.count};
        } else {
            const auto stated = row_major<cdouble>::Map(d_covariance.data(), d_terms, d_terms);
            const double due = (stated + stream.filter.predict(0).covariance).trace().real();
            d_stirring =
                std::max(d_stirring, d_samples.squaredNorm() / (due + d_terms * stream.noise));
        }
    }
    return sum;
}

void filter_bank::skip()
{
    for (stream& stream : d_streams)
        stream.next += stream.next > 0;
}

void filter_bank::predict(int ahead, cdouble* mean, cdouble* covariance)
{
    const int square = d_terms * d_terms;
    auto means = row_major<cdouble>::Map(mean, taps(), d_terms).setZero();
    auto covariances = row_major<cdouble>::Map(covariance, taps(), square).setZero();
    for (stream& stream : d_streams) {
        const tap_belief& belief = stream.filter.predict(stream.next ? stream.next + ahead - 1 : 0);
        row_major<cdouble>::Map(d_covariance.data(), d_terms, d_terms) = belief.covariance;
        for (int tap = 0; tap < taps(); ++tap)
            if (const cdouble weight = stream.mix[tap]; weight != 0.0) {
                means.row(tap) += std::conj(weight) * belief.mean.transpose();
                covariances.row(tap) += stream.caution * std::norm(weight) * d_covariance;
            }
    }
}

double filter_bank::error_power(int index)
{
    stream& stream = d_streams.at(index);
    return stream.caution * stream.filter.predict(stream.next).covariance.trace().real() / d_terms;
}

} // namespace gr::otfspred::dsp
