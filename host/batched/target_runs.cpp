#include "batched/target_runs.hpp"

#include <algorithm>

#include "batched/arrays.hpp"
#include "runtime/backends.hpp"

namespace warpfit::many {
namespace {

InputView slice_targets(InputView y, Index first, Index count) {
  if (y.layout == Layout::column_pointers) {
    y.column_pointers =
        static_cast<const void*>(static_cast<const void* const*>(y.column_pointers) + first);
  } else {
    y.data = column_bytes(y, first);
  }
  y.cols = count;
  return y;
}

// Both arrays have `width` values for each target, in each of their rows.
void copy_targets(Backend& backend, const FlatArray<double>& from, Index from_target_count,
                  FlatArray<double>& to, Index first_target, Index target_count, Index width) {
  if (from.size == 0) return;
  const Index column_count = from_target_count * width;
  const Index row_count = from.size / column_count;
  if (to.size == 0) to = allocate<double>(backend, row_count * target_count * width);
  backend.copy(MatrixView<double>::row_major(from.data(), row_count, column_count, from.memory()),
               MatrixView<double>::row_major(to.data() + first_target * width, row_count,
                                             column_count, target_count * width, to.memory()));
}

// Fills `count` columns of a row-major table, from column `first`, with `values`.
template <class T>
void fill_targets(const std::vector<T>& values, std::vector<T>& table, Index first, Index count,
                  Index target_count) {
  table.resize(values.size() * target_count);
  for (Index row = 0; row < std::ssize(values); ++row) {
    std::fill_n(&table[row * target_count + first], count, values[row]);
  }
}

template <class T, class Reduce>
FlatArray<T> reduce_targets(Backend& backend, std::span<const T> table, Index target_count,
                            Reduce reduce) {
  std::vector<T> values(table.size() / target_count);
  for (Index row = 0; row < std::ssize(values); ++row) {
    values[row] = reduce(table.subspan(row * target_count, target_count));
  }
  return upload<T>(backend, values);
}

}  // namespace

std::optional<ManyFits> try_fit_target_runs(Context& context, const InputView& y,
                                            const std::function<ManyFits(const InputView&)>& fit) {
  if (y.cols == 1) return std::nullopt;
  Backends& backends = Backends::of(context);
  Backend& reader = backends.for_views({y, "y"}, {y, "y"});
  Backend& backend = y.memory == Memory::host ? backends.cpu() : reader;
  if (&backend != &reader) reader.synchronize();  // The caller's stream may still be writing y.
  const std::vector<ColumnScan> scans =
      backend.scan_columns({.x = slice_targets(y, 0, 1), .y = slice_targets(y, 1, y.cols - 1)});
  const auto is_complete = [](const ColumnScan& scan) { return scan.first_nan == kNoRow; };
  if (std::ranges::all_of(scans, is_complete)) return std::nullopt;

  ManyFits all{.targets = y.cols};
  std::vector<ManyStatus> statuses;
  std::vector<Index> row_counts;
  for (Index first = 0; first < y.cols;) {
    const auto start = scans.begin() + first;
    const Index count =
        std::max<Index>(1, std::find_if_not(start, scans.end(), is_complete) - start);
    const ManyFits part = fit(slice_targets(y, first, count));
    all.fits = part.fits;
    all.terms = part.terms;
    all.has_intercept = part.has_intercept;
    all.device = part.device;
    all.careful_fits += part.careful_fits;
    all.single_fits += part.single_fits;
    for (const auto member : {&ManyFits::coefficients, &ManyFits::std_errors}) {
      copy_targets(backend, part.*member, count, all.*member, first, y.cols, part.terms);
    }
    for (const auto member : {&ManyFits::residual_sd, &ManyFits::r_squared, &ManyFits::rmse,
                              &ManyFits::fitted, &ManyFits::residuals}) {
      copy_targets(backend, part.*member, count, all.*member, first, y.cols, 1);
    }
    fill_targets(part.status.to_host(context), statuses, first, count, y.cols);
    fill_targets(part.rows_used.to_host(context), row_counts, first, count, y.cols);
    first += count;
  }
  all.status = reduce_targets<ManyStatus>(backend, statuses, y.cols, std::ranges::max);
  all.rows_used = reduce_targets<Index>(backend, row_counts, y.cols, std::ranges::min);
  all.target_status = upload<ManyStatus>(backend, statuses);
  all.target_rows_used = upload<Index>(backend, row_counts);
  return all;
}

}  // namespace warpfit::many
