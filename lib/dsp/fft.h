// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "types.h"

#include <fftw3.h>
#include <memory>

namespace gr::otfspred::dsp {

/// The unitary DFT along each row of a grid, in place. FFTW's planner is not thread-safe, so
/// construct these where blocks are constructed, never in work().
class row_fft
{
public:
    row_fft(int rows, int columns);

    /// The grid to fill, and to read after a transform.
    grid& data() { return d_data; }
    void forward() { run(false); }
    void inverse() { run(true); }

private:
    void run(bool swapped);

    int d_columns;
    grid d_data;
    std::unique_ptr<fftwf_complex[], decltype(&fftwf_free)> d_buffer;
    std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)> d_plan;
};

} // namespace gr::otfspred::dsp
