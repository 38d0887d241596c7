#include "cpu/rows/row_passes.hpp"

#include "base/target_clones.hpp"
#include "cpu/gram.hpp"
#include "cpu/rows/solver_pass.hpp"

namespace warpfit::cpu {
namespace {

/// Small enough for the last-level cache, and large enough to share among threads.
constexpr Index kBlockBytes = 12 << 20;
constexpr Index kTileRows = 64;
constexpr Index kTaskCycles = 300'000;
/// The rows and the rows of the root whose sums stay in registers.
constexpr int kRowsAtOnce = 8;
constexpr int kBand = 4;
/// The values that a task of a plain copy takes.
constexpr Index kCopiedValues = Index{1} << 15;
/// No hardware prefetcher foresees a gather's next rows, so it requests how each one starts.
constexpr Index kRowsAhead = 8;
constexpr Index kValuesAhead = 64;

template <class T>
WARPFIT_FORCE_INLINE void load_tile(const RowTransform& map, const Dataset& data, Range rows,
                                    const RowTile& tile) {
  const RowTransformParams recipe = map.recipe;
  for (Index j = 0; j < recipe.terms; ++j) {
    const Index column = map.terms[j].term.column;
    const Index step = data.row_step(column);
    const T* values = data.column_start<T>(column) + rows.first * step;
    load_term(recipe, j, map.terms[j], values, step, rows.count, tile);
  }
  const Index step = row_step(data.weights);
  const T* weights = data.weighted() ? column_start<const T>(data.weights, 0) : nullptr;
  for (Index r = 0; r < rows.count; ++r) {
    tile[recipe.terms][r] = weights == nullptr ? 1 : weights[(rows.first + r) * step];
  }
}

/// Leaves the outputs of up to kTileRows rows in `tile`.
WARPFIT_TARGET_CLONES void transform_rows(const RowTransform& map, const Dataset& data, Range rows,
                                          RowTile tile) {
  const RowTransformParams recipe = map.recipe;
  // Rows are transformed kRowsAtOnce at a time, so those past the end must hold numbers.
  for (Index j = 0; j < recipe.tile_columns() && rows.count % kRowsAtOnce != 0; ++j) {
    std::fill(tile[j] + rows.count, tile[j] + kTileRows, 0.0);
  }
  if (data.x.type == ScalarType::float32) {
    load_tile<float>(map, data, rows, tile);
  } else {
    load_tile<double>(map, data, rows, tile);
  }
  for (Index r = 0; r < rows.count; r += kRowsAtOnce) {
    if (recipe.careful) {
      map_tile<true, kBand / 2, kRowsAtOnce>(recipe, map.numbers.data(), tile.from(r));
    } else {
      map_tile<false, kBand, kRowsAtOnce>(recipe, map.numbers.data(), tile.from(r));
    }
  }
}

Index estimate_row_cycles(const RowTransformParams& params) {
  return 3 * params.terms + params.rank * params.rank / 8;
}

template <class T>
void gather_part(const InputView& from, std::span<const Index> rows, Range part,
                 const OutputView& to) {
  // A row-major view is copied as one column of wide values.
  const Index width = from.layout == Layout::row_major ? from.cols : 1;
  const Index step = row_step(from);
  for (Index j = 0; j < from.cols; j += width) {
    const T* source = column_start<const T>(from, j);
    T* destination = column_start<T>(to, j);
    for (Index i = part.first; i < part.end(); ++i) {
      if (width == 1) {
        destination[i] = source[rows[i] * step];
        continue;
      }
      const T* ahead = source + rows[std::min(i + kRowsAhead, part.end() - 1)] * step;
      for (Index k = 0; k < std::min(width, kValuesAhead); k += kLineValues) {
        __builtin_prefetch(ahead + k);
      }
      std::copy_n(source + rows[i] * step, width, destination + i * width);
    }
  }
}

class CpuRowPasses final : public RowPasses {
 public:
  explicit CpuRowPasses(CpuContext& cpu_context) : cpu_context_(cpu_context) {}

  Index block_bytes() const override { return kBlockBytes; }

  Dataset gather(const Dataset& data, std::span<const Index> rows) override {
    const auto reserve = [&](Index bytes) {
      return reinterpret_cast<std::byte*>(gathered_.reserve(divide_up(bytes, sizeof(double))));
    };
    return gather_views(
        data, std::ssize(rows), reserve, [&](const InputView& from, const OutputView& to) {
          share_rows(to.rows, to.cols, [&](Range part) {
            with_scalar(from.type, [&]<class T>(T) { gather_part<T>(from, rows, part, to); });
          });
        });
  }

