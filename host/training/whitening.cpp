// With C the features' covariance and H = C + ridge I, this finds B such that B' H B = I. Moments
// square the condition number, so where one pass cannot resolve a direction, the table is rewritten
// with what it did find and is measured again.
#include "training/whitening.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <limits>

#include "backend/row_passes.hpp"
#include "training/host_values.hpp"

namespace warpfit {
namespace {

using DenseMatrix = Eigen::MatrixXd;
using DenseVector = Eigen::VectorXd;
using RowByRow = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kRounding = std::numeric_limits<double>::epsilon();

double rounding_of(ScalarType type) {
  return type == ScalarType::float32 ? std::numeric_limits<float>::epsilon() : kRounding;
}

DenseMatrix matrix_of(std::span<const double> values, Index columns) {
  return Eigen::Map<const RowByRow>(values.data(), std::ssize(values) / columns, columns);
}

std::vector<double> values_of(const RowByRow& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

/// Of [x y] in the table. Without an intercept they are taken about zero.
struct TableMoments {
  DenseVector means;
  DenseMatrix covariance;
};

TableMoments measure_table(const Problem& problem) {
  const Dataset rows = problem.training_rows();
  const ShiftedGram sums = problem.backend.compute_gram(rows);
  const Index columns = rows.columns();
  const auto count = static_cast<double>(rows.rows());
  const bool centre = problem.setup.plan.train_biases;
  TableMoments moments{DenseVector(columns), DenseMatrix(columns, columns)};
  for (Index i = 0; i < columns; ++i) {
    moments.means(i) = sums.shift[i] + sums.products(columns, i) / count;
    for (Index j = 0; j <= i; ++j) {
      const double centred =
          sums.products(i, j) - sums.products(columns, i) * sums.products(columns, j) / count;
      moments.covariance(i, j) = moments.covariance(j, i) =
          centred / count + (centre ? 0 : moments.means(i) * moments.means(j));
    }
  }
  if (!centre) moments.means.setZero();
  return moments;
}

// The rounding in each scaled feature, as least squares' rank rule counts it.
DenseVector feature_noise(const Problem& problem) {
  const ColumnScaling& scaling = problem.blank.feature_scaling;
  DenseVector noise(problem.setup.plan.features);
  for (Index j = 0; j < noise.size(); ++j) {
    const ColumnStatistics& column = problem.columns[j];
    const double raw_mean = column.mean + scaling.offsets[j] / scaling.scales[j];
    noise(j) =
        3 * std::max(rounding_of(problem.input_type) * std::hypot(raw_mean, column.deviation),
                     rounding_of(problem.blank.precision) * get_rms(column));
    if (is_constant(problem.raw_columns[j], problem.input_type)) {
      noise(j) = std::max(noise(j), column.maximum - column.minimum);
    }
  }
  return noise;
}

struct Directions {
  DenseMatrix columns;  ///< Upper triangular; zero for an aliased feature.
  /// The least share of its terms' size that a direction's variance kept. Their error in
  /// orthogonality is about kRounding over this.
  double min_fraction = 1;
};

// Gram-Schmidt in the inner product `curvature`. `basis` gives its coordinates as scaled features.
Directions orthonormalize(const Problem& problem, const DenseMatrix& curvature,
                          const DenseMatrix& basis, const DenseVector& noise) {
  // Below the first share, a direction is too rough to project later ones on. Below the second,
  // its variance is rounding.
  constexpr double kRoughShare = 1e-8;
  constexpr double kLostShare = 1e-14;
  const Index order = curvature.rows();
  const DenseVector sizes = curvature.diagonal().cwiseMax(0).cwiseSqrt();
  Directions found{DenseMatrix::Zero(order, order)};
  DenseVector sound = DenseVector::Zero(order);
  for (Index j = 0; j < order; ++j) {
    problem.backends.poll();
    const Index n = j + 1;
    const auto earlier = found.columns.topLeftCorner(n, n);
    const DenseVector along = earlier.transpose() * curvature.col(j).head(n);
    DenseVector direction = earlier * DenseVector(-along.cwiseProduct(sound.head(n)));
    direction(j) = 1;
    const double terms = std::pow(direction.cwiseAbs().dot(sizes.head(n)), 2);
    const double variance =
        std::max(direction.dot(curvature.topLeftCorner(n, n) * direction), kLostShare * terms);
    const DenseVector in_features = basis.topLeftCorner(n, n) * direction;
    if (std::sqrt(variance) <= in_features.cwiseAbs().dot(noise.head(n))) continue;
    found.columns.col(j).head(n) = direction / std::sqrt(variance);
    found.min_fraction = std::min(found.min_fraction, variance / terms);
    sound(j) = variance > kRoughShare * terms ? 1 : 0;
  }
  return found;
}

// Replaces the features x of every row of the table with (x - means) * directions.
void rewrite_features(const Problem& problem, const DenseVector& means,
                      const DenseMatrix& directions) {
  constexpr Index kChunkValues = Index{1} << 22;
  const Index features = directions.rows();
  const DenseVector intercepts = -directions.transpose() * means;
  const LinearModel mixer{
      .features = features,
      .targets = features,
      .intercepts = {intercepts.begin(), intercepts.end()},
      .coefficients = {directions.data(), directions.data() + directions.size()}};
  const InputView& table = problem.setup.table;
  const Index chunk = std::min(table.rows, divide_up(kChunkValues, features));
  void* buffer = problem.backend.row_passes().reserve_table(chunk, features).data;
  for (Index first = 0; first < table.rows; first += chunk) {
    const InputView x = problem.rows(first, std::min(chunk, table.rows - first)).x;
    const OutputView mixed = dense_like(x, buffer, x.rows, features);
    OutputView place = dense_like(x, const_cast<void*>(x.data), x.rows, features);
    place.stride = x.stride;
    problem.backend.predict(mixer, x, mixed);
    problem.backend.copy(as_input(mixed), place);
    problem.backends.poll();
  }
}

// [linear 0; last_row' 1]: an affine map of the features, as it acts on parameters.
std::vector<double> with_biases(const DenseMatrix& linear, const DenseVector& last_row) {
  const Index order = linear.rows();
  RowByRow map = RowByRow::Identity(order + 1, order + 1);
  map.topLeftCorner(order, order) = linear;
  map.row(order).head(order) = last_row;
  return values_of(map);
}

std::vector<double> apply_map(std::span<const double> map, std::span<const double> parameters,
                              Index targets) {
  const DenseMatrix columns = matrix_of(parameters, targets);
  return values_of(DenseMatrix(matrix_of(map, columns.rows()) * columns));
}

}  // namespace

Whitening::Whitening(Problem& problem, bool rewrite)
    : targets_(problem.setup.plan.targets), rewritten_(rewrite) {
  constexpr double kAccurateShare = 1e-4;
  constexpr int kMaxPasses = 6;
  const TrainingPlan& plan = problem.setup.plan;
  const Index p = plan.features;
  const double ridge = plan.l2 / plan.mean_factor(1) * (plan.loss == Loss::squared ? 1 : 2);
  const DenseVector noise = feature_noise(problem);

  // The table holds (scaled features) * basis + offsets.
  DenseMatrix basis = DenseMatrix::Identity(p, p);
  DenseVector offsets = DenseVector::Zero(p);
  TableMoments moments = measure_table(problem);
  const DenseVector first_means = moments.means.head(p);
  const DenseMatrix first_curvature = moments.covariance.topLeftCorner(p, p) + ridge * basis;
  DenseMatrix curvature = first_curvature;
  Directions found;
  for (int pass = 1;; ++pass) {
    found = orthonormalize(problem, curvature, basis, noise);
    basis = pass == 1 ? found.columns : DenseMatrix(basis * found.columns);
    const bool last = !rewrite || found.min_fraction >= kAccurateShare || pass == kMaxPasses;
    const DenseMatrix penalty =
        rewrite && ridge > 0 ? DenseMatrix(basis.transpose() * basis) : DenseMatrix::Zero(p, p);
    if (last && rewrite && ridge > 0) {
      // A rotation keeps the features white, and makes the penalty a sum of squares again.
      const Eigen::SelfAdjointEigenSolver<DenseMatrix> axes(penalty);
      found.columns *= axes.eigenvectors();
      basis *= axes.eigenvectors();
      const DenseVector factors = axes.eigenvalues().cwiseMax(0);
      problem.setup.feature_penalties.assign(factors.begin(), factors.end());
      penalty_share_ = ridge * factors.maxCoeff();
    }
    offsets = found.columns.transpose() * DenseVector(offsets - moments.means.head(p));
    if (rewrite) rewrite_features(problem, moments.means.head(p), found.columns);
    if (last) break;
    moments = measure_table(problem);
    curvature = moments.covariance.topLeftCorner(p, p) + ridge * penalty;
  }
  to_white_ = with_biases(basis.transpose() * first_curvature, first_means);
  from_white_ = with_biases(basis, offsets);

  DenseMatrix optimum(p + 1, targets_);
  optimum.topRows(p) = found.columns.transpose() * moments.covariance.topRightCorner(p, targets_);
  optimum.row(p) = moments.means.tail(targets_);
  optimum_ = values_of(optimum);
  // The optimum's own error, and a random walk of the roundings in an epoch's steps.
  const double doubt = 16 * kRounding / std::max(found.min_fraction, kAccurateShare);
  const double walk = 16 + 4 * std::sqrt(static_cast<double>(plan.steps_per_epoch()));
  for (Index t = 0; t < targets_; ++t) {
    const double variance = moments.covariance(p + t, p + t);
    const double unexplained = variance - optimum.col(t).head(p).squaredNorm();
    errors_.push_back(std::sqrt(std::max(0.0, unexplained - doubt * variance)));
    resolutions_.push_back((doubt + walk * rounding_of(problem.blank.precision)) *
                           get_rms(problem.targets()[t]));
  }
}

std::vector<double> Whitening::to_white(std::span<const double> parameters) const {
  return apply_map(to_white_, parameters, targets_);
}

std::vector<double> Whitening::from_white(std::span<const double> parameters) const {
  return apply_map(from_white_, parameters, targets_);
}

double Whitening::distance(std::span<const double> parameters, double tolerance) const {
  const DenseMatrix gap = matrix_of(rewritten_ ? parameters : to_white(parameters), targets_) -
                          matrix_of(optimum_, targets_);
  double worst = 0;
  for (Index t = 0; t < targets_; ++t) {
    // A constant target has no size of its own.
    const double allowed = std::max(tolerance * errors_[t], resolutions_[t]);
    const double ratio = gap.col(t).norm() / (allowed > 0 ? allowed : kRounding);
    if (!std::isfinite(ratio + allowed)) return HUGE_VAL;
    worst = std::max(worst, ratio);
  }
  return worst;
}

double Whitening::resolution() const { return std::ranges::max(resolutions_); }

}  // namespace warpfit
