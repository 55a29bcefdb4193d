// SPDX-License-Identifier: GPL-3.0-or-later
#include "fft.h"

namespace gr::otfspred::dsp {

// A measured plan, or one on the grid's split arrays, would round differently from run to run.
row_fft::row_fft(int rows, int columns)
    : d_columns(columns),
      d_data(rows, columns),
      d_buffer(fftwf_alloc_complex(rows * columns), &fftwf_free),
      d_plan(fftwf_plan_many_dft(1, &columns, rows, d_buffer.get(), nullptr, 1, columns,
                                 d_buffer.get(), nullptr, 1, columns, FFTW_FORWARD, FFTW_ESTIMATE),
             &fftwf_destroy_plan)
{
}

void row_fft::run(bool swapped)
{
    // Swapping the real and imaginary parts turns the forward transform into the inverse.
    plane &re = swapped ? d_data.im : d_data.re, &im = swapped ? d_data.re : d_data.im;
    const int columns = d_columns;
    for (int row = 0; row < d_data.rows(); ++row) {
        const float *from_re = &re(row, 0), *from_im = &im(row, 0);
        fftwf_complex* to = &d_buffer[row * columns];
        for (int i = 0; i < columns; ++i) {
            to[i][0] = from_re[i];
            to[i][1] = from_im[i];
        }
    }
    fftwf_execute(d_plan.get());
    const float scale = 1 / std::sqrt(float(columns));
    for (int row = 0; row < d_data.rows(); ++row) {
        float *to_re = &re(row, 0), *to_im = &im(row, 0);
        const fftwf_complex* from = &d_buffer[row * columns];
        for (int i = 0; i < columns; ++i) {
            to_re[i] = scale * from[i][0];
            to_im[i] = scale * from[i][1];
        }
    }
}

} // namespace gr::otfspred::dsp
