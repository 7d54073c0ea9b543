#include "compute/actors/pipeline_graph.hpp"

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

std::size_t pipeline_graph::add(pipeline_node node, const std::vector<port_type>& results) {
  if (!node.function && !node.handle && !error)
    error.emplace(errc::invalid_argument,
                  fmt::format("the handle of stage '{}' is null", node.name));
  const auto first = values.size();
  for (const auto& type : results) {
    node.results.push_back(values.size());
    values.push_back(type);
  }
  nodes.push_back(std::move(node));
  return first;
}

std::string pipeline_graph::graphviz() const {
  std::string text = "digraph pipeline {\n  rankdir=LR;\n  request [shape=plaintext];\n"
                     "  reply [shape=plaintext];\n";
  std::vector<std::string> producers(values.size(), "request");
  const auto add_edges = [&](const pipeline_node& node, const std::string& id) {
    for (const auto value : node.inputs)
      if (value < values.size())
        text += fmt::format("  {} -> {} [label={}];\n", producers[value], id,
                            dot_string(type_name(*values[value].name)));
  };
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto id = fmt::format("stage{}", i + 1);
    text += fmt::format("  {} [label={}, shape={}];\n", id, dot_string(nodes[i].name),
                        nodes[i].function ? "ellipse" : "box");
    add_edges(nodes[i], id);
    for (const auto value : nodes[i].results)
      producers[value] = id;
  }
  add_edges(reply, "reply");
  return text + "}\n";
}

} // namespace compute::detail
