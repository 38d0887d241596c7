#include "cuda/scans.hpp"

#include "kernels/rows/column_passes.hpp"

namespace warpfit::cuda {

std::vector<ColumnScan> Scans::scan_columns(const Dataset& data) {
  std::vector<ColumnScan> scans(data.columns());
  ColumnScan* on_device = arguments_.send<ColumnScan>(scans);
  uploader_.read(data, [&](const Chunk& chunk) {
    check(cuda::scan_columns(gpu_.queue(), chunk.data, chunk.first_row,
                             mark_dropped(data, chunk.data), on_device),
          "the scan kernel");
  });
  gpu_.download(on_device, std::span(scans));
  return scans;
}

WeightScan Scans::scan_weights(const Dataset& data) {
  start_weight_scan();
  // x and y matter only for the rows that they drop. Otherwise they need not be uploaded.
  Dataset needed = data;
  if (!data.drops_missing) needed.x.cols = needed.y.cols = 0;
  uploader_.read(needed, [&](const Chunk& chunk) {
    add_to_weight_scan(chunk.data, chunk.first_row, mark_dropped(data, chunk.data));
  });
  gpu_.synchronize();
  return finish_weight_scan();
}

void Scans::start_weight_scan() {
  const Index count = weight_scan_count(gpu_.queue());
  partial_scans_ = std::span(weight_scans_.reserve<WeightScan>(count), count);
  std::ranges::fill(partial_scans_, WeightScan());
}

void Scans::add_to_weight_scan(const DeviceData& rows, Index first_row, RowMask dropped,
                               double* sqrt_weights) {
  check(cuda::scan_weights(gpu_.queue(), rows, first_row, dropped, partial_scans_.data(),
                           sqrt_weights),
        "the weight kernel");
}

WeightScan Scans::finish_weight_scan() const {
  WeightScan total;
  for (const WeightScan& scan : partial_scans_) total.add(scan);
  return total;
}

RowMask Scans::make_empty_mask(Index row_count) {
  const Index word_count = divide_up(row_count, RowMask::kRowsPerWord);
  const RowMask mask{marks_.reserve<RowMask::Word>(word_count)};
  gpu_.zero(mask.words, word_count * sizeof(RowMask::Word));
  return mask;
}

RowMask Scans::mark_dropped(const Dataset& data, const DeviceData& rows) {
  if (!data.drops_missing) return {};
  const RowMask mask = make_empty_mask(rows.rows);
  check(mark_missing_rows(gpu_.queue(), rows, mask), "the mark kernel");
  return mask;
}

}  // namespace warpfit::cuda
