#include "table/json_writer.hpp"

#include <nlohmann/json.hpp>

namespace warpfit::table {

std::string JsonWriter::text() const {
  using Json = nlohmann::ordered_json;
  Json document = Json::object();
  for (const auto& [path, value] : values_) {
    Json& place = document[Json::json_pointer(path)];
    std::visit([&place](const auto& held) { place = held; }, value);
  }
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace warpfit::table
