// Products add up in registers down a panel, in float64 down a segment, and with their rounding
// errors kept from segment to segment, so the error does not grow with the row count.
#include "cpu/gram.hpp"

#include <numeric>
#include <optional>

#include "cpu/scan_columns.hpp"
#include "cpu/term_reader.hpp"
#include "cpu/triangle_tasks.hpp"
#include "math/shift.hpp"

namespace warpfit::cpu {
namespace {

/// Three strips this long fit the first-level cache.
constexpr Index kPanelRows = 128;
/// Wider input is read once for each block; narrower blocks make smaller slots, for more threads.
constexpr Index kBlockColumns = 576;

/// Whole strips, which fit the first-level cache.
constexpr Index kStagedColumns = 24;

/// Adds up the sums of consecutive tasks, keeping the rounding errors.
class Totals {
 public:
  Totals(const Kernels& kernels, Scratch& scratch, Index most)
      : kernels_(kernels), high_(scratch.reserve(2 * most)), low_(high_ + most) {}

  /// The last task's `sums` are replaced by the totals.
  void add(double* sums, Index count, bool first, bool last) const {
    if (!first) {
      kernels_.add_compensated(sums, count, high_, low_);
      if (last) std::transform(high_, high_ + count, low_, sums, std::plus());
    } else if (!last) {
      std::copy_n(sums, count, high_);
      std::fill_n(low_, count, 0.0);
    }
  }

 private:
  const Kernels& kernels_;
  double* high_;
  double* low_;
};

/// Roughly the cycles that one row of that many columns takes.
Index row_cost(Index columns) { return columns * (columns + 16) / 16; }

/// `add_dot_products` weighs rows and sums columns, but forms no powers and drops no rows.
bool dots_need_staging(const Dataset& data) { return !data.degrees.empty() || data.drops_missing; }

Index dot_columns(const Dataset& data) {
  return dots_need_staging(data) ? count_columns(data) : data.columns();
}

/// Data that a kernel cannot take as it is goes through a panel of its weighted terms, which the
/// kernel then reads as it reads plain data.
class Staging {
 public:
  Staging(const Kernels& kernels, const Dataset& data, const std::vector<double>& shift,
          const Panel& shape)
      : reader_(kernels, data, {shift}, shape, kernels.lanes, Precision::rough),
        no_shift_(shape.columns) {}

  Index memory_values() const { return lines_at() + reader_.line_values(); }

  /// Calls use(a view of part of the region, that part, shifts of zero) until it is covered.
  template <class Use>
  void for_each_part(const Region& whole, double* memory, Use use) const {
    const Panel& shape = reader_.shape();
    for (Index row = whole.rows.first; row < whole.rows.end(); row += shape.rows) {
      const Range rows = whole.rows.take(row, shape.rows);
      reader_.weigh(rows, memory);
      const Range next = whole.rows.take(rows.end(), shape.rows);
      const Lines ahead = reader_.lines_of({next, whole.columns}, memory + lines_at());
      for (Index j = whole.columns.first; j < whole.columns.end(); j += shape.columns) {
        const Region part{rows, whole.columns.take(j, shape.columns)};
        use(reader_.read(part, memory, memory + reader_.root_values(), ahead).high.view(), part,
            no_shift_.data());
      }
    }
  }

 private:
  Index lines_at() const { return reader_.root_values() + reader_.panel_values(); }

  TermReader reader_;
  std::vector<double> no_shift_;
};

/// Runs `add_dot_products` over all the rows, and adds up its tiles.
class DotProductPass {
 public:
  DotProductPass(CpuContext& cpu_context, Index columns)
      : cpu_context_(cpu_context),
        kernels_(cpu_context.kernels()),
        columns_(columns),
        bands_(divide_up(columns, kernels_.dot_side)),
        // Short panels interleave reading and arithmetic finely. A single band does both at once.
        shape_(Panel::shaped(
            bands_ == 1 ? 64 * kernels_.lanes : std::min(24 * kernels_.lanes, kPanelRows),
            bands_ * kernels_.dot_side)) {}

  const Panel& shape() const { return shape_; }

  struct Work {
    Index row_count;
    Index row_cycles;
    Index memory_values;
    bool is_weighted;
  };

