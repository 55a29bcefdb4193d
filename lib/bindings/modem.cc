// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"

#include "qam.h"
#include "require.h"

using namespace gr::otfspred::dsp;
using namespace py::literals;

void bind_modem(py::module_& m)
{
    m.def(
        "demap",
        [](const row_major<cfloat>& symbols, const Eigen::ArrayXf& noise, int bits) {
            require(noise.size() == symbols.rows() && (bits == 2 || bits == 4 || bits == 6),
                    "demap needs a noise power for each row, and 2, 4 or 6 bits a symbol");
            grid seen(symbols.rows(), symbols.cols());
            seen.re.leftCols(symbols.cols()) = symbols.real();
            seen.im.leftCols(symbols.cols()) = symbols.imag();
            row_major<float> llr(symbols.rows(), symbols.cols() * bits);
            qam(bits).demap(seen, noise, symbols.cols(), llr.data());
            return llr;
        },
        "symbols"_a, "noise"_a, "bits_per_symbol"_a,
        "The equalizer's LLRs for [row, column] symbols, each row with its noise power.");
}
