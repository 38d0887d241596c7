// Highway compiles this file, with the simd/ headers, once for each instruction set.
#include "cpu/kernels.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <vector>

#include "base/ivdep.hpp"
#include "cpu/simd/targets.hpp"
#include "warpfit/error.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();

#include "cpu/simd/vectors.hpp"
// These use the one above.
#include "cpu/simd/tile.hpp"
// And these, both.
#include "cpu/simd/dot_products.hpp"
#include "cpu/simd/exact_products.hpp"
#include "cpu/simd/outer_products.hpp"
#include "cpu/simd/pack.hpp"
#include "cpu/simd/predictions.hpp"
#include "cpu/simd/scan.hpp"
#include "cpu/simd/substitute.hpp"
#include "cpu/simd/terms.hpp"

namespace warpfit::cpu::HWY_NAMESPACE {

extern const TrainingKernels kTrainingKernels;

constexpr Kernels kKernels{.name = HWY_TARGET == HWY_AVX3   ? "AVX-512"
                                   : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                                            : "baseline",
                           .lanes = kLanes,
                           .dot_side = kDotSide,
                           .strip_width = kStripWidth,
                           .prediction_rows = kPredictionRows,
                           .pack = pack,
                           .add_dot_products = add_dot_products,
                           .add_outer_products = add_outer_products,
                           .substitute_forward = substitute_forward,
                           .substitute_backward = substitute_backward,
                           .add_compensated = add_compensated,
                           .add_ordinary_weights = add_ordinary_weights,
                           .spread_missing = spread_missing,
                           .compute_sqrt_weights = compute_sqrt_weights,
                           .form_term = form_term,
                           .combine_double_double = combine_double_double,
                           .add_double_double_products = add_double_double_products,
                           .scan = scan,
                           .add_predictions = add_predictions,
                           .write_values = write_values,
                           .squared_distance = squared_distance,
                           .training = &kTrainingKernels};

}  // namespace warpfit::cpu::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfit::cpu {

// The compiler's feature test stands in for Highway's dispatch, which lives in libhwy: loading that
// library calibrates a timer, at 4 ms for every process.
std::span<const Kernels* const> supported_kernels() {
  static const std::vector<const Kernels*> supported = [] {
    std::vector<const Kernels*> list;
#if HWY_TARGETS & ~HWY_STATIC_TARGET & HWY_AVX3
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
      list.push_back(&N_AVX3::kKernels);
    }
#endif
#if HWY_TARGETS & ~HWY_STATIC_TARGET & HWY_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
      list.push_back(&N_AVX2::kKernels);
    }
#endif
    list.push_back(&HWY_STATIC_DISPATCH(kKernels));
    return list;
  }();
  return supported;
}

const Kernels& chosen_kernels() {
  const char* setting = std::getenv("WARPFIT_CPU_INSTRUCTIONS");
  const std::string_view limit = setting == nullptr ? "" : setting;
  const std::span<const Kernels* const> supported = supported_kernels();
  if (limit.empty()) return *supported.front();
  if (limit == "baseline") return *supported.back();
  if (limit == "avx2") return *supported[std::max<Index>(std::ssize(supported) - 2, 0)];
  throw InvalidArgument("WARPFIT_CPU_INSTRUCTIONS must be avx2, baseline or empty");
}

}  // namespace warpfit::cpu
#endif
