// A = L L', a block of columns at a time. The rows below a block are solved against it, and then
// update the rest of the matrix; both run on the vector kernels and the threads. Like those
// kernels, this file keeps the reciprocals of L's diagonal in its place.
#include "cpu/cholesky.hpp"

#include <cmath>
#include <vector>

namespace warpfit::cpu {
namespace {

constexpr Index kTaskRows = 128;

LowerTriangle corner(const LowerTriangle& a, Range rows) {
  return {&a(rows.first, rows.first), rows.count, a.stride};
}

/// Some rows of a matrix as a panel's columns, on which triangular systems are solved.
class RightHandSides {
 public:
  RightHandSides(const Kernels& kernels, const OutputView& rows, Scratch& scratch)
      : kernels_(kernels),
        rows_(rows),
        panel_(Panel::shaped(rows.cols, rows.rows, kernels.strip_width)),
        no_shift_(kernels.strip_width) {
    panel_.values = scratch.reserve(panel_.size());
  }

  const Panel& panel() const { return panel_; }

  /// Calls change(strip) on a copy of each strip's rows, which then replaces them.
  template <class Change>
  void transform(Workers& workers, Change change) const {
    const Index each = std::max<Index>(kTaskRows * 64 / panel_.rows / panel_.width, 1);
    workers.run(divide_up(panel_.strips(), each), [&](Index task) {
      const Range strips = Range{0, panel_.strips()}.take(task * each, each);
      for (Index strip = strips.first; strip < strips.end(); ++strip) {
        const Range columns = Range{0, panel_.columns}.take(strip * panel_.width, panel_.width);
        pack(columns);
        change(panel_.strip(strip));
        unpack(columns);
      }
    });
  }

 private:
  double* row(Index index) const { return static_cast<double*>(rows_.data) + index * rows_.stride; }

  void pack(Range columns) const {
    const InputView transposed =
        MatrixView<const double>::column_major(row(0), panel_.rows, panel_.columns, rows_.stride);
    panel_.fill({{0, panel_.rows}, {columns.end(), panel_.width - columns.count}}, 0);
    kernels_.pack(transposed, {{0, panel_.rows}, columns}, no_shift_.data(), panel_, columns.first);
  }

  void unpack(Range columns) const {
    const Index width = panel_.width;
    for (Index j = columns.first; j < columns.end(); ++j) {
      const double* from = panel_.column(j);
      double* to = row(j);
      for (Index k = 0, count = panel_.rows; k < count; ++k) to[k] = from[k * width];
    }
  }

  const Kernels& kernels_;
  OutputView rows_;
  Panel panel_;
  std::vector<double> no_shift_;
};

bool factor_small(const LowerTriangle& a) {
  for (Index k = 0; k < a.order; ++k) {
    if (a(k, k) <= 0) return false;
    const double inverse = a(k, k) = 1 / std::sqrt(a(k, k));
    for (Index i = k + 1; i < a.order; ++i) {
      const double entry = a(i, k) *= inverse;
      for (Index j = k + 1; j <= i; ++j) a(i, j) -= entry * a(j, k);
    }
  }
  return true;
}

bool factor_in_place(CpuContext& cpu_context, const LowerTriangle& a, Scratch& scratch) {
  constexpr Index kMaxSmallOrder = 16;
  if (a.order <= kMaxSmallOrder) return factor_small(a);
  const Kernels& kernels = cpu_context.kernels();
  // Wide blocks make fewer passes over a large matrix.
  const Index width = a.order <= 64 ? kMaxSmallOrder : 64;
  // The odd columns go first, so the rows below are always whole strips.
  for (Range next{0, (a.order - 1) % width + 1};; next = {next.end(), width}) {
    const LowerTriangle diagonal = corner(a, next);
    if (!factor_in_place(cpu_context, diagonal, scratch)) return false;
    const Range below{next.end(), a.order - next.end()};
    if (below.count == 0) return true;
    const RightHandSides sides(kernels,
                               MatrixView<double>::row_major(&a(below.first, next.first),
                                                             below.count, next.count, a.stride),
                               scratch);
    sides.transform(cpu_context.workers(),
                    [&](double* strip) { kernels.substitute_forward(diagonal, strip); });

    const Panel& panel = sides.panel();
    const Index band = kTaskRows / kernels.strip_width;
    const Index bands = divide_up(panel.strips(), band);
    cpu_context.workers().run(bands, [&](Index task) {
      // The widest band first.
      const Range strips = Range{0, panel.strips()}.take((bands - 1 - task) * band, band);
      kernels.add_outer_products(panel, strips, panel, -1, {corner(a, below).values, a.stride}, {});
    });
    if (below.count > kTaskRows) cpu_context.workers().poll();
  }
}

void substitute(CpuContext& cpu_context, const LowerTriangle& a, std::span<double> right_sides,
                Scratch& scratch) {
  const Kernels& kernels = cpu_context.kernels();
  const Index count = std::ssize(right_sides) / a.order;
  RightHandSides(kernels, MatrixView<double>::row_major(right_sides.data(), count, a.order),
                 scratch)
      .transform(cpu_context.workers(), [&](double* strip) {
        kernels.substitute_forward(a, strip);
        kernels.substitute_backward(a, strip);
      });
}

}  // namespace

bool solve_cholesky(CpuContext& cpu_context, const LowerTriangle& a,
                    std::span<double> right_sides) {
  if (a.order == 0) return true;
  Scratch scratch;
  if (!factor_in_place(cpu_context, a, scratch)) return false;
  substitute(cpu_context, a, right_sides, scratch);
  return true;
}

void solve_factored(CpuContext& cpu_context, const LowerTriangle& factor,
                    std::span<double> right_sides) {
  Scratch scratch;
  substitute(cpu_context, factor, right_sides, scratch);
}

bool invert_factor(CpuContext& cpu_context, const LowerTriangle& a) {
  Scratch scratch;
  if (!factor_in_place(cpu_context, a, scratch)) return false;
  // From the left, a strip of columns at a time: none needs those of L before it.
  const Index width = cpu_context.kernels().strip_width;
  double* strip = scratch.reserve(a.order * width);
  for (Index first = 0; first < a.order; first += width) {
    const LowerTriangle rest = corner(a, {first, a.order - first});
    std::fill_n(strip, rest.order * width, 0.0);
    for (Index j = 0; j < std::min(width, rest.order); ++j) strip[j * width + j] = 1;
    cpu_context.kernels().substitute_forward(rest, strip);
    for (Index i = 0; i < rest.order; ++i) {
      std::copy_n(strip + i * width, std::min(width, i + 1), &rest(i, 0));
    }
  }
  return true;
}

}  // namespace warpfit::cpu
