// Declaring and parsing flags. Only flags.cpp includes CLI11, which is slow to compile.
#pragma once

#include <charconv>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace warpfit::table {

/// The numbers that a flag takes, and how a message says so.
template <class T>
struct Limits {
  const char* text;
  T least;
  T most = std::numeric_limits<T>::max();
};

[[noreturn]] void throw_value_error(const std::string& flag, const std::string& takes,
                                    const std::string& text);

template <class T>
T parse_number(const std::string& flag, const std::string& text, const Limits<T>& limits) {
  T number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end || !(number >= limits.least && number <= limits.most)) {
    throw_value_error(flag, limits.text, text);
  }
  return number;
}

/// The flags of one command. What they are stored in must outlive the parse.
class Flags {
 public:
  using Action = std::function<void(const std::string&)>;
  template <class Value>
  using Choices = std::vector<std::pair<std::string, Value>>;

  explicit Flags(CLI::App& app) : app_(&app) {}

  /// Later flags go under this title in the help.
  void section(const std::string& title);

  void positional(const std::string& name, std::string& value, const std::string& help);
  void positionals(const std::string& name, std::vector<std::string>& values,
                   const std::string& help);
  void toggle(const std::string& flag, bool& setting, bool value, const std::string& help);
  void value(const std::string& flag, const std::string& placeholder, const std::string& help,
             const Action& take);
  /// A list is one CSV record, so an item with a comma goes in double quotes. It may be repeated.
  void list(const std::string& flag, const std::string& placeholder, const std::string& help,
            const Action& take_item, bool allows_empty_item = false);
  void names(const std::string& flag, std::vector<std::string>& names, const std::string& help);
  void text(const std::string& flag, const std::string& placeholder,
            std::optional<std::string>& setting, const std::string& help);

  template <class Value, class Setting>
  void choice(const std::string& flag, Setting& setting, const Choices<Value>& choices,
              const std::string& help) {
    std::string listed;
    for (const auto& entry : choices) listed += (listed.empty() ? "" : "|") + entry.first;
    value(flag, listed, help, [=, &setting](const std::string& given) {
      for (const auto& [name, meaning] : choices) {
        if (name != given) continue;
        setting = meaning;
        return;
      }
      throw_value_error(flag, listed, given);
    });
  }

  template <class T, class Setting>
  void number(const std::string& flag, Setting& setting, const Limits<T>& limits,
              const std::string& help) {
    value(flag, std::is_integral_v<T> ? "N" : "F", help,
          [=, &setting](const std::string& given) { setting = parse_number(flag, given, limits); });
  }

  // These are for after the parse.
  bool chosen() const;
  bool given(const std::string& flag) const;
  /// The first flag of a section that was given.
  std::optional<std::string> given_in(const std::string& title) const;

 private:
  CLI::App* app_;
};

class Program {
 public:
  Program(const std::string& description, const std::string& footer);
  ~Program();

  Flags add_command(const std::string& name, const std::string& help);

  /// The answer to --help or --version, if one was asked for. Throws InvalidArgument for bad usage.
  std::optional<std::string> parse(int argc, const char* const* argv);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace warpfit::table
