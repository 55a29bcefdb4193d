// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/otfspred/packet_decoder.h>

#include "elastic_block.h"
#include "packet_code.h"
#include "ports.h"
#include "tag_value.h"

#include <atomic>

namespace gr::otfspred {

class packet_decoder_impl : public packet_decoder, public elastic_block
{
public:
    packet_decoder_impl(const frame& frame, const std::string& length_key)
        : gr::block("otfs_packet_decoder", ports(1, {sizeof(float)}), ports(0, {1})),
          d_decoder(frame),
          d_frame_bits(frame.bits()),
          d_length_key(pmt::mp(length_key))
    {
        message_port_register_out(d_port);
    }

    uint64_t packets_good() const override { return d_good; }
    uint64_t packets_lost() const override { return d_lost; }

private:
    void reset() override
    {
        d_decoder.reset();
        d_llr.clear();
        d_packet.clear();
        d_next.reset();
        d_good = d_lost = 0;
    }

    int take(const void* items, int count) override
    {
        const auto* llr = static_cast<const float*>(items);
        count = std::min<int>(count, d_frame_bits - d_llr.size());
        d_llr.insert(d_llr.end(), llr, llr + count);
        return count;
    }

    bool give(bool) override
    {
        if (d_llr.size() < d_frame_bits)
            return false;
        const auto part = d_decoder.decode(d_llr.data());
        d_llr.clear();
        if (part)
            join(*part);
        else // its packet is lost, and a later transmission's could seem to go on with it
            d_packet.clear();
        return true;
    }

    void join(const fragment& part)
    {
        // A number that falls is a new transmission's.
        if (d_next != part.number) {
            d_lost += d_next ? std::max<int32_t>(part.number - *d_next, 0) : 0;
            d_next = part.number;
            d_packet.clear();
        }
        const bool same_length = std::exchange(d_length, part.length) == part.length;
        if (!same_length || part.offset != d_packet.size())
            d_packet.clear();
        if (part.length == 0 || part.offset != d_packet.size())
            return;
        d_packet.insert(d_packet.end(), part.bytes, part.bytes + d_decoder.bytes_of(part));
        if (d_packet.size() == part.length) {
            deliver(pmt::from_uint64(part.number));
            ++*d_next;
            d_packet.clear();
        }
    }

    void deliver(const pmt::pmt_t& number)
    {
        ++d_good;
        const pmt::pmt_t about = pmt::dict_add(pmt::make_dict(), d_number_key, number);
        message_port_pub(d_port, pmt::cons(about, pmt::init_u8vector(d_packet.size(), d_packet)));
        std::vector<tag_t> tags{new_tag(d_length_key, pmt::from_long(d_packet.size())),
                                new_tag(d_number_key, number)};
        std::copy(d_packet.begin(), d_packet.end(), stage<uint8_t>(d_packet.size(), tags));
    }

    fragment_decoder d_decoder;
    const size_t d_frame_bits;
    const pmt::pmt_t d_length_key, d_number_key = pmt::mp("packet_number"),
                                   d_port = pmt::mp("pdus");
    std::vector<float> d_llr;
    std::vector<uint8_t> d_packet;
    uint16_t d_length = 0; // that the packet will have
    std::optional<uint32_t> d_next;
    std::atomic<uint64_t> d_good = 0, d_lost = 0;
};

packet_decoder::sptr packet_decoder::make(const frame& frame, const std::string& length_key)
{
    return gnuradio::make_block_sptr<packet_decoder_impl>(frame, length_key);
}

} // namespace gr::otfspred
