#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
} // namespace CLI

namespace compute::terminal {

/// A mistake on the command line.
struct usage_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Declares a command line. It keeps CLI11, which is slow to compile, in one source file.
/// Names that do not start with a dash are positional. Each variable must live until `parse`.
class arguments {
public:
  arguments(const std::string& program, const std::string& summary, const std::string& version);

  /// Adds a command. A line must then name exactly one.
  arguments command(const std::string& name, const std::string& summary);

  void flag(const std::string& names, bool& value, const std::string& help);

  /// If there are `choices`, the value must be one of them.
  void option(const std::string& names, std::string& value, const std::string& help,
              const std::vector<std::string>& choices = {});

  /// Takes a whole number.
  void option(const std::string& names, std::optional<std::size_t>& value, const std::string& help);

  /// Takes a finite decimal number.
  void option(const std::string& names, std::optional<double>& value, const std::string& help);

  /// Takes one value each time that it is given, or all remaining positional values.
  void option(const std::string& names, std::vector<std::string>& values, const std::string& help);

  /// Makes an option or positional value that was declared before mandatory.
  void require(const std::string& name);

  /// Sets the text below the help.
  void footer(const std::string& text);

  /// Returns false if it printed the help or the version. Throws a `usage_error`.
  bool parse(std::vector<std::string> words);

  /// Tells whether the parsed line named this command.
  bool chosen() const;

private:
  explicit arguments(std::shared_ptr<CLI::App> app) : app_{std::move(app)} {}

  std::shared_ptr<CLI::App> app_;
};

/// Reads a whole decimal number, or throws a `usage_error` that starts with `what`.
std::size_t parse_count(const std::string& text, const std::string& what);

/// Runs `body`, prints what it throws, and returns the exit status: 0, 2 for a `usage_error`, and
/// else 1. Output that could not be written is a failure too.
int exit_status(const char* program, void (*body)(std::vector<std::string>), int argc, char** argv);

} // namespace compute::terminal
