#include "math/terms.hpp"
#include "warpfit/linear_model.hpp"

namespace warpfit {

std::vector<std::string> term_names(const LinearModel& model) {
  std::vector<std::string> names;
  for (const auto [column, power] : list_terms(model.features, model.degrees)) {
    const std::string name = model.feature_names.empty() ? 'x' + std::to_string(column + 1)
                                                         : model.feature_names.at(column);
    names.push_back(power == 1 ? name : name + '^' + std::to_string(power));
  }
  return names;
}

}  // namespace warpfit
