#include "cpu/scan_columns.hpp"

#include <limits>
#include <new>

#include "cpu/row_weights.hpp"

namespace warpfit::cpu {

std::vector<ColumnScan> scan_columns(CpuContext& cpu_context, const Dataset& data) {
  const Kernels& kernels = cpu_context.kernels();
  const Index columns = data.columns();
  const Reader reader = Reader::for_streaming(kernels, data, kernels.lanes);
  const Segments segments(data.rows(), reader.shape().rows, columns);
  const RowWeights weights(kernels, data, reader.shape().rows, kernels.lanes);
  const bool skips_rows = data.weighted() || data.drops_missing;
  // A slot holds a panel, the weights, and then the segment's scans.
  const Index weights_at = reader.shape().size();
  const Index scans_at = weights_at + weights.memory_values();
  const Index scan_values = divide_up(sizeof(ColumnScan), sizeof(double));

  const auto compute = [&](Index segment, double* slot) {
    auto* scans = new (slot + scans_at) ColumnScan[columns];
    reader.for_each_region({segments[segment], {0, columns}}, [&](const Region& region) {
      const Panel panel = reader.read(region, slot);
      if (skips_rows && region.columns.first == 0) weights.read(region.rows, slot + weights_at);
      for (Index row = 0; skips_rows && row < region.rows.count; ++row) {
        if (slot[weights_at + row] > 0) continue;
        panel.fill({{row, 1}, {0, panel.columns}}, std::numeric_limits<double>::quiet_NaN());
      }
      // Zeros would widen a range, so the padding repeats the first row.
      const Range padding{region.rows.count, panel.rows - region.rows.count};
      for (Index j = 0; j < panel.columns; ++j) panel.fill({padding, {j, 1}}, *panel.strip(j));
      kernels.scan(panel, region.rows.first, scans + region.columns.first);
    });
  };
  std::vector<ColumnScan> result(columns);
  const auto fold = [&](Index, const double* slot) {
    const auto* scans = std::launder(reinterpret_cast<const ColumnScan*>(slot + scans_at));
    for (Index j = 0; j < columns; ++j) {
      result[j] = {std::min(result[j].lowest, scans[j].lowest),
                   std::max(result[j].highest, scans[j].highest),
                   std::min(result[j].least, scans[j].least),
                   std::min(result[j].first_nan, scans[j].first_nan),
                   std::min(result[j].first_infinity, scans[j].first_infinity)};
    }
  };
  cpu_context.run(segments.count(), scans_at + columns * scan_values, compute, fold);
  return result;
}

WeightScan scan_weights(CpuContext& cpu_context, const Dataset& data) {
  constexpr Index kWeightsAtOnce = 512;
  constexpr Index kWeightCycles = 2;
  const RowWeights weights(cpu_context.kernels(), data, kWeightsAtOnce,
                           cpu_context.kernels().lanes);
  const Segments segments(data.rows(), kWeightsAtOnce,
                          kWeightCycles + (data.drops_missing ? data.columns() : 0));
  const auto compute = [&](Index segment, double* slot) {
    const Range all = segments[segment];
    WeightScan scan;
    for (Index first = all.first; first < all.end(); first += kWeightsAtOnce) {
      const Range rows = all.take(first, kWeightsAtOnce);
      if (cpu_context.kernels().add_ordinary_weights(slot, weights.read(rows, slot).rows, scan))
        continue;
      for (Index row = 0; row < rows.count; ++row) scan.add(first + row, slot[row]);
    }
    new (slot) WeightScan(scan);
  };
  WeightScan result;
  cpu_context.run(segments.count(), weights.memory_values(), compute,
                  [&](Index, const double* slot) {
                    result.add(*std::launder(reinterpret_cast<const WeightScan*>(slot)));
                  });
  return result;
}

}  // namespace warpfit::cpu
