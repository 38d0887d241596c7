// Argument checks. Each throws InvalidArgument with the argument's name and value.
#pragma once

#include <span>

#include "backend/backend.hpp"
#include "warpfit/accumulator.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit {

/// Sizes, stride and pointers that describe real memory.
void check_view(const InputView& view, const char* name);

/// Two valid views with the same rows, type and memory.
void check_pair(const InputView& first, const char* first_name, const InputView& second,
                const char* second_name);

bool all_finite(std::span<const double> values);

/// No columns, or as many as give `features` features, with levels in order.
void check_source_columns(std::span<const SourceColumn> columns, Index features);

/// No degrees, or one from 1 to kMaxDegree for each feature.
void check_degrees(std::span<const Index> degrees, Index features);

/// Sizes that agree, finite numbers, and zero intercepts if it has none.
void check_model(const LinearModel& model);

/// Throws NonFiniteValue for the first infinity, or the first NaN unless those are dropped.
void check_finite(std::span<const ColumnScan> columns, Index features, Missing missing);

/// One column, with x's rows, type and memory.
void check_weight_view(const InputView& x, const InputView& weights);

/// Throws for the first weight that is negative or infinite, or is NaN unless those are dropped.
/// `column` is the one past [x y].
void check_weights(const WeightScan& weights, Index column, Missing missing);

/// Degrees, names and source columns that suit these widths.
void check_accumulator_options(const AccumulatorOptions& options, Index features, Index targets);

}  // namespace warpfit
