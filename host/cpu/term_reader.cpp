#include "cpu/term_reader.hpp"

namespace warpfit::cpu {

TermReader::TermReader(const Kernels& kernels, const Dataset& data, const TermScaling& scaling,
                       const Panel& shape, Index row_multiple, Precision precision)
    : kernels_(kernels),
      terms_(scaled_terms(data, scaling)),
      no_shift_(data.columns()),
      reader_(kernels, data, shape, row_multiple, no_shift_),
      weights_(kernels, data, shape.rows, row_multiple),
      data_(data),
      weight_scale_(scaling.weight_scale),
      copies_only_(data.plain() && scaling.shift.empty() && scaling.scale.empty()),
      two_words_(precision == Precision::exact && (data.weighted() || !data.degrees.empty())) {}

// The roots' low words come first, then the weights, which become their high words.
void TermReader::weigh(Range rows, double* roots) const {
  if (copies_only_) return;
  const Panel weights = weights_.read(rows, roots + shape().stride);
  if (two_words_) std::fill_n(roots, weights.rows, 0.0);
  if (data_.weighted() || data_.drops_missing)
    kernels_.compute_sqrt_weights({weights, two_words_ ? roots : nullptr}, weight_scale_);
}

// The columns of [x y 1] that the region's terms come from.
Region TermReader::source_of(const Region& region) const {
  const Index first = terms_[region.columns.first].term.column;
  return {region.rows, {first, terms_[region.columns.end() - 1].term.column - first + 1}};
}

DoubleDoublePanel TermReader::read(const Region& region, const double* roots, double* memory,
                                   Lines ahead) const {
  const std::span terms = std::span(terms_).subspan(region.columns.first, region.columns.count);
  const Region source = source_of(region);
  const DoubleDoublePanel panel =
      panel_at(memory, reader_.read(source, memory).rows, region.columns.count);
  const Index share = divide_up(std::ssize(ahead), region.columns.count);
  // Backwards, so that no term overwrites a column that another has yet to read.
  for (Index j = region.columns.count - 1; j >= 0; --j) {
    request_first(ahead, share);
    if (copies_only_) continue;
    kernels_.form_term(panel.high.strip(terms[j].term.column - source.columns.first), terms[j],
                       {roots + shape().stride, roots, data_.drops_missing}, panel.column(j));
  }
  return panel;
}

Lines TermReader::lines_of(const Region& region, double* memory) const {
  Lookahead ahead(memory, line_values());
  ahead.add(data_.weights, {region.rows, {0, data_.weights.cols}});
  reader_.announce(source_of(region), ahead);
  return ahead.lines();
}

}  // namespace warpfit::cpu
