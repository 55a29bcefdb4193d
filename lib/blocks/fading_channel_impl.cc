// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/otfspred/fading_channel.h>

#include "fading.h"
#include "framed_block.h"
#include "ports.h"
#include "ray_renderer.h"
#include "require.h"

#include <atomic>

namespace gr::otfspred {

using dsp::require;

class fading_channel_impl : public fading_channel, public framed_block
{
public:
    fading_channel_impl(const frame& frame, std::optional<dsp::ray_renderer> rays,
                        std::vector<gr_complex> replay, double speed, double snr, uint64_t seed)
        : gr::block("fading_channel", ports(1, {sizeof(gr_complex)}),
                    ports(1, {sizeof(gr_complex), sizeof(gr_complex) * frame.csi_length()})),
          framed_block(frame.samples(), {frame.samples(), 1}),
          d_frame(frame),
          d_fading(frame, seed),
          d_rays(std::move(rays)),
          d_replay(std::move(replay))
    {
        set_speed(speed);
        set_snr(snr);
    }

    void set_speed(double speed) override
    {
        require(std::isfinite(speed) && speed >= 0, "speed must be 0 km/h or more, not ", speed);
        const double limit = d_frame.settings().max_speed;
        if (d_speed.exchange(speed) <= limit && speed > limit)
            d_logger->warn("{} km/h is beyond the frame's {} km/h: raise max_speed", speed, limit);
    }

    void set_snr(double snr) override
    {
        require(snr >= -100, "snr must be -100 dB or more, not ", snr);
        d_snr = snr;
    }

private:
    void reset() override
    {
        d_fading.reset();
        d_replayed = 0;
        if (d_rays)
            d_rays->rewind();
    }

    bool next_gains(double step, gr_complex* gains)
    {
        if (d_rays) {
            d_rays->next(step, gains);
            return true;
        }
        if (d_replayed == d_replay.size())
            return false;
        std::copy_n(&d_replay[d_replayed], d_frame.delay_taps(), gains);
        d_replayed += d_frame.delay_taps();
        return true;
    }

    bool process(uint64_t, bool) override
    {
        const double step = doppler_shift(d_speed, d_frame.settings().carrier_frequency) *
                            d_frame.period() / dsp::fading::points_per_frame(d_frame);
        return d_fading.apply([this, step](gr_complex* gains) { return next_gains(step, gains); },
                              std::pow(10, -d_snr / 10), in<gr_complex>(0), out<gr_complex>(0),
                              out<gr_complex>(1));
    }

    const frame d_frame;
    dsp::fading d_fading;
    std::optional<dsp::ray_renderer> d_rays;
    const std::vector<gr_complex> d_replay;
    size_t d_replayed = 0;
    std::atomic<double> d_speed = 0, d_snr = 0;
};

fading_channel::sptr fading_channel::make(const frame& frame, const ray_table& rays, double speed,
                                          double snr, uint64_t seed)
{
    require(rays.taps == frame.delay_taps(), "the ray table has ", rays.taps,
            " taps, and the frame's delay_taps is ", frame.delay_taps());
    return gnuradio::make_block_sptr<fading_channel_impl>(
        frame, dsp::ray_renderer(rays), std::vector<gr_complex>(), speed, snr, seed);
}

fading_channel::sptr fading_channel::replay(const frame& frame, std::vector<gr_complex> gains,
                                            double snr, uint64_t seed)
{
    require(gains.size() % frame.delay_taps() == 0, "a replay needs delay_taps gains at each time");
    return gnuradio::make_block_sptr<fading_channel_impl>(frame, std::nullopt, std::move(gains), 0,
                                                          snr, seed);
}

std::vector<double> fading_channel::replay_times(const frame& frame, int frames)
{
    const int points = dsp::fading::points_per_frame(frame);
    std::vector<double> times;
    for (int64_t at = -dsp::fading::lead; at < int64_t(frames) * points + dsp::fading::tail; ++at)
        times.push_back(at * frame.period() / points);
    return times;
}

} // namespace gr::otfspred
