#include "least_squares/inverse_root.hpp"

#include <cmath>

#include "base/thread_pool.hpp"
#include "cpu/cholesky.hpp"
#include "linalg/rank_factor.hpp"

namespace warpfit {
namespace {

// Up to here, double-double takes about a millisecond.
constexpr Index kMaxNarrowColumns = 64;

// Row i is column i less its regression on the earlier ones, at unit length.
std::vector<DoubleDouble> compute_factor_double_double(const Gram& gram,
                                                       std::span<const Index> columns) {
  std::vector<DoubleDouble> root;
  IncrementalLdlt factor;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<DoubleDouble> products(i);
    for (std::size_t j = 0; j < i; ++j) products[j] = gram(columns[i], columns[j]);
    const auto projection = factor.project(products, gram(columns[i], columns[i]));
    const DoubleDouble scale{1 / std::sqrt(projection.residual.high)};
    for (const DoubleDouble b : factor.coefficients(projection)) root.push_back(-b * scale);
    root.push_back(scale);
    factor.keep(projection);
  }
  return root;
}

// With G = L L', T is the inverse of L. Inference has no context, and so no threads.
std::vector<DoubleDouble> fast_root(const Gram& gram, std::span<const Index> columns) {
  const Index order = std::ssize(columns);
  std::vector<double> values(order * order);
  const LowerTriangle lower{values.data(), order, order};
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j) lower(i, j) = gram(columns[i], columns[j]).high;
  }
  const std::unique_ptr<Workers> caller = cpu::make_thread_pool(1);
  cpu::CpuContext cpu_context(*caller, cpu::chosen_kernels());
  if (!cpu::invert_factor(cpu_context, lower)) return compute_factor_double_double(gram, columns);

  std::vector<DoubleDouble> root(packed_index(order, 0));
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j) root[packed_index(i, j)].high = lower(i, j);
  }
  return root;
}

}  // namespace

std::vector<DoubleDouble> compute_inverse_cholesky(const Gram& gram, std::span<const Index> columns,
                                                   bool well_conditioned) {
  const bool fast = well_conditioned && std::ssize(columns) > kMaxNarrowColumns;
  return fast ? fast_root(gram, columns) : compute_factor_double_double(gram, columns);
}

}  // namespace warpfit
