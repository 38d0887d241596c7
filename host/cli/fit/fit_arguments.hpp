#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data_arguments.hpp"
#include "design/column_selection.hpp"
#include "design/split.hpp"
#include "many/many_flags.hpp"
#include "warpfit/inference.hpp"
#include "warpfit/training.hpp"

namespace warpfit::table {

enum class ModelKind { ols, ridge, elasticnet, quantile, huber, iv, gd, mlp };

/// As --model spells it.
std::string name_of(ModelKind model);

/// What `fit` and `solve` share: how the moments become a model, and what is written.
struct ModelArguments {
  ModelKind model = ModelKind::ols;
  bool minimum_norm = false;
  double level = 0.95;
  bool covariance_matrix = false;
  std::vector<double> alphas;
  std::optional<double> l1_ratio;
  std::optional<Index> max_iterations;
  std::vector<std::string> endogenous;
  std::vector<std::string> instruments;

  bool json = false;
  std::optional<std::string> model_file;
  std::optional<std::string> accumulator_file;
};

struct SolveArguments : ModelArguments {
  std::vector<std::string> files;
};

struct FitArguments : DataArguments, ModelArguments {
  ColumnSelection roles;
  bool intercept = true;
  std::optional<ScalarType> precision;
  Index degree = 1;
  std::optional<Index> folds;
  std::vector<double> quantiles;
  std::optional<double> threshold;

  Covariance covariance = Covariance::classical;
  Index lags = 0;
  std::optional<std::string> diagnostics_file;

  NetworkOptions network;  ///< Its `training` serves linear descent too.
  std::optional<std::string> resume_file;

  ManyArguments many;

  SplitOptions split;
  std::optional<std::string> test_file;
  bool verify = false;
  std::optional<std::string> report_file;

  bool is_trained() const { return model == ModelKind::gd || model == ModelKind::mlp; }
  bool is_robust() const { return model == ModelKind::quantile || model == ModelKind::huber; }
  /// Training scales in float64 first, and rounds afterwards.
  bool reads_float32() const { return precision == ScalarType::float32 && !is_trained(); }
};

void add_flags(Flags& flags, FitArguments& fit);
void add_flags(Flags& flags, SolveArguments& solve);

/// These throw InvalidArgument for flags that do not go together, so that none is ignored.
void check_flags(const Flags& flags, const FitArguments& fit);
void check_flags(const Flags& flags, const SolveArguments& solve);

}  // namespace warpfit::table
