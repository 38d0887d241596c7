#include "design/string_dictionary.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "table/cells.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// The canonical spelling of a truth value or of a whole number, if it may differ from `label`.
// Leading zeros stay, since they are significant in codes. So does an exponent without its sign,
// which may be part of a hexadecimal id.
std::optional<std::string> canonicalize(std::string_view label) {
  for (const std::string_view truth : {"true", "false"}) {
    if (is_spelling_of(label, truth)) return std::string(truth);
  }
  std::string_view suffix = label;
  consume_prefix(suffix, {"-"});
  if (consume_digits(suffix).empty() || suffix.empty()) return {};
  const bool has_zero_fraction =
      suffix.size() > 1 && suffix.find_first_not_of('0', 1) == std::string_view::npos &&
      (suffix.front() == '.' || (suffix.front() == ',' && suffix.size() != 4));
  if (has_zero_fraction) return std::string(label.substr(0, label.size() - suffix.size()));
  if (suffix.find('+') == std::string_view::npos) return {};
  const std::optional<double> value = parse_number(label, '.');
  if (!value || std::abs(*value) >= 1e15 || *value != std::trunc(*value)) return {};
  return std::to_string(std::llround(*value));
}

std::size_t hash_spelling(std::string_view word) {
  return std::hash<std::string_view>()(word) | ~(~std::size_t{0} >> 1);
}

}  // namespace

// A saved model may have both 1 and 1.0 as levels, so exact spellings come first.
StringDictionary::StringDictionary(const std::vector<std::string>& words) : words_(words) {
  for (std::size_t id = 0; id < words_.size(); ++id) {
    add_spelling(words_[id], id);
  }
  for (std::size_t id = 0; id < words_.size(); ++id) add_canonical_spelling(id);
}

std::optional<std::size_t> StringDictionary::find_spelling(std::string_view spelling) const {
  const std::size_t hash = hash_spelling(spelling);
  for (std::size_t index = hash;; ++index) {
    const Slot& slot = slots_[index & (slots_.size() - 1)];
    if (slot.hash == 0) return {};
    if (slot.hash != hash) continue;
    const std::string& label = words_[slot.id];
    if (label == spelling || canonicalize(label) == spelling) return slot.id;
  }
}

std::optional<std::size_t> StringDictionary::find(std::string_view word) const {
  if (const std::optional<std::size_t> id = find_spelling(word)) return id;
  const std::optional<std::string> canonical = canonicalize(word);
  return canonical ? find_spelling(*canonical) : std::nullopt;
}

std::size_t StringDictionary::add(std::string_view word, const TableFile& table, Index line,
                                  std::size_t column) {
  if (const std::optional<std::size_t> id = find(word)) return *id;
  if (word.size() > kMaxLabelBytes) {
    throw InvalidArgument(fmt::format("{}: {} is longer than a level or a key may be, {} bytes",
                                      table.locate(line, column), quote(word), kMaxLabelBytes));
  }
  const std::size_t id = words_.size();
  words_.emplace_back(word);
  add_spelling(word, id);
  add_canonical_spelling(id);
  return id;
}

void StringDictionary::add_spelling(std::string_view spelling, std::size_t id) {
  if (2 * ++used_slot_count_ > slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.hash != 0) insert(slot);
    }
  }
  insert({hash_spelling(spelling), id});
}

void StringDictionary::add_canonical_spelling(std::size_t id) {
  const std::optional<std::string> canonical = canonicalize(words_[id]);
  if (canonical && !find_spelling(*canonical)) add_spelling(*canonical, id);
}

void StringDictionary::insert(Slot slot) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = slot.hash & mask;
  while (slots_[place].hash != 0) place = (place + 1) & mask;
  slots_[place] = slot;
}

}  // namespace warpfit::table
