#pragma once

#include <cstdint>

#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// The `index`th 64 random bits of a seed: SplitMix64.
WARPFIT_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// A keyed permutation of [0, rows) that needs no table. It is a Feistel network on a nearly square
/// grid that just covers the rows; the rare cell beyond them is permuted again.
class Shuffle {
 public:
  WARPFIT_HOST_DEVICE Shuffle(Index rows, std::uint64_t key) : rows_(rows), key_(key) {
    while ((Index{4} << (2 * low_bits_)) <= rows) ++low_bits_;
    highs_ = static_cast<std::uint32_t>(((rows - 1) >> low_bits_) + 1);
  }

  WARPFIT_HOST_DEVICE Index operator()(Index position) const {
    const std::uint32_t mask = (std::uint32_t{1} << low_bits_) - 1;
    auto low = static_cast<std::uint32_t>(position) & mask;
    auto high = static_cast<std::uint32_t>(position >> low_bits_);
    do {
      for (std::uint32_t round = 0; round < 3; ++round) {
        const std::uint32_t salt = round * 0x9e3779b9;
        const std::uint64_t jump = mix(low + salt + static_cast<std::uint32_t>(key_));
        high += static_cast<std::uint32_t>((jump * highs_) >> 32);
        high -= high >= highs_ ? highs_ : 0;
        low = (low + (mix(high + salt + static_cast<std::uint32_t>(key_ >> 32)) >> 8)) & mask;
      }
      position = (static_cast<Index>(high) << low_bits_) | low;
    } while (position >= rows_);
    return position;
  }

 private:
  WARPFIT_HOST_DEVICE static std::uint32_t mix(std::uint32_t bits) {
    bits *= 0x85ebca6b;
    return (bits ^ (bits >> 15)) * 0xc2b2ae35;
  }

  Index rows_;
  std::uint64_t key_;
  int low_bits_ = 0;
  std::uint32_t highs_ = 1;
};

}  // namespace warpfit
