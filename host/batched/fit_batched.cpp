// Every fit is tried in float64. Those in doubt are redone in double-double, and the few that even
// that leaves in doubt, one at a time.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "batched/arrays.hpp"
#include "batched/resident_data.hpp"
#include "batched/single_fits.hpp"
#include "batched/target_runs.hpp"
#include "least_squares/compute_moments.hpp"
#include "math/rank_rule.hpp"
#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "warpfit/rolling.hpp"

namespace warpfit {
namespace many {
namespace {

// Large groups are summed in chunks of 256 rows, which balances the work.
constexpr int kGroupChunkBits = 8;
constexpr Index kMinWindowChunk = 8;

void check_many_options(const ManyOptions& options) {
  if (!(options.alpha >= 0 && std::isfinite(options.alpha))) {
    throw InvalidArgument(
        fmt::format("alpha is {}; it must be finite, and 0 or more", options.alpha));
  }
  if (options.alpha > 0 && (options.outputs.std_errors || options.outputs.residual_sd)) {
    throw InvalidArgument("ridge has no std_errors and no residual_sd; they need an alpha of 0");
  }
  if (options.min_rows && *options.min_rows < 1) {
    throw InvalidArgument(fmt::format("min_rows is {}; it must be 1 or more", *options.min_rows));
  }
}

// Calls visit(the array's member, its size) for each output.
template <class Visit>
void for_each_output(const ManyFits& shape, const ManyOutputs& wanted, Index rows, Visit visit) {
  const Index each = shape.fits * shape.targets;
  const bool applies = wanted.fitted || wanted.residuals;
  visit(&ManyFits::status, shape.fits);
  visit(&ManyFits::rows_used, shape.fits);
  visit(&ManyFits::coefficients, wanted.coefficients || applies ? each * shape.terms : 0);
  visit(&ManyFits::std_errors, wanted.std_errors ? each * shape.terms : 0);
  visit(&ManyFits::residual_sd, wanted.residual_sd ? each : 0);
  visit(&ManyFits::r_squared, wanted.r_squared ? each : 0);
  visit(&ManyFits::rmse, wanted.rmse ? each : 0);
  visit(&ManyFits::fitted, wanted.fitted ? rows * shape.targets : 0);
  visit(&ManyFits::residuals, wanted.residuals ? rows * shape.targets : 0);
}

// The strips of a pass, which are added in the order of their pivots.
class StripList {
 public:
  explicit StripList(int chunk_bits) : chunk_bits_(chunk_bits) {}

  void add(Index pivot, Index head_rows, Index tail_rows, Index shift_rows) {
    for (const bool tail : {false, true}) {
      const Index chunks = (tail ? tail_rows : head_rows) >> chunk_bits_;
      if (chunks == 0) continue;
      strips_.push_back({Strip::key_of(pivot, tail), shift_rows, chunks_, chunks});
      chunks_ += chunks;
    }
  }

  void add_all(const Job& plan) {
    for (Index g = 0; g < plan.groups; ++g) {
      const Index start = plan.offsets[g];
      const Index end = plan.offsets[g + 1];
      if (plan.window == 0) add(start, 0, end - start, end - start);
      for (Index pivot = start; plan.window > 0 && pivot < end; pivot += plan.window) {
        add(pivot, pivot > start ? plan.window - 1 : 0, std::min(plan.window, end - pivot), 1);
      }
    }
  }

  // Of the fits with one pivot, the first has the longest head, and the last the longest tail.
  void add_listed(const Job& plan, std::span<const Index> listed) {
    for (std::size_t i = 0; i < listed.size();) {
      const Reach first = plan.fit_of(listed[i]).rows;
      const Index end = first.pivot + plan.window;
      Index tail_end = first.end;
      for (++i; plan.window > 0 && i < listed.size() && listed[i] < end; ++i) {
        const Reach next = plan.fit_of(listed[i]).rows;
        if (next.pivot != first.pivot) break;
        tail_end = next.end;
      }
      add(first.pivot, first.pivot - first.first, tail_end - first.pivot, first.shift_rows);
    }
  }

  std::span<const Strip> strips() const { return strips_; }
  Index chunks() const { return chunks_; }

