#pragma once

#include "io/document.hpp"
#include "warpfit/linear_model.hpp"

namespace warpfit {

inline constexpr std::string_view kLinearKind = "linear";

LinearModel read_linear_model(const DocumentReader& document);

}  // namespace warpfit
