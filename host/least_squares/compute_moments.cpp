#include "least_squares/compute_moments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

void check_columns(const Dataset& data, bool intercept) {
  if (data.y.cols == 0) throw InvalidArgument("y has no columns");
  if (data.x.cols == 0 && !intercept) {
    throw InvalidArgument("x has no columns, and intercept is false, so the model has no term");
  }
  if (data.x.cols > kMaxColumns - data.y.cols) {
    throw InvalidArgument(fmt::format("x has {} columns and y has {}; the limit is {} together",
                                      data.x.cols, data.y.cols, kMaxColumns));
  }
  check_degrees(data.degrees, data.x.cols);
  if (count_columns(data) - 1 > kMaxColumns) {
    throw InvalidArgument(
        fmt::format("the degrees give {} terms and y has {} columns; the limit is {} together",
                    count_columns(data) - 1 - data.y.cols, data.y.cols, kMaxColumns));
  }
}

// With every row counted once, and no products yet.
Moments make_empty_moments(const ReplayableData& source, bool intercept) {
  const Dataset& data = source.data;
  return {.features = data.x.cols,
          .targets = data.y.cols,
          .degrees = {data.degrees.begin(), data.degrees.end()},
          .intercept = intercept,
          .rows = data.rows(),
          .type = data.x.type,
          .device = source.backend.device(),
          .ordinary_sizes = std::vector<double>(data.y.cols),
          .exponents = std::vector<int>(count_columns(data)),
          .shifts = std::vector<double>(count_columns(data))};
}

// For no rows, or for rows whose sums are not to be trusted.
MomentsResult without_products(Moments counted) {
  counted.high.resize(packed_index(counted.order(), 0));
  if (counted.rows > 0) counted.high.back() = counted.error = 1;
  return {std::move(counted), 1};
}

void store_row_counts(const WeightScan& weights, Moments& moments) {
  moments.rows = weights.positive;
  moments.rows_dropped = weights.missing;
  moments.log_weights = weights.log_sum();
  moments.weight_exponent = weights.exponent();
}

bool is_finite(const ShiftedGram& sums) {
  for (Index j = 0; j < sums.products.order; ++j) {
    if (!std::isfinite(sums.products(j, j))) return false;
  }
  return true;
}

// Counts the rows, and learns whether any is to be dropped only when a pass meets a NaN.
class MomentsBuilder {
 public:
  MomentsBuilder(const ReplayableData& source, const LeastSquaresOptions& options)
      : source_(source),
        options_(options),
        counted_(make_empty_moments(source, options.intercept)) {
    source_.data.drops_missing = false;
  }

  MomentsResult measure(const ChunkContext& extent) {
    if (source_.data.rows() == 0) return without_products(counted_);
    if (options_.form != Form::careful) {
      std::optional<MomentsResult> fast = try_fast(extent);
      if (fast) return std::move(*fast);
    } else if (source_.data.weighted()) {
      store_checked_weights(source_.backend.scan_weights(source_.data));
    }
    const std::vector<ColumnScan> columns = scan();
    if (counted_.rows == 0 || options_.form == Form::fast) return without_products(counted_);
    compute_moments_double_double(source_, columns, counted_);
    return {std::move(counted_)};
  }

 private:
  void drop_missing() {
    source_.data.drops_missing = true;
    store_row_counts(source_.backend.scan_weights(source_.data), counted_);
  }

  void store_checked_weights(const WeightScan& weights) {
    check_weights(weights, source_.data.columns(), options_.missing);
    store_row_counts(weights, counted_);
  }

  std::optional<MomentsResult> try_fast(const ChunkContext& extent) {
    ShiftedGram sums = source_.backend.compute_gram(source_.data);
    if (source_.data.weighted()) store_checked_weights(sums.weights);
    if (options_.missing == Missing::drop_row && (!is_finite(sums) || counted_.rows_dropped > 0)) {
      source_.data.drops_missing = true;
      sums = source_.backend.compute_gram(source_.data);
      if (source_.data.weighted()) {
        store_row_counts(sums.weights, counted_);
      } else {
        counted_.rows = static_cast<Index>(sums.products(counted_.ones(), counted_.ones()));
        counted_.rows_dropped = source_.data.rows() - counted_.rows;
      }
    }
    if (!is_finite(sums) || counted_.rows == 0) return std::nullopt;
    return compute_fast_moments(source_, sums, counted_, options_, extent);
  }

  // Throws for a bad value in any row, and returns the ranges of those that count.
  std::vector<ColumnScan> scan() {
    const Dataset& data = source_.data;
    std::vector<ColumnScan> columns = source_.backend.scan_columns({data.x, data.y});
    check_finite(columns, data.x.cols, options_.missing);
    const Index first_nan = std::ranges::min(columns, {}, &ColumnScan::first_nan).first_nan;
    if ((first_nan != kNoRow || counted_.rows_dropped > 0) && !data.drops_missing) drop_missing();
    return counted_.rows == data.rows() ? columns : source_.backend.scan_columns(data);
  }

  ReplayableData source_;
  const LeastSquaresOptions& options_;
  Moments counted_;
};

}  // namespace

Dataset checked_dataset(const InputView& x, const InputView& y,
                        const LeastSquaresOptions& options) {
  Dataset data{.x = x, .y = y, .degrees = options.degrees};
  check_pair(x, "x", y, "y");
  check_columns(data, options.intercept);
  if (x.cols == 0) {
    // The caller's empty view need not have an address or a stride.
    data.x = y;
    data.x.cols = 0;
  }
  if (count_columns(data) == data.columns() + 1) data.degrees = {};
  if (options.weights) {
    check_weight_view(x, *options.weights);
    data.weights = *options.weights;
  }
  return data;
}

Backend& backend_for(Context& context, const Dataset& data) {
  if (data.rows() == 0) return Backends::of(context).home();
  Backend& backend = Backends::of(context).for_workload(
      {data.x, "x"}, {data.y, "y"}, estimate_gram_workload(data.rows(), count_columns(data) - 1));
  if (data.weighted()) backend.check_memory(data.weights, "weights");
  return backend;
}

MomentsResult measure(const ReplayableData& source, const LeastSquaresOptions& options,
                      const ChunkContext& extent) {
  return MomentsBuilder(source, options).measure(extent);
}

Moments compute_mergeable_moments(Backend& backend, const Dataset& data,
                                  const LeastSquaresOptions& options) {
  return measure({backend, data}, options, {}).moments;
}

}  // namespace warpfit
