// SPDX-License-Identifier: GPL-3.0-or-later
#include "receiver.h"
#include "require.h"

#include <map>
#include <math.h>

namespace gr::otfspred {

receiver_kind parse_receiver_kind(const std::string& name)
{
    static const std::map<std::string, receiver_kind> kinds{
        {"pilot-only", receiver_kind::pilot_only},
        {"data-aided", receiver_kind::data_aided},
        {"predicted", receiver_kind::predicted},
        {"perfect", receiver_kind::perfect}};
    dsp::require(kinds.count(name),
                 "receiver must be pilot-only, data-aided, predicted or perfect, not '", name, "'");
    return kinds.at(name);
}

namespace dsp {

namespace {

constexpr int max_rounds = 100;
/// The symbols' mean variance below which another round changes no decision.
constexpr float settled = 1e-5f;
/// Share of plain fading added to a prediction's covariance, against its overconfidence.
constexpr double safety = 1e-3;
/// Nats by which the pilot must speak against a prediction before it is dropped.
constexpr double refutation = 8;

void scale(channel_belief& belief, double gain)
{
    for (tap_belief& tap : belief) {
        tap.mean *= gain;
        tap.covariance *= gain * gain;
    }
}

} // namespace

receiver::receiver(const frame& frame, receiver_kind kind, int rounds)
    : d_frame(frame),
      d_kind(kind),
      d_rounds(rounds),
      d_codec(frame.doppler_terms()),
      d_statistics(frame),
      d_fit(frame),
      d_detector(frame),
      d_received(frame.delay_bins(), frame.doppler_bins()),
      d_prediction(d_fit.channel().belief()),
      d_estimate(d_prediction),
      d_last(d_prediction)
{
    require(rounds >= 1 && rounds <= max_rounds, "rounds must be 1 to ", max_rounds, ", not ",
            rounds);
}

void receiver::reset()
{
    d_statistics.reset();
    d_prediction_error = 1;
    note_gap();
}

void receiver::note_gap()
{
    d_statistics.add_gap();
    d_last_index.reset();
}

bool receiver::refines() const
{
    return d_kind == receiver_kind::data_aided || d_kind == receiver_kind::predicted;
}

void receiver::estimate(const cfloat* samples, uint64_t index, const cfloat* prior,
                        const cfloat* prior_covariance)
{
    const auto body = Eigen::ArrayXcf::Map(samples + d_frame.sync_samples(), d_frame.grid_size());
    const double power = body.cast<cdouble>().abs2().mean();
    d_refined = d_bare_prediction = false;
    d_usable = std::isfinite(power) && power > 0;
    if (!d_usable)
        return;
    d_index = index;
    d_scale = std::sqrt(power);
    to_slots(d_frame, samples, 1 / d_scale, d_received);
    d_statistics.start_frame(d_received, power, index);
    d_noise = d_statistics.noise();
    d_detector.start(index);

    if (d_kind == receiver_kind::perfect) {
        d_usable = prior && d_codec.read(prior, nullptr, 1 / d_scale, d_prediction);
        d_fit.channel().set(d_prediction);
    } else if (prior && take_prediction(prior, prior_covariance)) {
        fit_pilot(true);
    } else if (!d_frame.has_pilot(index) && d_last_index) {
        age_last_estimate();
        fit_pilot(true);
    } else {
        fit_pilot(false);
    }
}

void receiver::fit_pilot(bool has_prediction)
{
    const channel_belief& fading = d_statistics.fading();
    d_fit.channel().set(fading);
    d_fit.set_prior(fading);
    d_fit.measure_pilot(d_received, d_detector.sent(), d_noise);
    if (has_prediction) {
        const double without = d_fit.score();
        if (!d_fit.set_prior(d_prediction) || !(d_fit.score() > without - refutation))
            d_fit.set_prior(fading);
    }
    d_fit.join();
    // The first estimate tells in which slots the data leaks into the pilot's rows.
    if (d_frame.has_pilot(d_index) && d_frame.data_rows() == d_frame.pilot_row()) {
        d_fit.measure_pilot(d_received, d_detector.sent(), d_noise);
        d_fit.join();
    }
}

bool receiver::take_prediction(const cfloat* prior, const cfloat* covariance)
{
    if (!d_codec.read(prior, covariance, 1 / d_scale, d_prediction))
        return false;
    d_bare_prediction = !covariance;
    if (covariance)
        follow_gain();
    const double share = safety + (covariance ? 0 : d_prediction_error);
    for (size_t tap = 0; tap < d_prediction.size(); ++tap)
        d_prediction[tap].covariance += share * d_statistics.fading()[tap].covariance;
    return true;
}

void receiver::follow_gain()
{
    // A frame's power that lies five deviations from the predicted one means a step in gain.
    double power = 0, variance = 0;
    for (const tap_belief& tap : d_prediction) {
        power += tap.mean.squaredNorm() + tap.covariance.trace().real();
        variance += 2 * tap.mean.dot(tap.covariance.lazyProduct(tap.mean)).real() +
                    tap.covariance.squaredNorm();
    }
    const double spread = variance / (power * power) + 2.0 / d_frame.symbols();
    const double ratio = std::max(1 - d_noise, 0.01) * d_frame.doppler_terms() / power;
    if (!(std::pow(std::log(ratio), 2) > 25 * spread))
        return;
    scale(d_prediction, std::sqrt(ratio));
    for (tap_belief& tap : d_prediction)
        tap.covariance += spread * tap.mean * tap.mean.adjoint();
}

void receiver::age_last_estimate()
{
    const double cycles =
        d_statistics.max_doppler() * d_frame.period() * double(d_index - *d_last_index);
    d_prediction = d_last;
    scale(d_prediction, 1 / d_scale);
    for (size_t tap = 0; tap < d_prediction.size(); ++tap)
        d_prediction[tap].covariance +=
            2 * (1 - j0(two_pi * cycles)) * d_statistics.fading()[tap].covariance;
}

void receiver::detect(float* llr, cfloat* symbols)
{
    for (int round = 0; d_usable && round < d_rounds && d_detector.doubt() > settled; ++round) {
        d_detector.pass(d_received, d_fit.channel(), d_noise);
        if ((d_refined = refines()))
            d_misfit = d_fit.refine(d_received, d_detector.sent(), d_noise);
    }
    // A prior can be finite and still too large for single precision.
    d_usable = d_usable && std::isfinite(d_detector.doubt());
    if (d_usable) {
        d_detector.write(llr, symbols);
    } else {
        std::fill_n(llr, d_frame.bits(), 0);
        std::fill_n(symbols, symbols ? d_frame.symbols() : 0, 0);
    }
}

void receiver::finish(cfloat* csi, cfloat* covariance)
{
    const bool measured = d_refined || d_frame.has_pilot(d_index);
    if (!d_usable || !measured || d_kind == receiver_kind::perfect) {
        d_statistics.add_gap();
        std::fill_n(csi, d_frame.csi_length(), 0);
        std::fill_n(covariance, covariance ? d_frame.covariance_length() : 0, 0);
        return;
    }
    d_last = d_fit.channel().belief();
    scale(d_last, d_scale);
    d_last_index = d_index;

    for (size_t tap = 0; tap < d_estimate.size(); ++tap) {
        // A light pilot alone leaves weak taps far under the interference. A loose prior keeps
        // them from swamping the item, and hardly biases the strong ones.
        const double power = d_statistics.fading()[tap].covariance(0, 0).real();
        d_fit.without_prior(tap, d_refined ? 100 : 8 * power, d_estimate[tap]);
        // Wrong decisions leave a large residual, and must not pass as confident CSI.
        d_estimate[tap].covariance *= d_refined ? std::max(d_misfit, 1.0) : 1;
    }
    if (d_bare_prediction)
        track_prediction_error();
    d_statistics.add_channel(d_estimate, d_refined);
    d_codec.write(d_estimate, d_scale, csi, covariance);
}

void receiver::track_prediction_error()
{
    double error = 0;
    for (size_t tap = 0; tap < d_estimate.size(); ++tap)
        error += (d_fit.channel().belief()[tap].mean - d_prediction[tap].mean).squaredNorm() +
                 d_fit.channel().belief()[tap].covariance.trace().real();
    d_prediction_error +=
        0.2 * (std::min(error / d_frame.doppler_terms(), 2.0) - d_prediction_error);
}

void receiver::write_channel(cfloat* csi)
{
    if (d_usable)
        d_codec.write(d_fit.channel().belief(), d_scale, csi, nullptr);
    else
        std::fill_n(csi, d_frame.csi_length(), 0);
}

} // namespace dsp
} // namespace gr::otfspred