  InputView map_rows(const RowTransform& map, const Dataset& data) override {
    const RowTransformParams& recipe = map.recipe;
    const Panel out = reserve_block(mapped_, data.rows(), recipe.outputs());
    const Panel shape = Panel::shaped(kTileRows, recipe.tile_columns());
    const Index each = divide_up(kTaskCycles, kTileRows * estimate_row_cycles(recipe)) * kTileRows;
    cpu_context_.run(divide_up(out.rows, each), shape.size(), [&](Index task, double* slot) {
      const Range segment = Range{0, out.rows}.take(task * each, each);
      const RowTile tile{slot, shape.stride};
      for (Index first = segment.first; first < segment.end(); first += kTileRows) {
        const Range rows = segment.take(first, kTileRows);
        transform_rows(map, data, rows, tile);
        for (Index j = 0; j < out.columns; ++j)
          std::copy_n(tile[j], rows.count, out.strip(j) + first);
      }
    });
    return view_of(out);
  }

  InputView sum_ranges(const InputView& block, const RowRanges& ranges, Index run) override {
    const Panel out = reserve_block(summed_, ranges.count, block.cols);
    const Index each = divide_up(kCopiedValues, block.rows);
    cpu_context_.workers().run(divide_up(block.cols, each), [&](Index task) {
      const Range columns = Range{0, block.cols}.take(task * each, each);
      for (Index j = columns.first; j < columns.end(); ++j) {
        for (Index first = 0; first < out.rows; first += run) {
          sum_over_ranges(column_start<const double>(block, j), ranges, first, run, out.strip(j));
        }
      }
    });
    return view_of(out);
  }

  void store(const InputView& block, const OutputView& to, Index row, Index column) override {
    const Index step = row_step(to);
    share_rows(block.rows, block.cols, [&](Range part) {
      with_scalar(to.type, [&]<class T>(T) {
        for (Index j = 0; j < block.cols; ++j) {
          const double* from = column_start<const double>(block, j);
          T* start = column_start<T>(to, column + j) + row * step;
          for (Index i = part.first; i < part.end(); ++i) start[i * step] = static_cast<T>(from[i]);
        }
      });
    });
  }

  OutputView reserve_table(Index rows, Index columns) override {
    return view_of(reserve_block(table_, rows, columns));
  }

  // Sums over ranges take blocks, which stay in the last-level cache.
  std::optional<Meat> sum_score_products(const RowTransform& transform, const Dataset& data,
                                         const ScoreRanges& ranges) override {
    const RowTransformParams& params = transform.recipe;
    if (!ranges.rows.empty() || ranges.lags > 0 || params.outputs() > kMaxDotColumns) {
      return std::nullopt;
    }
    const Panel shape = Panel::shaped(kTileRows, params.tile_columns());
    const auto apply = [&](Range rows, double* tile) -> InputView {
      transform_rows(transform, data, rows, {tile, shape.stride});
      return view_of({tile, rows.count, params.outputs(), 1, shape.stride});
    };
    const LowerTriangle products =
        compute_fused_gram(cpu_context_, gram_memory_,
                           {data.rows(), params.outputs(), estimate_row_cycles(params), kTileRows,
                            shape.size(), apply});
    Meat meat{.leverage = products(params.outputs(), params.rank),
              .unit_leverage_rows = products(params.outputs(), params.rank + 1)};
    for (Index i = 0; i < params.rank; ++i) {
      meat.products.insert(meat.products.end(), &products(i, 0), &products(i, i) + 1);
    }
    return meat;
  }

  void start_solver_pass(const SolverWorkspace& workspace, const SolverPass& pass,
                         std::span<const double> vectors) override {
    solver_passes_.run(workspace, pass, vectors);
  }

  const double* get_solver_totals(const SolverWorkspace& workspace, Index pass_index) override {
    return solver_passes_.get_totals(workspace, pass_index);
  }

  OrderStatistic select_residual(const SolverWorkspace& workspace,
                                 const Selection& selection) override {
    return solver_passes_.select_residual(workspace, selection);
  }

 private:
  static Panel reserve_block(Scratch& scratch, Index rows, Index columns) {
    Panel block = Panel::shaped(rows, columns);
    block.values = scratch.reserve(block.size());
    return block;
  }

  static MatrixView<double> view_of(const Panel& block) {
    return MatrixView<double>::column_major(block.values, block.rows, block.columns, block.stride);
  }

  void share_rows(Index rows, Index columns, const std::function<void(Range)>& body) {
    const Index each = divide_up(kCopiedValues, columns);
    cpu_context_.workers().run(divide_up(rows, each),
                               [&](Index task) { body(Range{0, rows}.take(task * each, each)); });
  }

  CpuContext& cpu_context_;
  SolverPasses solver_passes_{cpu_context_};
  GramMemory gram_memory_;
  Scratch gathered_;
  Scratch mapped_;
  Scratch summed_;
  Scratch table_;
};

}  // namespace

std::unique_ptr<RowPasses> make_row_passes(CpuContext& cpu_context) {
  return std::make_unique<CpuRowPasses>(cpu_context);
}

}  // namespace warpfit::cpu
