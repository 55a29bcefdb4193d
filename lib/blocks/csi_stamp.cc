// SPDX-License-Identifier: GPL-3.0-or-later
#include "csi_stamp.h"

#include "csi.h"
#include "require.h"

#include <gnuradio/block_detail.h>

#include <string_view>

namespace gr::otfspred {

namespace {

enum field { frame_field, horizon_field, settings_field, first_hash, fields = first_hash + 2 };

uint64_t hash_of(const gr_complex* item, int length)
{
    const size_t bytes = item ? length * sizeof(gr_complex) : 0;
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(item), bytes});
}

pmt::pmt_t setting(const pmt::pmt_t& settings, const char* name)
{
    return pmt::dict_ref(settings, pmt::mp(name), pmt::PMT_NIL);
}

} // namespace

const pmt::pmt_t& csi_stamp::key()
{
    static const pmt::pmt_t key = pmt::mp("csi_stamp");
    return key;
}

pmt::pmt_t csi_stamp::settings_of(const otfspred::frame& frame, const std::string& doppler_key,
                                  const std::string& snr_key)
{
    const frame_settings& s = frame.settings();
    // A dictionary lists its newest entry first, so a cause is met before what follows from it.
    const std::pair<const char*, pmt::pmt_t> entries[] = {
        {"frame_period", pmt::mp(frame.period())},
        {"doppler_terms", pmt::mp(frame.doppler_terms())},
        {"snr_key", pmt::mp(snr_key)},
        {"doppler_key", pmt::mp(doppler_key)},
        {"pilot_energy", pmt::mp(frame.pilot_energy())},
        {"pilot_period", pmt::mp(s.pilot_period)},
        {"pilot", pmt::mp(s.pilot)},
        {"modulation", pmt::mp(s.modulation)},
        {"max_speed", pmt::mp(s.max_speed)},
        {"carrier_frequency", pmt::mp(s.carrier_frequency)},
        {"subcarrier_spacing", pmt::mp(s.subcarrier_spacing)},
        {"sync_samples", pmt::mp(s.sync_samples)},
        {"delay_taps", pmt::mp(s.delay_taps)},
        {"doppler_bins", pmt::mp(s.doppler_bins)},
        {"delay_bins", pmt::mp(s.delay_bins)}};
    pmt::pmt_t settings = pmt::make_dict();
    for (const auto& [name, value] : entries)
        settings = pmt::dict_add(settings, pmt::mp(name), value);
    return settings;
}

pmt::pmt_t csi_stamp::value(const gr_complex* csi_item, const gr_complex* covariance_item,
                            int length) const
{
    return pmt::make_tuple(pmt::from_uint64(frame), pmt::from_long(horizon), settings,
                           pmt::from_uint64(hash_of(csi_item, length)),
                           pmt::from_uint64(hash_of(covariance_item, length)));
}

std::optional<csi_stamp> csi_stamp::find(const gr::block& block, int input, uint64_t offset,
                                         port kind, const gr_complex* item, int length)
{
    // Empty items all have one hash.
    if (!item || !dsp::is_known(item, length))
        return std::nullopt;
    std::vector<tag_t> tags;
    block.detail()->get_tags_in_range(tags, input, offset, offset + 1, key(), block.unique_id());
    for (const tag_t& tag : tags) {
        const auto at = [&](int field) { return pmt::tuple_ref(tag.value, field); };
        if (pmt::is_tuple(tag.value) && pmt::length(tag.value) == fields &&
            pmt::is_uint64(at(first_hash + int(kind))) &&
            pmt::to_uint64(at(first_hash + int(kind))) == hash_of(item, length))
            return csi_stamp{pmt::to_uint64(at(frame_field)), int(pmt::to_long(at(horizon_field))),
                             at(settings_field)};
    }
    return std::nullopt;
}

void csi_stamp::require_layout(int taps, int terms) const
{
    const long their_taps = pmt::to_long(setting(settings, "delay_taps")),
               their_terms = pmt::to_long(setting(settings, "doppler_terms"));
    dsp::require(their_taps == taps && their_terms == terms, "the CSI has ", their_taps,
                 " delay_taps of ", their_terms, " doppler_terms, and this block expects ", taps,
                 " of ", terms, ": give every block the same frame");
}

void csi_stamp::require_paired(const gr::block& block, int input, uint64_t offset,
                               const gr_complex* covariance_item, int length) const
{
    if (const auto other = find(block, input, offset, covariance, covariance_item, length))
        dsp::require(other->frame == frame, "the CSI of frame ", frame,
                     " came with the covariance of frame ", other->frame,
                     ": give both ports the same Delay");
}

double csi_stamp::frame_period() const { return pmt::to_double(setting(settings, "frame_period")); }

std::optional<std::string> csi_stamp::difference_from(const pmt::pmt_t& ours) const
{
    for (pmt::pmt_t rest = pmt::dict_items(ours); pmt::is_pair(rest); rest = pmt::cdr(rest)) {
        const pmt::pmt_t name = pmt::caar(rest), here = pmt::cdar(rest),
                         there = pmt::dict_ref(settings, name, pmt::PMT_NIL);
        if (!pmt::equal(here, there))
            return pmt::write_string(name) + " is " + pmt::write_string(here) + " here, but " +
                   pmt::write_string(there) + " where the CSI is estimated";
    }
    return std::nullopt;
}

} // namespace gr::otfspred