 private:
  int chunk_bits_;
  std::vector<Strip> strips_;
  Index chunks_ = 0;
};

// A window's chunks grow with its columns, so that their sums stay about twice the input's size.
int chunk_bits_for(const Job& job) {
  if (job.window == 0) return kGroupChunkBits;
  const Index rows = std::max<Index>(kMinWindowChunk, job.table.order() / 2);
  return static_cast<int>(std::bit_width(static_cast<std::size_t>(rows))) - (job.careful ? 0 : 1);
}

class BatchedFitDriver {
 public:
  BatchedFitDriver(Context& context, const Dataset& data, const Groups& groups,
                   const ManyOptions& options)
      : context_(context),
        options_(options),
        on_host_(data.x.memory == Memory::host),
        rows_(choose_backend(context, data), data, groups),
        job_(rows_.job(data.y.cols, options.intercept)) {
    job_.alpha = options.alpha;
    job_.min_rows = options.min_rows.value_or(job_.terms());
  }

  ManyFits run(Index window, bool partial, ManyFits recycled) {
    job_.window = window;
    job_.partial = partial;
    Backend& backend = rows_.backend();
    ManyFits results = allocate_results(std::move(recycled));
    std::vector<Index> left;
    if (window == 0 && rows_.data().columns() > kMaxGroupColumns) {
      left.resize(results.fits);
      std::iota(left.begin(), left.end(), 0);
    } else if (results.fits > 0) {
      left = run_pass(results.fits, {});
      results.careful_fits = std::ssize(left);
      if (!left.empty()) left = run_pass(std::ssize(left), left);
    }
    results.single_fits = std::ssize(left);
    if (!left.empty()) fit_singly(context_, rows_, plan(), left, results);

    if (options_.outputs.fitted || options_.outputs.residuals) {
      job_.items = rows_.data().rows();
      backend.many().apply(job_, rows_.lists());
    }
    if (!options_.outputs.coefficients) results.coefficients = {};
    if (!on_host_) return results;
    for_each_output(results, options_.outputs, 0, [&](auto member, Index /*size*/) {
      results.*member = move_to(Backends::of(context_).cpu(), backend, results.*member);
    });
    return results;
  }

 private:
  static Backend& choose_backend(Context& context, const Dataset& data) {
    Backend& backend = Backends::of(context).for_views({data.x, "x"}, {data.y, "y"});
    if (data.weighted()) {
      backend.check_memory(data.weights, "weights");
      check_weights(backend.scan_weights(data), data.columns(), Missing::drop_row);
    }
    return backend;
  }

  // For the rank rule, which only the double-double pass of least squares applies.
  std::vector<ColumnTolerance> compute_tolerances() const {
    if (!job_.careful || job_.alpha > 0) return {};
    std::vector<ColumnTolerance> tolerances;
    for (const ColumnFormat& format : sample_column_formats(rows_.backend(), rows_.data())) {
      tolerances.push_back(compute_column_tolerance(format, job_.table.type));
    }
    return tolerances;
  }

  // The job as the host can follow it.
  Job plan() const {
    Job plan = job_;
    plan.offsets = rows_.arrangement().offsets.data();
    plan.order = nullptr;
    return plan;
  }

  ManyFits allocate_results(ManyFits recycled) {
    Backend& backend = rows_.backend();
    const Index rows = rows_.data().rows();
    ManyFits results{.fits = job_.window == 0 ? job_.groups : rows,
                     .targets = job_.table.targets,
                     .terms = job_.terms(),
                     .has_intercept = job_.intercept,
                     .device = backend.device()};
    for_each_output(results, options_.outputs, rows, [&](auto member, Index size) {
      output_bytes_ += static_cast<double>(size) * sizeof(*(results.*member).data());
    });
    if (on_host_) check_host_room(output_bytes_, "the outputs");
    for_each_output(
        results, options_.outputs, rows, [&]<class T>(FlatArray<T> ManyFits::* member, Index size) {
          FlatArray<T> old = std::move(recycled.*member);
          const bool serves =
              old.size == size && old.device == backend.device() && old.values.use_count() == 1;
          results.*member = serves ? old : allocate<T>(backend, size);
        });
    job_.out = {results.status.data(),     results.rows_used.data(),   results.coefficients.data(),
                results.std_errors.data(), results.residual_sd.data(), results.r_squared.data(),
                results.rmse.data(),       results.fitted.data(),      results.residuals.data()};
    return results;
  }

