#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

#include "bindings.hpp"
#include "warpfit/summary.hpp"

namespace warpfit::python {

using Names = std::vector<std::string>;
using Clusters = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// `ids` has each row's cluster or, for `hac`, is empty or has each row's time. The result refers
/// to it.
InferenceOptions make_inference_options(const std::string& covariance, double level,
                                        const Clusters& ids, Index lags);

/// As plain values, which can be pickled: the fields of warpfit.Inference.
nb::dict inference_fields(const Inference& inference, LinearModel model, const Summary& summary);

}  // namespace warpfit::python
