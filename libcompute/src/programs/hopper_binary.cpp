#include "programs/hopper_binary.hpp"

#include "compute/values/errc.hpp"

#include <string>

namespace compute::detail {

namespace {

constexpr std::string_view plain_target = "\n.target sm_90";
constexpr std::string_view instruction_mark = "//sm_90a ";
constexpr std::string_view directive_mark = "//sm_90a-entry ";

void expect_in_binary(bool holds, const std::string& what) {
  if (!holds)
    throw failure{errc::build_failed, "the driver's binary lacks " + what};
}

} // namespace

std::vector<unsigned char> reveal_hopper(std::span<const unsigned char> binary) {
  std::string text{binary.begin(), binary.end()};
  const auto target = text.find(plain_target);
  const auto end = target + plain_target.size();
  expect_in_binary(target != std::string::npos && text.find_first_of(",\n", end) == end,
                   "the PTX line '.target sm_90'");
  text.insert(end, "a");
  expect_in_binary(text.find(instruction_mark) != std::string::npos, "the hidden instructions");
  for (auto at = end; (at = text.find(instruction_mark, at)) != std::string::npos;)
    text.replace(at, instruction_mark.size(), instruction_mark.size(), ' ');
  expect_in_binary(text.find(directive_mark) != std::string::npos, "the hidden directives");
  for (auto at = end; (at = text.find(directive_mark, at)) != std::string::npos;) {
    const auto body = text.find("\n{", text.rfind(".entry ", at));
    const auto line = text.substr(at, text.find('\n', at) - at);
    expect_in_binary(body < at && text.find("\n}", body) > at, "the kernel around a directive");
    text.erase(at, line.size());
    text.insert(body, '\n' + line.substr(directive_mark.size()));
  }
  return {text.begin(), text.end()};
}

} // namespace compute::detail
