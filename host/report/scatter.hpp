#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warpfit::report {

/// The classes c0, c1, ... of style.hpp give this many.
inline constexpr int kColours = 5;
std::string colour_class(int colour);

/// More dots than this are merged where they are close.
inline constexpr std::size_t kMaxDots = 2000;

/// In pixels from a frame's top left corner.
struct PlacedDot {
  double x = 0;
  double y = 0;
  int colour = 0;
};

/// The dots, which lie within this width and height, as SVG of bounded size.
std::string scatter_svg(const std::vector<PlacedDot>& dots, double width, double height);

}  // namespace warpfit::report
