#pragma once

#include <vector>

#include "case.hpp"
#include "selection.hpp"

namespace warpfit::bench {

// Each kind of work has a file in work/. These two also take the shapes that a user gives.
std::vector<Case> fit_cases(const Selection& selection);
std::vector<Case> predict_cases(const Selection& selection);

std::vector<Case> aliased_cases(const Selection& selection);
std::vector<Case> standard_error_cases(const Selection& selection);
std::vector<Case> list_variant_cases(const Selection& selection);
std::vector<Case> list_coefficient_cases(const Selection& selection);
std::vector<Case> gradient_step_cases(const Selection& selection);
std::vector<Case> many_cases(const Selection& selection);
std::vector<Case> estimator_cases(const Selection& selection);
std::vector<Case> training_cases(const Selection& selection);

/// Throws InvalidArgument for a bad shape, or if no case is selected.
std::vector<Case> select_cases(const Selection& selection);

}  // namespace warpfit::bench
