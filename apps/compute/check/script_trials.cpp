// Scripts, against the interpreter.

#include "check/trials.hpp"

#include "compute/arrays.hpp"
#include "compute/std_vectors.hpp"

namespace compute::cli {

namespace {

using plane = tensor<float>;

constexpr std::size_t script_rows = 1031;

plane interpreted(const expr::script& code, const expr::array_inputs& given) {
  return std::get<plane>(sound(expr::evaluate_arrays(code, given)).result.value());
}

/// Runs a script of `_1` as a transform.
trial on_each_element(const char* name, const char* text, std::size_t length) {
  return {name, [=](host& on) {
            const auto code = sound(expr::parse(text));
            const plane x{small_numbers<float>(length), {length}};
            const auto actor = sound(on.mgr().spawn(transform{code, in<float>{}, out<float>{}}));
            require_equal(reply(actor, x.data), interpreted(code, {{{"_1", x}}}).data, 1e-5);
          }};
}

/// Its rows have from 0 to 6 entries, but for one that is long.
csr_matrix<float> uneven_matrix() {
  std::vector<std::size_t> offsets{0};
  for (std::size_t row = 0; row < script_rows; ++row)
    offsets.push_back(offsets.back() + (row == 500 ? 10'000 : row % 7));
  std::vector<std::size_t> columns(offsets.back());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = i * 37 % script_rows;
  return sound(
      make_csr(script_rows, script_rows, offsets, columns, small_numbers<float>(columns.size())));
}

/// Runs a script of a matrix `x` and a sparse matrix `A`, whose results are the `parts`.
trial on_whole_arrays(const char* name, const std::string& statements,
                      std::initializer_list<const char*> parts) {
  auto text = statements + " concat((";
  for (const auto* const part : parts)
    text += std::string{"float("} + part + "), ";
  return {name, [text = text + "), axis=None)"](host& on) {
            const auto code = sound(expr::parse(text));
            const plane x{small_numbers<float>(script_rows * 68), {script_rows, 68}};
            const auto a = uneven_matrix();
            const auto actor = sound(on.mgr().spawn(array_script{
                code, input<plane>{"x"}, input<csr_matrix<float>>{"A"}, output<plane>{}}));
            require_equal(reply(actor, x, a).data,
                          interpreted(code, {.arrays = {{"x", x}}, .sparse = {{"A", a}}}).data,
                          1e-4);
          }};
}

} // namespace

std::vector<trial> script_trials() {
  return {on_each_element("expressions",
                          "exp(_1 / 3) + log(abs(_1) + 1) * tanh(_1) - sqrt(_1 * _1) + int(_1) % 3",
                          100'003),
          on_each_element(
              "loops on elements",
              "int i = 0, s = _1; while (i < 100000) { s = (s * 7 + i) % 1009; ++i; } real(s)", 5),
          on_whole_arrays("views", "",
                          {"x[::-3, 1:].T * arange(344)", "take(x, int(x[:9, 0]), axis=1)"}),
          on_whole_arrays("reductions", "",
                          {"sum(x)", "var(x, axis=0)", "argmax(x, axis=1)", "softmax(x)"}),
          on_whole_arrays("products in scripts", "", {"max(x @ x[:67, :].T - 1, 0)"}),
          on_whole_arrays("cumsum and argsort", "", {"cumsum(x, axis=0)", "argsort(x.T)"}),
          on_whole_arrays("loops on arrays", "y = x; while (max(y) < 50) y = 2 * y + 1;", {"y"}),
          on_whole_arrays("top-k", "", {"arg_top_k(x, 9, axis=0)", "top_k(x, 3, largest=false)"}),
          on_whole_arrays("sums by key", "keys = int(x[:, 0]) + 4;",
                          {"segment_sum(x, keys, 10)", "bincount(int(x) + 4, 9)"}),
          on_whole_arrays("histograms", "", {"histogram(x / 4, 10, -1, 0.75)"}),
          on_whole_arrays("random numbers", "", {"uniform((1031, 4), 7)", "normal((1031,), 7)"}),
          on_whole_arrays("sparse products", "", {"A @ x[:, 0]", "A @ x"})};
}

} // namespace compute::cli
