#include "cpu/reader.hpp"

#include <array>

namespace warpfit::cpu {

Reader Reader::for_streaming(const Kernels& kernels, const Dataset& data, Index row_multiple) {
  constexpr Index kPanelValues = 4096;
  constexpr Index kMaxRows = 512;
  const Index widest = data.x.layout == Layout::row_major ? kMaxUnshiftedColumns : 8;
  const Index columns = std::clamp<Index>(data.columns(), 1, widest);
  const Index rows = std::min({kPanelValues / columns, kMaxRows, std::max<Index>(data.rows(), 1)});
  return {kernels, data, Panel::shaped(round_up(rows, row_multiple), columns), row_multiple};
}

template <class Body>
void Reader::for_each_part(const Region& region, Body body) const {
  Index offset = 0;
  for (const InputView* view : {&data_.x, &data_.y}) {
    const Index first = std::max(region.columns.first, offset);
    const Index end = std::min(region.columns.end(), offset + view->cols);
    if (first < end) body(*view, Region{region.rows, {first - offset, end - first}}, first);
    offset += view->cols;
  }
}

Panel Reader::read(const Region& region, double* memory) const {
  static constexpr std::array<double, kMaxUnshiftedColumns> kZeros{};
  const Index rows = region.rows.count;
  const Index columns = region.columns.count;
  const Panel panel{memory, round_up(rows, row_multiple_), columns, shape_.width, shape_.stride};
  for_each_part(region, [&](const InputView& view, const Region& part, Index first) {
    kernels_.pack(view, part, shift_.empty() ? kZeros.data() : &shift_[first], panel,
                  first - region.columns.first);
  });
  if (region.columns.end() > data_.columns()) panel.fill({{0, rows}, {columns - 1, 1}}, 1);
  panel.fill({{rows, panel.rows - rows}, {0, columns}}, 0);
  panel.fill({{0, panel.rows}, {columns, panel.strips() * panel.width - columns}}, 0);
  return panel;
}

void Reader::announce(const Region& region, Lookahead& ahead) const {
  for_each_part(region,
                [&](const InputView& view, const Region& part, Index) { ahead.add(view, part); });
}

}  // namespace warpfit::cpu
