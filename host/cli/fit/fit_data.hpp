#pragma once

#include <functional>
#include <optional>
#include <span>
#include <variant>

#include "design/table_reader.hpp"
#include "fit/fit_arguments.hpp"
#include "report/collector.hpp"
#include "warpfit/accumulator.hpp"

namespace warpfit::table {

using report::Part;

/// Of a row-major view, or a single column, in host memory.
inline double value_at(const InputView& view, Index row, Index column) {
  const Index at = view.layout == Layout::row_major ? row * view.stride + column : row;
  return view.type == ScalarType::float32 ? static_cast<const float*>(view.data)[at]
                                          : static_cast<const double*>(view.data)[at];
}

/// Complete rows in host memory, of either type. A span is empty if the table has no such column.
struct RowViews {
  InputView x;
  InputView y;
  std::optional<InputView> weights;
  std::span<const double> times;
  std::span<const Index> keys;
  std::span<const Index> lines;

  Index count() const { return x.rows; }
  /// The rows whose weight is not zero, and the sum of the weights.
  std::pair<Index, double> counted() const;
};

/// The tables of one `fit`, read only as far into memory as its model needs.
class FitData {
 public:
  /// `known_features` are those of a model that is trained further.
  FitData(const FitArguments& arguments, std::vector<SourceColumn> known_features,
          Warnings& warnings);

  const std::string& name() const { return table_.name(); }
  const std::vector<SourceColumn>& columns() const { return columns_; }
  /// With several quantiles, the rows hold a copy of the targets for each.
  const std::vector<std::string>& target_names() const { return target_names_; }
  /// The targets' columns, each once.
  const std::vector<std::string>& target_columns() const { return table_.target_names(); }
  ColumnScan scan() const { return table_.scan(); }

  /// How the terms are formed and named.
  AccumulatorOptions terms() const;

  /// Sums a large table's training rows in constant memory. Where they are few, or are in memory
  /// already, it returns nothing, and `train` has them.
  std::optional<Accumulator> stream(Context& context);

  /// Reads the rows that `stream` summed into memory. False if they are there already, or came
  /// from a pipe.
  bool load_streamed_rows();

  /// Unless the rows were streamed.
  RowViews train() const { return views(split_.train); }
  RowViews validation() const { return views(split_.validation); }

  /// Hands over a part in chunks, once the model is fitted.
  void for_each(Part part, const std::function<void(const RowViews&)>& consume);

  /// Known once the rows are read.
  Index rows_dropped() const { return rows_dropped_; }
  Index rows_held_out() const { return split_.validation.count + split_.test.count; }

 private:
  template <class Body>
  auto with_type(Body body) const {
    return arguments_.reads_float32() ? body(float{}) : body(double{});
  }

  void load();
  void warn_of_dropped_rows(const TableReader& table, Index row_count) const;
  RowViews views(RowRange range) const;
  /// The rows that it dropped.
  Index read(TableReader& table, const std::function<void(const RowViews&)>& consume) const;

  const FitArguments& arguments_;
  Warnings& warnings_;
  TableReader table_;
  std::vector<SourceColumn> columns_;
  std::vector<std::string> target_names_;
  std::optional<std::variant<EncodedChunk<float>, EncodedChunk<double>>> samples_;
  Split split_;
  Index rows_dropped_ = 0;
  std::optional<TableReader> test_table_;
};

}  // namespace warpfit::table
