// The flags of --model gd and mlp.
#pragma once

#include "fit/fit_arguments.hpp"

namespace warpfit::table {

inline constexpr const char* kTrainingSection = "Training (--model gd or mlp)";
inline constexpr const char* kNetworkSection = "Networks (--model mlp)";

inline constexpr Limits<double> kPositive{"a number above 0", std::numeric_limits<double>::min()};
inline constexpr Limits<double> kFromZero{"a number from 0", 0};

void add_training_flags(Flags& flags, FitArguments& fit);

/// Rejects a constant of an optimiser, loss or schedule that is not in use.
void check_training_flags(const Flags& flags, const FitArguments& fit);

}  // namespace warpfit::table
