// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector.h"

#include <algorithm>

namespace gr::otfspred::dsp {

namespace {

/// Below this, the gain of a solve would be lost in single-precision rounding.
constexpr float least_variance = 1e-4f;
/// Share of a new message that is taken. Best for every receiver on validation links.
constexpr float damping = 0.85f;

} // namespace

detector::detector(const frame& frame)
    : d_frame(frame),
      d_qam(frame.bits_per_symbol()),
      d_lmmse(frame.data_rows(), frame.delay_taps()),
      d_builder(frame),
      d_fft(frame.data_rows(), frame.doppler_bins()),
      d_guess(d_fft.data()),
      d_seen(d_guess),
      d_mean(d_guess),
      d_guess_variance(frame.data_rows()),
      d_seen_variance(frame.data_rows()),
      d_row_doubt(frame.data_rows()),
      d_sent_variance(Eigen::ArrayXf::Zero(frame.pilot_row() + 1)),
      d_variance(d_guess.re)
{
}

void detector::start(uint64_t index)
{
    d_index = index;
    d_passes = 0;
    d_guess.clear();
    d_guess_variance.setOnes();
    d_row_doubt.setOnes();
    build_slots();
}

void detector::build_slots()
{
    d_sent = &d_builder.build(d_guess, d_index);
    d_sent_variance.head(d_guess.rows()) =
        d_guess_variance * std::pow(d_frame.data_amplitude(d_index), 2);
}

void detector::pass(const grid& received, slot_channel& channel, float noise)
{
    solve_slots(received, channel, noise);
    decide_symbols();
    renew_guess();
    build_slots();
    ++d_passes;
}

void detector::solve_slots(const grid& received, slot_channel& channel, float noise)
{
    channel.explain(received, *d_sent);
    const plane& weight = channel.weigh_for_detection(sent(), noise);
    grid& step = d_fft.data();
    d_lmmse.solve(channel.gains(), channel.residual(), weight, d_sent_variance, step, d_variance);
    d_fft.forward();

    const int columns = d_frame.doppler_bins();
    const float amplitude = d_frame.data_amplitude(d_index);
    for (int row = 0; row < step.rows(); ++row) {
        const float left = d_variance.row(row).head(columns).mean() / d_sent_variance[row];
        const float gain = std::max(1 - left, 1e-6f);
        d_seen_variance[row] = d_guess_variance[row] * std::max(left, 1e-7f) / gain;
        d_seen.re.row(row) = d_guess.re.row(row) + step.re.row(row) / (gain * amplitude);
        d_seen.im.row(row) = d_guess.im.row(row) + step.im.row(row) / (gain * amplitude);
    }
}

void detector::decide_symbols()
{
    // When one faded slot rules a row's noise, its power strays far from the expected one. An EM
    // step follows it, with the expected power counting as much as half a row of 16.
    const int columns = d_frame.doppler_bins();
    d_qam.denoise(d_seen, d_seen_variance, d_mean, d_variance);
    d_variance += (d_seen.re - d_mean.re).square() + (d_seen.im - d_mean.im).square();
    d_seen_variance =
        (8 * d_seen_variance + d_variance.leftCols(columns).rowwise().sum()) / (8 + columns);
    d_qam.denoise(d_seen, d_seen_variance, d_mean, d_variance);
    d_row_doubt = d_variance.leftCols(columns).rowwise().mean();
}

void detector::renew_guess()
{
    // Takes out of each posterior mean the part that came from `seen`. A row is too short to
    // measure that slope alone, so it is drawn towards the frame's.
    const int columns = d_frame.doppler_bins();
    const float usual = (d_row_doubt / d_seen_variance).mean();
    const float step = d_passes ? damping : 1;
    for (int row = 0; row < d_seen.rows(); ++row) {
        const float own = d_row_doubt[row] / d_seen_variance[row];
        const float slope = std::min((own + usual) / 2, 0.9f);
        const auto renew = [&](plane& guess, const plane& mean, const plane& seen) {
            const auto extrinsic = (mean.row(row) - slope * seen.row(row)) / (1 - slope);
            guess.row(row).head(columns) += step * (extrinsic - guess.row(row)).head(columns);
        };
        renew(d_guess.re, d_mean.re, d_seen.re);
        renew(d_guess.im, d_mean.im, d_seen.im);

        const float error = 0.8f * own + 0.2f * usual;
        const float left = error + slope * (slope - 2 * std::min(error, slope));
        const float variance = std::clamp(d_seen_variance[row] * left / (1 - slope) / (1 - slope),
                                          least_variance, 1.0f);
        const float spread =
            step * std::sqrt(variance) + (1 - step) * std::sqrt(d_guess_variance[row]);
        d_guess_variance[row] = spread * spread;
    }
}

void detector::write(float* llr, cfloat* symbols) const
{
    d_qam.demap(d_seen, d_seen_variance, d_frame.doppler_bins(), llr);
    if (symbols)
        flatten(d_seen, d_frame.doppler_bins(), symbols);
}

} // namespace gr::otfspred::dsp
