#pragma once

#include "estimators/penalized/coordinate_descent.hpp"

namespace warpfit {

/// Minimises `net` from `b` by an active-set method in double-double, for terms too collinear for
/// float64. It updates `b`, and the objective and gap of `descent`. If it has not finished after
/// `max_steps` changes of the active set, it changes nothing.
void solve_active_set(Workers& workers, const StandardizedProblem& net, Index max_steps,
                      std::span<double> b, Descent& descent);

}  // namespace warpfit
