// Linear descent and networks, for a fixed number of epochs. The peers train on the same rows.
#include "warpfit/training.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "catalog.hpp"
#include "checks.hpp"
#include "shared_values.hpp"
#include "targets.hpp"
#include "workloads/training_data.hpp"

namespace warpfit::bench {
namespace {

struct Recipe {
  Shape shape;
  std::vector<Index> hidden;  ///< None means linear descent by SGD; a network has Adam.
  Index batch_size = 32;
  Index epochs = 1;
  double faster = 1;  ///< The target, as a ratio to the fastest peer.
  Index models = 1;
  Activation activation = Activation::relu;
  ScalarType type = ScalarType::float32;
  TrainingData (*data)(const Input&) = curved_data;
  bool learns = true;  ///< It takes enough steps to beat the targets' means.

  double learning_rate() const { return hidden.empty() ? 2e-4 * std::sqrt(batch_size) : 1e-3; }

  std::string name() const {
    const std::string model = hidden.empty() ? "gd" : fmt::format("mlp-{}", fmt::join(hidden, "-"));
    return fmt::format(
        "{}{}-b{}{}", model,
        activation == Activation::relu ? "" : fmt::format("-{}", name_of(activation)), batch_size,
        models == 1 ? "" : fmt::format("-{}models", models));
  }

