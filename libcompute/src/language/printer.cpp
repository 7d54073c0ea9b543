#include "language/builtins.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace compute::detail::lang {

namespace {

/// A shared tree of more terms is printed once, with a label.
constexpr std::size_t most_repeated_terms = 16;

std::string literal_text(const term& constant) {
  if (constant.declared == type::boolean)
    return constant.value.whole != 0 ? "true" : "false";
  if (constant.declared == type::int64)
    return std::to_string(constant.value.whole);
  const auto text = fmt::format("{}", constant.value.real);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string function_text(const std::string& name) {
  return find_builtin(name) ? backquote(name) : spell(name);
}

/// Tells whether a term can be printed where an expression is expected.
bool stands_alone(const term& tree) {
  return tree.code < op::block && (tree.code < op::keyword || tree.code > op::ellipsis);
}

class printer {
public:
  explicit printer(const term& root) : root_{root}, terms_{post_order(root)} {}

  std::string run() {
    for (const auto* const next : terms_)
      if (next->code == op::definition)
        defined_.insert(next->name);
    declare_types();
    choose_labels();
    for (const auto* const next : terms_) {
      if (labels_.contains(next)) {
        text_ += fmt::format("${} := ", labels_[next]);
        expand(*next, 0);
        flush();
        text_ += ";\n";
      }
    }
    define_functions();
    write(*root_.operands[0]);
    write(*root_.operands[1]);
    if (text_.ends_with('\n'))
      text_.pop_back();
    return std::move(text_);
  }

private:
  /// Text, or a tree that is yet to be printed.
  struct piece {
    std::string text;
    const term* tree = nullptr;
    std::size_t indent = 0;
  };

  void declare_types() {
    std::set<std::string> lines;
    for (const auto* const next : terms_) {
      if ((next->code != op::variable && next->code != op::element) ||
          (next->declared == type::real && !next->is_declared))
        continue;
      const auto line = fmt::format("{} {}{};\n", to_string(next->declared), spell(next->name),
                                    next->code == op::element ? "[]" : "");
      if (lines.insert(line).second)
        text_ += line;
    }
  }

  /// Labels keep the text linear in the distinct terms, and within the parser's nesting limit.
  void choose_labels() {
    struct extent {
      std::size_t uses = 0;
      std::size_t terms = 1;
      std::size_t nesting = 0;
    };
    std::unordered_map<const term*, extent> extents;
    for (const auto* const next : terms_)
      for (const auto& operand : next->operands)
        ++extents[operand.get()].uses;
    for (const auto* const next : terms_) {
      if (next->code >= op::block)
        continue;
      auto& own = extents[next];
      for (std::size_t i = 0; i < next->operands.size(); ++i) {
        const auto& part = extents[next->operands[i].get()];
        const bool chains = next->code == op::select ? i == 2 : i == 0 && next->code > op::bit_not;
        own.terms += part.terms;
        own.nesting = std::max(own.nesting, part.nesting + (chains && !enclose(*next, i) ? 0 : 2));
      }
      if (stands_alone(*next) &&
          ((own.uses > 1 && own.terms > most_repeated_terms) || own.nesting > max_nesting / 2)) {
        labels_.emplace(next, labels_.size() + 1);
        own = {};
      }
    }
  }

  void define_functions() {
    tree_numbers numbers;
    numbers.add(terms_);
    std::set<std::size_t> printed;
    for (const auto* const next : terms_) {
      if (next->code != op::definition || !printed.insert(numbers[*next]).second)
        continue;
      text_ += function_text(next->name) + "(";
      for (std::size_t i = 1; i <= std::min<std::size_t>(next->number, 4); ++i)
        text_ += fmt::format("{}_{}", i > 1 ? ", " : "", i);
      text_ += ") = ";
      write(*next->operands[0]);
      text_ += ";\n";
    }
  }

  void write(const term& tree) {
    add(tree);
    flush();
  }

  void add(std::string text) { added_.push_back({std::move(text)}); }

  void add(const term& tree, std::size_t indent = 0) { added_.push_back({{}, &tree, indent}); }

  /// Prints the added pieces, and all that they expand to.
  void flush() {
    std::vector<piece> stack;
    for (;;) {
      std::move(added_.rbegin(), added_.rend(), std::back_inserter(stack));
      added_.clear();
      if (stack.empty())
        return;
      const auto next = std::move(stack.back());
      stack.pop_back();
      if (next.tree == nullptr)
        text_ += next.text;
      else if (labels_.contains(next.tree))
        text_ += fmt::format("${}", labels_[next.tree]);
      else
        expand(*next.tree, next.indent);
    }
  }

  bool enclose(const term& parent, std::size_t place) const {
    const auto& child = *parent.operands[place];
    const bool is_negative = child.code == op::constant && child.value.whole < 0;
    return !labels_.contains(&child) &&
           wants_parentheses(parent.code, place, is_negative ? op::negate : child.code);
  }

  void add_operand(const term& parent, std::size_t place) {
    const bool enclosed = enclose(parent, place);
    if (enclosed)
      add("(");
    add(*parent.operands[place]);
    if (enclosed)
      add(")");
  }

  void add_operands(const term& parent, std::string open, std::string_view separator,
                    std::string close) {
    add(std::move(open));
    for (std::size_t i = 0; i < parent.operands.size(); ++i) {
      if (i > 0)
        add(std::string{parent.code == op::select && i == 1 ? " ? " : separator});
      add_operand(parent, i);
    }
    add(std::move(close));
  }

  void add_subscript(const term& tree) {
    add_operand(tree, 0);
    for (std::size_t i = 1; i < tree.operands.size(); ++i) {
      add(i == 1 ? "[" : ", ");
      add_operand(tree, i);
    }
    add("]");
  }

  void add_slice(const term& tree) {
    const std::size_t parts = tree.operands[2]->code == op::omitted ? 2 : 3;
    for (std::size_t i = 0; i < parts; ++i) {
      add(i == 0 ? "" : ":");
      add_operand(tree, i);
    }
  }

  static std::string margin(std::size_t indent) {
    return std::string(2 * std::min(indent, max_statement_nesting), ' ');
  }

  void add_braces(const term& block, std::size_t indent) {
    add("{\n");
    add(block, indent + 1);
    add(margin(indent) + "}");
  }

  void add_control(const term& tree, std::size_t indent) {
    add(tree.code == op::loop ? "while (" : "if (");
    add(*tree.operands[0]);
    add(") ");
    add_braces(*tree.operands[1], indent);
    if (tree.code == op::loop || tree.operands[2]->operands.empty())
      return;
    add(" else ");
    const auto& otherwise = tree.operands[2]->operands;
    if (otherwise.size() == 1 && otherwise[0]->code == op::branch)
      add(*otherwise[0], indent);
    else
      add_braces(*tree.operands[2], indent);
  }

  void expand(const term& tree, std::size_t indent) {
    switch (tree.code) {
    case op::constant:
      return add(literal_text(tree));
    case op::pi:
      return add("pi");
    case op::input:
      return add(fmt::format("_{}", tree.number));
    case op::variable:
      return add(spell(tree.name));
    case op::element:
      return add_operands(tree, spell(tree.name) + "[", "", "]");
    case op::cast:
      return add_operands(tree, to_string(tree.declared) + "(", "", ")");
    case op::builtin:
      return add_operands(tree, std::string{builtins()[tree.number].name} + "(", ", ", ")");
    case op::call:
      return add_operands(tree, function_text(tree.name) + "(", ", ", ")");
    case op::array_call:
      return add_operands(tree, (defined_.contains(tree.name) ? "np." : "") + tree.name + "(", ", ",
                          ")");
    case op::subscript:
      return add_subscript(tree);
    case op::tuple:
      return add_operands(tree, "(", ", ", tree.operands.size() == 1 ? ",)" : ")");
    case op::keyword:
      return add_operands(tree, spell(tree.name) + "=", "", "");
    case op::slice:
      return add_slice(tree);
    case op::omitted:
      return;
    case op::ellipsis:
      return add("...");
    case op::select:
      return add_operands(tree, "", " : ", "");
    case op::block:
      for (const auto& next : tree.operands) {
        add(margin(indent));
        add(*next, indent);
        add("\n");
      }
      return;
    case op::assign:
      return add_operands(tree, "", " = ", ";");
    case op::branch:
    case op::loop:
      return add_control(tree, indent);
    case op::leave:
      return add("break;");
    case op::next:
      return add("continue;");
    default:
      const std::string symbol{notation_of(tree.code)->symbol};
      return add_operands(tree, tree.operands.size() == 1 ? symbol : "", " " + symbol + " ", "");
    }
  }

  const term& root_;
  std::vector<const term*> terms_;
  std::unordered_map<const term*, std::size_t> labels_;
  /// The script's own functions, which hide those of whole arrays.
  std::set<std::string_view> defined_;
  std::vector<piece> added_;
  std::string text_;
};

} // namespace

} // namespace compute::detail::lang

std::string compute::expr::to_string(const script& code) {
  return detail::lang::printer{*detail::lang::access::root(code)}.run();
}
