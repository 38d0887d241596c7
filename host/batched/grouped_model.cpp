// A model for each key: how it is made, saved and applied.
#include "warpfit/grouped_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "batched/arrays.hpp"
#include "batched/resident_data.hpp"
#include "io/network_file.hpp"
#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "warpfit/save_file.hpp"
#include "warpfit/saved_model.hpp"

namespace warpfit {
namespace {

constexpr std::string_view kGroupedKind = "grouped";

void check_grouped_model(const GroupedModel& model) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw InvalidArgument(fmt::format("a grouped model must have {}", rule));
  };
  const auto none_or = [](const auto& values, Index count) {
    return values.empty() || std::ssize(values) == count;
  };
  const Index keys = std::ssize(model.keys);
  require(std::min(model.features, model.targets) >= 1 &&
              std::max(model.features, model.targets) <= kMaxColumns,
          "from 1 to 16384 features and targets");
  require(std::ranges::adjacent_find(model.keys, std::greater_equal()) == model.keys.end(),
          "distinct keys, in ascending order");
  require(std::ssize(model.coefficients) == keys * model.targets * model.terms(),
          "a coefficient for each key, target and term");
  require(none_or(model.key_labels, keys) && none_or(model.feature_names, model.features) &&
              none_or(model.target_names, model.targets),
          "no names, or one for each key, feature and target");
  check_source_columns(model.source_columns, model.features);
  Index level_count = 0;
  for (const SourceColumn& column : model.source_columns) level_count += std::ssize(column.levels);
  const std::vector<Index>& unseen = model.unseen_levels;
  require(std::ranges::adjacent_find(unseen, std::greater_equal()) == unseen.end() &&
              (unseen.empty() ||
               (unseen.front() >= 0 && unseen.back() < keys * model.targets * level_count)),
          "unseen_levels that ascend and are less than keys x targets x levels");
}

// Keys are saved as text, because many readers of JSON round a number past 2^53.
std::int64_t parse_key(const std::string& text) {
  std::int64_t key = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), key);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw InvalidArgument("a key is not a whole number");
  }
  return key;
}

GroupedModel read_grouped_model(const DocumentReader& document) {
  document.require_kind(kGroupedKind);
  GroupedModel model{.features = document.count("features"),
                     .targets = document.count("targets"),
                     .has_intercept = document.flag("has_intercept"),
                     .coefficients = document.numbers("coefficients"),
                     .key_labels = document.names("key_labels"),
                     .feature_names = document.names("feature_names"),
                     .target_names = document.names("target_names"),
                     .source_columns = document.columns("source_columns")};
  for (const std::string& name : document.names("key_name")) model.key_name = name;
  for (const std::string& key : document.names("keys")) model.keys.push_back(parse_key(key));
  if (document.has("unseen_levels")) model.unseen_levels = document.counts("unseen_levels");
  check_grouped_model(model);
  return model;
}

}  // namespace

GroupedModel make_grouped_model(Context& context, const Groups& groups, const ManyFits& fits) {
  const Index each = fits.targets * fits.terms;
  if (fits.status.size != groups.count() || fits.coefficients.size != groups.count() * each) {
    throw InvalidArgument("fits must be what fit_groups gave for these groups, with coefficients");
  }
  GroupedModel model{.features = fits.terms - (fits.has_intercept ? 1 : 0),
                     .targets = fits.targets,
                     .has_intercept = fits.has_intercept};
  const std::vector<ManyStatus> status = fits.status.to_host(context);
  const std::vector<double> coefficients = fits.coefficients.to_host(context);
  for (Index g = 0; g < groups.count(); ++g) {
    if (status[g] != ManyStatus::ok && status[g] != ManyStatus::rank_deficient) continue;
    model.keys.push_back(groups.keys()[g]);
    for (const double value : std::span(coefficients).subspan(g * each, each)) {
      model.coefficients.push_back(std::isnan(value) ? 0 : value);
    }
  }
  return model;
}

FlatArray<double> predict(Context& context, const GroupedModel& model, const InputView& x,
                          const Groups& groups) {
  check_grouped_model(model);
  check_view(x, "x");
  if (x.cols != model.features || x.rows == 0) {
    throw InvalidArgument(fmt::format("x is {} x {}; it needs rows of the model's {} features",
                                      x.rows, x.cols, model.features));
  }
  Backends& backends = Backends::of(context);
  Backend& backend = backends.for_views({x, "x"}, {x, "x"});
  const many::ResidentData rows(backend, {.x = x}, groups);

  const Index each = model.targets * model.terms();
  std::vector<double> coefficients(groups.count() * each, many::undefined());
  auto known = model.keys.begin();
  for (Index g = 0; g < groups.count(); ++g) {
    known = std::lower_bound(known, model.keys.end(), groups.keys()[g]);
    if (known == model.keys.end() || *known != groups.keys()[g]) continue;
    std::copy_n(&model.coefficients[(known - model.keys.begin()) * each], each,
                &coefficients[g * each]);
  }
  const FlatArray<double> placed = many::upload<double>(backend, coefficients);
  const FlatArray<double> predictions = many::allocate<double>(backend, x.rows * model.targets);
  many::Job job = rows.job(model.targets, model.has_intercept);
  job.out = {.coefficients = placed.data(), .fitted = predictions.data()};
  job.items = x.rows;
  backend.many().apply(job, rows.lists());
  return many::move_to(x.memory == Memory::host ? backends.cpu() : backend, backend, predictions);
}

std::string serialize(const GroupedModel& model) {
  check_grouped_model(model);
  if (!all_finite(model.coefficients)) {
    throw InvalidArgument("a grouped model must have finite coefficients");
  }
  std::vector<std::string> keys(model.keys.size());
  std::ranges::transform(model.keys, keys.begin(), [](auto key) { return std::to_string(key); });
  DocumentWriter document(kGroupedKind);
  document.add_count("features", model.features);
  document.add_count("targets", model.targets);
  document.add_flag("has_intercept", model.has_intercept);
  document.add_names("key_name", {&model.key_name, 1});
  document.add_names("feature_names", model.feature_names);
  document.add_names("target_names", model.target_names);
  document.add_columns("source_columns", model.source_columns);
  document.add_names("keys", keys);
  document.add_names("key_labels", model.key_labels);
  document.add_numbers("coefficients", model.coefficients);
  if (!model.unseen_levels.empty()) document.add_counts("unseen_levels", model.unseen_levels);
  return document.text();
}

GroupedModel deserialize_grouped_model(std::string_view text, std::string_view origin) {
  GroupedModel model;
  DocumentReader::read(text, origin, [&model](const DocumentReader& document) {
    model = read_grouped_model(document);
  });
  return model;
}

void save_model(const GroupedModel& model, const std::filesystem::path& path) {
  save_file(path, serialize(model));
}

GroupedModel load_grouped_model(const std::filesystem::path& path) {
  return deserialize_grouped_model(read_document_file(path), path.string());
}

SavedModel load_saved_model(const std::filesystem::path& path) {
  SavedModel model;
  DocumentReader::read(read_document_file(path), path.string(), [&](const auto& document) {
    if (document.word("kind") == kGroupedKind) {
      model = read_grouped_model(document);
    } else {
      std::visit([&](auto&& kind) { model = std::forward<decltype(kind)>(kind); },
                 read_any_model(document));
    }
  });
  return model;
}

}  // namespace warpfit
