// There may be millions of fits, so both forms are written as they are made.
#include "many/many_results.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <future>

#include "report/dates.hpp"
#include "table/json_writer.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

using Each = ManyOutput::Each;

class BufferedOutput {
 public:
  void add(std::string_view text) { text_.append(text); }
  void add_count(Index count) { fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), count); }
  void add_number(double value, std::string_view undefined) {
    if (!std::isfinite(value)) return add(undefined);
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), value);
  }

  /// Writes what it holds, if that is at least `least` bytes.
  void flush(std::size_t least = 1 << 18) {
    if (text_.size() < least) return;
    write_output({text_.data(), text_.size()});
    text_.clear();
  }

 private:
  fmt::memory_buffer text_;
};

// One target's values of an output, for a fit or a row.
std::span<const double> values_of(const ManyFits& fits, const ManyOutput& output, Index place,
                                  Index target) {
  const Index count = output.each == Each::term ? fits.terms : 1;
  return {(fits.*output.values).data() + (place * fits.targets + target) * count,
          static_cast<std::size_t>(count)};
}

// The targets of a fit differ in these only if one of them has a missing value.
ManyStatus get_target_status(const ManyFits& fits, Index fit, Index target) {
  return fits.target_status.size > 0 ? fits.target_status[fit * fits.targets + target]
                                     : fits.status[fit];
}

Index get_target_row_count(const ManyFits& fits, Index fit, Index target) {
  return fits.target_rows_used.size > 0 ? fits.target_rows_used[fit * fits.targets + target]
                                        : fits.rows_used[fit];
}

bool has_row_outputs(const ManyResults& results) {
  return std::ranges::count(results.outputs, Each::row, &ManyOutput::each) > 0;
}

// A negative number is no formula, and must still match its key in a join.
std::string key_field(const std::string& label) {
  const bool negative = label.size() > 1 && label[0] == '-' &&
                        label.find_first_not_of("0123456789.", 1) == std::string::npos;
  return negative ? label : csv_field(label);
}

// A date's time of day, to the microsecond, which is all that a count of days holds.
struct Moment {
  static constexpr Index kMicroseconds = 1'000'000;

  explicit Moment(double time) {
    const double day = std::floor(time);
    const Index since_midnight = std::llround((time - day) * report::kSecondsInDay * kMicroseconds);
    const Index seconds = since_midnight / kMicroseconds;
    whole_seconds = day + static_cast<double>(seconds) / report::kSecondsInDay;
    microseconds = since_midnight % kMicroseconds;
  }

  double whole_seconds;  // In days.
  Index microseconds;
};

class ManyCsv {
 public:
  explicit ManyCsv(const ManyResults& results)
      : results_(results), by_rows_(results.windows || has_row_outputs(results)) {
    std::ranges::transform(results.labels, std::back_inserter(labels_), key_field);
    std::ranges::transform(results.targets, std::back_inserter(targets_), csv_field);
    for (const double time : results.dates ? results.times : std::span<const double>()) {
      if (!(time > std::floor(time))) continue;
      clocks_ = true;
      fractions_ |= Moment(time).microseconds > 0;
    }
  }

  // Formatting takes longer than fitting, so threads share it, a block of lines each.
  void write(int threads) const {
    constexpr Index kBlockNumbers = 1 << 15;
    const ManyFits& fits = results_.fits;
    const Index lines = by_rows_ ? results_.rows : fits.fits;
    const Index each = 1 + kBlockNumbers / (fits.targets * fits.terms);
    const auto format_block = [&](Index first) {
      BufferedOutput out;
      for (Index line = first; line < std::min(lines, first + each); ++line) {
        for (Index target = 0; target < fits.targets; ++target) add_line(out, line, target);
      }
      return out;
    };
    // Given both policies, a block is deferred only if no thread can be started.
    const std::launch policy = threads > 1 && lines > each
                                   ? std::launch::async | std::launch::deferred
                                   : std::launch::deferred;
    header().flush(0);
    std::deque<std::future<BufferedOutput>> blocks;
    for (Index first = 0; first < lines || !blocks.empty(); blocks.pop_front()) {
      for (; first < lines && std::ssize(blocks) < threads; first += each) {
        blocks.push_back(std::async(policy, format_block, first));
      }
      blocks.front().get().flush(0);
    }
  }

