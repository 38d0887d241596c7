// A dot is a round-capped stroke of no length, which takes a quarter of the bytes of a circle.
#include "report/scatter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace warpfit::report {
namespace {

constexpr std::size_t kLayers = 10;

// Dots of one size and opacity: a path for each colour.
using Layer = std::array<std::string, kColours>;

std::string layer_svg(const Layer& layer, double size, double opacity) {
  std::string paths;
  for (int colour = 0; colour < kColours; ++colour) {
    if (layer[colour].empty()) continue;
    paths += fmt::format(R"(<path class="{}" d="{}"/>)", colour_class(colour), layer[colour]);
  }
  if (paths.empty()) return "";
  return fmt::format(R"(<g class="dots" stroke-width="{:.1f}" stroke-opacity="{:.2f}">{}</g>)",
                     size, opacity, paths);
}

// A path does not darken where it overlaps itself, so the dots are dealt out to several.
std::string every_dot(const std::vector<PlacedDot>& dots, double area) {
  std::array<Layer, kLayers> layers;
  for (std::size_t i = 0; i < dots.size(); ++i) {
    layers[i % kLayers][dots[i].colour] += fmt::format("M{:.1f} {:.1f}h0", dots[i].x, dots[i].y);
  }
  const double spacing = std::sqrt(area / static_cast<double>(dots.size() + 1));
  std::string svg;
  for (const Layer& layer : layers) {
    svg +=
        layer_svg(layer, std::clamp(spacing * 0.42, 2.8, 7.0), std::clamp(spacing / 14, 0.4, 0.7));
  }
  return svg;
}

// One dot for each small square, at the mean of its dots and in their commonest colour. It grows
// and darkens with the logarithm of their number, so that a lone dot still shows.
std::string merged_dots(const std::vector<PlacedDot>& dots, double width, double height) {
  struct Square {
    double x = 0;
    double y = 0;
    int count = 0;
    std::array<int, kColours> colours{};
  };
  const double side = width * height < 240 * 240 ? 3 : 4;
  const auto index = [side](double pixel) { return static_cast<std::size_t>(pixel / side); };
  const std::size_t across = index(width) + 1;
  std::vector<Square> squares(across * (index(height) + 1));
  int fullest = 20;  // So that chance does not look like clusters among few dots.
  for (const PlacedDot& dot : dots) {
    Square& square = squares[index(dot.y) * across + index(dot.x)];
    square.x += dot.x;
    square.y += dot.y;
    ++square.colours[dot.colour];
    fullest = std::max(fullest, ++square.count);
  }

  std::array<Layer, kLayers> layers;
  for (const auto& [x, y, count, colours] : squares) {
    if (count == 0) continue;
    Layer& layer = layers[std::lround(std::log(count) / std::log(fullest) * (kLayers - 1))];
    layer[std::ranges::max_element(colours) - colours.begin()] +=
        fmt::format("M{} {}h0", static_cast<int>(x / count), static_cast<int>(y / count));
  }
  std::string svg;
  for (std::size_t i = 0; i < kLayers; ++i) {
    const double shade = static_cast<double>(i) / (kLayers - 1);
    svg += layer_svg(layers[i], side * (0.85 + 0.65 * shade), 0.42 + 0.58 * shade);
  }
  // The coordinates were rounded down.
  return fmt::format(R"svg(<g transform="translate(.5 .5)">{}</g>)svg", svg);
}

}  // namespace

std::string colour_class(int colour) { return fmt::format("c{}", colour); }

std::string scatter_svg(const std::vector<PlacedDot>& dots, double width, double height) {
  return dots.size() > kMaxDots ? merged_dots(dots, width, height)
                                : every_dot(dots, width * height);
}

}  // namespace warpfit::report
