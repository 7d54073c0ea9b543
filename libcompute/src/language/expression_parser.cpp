#include "language/expression_parser.hpp"

#include "language/builtins.hpp"
#include "language/spellings.hpp"

#include <fmt/core.h>

#include <utility>

namespace compute::detail::lang {

// -- tokens ---------------------------------------------------------------------------------------

bool expression_parser::accept(std::string_view text) {
  const bool found = at(text);
  position_ += found ? 1 : 0;
  return found;
}

void expression_parser::expect(std::string_view text) {
  if (!accept(text))
    expected(mention(text));
}

void expression_parser::fail(const token& where, const std::string& reason) const {
  syntax_error(text_, where.text.data(), reason);
}

void expression_parser::expected(std::string_view what) const {
  const bool at_end = peek().kind == token_kind::end;
  const auto* const before = position_ > 0 ? &tokens_[position_ - 1] : nullptr;
  const auto hint = at("and") || at("or")                        ? spelling_hint(peek().text)
                    : before != nullptr && before->text == "not" ? spelling_hint("not")
                    : at("if") && what == "an operator"          ? ": write c ? a : b"
                                                                 : "";
  fail(peek(), fmt::format("expected {}, but found {}{}", what,
                           at_end ? "the end" : mention(peek().text.substr(0, 40)), hint));
}

const notation* expression_parser::find_operator(std::string_view symbol, bool prefix) {
  for (const auto& known : operators())
    if (known.symbol == symbol && (known.precedence == prefix_precedence) == prefix)
      return &known;
  return nullptr;
}

/// Takes one sign. Within an expression, `--` is two of them.
void expression_parser::take_sign() {
  if (at_step(0))
    tokens_[position_].text.remove_prefix(1);
  else
    take();
}

std::string_view expression_parser::sign() const {
  return at_step(0) ? peek().text.substr(1) : peek().text;
}

/// Looks behind an operand for what Python would read as a division.
void expression_parser::notice_comment() {
  constexpr std::size_t most_notices = 10;
  if (std::exchange(noticed_, position_) == position_ || notices.size() == most_notices)
    return;
  const auto& last = tokens_[std::min(position_, tokens_.size()) - 1];
  const auto start = text_.find_first_not_of(" \t", place_of(last) + last.text.size());
  if (start != std::string_view::npos && text_.substr(start).starts_with("//"))
    notices.push_back(with_caret(text_, &text_[start],
                                 "'//' starts a comment; a floor division is floor(real(a) / b)"));
}

template <class Make>
term_ptr expression_parser::placed(const token& where, Make make) const {
  try {
    return make();
  } catch (const failure& error) {
    fail(where, error.what());
  }
}

// -- operators ------------------------------------------------------------------------------------

term_ptr expression_parser::inner_expression() {
  return nested(depth_, max_nesting, [this] { return expression(); });
}

term_ptr expression_parser::inner_prefix() {
  return nested(depth_, max_nesting, [this] { return prefix(); });
}

term_ptr expression_parser::expression() {
  struct choice {
    term_ptr condition;
    std::size_t position;
    term_ptr then;
  };
  std::vector<choice> cases;
  auto value = infix(1);
  while (at("?")) {
    cases.push_back({value, place_of(take()), inner_expression()});
    expect(":");
    value = infix(1);
  }
  for (; !cases.empty(); cases.pop_back()) {
    const auto& [condition, position, then] = cases.back();
    value = make_operation(op::select, {condition, then, value}, position);
  }
  return value;
}

term_ptr expression_parser::infix(int least_precedence) {
  auto left = prefix();
  for (;;) {
    notice_comment();
    const auto* const found = find_operator(sign(), false);
    if (found == nullptr || found->precedence < least_precedence)
      return left;
    const auto position = place_of(peek());
    take_sign();
    left = make_operation(found->code, {left, infix(found->precedence + 1)}, position);
  }
}

term_ptr expression_parser::prefix() {
  const auto position = place_of(peek());
  if (at_step(0) && is_name(peek(1)))
    fail(peek(), mention(peek().text) + " before a variable is a statement of its own");
  if (at("-") && at("9223372036854775808", 1) && !at("**", 2)) {
    position_ += 2;
    return make_literal(std::numeric_limits<std::int64_t>::min());
  }
  if (const auto* const found = find_operator(sign(), true); found != nullptr || sign() == "+") {
    take_sign();
    return found != nullptr ? make_operation(found->code, {inner_prefix()}, position)
                            : inner_prefix();
  }
  if (at("(") && at(")", 2)) {
    if (const auto to = type_named(peek(1).text)) {
      position_ += 3;
      return make_term(
          {.code = op::cast, .operands = {inner_prefix()}, .declared = *to, .position = position});
    }
  }
  auto base = postfix();
  if (!at("**"))
    return base;
  const auto power = place_of(take());
  return make_library_call("pow", {std::move(base), inner_prefix()}, power);
}

term_ptr expression_parser::postfix() {
  auto value = primary();
  while (at("[") || at(".")) {
    const auto& opening = take();
    if (opening.text == ".") {
      value = member(value);
      continue;
    }
    std::vector<term_ptr> indices{index()};
    while (accept(",") && !at("]"))
      indices.push_back(index());
    expect("]");
    value = make_subscript(value, std::move(indices), place_of(opening));
  }
  return value;
}

term_ptr expression_parser::index() {
  const auto position = place_of(peek());
  if (accept("..."))
    return make_term({.code = op::ellipsis, .position = position});
  const auto omitted = make_term({op::omitted});
  auto first = at(":") ? omitted : inner_expression();
  if (!at(":"))
    return first;
  std::vector parts{std::move(first)};
  while (parts.size() < 3)
    parts.push_back(!accept(":") || at(":") || at(",") || at("]") ? omitted : inner_expression());
  return make_term({.code = op::slice, .operands = std::move(parts), .position = position});
}

/// Reads what follows the dot in NumPy's `x.T`, `x.shape[0]` or `x.sum(axis=0)`.
term_ptr expression_parser::member(const term_ptr& of) {
  if (peek().kind != token_kind::name)
    expected("a name");
  const auto& name = take();
  std::vector given{of};
  auto function = name.text == "T" ? "transpose" : name.text;
  if (name.text == "shape" && accept("[")) {
    given.push_back(inner_expression());
    expect("]");
    function = "size";
  } else if (at("(") && spelling_hint(name.text).empty()) {
    given = arguments(std::move(given));
  } else if (name.text != "T" && name.text != "size") {
    fail(name, fmt::format("there is no '.{}'{}", name.text, spelling_hint(name.text)));
  }
  return placed(name, [&] { return make_numpy_call(function, given, place_of(name), true); });
}

// -- operands -------------------------------------------------------------------------------------

term_ptr expression_parser::primary() {
  switch (peek().kind) {
  case token_kind::number:
    return read_number(text_, take().text);
  case token_kind::placeholder: {
    const auto& name = take();
    return input(static_cast<std::size_t>(name.text[1] - '0'), name);
  }
  case token_kind::label:
    if (!labels_.contains(peek().text))
      fail(peek(), "this label is not defined above");
    return labels_[take().text];
  case token_kind::name:
  case token_kind::quoted_name:
    if (at_step(1) && peek(2).kind == token_kind::symbol && !at("(", 2))
      fail(peek(1), mention(peek(1).text) + " after a variable is a statement of its own");
    if ((at("np") || at("numpy")) && at(".", 1))
      return numpy_name();
    return at("(", 1) ? call() : variable(take());
  default:
    return at("(") || at("[") ? parenthesized() : keyword();
  }
}

/// Reads a value in parentheses, or a tuple. That may have brackets, as a list in Python.
term_ptr expression_parser::parenthesized() {
  const auto& opening = take();
  const std::string_view closing = opening.text == "(" ? ")" : "]";
  std::vector<term_ptr> parts;
  bool is_tuple = opening.text == "[" || at(closing);
  while (!at(closing)) {
    parts.push_back(inner_expression());
    if (!accept(","))
      break;
    is_tuple = true;
  }
  expect(closing);
  if (!is_tuple)
    return parts[0];
  return make_term(
      {.code = op::tuple, .operands = std::move(parts), .position = place_of(opening)});
}

term_ptr expression_parser::keyword() {
  if (const auto to = type_named(peek().text)) {
    const auto position = place_of(take());
    expect("(");
    auto value = inner_expression();
    expect(")");
    return make_term(
        {.code = op::cast, .operands = {std::move(value)}, .declared = *to, .position = position});
  }
  if (accept("pi") || accept("\xCF\x80"))
    return make_term({op::pi});
  if (accept("inf"))
    return make_literal(std::numeric_limits<double>::infinity());
  if (accept("nan"))
    return make_literal(std::numeric_limits<double>::quiet_NaN());
  if (!at("true") && !at("false"))
    expected("a value");
  return access::root(expr::expression{take().text == "true"});
}

std::vector<term_ptr> expression_parser::arguments(std::vector<term_ptr> before) {
  expect("(");
  for (const auto first = before.size(); !accept(")");) {
    if (before.size() > first && !accept(","))
      expected("',' or ')'");
    if (!is_name(peek()) || !at("=", 1)) {
      before.push_back(inner_expression());
      continue;
    }
    const auto& name = take();
    take();
    before.push_back(make_term({.code = op::keyword,
                                .operands = {inner_expression()},
                                .name = read_name(name),
                                .position = place_of(name)}));
  }
  return before;
}

term_ptr expression_parser::call() {
  const auto& name = take();
  auto given = arguments();
  if (find_builtin(name.text) ||
      (is_library_function(name.text) && !functions_.contains(read_name(name))))
    return placed(name, [&] { return make_library_call(name.text, given, place_of(name)); });
  return make_term({.code = op::call,
                    .operands = std::move(given),
                    .name = read_name(name),
                    .position = place_of(name)});
}

term_ptr expression_parser::numpy_name() {
  position_ += 2;
  if (at("pi") || at("inf") || at("nan"))
    return keyword();
  if (at("newaxis"))
    return use_of("None", place_of(take()));
  if (peek().kind != token_kind::name)
    expected("a name");
  const auto& name = take();
  const bool is_type = name.text.starts_with("float") || name.text.starts_with("int3") ||
                       name.text.starts_with("int6");
  if (const auto hint = spelling_hint(is_type ? "astype" : name.text); !at("(") || !hint.empty())
    fail(name, fmt::format("there is no 'np.{}'{}", name.text, hint));
  const auto given = arguments();
  return placed(name, [&] { return make_numpy_call(name.text, given, place_of(name), false); });
}

term_ptr expression_parser::variable(const token& name) {
  const auto number = parameter_number(name);
  return number != 0 ? input(number, name) : use_of(read_name(name), place_of(name));
}

term_ptr expression_parser::input(std::size_t number, const token& where) const {
  return make_term({.code = op::input, .number = number, .position = place_of(where)});
}

/// A name is real from here on, unless it has been declared.
term_ptr expression_parser::use_of(std::string name, std::size_t position) {
  const auto [declared, is_declared] = names_[name];
  return make_term({.code = op::variable,
                    .declared = declared,
                    .name = std::move(name),
                    .position = position,
                    .is_declared = is_declared});
}

std::size_t expression_parser::parameter_number(const token& name) const {
  const auto found = std::find(parameters_.begin(), parameters_.end(), read_name(name));
  return found == parameters_.end() ? 0 : static_cast<std::size_t>(found - parameters_.begin()) + 1;
}

} // namespace compute::detail::lang
