#include "programs/compile.hpp"

#include "compute/values/errc.hpp"
#include "driver/loop_watch.hpp"
#include "programs/source_text.hpp"
#include "programs/type_probe.hpp"

#include <algorithm>

namespace compute::detail {

namespace {

constexpr auto describing_flag = " -cl-kernel-arg-info";
constexpr std::string_view stand_in = "compute_no_parameters";

/// Gives each kernel that has no parameters a stand-in.
std::string with_stand_ins(const std::string& text) {
  constexpr auto white = " \t\f\v\n";
  const auto code = blank_comments(text);
  auto result = text;
  for (auto open = code.rfind('('); open != std::string::npos && open > 0;
       open = code.rfind('(', open - 1)) {
    auto close = code.find_first_not_of(white, open + 1);
    if (close != std::string::npos && code.compare(close, 4, "void") == 0)
      close = code.find_first_not_of(white, close + 4);
    if (close == std::string::npos || code[close] != ')')
      continue;
    const auto start = code.find_last_of(";{}", open) + 1;
    const auto head = std::string_view{code}.substr(start, open - start);
    if (head.find("kernel") != std::string_view::npos &&
        head.find("void") != std::string_view::npos)
      result.replace(open + 1, close - open - 1, "int " + std::string{stand_in});
  }
  return result;
}

driver::program build_and_describe(const driver::context& context, const snapshot::layout& input,
                                   std::vector<kernel_info>& kernels) {
  const auto described = input.flags + describing_flag;
  try {
    auto object = driver::program::from_source(context, input.text, described);
    kernels = object.kernels();
    return object;
  } catch (const failure& error) {
    // NVIDIA's assembler refuses its compiler's description of a kernel without parameters.
    if (!context.quirks().nvidia_compiler ||
        std::string_view{error.what()}.find("ptxas") == std::string_view::npos)
      throw;
  }
  auto object = driver::program::from_source(context, input.text, input.flags);
  kernels = driver::program::from_source(context, with_stand_ins(input.text), described).kernels();
  for (auto& kernel : kernels)
    std::erase_if(kernel.parameters, [](const parameter_info& x) { return x.name == stand_in; });
  return object;
}

} // namespace

driver::program compile(const driver::context& context, const snapshot& text, cache_entry& entry) {
  const auto input = text.lay_out();
  try {
    auto object = build_and_describe(context, input, entry.kernels);
    entry.log = input.with_real_paths(object.log());
    resolve_parameter_types(entry.kernels, context, input.text, input.flags);
    if (!context.quirks().cuts_loops_short)
      return object;
    return driver::program::from_source(
        context, input.text + driver::watching_kernels(entry.kernels), input.flags + " -w");
  } catch (const failure& error) {
    const bool needs_fp64 = !context.info().fp64 && text.mentions("double");
    throw failure{error.code(), (needs_fp64 ? "the device has no fp64 (double), and " : "") +
                                    input.with_real_paths(error.what())};
  }
}

driver::program compile_again(const driver::context& context, const snapshot& text) {
  const auto input = text.lay_out();
  return driver::program::from_source(context, input.text, input.flags + describing_flag);
}

} // namespace compute::detail
