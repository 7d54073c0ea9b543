#include "programs/type_probe.hpp"

#include "compute/values/errc.hpp"
#include "driver/queue.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

std::vector<std::string> built_in_names(const device& info) {
  std::vector<std::string> names{"signed char", "half"};
  for (const std::string scalar :
       {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"})
    for (const auto* lanes : {"", "2", "3", "4", "8", "16"})
      if (scalar != "double" || info.fp64)
        names.push_back(scalar + lanes);
  return names;
}

/// Returns a kernel that writes two numbers a type: its size, or 0 for a pointer, and 1 plus its
/// place in `names`, or 0.
std::string probe_kernel(const std::map<std::string, element_type>& types,
                         const std::vector<std::string>& names) {
  std::string text = "enum compute_probe_enum { compute_probe_enumerator };\n"
                     "__kernel void compute_probe(__global ulong* compute_probe_out) {\n";
  for (const auto& [type, unused] : types) {
    const auto is = [&name = type](const std::string& other) {
      return fmt::format("__builtin_types_compatible_p({}, {})", name, other);
    };
    text += fmt::format("*compute_probe_out++ = __builtin_classify_type(*({0}*)0) == 5 ? 0 : "
                        "sizeof({0});\n*compute_probe_out++ = ",
                        type);
    // An enum passes for `uint` but not for another enum. Like a struct, it has only a size.
    text += fmt::format("{} && !{} ? 0 : ", is("uint"), is("enum compute_probe_enum"));
    for (std::size_t i = 0; i < names.size(); ++i)
      text += fmt::format("{} ? {} : ", is(names[i]), i + 1);
    text += "0;\n";
  }
  return text + "}\n";
}

std::vector<std::uint64_t> run_probe(const driver::context& context, const std::string& text,
                                     const std::string& flags, std::size_t count) {
  std::vector<std::uint64_t> answers(count);
  const auto bytes = count * sizeof(std::uint64_t);
  auto kernel =
      driver::program::from_source(context, text, flags + " -w").make_kernel("compute_probe");
  const auto buffer = context.make_buffer(bytes);
  driver::queue queue{context};
  driver::event done;
  kernel.set(0, buffer.get());
  queue.launch(kernel, {.global = {1}, .local = {1}});
  queue.read({buffer.get(), 0}, answers.data(), bytes, &done);
  queue.wait(done);
  return answers;
}

} // namespace

void resolve_parameter_types(std::vector<kernel_info>& kernels, const driver::context& context,
                             const std::string& text, const std::string& flags) {
  std::map<std::string, element_type> types;
  std::vector<parameter_info*> unknown;
  for (auto& kernel : kernels) {
    for (auto& parameter : kernel.parameters) {
      if (parameter.type.kind == element_kind::unknown &&
          parameter.kind <= parameter_kind::local_pointer) {
        types.emplace(parameter.type_name, element_type{});
        unknown.push_back(&parameter);
      }
    }
  }
  if (types.empty())
    return;
  const auto names = built_in_names(context.info());
  std::vector<std::uint64_t> answers;
  try {
    answers = run_probe(context, text + probe_kernel(types, names), flags, 2 * types.size());
  } catch (const failure&) {
    return;
  }
  auto answer = answers.begin();
  for (auto& [name, type] : types) {
    const auto size = *answer++;
    const auto place = *answer++;
    if (place > 0 && place <= names.size())
      type = parse_element_type(names[place - 1]).value_or(element_type{});
    else if (size > 0)
      type = {element_kind::structure, size};
  }
  for (auto* parameter : unknown)
    parameter->type = types[parameter->type_name];
}

} // namespace compute::detail
