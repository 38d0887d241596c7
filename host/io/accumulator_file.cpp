// The `accumulator` kind of file.
#include <algorithm>
#include <array>
#include <cmath>

#include "io/document.hpp"
#include "least_squares/moments.hpp"
#include "math/terms.hpp"
#include "runtime/checks.hpp"
#include "warpfit/accumulator.hpp"
#include "warpfit/error.hpp"
#include "warpfit/save_file.hpp"

namespace warpfit {
namespace {

constexpr std::string_view kAccumulatorKind = "accumulator";
// In the order of their enumerations.
constexpr std::array<std::string_view, 4> kFormWords{"automatic", "fast", "careful", "refined"};
constexpr std::array<std::string_view, 2> kMissingWords{"error", "drop_row"};
constexpr std::array<std::string_view, 2> kTypeWords{"float32", "float64"};
constexpr double kMaxSavedExponent = 1024.0 * kMaxDegree;
// Sums of these cannot overflow.
constexpr Index kMaxSavedRows = Index{1} << 60;

void require_valid(bool condition, std::string_view members) {
  if (!condition) throw InvalidArgument("its " + std::string(members) + " are not valid");
}

template <class Enum>
std::string_view word_for(Enum value, std::span<const std::string_view> words) {
  return words[static_cast<std::size_t>(value)];
}

template <class Enum>
Enum value_for(const std::string& word, std::span<const std::string_view> words) {
  const auto found = std::ranges::find(words, word);
  require_valid(found != words.end(), "options");
  return static_cast<Enum>(found - words.begin());
}

int exponent_from(double value) {
  require_valid(std::abs(value) <= kMaxSavedExponent && value == std::trunc(value), "exponents");
  return static_cast<int>(value);
}

void write_moments(const Moments& moments, DocumentWriter& document) {
  document.add_count("features", moments.features);
  document.add_count("targets", moments.targets);
  document.add_count("rows", moments.rows);
  document.add_count("rows_dropped", moments.rows_dropped);
  document.add_number("log_weights", moments.log_weights);
  document.add_string("type", word_for(moments.type, kTypeWords));
  document.add_string("form_used", word_for(moments.form, kFormWords));
  document.add_string("device", moments.device.name());
  document.add_number("error", moments.error);
  document.add_numbers("ordinary_sizes", moments.ordinary_sizes);
  document.add_number("weight_exponent", moments.weight_exponent);
  document.add_numbers("exponents",
                       std::vector<double>(moments.exponents.begin(), moments.exponents.end()));
  document.add_numbers("shifts", moments.shifts);
  document.add_numbers("high", moments.high);
  document.add_numbers("low", moments.low);
  document.add_numbers("lowest", moments.lowest);
  if (!moments.formats.empty())
    document.add_numbers("feature_formats", flatten_column_formats(moments.formats));
}

void check_saved_moments(const Moments& moments) {
  const Index order =
      std::ssize(list_terms(moments.features, moments.degrees)) + moments.targets + 1;
  const auto is_triangle = [&](const std::vector<double>& words) {
    return std::ssize(words) == packed_index(order, 0);
  };
  require_valid(moments.order() == order && std::ssize(moments.shifts) == order &&
                    std::ssize(moments.ordinary_sizes) == moments.targets &&
                    is_triangle(moments.high) &&
                    (moments.low.empty() || is_triangle(moments.low)) &&
                    (moments.lowest.empty() || is_triangle(moments.lowest)),
                "sizes");
  require_valid(moments.weight_exponent % 2 == 0 && moments.exponents.back() == 0 &&
                    moments.shifts.back() == 0,
                "exponents");
  require_valid(std::max(moments.rows, moments.rows_dropped) <= kMaxSavedRows &&
                    (moments.rows == 0 || moments.weight().high > 0) && moments.error >= 0,
                "counts");
}

Moments read_moments(const DocumentReader& document, const AccumulatorOptions& options) {
  Moments moments{.features = document.count("features"),
                  .targets = document.count("targets"),
                  .intercept = options.intercept,
                  .rows = document.count("rows"),
                  .rows_dropped = document.count("rows_dropped"),
                  .log_weights = document.number("log_weights"),
                  .type = value_for<ScalarType>(document.word("type"), kTypeWords),
                  .form = value_for<Form>(document.word("form_used"), kFormWords),
                  .device = Device::parse(document.word("device")),
                  .error = document.number("error"),
                  .ordinary_sizes = document.numbers("ordinary_sizes"),
                  .weight_exponent = exponent_from(document.number("weight_exponent")),
                  .shifts = document.numbers("shifts"),
                  .high = document.numbers("high"),
                  .low = document.numbers("low"),
                  .lowest = document.numbers("lowest")};
  for (const double value : document.numbers("exponents")) {
    moments.exponents.push_back(exponent_from(value));
  }
  require_valid(moments.targets > 0 && (moments.features > 0 || options.intercept) &&
                    std::max(moments.features, moments.targets) <= kMaxColumns,
                "sizes");
  if (document.has("feature_formats")) {
    moments.formats = parse_column_formats(document.numbers("feature_formats"), moments.features);
  }
  check_accumulator_options(options, moments.features, moments.targets);
  if (std::ranges::any_of(options.degrees, [](Index degree) { return degree > 1; })) {
    moments.degrees = options.degrees;
  }
  check_saved_moments(moments);
  return moments;
}

}  // namespace

std::string Accumulator::serialize() const {
  DocumentWriter document(kAccumulatorKind);
  document.add_flag("has_intercept", options_.intercept);
  document.add_string("missing", word_for(options_.missing, kMissingWords));
  document.add_string("form", word_for(options_.form, kFormWords));
  document.add_counts("degrees", options_.degrees);
  document.add_names("feature_names", options_.feature_names);
  document.add_names("target_names", options_.target_names);
  document.add_columns("source_columns", options_.source_columns);
  if (!part_ids_.empty()) document.add_names("parts", part_ids_);
  if (moments_) write_moments(*moments_, document);
  return document.text();
}

Accumulator Accumulator::deserialize(std::string_view text, std::string_view origin) {
  Accumulator result;
  DocumentReader::read(text, origin, [&result](const DocumentReader& document) {
    document.require_kind(kAccumulatorKind);
    result.options_ = {.intercept = document.flag("has_intercept"),
                       .missing = value_for<Missing>(document.word("missing"), kMissingWords),
                       .form = value_for<Form>(document.word("form"), kFormWords),
                       .degrees = document.counts("degrees"),
                       .feature_names = document.names("feature_names"),
                       .target_names = document.names("target_names"),
                       .source_columns = document.columns("source_columns")};
    if (document.has("parts")) result.part_ids_ = document.names("parts");
    require_valid(std::ranges::is_sorted(result.part_ids_), "parts");
    if (document.has("features")) {
      result.moments_ = std::make_shared<const Moments>(read_moments(document, result.options_));
    }
  });
  return result;
}

void Accumulator::save(const std::filesystem::path& path) const { save_file(path, serialize()); }

Accumulator Accumulator::load(const std::filesystem::path& path) {
  const std::string text = read_document_file(path);
  Accumulator result = deserialize(text, path.string());
  if (result.rows_used() > 0) result.file_id_ = compute_document_id(text);
  return result;
}

}  // namespace warpfit
