#include "compute/actors/pipeline_graph.hpp"

#include "actors/shapes.hpp"
#include "engine/plan/job_plan.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

std::string dot_string(const std::string& text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\')
      result += '\\';
    result += c == '&' ? "&amp;" : c == '\n' ? "\\n" : std::string(1, c);
  }
  return result + '"';
}

} // namespace

std::size_t pipeline_graph::add(pipeline_stage stage, const std::vector<port_type>& results) {
  if (!stage.function && !stage.handle && !error)
    error.emplace(errc::invalid_argument,
                  fmt::format("the handle of stage '{}' is null", stage.name));
  const auto first = values.size();
  for (const auto& type : results) {
    stage.results.push_back(values.size());
    values.push_back(type);
  }
  stages.push_back(std::move(stage));
  return first;
}

std::size_t pipeline_graph::add_constant(operand contents, const port_type& type) {
  try {
    if (type.where.resident)
      owner_of(contents.resident);
    if (!type.where.image)
      check_shape(contents, type.element_size);
  } catch (const failure& cause) {
    if (!error)
      error = cause.within(fmt::format("constant {}", constants.size() + 1));
  }
  constants.push_back({values.size(), std::move(contents)});
  values.push_back(type);
  return constants.back().value;
}

std::string pipeline_graph::graphviz() const {
  std::string text = "digraph pipeline {\n  rankdir=LR;\n  request [shape=plaintext];\n"
                     "  reply [shape=plaintext];\n";
  std::vector<std::string> producers(values.size(), "request");
  for (std::size_t i = 0; i < constants.size(); ++i) {
    const auto& id = producers[constants[i].value] = fmt::format("constant{}", i + 1);
    text += fmt::format("  {} [label=\"constant {}\", shape=plaintext];\n", id, i + 1);
  }
  const auto add_edges = [&](const pipeline_stage& stage, const std::string& id) {
    for (const auto value : stage.inputs)
      if (value < values.size())
        text += fmt::format("  {} -> {} [label={}];\n", producers[value], id,
                            dot_string(type_name(*values[value].name)));
  };
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const auto id = fmt::format("stage{}", i + 1);
    text += fmt::format("  {} [label={}, shape={}];\n", id, dot_string(stages[i].name),
                        stages[i].function ? "ellipse" : "box");
    add_edges(stages[i], id);
    for (const auto value : stages[i].results)
      producers[value] = id;
  }
  add_edges(reply, "reply");
  return text + "}\n";
}

} // namespace compute::detail
