// Any text is refused with an error, or prints back to the same tree and runs within its limits.

#include "support/fuzz_input.hpp"

#include "language/builtins.hpp"
#include "language/parser.hpp"
#include "language/routine/generator.hpp"
#include "language/routine/interpreter.hpp"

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

std::vector<std::string> seeds() {
  std::vector<std::string> texts{
      "_1 * 1.5e-3f + a[_2] - (long)pi / k % 0x1F",
      "_2 << 3 >> _3 & ~_2 | 1 ^ -9223372036854775808",
      "!(_1 <= nan) && _2 != 0 || true ? float(inf) : double(_3) // c",
      "f(x, _2) = x * _2; $1 := f(_1, 2); $1 + $1 /* c */",
      "int i = 0, `a\\x41`; bool b = _1 >= 0; return b",
      "real s = 0; while (s < 9) { s++; if (s == 2) continue; else s += a[1]; if (k) break; } s"};
  for (const auto& text : texts)
    run_script(lang::parse(text));
  constexpr std::array arguments{"()", "(_1)", "(_1, _2)", "(_1, _2, _3)"};
  for (const auto& function : lang::builtins())
    texts.push_back(std::string{function.name} + arguments.at(function.arity));
  return texts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto code = lang::parse(as_text(data, size));
    require(prints_back(code));
    run_script(code);
  } catch (const failure&) {
    return 0;
  }
  return 0;
}
