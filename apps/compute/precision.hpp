#pragma once

#include "terminal/arguments.hpp"

#include "values/narrow.hpp"

namespace compute::cli {

/// The option `--precision`.
struct precision_option {
  void declare(terminal::arguments& line, const std::string& help) {
    std::vector<std::string> names;
    names.reserve(count);
    for (std::uint8_t i = 0; i < count; ++i)
      names.emplace_back(detail::name_of(matmul_precision{i}));
    line.option("--precision", name, help, names);
  }

  matmul_precision value() const {
    std::uint8_t i = 0;
    while (detail::name_of(matmul_precision{i}) != name)
      ++i;
    return matmul_precision{i};
  }

  static constexpr auto count = static_cast<std::uint8_t>(matmul_precision::bf16) + 1;

  std::string name = "fp32";
};

} // namespace compute::cli