  // The fast pass takes every fit, and the careful one those that are listed. Each returns the fits
  // that it left in doubt.
  std::vector<Index> run_pass(Index items, std::span<const Index> listed) {
    job_.careful = !listed.empty();
    job_.chunk_bits = chunk_bits_for(job_);
    job_.items = items;
    StripList strips(job_.chunk_bits);
    if (rows_.arrangement().longest >> job_.chunk_bits > 0) {
      job_.careful ? strips.add_listed(plan(), listed) : strips.add_all(plan());
    }
    job_.chunks = strips.chunks();
    if (rows_.backend().device() == Device::cpu()) {
      const double node_bytes = job_.table.triangle() * (job_.careful ? 24.0 : 8.0);
      check_host_room(output_bytes_ + static_cast<double>(job_.chunks) * node_bytes,
                      "the outputs and the running sums");
    }
    const std::vector<ColumnTolerance> tolerances = compute_tolerances();
    Lists lists = rows_.lists(strips.strips(), listed);
    lists.tolerances = tolerances;
    std::vector<Index> left = rows_.backend().many().fit(job_, lists);
    for (Index& item : left) item = job_.careful ? listed[item] : item;
    return left;
  }

  Context& context_;
  const ManyOptions& options_;
  bool on_host_;
  ResidentData rows_;
  Job job_;
  double output_bytes_ = 0;
};

Dataset checked_rows(const InputView& x, const InputView& y, const ManyOptions& options) {
  check_many_options(options);
  const Dataset data =
      checked_dataset(x, y, {.intercept = options.intercept, .weights = options.weights});
  if (x.rows == 0) throw InvalidArgument("x has no rows");
  return data;
}

}  // namespace
}  // namespace many

std::string_view name_of(ManyStatus status) {
  static constexpr std::array<std::string_view, 7> kNames{
      "ok",         "rank_deficient",    "too_few_rows", "infinite_value",
      "inaccurate", "incomplete_window", "dropped"};
  return kNames.at(static_cast<std::size_t>(status));
}

ManyFits fit_groups(Context& context, const InputView& x, const InputView& y, const Groups& groups,
                    const ManyOptions& options, ManyFits recycled) {
  const Dataset data = many::checked_rows(x, y, options);
  auto by_target = many::try_fit_target_runs(context, y, [&](const InputView& targets) {
    return fit_groups(context, x, targets, groups, options);
  });
  if (by_target) return std::move(*by_target);
  return many::BatchedFitDriver(context, data, groups, options).run(0, false, std::move(recycled));
}

ManyFits fit_windows(Context& context, const InputView& x, const InputView& y,
                     const Windows& windows, const ManyOptions& options, ManyFits recycled) {
  const Dataset data = many::checked_rows(x, y, options);
  if (data.columns() > kMaxWindowColumns) {
    throw InvalidArgument(fmt::format("x has {} columns and y has {}; windows take {} together",
                                      x.cols, y.cols, kMaxWindowColumns));
  }
  const Index length = windows.length.value_or(x.rows);
  if (length < 1 || length > x.rows) {
    throw InvalidArgument(fmt::format(
        "the window has {} rows; it must have from 1 to the {} of the data", length, x.rows));
  }
  const Index least = options.min_rows.value_or(x.cols + (options.intercept ? 1 : 0));
  if (windows.length && least > length) {
    throw InvalidArgument(
        fmt::format("the window has {} rows, but each fit needs {}", length, least));
  }
  auto by_target = many::try_fit_target_runs(context, y, [&](const InputView& targets) {
    return fit_windows(context, x, targets, windows, options);
  });
  if (by_target) return std::move(*by_target);
  const Groups groups = windows.groups
                            ? *windows.groups
                            : Groups::from_offsets(context, std::array<Index, 2>{0, x.rows});
  return many::BatchedFitDriver(context, data, groups, options)
      .run(length, windows.partial || !windows.length, std::move(recycled));
}

}  // namespace warpfit
