#include "verification/fixture.hpp"

namespace warpfit::testing {

Index rows_to_fill_device(Index columns) {
  if (columns <= 4) return 110'003;
  if (columns <= 9) return 14'003;
  if (columns <= 47) return 3'203;
  return columns <= 200 ? 611 : 75;
}

}  // namespace warpfit::testing
