#include "describe/describe.hpp"

#include <algorithm>
#include <cmath>

#include "describe/quartiles.hpp"
#include "describe/spread.hpp"
#include "report/dates.hpp"
#include "table/tally.hpp"

namespace warpfit::table {
namespace {

// Each is shared among the columns that need it.
constexpr std::size_t kSortedValues = 2 << 20;
constexpr std::size_t kWordBytes = 64 << 20;
constexpr std::size_t kMinSortedValues = 1024;

struct ColumnWork {
  ColumnDescription description;
  Quartiles quartiles;
  ValueCounts words;
  Spread spread;
};

std::vector<ColumnWork> start_work(const ColumnScan& scan) {
  const std::size_t numeric =
      std::ranges::count_if(scan.columns(), is_numeric, &ColumnScan::Column::kind);
  const auto share = [](std::size_t all, std::size_t among) {
    return all / std::max<std::size_t>(among, 1);
  };
  const Quartiles quartiles(std::max(share(kSortedValues, numeric), kMinSortedValues));
  const ValueCounts words(share(kWordBytes, scan.columns().size() - numeric));
  std::vector<ColumnWork> works(scan.columns().size(), {.quartiles = quartiles, .words = words});
  for (std::size_t i = 0; i < works.size(); ++i) {
    works[i].description.name = scan.columns()[i].name;
    works[i].description.kind = scan.columns()[i].kind;
  }
  return works;
}

// The column's values that are not missing.
void gather(const RowBatch& batch, std::size_t column, std::size_t width,
            std::vector<double>& values) {
  values.resize(batch.lines.size());
  std::size_t count = 0;
  for (std::size_t row = 0; row < batch.lines.size(); ++row) {
    values[count] = batch.values[row * width + column];
    count += std::isnan(values[count]) ? 0 : 1;
  }
  values.resize(count);
}

// All but the quartiles, which may need later passes too.
void count_values(const RowBatch& batch, const std::vector<double>& values, ColumnWork& work) {
  work.description.count += std::ssize(values);
  work.description.missing += std::ssize(batch.lines) - std::ssize(values);
  if (is_numeric(work.description.kind)) {
    work.spread.add(values);
  } else {
    for (const double value : values) work.words.add(batch.word(value));
  }
}

void read_pass(const ColumnScan& scan, bool first, std::vector<ColumnWork>& works) {
  std::vector<double> values;
  scan.read([&](const RowBatch& batch) {
    for (std::size_t column = 0; column < works.size(); ++column) {
      ColumnWork& work = works[column];
      if (!work.quartiles.needs_pass()) continue;
      gather(batch, column, works.size(), values);
      if (first) count_values(batch, values, work);
      if (is_numeric(work.description.kind)) work.quartiles.add(values);
    }
  });
  for (ColumnWork& work : works) {
    if (work.quartiles.needs_pass()) work.quartiles.end_pass();
  }
}

}  // namespace

const char* ColumnDescription::type() const {
  switch (kind) {
    case ColumnKind::number:
      return "number";
    case ColumnKind::date:
      return "date";
    case ColumnKind::text:
      return "text";
    case ColumnKind::identifier:
      return "identifier";
    default:
      return "empty";
  }
}

std::string ColumnDescription::date_text(double day) const {
  const auto is_midnight = [](double moment) { return moment == std::floor(moment); };
  const std::string date = report::format_date(day);
  const bool whole_days = is_midnight(quartiles.front()) && is_midnight(quartiles.back());
  return whole_days ? date : date + 'T' + report::format_clock(day);
}

std::vector<ColumnDescription> describe_columns(const ColumnScan& scan) {
  std::vector<ColumnWork> works = start_work(scan);
  const auto needs_pass = [](const ColumnWork& work) { return work.quartiles.needs_pass(); };
  for (bool first = true; std::ranges::any_of(works, needs_pass); first = false) {
    read_pass(scan, first, works);
  }
  std::vector<ColumnDescription> columns;
  for (auto& [description, quartiles, words, spread] : works) {
    description.mean = spread.mean();
    description.deviation = spread.deviation();
    description.quartiles = {spread.minimum(), quartiles.quartile(1), quartiles.quartile(2),
                             quartiles.quartile(3), spread.maximum()};
    description.words = words.summary();
    // The reader judges a column by its first rows.
    if (description.words.distinct > Index{kMaxLevels}) description.kind = ColumnKind::identifier;
    columns.push_back(std::move(description));
  }
  return columns;
}

}  // namespace warpfit::table
