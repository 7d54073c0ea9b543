#include "terminal/arguments.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace compute::terminal {

namespace {

bool is_negative_value(const CLI::App& command, const std::string& word) {
  if (word.size() < 2 || word[0] != '-' || word[1] == '-' || (word[1] >= '0' && word[1] <= '9'))
    return false;
  const auto* const option = command.get_option_no_throw(word.substr(0, 2));
  return option == nullptr || (option->get_expected_max() == 0 && word.size() > 2);
}

} // namespace

arguments::arguments(const std::string& program, const std::string& summary,
                     const std::string& version)
    : app_{std::make_shared<CLI::App>(summary, program)} {
  app_->set_version_flag("--version", program + ' ' + version);
}

arguments arguments::command(const std::string& name, const std::string& summary) {
  app_->require_subcommand(0, 1);
  return arguments{{app_, app_->add_subcommand(name, summary)->fallthrough()}};
}

void arguments::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void arguments::option(const std::string& names, std::string& value, const std::string& help,
                       const std::vector<std::string>& choices) {
  auto* const added = app_->add_option(names, value, help);
  if (!choices.empty())
    added->check(CLI::IsMember(choices));
}

void arguments::option(const std::string& names, std::optional<std::size_t>& value,
                       const std::string& help) {
  const auto set = [&value, names](const std::string& text) { value = parse_count(text, names); };
  app_->add_option_function<std::string>(names, set, help)->type_name("N");
}

void arguments::option(const std::string& names, std::optional<double>& value,
                       const std::string& help) {
  const auto set = [&value, names](const std::string& word) {
    const auto text = word.substr(word.starts_with(" -") ? 1 : 0);
    const auto* const last = text.data() + text.size();
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), last, number);
    if (error != std::errc{} || end != last || !std::isfinite(number))
      throw usage_error{fmt::format("{}: '{}' is not a number", names, text)};
    value = number;
  };
  app_->add_option_function<std::string>(names, set, help)->type_name("X");
}

void arguments::option(const std::string& names, std::vector<std::string>& values,
                       const std::string& help) {
  app_->add_option(names, values, help)->allow_extra_args(!names.starts_with('-'));
}

void arguments::require(const std::string& name) {
  app_->get_option(name)->required();
}

void arguments::footer(const std::string& text) {
  app_->footer(text);
}

bool arguments::parse(std::vector<std::string> words) {
  // CLI11 takes a value such as -inf or -sin(x) for options, unless it starts with a space.
  const auto* command = app_.get();
  for (auto& word : words) {
    for (const auto* known : command->get_subcommands({}))
      command = known->check_name(word) ? known : command;
    if (is_negative_value(*command, word))
      word.insert(0, " ");
  }
  std::reverse(words.begin(), words.end());
  try {
    app_->parse(std::move(words));
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw usage_error{error.what()};
  }
  if (app_->get_require_subcommand_max() > 0 && app_->get_subcommands().empty())
    throw usage_error{"a command is missing"};
  return true;
}

bool arguments::chosen() const {
  return app_->parsed();
}

std::size_t parse_count(const std::string& text, const std::string& what) {
  std::size_t value = 0;
  const auto* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last)
    throw usage_error{fmt::format("{}: '{}' is not a whole number below 2^64", what, text)};
  return value;
}

int exit_status(const char* program, void (*body)(std::vector<std::string>), int argc,
                char** argv) {
  try {
    body({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::runtime_error{"cannot write to standard output"};
    return 0;
  } catch (const usage_error& error) {
    std::cerr << program << ": " << error.what() << "\nTry '" << program << " --help'.\n";
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr << program << ": the host is out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << program << ": " << error.what() << '\n';
  }
  return 1;
}

} // namespace compute::terminal
