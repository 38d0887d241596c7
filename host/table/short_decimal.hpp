// Most numbers in most files are a few digits and a mark. One vector reads such a number in under
// half of fast_float's time, to the same bits.
#pragma once

#include <bit>
#include <cstdint>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace warpfit::table {

/// Reads [-]digits[mark digits], of up to 15 bytes, that is followed by the separator, a quote, a
/// space or a control character. Returns its end and sets its `size`, which has no sign. Returns
/// null for any other text, and for all text near `end`.
inline const char* read_short_decimal([[maybe_unused]] const char* start,
                                      [[maybe_unused]] const char* end,
                                      [[maybe_unused]] char separator, [[maybe_unused]] char mark,
                                      [[maybe_unused]] double& size) {
#ifdef __x86_64__
  static constexpr double kScales[] = {1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8,
                                       1e7,  1e6,  1e5,  1e4,  1e3,  1e2,  1e1, 1};
  static constexpr std::uint64_t kMasks[] = {~0ULL, ~0ULL, 0, 0};
  const auto load = [](const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  };
  const auto first_bytes = [&](int count) {
    return load(reinterpret_cast<const char*>(kMasks) + 16 - count);
  };
  const auto bits = [](__m128i mask) { return static_cast<unsigned>(_mm_movemask_epi8(mask)); };
  const auto all = [](char byte) { return _mm_set1_epi8(byte); };
  if (end - start < 16) return nullptr;

  const __m128i text = load(start);
  const unsigned stops =
      bits(_mm_cmpeq_epi8(text, all(separator)) | _mm_cmplt_epi8(text, all('#')));
  if (stops == 0) return nullptr;
  const int length = std::countr_zero(stops);
  const __m128i values = _mm_sub_epi8(text, all('0'));
  const __m128i is_digit =
      _mm_cmpeq_epi8(_mm_min_epu8(values, all(9)), values) & first_bytes(length);
  // Past the sign, what is not a digit is the end or, before that, the mark.
  const unsigned others = ~bits(is_digit) & ~static_cast<unsigned>(*start == '-');
  const int whole = std::countr_zero(others);
  const unsigned rest = others & (others - static_cast<unsigned>(start[whole] == mark));
  if (std::countr_zero(rest) != length || bits(is_digit) == 0) return nullptr;

  // The whole part moves up over the mark, which leaves 15 digits. Neighbours are then joined.
  const __m128i digits = values & is_digit;
  __m128i joined = (_mm_slli_si128(digits, 1) & first_bytes(whole + 1)) |
                   _mm_andnot_si128(first_bytes(whole + 1), digits);
  joined = _mm_srli_epi16(_mm_mullo_epi16(joined, _mm_set1_epi16(10 << 8 | 1)), 8);
  joined = _mm_madd_epi16(joined, _mm_set1_epi32(1 << 16 | 100));
  joined = _mm_madd_epi16(_mm_packs_epi32(joined, joined), _mm_set1_epi32(1 << 16 | 10'000));
  const std::int64_t halves = _mm_cvtsi128_si64(joined);
  // Both operands are exact, so the quotient is correctly rounded.
  size =
      static_cast<double>((halves & 0xffff'ffff) * 100'000'000 + (halves >> 32)) / kScales[whole];
  return start + length;
#else
  return nullptr;
#endif
}

}  // namespace warpfit::table
