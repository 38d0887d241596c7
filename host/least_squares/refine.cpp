#include <algorithm>
#include <cmath>
#include <limits>

#include "least_squares/residual_products.hpp"
#include "least_squares/solution.hpp"

namespace warpfit {
namespace {

constexpr double kConvergenceTolerance = 0x1p-50;
// A term that is all but zero is settled when its error is lost in the rounding of an ordinary
// value of the target or, if that is unknown, is this share of the target.
constexpr double kOrdinaryRounding = 0x1p-52;
constexpr double kMinTermFraction = 0x1p-300;
// A step that is not this much smaller than the last is rounding. Just above the rank threshold a
// step gains about a digit, and anywhere else many more.
constexpr double kMinShrinking = 0.75;
constexpr int kMaxSteps = 64;
constexpr int kMaxResidualExponent = 900;

bool has_converged(const RankRevealingLdlt& terms, const Solution& solution) {
  const double least = solution.typical_norm > 0 ? kOrdinaryRounding * solution.typical_norm
                                                 : kMinTermFraction * terms.norm(solution.column);
  for (std::size_t k = 0; k < solution.errors.size(); ++k) {
    const double size =
        std::max(std::abs(solution.coefficients[k].high), least / terms.norm(terms.columns()[k]));
    if (solution.errors[k] > kConvergenceTolerance * size) return false;
  }
  return !solution.residual_inaccurate;
}

class Refinement {
 public:
  Refinement(const RankRevealingLdlt& terms, Solution& solution)
      : terms_(&terms), solution_(&solution) {}

  bool finished() const { return stalled_ || has_converged(*terms_, *solution_); }

  void write_combination(std::span<DoubleDouble> combination) const {
    const DoubleDouble factor{std::ldexp(1.0, gain_)};
    for (std::size_t k = 0; k < solution_->coefficients.size(); ++k) {
      combination[terms_->columns()[k]] = -(solution_->coefficients[k] * factor);
    }
    combination[solution_->column] = factor;
  }

  void step(const ResidualProducts& residual) {
    const RankRevealingLdlt::Regression found =
        terms_->regress(residual.products, residual.squares);
    const DoubleDouble factor{std::ldexp(1.0, -gain_)};
    double size = 0;
    for (std::size_t k = 0; k < found.coefficients.size(); ++k) {
      const DoubleDouble change = found.coefficients[k] * factor;
      solution_->coefficients[k] = solution_->coefficients[k] + change;
      solution_->errors[k] = std::abs(change.high);
      size = std::max(size, solution_->errors[k] * terms_->norm(terms_->columns()[k]));
    }
    solution_->residual = found.residual;
    // The moments' own error reaches only the part of the residuals that this step takes away.
    solution_->residual_error = kProductNoise * found.magnitude * found.magnitude +
                                terms_->moments().error * (residual.squares - found.residual).high;
    solution_->gain = gain_;
    solution_->residual_inaccurate = solution_->residual_is_lost();
    stalled_ = size >= kMinShrinking * last_size_;
    last_size_ = size;
    // Beside a huge value, the squares of the next residuals would underflow.
    const double next = std::max(size, solution_->residual_norm());
    if (next > 0) gain_ = std::clamp(-std::ilogb(next), 0, kMaxResidualExponent);
  }

 private:
  const RankRevealingLdlt* terms_;
  Solution* solution_;
  int gain_ = 0;
  double last_size_ = std::numeric_limits<double>::infinity();
  bool stalled_ = false;
};

}  // namespace

void refine(const ReplayableData& source, const RankRevealingLdlt& terms,
            std::span<Solution> solutions) {
  const auto order = static_cast<std::size_t>(terms.moments().order());
  std::vector<Refinement> open;
  for (Solution& solution : solutions) open.emplace_back(terms, solution);
  for (int step = 0; step < kMaxSteps; ++step) {
    std::erase_if(open, [](const Refinement& refinement) { return refinement.finished(); });
    if (open.empty()) return;
    std::vector<DoubleDouble> combinations(open.size() * order);
    for (std::size_t i = 0; i < open.size(); ++i) {
      open[i].write_combination(std::span(combinations).subspan(i * order, order));
    }
    const std::vector<ResidualProducts> residuals =
        residual_products(source, terms.moments(), combinations, ResidualSums::all);
    for (std::size_t i = 0; i < open.size(); ++i) open[i].step(residuals[i]);
  }
}

}  // namespace warpfit
