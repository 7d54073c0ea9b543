// Any text is refused with an error, or prints back to the same tree and runs within its limits.

#include "compute/internal/expr/generator.hpp"
#include "compute/internal/expr/interpreter.hpp"
#include "compute/internal/expr/parser.hpp"

#include <cstdlib>

namespace {

using namespace compute::detail;
using compute::expr::type;

void run_script(const compute::expr::script& code) {
  const std::array<double, 2> reals{0.5, -3};
  const std::int64_t whole = -7;
  const auto routine =
      lang::lower(code, {.inputs = {type::float64, type::int32, type::int64},
                         .bindings = {{"a", true, type::float64}, {"k", false, type::int64}},
                         .options = {.step_limit = 100}});
  if (!routine.result.empty())
    lang::generate_function(routine, routine.branches ? 1 : 4);
  const auto real_bytes = std::as_bytes(std::span{reals});
  const auto whole_bytes = std::as_bytes(std::span{&whole, 1});
  std::array<std::byte, sizeof(double)> result{};
  lang::interpreter{routine, {{type::float64, real_bytes}, {type::int64, whole_bytes}}}.run(
      std::array{real_bytes.data(), whole_bytes.data(), whole_bytes.data()}, result.data(), 1);
}

bool prints_back(const compute::expr::script& code) noexcept {
  try {
    return identical(lang::parse(to_string(code)), code);
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto code = lang::parse({reinterpret_cast<const char*>(data), size});
    if (!prints_back(code))
      std::abort();
    run_script(code);
  } catch (const failure&) {
    return 0;
  }
  return 0;
}
