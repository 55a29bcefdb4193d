// SPDX-License-Identifier: GPL-3.0-or-later
#include "fft.h"

namespace gr::otfspred::dsp
{

// Swapping the real and imaginary parts turns a forward transform into an inverse one.
row_fft::row_fft(int rows, int columns)
    : d_columns(columns),
      d_data(rows, columns),
      d_forward(make_plan(d_data.re, d_data.im)),
      d_inverse(make_plan(d_data.im, d_data.re))
{
}

row_fft::plan row_fft::make_plan(plane& re, plane& im) const
{
    const fftwf_iodim along{d_columns, 1, 1}, across{d_data.rows(), d_data.pitch(), d_data.pitch()};
    // A measured plan, or one that leans on where the arrays lie, would round differently
    // from run to run.
    return {fftwf_plan_guru_split_dft(1, &along, 1, &across, re.data(), im.data(), re.data(),
                                      im.data(), FFTW_ESTIMATE | FFTW_UNALIGNED),
            &fftwf_destroy_plan};
}

void row_fft::run(const plan& transform)
{
    fftwf_execute(transform.get());
    const float scale = 1 / std::sqrt(float(d_columns));
    d_data.re *= scale;
    d_data.im *= scale;
}

} // namespace gr::otfspred::dsp
