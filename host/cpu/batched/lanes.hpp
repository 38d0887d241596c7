// N fits' numbers side by side, with the functions of math/batched/numbers.hpp. The small fits are
// templates that a GPU compiles too, so this is the compiler's vector type and not Highway's.
#pragma once

#include <cmath>
#include <functional>
#include <utility>

#include "math/batched/numbers.hpp"

// GCC can compile a function, with all that it calls, for an instruction set.
#if defined(__x86_64__) && !defined(__clang__)
#include <immintrin.h>
#define WARPFIT_HAS_WIDE_LANES 1
#define WARPFIT_FOR_8_LANES gnu::target("avx512f,avx512dq,avx512vl,fma,prefer-vector-width=512")
#define WARPFIT_FOR_4_LANES gnu::target("avx2,fma")
#endif

namespace warpfit::cpu {

// GCC sees a size that depends on N only from outside the class that names it.
template <int N, class T = double>
struct VectorOf {
  using Type [[gnu::vector_size(N * sizeof(T))]] = T;
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Type v;
  };
};

inline void broadcast(VectorOf<2>::Type& vector, double value) {
  vector = VectorOf<2>::Type{value, value};
}

// GCC chooses how to broadcast and to compare where they are written, not where they are inlined.
#ifdef WARPFIT_HAS_WIDE_LANES
[[WARPFIT_FOR_4_LANES]] inline void broadcast(VectorOf<4>::Type& vector, double value) {
  vector = _mm256_set1_pd(value);
}

[[WARPFIT_FOR_8_LANES]] inline void broadcast(VectorOf<8>::Type& vector, double value) {
  vector = _mm512_set1_pd(value);
}
#endif

template <int N>
struct alignas(N * sizeof(double)) Lanes {
  using Vector = typename VectorOf<N>::Type;

  Lanes() : v{} {}
  explicit Lanes(double value) : v{} { broadcast(v, value); }
  explicit Lanes(const Vector& vector) : v(vector) {}
  // With a copy of its own it is passed in memory, on which code for every instruction set agrees.
  Lanes(const Lanes& other) : v(other.v) {}  // NOLINT(modernize-use-equals-default)
  // The default would store two halves under AVX2, and stall the next load.
  Lanes& operator=(const Lanes& other) {  // NOLINT(modernize-use-equals-default)
    v = other.v;
    return *this;
  }

  friend Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(a.v + b.v); }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(a.v - b.v); }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(a.v * b.v); }
  friend Lanes operator/(const Lanes& a, const Lanes& b) { return Lanes(a.v / b.v); }

  friend Lanes rough(const Lanes& value) { return value; }
  friend double lane_of(const Lanes& value, int lane) { return value.v[lane]; }

  Vector v;
};

template <int N, class Value>
void gather(Lanes<N>& lanes, Value value) {
  [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    lanes.v = typename Lanes<N>::Vector{value(Lane)...};
  }(std::make_integer_sequence<int, N>());
}

template <int N>
Lanes<N> select_less_equal(const Lanes<N>& a, const Lanes<N>& b, const Lanes<N>& then,
                           const Lanes<N>& otherwise) {
  return Lanes<N>(a.v <= b.v ? then.v : otherwise.v);
}

/// From memory of any alignment.
template <int N, class T>
Lanes<N> load_lanes(const T* values) {
  const auto* from = reinterpret_cast<const typename VectorOf<N, T>::Unaligned*>(values);
  return Lanes<N>(__builtin_convertvector(from->v, typename Lanes<N>::Vector));
}

inline Lanes<2> multiply_add(const Lanes<2>& a, const Lanes<2>& b, const Lanes<2>& c) {
  return a * b + c;
}

template <int N>
Lanes<N> root_of(const Lanes<N>& value) {
  Lanes<N> roots;
#pragma GCC unroll 1
  for (int lane = 0; lane < N; ++lane) roots.v[lane] = std::sqrt(value.v[lane]);
  return roots;
}

#ifdef WARPFIT_HAS_WIDE_LANES
[[WARPFIT_FOR_8_LANES]] inline Lanes<8> select_less_equal(const Lanes<8>& a, const Lanes<8>& b,
                                                          const Lanes<8>& then,
                                                          const Lanes<8>& otherwise) {
  return Lanes<8>(a.v <= b.v ? then.v : otherwise.v);
}

[[WARPFIT_FOR_4_LANES]] inline Lanes<4> multiply_add(const Lanes<4>& a, const Lanes<4>& b,
                                                     const Lanes<4>& c) {
  return Lanes<4>(_mm256_fmadd_pd(a.v, b.v, c.v));
}

[[WARPFIT_FOR_8_LANES]] inline Lanes<8> multiply_add(const Lanes<8>& a, const Lanes<8>& b,
                                                     const Lanes<8>& c) {
  return Lanes<8>(_mm512_fmadd_pd(a.v, b.v, c.v));
}
#endif

/// Runs `work`, compiled with all that it calls for the instruction set that has N lanes. Whatever
/// computes with Lanes<N> belongs inside.
template <int N, class Work>
  requires(N == 2)
[[gnu::flatten, gnu::noinline]] void on_lanes(Work work) {
  work();
}

#ifdef WARPFIT_HAS_WIDE_LANES
template <int N, class Work>
  requires(N == 4)
[[gnu::flatten, gnu::noinline, WARPFIT_FOR_4_LANES]] void on_lanes(Work work) {
  work();
}

template <int N, class Work>
  requires(N == 8)
[[gnu::flatten, gnu::noinline, WARPFIT_FOR_8_LANES]] void on_lanes(Work work) {
  work();
}
#endif

/// Double-doubles. Each operation is a loop of the scalar one, which the compiler vectorises.
template <int N>
struct LongLanes {
  LongLanes() = default;
  explicit LongLanes(double value) : high(value) {}
  explicit LongLanes(const Lanes<N>& value) : high(value) {}

  friend Lanes<N> rough(const LongLanes& value) { return value.high; }
  friend DoubleDouble lane_of(const LongLanes& value, int lane) {
    return {value.high.v[lane], value.low.v[lane]};
  }
  friend void set_lane(LongLanes& lanes, int lane, DoubleDouble value) {
    lanes.high.v[lane] = value.high;
    lanes.low.v[lane] = value.low;
  }

  template <class Value>
  friend void gather(LongLanes& lanes, Value value) {
    LongLanes found;
#pragma GCC unroll 1
    for (int lane = 0; lane < N; ++lane) set_lane(found, lane, value(lane));
    lanes = found;
  }

  friend LongLanes operator+(const LongLanes& a, const LongLanes& b) {
    return by_lane(a, b, std::plus());
  }
  friend LongLanes operator-(const LongLanes& a, const LongLanes& b) {
    return by_lane(a, b, std::minus());
  }
  friend LongLanes operator*(const LongLanes& a, const LongLanes& b) {
    return by_lane(a, b, std::multiplies());
  }
  friend LongLanes operator/(const LongLanes& a, const LongLanes& b) {
    return by_lane(a, b, std::divides());
  }

  Lanes<N> high;
  Lanes<N> low;

 private:
  template <class Operation>
  static LongLanes by_lane(const LongLanes& a, const LongLanes& b, Operation operation) {
    LongLanes result;
    gather(result, [&](int lane) { return operation(lane_of(a, lane), lane_of(b, lane)); });
    return result;
  }
};

}  // namespace warpfit::cpu
