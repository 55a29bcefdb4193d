// SPDX-License-Identifier: GPL-3.0-or-later
#include "carrier_leak.h"
#include "csi.h"
#include "small_matrix.h"

#include <Eigen/Eigenvalues>

namespace gr::otfspred::dsp {

namespace {

/// Frames in the mean of p_k.
constexpr int memory = 8;
/// A leak is removed from this share of the noise on, which costs 0.25 dB, ...
constexpr double harmful_share = 0.06;
/// ... if its energy is also so many times what each of the Q dimensions holds without one.
constexpr double clear_of_residual = 8;

} // namespace

carrier_leak::carrier_leak(const frame& frame)
    : d_samples(frame.grid_size()),
      d_power(frame.doppler_terms()),
      d_measured(1, frame.doppler_terms()),
      d_removed(d_measured),
      d_change(d_measured),
      d_waveform(grid(frame.delay_bins(), frame.doppler_bins()).re)
{
    const Eigen::VectorXd times =
        Eigen::VectorXd::LinSpaced(d_samples, frame.sync_samples(), frame.samples() - 1);
    const Eigen::MatrixXd band = interpolator(frame.max_doppler() * frame.period(),
                                              frame.doppler_terms(), times / frame.samples());
    const Eigen::MatrixXd gram = band.transpose() * band;
    const Eigen::MatrixXd axes =
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram).eigenvectors();
    d_basis.resize(frame.doppler_terms(), d_waveform.size());
    for (int k = 0; k < d_basis.rows(); ++k) {
        const Eigen::VectorXf sequence = (band * axes.col(k)).normalized().cast<float>();
        d_waveform.leftCols(frame.doppler_bins()) =
            sequence.reshaped(frame.delay_bins(), frame.doppler_bins());
        d_basis.row(k) = d_waveform.reshaped<Eigen::RowMajor>();
    }
    reset();
}

void carrier_leak::reset()
{
    d_power.setZero();
    d_last_row.setZero();
    d_frames = 0;
    d_present = false;
}

/// Sets the unbiased estimate of each c_k, and returns the residual's power without its part.
double carrier_leak::measure(const grid& residual)
{
    double energy = residual.energy();
    for (plane grid::* part : {&grid::re, &grid::im}) {
        const auto samples = Eigen::VectorXf::Map((residual.*part).data(), d_basis.cols());
        auto measured = (d_measured.*part).row(0).head(d_basis.rows());
        for (int k = 0; k < measured.size(); ++k)
            measured[k] = d_basis.row(k).matrix().dot(samples);
        energy -= measured.square().sum();
        d_measured.*part += d_removed.*part;
    }
    return std::max(energy / d_samples, 1e-12);
}

void carrier_leak::subtract(grid& received, double interference)
{
    for (plane grid::* part : {&grid::re, &grid::im}) {
        (d_change.*part).row(0).head(d_power.size()) =
            (d_measured.*part).row(0).head(d_power.size()) *
            (d_power / (d_power + float(interference))).transpose();
        d_change.*part -= d_removed.*part;
        d_removed.*part += d_change.*part;
        combine(d_basis, (d_change.*part).data(), d_waveform.data());
        received.*part -= d_waveform;
    }
}

double carrier_leak::start_frame(grid& received)
{
    d_removed.clear();
    if (!d_present)
        return 1;
    refine(received, received);
    const double kept = std::max(received.energy() / d_samples, 1e-12);
    for (grid* scaled : {&received, &d_removed}) {
        scaled->re *= 1 / std::sqrt(kept);
        scaled->im *= 1 / std::sqrt(kept);
    }
    return kept;
}

void carrier_leak::refine(grid& received, const grid& residual)
{
    if (d_present)
        subtract(received, measure(residual));
}

/// Re <y - H x, w> and <w, w> in the last row, for the measured waveform w. A failed frame of
/// regular data leaves a mean too, but no data reaches that row.
Eigen::Array2d carrier_leak::match_last_row(const grid& residual) const
{
    Eigen::Array2d sums = Eigen::Array2d::Zero();
    const int width = d_waveform.cols(), terms = d_basis.rows();
    for (plane grid::* part : {&grid::re, &grid::im})
        for (int slot = 0; slot < width; ++slot) {
            const auto basis = d_basis.rightCols(width).col(slot).transpose();
            const float measured = (basis * (d_measured.*part).row(0).head(terms)).sum();
            const float removed = (basis * (d_removed.*part).row(0).head(terms)).sum();
            const float seen = (residual.*part)(residual.rows() - 1, slot) + removed;
            sums += measured * Eigen::Array2d(seen, measured);
        }
    return sums;
}

void carrier_leak::end_frame(grid& received, const grid& residual, double noise)
{
    const double interference = measure(residual);
    if (!std::isfinite(interference))
        return;
    d_frames = std::min(d_frames + 1, memory);
    d_last_row += (match_last_row(residual) - d_last_row) / d_frames;
    if (d_present)
        subtract(received, interference);
    const auto energy = (d_measured.re.square() + d_measured.im.square()).row(0);
    d_power += (energy.head(d_power.size()).transpose() - d_power) / d_frames;
    d_present = d_last_row[0] > d_last_row[1] / 2 &&
                d_power.sum() > std::max(harmful_share * d_samples * noise,
                                         clear_of_residual * d_power.size() * interference);
}

} // namespace gr::otfspred::dsp
