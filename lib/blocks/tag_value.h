// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pmt/pmt.h>

#include <cmath>

namespace gr::otfspred {

/// A tag's value as a real number, or NaN.
inline double number_in(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return pmt::to_uint64(value);
    return pmt::is_real(value) || pmt::is_integer(value) ? pmt::to_double(value) : NAN;
}

} // namespace gr::otfspred
