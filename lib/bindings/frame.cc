// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"

#include <gnuradio/otfspred/frame.h>

using namespace gr::otfspred;
using namespace py::literals;

namespace {

py::dict settings_of(const frame& f)
{
    const frame_settings& s = f.settings();
    return py::dict("delay_bins"_a = s.delay_bins, "doppler_bins"_a = s.doppler_bins,
                    "subcarrier_spacing"_a = s.subcarrier_spacing, "delay_taps"_a = s.delay_taps,
                    "carrier_frequency"_a = s.carrier_frequency, "max_speed"_a = s.max_speed,
                    "modulation"_a = s.modulation, "pilot"_a = s.pilot,
                    "pilot_energy"_a = s.pilot_energy, "pilot_period"_a = s.pilot_period,
                    "sync_samples"_a = s.sync_samples);
}

template <typename T>
auto setting(T frame_settings::* member)
{
    return [member](const frame& f) { return f.settings().*member; };
}

} // namespace

void bind_frame(py::module_& m)
{
    const frame_settings usual;
    py::class_<frame>(m, "Frame", "The geometry of a zero-padded OTFS frame.")
        .def(py::init([](int delay_bins, int doppler_bins, double spacing, int taps, double carrier,
                         double speed, std::string modulation, std::string pilot,
                         std::optional<double> energy, int period, int sync) {
                 return frame({delay_bins, doppler_bins, spacing, taps, carrier, speed, modulation,
                               pilot, energy, period, sync});
             }),
             "delay_bins"_a = usual.delay_bins, "doppler_bins"_a = usual.doppler_bins,
             py::kw_only(), "subcarrier_spacing"_a = usual.subcarrier_spacing,
             "delay_taps"_a = usual.delay_taps, "carrier_frequency"_a = usual.carrier_frequency,
             "max_speed"_a = usual.max_speed, "modulation"_a = usual.modulation,
             "pilot"_a = usual.pilot, "pilot_energy"_a = usual.pilot_energy,
             "pilot_period"_a = usual.pilot_period, "sync_samples"_a = usual.sync_samples)
        .def("settings", &settings_of, "The constructor's arguments.")
        .def("__repr__",
             [](const frame& f) { return py::str("Frame(**{})").format(settings_of(f)); })
        .def(py::pickle(&settings_of,
                        [](const py::dict& s) { return py::type::of<frame>()(**s).cast<frame>(); }))
        .def_property_readonly("subcarrier_spacing", setting(&frame_settings::subcarrier_spacing))
        .def_property_readonly("carrier_frequency", setting(&frame_settings::carrier_frequency))
        .def_property_readonly("max_speed", setting(&frame_settings::max_speed))
        .def_property_readonly("modulation", setting(&frame_settings::modulation))
        .def_property_readonly("pilot", setting(&frame_settings::pilot))
        .def_property_readonly("pilot_period", setting(&frame_settings::pilot_period))
#define PROPERTY(name) def_property_readonly(#name, &frame::name)
        .PROPERTY(delay_bins)
        .PROPERTY(doppler_bins)
        .PROPERTY(delay_taps)
        .PROPERTY(sync_samples)
        .PROPERTY(doppler_terms)
        .PROPERTY(csi_length)
        .PROPERTY(covariance_length)
        .PROPERTY(pilot_row)
        .PROPERTY(pilot_column)
        .PROPERTY(pilot_energy)
        .PROPERTY(data_rows)
        .PROPERTY(bits_per_symbol)
        .PROPERTY(symbols)
        .PROPERTY(bits)
        .PROPERTY(grid_size)
        .PROPERTY(samples)
        .PROPERTY(sample_rate)
        .PROPERTY(period)
        .PROPERTY(max_doppler);
#undef PROPERTY

    m.def("doppler_shift", &doppler_shift, "speed"_a, "carrier_frequency"_a,
          "The maximum Doppler (Hz) at a speed in km/h.");
}
