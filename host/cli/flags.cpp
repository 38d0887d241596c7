#include "flags.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "table/field_scanner.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {

void throw_value_error(const std::string& flag, const std::string& takes, const std::string& text) {
  throw InvalidArgument(fmt::format("{} takes {}, not {}", flag, takes, quote(text)));
}

void Flags::section(const std::string& title) { app_->option_defaults()->group(title); }

void Flags::positional(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required()->type_name("");
}

void Flags::positionals(const std::string& name, std::vector<std::string>& values,
                        const std::string& help) {
  app_->add_option(name, values, help)->required()->type_name("");
}

void Flags::toggle(const std::string& flag, bool& setting, bool value, const std::string& help) {
  app_->add_flag_callback(flag, [&setting, value] { setting = value; }, help);
}

void Flags::value(const std::string& flag, const std::string& placeholder, const std::string& help,
                  const Action& take) {
  const auto take_each = [take](const CLI::results_t& texts) {
    for (const std::string& text : texts) take(text);
    return true;
  };
  app_->add_option(flag, take_each, help)->type_name(placeholder);
}

void Flags::list(const std::string& flag, const std::string& placeholder, const std::string& help,
                 const Action& take_item, bool allows_empty_item) {
  value(flag, placeholder, help, [flag, take_item, allows_empty_item](const std::string& list) {
    FieldScanner scanner(list, ',');
    do {
      const std::string item = scanner.next_field().value();
      if (item.empty() && !allows_empty_item) {
        throw InvalidArgument(fmt::format("{} {} holds an empty name", flag, quote(list)));
      }
      take_item(item);
    } while (!scanner.record_ended() || scanner.position() != scanner.end());
  });
  app_->get_option(flag)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void Flags::names(const std::string& flag, std::vector<std::string>& names,
                  const std::string& help) {
  list(flag, "A,B", help, [&names](const std::string& name) { names.push_back(name); });
}

void Flags::text(const std::string& flag, const std::string& placeholder,
                 std::optional<std::string>& setting, const std::string& help) {
  value(flag, placeholder, help, [&setting](const std::string& given) { setting = given; });
}

bool Flags::chosen() const { return app_->parsed(); }

bool Flags::given(const std::string& flag) const {
  const CLI::Option* option = app_->get_option_no_throw(flag);
  return option != nullptr && option->count() > 0;
}

std::optional<std::string> Flags::given_in(const std::string& title) const {
  for (const CLI::Option* option : app_->parse_order()) {
    if (option->get_group() == title) return option->get_name();
  }
  return std::nullopt;
}

Program::Program(const std::string& description, const std::string& footer)
    : app_(std::make_unique<CLI::App>(description, "warpfit")) {
  app_->set_version_flag("--version", "warpfit " WARPFIT_VERSION);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->column_width(34);
  app_->footer(footer);
}

Program::~Program() = default;

Flags Program::add_command(const std::string& name, const std::string& help) {
  return Flags(*app_->add_subcommand(name, help));
}

std::optional<std::string> Program::parse(int argc, const char* const* argv) {
  try {
    app_->parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::CallForVersion& version) {
    return fmt::format("{}\n", version.what());
  } catch (const CLI::Success&) {
    return app_->help();
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(fmt::format("{}; see --help", error.what()));
  }
}

}  // namespace warpfit::table
