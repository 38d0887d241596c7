// Highway compiles this file, with the simd/ headers, once for each instruction set.
#include "cpu/mixed_precision/kernels.hpp"

#include <bit>
#include <cstdint>

#include "cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/mixed_precision/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

// Each of these uses those above it.
// clang-format off
#include "cpu/simd/vectors.hpp"
#include "cpu/simd/tile.hpp"
#include "cpu/mixed_precision/simd/float32_pack.hpp"
#include "cpu/mixed_precision/simd/float32_products.hpp"
#include "cpu/mixed_precision/simd/gradient.hpp"
// clang-format on

namespace warpfit::cpu::HWY_NAMESPACE {

constexpr MixedPrecisionKernels kMixedPrecisionKernels{
    .strip_width = kFloatLanes,
    .pack = pack_float32,
    .add_products = add_float32_products,
    .add_predictions = multiply_shifted<Axis::rows>,
    .add_gradient = multiply_shifted<Axis::columns>};

}  // namespace warpfit::cpu::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfit::cpu {

const MixedPrecisionKernels& get_mixed_precision_kernels([[maybe_unused]] const Kernels& kernels) {
#if HWY_TARGETS & ~HWY_STATIC_TARGET & HWY_AVX3
  if (kernels.lanes == N_AVX3::kLanes) return N_AVX3::kMixedPrecisionKernels;
#endif
#if HWY_TARGETS & ~HWY_STATIC_TARGET & HWY_AVX2
  if (kernels.lanes == N_AVX2::kLanes) return N_AVX2::kMixedPrecisionKernels;
#endif
  return HWY_STATIC_DISPATCH(kMixedPrecisionKernels);
}

}  // namespace warpfit::cpu
#endif
