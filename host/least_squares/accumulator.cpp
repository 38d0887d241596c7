#include "warpfit/accumulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "cpu/cpu_backend.hpp"
#include "least_squares/compute_moments.hpp"
#include "least_squares/name_model.hpp"
#include "least_squares/solve.hpp"
#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

void check_same_widths(const Moments& held, Index features, Index targets, const char* newcomer) {
  if (features == held.features && targets == held.targets) return;
  throw InvalidArgument(
      fmt::format("the accumulator has {} features and {} targets, but {} has {} and {}",
                  held.features, held.targets, newcomer, features, targets));
}

void check_same_names(std::span<const std::string> mine, std::span<const std::string> theirs,
                      const char* kind) {
  const auto [my, their] = std::ranges::mismatch(mine, theirs);
  if (my == mine.end() && their == theirs.end()) return;
  const auto quote = [](auto name, std::span<const std::string> all) {
    return name == all.end() ? "absent" : fmt::format("'{}'", *name);
  };
  throw InvalidArgument(fmt::format(
      "cannot merge accumulators of different columns: the name of {} {} (counting from "
      "0) is {} in one and {} in the other",
      kind, my - mine.begin(), quote(my, mine), quote(their, theirs)));
}

// No degrees are as good as degrees of one.
bool same_degrees(const std::vector<Index>& a, const std::vector<Index>& b) {
  const auto is_one = [](Index degree) { return degree == 1; };
  return a == b || (std::ranges::all_of(a, is_one) && std::ranges::all_of(b, is_one));
}

// Missing-value codes describe a file, and do not change what a feature means.
bool has_same_encoding(const SourceColumn& a, const SourceColumn& b) {
  return a.name == b.name && a.kind == b.kind && a.levels == b.levels &&
         a.has_reference_level == b.has_reference_level;
}

void merge_missing_codes(SourceColumn& column, const SourceColumn& other) {
  if (!other.missing_codes) return;
  std::vector<std::string> codes = column.missing_codes.value_or(std::vector<std::string>());
  for (const std::string& code : *other.missing_codes) {
    if (std::ranges::count(codes, code) == 0) codes.push_back(code);
  }
  column.missing_codes = std::move(codes);
}

void check_same_columns(const AccumulatorOptions& mine, const AccumulatorOptions& theirs) {
  check_same_names(mine.feature_names, theirs.feature_names, "feature");
  check_same_names(mine.target_names, theirs.target_names, "target");
  const auto require = [](bool same, const char* difference) {
    if (same) return;
    throw InvalidArgument(
        fmt::format("cannot merge accumulators of different columns: {}", difference));
  };
  require(std::ranges::equal(mine.source_columns, theirs.source_columns, has_same_encoding),
          "their source columns differ in a name, a kind, a level or a reference level");
  require(same_degrees(mine.degrees, theirs.degrees), "their degrees differ");
  require(mine.intercept == theirs.intercept, "only one has an intercept");
}

std::shared_ptr<const Moments> merged(const std::shared_ptr<const Moments>& held,
                                      const Moments& more) {
  return std::make_shared<const Moments>(held ? merge(*held, more) : more);
}

}  // namespace

Accumulator::Accumulator(AccumulatorOptions options) : options_(std::move(options)) {}

Accumulator::Accumulator(const LeastSquaresFit& fit)
    : options_{.intercept = fit.model.has_intercept,
               .degrees = fit.model.degrees,
               .feature_names = fit.model.feature_names,
               .target_names = fit.model.target_names,
               .source_columns = fit.model.source_columns},
      moments_(fit.moments) {
  if (!moments_) throw InvalidArgument("the fit has no moments");
  check_accumulator_options(options_, moments_->features, moments_->targets);
}

void Accumulator::add(Context& context, const InputView& x, const InputView& y,
                      const std::optional<InputView>& weights) {
  return Backends::of(context).run_with_cpu_fallback([&] {
    const LeastSquaresOptions options{options_.intercept, options_.missing, options_.form, weights,
                                      options_.degrees};
    if (moments_) check_same_widths(*moments_, x.cols, y.cols, "the chunk");
    const Dataset data = checked_dataset(x, y, options);
    if (!moments_) check_accumulator_options(options_, x.cols, y.cols);
    const ReplayableData source{backend_for(context, data), data};
    moments_ = merged(moments_, measure(source, options, {.earlier = moments_.get()}).moments);
    file_id_.clear();
  });
}

std::vector<std::string> Accumulator::list_file_ids() const {
  std::vector<std::string> ids = part_ids_;
  if (!file_id_.empty()) ids.insert(std::ranges::lower_bound(ids, file_id_), file_id_);
  return ids;
}

bool Accumulator::overlaps(const Accumulator& other) const {
  return std::ranges::any_of(other.list_file_ids(), [this](const std::string& id) {
    return id == file_id_ || std::ranges::binary_search(part_ids_, id);
  });
}

void Accumulator::merge(const Accumulator& other) {
  check_same_columns(options_, other.options_);
  if (!other.moments_) return;
  if (moments_) {
    check_same_widths(*moments_, other.moments_->features, other.moments_->targets, "the other");
  }
  if (overlaps(other)) {
    throw InvalidArgument(
        "cannot merge accumulators that hold rows of the same file: they would be counted twice");
  }
  std::vector<std::string> ids;
  std::ranges::merge(list_file_ids(), other.list_file_ids(), std::back_inserter(ids));
  std::vector<SourceColumn> columns = options_.source_columns;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    merge_missing_codes(columns[j], other.options_.source_columns[j]);
  }
  moments_ = merged(moments_, *other.moments_);
  options_.source_columns = std::move(columns);
  part_ids_ = std::move(ids);
  file_id_.clear();
}

LeastSquaresFit Accumulator::solve(Context& context, const SolveOptions& options) const {
  if (!moments_) throw InvalidArgument("the accumulator has no rows");
  Workers& workers = Backends::of(context).workers();
  std::optional<LeastSquaresFit> fast =
      solve_fast(*cpu::make_backend(workers), *moments_, options.minimum_norm);
  LeastSquaresFit fit =
      fast ? std::move(*fast) : solve_moments(moments_, options.minimum_norm, workers);
  fit.moments = moments_;
  name_model(fit.model, options_);
  return fit;
}

Index Accumulator::rows_used() const { return moments_ ? moments_->rows : 0; }

Index Accumulator::rows_dropped() const { return moments_ ? moments_->rows_dropped : 0; }

}  // namespace warpfit
