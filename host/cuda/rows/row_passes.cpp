#include "cuda/rows/row_passes.hpp"

#include <utility>

#include "cuda/rows/score_products.hpp"
#include "kernels/rows/map_rows.hpp"
#include "kernels/rows/radix_select.hpp"
#include "kernels/rows/solver_pass.hpp"

namespace warpfit::cuda {
namespace {

// Long enough to hide the wait that ends each block.
constexpr Index kRowBlockBytes = 128 << 20;
constexpr Index kLineValues = 16;

class CudaRowPasses final : public RowPasses {
 public:
  explicit CudaRowPasses(DeviceContext& device_context)
      : device_context_(device_context), gpu_(device_context.gpu) {}

  // Several blocks are held at once, beside what a pass needs.
  Index block_bytes() const override { return gpu_.working_bytes(2 * kRowBlockBytes) / 2; }

  Dataset gather(const Dataset& data, std::span<const Index> rows) override {
    if (data.x.memory == Memory::host) {
      return device_context_.run_on(
          data.x, [&] { return device_context_.host.row_passes().gather(data, rows); });
    }
    return device_context_.run([&] {
      const Index* listed = send(rows, lists_);
      return gather_views(
          data, std::ssize(rows), [&](Index bytes) { return gathered_.reserve<std::byte>(bytes); },
          [&](const InputView& from, const OutputView& to) {
            check(copy_rows(gpu_.queue(), describe(from), from.type, listed, to.rows,
                            describe(as_input(to)), to.type),
                  "the copy_rows kernel");
          });
    });
  }

  InputView map_rows(const RowTransform& map, const Dataset& data) override {
    return device_context_.run_on(data.x, [&] {
      const MapTerm* terms = send(std::span(map.terms), lists_);
      const DoubleDouble* numbers = send(std::span(map.numbers), numbers_);
      const RowTile tile{mapped_.reserve<double>(data.rows() * map.recipe.tile_columns()),
                         data.rows()};
      device_context_.uploader.read(data, [&](const Chunk& chunk) {
        check(cuda::map_rows(gpu_.queue(), map.recipe, terms, numbers, chunk.data,
                             tile.from(chunk.first_row)),
              "the map_rows kernel");
      });
      return view_of(tile, map.recipe.outputs());
    });
  }

  InputView sum_ranges(const InputView& block, const RowRanges& ranges, Index run) override {
    return device_context_.run([&] {
      const RowTile sums{summed_.reserve<double>(ranges.count * block.cols), ranges.count};
      RowRanges sent = ranges;
      if (ranges.listed != nullptr)
        sent.listed = send(std::span(ranges.listed, ranges.count), lists_);
      check(cuda::sum_ranges(gpu_.queue(), describe(block), sent, run, sums),
            "the sum_ranges kernel");
      return view_of(sums, block.cols);
    });
  }

  void store(const InputView& block, const OutputView& to, Index row, Index column) override {
    device_context_.run([&] {
      if (to.memory == Memory::host) {
        const Index count = block.rows * block.cols;
        InputView fetched = block;
        fetched.memory = Memory::host;
        auto* pinned = fetched_.reserve<double>(count);
        fetched.data = pinned;
        gpu_.download(static_cast<const double*>(block.data), std::span(pinned, count));
        device_context_.host.row_passes().store(fetched, to, row, column);
        return;
      }
      DeviceMatrix corner = describe(as_input(to));
      corner.first = row * corner.row_step;
      if (corner.column_pointers != nullptr) {
        corner.column_pointers += column;
      } else {
        corner.first += column * corner.column_step;
      }
      check(copy_rows(gpu_.queue(), describe(block), block.type, nullptr, block.rows, corner,
                      to.type),
            "the copy_rows kernel");
      gpu_.synchronize();
    });
  }

