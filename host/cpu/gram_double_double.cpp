#include "cpu/gram_double_double.hpp"

#include "cpu/term_reader.hpp"
#include "cpu/triangle_tasks.hpp"

namespace warpfit::cpu {
namespace {

/// A block's sums, three vectors an entry, then stay in the second-level cache.
constexpr Index kExactBlockColumns = 40;

/// Panels of whole runs, which fit the first-level cache where they can.
TermReader exact_reader(const Kernels& kernels, const Dataset& data, const TermScaling& scaling,
                        Index width) {
  const Index run_rows = kDotBlockLength * kernels.lanes;
  const Index rows = round_up(std::clamp<Index>(2048 / width, 1, data.rows()), run_rows);
  return {kernels, data, scaling, Panel::shaped(rows, width), run_rows, Precision::exact};
}

/// Adds one entry of `add_double_double_products`' sums to a total.
void add_lanes(const double* sums, Index entry, Index lanes, TripleWordSum& total) {
  const double* words = sums + entry * 3 * lanes;
  for (Index lane = 0; lane < lanes; ++lane) {
    total.add(TripleWordSum{words[lane], words[lanes + lane], words[2 * lanes + lane]});
  }
}

/// Those that are not zero, but at least one.
std::vector<Summand> summands_of(std::span<const DoubleDouble> combination) {
  std::vector<Summand> summands;
  for (Index j = 0; j < std::ssize(combination); ++j) {
    if (combination[j].high != 0) summands.push_back({j, combination[j]});
  }
  if (summands.empty()) summands.emplace_back();
  return summands;
}

/// The columns from the first summand's to the last one's, but for the ones.
Range span_of(std::span<const std::vector<Summand>> combinations, Index ones) {
  Index first = ones - 1;
  Index last = 0;
  for (const std::vector<Summand>& summands : combinations) {
    for (const Summand& summand : summands) {
      first = std::min(first, summand.column);
      if (summand.column < ones) last = std::max(last, summand.column);
    }
  }
  return {first, std::max<Index>(last - first + 1, 1)};
}

}  // namespace

std::vector<DoubleDouble> compute_gram_double_double(CpuContext& cpu_context, const Dataset& data,
                                                     const TermScaling& scaling) {
  const Kernels& kernels = cpu_context.kernels();
  const Index order = count_columns(data);
  const Index width = block_width(order, kExactBlockColumns, 1);
  const TermReader reader = exact_reader(kernels, data, scaling, width);
  const TriangleTasks tasks(reader.shape(), data.rows(), order, width * width);
  // A slot holds the sums, the roots and the panels.
  const Index roots_at = round_up(width * width * 3 * kernels.lanes, kLineValues);
  const Index panels_at = roots_at + reader.root_values();

  const auto compute = [&](Index index, double* slot) {
    std::fill_n(slot, roots_at, 0.0);
    const auto read = [&](const Region& region, Index side) {
      if (side == 0) reader.weigh(region.rows, slot + roots_at);
      return reader.read(region, slot + roots_at, slot + panels_at + side * reader.panel_values());
    };
    tasks.for_each_panel_pair(
        tasks[index], read,
        [&](Range, const DoubleDoublePanel& left, const DoubleDoublePanel& right) {
          kernels.add_double_double_products(left, right, slot, {});
        });
  };
  std::vector<TripleWordSum> totals(width * width);
  std::vector<DoubleDouble> result(packed_index(order, 0));
  const auto fold = [&](Index index, const double* sums) {
    const TriangleTasks::Task task = tasks[index];
    task.for_each_entry([&](Index i, Index j) {
      const Index entry = i * task.right.count + j;
      if (task.first) totals[entry] = {};
      add_lanes(sums, entry, kernels.lanes, totals[entry]);
      if (task.last) {
        result[packed_index(task.left.first + i, task.right.first + j)] = totals[entry].value();
      }
    });
  };
  cpu_context.run(tasks.count(), panels_at + tasks.sides() * reader.panel_values(), compute, fold);
  return result;
}

std::vector<DoubleDouble> residual_sums(CpuContext& cpu_context, const Dataset& data,
                                        const TermScaling& scaling,
                                        std::span<const DoubleDouble> combinations,
                                        ResidualSums wanted) {
  const Kernels& kernels = cpu_context.kernels();
  const Index order = count_columns(data);
  const Index count = std::ssize(combinations) / order;
  const TermReader reader = exact_reader(kernels, data, scaling, order);
  const Panel& shape = reader.shape();
  const Segments segments(data.rows(), shape.rows, 2 * order * count);
  // A slot holds the sums, a residual's two words, the roots, the panel and the lines to request.
  const Index entry_values = 3 * kernels.lanes;
  const Index residual_at = round_up(count * (order + 1) * entry_values, kLineValues);
  const Index roots_at = residual_at + 2 * shape.stride;
  const Index panel_at = roots_at + reader.root_values();
  const Index lines_at = panel_at + reader.panel_values();
  std::vector<std::vector<Summand>> summands(count);
  for (Index c = 0; c < count; ++c)
    summands[c] = summands_of(combinations.subspan(c * order, order));
  // Squares need only the columns that the combinations use.
  const bool with_products = wanted == ResidualSums::all;
  const Range used = with_products ? Range{0, order - 1} : span_of(summands, order - 1);

  const auto compute = [&](Index segment, double* slot) {
    std::fill_n(slot, residual_at, 0.0);
    const Range all = segments[segment];
    for (Index row = all.first; row < all.end(); row += shape.rows) {
      const Range rows = all.take(row, shape.rows);
      reader.weigh(rows, slot + roots_at);
      const auto read = [&](Range columns) {
        double* memory = slot + panel_at + columns.first * shape.stride;
        return reader.read({rows, columns}, slot + roots_at, memory);
      };
      read(used);
      const Index padded_rows = read({order - 1, 1}).high.rows;
      const DoubleDoublePanel terms = reader.panel_at(slot + panel_at, padded_rows, order);
      const DoubleDoublePanel residual{{slot + residual_at, padded_rows, 1, 1, shape.stride},
                                       slot + residual_at + shape.stride};
      Lines ahead = reader.lines_of({all.take(rows.end(), shape.rows), used}, slot + lines_at);
      for (Index c = 0; c < count; ++c, ahead = {}) {
        double* sums = slot + c * (order + 1) * entry_values;
        kernels.combine_double_double(terms, summands[c], residual,
                                      with_products ? Lines() : ahead);
        if (with_products) kernels.add_double_double_products(residual, terms, sums, ahead);
        kernels.add_double_double_products(residual, residual, sums + order * entry_values, {});
      }
    }
  };
  std::vector<TripleWordSum> totals(count * (order + 1));
  const auto fold = [&](Index, const double* sums) {
    for (Index entry = 0; entry < std::ssize(totals); ++entry) {
      add_lanes(sums, entry, kernels.lanes, totals[entry]);
    }
  };
  cpu_context.run(segments.count(), lines_at + reader.line_values(), compute, fold);
  std::vector<DoubleDouble> result(totals.size());
  std::ranges::transform(totals, result.begin(), &TripleWordSum::value);
  return result;
}

}  // namespace warpfit::cpu
