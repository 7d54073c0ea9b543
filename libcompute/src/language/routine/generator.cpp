#include "language/routine/generator.hpp"

#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

/// A longer phrase gets a line of its own. That also keeps nesting within what compilers take.
constexpr std::size_t longest_phrase = 60;

/// Returns an identifier that is unique, no keyword, and as much like the name as is safe.
std::string identifier_for(const variable& named, std::size_t place) {
  constexpr std::size_t longest = 32;
  if (is_identifier(named.name) && named.name.size() <= longest)
    return "v_" + named.name;
  auto text = "_" + named.name.substr(0, longest);
  for (auto& c : text)
    c = is_identifier(std::string{'_', c}) ? c : '_';
  return fmt::format("v{}{}", place, text);
}

void append_item(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ", ") + item;
}

class function_writer {
public:
  function_writer(const routine& code, opencl_dialect& dialect)
      : code_{code}, lanes_{dialect.lanes()}, dialect_{dialect} {}

  std::string run(std::string_view name) {
    for (std::size_t i = 0; i < code_.variables.size(); ++i)
      declare(i);
    if (code_.loops)
      prepare_loops();
    write(code_.body);
    line(fmt::format("return {};", dialect_.to_stored(code_.result_type(), write(code_.result))));

    std::string parameters;
    for (std::size_t i = 0; i < code_.inputs.size(); ++i)
      append_item(parameters, fmt::format("{} _{}", dialect_.stored_name(code_.inputs[i]), i + 1));
    for (const auto& extra : extra_parameters(code_)) {
      const bool is_widened = lanes_ > 1 && extra.is == extra_parameter::kind::number;
      append_item(parameters, extra.type + (is_widened ? " given_" : " ") + extra.name);
    }
    return fmt::format("static inline {} {}({}) {{\n{}}}\n",
                       dialect_.stored_name(code_.result_type()), name,
                       parameters.empty() ? "void" : parameters, body_);
  }

private:
  void line(const std::string& text) { body_ += std::string(2 * depth_, ' ') + text + '\n'; }

  void declare(std::size_t place) {
    const auto& next = code_.variables[place];
    const auto& name = names_.emplace_back(identifier_for(next, place));
    if (next.is_array || (next.bound_to && lanes_ == 1))
      return;
    const auto given = fmt::format("({})(given_{})", dialect_.stored_name(next.held), name);
    const auto first =
        next.bound_to ? dialect_.from_stored(next.held, given) : dialect_.constant(next.held, {});
    line(fmt::format("{} {} = {};", dialect_.type_name(next.held), name, first.text));
  }

  void prepare_loops() {
    line("// Once one element has reached the step limit, the others give up.");
    line("if (*stopped != 0)");
    line("  return 0;");
    const auto limit = code_.options.step_limit;
    line(std::in_range<std::uint32_t>(limit) ? fmt::format("uint steps_left = {}U;", limit)
                                             : fmt::format("ulong steps_left = {}UL;", limit));
  }

  phrase spell(const instruction& step, std::span<const phrase> operands) {
    switch (step.code) {
    case op::constant:
      return dialect_.constant(step.result, step.value);
    case op::input:
      return dialect_.from_stored(step.result, fmt::format("_{}", step.subject + 1));
    case op::variable:
      return {names_[step.subject]};
    case op::element: {
      const auto length = "length_" + names_[step.subject];
      if (step.check == 0)
        return dialect_.element(step.result, names_[step.subject], length, operands[0]);
      line(fmt::format("const long t{} = checked_index({}, {}, {}, -1, stopped);", ++temporaries_,
                       operands[0].text, length, step.check));
      return dialect_.element(step.result, names_[step.subject], length,
                              {fmt::format("t{}", temporaries_)});
    }
    default:
      return dialect_.apply(step, operands);
    }
  }