  OutputView reserve_table(Index rows, Index columns) override {
    return device_context_.run([&]() -> OutputView {
      // So that each warp reads whole lines.
      const Index stride = divide_up(rows, kLineValues) * kLineValues;
      return MatrixView<double>::column_major(table_.reserve<double>(stride * columns), rows,
                                              columns, stride, Memory::device);
    });
  }

  std::optional<Meat> sum_score_products(const RowTransform& transform, const Dataset& data,
                                         const ScoreRanges& ranges) override {
    return device_context_.run([&] { return score_products_.compute(transform, data, ranges); });
  }

  void start_solver_pass(const SolverWorkspace& workspace, const SolverPass& pass,
                         std::span<const double> vectors) override {
    device_context_.run([&] {
      const Index stride = get_totals_stride(workspace.rank);
      const SolverPassMemory memory{
          device_context_.arguments.send(vectors),
          partials_.reserve<double>(count_solver_blocks(gpu_.queue(), workspace.rows) * stride),
          totals_.reserve<double>(kSolverPassCount * stride),
          host_totals_.reserve<double>(kSolverPassCount * stride)};
      check(run_solver_pass(gpu_.queue(), workspace, pass, memory), "the solver pass kernel");
    });
  }

  const double* get_solver_totals(const SolverWorkspace& workspace, Index pass_index) override {
    return device_context_.run([&] {
      gpu_.synchronize();
      const Index stride = get_totals_stride(workspace.rank);
      return host_totals_.reserve<double>(kSolverPassCount * stride) + pass_index * stride;
    });
  }

  OrderStatistic select_residual(const SolverWorkspace& workspace,
                                 const Selection& selection) override {
    return device_context_.run([&] {
      auto* state = select_state_.reserve<RadixSelectState>(1);
      auto* result = select_result_.reserve<OrderStatistic>(1);
      if (!std::exchange(is_select_state_zero_, false)) gpu_.zero(state, sizeof *state);
      check(cuda::select_residual(gpu_.queue(), workspace, selection, state, result),
            "the radix selection kernels");
      gpu_.synchronize();
      is_select_state_zero_ = true;
      return *result;
    });
  }

 private:
  static InputView view_of(const RowTile& tile, Index columns) {
    return MatrixView<double>::column_major(tile.values, tile.stride, columns, Memory::device);
  }

  DeviceMatrix describe(const InputView& view) { return device_context_.arguments.describe(view); }

  // These may be too long for ArgumentArena. Each block ends in a wait, which they outlive.
  template <class T>
  const T* send(std::span<const T> values, Scratch& scratch) {
    T* on_device = scratch.reserve<T>(std::ssize(values));
    gpu_.copy(on_device, values.data(), values.size_bytes());
    return on_device;
  }

  DeviceContext& device_context_;
  const Gpu& gpu_;
  Scratch lists_{gpu_, Scratch::Kind::device};  // Rows, terms or ranges, in stream order.
  Scratch numbers_{gpu_, Scratch::Kind::device};
  Scratch gathered_{gpu_, Scratch::Kind::device};
  Scratch mapped_{gpu_, Scratch::Kind::device};
  Scratch summed_{gpu_, Scratch::Kind::device};
  Scratch table_{gpu_, Scratch::Kind::device};
  Scratch partials_{gpu_, Scratch::Kind::device};
  Scratch fetched_{gpu_, Scratch::Kind::pinned};
  Scratch totals_{gpu_, Scratch::Kind::device};
  Scratch host_totals_{gpu_, Scratch::Kind::pinned};
  Scratch select_state_{gpu_, Scratch::Kind::device};
  Scratch select_result_{gpu_, Scratch::Kind::pinned};
  bool is_select_state_zero_ = false;
  ScoreProducts score_products_{device_context_};
};

}  // namespace

std::unique_ptr<RowPasses> make_row_passes(DeviceContext& device_context) {
  return std::make_unique<CudaRowPasses>(device_context);
}

}  // namespace warpfit::cuda
