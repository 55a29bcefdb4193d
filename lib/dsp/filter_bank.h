// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "wiener_filter.h"

namespace gr::otfspred::dsp {

/// What a stream's filter assumes.
struct stream_model {
    Eigen::Ref<const row_major<cdouble>> correlation; ///< [part][lag]; see chirp_kernel
    Eigen::Ref<const Eigen::VectorXd> rates;          ///< [part]; time 0 is the next sample
    double noise;                                     ///< white, on top of the stated error
    double caution;                                   ///< scales the predicted covariance
};

/// Frames of samples [tap][Q] and their covariances [tap][Q][Q], oldest first.
struct frame_span {
    const cdouble *samples, *covariance;
    const bool* known;
    int count;
};

/// Mixes the taps into as many streams, predicts each with a Wiener filter, and mixes them back.
class filter_bank
{
public:
    filter_bank(int taps, int terms);

    int taps() const { return d_streams.size(); }
    int terms() const { return d_terms; }

    /// Starts the filter of the stream `mix` . taps from `frames`. With no frames it stays idle,
    /// and predicts zero. The streams' mixes must be orthonormal.
    void restart(int stream, const Eigen::Ref<const Eigen::VectorXcd>& mix,
                 const stream_model& model, const frame_span& frames);

    /// Summed over the streams that are not idle.
    innovation observe(const cdouble* samples, const cdouble* covariance);
    void skip();

    /// Of the frame observed last: the most that an idle stream held, over what it should.
    double stirring() const { return d_stirring; }

    /// Writes the mean [tap][Q] and covariance [tap][Q][Q] of the frame `ahead` after the last.
    void predict(int ahead, cdouble* mean, cdouble* covariance);

    /// One stream's expected error power in the next frame.
    double error_power(int stream);

private:
    struct stream {
        wiener_filter filter;
        Eigen::VectorXcd mix;
        double caution = 1;
        double noise = 0;
        int next = 0; // 0 while idle
    };
    void gather(const stream& stream, const cdouble* samples, const cdouble* covariance);

    int d_terms;
    double d_stirring = 0;
    std::vector<stream> d_streams;
    Eigen::RowVectorXcd d_samples, d_covariance;
};

} // namespace gr::otfspred::dsp
