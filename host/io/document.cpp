#include "io/document.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <system_error>

#include "warpfit/error.hpp"

namespace warpfit {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kFormat = "warpfit-model";
constexpr int kVersion = 2;
// The deepest value is a byte of a level of a column.
constexpr int kMaxDepth = 6;
constexpr std::array<std::string_view, 3> kColumnKinds{"number", "date", "text"};

// The last member and the closing brace, which follow `body`.
std::string trailer(std::string_view body) {
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return fmt::format("  \"crc32\": \"{:08x}\"\n}}\n", checksum);
}

bool checksum_matches(std::string_view text) {
  const std::size_t length = trailer("").size();
  return text.size() > length && text.ends_with(trailer(text.substr(0, text.size() - length)));
}

template <class T, class Convert>
Json array_of(std::span<const T> values, Convert convert) {
  Json array = Json::array();
  for (const T& value : values) array.push_back(convert(value));
  return array;
}

template <class Convert>
auto items_of(const Json& array, Convert convert) {
  std::vector<decltype(convert(array))> items;
  for (const Json& item : array.get_ref<const Json::array_t&>()) items.push_back(convert(item));
  return items;
}

// A JSON string holds only UTF-8, so any other name becomes an array of its bytes.
Json name_to_json(const std::string& name) {
  try {
    Json(name).dump();
    return name;
  } catch (const Json::type_error&) {
    return std::vector<std::uint8_t>(name.begin(), name.end());
  }
}

Index count_from_json(const Json& value) {
  const auto count = value.get_ref<const Json::number_unsigned_t&>();
  if (count > std::numeric_limits<Index>::max()) throw InvalidArgument("a count is too large");
  return static_cast<Index>(count);
}

double number_from_json(const Json& value) { return value.get<double>(); }

std::string name_from_json(const Json& name) {
  if (!name.is_array()) return name.get<std::string>();
  const std::vector<Index> bytes = items_of(name, count_from_json);
  return {bytes.begin(), bytes.end()};
}

Json column_to_json(const SourceColumn& column) {
  Json object{{"name", name_to_json(column.name)},
              {"kind", kColumnKinds.at(static_cast<std::size_t>(column.kind))}};
  if (!column.levels.empty()) object["levels"] = array_of<std::string>(column.levels, name_to_json);
  if (!column.has_reference_level) object["has_reference_level"] = false;
  if (column.missing_codes) {
    object["missing_codes"] = array_of<std::string>(*column.missing_codes, name_to_json);
  }
  return object;
}

SourceColumn column_from_json(const Json& object) {
  const auto* kind = std::ranges::find(kColumnKinds, object.at("kind").get<std::string>());
  if (kind == kColumnKinds.end()) throw InvalidArgument("a column is of an unknown kind");
  SourceColumn column{name_from_json(object.at("name")),
                      static_cast<SourceColumn::Kind>(kind - kColumnKinds.begin())};
  if (object.contains("levels")) column.levels = items_of(object.at("levels"), name_from_json);
  column.has_reference_level = object.value("has_reference_level", true);
  if (object.contains("missing_codes")) {
    column.missing_codes = items_of(object.at("missing_codes"), name_from_json);
  }
  return column;
}

bool check_nesting_depth(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  if (depth > kMaxDepth) throw InvalidArgument("its values are nested too deeply");
  return true;
}

}  // namespace

DocumentWriter::DocumentWriter(std::string_view kind) : body_("{\n") {
  add_string("format", kFormat);
  add_count("version", kVersion);
  add_string("kind", kind);
}

void DocumentWriter::add(std::string_view key, std::string_view json) {
  body_ += fmt::format("  \"{}\": {},\n", key, json);
}

void DocumentWriter::add_flag(std::string_view key, bool value) { add(key, Json(value).dump()); }

void DocumentWriter::add_count(std::string_view key, Index value) { add(key, Json(value).dump()); }

void DocumentWriter::add_counts(std::string_view key, std::span<const Index> values) {
  add(key, array_of(values, std::identity()).dump());
}

