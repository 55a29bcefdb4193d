// SPDX-License-Identifier: GPL-3.0-or-later
// GNU Radio cannot carry an error from work() to the caller of run(). Our blocks end the
// flowgraph instead, and leave the cause here.
#pragma once

#include <optional>
#include <string>

namespace gr::otfspred {

/// Logs the failure, and keeps it if it is the first.
void report_failure(const std::string& block, const std::string& cause);

/// The first failure since the last call.
std::optional<std::string> take_failure();

} // namespace gr::otfspred
