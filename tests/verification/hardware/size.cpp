#include "verification/fixture.hpp"

namespace warpfit::testing {

Index rows_to_fill_device(Index columns) {
  if (columns <= 4) return 4'500'003;
  if (columns <= 9) return 600'003;
  if (columns <= 47) return 150'003;
  return columns <= 200 ? 26'003 : 4'503;
}

}  // namespace warpfit::testing
