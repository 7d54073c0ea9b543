#include "language/parser.hpp"

#include "language/builtins.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

const notation* find_operator(std::string_view symbol, bool prefix) {
  for (const auto& known : operators())
    if (known.symbol == symbol && (known.precedence == prefix_precedence) == prefix)
      return &known;
  return nullptr;
}

bool is_name(const token& next) {
  return next.kind == token_kind::name || next.kind == token_kind::quoted_name;
}

/// Descends the grammar in docs/expressions.md.
class parser {
public:
  explicit parser(std::string_view text) : text_{text}, tokens_{tokenize(text)} {}

  term_ptr script() {
    std::vector<term_ptr> statements;
    std::vector<term_ptr> parts{nullptr, make_block({})};
    while (peek().kind != token_kind::end) {
      if (peek().kind == token_kind::label && at(":=", 1))
        label();
      else if (at_definition())
        parts.push_back(definition());
      else if (at_statement())
        statements.push_back(statement());
      else
        parts[1] = result();
    }
    parts[0] = make_block(statements);
    return make_term({op::script, std::move(parts)});
  }

private:
  // -- tokens ---------------------------------------------------------------------------------

  const token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }

  const token& take() { return tokens_[std::min(position_++, tokens_.size() - 1)]; }

  bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }

  bool accept(std::string_view text) {
    const bool found = at(text);
    position_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void fail(const token& where, const std::string& reason) const {
    syntax_error(text_, where.text.data(), reason);
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (at("**"))
      fail(peek(), "there is no '**': write pow(x, y)");
    const bool at_end = peek().kind == token_kind::end;
    fail(peek(), fmt::format("expected {}, but found {}", what,
                             at_end ? "the end" : mention(peek().text.substr(0, 40))));
  }

  void expect(std::string_view text) {
    if (!accept(text))
      expected(mention(text));
  }

  void end_statement() {
    if (peek().kind != token_kind::end)
      expect(";");
  }

  /// Calls `rule` one level deeper.
  term_ptr nested(std::size_t& depth, std::size_t limit, term_ptr (parser::*rule)()) {
    if (depth++ == limit)
      fail(peek(), fmt::format("this is nested deeper than the limit of {} levels", limit));
    auto tree = (this->*rule)();
    --depth;
    return tree;
  }

  // -- the top level --------------------------------------------------------------------------

  void label() {
    const auto& name = take();
    take();
    if (!labels_.emplace(name.text, expression()).second)
      fail(name, "this label is already defined");
    end_statement();
  }

  bool at_definition() const {
    if (!is_name(peek()) || !at("(", 1))
      return false;
    std::size_t ahead = 2;
    while (is_name(peek(ahead)) || peek(ahead).kind == token_kind::placeholder || at(",", ahead))
      ++ahead;
    return at(")", ahead) && at("=", ahead + 1);
  }

  term_ptr definition() {
    const auto& name = take();
    if (find_builtin(name.text))
      fail(name, mention(name.text) + " is built in: choose another name");
    take();
    do {
      if (!is_name(peek()) && !at(fmt::format("_{}", parameters_.size() + 1)))
        expected("a parameter");
      if (parameters_.size() == 3)
        fail(peek(), "a function has one to three parameters");
      if (parameter_number(peek()) != 0)
        fail(peek(), "this parameter is named twice");
      const auto& parameter = take();
      parameters_.push_back(is_name(parameter) ? std::optional{read_name(parameter)}
                                               : std::nullopt);
    } while (accept(","));
    expect(")");
    expect("=");
    auto body = expression();
    end_statement();
    return make_term({.code = op::definition,
                      .operands = {std::move(body)},
                      .number = std::exchange(parameters_, {}).size(),
                      .name = read_name(name)});
  }

  term_ptr result() {
    const auto& start = peek();
    accept("return");
    auto value = expression();
    if (at("="))
      fail(start, "only a variable can be assigned");
    if (peek().kind != token_kind::end && !at(";"))
      expected("an operator");
    while (at(";"))
      take();
    if (peek().kind != token_kind::end)
      fail(start, "this expression would be the result, but more text follows it");
    return value;
  }

  // -- statements -----------------------------------------------------------------------------

  /// Returns the operator of a compound assignment, such as `+=`.
  static const notation* compound(const token& sign) {
    if (sign.kind != token_kind::symbol || !sign.text.ends_with('='))
      return nullptr;
    const auto* const found = find_operator(sign.text.substr(0, sign.text.size() - 1), false);
    return found != nullptr && !is_comparison(found->code) ? found : nullptr;
  }

  bool at_step(std::size_t ahead) const { return at("++", ahead) || at("--", ahead); }

  /// Tells `++i;` and `i++;` from expressions with two signs in a row.
  bool at_increment() const {
    return ((at_step(0) && is_name(peek(1))) || (is_name(peek()) && at_step(1))) &&
           (at(";", 2) || peek(2).kind == token_kind::end);
  }

  bool at_declaration() const { return type_named(peek().text) && !at("(", 1); }

  bool at_assignment() const {
    return is_name(peek()) && (at("=", 1) || compound(peek(1)) != nullptr);
  }

  bool at_statement() const {
    return at("{") || at(";") || at("if") || at("while") || at("for") || at("break") ||
           at("continue") || at_declaration() || at_assignment() || at_increment();
  }

  term_ptr statement() {
    if (at("{"))
      return nested(statement_depth_, max_statement_nesting, &parser::block);
    if (at("if") || at("while"))
      return nested(statement_depth_, max_statement_nesting, &parser::control);
    if (at("for"))
      fail(peek(), "there is no 'for': use 'while'");
    if (accept(";"))
      return make_block({});
    auto tree = simple_statement();
    end_statement();
    return tree;
  }

  term_ptr block() {
    expect("{");
    std::vector<term_ptr> statements;
    while (!accept("}")) {
      if (peek().kind == token_kind::end)
        expected("'}'");
      statements.push_back(statement());
    }
    return make_block(statements);
  }

  term_ptr body() { return at("{") ? block() : make_block({statement()}); }

  term_ptr control() {
    const bool is_loop = take().text == "while";
    expect("(");
    auto condition = expression();
    expect(")");
    auto then = body();
    if (is_loop)
      return make_term({op::loop, {condition, then}});
    return make_term({op::branch, {condition, then, accept("else") ? body() : make_block({})}});
  }

  term_ptr simple_statement() {
    if (accept("break"))
      return make_term({op::leave});
    if (accept("continue"))
      return make_term({op::next});
    if (at_declaration())
      return declaration();
    if (at_increment()) {
      const auto code = at("++") || at("++", 1) ? op::add : op::subtract;
      const auto target = variable(peek(at_step(0) ? 1 : 0));
      position_ += 2;
      return assign(target, make_operation(code, {target, make_literal(std::int64_t{1})}));
    }
    if (!at_assignment())
      expected("a statement");
    const auto target = variable(take());
    const auto* const combine = compound(take());
    const auto value = expression();
    return assign(target,
                  combine != nullptr ? make_operation(combine->code, {target, value}) : value);
  }

  static term_ptr assign(const term_ptr& target, const term_ptr& value) {
    return make_term({op::assign, {target, value}});
  }

  term_ptr declaration() {
    const auto declared = *type_named(take().text);
    std::vector<term_ptr> assignments;
    do {
      if (!is_name(peek()))
        expected("a name");
      const auto& name = take();
      if (const auto known = types_.emplace(read_name(name), declared).first->second;
          known != declared)
        fail(name,
             fmt::format("{} already has the type {}", mention(read_name(name)), to_string(known)));
      if (accept("["))
        expect("]");
      else if (accept("="))
        assignments.push_back(assign(variable(name), expression()));
    } while (accept(","));
    return make_block(assignments);
  }

  // -- expressions ----------------------------------------------------------------------------

  term_ptr inner_expression() { return nested(depth_, max_nesting, &parser::expression); }

  term_ptr expression() {
    std::vector<std::pair<term_ptr, term_ptr>> cases;
    auto value = infix(1);
    while (accept("?")) {
      cases.emplace_back(value, inner_expression());
      expect(":");
      value = infix(1);
    }
    for (; !cases.empty(); cases.pop_back())
      value = make_operation(op::select, {cases.back().first, cases.back().second, value});
    return value;
  }

  /// Takes one sign. Within an expression, `--` is two of them.
  void take_sign() {
    if (at_step(0))
      tokens_[position_].text.remove_prefix(1);
    else
      take();
  }

  std::string_view sign() const { return at_step(0) ? peek().text.substr(1) : peek().text; }

  term_ptr infix(int least_precedence) {
    auto left = prefix();
    for (;;) {
      const auto* const found = find_operator(sign(), false);
      if (found == nullptr || found->precedence < least_precedence)
        return left;
      take_sign();
      left = make_operation(found->code, {left, infix(found->precedence + 1)});
    }
  }

  term_ptr prefix() {
    const auto operand = [&] { return nested(depth_, max_nesting, &parser::prefix); };
    if (at_step(0) && is_name(peek(1)))
      fail(peek(), mention(peek().text) + " before a variable is a statement of its own");
    if (at("-") && at("9223372036854775808", 1)) {
      position_ += 2;
      return make_literal(std::numeric_limits<std::int64_t>::min());
    }
    if (const auto* const found = find_operator(sign(), true); found != nullptr || sign() == "+") {
      take_sign();
      return found != nullptr ? make_operation(found->code, {operand()}) : operand();
    }
    if (at("(") && at(")", 2)) {
      if (const auto to = type_named(peek(1).text)) {
        position_ += 3;
        return make_term({op::cast, {operand()}, *to});
      }
    }
    return primary();
  }

  term_ptr enclosed(std::string_view open, std::string_view close) {
    expect(open);
    auto value = inner_expression();
    expect(close);
    return value;
  }

  term_ptr primary() {
    switch (peek().kind) {
    case token_kind::number:
      return read_number(text_, take().text);
    case token_kind::placeholder:
      return input(static_cast<std::size_t>(take().text[1] - '0'));
    case token_kind::label:
      if (!labels_.contains(peek().text))
        fail(peek(), "this label is not defined above");
      return labels_[take().text];
    case token_kind::name:
    case token_kind::quoted_name:
      if (at_step(1) && peek(2).kind == token_kind::symbol && !at("(", 2))
        fail(peek(1), mention(peek(1).text) + " after a variable is a statement of its own");
      return at("(", 1) ? call() : at("[", 1) ? element() : variable(take());
    default:
      return at("(") ? enclosed("(", ")") : keyword();
    }
  }

  term_ptr keyword() {
    if (const auto to = type_named(peek().text)) {
      take();
      return make_term({op::cast, {enclosed("(", ")")}, *to});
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

  term_ptr call() {
    const auto& name = take();
    take();
    std::vector<term_ptr> arguments;
    while (!accept(")")) {
      if (!arguments.empty() && !accept(","))
        expected("',' or ')'");
      arguments.push_back(inner_expression());
    }
    if (find_builtin(name.text))
      return make_builtin_call(name.text, std::move(arguments));
    return make_term({.code = op::call, .operands = std::move(arguments), .name = read_name(name)});
  }

  term_ptr element() {
    if (parameter_number(peek()) != 0)
      fail(peek(), "a parameter is not an array");
    auto fields = named(op::element, take());
    fields.operands = {enclosed("[", "]")};
    return make_term(std::move(fields));
  }

  term_ptr variable(const token& name) {
    const auto number = parameter_number(name);
    return number != 0 ? input(number) : make_term(named(op::variable, name));
  }

  static term_ptr input(std::size_t number) {
    return make_term({.code = op::input, .number = number});
  }

  /// Describes a use of a name, which is real from here on unless it has been declared.
  term_fields named(op code, const token& name) {
    const auto& [text, declared] = *types_.emplace(read_name(name), type::real).first;
    return {.code = code, .declared = declared, .name = text};
  }

  /// Returns zero for a name that is no parameter of the function being defined.
  std::size_t parameter_number(const token& name) const {
    const auto found = std::find(parameters_.begin(), parameters_.end(), read_name(name));
    return found == parameters_.end() ? 0
                                      : static_cast<std::size_t>(found - parameters_.begin()) + 1;
  }

  std::string_view text_;
  std::vector<token> tokens_;
  std::size_t position_ = 0;
  std::size_t depth_ = 0;
  std::size_t statement_depth_ = 0;
  std::map<std::string, type> types_;
  std::map<std::string_view, term_ptr> labels_;
  /// Of the function being defined. Those written as placeholders have no name.
  std::vector<std::optional<std::string>> parameters_;
};

} // namespace

expr::script parse(std::string_view text) {
  return access::wrap<expr::script>(parser{text}.script());
}

} // namespace compute::detail::lang
