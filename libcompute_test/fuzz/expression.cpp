// Any text is refused with an error, or prints back to the same tree and runs within its limits:
// for each element, and on whole arrays.

#include "support/fuzz_input.hpp"

#include "algorithms/script/fusion.hpp"
#include "language/arrays/host_arrays.hpp"
#include "language/arrays/rows.hpp"
#include "language/builtins.hpp"
#include "language/parser.hpp"
#include "language/routine/generator.hpp"
#include "language/routine/interpreter.hpp"
#include "values/csr_layout.hpp"

#include <algorithm>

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

void run_on_arrays(const compute::expr::script& code) {
  const std::array<float, 6> reals{0.5F, -3, 2, 2, 0, 7};
  const std::array<std::int64_t, 2> wholes{2, -1};
  const auto real_bytes = std::as_bytes(std::span{reals});
  const auto whole_bytes = std::as_bytes(std::span{wholes});
  const auto sparse =
      pack_csr({2, 3, 2}, std::array<std::int64_t, 3>{0, 0, 2}, std::array<std::int64_t, 2>{2, 0},
               real_bytes.first(2 * sizeof(float)));
  const std::array<lang::host_view, 5> bound{{{{2, 3}, real_bytes},
                                              {{3, 2}, real_bytes},
                                              {{2}, whole_bytes},
                                              {{}, whole_bytes.first(sizeof(std::int64_t))},
                                              {{2, 3}, std::as_bytes(std::span{sparse}), 2}}};
  const auto graph = lang::lower_arrays(code, {.bindings = {{{}, type::float32, 2},
                                                            {"w", type::float32, 2},
                                                            {"a", type::int64, 1},
                                                            {"k", type::int64},
                                                            {"S", type::float32, 2, {}, true}},
                                               .outputs = {{}},
                                               .options = {.step_limit = 20}});
  const script::fusion fused{graph};
  const auto sizes = lang::measure(graph, lang::sizes_of(graph, bound));
  lang::find_row_uses(graph, sizes, {true, false, false, false, false});
  lang::describe(graph, graph.outputs[0], fused.in_memory);
  if (std::ranges::any_of(sizes.shapes, [](const auto& x) { return lang::count_of(x) > 1000; }))
    return;
  const auto result = lang::interpret(graph, bound).at(0);
  require(result.lengths == sizes.shapes[graph.outputs[0]]);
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
  for (const auto* const text :
       {"h = max(_1 @ w + a, 0) ** 2; softmax(h, axis=-1) - logsumexp(h, axis=1, keepdims=true)",
        "concat((_1[1:, ::-2], transpose(w, (1, 0))[..., 0][None, :]), axis=0).T",
        "reshape(arange(1, 13, k), (-1, 3)) + zeros((k, 1)) * ones((size(_1, 1),))",
        "take(sort(_1, descending=True), a, axis=1) + cumsum(argsort(w), axis=0)[a, :]",
        "np.where(_1 > _1.mean(axis=0), var(w, axis=(0, 1), ddof=1), std(_1)) / prod(a)",
        "top_k(_1 @ w, 1, axis=0) + arg_top_k(w.T, 2, largest=false) + uniform((2, 1), k)",
        "segment_sum(_1, abs(a), 3) + segment_max(_1, a > 0, 3) * bincount(abs(a), 3)",
        "histogram(S @ w + normal((2,), a[0]), 4, -k, max(w)) + size(S, 1)",
        "x = 0; while (sum(x) < 9 && any(a)) { x += _1; if (argmin(w) > k) break; } argmax(x)",
        "n = 0; x = _1; while (x < 4) { x += 1; if (n > 2) continue; n++; } all(x) + min(n)"}) {
    run_on_arrays(lang::parse(text));
    texts.emplace_back(text);
  }
  constexpr std::array arguments{"()", "(_1)", "(_1, _2)", "(_1, _2, _3)"};
  for (const auto& function : lang::builtins())
    texts.push_back(std::string{function.name} + arguments.at(function.arity));
  return texts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto run : {run_script, run_on_arrays}) {
    try {
      const auto code = lang::parse(as_text(data, size));
      require(prints_back(code));
      run(code);
    } catch (const failure&) {
      continue;
    }
  }
  return 0;
}
