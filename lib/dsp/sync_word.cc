// SPDX-License-Identifier: GPL-3.0-or-later
#include "sync_word.h"
#include "derotate.h"
#include "prbs.h"
#include "require.h"

#include <Eigen/QR>

namespace gr::otfspred::dsp {

namespace {

constexpr int shortest_word = 16;

/// Refuses a frame whose word is too short to be told from data.
Eigen::VectorXcf usable_word(const frame& frame)
{
    const int taps = frame.delay_taps(), least = taps - 1 + std::max(shortest_word, 2 * taps);
    require(frame.sync_samples() >= least, "synchronisation needs a frame with sync_samples of ",
            least, " or more for ", taps, " delay taps, not ", frame.sync_samples());
    return sync_word(frame);
}

} // namespace

Eigen::VectorXcf sync_word(const frame& frame)
{
    // Of all states, this one gives the first 22 bits the lowest sidelobes.
    prbs bits{1439};
    Eigen::VectorXcf word(std::max(frame.sync_samples() - frame.delay_taps() + 1, 0));
    cfloat chip = std::sqrt(frame.sync_samples() / std::max<float>(word.size(), 1));
    for (cfloat& sample : word) {
        sample = bits.bit() ? -chip : chip;
        chip *= cfloat(0, 1);
    }
    return word;
}

word_fit::word_fit(const frame& frame)
    : tap_power(frame.delay_taps()),
      d_echoes(Eigen::MatrixXcf::Zero(frame.sync_samples(), frame.delay_taps())),
      d_head(frame.sync_samples()),
      d_taps(frame.delay_taps()),
      d_fitted(d_head),
      d_chance(double(frame.delay_taps()) / frame.sync_samples())
{
    const Eigen::VectorXcf word = usable_word(frame);
    for (int tap = 0; tap < d_echoes.cols(); ++tap)
        d_echoes.col(tap).segment(tap, word.size()) = word;
    d_inverse = d_echoes.householderQr().solve(
        Eigen::MatrixXcf::Identity(d_echoes.rows(), d_echoes.rows()));
}

void word_fit::fit(const cfloat* head, double frequency)
{
    derotate(head, d_head.size(), 0, frequency, d_head.data());
    d_taps.noalias() = d_inverse * d_head;
    d_fitted.noalias() = d_echoes * d_taps;
    tap_power = d_taps.array().abs2();
    explained = d_fitted.squaredNorm();
    const double rest = (d_head - d_fitted).squaredNorm();
    share = explained / (explained + rest + 1e-300);
    noise = rest / (d_head.size() - d_taps.size());
}

word_search::word_search(const frame& frame)
    : d_length(frame.samples()),
      d_word(usable_word(frame)),
      d_turns(pieces, 2 * reach + 1),
      d_pieces(d_length, pieces),
      d_scores(d_length, d_turns.cols())
{
    for (int piece = 0; piece < pieces; ++piece)
        for (int guess = -reach; guess <= reach; ++guess)
            d_turns(piece, guess + reach) =
                std::polar(1.0, -two_pi * guess * spacing() * piece * d_word.size() / pieces);
}

word_search::candidate word_search::find(const cfloat* samples)
{
    // The word turns little within a piece, so the pieces' correlations serve every frequency.
    const int chips = d_word.size();
    d_scores.setZero();
    for (int frame = 0; frame < frames; ++frame, samples += d_length) {
        const auto all = Eigen::VectorXcf::Map(samples, d_length + chips);
        d_power = all.array().abs2();
        d_energy.setConstant(d_length, 1e-30);
        d_pieces.setZero();
        for (int i = 0; i < chips; ++i) {
            d_pieces.col(i * pieces / chips) += std::conj(d_word[i]) * all.segment(i, d_length);
            d_energy += d_power.segment(i, d_length);
        }
        for (int guess = 0; guess < d_turns.cols(); ++guess) {
            d_sum.noalias() = d_pieces * d_turns.col(guess);
            d_scores.col(guess) += d_sum.array().abs2() / d_energy;
        }
    }
    // A path between two samples, or its neighbours, show on both sides of a peak.
    candidate best{};
    float highest = -1;
    for (int guess = 0; guess < d_scores.cols(); ++guess)
        for (int place = 0; place < d_length; ++place) {
            const auto at = [&](int shift) {
                return d_scores((place + shift + d_length) % d_length, guess);
            };
            if (at(0) < highest / 3)
                continue;
            if (const float score = at(0) + 0.8f * (at(-1) + at(1)); score > highest) {
                highest = score;
                best = {place, (guess - reach) * spacing()};
            }
        }
    return best;
}

} // namespace gr::otfspred::dsp
