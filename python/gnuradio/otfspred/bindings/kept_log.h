// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/logger.h>

#include <pybind11/stl.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/dist_sink.h>

/// Holds back what GNU Radio's blocks log, from its construction until `release`.
class kept_log
{
public:
    kept_log() { backend().set_sinks({d_sink}); }

    std::vector<std::string> release()
    {
        backend().set_sinks(d_usual_sinks);
        return d_sink->messages;
    }

private:
    struct sink : spdlog::sinks::base_sink<std::mutex> {
        std::vector<std::string> messages;

        void sink_it_(const spdlog::details::log_msg& entry) override
        {
            messages.emplace_back(entry.payload.data(), entry.payload.size());
        }
        void flush_() override {}
    };

    static spdlog::sinks::dist_sink_mt& backend()
    {
        return static_cast<spdlog::sinks::dist_sink_mt&>(
            *gr::logging::singleton().default_backend());
    }

    const std::vector<spdlog::sink_ptr> d_usual_sinks = backend().sinks();
    const std::shared_ptr<sink> d_sink = std::make_shared<sink>();
};
