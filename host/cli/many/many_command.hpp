#pragma once

#include "fit/fit_arguments.hpp"

namespace warpfit::table {

/// `fit`, with --group, --window or --expanding.
void fit_many(const FitArguments& arguments);

}  // namespace warpfit::table