  void shrink() {
    shape.rows = 70;
    epochs = 1;
    models = std::min<Index>(models, 2);
    for (Index& width : hidden) width = std::min<Index>(width, 64);
    learns = false;
  }
};

std::vector<Recipe> recipes(bool gpu) {
  const std::vector<Index> small{64, 32};
  const std::vector<Index> wide{1024, 1024, 1024};
  if (gpu) {
    return {{.shape = {8192, 16}, .epochs = 8, .faster = 10, .data = linear_data},
            {.shape = {8192, 6}, .hidden = small, .epochs = 8, .faster = 10},
            {.shape = {8192, 6}, .hidden = small, .epochs = 8, .models = 128},
            {{1 << 20, 16}, small, 16'384, 8, 2},
            {{1 << 16, 16}, wide, 4096, 8, 1.1}};
  }
  return {{.shape = kAutoMpg, .hidden = small, .epochs = 100, .faster = 10, .data = auto_mpg},
          {{200'000, 16}, small, 32, 1, 10},
          {{200'000, 16}, small, 1024, 1, 2},
          {.shape = {1'000'000, 16},
           .batch_size = 1,
           .epochs = 5,
           .faster = 4,
           .type = ScalarType::float64,
           .data = linear_data},
          {{8192, 16}, wide, 256},
          {.shape = {50'021, 13, 5},
           .hidden = {100, 37},
           .batch_size = 200,
           .activation = Activation::tanh,
           .type = ScalarType::float64}};
}

double root_mean_square(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

class TrainingJob final : public Job {
 public:
  TrainingJob(const Recipe& recipe, const Input& input, Context& context)
      : recipe_(recipe),
        data_(recipe.data(input)),
        x_(upload(context, 0, input.features)),
        y_(upload(context, input.features, input.targets)) {}

  void call(Context& context) override {
    fits_ = train(context, x_, y_, options(), recipe_.models);
  }
  void call_baseline(Context& context) override { train(context, x_, y_, options(), 1); }

  void check(Context& context, Context& reference, Result& result) override {
    if (fits_.back().path != TrainingPath::cpu) result.form = name_of(fits_.back().path);
    for (const NetworkFit& fit : fits_) {
      if (fit.status == TrainingStatus::diverged || fit.epochs() != recipe_.epochs) {
        throw WrongResult(fmt::format("{} after {} epochs", name_of(fit.status), fit.epochs()));
      }
    }
    check_first_epoch(reference);
    double sum = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      const NetworkModel model =
          seed == 0 ? fits_[0].model : train(context, x_, y_, options(seed), 1)[0].model;
      sum += root_mean_square(
          root_mean_squared_error(reference, model, data_.test_x(), data_.test_y()));
    }
    result.test_error = sum / kSeeds;
    check_test_error(sum / kSeeds);
  }

  PeerTask peer_task() override {
    return {
        .fields = {{"work", "training"},
                   {"path", shared_.write({data_.values})},
                   {"rows", x_.rows},
                   {"features", x_.cols},
                   {"targets", y_.cols},
                   {"float32", x_.type == ScalarType::float32},
                   {"hidden", std::vector<double>(recipe_.hidden.begin(), recipe_.hidden.end())},
                   {"activation", std::string(name_of(recipe_.activation))},
                   {"batch_size", std::min(recipe_.batch_size, x_.rows)},
                   {"epochs", recipe_.epochs},
                   {"learning_rate", recipe_.learning_rate()}},
        .checked_calls = kSeeds,
        .check = [this](std::span<const double> errors, PeerResult& peer) {
          peer.test_error = std::reduce(errors.begin(), errors.end()) / kSeeds;
          check_test_error(*peer.test_error);
        }};
  }

 private:
  /// A test error is the mean over this many.
  static constexpr int kSeeds = 3;

  /// Some columns of the training rows.
  MatrixView<const double> host_columns(Index first, Index count) const {
    return MatrixView<const double>::row_major(&data_.values[first], data_.input.rows, count,
                                               data_.input.columns());
  }

  /// The same, dense, in the recipe's type, and in the context's memory.
  InputView upload(Context& context, Index first, Index count) {
    const auto convert = [&]<class T>(T) -> InputView {
      const Index rows = data_.input.rows;
      std::vector<T> dense(rows * count);
      for (Index row = 0; row < rows; ++row) {
        std::copy_n(&data_.values[row * data_.input.columns() + first], count, &dense[row * count]);
      }
      const auto matrix = std::make_shared<const Matrix<T>>(
          context.upload(MatrixView<T>::row_major(dense.data(), rows, count)));
      uploads_.push_back(matrix);
      return *matrix;
    };
    return recipe_.type == ScalarType::float32 ? convert(float{}) : convert(double{});
  }

  TrainingOptions options(std::uint64_t seed = 0) const {
    return {.learning_rate = recipe_.learning_rate(),
            .epochs = recipe_.epochs,
            .batch_size = recipe_.batch_size,
            .precision = recipe_.type,
            .seed = seed};
  }

  /// The models have consecutive seeds.
  std::vector<NetworkFit> train(Context& context, const InputView& x, const InputView& y,
                                const TrainingOptions& training, Index models) const {
    if (recipe_.hidden.empty()) {
      const DescentFit fit = fit_descent(context, x, y, {.training = training});
      return {{fit, fit.state}};
    }
    std::vector<Trial> trials;
    trials.reserve(models);
    for (Index i = 0; i < models; ++i) trials.push_back({training.seed + i});
    return fit_networks(context, x, y, trials, {recipe_.hidden, recipe_.activation, {}, training});
  }

  /// The last model's, against the CPU in the other precision. Rounding soon parts two runs'
  /// weights, but hardly moves an epoch's mean loss.
  void check_first_epoch(Context& reference) const {
    TrainingOptions training = options(recipe_.models - 1);
    training.epochs = 1;
    training.precision = x_.type == ScalarType::float32 ? ScalarType::float64 : ScalarType::float32;
    const std::vector<double> want =
        train(reference, host_columns(0, x_.cols), host_columns(x_.cols, y_.cols), training, 1)[0]
            .loss;
    expect_all_near("against the CPU, the loss of epoch", std::span(fits_.back().loss).first(1),
                    want, 0.01 * want.at(0));
  }

  void check_test_error(double error) const {
    const double of_means = root_mean_square(fits_.back().model.target_scaling.scales);
    if (!(error < (recipe_.learns ? 0.9 * of_means : HUGE_VAL))) {
      throw WrongResult(
          fmt::format("the test RMSE is {:.4g}, and the means' is {:.4g}", error, of_means));
    }
  }

  Recipe recipe_;
  TrainingData data_;
  std::vector<std::shared_ptr<const void>> uploads_;
  InputView x_;
  InputView y_;
  std::vector<NetworkFit> fits_;
  SharedValues shared_;
};

/// The allowance is for what a few seeds leave to chance.
Target error_like_peers(const Result& result) {
  Target target{"error within 3%"};
  for (const PeerResult& peer : result.peers) {
    if (peer.error.empty() && peer.test_error) {
      target.met = target.met.value_or(true) && result.test_error <= 1.03 * *peer.test_error;
    }
  }
  return target;
}

Case training_case(const Selection& selection, Recipe recipe) {
  const std::string name = recipe.name();
  if (selection.tiny) recipe.shrink();
  const auto [rows, features, targets] = recipe.shape;
  const Input input{
      selection.own_memory(), recipe.type, Layout::row_major, rows, features, targets};
  Case item{.work = name, .input = input, .prepare = [=](Machine& /*machine*/, Context& context) {
              return std::make_unique<TrainingJob>(recipe, input, context);
            }};
  item.targets = [recipe](const Result& result, const Ceilings& /*ceilings*/) {
    if (recipe.models > 1) return std::vector{under_times_baseline(2, result)};
    std::vector all{faster_by(recipe.faster, result)};
    // From zero biases a tanh network is an odd function, so scikit-learn's random ones give it a
    // head start.
    if (recipe.activation == Activation::relu) all.push_back(error_like_peers(result));
    return all;
  };
  if (recipe.models > 1) {
    item.baseline = "one model";
    return item;
  }
  // PyTorch takes minutes over millions of steps.
  if (recipe.batch_size > 1) item.peers.emplace_back("torch");
  if (!selection.gpu) item.peers.emplace_back("sklearn");
  return item;
}

}  // namespace

std::vector<Case> training_cases(const Selection& selection) {
  std::vector<Case> cases;
  for (const Recipe& recipe : recipes(selection.gpu))
    cases.push_back(training_case(selection, recipe));
  return cases;
}

}  // namespace warpfit::bench
