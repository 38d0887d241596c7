#include "catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "warpfit/error.hpp"

namespace warpfit::bench {

std::string Case::name() const {
  constexpr std::array kPlaces{"host", "pinned", "device"};
  return fmt::format("{}/{}/f{}/{}/{}x{}{}", work,
                     kPlaces.at(static_cast<std::size_t>(input.place)), 8 * input.value_bytes(),
                     input.layout == Layout::row_major ? "row" : "col", input.rows, input.features,
                     input.targets == 1 ? "" : fmt::format("+{}", input.targets));
}

std::vector<Case> select_cases(const Selection& selection) {
  std::vector kinds{fit_cases, predict_cases};
  if (selection.shapes.empty()) {
    kinds.insert(kinds.end(),
                 {aliased_cases, standard_error_cases, list_variant_cases, list_coefficient_cases,
                  gradient_step_cases, many_cases, estimator_cases, training_cases});
  }
  const auto matches = selection.name_filter();
  std::vector<Case> cases;
  for (const auto cases_of_kind : kinds) {
    for (Case& item : cases_of_kind(selection)) {
      if (matches(item.name())) cases.push_back(std::move(item));
    }
  }
  if (cases.empty()) {
    throw InvalidArgument(fmt::format("no case matches '{}'; see --list", selection.filter));
  }
  // PyTorch captures CUDA graphs for small inputs, and a failed capture can terminate that peer.
  const auto runs_last = [&](const Case& item) {
    return selection.gpu && !item.cold && item.input.small();
  };
  std::vector<Case> last_cases;
  std::ranges::copy_if(cases, std::back_inserter(last_cases), runs_last);
  std::erase_if(cases, runs_last);
  cases.insert(cases.end(), last_cases.begin(), last_cases.end());
  return cases;
}

}  // namespace warpfit::bench
