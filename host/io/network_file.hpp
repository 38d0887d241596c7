#pragma once

#include "io/document.hpp"
#include "warpfit/network_model.hpp"

namespace warpfit {

AnyModel read_any_model(const DocumentReader& document);

}  // namespace warpfit
