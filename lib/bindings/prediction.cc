// SPDX-License-Identifier: GPL-3.0-or-later
#include "module.h"

#include "burg.h"
#include "doppler_estimator.h"
#include "filter_bank.h"
#include "require.h"
#include "unmix.h"

using namespace gr::otfspred::dsp;
using namespace py::literals;

namespace {

using matrix = Eigen::Ref<const row_major<cdouble>>;
using reals = Eigen::Ref<const Eigen::VectorXd>;

void check(const filter_bank& bank, const array<cdouble>& samples, const array<cdouble>& covariance,
           int frames)
{
    const int size = frames * bank.taps() * bank.terms();
    require(samples.size() == size && covariance.size() == size * bank.terms(), "expected ", frames,
            " frames of ", bank.taps(), " taps by ", bank.terms(), " samples, with covariances");
}

void bind_filter_bank(py::module_& m)
{
    py::class_<filter_bank>(m, "FilterBank")
        .def(py::init<int, int>(), "taps"_a, "terms"_a)
        .def(
            "restart",
            [](filter_bank& self, int stream, const Eigen::Ref<const Eigen::VectorXcd>& mix,
               const matrix& correlation, const reals& rates, double noise, double caution,
               const array<cdouble>& samples, const array<cdouble>& covariance,
               const array<bool>& known) {
                check(self, samples, covariance, known.size());
                py::gil_scoped_release unlocked;
                self.restart(stream, mix, {correlation, rates, noise, caution},
                             {samples.data(), covariance.data(), known.data(), int(known.size())});
            },
            "stream"_a, "mix"_a, "correlation"_a, "rates"_a, "noise"_a, "caution"_a, "samples"_a,
            "covariance"_a, "known"_a)
        .def(
            "observe",
            [](filter_bank& self, const array<cdouble>& samples, const array<cdouble>& covariance) {
                check(self, samples, covariance, 1);
                py::gil_scoped_release unlocked;
                const innovation sum = self.observe(samples.data(), covariance.data());
                return std::make_tuple(sum.observed, sum.predicted, sum.cross, sum.count);
            },
            "samples"_a, "covariance"_a)
        .def("error_power", &filter_bank::error_power, "stream"_a)
        .def("stirring", &filter_bank::stirring)
        .def("skip", &filter_bank::skip)
        .def(
            "predict",
            [](filter_bank& self, int ahead) {
                const py::ssize_t taps = self.taps(), terms = self.terms();
                array<cdouble> mean({taps, terms}), covariance({taps, terms, terms});
                {
                    py::gil_scoped_release unlocked;
                    self.predict(ahead, mean.mutable_data(), covariance.mutable_data());
                }
                return std::make_pair(mean, covariance);
            },
            "ahead"_a);
}

} // namespace

void bind_prediction(py::module_& m)
{
    bind_filter_bank(m);

    py::class_<chirp_kernel>(m, "ChirpKernel")
        .def(py::init([](const matrix& correlation, const reals& rates, int now) {
                 chirp_kernel kernel;
                 kernel.assign(correlation, rates, now);
                 return kernel;
             }),
             "correlation"_a, "rates"_a, "now"_a)
        .def("dense", &chirp_kernel::dense)
        .def("gradient", &chirp_kernel::gradient, "weights"_a);

    m.def("unmix", &unmix, "spectra"_a, "floor"_a, py::call_guard<py::gil_scoped_release>());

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
           const Eigen::Ref<const Eigen::VectorXd>& weights, int order) {
            const ar_model model = burg(samples, weights, order);
            return std::make_pair(model.polynomial, model.innovation);
        },
        "samples"_a, "weights"_a, "order"_a, py::call_guard<py::gil_scoped_release>());

    m.def("whitening_filters", &whitening_filters, "samples"_a, "weights"_a, "chirps"_a,
          "lengths"_a, "orders"_a, py::call_guard<py::gil_scoped_release>());
}
