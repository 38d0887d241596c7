// The fused pass for powers and dropped rows.
#include "kernels/gram/fused.cuh"

namespace warpfit::cuda {
namespace {

struct TermPass {
  static constexpr bool kClearsMissing = true;
  struct State {};

  GramTerms terms;
  const double* shifts;
  Index row_count;

  __device__ ScaledTerm get_term(int j) const {
    if (j == terms.count) return {{0, 0}};
    const Term term = terms.list == nullptr ? Term{j} : terms.list[j];
    return {term, 1, shifts == nullptr ? 0 : raise_to(shifts[term.column], term.power).high};
  }

  __device__ Index get_source_row(Index position) const {
    return std::min(position, row_count - 1);
  }

  template <int kGroups>
  __device__ void prepare_block(double* /*memory*/) const {}

  template <int kGroups>
  __device__ void process(const WarpTile& tile, const fused::RowContext& row, State&) const {
    double& weight = tile.weight(lane_index());
    if (!row.is_owned || !(weight > 0)) weight = 0;
    if (!row.is_owned || !row.has_missing_value) return;
    // Without `drops_missing`, a NaN weight makes every product NaN, which reports the error.
    weight = terms.drops_missing ? 0 : NAN;
    if (terms.dropped.words != nullptr) {
      atomicOr(terms.dropped.word(row.position), RowMask::bit(row.position));
    }
  }

  __device__ void finish(const State&, Index /*warp*/) const {}
};

}  // namespace

GramLaunch<double> gram_fused_terms(const LaunchContext& queue, const DeviceData& data,
                                    const double* shifts, const GramTerms& terms) {
  return fused::make_launch(queue,
                            {.data = data,
                             .term_count = terms.count + 1,
                             .order = terms.count + 1,
                             .has_powers = terms.list != nullptr,
                             .position_count = data.rows},
                            TermPass{terms, shifts, data.rows});
}

}  // namespace warpfit::cuda
