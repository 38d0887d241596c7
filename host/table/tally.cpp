#include "table/tally.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "table/dates.hpp"
#include "table/text.hpp"

namespace warpfit::table {

void Example::keep_first(std::string_view cell, Index cell_line) {
  constexpr std::size_t kKeptBytes = 256;
  if (text.empty() && !cell.empty()) *this = {std::string(cell.substr(0, kKeptBytes)), cell_line};
}

void Tally::Evidence::add(std::string_view cell, char other_mark, const Readings& readings) {
  const bool has_other_mark = cell.find(other_mark) != std::string_view::npos;
  if (readings.is_ambiguous() && has_other_mark) ++grouped;
  if (readings.with_point && readings.with_comma) return;
  ++needing;
  if (has_other_mark) ++proofs;
}

void Tally::Evidence::merge(const Evidence& other) {
  needing += other.needing;
  grouped += other.grouped;
  proofs += other.proofs;
}

void Tally::add(const Field& field, Index line, bool has_declared_codes) {
  const std::string_view cell = field.text;
  if (is_missing(cell)) {
    if (is_missing_level(field, has_declared_codes)) return;
    ++missing_like_levels_;
    add_missing_like_level(trim(cell));
    return;
  }
  ++values_;
  if (distinct_.size() <= kMaxLevels) add_distinct(std::hash<std::string_view>()(trim(cell)));
  const Readings readings(cell);
  if (!readings.is_number()) {
    add_other(cell, line);
    return;
  }
  ++numbers_;
  if (readings.with_point) point_.add(cell, ',', readings);
  if (readings.with_comma) comma_.add(cell, '.', readings);
  if (readings.is_ambiguous()) ambiguous_number.keep_first(cell, line);
  if (readings.with_point) add_compact_date(trim(cell), *readings.with_point);
}

void Tally::add_missing_like_level(std::string_view cell) {
  if (first_missing_like_level_.empty()) first_missing_like_level_ = cell;
  if (!cell.empty() && cell != first_missing_like_level_) missing_like_levels_differ_ = true;
}

void Tally::add_compact_date(std::string_view cell, double number) {
  if (!read_compact_date(cell)) return;
  if (number >= 1e6) {
    ++compact_dates_;
    return;
  }
  ++compact_months_;
  if (std::fmod(number, 100) > 4) ++months_after_april_;
  min_month_ = std::min(min_month_, number);
  max_month_ = std::max(max_month_, number);
}

// Under 4% of arbitrary 8-digit numbers end in a valid month and day. YYYYMM is weaker evidence: it
// must span years, which a counter does not, and pass April, which YYYY0Q quarters do not.
bool Tally::holds_compact_dates() const {
  const bool has_months =
      months_after_april_ > 0 && max_month_ - min_month_ > 12 && distinct_.size() >= 4;
  const std::size_t count = compact_dates_ + (has_months ? compact_months_ : 0);
  return count > 0 && 10 * (count + dates_) >= 9 * values_;
}

void Tally::add_other(std::string_view cell, Index line) {
  word.keep_first(cell, line);
  const DateReadings date = read_date(cell);
  if (!date.is_date()) {
    if (is_quantity(cell)) ++quantities_;
    return;
  }
  ++dates_;
  if (date.needs_order) ++needing_order_;
  if (!date.month_first) ++only_day_first_;
  if (!date.day_first) ++only_month_first_;
  if (date.short_year) short_year.keep_first(cell, line);
}

void Tally::add_distinct(std::size_t hash) {
  const auto place = std::ranges::lower_bound(distinct_, hash);
  if (place == distinct_.end() || *place != hash) distinct_.insert(place, hash);
}

void Tally::merge(const Tally& later, Index first_line) {
  for (const auto count :
       {&Tally::values_, &Tally::missing_like_levels_, &Tally::numbers_, &Tally::compact_dates_,
        &Tally::compact_months_, &Tally::months_after_april_, &Tally::quantities_, &Tally::dates_,
        &Tally::needing_order_, &Tally::only_day_first_, &Tally::only_month_first_}) {
    this->*count += later.*count;
  }
  for (const auto example : {&Tally::word, &Tally::ambiguous_number, &Tally::short_year}) {
    (this->*example).keep_first((later.*example).text, first_line + (later.*example).line);
  }
  add_missing_like_level(later.first_missing_like_level_);
  missing_like_levels_differ_ = missing_like_levels_differ_ || later.missing_like_levels_differ_;
  min_month_ = std::min(min_month_, later.min_month_);
  max_month_ = std::max(max_month_, later.max_month_);
  point_.merge(later.point_);
  comma_.merge(later.comma_);
  for (const std::size_t hash : later.distinct_) {
    if (distinct_.size() <= kMaxLevels) add_distinct(hash);
  }
}

ColumnKind Tally::kind() const {
  if (values_ == 0) return missing_like_levels_differ_ ? ColumnKind::text : ColumnKind::empty;
  if (holds_compact_dates()) return ColumnKind::date;
  if (is_mostly_numbers()) return ColumnKind::number;
  if (2 * dates_ >= values_) return ColumnKind::date;
  if (distinct_.size() <= kMaxLevels && 2 * distinct_.size() <= values_) return ColumnKind::text;
  // A column of prices like "$5" is numbers to be corrected, not labels to be left out.
  if (is_mostly_quantities()) return ColumnKind::number;
  const bool has_few_levels =
      distinct_.size() < kMaxLevels && 2 * (distinct_.size() + 1) <= values_ + missing_like_levels_;
  return has_few_levels ? ColumnKind::text : ColumnKind::identifier;
}

bool Tally::is_conclusive(std::size_t rows, bool date_order_given) const {
  constexpr std::size_t kEnoughValues = 20;
  if (values_ == 0 || values_ < std::min(kEnoughValues, rows)) return false;
  const auto is_nearly_all = [this](std::size_t count) { return 10 * count >= 9 * values_; };
  // A few distinct numbers may be valid dates by chance.
  if (is_nearly_all(compact_dates_ + compact_months_)) return distinct_.size() >= kEnoughValues;
  if (is_nearly_all(numbers_)) return true;
  if (is_nearly_all(dates_)) return needing_order_ == 0 || date_order_given || date_order();
  // After twice kMaxLevels values, only the count of levels can still make an identifier.
  return is_nearly_all(values_ - numbers_ - dates_) &&
         (distinct_.size() > kMaxLevels || values_ >= 2 * kMaxLevels);
}

std::optional<DecimalSeparator> Tally::mark() const {
  const bool more_points = point_.needing >= comma_.needing;
  if (kind() != ColumnKind::number || !(more_points ? point_ : comma_).convincing()) return {};
  return more_points ? DecimalSeparator::point : DecimalSeparator::comma;
}

std::optional<DateOrder> Tally::date_order() const {
  if (only_day_first_ + only_month_first_ == 0) return {};
  return only_day_first_ >= only_month_first_ ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace warpfit::table
