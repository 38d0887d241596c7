#include "report/collector.hpp"

#include "report/collected.hpp"
#include "report/panel.hpp"

namespace warpfit::report {
namespace {

template <class T>
double typed_value(const InputView& view, Index row, Index column) {
  if (view.layout == Layout::column_pointers) {
    return static_cast<const T* const*>(view.column_pointers)[column][row];
  }
  const bool by_rows = view.layout == Layout::row_major;
  return static_cast<const T*>(
      view.data)[by_rows ? row * view.stride + column : column * view.stride + row];
}

double value_at(const InputView& view, Index row, Index column) {
  return view.type == ScalarType::float32 ? typed_value<float>(view, row, column)
                                          : typed_value<double>(view, row, column);
}

Index hue_level(const Collected& kept, const InputView& x, Index row) {
  const Index first_level = kept.hue.first_encoded_level();
  for (Index level = first_level; level < std::ssize(kept.hue.levels); ++level) {
    if (value_at(x, row, kept.hue_place + level - first_level) != 0) return level;
  }
  return 0;
}

}  // namespace

Collector::Collector(const std::vector<SourceColumn>& columns,
                     const std::vector<std::string>& targets,
                     const std::vector<std::string>& target_columns)
    : collected_(std::make_unique<Collected>()) {
  Collected& kept = *collected_;
  Index place = 0;
  for (const SourceColumn& column : columns) {
    if (column.kind == SourceColumn::Kind::text) {
      const Index levels = std::ssize(column.levels);
      if (kept.hue.levels.empty() && levels > 1 && levels <= kColours) {
        kept.hue = column;
        kept.hue_place = place;
      }
      ++kept.text_columns;
      place += column.feature_count();
      continue;
    }
    if (++kept.all_features <= Collected::kMaxFeatures) {
      const bool date = column.kind == SourceColumn::Kind::date;
      kept.features.push_back({column.name, date ? Scale::date : Scale::linear, place});
    }
    ++place;
  }
  kept.all_targets = targets.size();
  kept.target_columns = target_columns.empty() ? targets : target_columns;
  kept.targets = targets;
  kept.targets.resize(std::min(targets.size(), Collected::kMaxTargets));
  kept.parts.assign(3, KeptRows(kept.hue_column() + 1));
}

Collector::~Collector() = default;

void Collector::add(Part part, const InputView& x, const InputView& y, const InputView& predicted) {
  Collected& kept = *collected_;
  std::vector<double> values(kept.hue_column() + 1);
  for (Index row = 0; row < y.rows; ++row) {
    double* next = values.data();
    for (const Feature& feature : kept.features) *next++ = value_at(x, row, feature.place);
    for (Index target = 0; target < std::ssize(kept.targets); ++target) {
      const double actual = value_at(y, row, target);
      const double fitted = value_at(predicted, row, target);
      for (const double value : {actual, fitted, actual - fitted}) *next++ = value;
    }
    *next = static_cast<double>(hue_level(kept, x, row));
    kept.parts[static_cast<int>(part)].add(values);
  }
}

}  // namespace warpfit::report
