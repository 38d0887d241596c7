#include "report/figure.hpp"

namespace warpfit::report {
namespace {

constexpr int kCurveSteps = 300;

std::vector<Point> trace(const Curve& curve, const Range& range, std::size_t target) {
  std::vector<double> places;
  places.reserve(kCurveSteps + 1);
  for (int i = 0; i <= kCurveSteps; ++i) {
    places.push_back(static_cast<double>(range.low + range.span() * i / kCurveSteps));
  }
  const std::vector<double> predicted = curve(places);
  const std::size_t targets = predicted.size() / places.size();
  std::vector<Point> points;
  points.reserve(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    points.push_back({places[i], predicted[i * targets + target]});
  }
  return points;
}

}  // namespace

std::string fit_figure(const Collected& kept, std::size_t target, const Curve& curve) {
  const Feature& feature = kept.features.front();
  const std::size_t actual = kept.true_column(target);
  Figure figure{.kind = "fit", .title = "The data and the fit"};

  std::vector<Part> parts{Part::train};
  // Held-out rows would be lost among merged dots.
  if (const Part held_out = kept.judged_part();
      held_out != Part::train &&
      kept.rows(Part::train).seen() + kept.rows(held_out).seen() <= kMaxDots) {
    parts.push_back(held_out);
  }
  std::vector<Dot> dots;
  for (const Part part : parts) {
    const int colour = part == Part::train ? 0 : 1;
    const Selection rows(kept, part, {0, actual, kept.error_column(target)});
    rows.add_dots(0, actual, [colour](Row) { return colour; }, dots);
    if (part != Part::train) figure.caption += ' ';
    figure.caption += rows.caption();
    figure.legend.push_back({colour_class(colour), part_name(part) + " rows"});
  }
  const bool has_quantiles = kept.all_targets > kept.target_columns.size();
  figure.legend.push_back({"line fit", has_quantiles ? "fitted quantiles" : "fit"});

  Dimension x{.title = feature.name, .scale = feature.scale};
  Dimension y{.title = kept.get_observed_name(target)};
  for (const Dot& dot : dots) {
    x.range.include(dot.x);
    y.range.include(dot.y);
  }
  std::vector<std::vector<Point>> lines;
  for (std::size_t t = target; t < kept.targets.size(); t += kept.target_columns.size()) {
    lines.push_back(trace(curve, x.range, t));
    for (const Point& point : lines.back()) y.range.include(point.y);
  }

  Chart chart(x, y, kWideChart);
  chart.add_dots(dots);
  for (const std::vector<Point>& line : lines) {
    chart.add_line(line, "halo");
    chart.add_line(line, "fit");
  }
  figure.svg = chart.svg();
  return figure.html();
}

}  // namespace warpfit::report