 private:
  BufferedOutput header() const {
    BufferedOutput out;
    if (results_.grouped) out.add("key,");
    if (by_rows_) out.add(results_.windows ? "end_row," : "row,");
    if (!results_.times.empty()) out.add("time,");
    out.add("target,status,rows_used");
    for (const ManyOutput& output : results_.outputs) {
      const std::string column(output.column);
      if (output.each != Each::term) {
        out.add(',' + column);
        continue;
      }
      for (const std::string& term : results_.terms) out.add(',' + csv_field(column + term));
    }
    out.add("\n");
    return out;
  }

  void add_line(BufferedOutput& out, Index line, Index target) const {
    const ManyFits& fits = results_.fits;
    const Index group = by_rows_ ? results_.group_of(line) : line;
    const Index fit = results_.windows ? line : group;
    if (results_.grouped) {
      if (group >= 0) out.add(labels_[group]);
      out.add(",");
    }
    if (by_rows_) {
      out.add_count(line + 1);
      out.add(",");
    }
    if (!results_.times.empty()) add_time(out, results_.times[line]);
    out.add(targets_[target]);
    out.add(",");
    out.add(name_of(fit < 0 ? ManyStatus::dropped : get_target_status(fits, fit, target)));
    out.add(",");
    out.add_count(fit < 0 ? 0 : get_target_row_count(fits, fit, target));
    for (const ManyOutput& output : results_.outputs) {
      const Index place = output.each == Each::row ? line : fit;
      for (Index k = 0; k < (output.each == Each::term ? fits.terms : 1); ++k) {
        out.add(",");
        if (fit >= 0) out.add_number(values_of(fits, output, place, target)[k], "");
      }
    }
    out.add("\n");
  }

  void add_time(BufferedOutput& out, double time) const {
    if (results_.dates && !std::isnan(time)) {
      const Moment moment(time);
      out.add(report::format_date(moment.whole_seconds));
      if (clocks_) out.add('T' + report::format_clock(moment.whole_seconds));
      if (fractions_) out.add(fmt::format(".{:06}", moment.microseconds));
      if (clocks_) out.add("Z");
    } else {
      out.add_number(time, "");
    }
    out.add(",");
  }

  const ManyResults& results_;
  bool by_rows_;
  bool clocks_ = false;     // Some time is not midnight.
  bool fractions_ = false;  // Some time is not a whole second.
  std::vector<std::string> labels_;
  std::vector<std::string> targets_;
};

// JsonWriter is too slow for a million keys, and most need no escape.
std::string json_string(const std::string& text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, plain)) return '"' + text + '"';
  JsonWriter json;
  json.set("", text);
  std::string quoted = json.text();
  quoted.pop_back();
  return quoted;
}

// A line for each group or window.
class ManyJson {
 public:
  explicit ManyJson(const ManyResults& results)
      : results_(results),
        fits_(results.fits),
        members_(std::max<std::size_t>(results.labels.size(), 1)) {
    std::ranges::transform(results.targets, std::back_inserter(targets_), json_string);
    if (!results.windows && !has_row_outputs(results)) return;
    for (Index row = 0; row < results.rows; ++row) {
      const bool placed =
          results.group_of(row) >= 0 &&
          (!results.windows || (fits_.status[row] != ManyStatus::dropped &&
                                fits_.status[row] != ManyStatus::incomplete_window));
      if (placed) members_[results.group_of(row)].push_back(row);
    }
    if (results.times.empty()) return;
    for (std::vector<Index>& rows : members_) {
      std::ranges::sort(rows, {}, [&results](Index row) { return results.times[row]; });
    }
  }

  void write(const Warnings& warnings) {
    JsonWriter head;
    head.set("/model", results_.model);
    head.set("/device", fits_.device.name());
    head.set("/rows_used", results_.rows_used);
    head.set("/rows_dropped", results_.rows_dropped);
    head.set("/status", std::string("ok"));
    head.set("/warnings", warnings.messages());
    head.set("/terms", results_.terms);
    const std::string text = head.text();
    out_.add(std::string_view(text).substr(0, text.rfind("\n}")));
    out_.add(",\n  ");
    if (results_.grouped) {
      out_.add("\"groups\": ");
      add_list(std::ssize(results_.labels), [this](Index group) { add_group(group); });
    } else {
      add_windows(members_[0]);
    }
    out_.add("\n}\n");
    out_.flush(0);
  }

