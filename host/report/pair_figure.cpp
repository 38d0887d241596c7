// Scatter plots below the diagonal, densities on it, and correlations above it.
#include <fmt/core.h>

#include "report/figure.hpp"
#include "report/markup.hpp"

namespace warpfit::report {
namespace {

constexpr std::size_t kMaxVariables = 8;
constexpr int kDensityPoints = 121;

struct Variable {
  std::size_t column;
  Dimension dimension;
};

// Pearson's; NaN if a column is constant.
double correlation(const std::vector<Row>& rows, std::size_t a, std::size_t b) {
  const auto deviation = [&rows](Row row, std::size_t column) {
    return Wide{row[column]} - rows.front()[column];
  };
  Wide mean_a = 0;
  Wide mean_b = 0;
  for (const Row row : rows) {
    mean_a += deviation(row, a);
    mean_b += deviation(row, b);
  }
  mean_a /= rows.size();
  mean_b /= rows.size();
  Wide aa = 0;
  Wide ab = 0;
  Wide bb = 0;
  for (const Row row : rows) {
    const Wide from_a = deviation(row, a) - mean_a;
    const Wide from_b = deviation(row, b) - mean_b;
    aa += from_a * from_a;
    ab += from_a * from_b;
    bb += from_b * from_b;
  }
  return static_cast<double>(ab / std::sqrt(aa * bb));
}

// A Gaussian kernel estimate along the axis, in rows for each pixel. Its bandwidth is Silverman's,
// from the quartiles. Rows are first shared between the two nearest points.
std::vector<double> density(const std::vector<Row>& rows, const Variable& variable,
                            const Axis& axis) {
  const auto point_of = [&axis](Wide value) {
    return axis.position(value) / axis.length() * (kDensityPoints - 1);
  };
  std::vector<double> counts(kDensityPoints + 1);
  for (const Row row : rows) {
    const double point = point_of(row[variable.column]);
    const auto before = static_cast<int>(point);
    counts[before] += before + 1 - point;
    counts[before + 1] += point - before;
  }
  const Range quartiles = fences(rows, variable.column, 0);
  const double spread =
      std::min((point_of(quartiles.high) - point_of(quartiles.low)) / 1.34, kDensityPoints / 5.0);
  const Range& range = variable.dimension.range;
  // A few whole numbers, such as a dummy's, stay apart.
  const double bandwidth = range.whole && range.span() < 10
                               ? 2
                               : std::max(0.9 * spread * std::pow(rows.size() + 1, -0.2), 1.2);
  std::vector<double> heights(kDensityPoints);
  for (int from = 0; from < kDensityPoints; ++from) {
    for (int to = 0; to < kDensityPoints && counts[from] > 0; ++to) {
      const double z = (to - from) / bandwidth;
      heights[to] += counts[from] * std::exp(-z * z / 2) / bandwidth;
    }
  }
  return heights;
}

class PairPlot {
 public:
  explicit PairPlot(const Collected& kept) : kept_(kept), sample_(kept.rows(Part::train).sample()) {
    choose_variables();
    const auto count = static_cast<double>(variables_.size());
    cell_ = std::min(280.0, std::floor((1000 - kGap * (count - 1)) / count));
    for (const Variable& variable : variables_) {
      axes_.emplace_back(variable.dimension, cell_, Axis::Labels::stacked);
      margin_ = std::max(margin_, label_margin(axes_.back()));
    }
  }

  Figure figure() const {
    std::vector<std::size_t> watched;
    watched.reserve(variables_.size() + 1);
    for (const Variable& variable : variables_) watched.push_back(variable.column);
    watched.push_back(kept_.error_column(0));
    const Selection selection(kept_, Part::train, watched);

    std::string cells;
    for (std::size_t row = 0; row < variables_.size(); ++row) {
      for (std::size_t column = 0; column < variables_.size(); ++column) {
        cells += column > row ? correlation_cell(row, column) : plot_cell(row, column, selection);
      }
    }
    const double size = margin_ + start(variables_.size());
    Figure figure{"pairs", "Pair plot",
                  fmt::format(R"(<div style="min-width:{:.0f}px;max-width:{:.0f}px">{}</div>)",
                              size * (variables_.size() > 2 ? 0.65 : 0.5), size * 1.1,
                              picture(size, size, cells)),
                  caption(selection)};
    for (const std::string& level : kept_.hue.levels) {
      figure.legend.push_back(
          {colour_class(static_cast<int>(figure.legend.size())), kept_.hue.name + " = " + level});
    }
    return figure;
  }

 private:
  static constexpr double kGap = 8;

