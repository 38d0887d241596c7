// What the kinds of work on Synthetic's data share.
#pragma once

#include <algorithm>

#include "case.hpp"
#include "checks.hpp"

namespace warpfit::bench {

class LinearJob : public Job {
 public:
  LinearJob(const Input& input, Machine& machine)
      : data(input),
        problem(machine.generate(data)),
        x(as_input(problem.x)),
        y(as_input(problem.y)) {}

 protected:
  /// Has a peer draw data like ours, but with no intercept, and fit it.
  PeerTask least_squares_task(decltype(PeerTask::check) check) const {
    const Input& input = data.shape;
    std::vector<double> offsets(static_cast<std::size_t>(input.features));
    std::ranges::generate(offsets, [j = Index{0}]() mutable { return Synthetic::offset(j++); });
    // The blocks of rows of a batched form: enough to fill a GPU, in 128 MB of partial sums.
    const Index max_batches = (Index{1} << 24) / (input.features * input.columns());
    const Index batches = std::clamp<Index>(std::min(max_batches, input.rows / 64), 1, 2048);
    return {.fields = {{"work", "least_squares"},
                       {"rows", input.rows},
                       {"features", input.features},
                       {"targets", input.targets},
                       {"float32", input.type == ScalarType::float32},
                       {"row_major", input.layout == Layout::row_major},
                       {"small", input.small()},
                       {"batches", batches},
                       {"offsets", offsets},
                       {"coefficients", true_model(data).coefficients},
                       {"noise", data.noise}},
            .check = std::move(check)};
  }

  /// Has PyTorch generate the same rows and run `estimator`, a name in peers/torch_estimators.py.
  PeerTask make_torch_task(const std::string& estimator, decltype(PeerTask::check) check) const {
    return {.fields = {{"work", "estimators"},
                       {"estimator", estimator},
                       {"rows", x.rows},
                       {"features", x.cols},
                       {"float32", x.type == ScalarType::float32}},
            .check = std::move(check)};
  }

  /// Replaces a column of x with a sum of multiples of the first ones.
  void mix_into_column(Context& context, Index index, std::vector<double> multiples) const {
    const Input& input = data.shape;
    InputView first = x;
    first.cols = std::ssize(multiples);
    const LinearModel mix{.features = first.cols,
                          .targets = 1,
                          .intercepts = {0},
                          .coefficients = std::move(multiples)};
    Matrix<double> storage = context.allocate<double>(input.rows, 1);
    OutputView sums = storage;
    sums.type = input.type;
    predict(context, mix, first, sums);

    OutputView column = problem.x;
    const Index offset = index * (input.layout == Layout::row_major ? 1 : column.stride);
    column.data = static_cast<std::byte*>(column.data) + offset * input.value_bytes();
    column.cols = 1;
    context.copy(as_input(sums), column);
    context.synchronize();
  }

  const Synthetic data;
  const Problem problem;
  const InputView x;
  const InputView y;
};

/// A Case::prepare that makes a job from the arguments and the machine, and the context if it takes
/// one.
template <class Made, class... Arguments>
auto preparing(const Arguments&... arguments) {
  return [=](Machine& machine, Context& context) -> std::unique_ptr<Job> {
    if constexpr (std::is_constructible_v<Made, Arguments..., Machine&>) {
      return std::make_unique<Made>(arguments..., machine);
    } else {
      return std::make_unique<Made>(arguments..., machine, context);
    }
  };
}

/// A fit forms one triangle of the cross-products of [x y].
inline double fit_flops(const Input& input) {
  return static_cast<double>(input.rows * input.columns() * (input.columns() + 1));
}

/// Result::form.
inline std::string note_of(Form form) {
  if (form == Form::fast) return "";
  return form == Form::careful ? "careful" : "refined";
}

}  // namespace warpfit::bench
