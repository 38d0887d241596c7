#include "cuda/cholesky.hpp"

namespace warpfit::cuda {
namespace {

// cuSOLVER is column-major: our lower triangle is its upper.
constexpr cublasFillMode_t kTriangle = CUBLAS_FILL_MODE_UPPER;

double* get_right_sides(const LowerTriangle& factor) { return &factor(factor.order, 0); }

}  // namespace

bool Cholesky::solve(const LowerTriangle& a, std::span<double> right_sides) {
  if (!solver_) solver_ = make_solver(gpu_.stream());
  const int order = static_cast<int>(a.order);
  const int stride = static_cast<int>(a.stride);
  auto* matrix = system_.reserve<double>(a.order * a.stride + std::ssize(right_sides));
  factor_ = {matrix, a.order, a.stride};
  // One `info` for each call: potrs would overwrite potrf's.
  auto* info = info_.reserve<int>(2);
  int work_size = 0;
  check(cusolverDnDpotrf_bufferSize(solver_.get(), kTriangle, order, matrix, stride, &work_size),
        "cusolverDnDpotrf_bufferSize");
  auto* work = workspace_.reserve<double>(work_size);

  gpu_.copy(get_right_sides(factor_), right_sides.data(), right_sides.size_bytes());
  gpu_.copy(matrix, a.values, sizeof(double) * ((a.order - 1) * a.stride + a.order));
  check(cusolverDnDpotrf(solver_.get(), kTriangle, order, matrix, stride, work, work_size, info),
        "cusolverDnDpotrf");
  enqueue_substitution(std::ssize(right_sides) / a.order);
  auto* failed_pivot = failed_pivot_.reserve<int>(1);
  gpu_.copy(failed_pivot, info, sizeof(int));
  gpu_.download(get_right_sides(factor_), right_sides);
  return *failed_pivot == 0;
}

void Cholesky::solve_factored(std::span<double> right_sides) {
  gpu_.copy(get_right_sides(factor_), right_sides.data(), right_sides.size_bytes());
  enqueue_substitution(std::ssize(right_sides) / factor_.order);
  gpu_.download(get_right_sides(factor_), right_sides);
}

void Cholesky::enqueue_substitution(Index count) {
  const int order = static_cast<int>(factor_.order);
  check(cusolverDnDpotrs(solver_.get(), kTriangle, order, static_cast<int>(count), factor_.values,
                         static_cast<int>(factor_.stride), get_right_sides(factor_), order,
                         info_.reserve<int>(2) + 1),
        "cusolverDnDpotrs");
}

}  // namespace warpfit::cuda
