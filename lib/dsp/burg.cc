// SPDX-License-Identifier: GPL-3.0-or-later
#include "burg.h"
#include "require.h"

namespace gr::otfspred::dsp
{

ar_model burg(const Eigen::Ref<const Eigen::VectorXcd>& samples,
              const Eigen::Ref<const Eigen::VectorXd>& weights, int order, int lags)
{
    const int count = samples.size();
    require(weights.size() == count && order >= 0 && order < count && weights.sum() > 0,
            "burg needs a weight for each sample, and more samples than its order");
    // Forward errors stay at their sample; backward ones and weights at their span's start.
    Eigen::ArrayXd fr = samples.real(), fi = samples.imag(), br = fr, bi = fi, weight = weights;
    const double power = (weight * samples.array().abs2()).sum() / weight.sum();

    ar_model model{Eigen::VectorXcd::Unit(order + 1, 0), power,
                   power * Eigen::VectorXcd::Unit(std::max(lags, order + 1), 0)};
    auto& a = model.polynomial;
    auto& r = model.autocorrelation;
    const auto continued = [&](int lag, int terms) {
        return -a.segment(1, terms).cwiseProduct(r.segment(lag - terms, terms).reverse()).sum();
    };
    for (int p = 1; p <= order; ++p) {
        const int n = count - p;
        for (int i = 0; i < n; ++i)
            weight[i] = std::min(weight[i], weight[i + 1]);
        const auto w = weight.head(n);
        const auto xr = fr.tail(n), xi = fi.tail(n), yr = br.head(n), yi = bi.head(n);
        // The constant shrinks reflections that rest on few errors, or on rounding noise.
        const double energy = (w * (xr * xr + xi * xi + yr * yr + yi * yi)).sum() +
                              weights.maxCoeff() * (2 * model.innovation + 1e-7 * count * power);
        const cdouble cross((w * (xr * yr + xi * yi)).sum(), (w * (xi * yr - xr * yi)).sum());
        const cdouble k = energy > 0 ? -2.0 * cross / energy : 0;
        for (int i = 0; i < n; ++i) {
            const double ur = fr[i + p], ui = fi[i + p], vr = br[i], vi = bi[i];
            fr[i + p] = ur + k.real() * vr - k.imag() * vi;
            fi[i + p] = ui + k.real() * vi + k.imag() * vr;
            br[i] = vr + k.real() * ur + k.imag() * ui;
            bi[i] = vi + k.real() * ui - k.imag() * ur;
        }
        a.head(p + 1) += (k * a.head(p + 1).reverse().conjugate()).eval();
        model.innovation *= 1 - std::norm(k);
        r[p] = continued(p, p);
    }
    for (int lag = order + 1; lag < r.size(); ++lag)
        r[lag] = continued(lag, order);
    return model;
}

} // namespace gr::otfspred::dsp
