#include <fmt/core.h>

#include "report/figure.hpp"
#include "report/markup.hpp"

namespace warpfit::report {
namespace {

constexpr const char* kErrorTitle = "True − predicted";

class ErrorFigures {
 public:
  ErrorFigures(const Collected& kept, std::size_t target)
      : part_(kept.judged_part()),
        rows_(kept.rows(part_)),
        name_(kept.targets[target]),
        observed_name_(kept.get_observed_name(target)),
        actual_(kept.true_column(target)),
        predicted_(kept.predicted_column(target)),
        error_(kept.error_column(target)),
        selection_(kept, part_, {actual_, predicted_, error_}) {}

  Figure predicted_against_true() const {
    Range both = rows_.range(predicted_);
    const Range actual = rows_.range(actual_);
    both.include(actual.low);
    both.include(actual.high);
    Chart chart({"True " + observed_name_, actual}, {"Predicted " + name_, both}, kNarrowChart);
    chart.add_dots(dots(actual_, predicted_));
    chart.add_line({{actual.low, actual.low}, {actual.high, actual.high}}, "rule");
    return {"predicted", "Predicted against true", chart.svg(), selection_.caption() + remarks()};
  }

  Figure histogram() const {
    const std::vector<Row> sample = rows_.sample();
    const Range all = errors_and_zero();
    // A wild error would squeeze all the others into one bar.
    Range shown = fences(sample, error_, 6);
    if (shown.span() == 0) shown = all;
    shown = {std::max(shown.low, all.low), std::min(shown.high, all.high)};
    shown.include(0);

    // Bars are centred on the multiples of a round width.
    const double max_bars = std::clamp(4.5 * std::cbrt(sample.size()), 10.0, 80.0);
    const Wide width = shown.span() > 0 ? round_step(shown.span() / max_bars).value() : 0.2;
    const Wide first = std::rint(shown.low / width);
    const auto bar_of = [&](Wide error) { return std::rint(error / width) - first; };
    std::vector<Point> bars;
    for (int i = 0; i <= bar_of(shown.high); ++i) bars.push_back({(first + i) * width, 0});
    const auto is_shown = [&](Wide error) {
      return bar_of(error) >= 0 && bar_of(error) < static_cast<Wide>(bars.size());
    };
    Dimension counts{"Rows", {0, 1}, Scale::count};
    for (const Row row : sample) {
      if (is_shown(row[error_])) counts.range.include(++bars[std::lround(bar_of(row[error_]))].y);
    }

    const Wide margin = bars.size() == 1 ? 5 * width : width / 2;
    Chart chart({kErrorTitle, {bars.front().x - margin, bars.back().x + margin, false}}, counts,
                kNarrowChart);
    chart.add_bars(bars, width);
    chart.add_rule_at_x(0);
    std::string caption = rows_caption(part_, sample.size(), rows_.seen()) + ".";
    if (const Range errors = rows_.range(error_);
        errors.span() > 0 && !(is_shown(errors.low) && is_shown(errors.high))) {
      caption += fmt::format(" Some are off the axis: errors run from {} to {}.",
                             format_number(static_cast<double>(errors.low)),
                             format_number(static_cast<double>(errors.high)));
    }
    return {"errors", "Histogram of errors", chart.svg(), caption + remarks()};
  }

  Figure residuals() const {
    Chart chart({"Fitted " + name_, rows_.range(predicted_)}, {kErrorTitle, errors_and_zero()},
                kNarrowChart);
    chart.add_dots(dots(predicted_, error_));
    chart.add_rule_at_y(0);
    return {"residuals", "Residuals against fitted values", chart.svg(),
            selection_.caption() + remarks()};
  }

 private:
  std::vector<Dot> dots(std::size_t x, std::size_t y) const {
    std::vector<Dot> all;
    selection_.add_dots(x, y, [](Row) { return 0; }, all);
    return all;
  }

  Range errors_and_zero() const {
    Range range = rows_.range(error_);
    range.include(0);
    return range;
  }

  std::string remarks() const {
    if (const std::size_t lost = rows_.count_not_finite(error_); lost > 0) {
      return fmt::format(" Left out: {} without a finite error.", counted(lost, "row"));
    }
    const Wide rounding =
        64 * std::numeric_limits<double>::epsilon() * rows_.range(actual_).magnitude();
    return rows_.range(error_).magnitude() <= rounding ? " The fit is exact, to rounding." : "";
  }

  Part part_;
  const KeptRows& rows_;
  std::string name_;
  std::string observed_name_;
  std::size_t actual_;
  std::size_t predicted_;
  std::size_t error_;
  Selection selection_;
};

}  // namespace

std::string error_figures(const Collected& kept, std::size_t target) {
  const ErrorFigures figures(kept, target);
  return figures.predicted_against_true().html() + figures.histogram().html() +
         figures.residuals().html();
}

}  // namespace warpfit::report