  /// add(rows, panel, `memory_values` of scratch, tiles) calls the kernel. If `out` has a row past
  /// the columns, it gets their sums and the total weight.
  template <class Add>
  void run(GramMemory& memory, const Work& work, const LowerTriangle& out, Add add) const {
    // Panels this short need one more level of sums to keep each level's error small.
    const Index stretch_rows = 32 * shape_.rows;
    const Segments segments(work.row_count, stretch_rows, work.row_cycles + row_cost(columns_));
    const Index sum_values =
        round_up(packed_index(bands_, 0) * count_tile_values() + kernels_.lanes, kLineValues);
    const auto compute = [&](Index segment, double* sums) {
      double* stretch_sums = sums + sum_values;
      Panel panel = shape_;
      panel.values = stretch_sums + sum_values;
      std::fill_n(sums, sum_values, 0.0);
      const Range rows = segments[segment];
      for (Index row = rows.first; row < rows.end(); row += stretch_rows) {
        std::fill_n(stretch_sums, sum_values, 0.0);
        add(rows.take(row, stretch_rows), panel, panel.values + shape_.size(), stretch_sums);
        std::transform(sums, sums + sum_values, stretch_sums, sums, std::plus());
      }
    };
    const Totals totals(kernels_, memory.totals, sum_values);
    const auto fold = [&](Index segment, double* sums) {
      const bool last = segment == segments.count() - 1;
      totals.add(sums, sum_values, segment == 0, last);
      if (last) write(sums, work, out);
    };
    cpu_context_.run(segments.count(), 2 * sum_values + shape_.size() + work.memory_values, compute,
                     fold);
  }

 private:
  Index count_tile_values() const {
    return (kernels_.dot_side + 1) * kernels_.dot_side * kernels_.lanes;
  }

  void write(const double* sums, const Work& work, const LowerTriangle& out) const {
    const Index side = kernels_.dot_side;
    const auto total = [&](Index i, Index j, Index vector) {
      const double* lanes =
          sums + packed_index(i / side, j / side) * count_tile_values() + vector * kernels_.lanes;
      return std::accumulate(lanes, lanes + kernels_.lanes, 0.0);
    };
    for (Index i = 0; i < columns_; ++i) {
      for (Index j = 0; j <= i; ++j) out(i, j) = total(i, j, i % side * side + j % side);
    }
    if (out.order == columns_) return;
    for (Index i = 0; i < columns_; ++i) out(columns_, i) = total(i, i, side * side + i % side);
    out(columns_, columns_) =
        work.is_weighted ? total(bands_ * side, 0, 0) : static_cast<double>(work.row_count);
  }

