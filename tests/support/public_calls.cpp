#include "support/public_calls.hpp"

#include <cmath>

#include "support/test_matrix.hpp"

namespace warpfit::testing {
namespace {

using Values = std::vector<double>;

constexpr Index kOutColumns = 3;
constexpr Index kGroups = 4;
constexpr double kAlphas[] = {0.5, 0.05};
constexpr double kQuantiles[] = {0.3};
constexpr Trial kTrials[] = {{1}, {2}};

Values join(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Values numbers(const LinearModel& model) { return join(model.intercepts, model.coefficients); }
Values numbers(const Inference& inference) { return inference.targets[0].std_errors; }
Values numbers(const NetworkFit& fit) { return join(fit.model.layers.at(0).weights, fit.rmse); }
Values numbers(const LeastSquaresFit& fit) { return join(numbers(fit.model), fit.rmse); }
Values numbers(const RidgeFit& fit) { return join(numbers(fit.model), fit.rmse); }
Values numbers(const DescentFit& fit) { return join(numbers(fit.model), fit.loss); }
Values numbers(const EstimatorFit& fit) { return join(numbers(fit.model), fit.rmse); }

TrainingOptions training(const CallData& data, Index batch_size) {
  return {.learning_rate = 0.01,
          .epochs = data.iterations,
          .batch_size = batch_size,
          .precision = ScalarType::float64};
}

Values least_squares(Context& context, CallData& data) {
  return numbers(fit_least_squares(context, data.x, data.y));
}

Values errors(Context& context, CallData& data, const InferenceOptions& options) {
  return numbers(infer(context, data.fit, data.x, data.y, options));
}

Values train_network(Context& context, CallData& data, const TrainingOptions& options) {
  return numbers(fit_network(context, data.x, data.y, {.hidden = {4}, .training = options}));
}

Values network(Context& context, CallData& data) {
  return train_network(context, data, training(data, data.x.rows / 2));
}

Values predict_network(Context& context, CallData& data) {
  predict(context, data.network, data.x, data.out(1));
  return {};
}

Values fit_each_group(Context& context, CallData& data, const InputView& x, const Groups& groups) {
  data.many = fit_groups(context, x, data.y, groups, {}, std::move(data.many));
  return {};
}

Values fit_each_window(Context& context, CallData& data, const Windows& windows) {
  data.many = fit_windows(context, data.x, data.y, windows, {.min_rows = 8}, std::move(data.many));
  return {};
}

Values sizes(const Groups& groups) {
  Values all;
  for (Index g = 0; g < groups.count(); ++g) all.push_back(static_cast<double>(groups.size(g)));
  return all;
}

// These take a context for its threads alone.
Values solve_accumulated(Context& context, CallData& data) {
  const Accumulator& rows = data.halves[0];
  const ElasticNetOptions net{.alphas = {0.5}};
  Values all;
  for (const Values& more :
       {numbers(rows.solve(context)), numbers(fit_ridge(context, rows)),
        numbers(ridge_path(context, rows, kAlphas).back()),
        cross_validate_ridge(context, data.halves, kAlphas).rmse,
        numbers(fit_elastic_net(context, rows)), numbers(elastic_net_path(context, rows, net)[0]),
        cross_validate_elastic_net(context, data.halves, net).rmse,
        numbers(fit_two_stage(context, rows, {{0}, {2}}))}) {
    all = join(all, more);
  }
  return all;
}

// clang-format off
#define WARPFIT_CALL [](Context& context, [[maybe_unused]] CallData& data) -> Values

const PublicCall kCalls[] = {
    {"allocate", WARPFIT_CALL {
       return {static_cast<double>(context.allocate<float>(5, 2).rows())}; }},
    {"upload", WARPFIT_CALL {
       const auto* x = static_cast<const double*>(data.x.data);
       const auto copy = context.upload(
           MatrixView<const double>::row_major(x, data.x.rows, data.x.cols, data.x.memory));
       context.copy(copy, data.out(data.x.cols));
       return {}; }},
    {"download", WARPFIT_CALL {
       Values y(data.y.rows);
       context.copy(data.y, MatrixView<double>::column(y.data(), data.y.rows));
       context.synchronize();
       return y; }},

    {"least_squares", least_squares},
    {"least_squares_cublas", least_squares, false, GpuKernel::cublas},
    {"least_squares_refined", WARPFIT_CALL {
       return numbers(fit_least_squares(context, data.x, data.y, {.form = Form::refined})); }},
    {"least_squares_careful", WARPFIT_CALL {
       return numbers(fit_least_squares(context, data.x, data.y, {.form = Form::careful})); }},
    {"least_squares_weighted", WARPFIT_CALL {
       return numbers(fit_least_squares(context, data.x, data.y, {.weights = data.weights})); }},
    {"least_squares_powers", WARPFIT_CALL {
       return numbers(fit_least_squares(context, data.x, data.y, {.degrees = {1, 2, 1}})); }},
    {"least_squares_missing", WARPFIT_CALL {
       return numbers(
           fit_least_squares(context, data.x_with_nan, data.y, {.missing = Missing::drop_row})); }},
    {"least_squares_float16", WARPFIT_CALL {
       return numbers(fit_least_squares(context, data.x, data.y, {.coefficients_only = true}));
     }, false, GpuKernel::cublas, true},
    {"accumulate", WARPFIT_CALL {
       Accumulator rows;
       rows.add(context, data.x, data.y);
       return numbers(rows.solve(context)); }},
    {"solve_accumulated", solve_accumulated},
    {"predict", WARPFIT_CALL {
       predict(context, data.fit.model, data.x, data.out(1));
       return {}; }},
    {"rmse", WARPFIT_CALL {
       return root_mean_squared_error(context, data.fit.model, data.x, data.y); }},
    {"rmse_weighted", WARPFIT_CALL {
       return root_mean_squared_error(context, data.fit.model, data.x, data.y, data.weights); }},

    {"intervals", WARPFIT_CALL {
       predict_interval(context, data.fit.model, data.x, data.out(3));
       return {}; }},
    {"infer_hc3", WARPFIT_CALL { return errors(context, data, {Covariance::hc3}); }},
    {"infer_cluster", WARPFIT_CALL {
       return errors(context, data, {.covariance = Covariance::cluster,
                                     .clusters = data.clusters}); }},
    {"infer_hac", WARPFIT_CALL {
       return errors(context, data, {.covariance = Covariance::hac, .lags = 2}); }},
    {"diagnose", WARPFIT_CALL {
       const Diagnostics found = diagnose(context, data.fit, data.x, data.y);
       return join(found.residuals, found.leverage); }},

    {"ridge", WARPFIT_CALL { return numbers(fit_ridge(context, data.x, data.y)); }},
    {"ridge_float16", WARPFIT_CALL {
       return numbers(fit_ridge(context, data.x, data.y, {.data = {.weights = data.weights}}));
     }, false, GpuKernel::cublas, true},
    {"ridge_path", WARPFIT_CALL {
       return numbers(ridge_path(context, data.x, data.y, kAlphas).back()); }},
    {"ridge_validation", WARPFIT_CALL {
       return cross_validate_ridge(context, data.x, data.y, {{0.5}, {.count = 2}}).rmse; }},
    {"elastic_net", WARPFIT_CALL { return numbers(fit_elastic_net(context, data.x, data.y)); }},
    {"elastic_net_path", WARPFIT_CALL {
       return numbers(elastic_net_path(context, data.x, data.y, {.alphas = {0.5, 0.1}}).back()); }},
    {"elastic_net_validation", WARPFIT_CALL {
       return cross_validate_elastic_net(context, data.x, data.y,
                                         {.alphas = {0.5}, .folds = {2, false}}).rmse; }},
    {"two_stage", WARPFIT_CALL {
       return numbers(fit_two_stage(context, data.x, data.y, {{0}, {2}})); }},
    {"two_stage_hc1", WARPFIT_CALL {
       return numbers(
           fit_two_stage(context, data.x, data.y, {{0}, {2}, {Covariance::hc1}}).inference); }},
    {"quantile", WARPFIT_CALL {
       return numbers(fit_quantile(context, data.x, data.y, {.max_iterations = data.iterations}));
     }, true},
    {"quantiles", WARPFIT_CALL {
       return numbers(
           fit_quantiles(context, data.x, data.y, kQuantiles,
                         {.alpha = 0.1, .max_iterations = 1}).back()); }},
    {"huber", WARPFIT_CALL {
       return numbers(fit_huber(context, data.x, data.y, {.max_iterations = data.iterations}));
     }, true},

    {"descent", WARPFIT_CALL {
       return numbers(fit_descent(context, data.x, data.y, {.training = {.epochs = data.iterations}}));
     }, true},
    {"descent_batches", WARPFIT_CALL {
       return numbers(fit_descent(context, data.x, data.y, {.training = training(data, 16)}));
     }, true},
    {"network", network, true},
    {"network_cublas", network, true, GpuKernel::cublas},
    {"network_validated", WARPFIT_CALL {
       TrainingOptions options = training(data, 32);
       options.validation_fraction = 0.25;
       options.patience = 5;
       return train_network(context, data, options); }, true},
    {"networks", WARPFIT_CALL {
       return numbers(fit_networks(context, data.x, data.y, kTrials,
                                   {.hidden = {4}, .training = training(data, 32)}).back());
     }, true},
    {"predict_network", predict_network},
    {"predict_network_cublas", predict_network, false, GpuKernel::cublas},
    {"rmse_network", WARPFIT_CALL {
       return root_mean_squared_error(context, data.network, data.x, data.y); }},

    {"groups_from_labels", WARPFIT_CALL {
       return sizes(Groups::from_labels(context, data.labels)); }},
    {"groups_from_offsets", WARPFIT_CALL {
       const Index offsets[] = {0, 9, data.x.rows};
       return sizes(Groups::from_offsets(context, offsets)); }},
    {"grouped", WARPFIT_CALL { return fit_each_group(context, data, data.x, *data.groups); }},
    {"grouped_model", WARPFIT_CALL {
       fit_each_group(context, data, data.x_with_nan, *data.groups);
       return join(make_grouped_model(context, *data.groups, data.many).coefficients,
                   data.many.coefficients.to_host(context)); }},
    {"predict_grouped", WARPFIT_CALL {
       data.many.fitted = predict(context, data.grouped, data.x, *data.groups);
       return {}; }},
    {"rolling", WARPFIT_CALL { return fit_each_window(context, data, {.length = 12}); }},
    {"expanding", WARPFIT_CALL {
       return fit_each_window(context, data, {.groups = data.groups}); }},
};
// clang-format on

}  // namespace

CallData::CallData(Context& owner, Memory memory, Index rows)
    : owner_(owner), memory_(memory), rows_(rows) {
  auto features = TestMatrix<double>::random(rows, kFeatures);
  std::vector<std::int64_t> times;
  Values row_weights;
  for (Index row = 0; row < rows; ++row) {
    features(row, 2) += 3 * features(row, 0);  // So that it can serve as an instrument.
    clusters.push_back(row % kGroups);
    times.push_back(rows - row);
    row_weights.push_back(static_cast<double>(1 + row % 3));
  }
  auto targets = noisy_targets(features, 1, {}, 3);

  fit = fit_least_squares(cpu_, features.view(), targets.view());
  fit.model.uncertainty = infer(fit).uncertainty;
  network = fit_network(cpu_, features.view(), targets.view(),
                        {.hidden = {4}, .training = training(*this, rows)})
                .model;
  const Groups host_groups = Groups::from_labels(cpu_, {clusters});
  grouped = make_grouped_model(cpu_, host_groups,
                               fit_groups(cpu_, features.view(), targets.view(), host_groups));
  for (const Index first : {Index{0}, rows / 2}) {
    halves.emplace_back().add(
        cpu_, MatrixView<double>::row_major(&features(first, 0), rows / 2, kFeatures),
        MatrixView<double>::column(&targets(first, 0), rows / 2));
  }

  x = as_input(place(&features(0, 0), kFeatures));
  y = as_input(place(&targets(0, 0), 1));
  weights = as_input(place(row_weights.data(), 1));
  features(1, 1) = kNaN;
  x_with_nan = as_input(place(&features(0, 0), kFeatures));
  const auto place_labels = [&](std::vector<std::int64_t>& values) {
    return std::span(static_cast<const std::int64_t*>(place(values.data(), 1).data), values.size());
  };
  labels = {place_labels(clusters), place_labels(times), memory};
  groups = Groups::from_labels(owner, labels);
  out_ = place(&features(0, 0), kOutColumns);
  clear_out();
}

OutputView CallData::place(void* values, Index columns) {
  Context& placer = memory_ == Memory::device ? owner_ : cpu_;
  return matrices_.emplace_back(
      placer.upload(MatrixView<double>::row_major(static_cast<double*>(values), rows_, columns)));
}

void CallData::clear_out() {
  owner_.copy(TestMatrix<double>(rows_, kOutColumns).view(), out_);
  written_columns_ = 0;
}

OutputView CallData::out(Index columns) {
  OutputView view = out_;
  view.cols = view.stride = written_columns_ = columns;
  return view;
}

Values CallData::collect(Values returned) {
  if (written_columns_ > 0) {
    TestMatrix<double> written(rows_, written_columns_);
    owner_.copy(as_input(out(written_columns_)), written.view());
    returned = join(returned, written.values());
    clear_out();
  }
  // Windows that are too short give NaN.
  for (const double value : join(many.coefficients.to_host(owner_), many.fitted.to_host(owner_))) {
    returned.push_back(std::isnan(value) ? -1 : value);
  }
  many = {};
  return returned;
}

std::vector<PublicCall> public_calls() { return {std::begin(kCalls), std::end(kCalls)}; }

Values expected_answer(const PublicCall& call, Index rows, Index iterations) {
  Context cpu(Device::cpu(), {.threads = 1});
  CallData data(cpu, Memory::host, rows);
  data.iterations = iterations;
  return data.collect(call.run(cpu, data));
}

std::ostream& operator<<(std::ostream& out, const PublicCall& call) { return out << call.name; }

}  // namespace warpfit::testing