  // The first targets, after the features that are most correlated with one of them.
  void choose_variables() {
    const std::size_t features = kept_.features.size();
    const std::size_t room = kMaxVariables - std::min(features, kMaxVariables - 2);
    targets_ = std::min(kept_.targets.size(), room);
    std::vector<double> strengths(features);
    for (std::size_t target = 0; target < targets_; ++target) {
      const std::size_t column = kept_.true_column(target);
      for (std::size_t i = 0; i < features; ++i) {
        strengths[i] = std::fmax(strengths[i], std::abs(correlation(sample_, i, column)));
      }
    }
    std::vector<bool> chosen(features);
    for (std::size_t i = 0; i < std::min(features, kMaxVariables - targets_); ++i) {
      const auto strongest = std::ranges::max_element(strengths);
      chosen[strongest - strengths.begin()] = true;
      *strongest = -1;
    }
    for (std::size_t i = 0; i < features; ++i) {
      if (chosen[i]) add_variable(i, kept_.features[i].name, kept_.features[i].scale);
    }
    for (std::size_t target = 0; target < targets_; ++target) {
      add_variable(kept_.true_column(target), kept_.targets[target], Scale::linear);
    }
  }

  void add_variable(std::size_t column, const std::string& name, Scale scale) {
    variables_.push_back({column, {name, kept_.rows(Part::train).range(column), scale}});
  }

  double start(std::size_t cell) const { return static_cast<double>(cell) * (cell_ + kGap); }
  int level_of(Row row) const { return static_cast<int>(row[kept_.hue_column()]); }

  std::string plot_cell(std::size_t row, std::size_t column, const Selection& selection) const {
    Panel panel(axes_[column], row == column ? axes_[row].without_ticks() : axes_[row]);
    if (row == column) {
      add_densities(panel, column);
    } else {
      std::vector<Dot> dots;
      selection.add_dots(
          variables_[column].column, variables_[row].column,
          [this](Row values) { return level_of(values); }, dots);
      panel.add_dots(dots);
    }
    if (column == 0) panel.label_y(margin_);
    if (row + 1 == variables_.size()) panel.label_x(margin_, true);
    return panel.svg(margin_ + start(column), kGap / 2 + start(row));
  }

  void add_densities(Panel& panel, std::size_t variable) const {
    std::vector<std::vector<Row>> levels(std::max<std::size_t>(kept_.hue.levels.size(), 1));
    for (const Row row : sample_) levels[level_of(row)].push_back(row);
    std::vector<std::vector<double>> profiles;
    double peak = 0;
    for (const std::vector<Row>& rows : levels) {
      profiles.push_back(density(rows, variables_[variable], axes_[variable]));
      peak = std::max(peak, std::ranges::max(profiles.back()));
    }
    for (int level = 0; level < std::ssize(profiles); ++level) {
      for (double& height : profiles[level]) height /= peak;
      panel.add_profile(profiles[level], level);
    }
  }

  std::string correlation_cell(std::size_t row, std::size_t column) const {
    const double r = correlation(sample_, variables_[row].column, variables_[column].column);
    const double size = std::isnan(r) ? 0 : std::abs(r);
    return fmt::format(
        R"svg(<g class="correlation" transform="translate({0:.1f} {1:.1f})">)svg"
        R"(<rect class="{2}" width="{3}" height="{3}" fill-opacity="{4:.2f}"/>)"
        R"(<text x="{5}" y="{5}" dy="5">{6}</text></g>)",
        margin_ + start(column), kGap / 2 + start(row), r < 0 ? "negative" : "positive", cell_,
        0.03 + 0.2 * size, cell_ / 2,
        std::isnan(r) ? "constant" : fmt::format("r = {}{:.2f}", r <= -0.005 ? "−" : "", size));
  }

  std::string caption(const Selection& selection) const {
    std::string text =
        selection.caption() + " Densities are on the diagonal, and correlations above it.";
    if (const std::size_t shown = variables_.size() - targets_; shown < kept_.all_features) {
      text += fmt::format(" Shown are the {} of the {}{} most correlated with {} target.", shown,
                          kept_.features.size() < kept_.all_features ? "first " : "",
                          counted(kept_.features.size(), "numeric feature"),
                          targets_ == 1 ? "the" : "a");
    }
    if (targets_ < kept_.all_targets) {
      text += fmt::format(" Of {}, these are the first {}.", counted(kept_.all_targets, "target"),
                          targets_);
    }
    if (const std::size_t others = kept_.text_columns - (kept_.hue.levels.empty() ? 0 : 1);
        others > 0) {
      text += fmt::format(" Not shown: {}.", counted(others, "text column"));
    }
    return text;
  }

  const Collected& kept_;
  std::vector<Row> sample_;
  std::size_t targets_ = 0;
  std::vector<Variable> variables_;
  std::vector<Axis> axes_;
  double cell_ = 0;
  double margin_ = 0;
};

}  // namespace

std::string pair_figure(const Collected& kept) { return PairPlot(kept).figure().html(); }

}  // namespace warpfit::report