 private:
  template <class Item>
  void add_list(Index count, Item add_item) {
    out_.add("[");
    for (Index i = 0; i < count; ++i) {
      if (i > 0) out_.add(",");
      add_item(i);
      out_.flush();
    }
    out_.add("]");
  }

  void add_numbers(std::span<const double> values) {
    add_list(std::ssize(values), [&](Index i) { out_.add_number(values[i], "null"); });
  }

  void add_group(Index group) {
    const std::vector<Index>& rows = members_[group];
    out_.add("\n    {\"key\": " + json_string(results_.labels[group]) + ", ");
    if (results_.windows) {
      out_.add(rows.empty() ? R"("status": "too_few_rows", )" : R"("status": "ok", )");
      add_windows(rows);
    } else {
      if (has_row_outputs(results_)) {
        out_.add("\"rows\": ");
        add_list(std::ssize(rows), [&](Index i) { out_.add_count(rows[i] + 1); });
        out_.add(", ");
      }
      add_fit(group, rows);
    }
    out_.add("}");
  }

  void add_windows(std::span<const Index> rows) {
    out_.add("\"windows\": ");
    add_list(std::ssize(rows), [&](Index i) {
      out_.add("\n      {\"end_row\": ");
      out_.add_count(rows[i] + 1);
      out_.add(", ");
      add_fit(rows[i], rows.subspan(i, 1));
      out_.add("}");
    });
  }

  void add_fit(Index fit, std::span<const Index> rows) {
    out_.add(R"("status": ")");
    out_.add(name_of(fits_.status[fit]));
    out_.add(R"(", "rows_used": )");
    out_.add_count(fits_.rows_used[fit]);
    if (results_.model == "ols") add_rank(fit);
    out_.add(", \"targets\": ");
    add_list(fits_.targets, [&](Index target) {
      out_.add("{\"name\": ");
      out_.add(targets_[target]);
      if (fits_.target_status.size > 0) {
        out_.add(R"(, "status": ")");
        out_.add(name_of(get_target_status(fits_, fit, target)));
        out_.add(R"(", "rows_used": )");
        out_.add_count(get_target_row_count(fits_, fit, target));
      }
      for (const ManyOutput& output : results_.outputs) add_output(output, fit, rows, target);
      out_.add("}");
    });
  }

  void add_rank(Index fit) {
    if (fits_.status[fit] > ManyStatus::rank_deficient) return;
    const Index rank = std::ranges::count_if(values_of(fits_, kManyOutputs[0], fit, 0),
                                             [](double value) { return !std::isnan(value); });
    out_.add(", \"rank\": ");
    out_.add_count(rank);
    out_.add(", \"df_residual\": ");
    out_.add_count(fits_.rows_used[fit] - rank);
  }

  void add_output(const ManyOutput& output, Index fit, std::span<const Index> rows, Index target) {
    // As for a single fit, the RMSE is that of a part of the rows.
    const bool rmse = output.values == &ManyFits::rmse;
    out_.add(", \"");
    out_.add(output.name);
    out_.add(rmse ? R"(": {"train": )" : "\": ");
    const auto add_value = [&](Index place) {
      out_.add_number(values_of(fits_, output, place, target)[0], "null");
    };
    if (output.each == Each::term) add_numbers(values_of(fits_, output, fit, target));
    if (output.each == Each::fit) add_value(fit);
    if (output.each == Each::row) add_list(std::ssize(rows), [&](Index i) { add_value(rows[i]); });
    if (rmse) out_.add("}");
  }

  const ManyResults& results_;
  const ManyFits& fits_;
  std::vector<std::vector<Index>> members_;  // Each group's rows that have a fit, in order of time.
  std::vector<std::string> targets_;
  BufferedOutput out_;
};

}  // namespace

void write_many_csv(const ManyResults& results, int threads) { ManyCsv(results).write(threads); }

void write_many_json(const ManyResults& results, const Warnings& warnings) {
  ManyJson(results).write(warnings);
}

}  // namespace warpfit::table
