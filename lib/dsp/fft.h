// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "types.h"

#include <fftw3.h>
#include <memory>

namespace gr::otfspred::dsp
{

/// The unitary DFT along each row of a grid, in place. FFTW's planner is not thread-safe, so
/// construct these where blocks are constructed, never in work().
class row_fft
{
public:
    row_fft(int rows, int columns);

    /// The grid to fill, and to read after a transform.
    grid& data() { return d_data; }
    void forward() { run(d_forward); }
    void inverse() { run(d_inverse); }

private:
    using plan = std::unique_ptr<fftwf_plan_s, decltype(&fftwf_destroy_plan)>;
    plan make_plan(plane& re, plane& im) const;
    void run(const plan& transform);

    int d_columns;
    grid d_data;
    plan d_forward, d_inverse;
};

} // namespace gr::otfspred::dsp
