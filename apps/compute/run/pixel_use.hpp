#pragma once

#include "compute/values/kernel_info.hpp"

#include <optional>

namespace compute::detail {
struct built_program;
} // namespace compute::detail

namespace compute::cli {

/// As what a kernel reads or writes an image's channels. No driver reports that.
enum class pixel_use : std::uint8_t { real, unsigned_integer, signed_integer };

/// Follows a kernel's image parameters through its program's text, after the preprocessor.
class pixel_uses {
public:
  explicit pixel_uses(const detail::built_program& program);

  /// Returns nothing if the calls disagree, or if the image goes where it cannot be followed. One
  /// whose pixels are never touched counts as real.
  std::optional<pixel_use> of(const std::string& kernel, std::size_t parameter) const;

private:
  struct function {
    std::string name;
    std::vector<std::string> parameters;
    /// Its body, as places in the tokens.
    std::size_t first;
    std::size_t end;
  };

  std::size_t add_function(std::size_t open);
  std::size_t partner_of(std::size_t bracket) const;
  std::optional<std::pair<std::string, std::size_t>> call_around(std::size_t use) const;

  std::vector<std::string> tokens_;
  std::vector<function> functions_;
};

} // namespace compute::cli
