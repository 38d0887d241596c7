#include "fit/page.hpp"

#include <filesystem>

#include "describe/describe.hpp"
#include "fit/headlines.hpp"

namespace warpfit::table {
namespace {

// Row by row.
template <Scalar T>
std::vector<T> predictions(Context& context, const Fitted& fitted, const InputView& x) {
  const Index targets = std::ssize(fitted.target_names);
  std::vector<T> values(x.rows * targets);
  const OutputView out = MatrixView<T>::row_major(values.data(), x.rows, targets);
  std::visit([&](const auto& model) { predict(context, model, x, out); }, fitted.model);
  return values;
}

// Each run of rows that count: those of weight zero are in no plot.
template <Scalar T>
void collect(report::Collector& collector, Headlines& headlines, Part part, const RowViews& rows,
             const std::vector<T>& predicted) {
  const T* weights = rows.weights ? static_cast<const T*>(rows.weights->data) : nullptr;
  const InputView all = MatrixView<const T>::row_major(predicted.data(), rows.count(), rows.y.cols);
  headlines.add(part, rows, all);
  for (Index first = 0, end = 0; first < rows.count(); first = ++end) {
    while (end < rows.count() && (weights == nullptr || weights[end] > 0)) ++end;
    const auto run = [&](InputView view) {
      view.data = static_cast<const T*>(view.data) + first * view.stride;
      view.rows = end - first;
      return view;
    };
    if (end > first) collector.add(part, run(rows.x), run(rows.y), run(all));
  }
}

}  // namespace

std::string report_page(Context& context, FitData& data, const Results& results,
                        const FitArguments& arguments, const Warnings& warnings) {
  const Fitted& fitted = results.fitted;
  report::Collector collector(data.columns(), data.target_names(), data.target_columns());
  Headlines headlines(results, arguments, std::ssize(data.target_columns()));
  for (const Part part : {Part::train, Part::validation, Part::test}) {
    data.for_each(part, [&](const RowViews& rows) {
      if (rows.x.type == ScalarType::float32) {
        collect(collector, headlines, part, rows, predictions<float>(context, fitted, rows.x));
      } else {
        collect(collector, headlines, part, rows, predictions<double>(context, fitted, rows.x));
      }
    });
  }
  const auto curve = [&](const std::vector<double>& x) {
    return predictions<double>(context, fitted,
                               MatrixView<const double>::column(x.data(), std::ssize(x)));
  };
  // A page is passed around, so it does not say where the file lies.
  return render_page({.summary = full_summary(results),
                      .subtitle = std::filesystem::path(data.name()).filename(),
                      .headlines = headlines.list_facts(),
                      .warnings = warnings.messages(),
                      .description = description_tables(describe_columns(data.scan())),
                      .history = fitted.history,
                      .curve = curve},
                     collector);
}

}  // namespace warpfit::table
