#pragma once

#include <string>

#include "fit/results.hpp"

namespace warpfit::table {

/// The page of --report. It reads the tables again, for their predictions and description.
std::string report_page(Context& context, FitData& data, const Results& results,
                        const FitArguments& arguments, const Warnings& warnings);

}  // namespace warpfit::table
