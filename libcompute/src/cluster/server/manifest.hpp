#pragma once

#include "compute/actors/roles.hpp"
#include "compute/values/kernel_info.hpp"
#include "language/routine/routine.hpp"

namespace compute::detail {

/// The least and the most that a size may be, in each dimension.
using size_bounds = std::vector<std::array<std::size_t, 2>>;

/// What an operator declares about a kernel. docs/cluster.md has the file's format.
struct manifest_text {
  struct parameter {
    std::string name;
    std::string role;
    /// Expressions for the least length, or the least size of an image in each dimension.
    std::vector<std::string> least{};
  };

  size_bounds global{};
  /// If not empty, requests must have a local size.
  size_bounds local{};
  /// If empty, requests must have no offset.
  size_bounds offset{};
  std::vector<parameter> parameters{};
  /// Expressions that must be true.
  std::vector<std::string> conditions{};
  bool independent = false;
};

/// Keeps requests within what a kernel has been declared to need. Each member throws a `failure`.
///
/// Expressions are evaluated in `double`, so that they cannot wrap around.
class manifest {
public:
  /// Checks the text against the kernel's parameters.
  manifest(manifest_text text, const kernel_info& kernel);

  /// Checks that the kernel has the same parameters on another device.
  void check_kernel(const kernel_info& kernel) const;

  void check_roles(std::span<const role> roles) const;

  bool is_independent() const noexcept { return text_.independent; }

  /// What one parameter gets in a request.
  struct given {
    /// The value of a number.
    const std::byte* data = nullptr;
    std::size_t bytes = 0;
    dims image_size{};
  };

  /// `range` is as it will be launched.
  void check_request(const nd_range& range, std::span<const given> arguments) const;

private:
  struct formula {
    std::string text;
    lang::routine code;
  };

  formula compile(const std::string& text) const;
  void add_parameter(const manifest_text::parameter& declared, const parameter_info& actual);
  std::vector<double> values_of(const nd_range& range, std::span<const given> arguments) const;

  manifest_text text_;
  std::vector<parameter_info> parameters_;
  lang::environment variables_;
  std::vector<role_kind> kinds_;
  std::vector<std::vector<formula>> least_;
  std::vector<formula> conditions_;
};

} // namespace compute::detail