  /// Writes lines for the values that are shared or long, and returns the rest.
  phrase write(const formula& value) {
    std::vector<std::size_t> uses(value.size());
    for (const auto& step : value)
      for (std::size_t i = 0; i < step.arity; ++i)
        ++uses[step.operands[i]];
    std::vector<phrase> phrases;
    for (const auto& step : value) {
      std::vector<phrase> operands;
      operands.reserve(step.arity);
      for (std::size_t i = 0; i < step.arity; ++i)
        operands.push_back(phrases[step.operands[i]]);
      auto next = spell(step, operands);
      if (const auto count = uses[phrases.size()];
          step.arity > 0 && (count > 1 || (count == 1 && next.text.size() > longest_phrase))) {
        line(fmt::format("const {} t{} = {};", dialect_.type_name(step.result), ++temporaries_,
                         next.text));
        next = {fmt::format("t{}", temporaries_)};
      }
      phrases.push_back(std::move(next));
    }
    return phrases.back();
  }

  void write_inside(const std::vector<action>& actions) {
    ++depth_;
    write(actions);
    --depth_;
  }

  void write_branch(const action& branch) {
    line(fmt::format("if ({}) {{", write(branch.value).text));
    write_inside(branch.body);
    if (!branch.otherwise.empty()) {
      line("} else {");
      write_inside(branch.otherwise);
    }
    line("}");
  }

  void write_loop(const action& loop) {
    line("for (;;) {");
    ++depth_;
    line(fmt::format("if (!({}))", write(loop.value).text));
    line("  break;");
    line("if (steps_left-- == 0) {");
    line("  atomic_or(stopped, 1);");
    line("  return 0;");
    line("}");
    write(loop.body);
    --depth_;
    line("}");
  }

  void write(const std::vector<action>& actions) {
    for (const auto& next : actions) {
      if (next.code == op::assign)
        line(fmt::format("{} = {};", names_[next.target], write(next.value).text));
      else if (next.code == op::branch)
        write_branch(next);
      else if (next.code == op::loop)
        write_loop(next);
      else
        line(next.code == op::leave ? "break;" : "continue;");
    }
  }

  const routine& code_;
  std::size_t lanes_;
  opencl_dialect& dialect_;
  std::vector<std::string> names_;
  std::string body_;
  std::size_t depth_ = 1;
  std::size_t temporaries_ = 0;
};

} // namespace

std::vector<extra_parameter> extra_parameters(const routine& code) {
  using kind = extra_parameter::kind;
  std::vector<extra_parameter> extras;
  for (std::size_t i = 0; i < code.variables.size(); ++i) {
    const auto& next = code.variables[i];
    const auto name = identifier_for(next, i);
    const auto stored = to_string(storage_of(next.held));
    if (next.is_array) {
      extras.push_back({kind::array, fmt::format("global const {}*", stored), name, i});
      extras.push_back({kind::length, "ulong", "length_" + name, i});
    } else if (next.bound_to) {
      extras.push_back({kind::number, stored, name, i});
    }
  }
  if (code.loops || code.checks)
    extras.push_back({kind::status, "volatile global uint*", "stopped"});
  return extras;
}

std::string generate_function(const routine& code, opencl_dialect& dialect, std::string_view name) {
  return function_writer{code, dialect}.run(name);
}

std::string generate_function(const routine& code, std::size_t lanes) {
  opencl_dialect dialect{lanes};
  const auto function = generate_function(code, dialect, element_function);
  return fmt::format("{}{}\n{}{}",
                     code.uses_double ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                     code.options.fast_math ? "" : "#pragma OPENCL FP_CONTRACT OFF\n",
                     dialect.helpers(), function);
}

std::string generate_kernel(const routine& code) {
  std::string parameters;
  std::string arguments;
  for (std::size_t i = 0; i < code.inputs.size(); ++i) {
    append_item(parameters,
                fmt::format("global const {}* _{}", to_string(storage_of(code.inputs[i])), i + 1));
    append_item(arguments, fmt::format("_{}[i]", i + 1));
  }
  append_item(parameters,
              fmt::format("global {}* result", to_string(storage_of(code.result_type()))));
  for (const auto& extra : extra_parameters(code)) {
    append_item(parameters, extra.type + " " + extra.name);
    append_item(arguments, extra.name);
  }
  return fmt::format("{}\nkernel void transform({}) {{\n"
                     "  const size_t i = get_global_id(0);\n"
                     "  result[i] = {}({});\n}}\n",
                     generate_function(code), parameters, element_function, arguments);
}

} // namespace compute::detail::lang
