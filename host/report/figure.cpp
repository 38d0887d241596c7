#include "report/figure.hpp"

#include <fmt/core.h>

#include "report/markup.hpp"

namespace warpfit::report {

std::string Figure::html() const {
  std::string keys;
  for (const Key& key : legend) {
    keys += fmt::format(R"(<li><i class="{}"></i><bdi>{}</bdi></li>)", key.style,
                        escape(key.label, 48));
  }
  if (!keys.empty()) keys = fmt::format(R"(<ul class="legend">{}</ul>)", keys);
  return fmt::format(
      "<figure data-plot=\"{}\"><h3>{}</h3>{}<div class=\"scroll\">{}</div>"
      "<figcaption>{}</figcaption></figure>\n",
      kind, escape(title, 120), keys, svg, escape(caption, 1000));
}

Selection::Selection(const Collected& kept, Part part, const std::vector<std::size_t>& watched)
    : part_(part),
      seen_(kept.rows(part).seen()),
      sample_(kept.rows(part).sample()),
      extremes_(kept.rows(part).extremes(watched)) {}

void Selection::add_dots(std::size_t x, std::size_t y, const std::function<int(Row)>& colour_of,
                         std::vector<Dot>& dots) const {
  for (const std::vector<Row>* rows : {&sample_, &extremes_}) {
    for (const Row row : *rows) dots.push_back({{row[x], row[y]}, colour_of(row)});
  }
}

std::string Selection::caption() const {
  return fmt::format(
      "{}{}.{}", rows_caption(part_, sample_.size(), seen_),
      extremes_.empty() ? "" : ", and the most extreme ones",
      sample_.size() + extremes_.size() > kMaxDots ? " Darker dots hold more rows." : "");
}

std::string part_name(Part part) {
  return part == Part::train ? "training" : part == Part::validation ? "validation" : "test";
}

std::string rows_caption(Part part, std::size_t shown, std::size_t seen) {
  if (seen == 1) return fmt::format("The only {} row", part_name(part));
  const std::string rows = counted(seen, part_name(part) + " row");
  if (shown == seen) return "All " + rows;
  return fmt::format("A random {} of the {}", group_thousands(std::to_string(shown)), rows);
}

}  // namespace warpfit::report
