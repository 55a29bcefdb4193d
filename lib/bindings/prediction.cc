// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"

#include "burg.h"
#include "doppler_estimator.h"
#include "require.h"
#include "wiener_filter.h"

using namespace gr::otfspred::dsp;
using namespace py::literals;

namespace {

/// A Wiener filter for each tap, so that Python makes one call a frame.
class filter_bank
{
public:
    filter_bank(int taps, int terms)
        : d_terms(terms), d_filters(taps, wiener_filter(terms)), d_next(taps)
    {
    }

    std::pair<double, double> restart(int tap,
                                      const Eigen::Ref<const Eigen::VectorXcd>& autocorrelation,
                                      double noise, const array<cdouble>& samples,
                                      const array<cdouble>& covariance, const array<bool>& known)
    {
        check(samples, covariance, known.size());
        py::gil_scoped_release unlocked;
        d_filters.at(tap).restart(autocorrelation, noise);
        for (int frame = 0; frame < known.size(); ++frame)
            if (known.data()[frame])
                observe_row(tap, frame, frame, samples, covariance);
        d_next[tap] = known.size();
        return d_filters[tap].misfit();
    }

    std::tuple<double, double, cdouble> observe(const array<cdouble>& samples,
                                                const array<cdouble>& covariance)
    {
        check(samples, covariance, d_filters.size());
        py::gil_scoped_release unlocked;
        innovation sum;
        for (size_t tap = 0; tap < d_filters.size(); ++tap) {
            const innovation one = observe_row(tap, d_next[tap]++, tap, samples, covariance);
            sum = {sum.observed + one.observed, sum.predicted + one.predicted,
                   sum.cross + one.cross};
        }
        return {sum.observed, sum.predicted, sum.cross};
    }

    void skip()
    {
        for (int& next : d_next)
            ++next;
    }

    auto predict(int ahead)
    {
        const py::ssize_t taps = d_filters.size(), terms = d_terms;
        array<cdouble> mean({taps, terms}), covariance({taps, terms, terms});
        {
            py::gil_scoped_release unlocked;
            for (int tap = 0; tap < taps; ++tap) {
                const tap_belief& belief = d_filters[tap].predict(d_next[tap] + ahead - 1);
                Eigen::VectorXcd::Map(mean.mutable_data(tap), terms) = belief.mean;
                row_major<cdouble>::Map(covariance.mutable_data(tap), terms, terms) =
                    belief.covariance;
            }
        }
        return std::make_pair(mean, covariance);
    }

private:
    void check(const array<cdouble>& samples, const array<cdouble>& covariance, int rows) const
    {
        require(samples.size() == rows * d_terms && covariance.size() == rows * d_terms * d_terms,
                "expected ", rows, " rows of ", d_terms, " samples, each with its covariance");
    }

    innovation observe_row(int tap, int frame, int row, const array<cdouble>& samples,
                           const array<cdouble>& covariance)
    {
        return d_filters[tap].observe(frame, samples.data() + row * d_terms,
                                      covariance.data() + row * d_terms * d_terms);
    }

    int d_terms;
    std::vector<wiener_filter> d_filters;
    std::vector<int> d_next;
};

} // namespace

void bind_prediction(py::module_& m)
{
    py::class_<filter_bank>(m, "FilterBank")
        .def(py::init<int, int>(), "taps"_a, "terms"_a)
        .def("restart", &filter_bank::restart, "tap"_a, "autocorrelation"_a, "noise"_a, "samples"_a,
             "covariance"_a, "known"_a)
        .def("observe", &filter_bank::observe, "samples"_a, "covariance"_a)
        .def("skip", &filter_bank::skip)
        .def("predict", &filter_bank::predict, "ahead"_a);

    py::class_<doppler_estimator>(m, "DopplerEstimator")
        .def(py::init<int>(), "taps"_a)
        .def(
            "estimate",
            [](doppler_estimator& self, const Eigen::Ref<const row_major<cdouble>>& samples,
               double beyond) {
                require(samples.rows() == self.taps(), "expected ", self.taps(), " taps");
                self.reset();
                self.push(samples);
                return self.estimate(beyond);
            },
            "samples"_a, "energy_beyond_edge"_a,
            "The maximum Doppler of [tap, time] samples, in cycles per sample.");

    m.def(
        "burg",
        [](const Eigen::Ref<const Eigen::VectorXcd>& samples,
           const Eigen::Ref<const Eigen::VectorXd>& weights, int order, int lags) {
            const ar_model model = burg(samples, weights, order, lags);
            return std::make_tuple(model.polynomial, model.innovation, model.autocorrelation);
        },
        "samples"_a, "weights"_a, "order"_a, "lags"_a = 0,
        py::call_guard<py::gil_scoped_release>());
}