void DocumentWriter::add_number(std::string_view key, double value) {
  add(key, Json(value).dump());
}

void DocumentWriter::add_numbers(std::string_view key, std::span<const double> values) {
  add(key, array_of(values, std::identity()).dump());
}

void DocumentWriter::add_string(std::string_view key, std::string_view value) {
  add(key, Json(value).dump());
}

void DocumentWriter::add_names(std::string_view key, std::span<const std::string> names) {
  add(key, array_of(names, name_to_json).dump());
}

void DocumentWriter::add_columns(std::string_view key, std::span<const SourceColumn> columns) {
  add(key, array_of(columns, column_to_json).dump());
}

std::string DocumentWriter::text() const { return body_ + trailer(body_); }

struct DocumentReader::Members {
  Json object;

  const Json& at(std::string_view key) const { return object.at(std::string(key)); }
};

void DocumentReader::read(std::string_view text, std::string_view origin,
                          const std::function<void(const DocumentReader&)>& take) {
  const auto damaged = [origin](std::string_view why) {
    return FileError(fmt::format("the model file '{}' is damaged: {}", origin, why));
  };
  try {
    const Members members{Json::parse(text, check_nesting_depth, /*allow_exceptions=*/false)};
    if (!members.object.is_object()) throw InvalidArgument("it is cut short, or is not JSON");
    const DocumentReader reader(members, origin);
    // The version comes first: a later one may define another checksum.
    const Index version = reader.count("version");
    if (version > kVersion) {
      throw FileError(
          fmt::format("'{}' has model format version {}, and this warpfit reads up to "
                      "version {}: use a newer warpfit",
                      origin, version, kVersion));
    }
    if (!checksum_matches(text)) throw InvalidArgument("its checksum does not match its contents");
    if (version < 1) throw InvalidArgument("its version is not valid");
    take(reader);
  } catch (const Json::exception& error) {
    throw damaged(error.what());
  } catch (const InvalidArgument& error) {
    throw damaged(error.what());
  }
}

void DocumentReader::require_kind(std::string_view kind) const {
  if (word("kind") == kind) return;
  throw FileError(fmt::format("'{}' holds a model of kind {}, not \"{}\"", origin_,
                              members_.at("kind").dump(-1, ' ', /*ensure_ascii=*/true), kind));
}

bool DocumentReader::has(std::string_view key) const {
  return members_.object.contains(std::string(key));
}

bool DocumentReader::flag(std::string_view key) const { return members_.at(key).get<bool>(); }

Index DocumentReader::count(std::string_view key) const {
  return count_from_json(members_.at(key));
}

std::vector<Index> DocumentReader::counts(std::string_view key) const {
  return items_of(members_.at(key), count_from_json);
}

double DocumentReader::number(std::string_view key) const {
  return number_from_json(members_.at(key));
}

std::vector<double> DocumentReader::numbers(std::string_view key) const {
  return items_of(members_.at(key), number_from_json);
}

std::string DocumentReader::word(std::string_view key) const {
  return members_.at(key).get<std::string>();
}

std::vector<std::string> DocumentReader::names(std::string_view key) const {
  return items_of(members_.at(key), name_from_json);
}

std::vector<SourceColumn> DocumentReader::columns(std::string_view key) const {
  return items_of(members_.at(key), column_from_json);
}

std::string compute_document_id(std::string_view text) {
  const auto* bytes = reinterpret_cast<const Bytef*>(text.data());
  return fmt::format("{:08x}{:08x}", crc32_z(0, bytes, text.size()),
                     adler32_z(1, bytes, text.size()));
}

std::string read_document_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  do {
    file.read(block.data(), block.size());
    if (!file && !file.eof()) {
      throw FileError(fmt::format("cannot read '{}': {}", path.string(),
                                  std::generic_category().message(errno)));
    }
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (text.find(kFormat) == std::string::npos) {
      throw FileError(fmt::format("'{}' is not a warpfit model, or is damaged", path.string()));
    }
  } while (file);
  return text;
}

}  // namespace warpfit
