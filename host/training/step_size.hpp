// Linear descent runs in rounds. Between them, a pace sets the step and looks for convergence.
#pragma once

#include <memory>

#include "training/problem.hpp"
#include "training/whitening.hpp"

namespace warpfit {

class StepSizeController {
 public:
  virtual ~StepSizeController() = default;

  /// The steps of the next round.
  virtual Index round(const Progress& progress) const = 0;

  /// Takes the model after a whole round, and may change its learning rate. True if it can stop.
  virtual bool review(ModelState& state) = 0;

  /// Whether a model that ran out of epochs has converged all the same.
  virtual bool converged(const ModelState& state) const = 0;
};

/// Leaves the learning rate alone. `whitening` may be null.
std::unique_ptr<StepSizeController> given_pace(const Problem& problem, const Whitening* whitening,
                                               const ModelState& start);

/// For a white table. Sets the learning rate of `start`, and lowers it whenever progress stalls.
std::unique_ptr<StepSizeController> adaptive_pace(const Problem& problem,
                                                  const Whitening& whitening, ModelState& start);

}  // namespace warpfit