  CpuContext& cpu_context_;
  const Kernels& kernels_;
  Index columns_;
  Index bands_;
  Panel shape_;
};

void sum_few_columns(CpuContext& cpu_context, GramMemory& memory, const Dataset& data,
                     const LowerTriangle& out) {
  const Kernels& kernels = cpu_context.kernels();
  const Index columns = dot_columns(data);
  const DotProductPass pass(cpu_context, columns);
  std::optional<Staging> staging;
  if (dots_need_staging(data)) staging.emplace(kernels, data, memory.shift, pass.shape());
  // Without staging, the scratch is the panel's column for the weights.
  const Index memory_values = staging ? staging->memory_values() : pass.shape().stride;
  pass.run(memory, {data.rows(), 0, memory_values, data.weighted()}, out,
           [&](Range rows, const Panel& panel, double* scratch, double* tiles) {
             if (!staging) {
               return kernels.add_dot_products(data, rows, memory.shift.data(), panel, tiles);
             }
             staging->for_each_part(
                 {rows, {0, columns}}, scratch,
                 [&](const InputView& terms, const Region&, const double* shift) {
                   kernels.add_dot_products({terms, {}}, {0, terms.rows}, shift, panel, tiles);
                 });
           });
}

/// By `add_outer_products`, on blocks of [x y 1].
void sum_many_columns(CpuContext& cpu_context, GramMemory& memory, const Dataset& data,
                      const LowerTriangle& out) {
  const Kernels& kernels = cpu_context.kernels();
  const Index strip = kernels.strip_width;
  const Index width = block_width(out.order, kBlockColumns, strip);
  const Panel shape = Panel::shaped(std::min(data.rows(), kPanelRows), width, strip);
  const Reader reader(kernels, data, shape, 1, memory.shift);
  const TriangleTasks tasks(shape, data.rows(), out.order, row_cost(width));
  const auto sum_values = [&](bool diagonal) {
    return width * (diagonal ? (width + strip) / 2 : width);
  };
  const auto products = [&](const TriangleTasks::Task& task, double* sums) {
    return Products{sums, task.diagonal() ? 0 : width};
  };
  std::optional<Staging> staging;
  if (!data.plain()) {
    staging.emplace(kernels, data, memory.shift, Panel::shaped(kPanelRows, kStagedColumns));
  }
  // A slot holds the sums, the panels, the lines to request and what staging needs.
  const Index panels_at = round_up(sum_values(tasks.single_block()), kLineValues);
  const Index lines_at = panels_at + tasks.sides() * shape.size();
  const Index line_values = 2 * Lookahead::memory_values(shape);
  const Index staging_at = round_up(lines_at + line_values, kLineValues);

  const auto compute = [&](Index index, double* slot) {
    const TriangleTasks::Task task = tasks[index];
    std::fill_n(slot, sum_values(task.diagonal()), 0.0);
    const auto read = [&](const Region& region, Index side) {
      double* values = slot + panels_at + side * shape.size();
      if (!staging) return reader.read(region, values);
      const Panel panel{values, region.rows.count, region.columns.count, strip, shape.stride};
      staging->for_each_part(region, slot + staging_at,
                             [&](const InputView& terms, const Region& part, const double* shift) {
                               kernels.pack(terms, {{0, panel.rows}, {0, terms.cols}}, shift, panel,
                                            part.columns.first - region.columns.first);
                             });
      panel.fill({{0, panel.rows}, {panel.columns, panel.strips() * strip - panel.columns}}, 0);
      return panel;
    };
    tasks.for_each_panel_pair(task, read, [&](Range rows, const Panel& left, const Panel& right) {
      const Range next = task.rows.take(rows.end(), shape.rows);
      Lookahead ahead(slot + lines_at, line_values);
      reader.announce({next, task.left}, ahead);
      if (!task.diagonal()) reader.announce({next, task.right}, ahead);
      kernels.add_outer_products(left, {0, left.strips()}, right, 1, products(task, slot),
                                 ahead.lines());
    });
  };
  const Totals totals(kernels, memory.totals, panels_at);
  const auto fold = [&](Index index, double* sums) {
    const TriangleTasks::Task task = tasks[index];
    totals.add(sums, sum_values(task.diagonal()), task.first, task.last);
    const Products from = products(task, sums);
    for (Index i = 0; i < task.left.count && task.last; ++i) {
      std::copy_n(
          from.band_start(i / strip, strip) + i % strip * from.band_stride(i / strip, strip),
          task.diagonal() ? i + 1 : task.right.count, &out(task.left.first + i, task.right.first));
    }
  };
  cpu_context.run(tasks.count(), staging_at + (staging ? staging->memory_values() : 0), compute,
                  fold, out.order * out.stride);
}

}  // namespace

ShiftedGram compute_gram(CpuContext& cpu_context, GramMemory& memory, const Dataset& data) {
  memory.shift.assign(data.columns(), 0.0);
  if (!data.normalized) pick_host_shifts(data, memory.shift);
  const Index order = count_columns(data);
  const LowerTriangle out{memory.products.reserve(order * order), order, order};
  if (dot_columns(data) <= kMaxDotColumns) {
    sum_few_columns(cpu_context, memory, data, out);
  } else {
    sum_many_columns(cpu_context, memory, data, out);
  }
  const bool scans_weights = data.weighted() && !data.normalized;
  return {memory.shift, out, scans_weights ? scan_weights(cpu_context, data) : WeightScan()};
}

LowerTriangle compute_fused_gram(CpuContext& cpu_context, GramMemory& memory,
                                 const RowFunctor& functor) {
  const Index order = functor.column_count + 1;
  const LowerTriangle out{memory.products.reserve(order * order), order, order};
  memory.shift.assign(functor.column_count, 0.0);
  DotProductPass(cpu_context, functor.column_count)
      .run(memory, {functor.row_count, functor.row_cycles, functor.memory_values, false}, out,
           [&](Range rows, const Panel& panel, double* scratch, double* tiles) {
             for (Index row = rows.first; row < rows.end(); row += functor.max_rows) {
               const InputView columns = functor.apply(rows.take(row, functor.max_rows), scratch);
               cpu_context.kernels().add_dot_products({columns, {}}, {0, columns.rows},
                                                      memory.shift.data(), panel, tiles);
             }
           });
  return out;
}

}  // namespace warpfit::cpu
