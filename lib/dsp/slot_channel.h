// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "csi.h"

#include <gnuradio/otfspred/frame.h>

namespace gr::otfspred::dsp {

/// What is believed about the sent slots: [row up to the pilot's][slot], and each row's variance.
struct slot_belief {
    const grid& mean;
    const Eigen::ArrayXf& variance;
};

/// What one frame says about a tap's samples u: log-likelihood 2 Re(u^H pull) - u^H precision u.
struct tap_evidence {
    Eigen::MatrixXd precision;
    Eigen::VectorXcd pull;
};

/// A belief about the channel, spread over every sample of a frame's slots.
class slot_channel
{
public:
    explicit slot_channel(const frame& frame);

    const channel_belief& belief() const { return d_belief; }
    /// Given what was `sent`, keeps the residual up to date.
    void set(int tap, const tap_belief& belief, const grid* sent = nullptr);
    void set(const channel_belief& belief);

    /// [tap][sent row][slot]
    const std::vector<grid>& gains() const { return d_gains; }

    /// Sets the residual to received - H sent.
    void explain(const grid& received, const grid& sent);
    const grid& residual() const { return d_residual; }

    /// 1 / variance of each received sample, if the channel's error counts as noise ...
    const plane& weigh_for_detection(const slot_belief& sent, float noise);
    /// ... and if the error of `sent` does.
    const plane& weigh_for_estimation(const slot_belief& sent, float noise);

    /// The evidence on one tap, under the latest weights. `sent` is zero above `first_row`.
    void measure(int tap, const grid& sent, int first_row, tap_evidence& evidence);

    /// The sum of weight x |residual|^2.
    double misfit() const;

private:
    const plane& weigh(bool with_gains, float noise);

    int d_slots;
    plane d_basis;                        // [Q][received row x slot]
    std::vector<Eigen::MatrixXd> d_grams; // [tap][Q x Q][slot of the data, then of the pilot]
    Eigen::MatrixXd d_slot_basis;         // [slot][Q], at the middle of each slot
    Eigen::MatrixXd d_slot_product;
    channel_belief d_belief;
    std::vector<grid> d_gains;
    plane d_gain_variance; // [tap][slot]
    grid d_residual, d_product;
    plane d_weight, d_energy;
    Eigen::VectorXcf d_samples;
    Eigen::VectorXf d_slot_energy;
    Eigen::VectorXd d_slot_weight;
};

} // namespace gr::otfspred::dsp
