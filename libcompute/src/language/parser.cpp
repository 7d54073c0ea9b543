#include "language/parser.hpp"

#include "language/builtins.hpp"
#include "language/expression_parser.hpp"
#include "language/spellings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

/// Descends the grammar of statements in docs/expressions.md.
class parser : public expression_parser {
public:
  explicit parser(std::string_view text) : expression_parser{text} {
    for (; peek().kind != token_kind::end; ++position_)
      if (at_definition())
        functions_.insert(read_name(peek()));
    position_ = 0;
  }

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
    return make_term(
        {.code = op::script, .operands = std::move(parts), .name = std::string{text_}});
  }

private:
  void end_statement() {
    if (peek().kind != token_kind::end)
      expect(";");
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

  /// Tells `++i;` and `i++;` from expressions with two signs in a row.
  bool at_increment() const {
    return ((at_step(0) && is_name(peek(1))) || (is_name(peek()) && at_step(1))) &&
           (at(";", 2) || peek(2).kind == token_kind::end);
  }

  bool at_declaration() const { return type_named(peek().text) && !at("(", 1); }

  bool at_assignment() const {
    return is_name(peek()) && (at("=", 1) || at("**=", 1) || compound(peek(1)) != nullptr);
  }

  bool at_statement() const {
    return at("{") || at(";") || at("if") || at("while") || at("for") || at("break") ||
           at("continue") || at_declaration() || at_assignment() || at_increment();
  }

  term_ptr statement() {
    if (at("{"))
      return nested(statement_depth_, max_statement_nesting, [this] { return block(); });
    if (at("if") || at("while"))
      return nested(statement_depth_, max_statement_nesting, [this] { return control(); });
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
    const auto& word = take();
    expect("(");
    auto condition = expression();
    expect(")");
    std::vector parts{std::move(condition), body()};
    if (word.text == "if")
      parts.push_back(accept("else") ? body() : make_block({}));
    return make_term({.code = word.text == "if" ? op::branch : op::loop,
                      .operands = std::move(parts),
                      .position = place_of(word)});
  }

  term_ptr simple_statement() {
    if (at("break") || at("continue"))
      return make_term({.code = at("break") ? op::leave : op::next, .position = place_of(take())});
    if (at_declaration())
      return declaration();
    if (at_increment()) {
      const auto code = at("++") || at("++", 1) ? op::add : op::subtract;
      const auto target = variable(peek(at_step(0) ? 1 : 0));
      position_ += 2;
      return assign(
          target, make_operation(code, {target, make_literal(std::int64_t{1})}, target->position));
    }
    if (!at_assignment())
      expected("a statement");
    const auto target = variable(take());
    const auto& sign = take();
    const auto value = expression();
    if (sign.text == "**=")
      return assign(target, make_library_call("pow", {target, value}, place_of(sign)));
    const auto* const combine = compound(sign);
    return assign(target, combine != nullptr
                              ? make_operation(combine->code, {target, value}, place_of(sign))
                              : value);
  }

  static term_ptr assign(const term_ptr& target, const term_ptr& value) {
    return make_term(
        {.code = op::assign, .operands = {target, value}, .position = target->position});
  }

  term_ptr declaration() {
    const auto declared = *type_named(take().text);
    std::vector<term_ptr> assignments;
    do {
      if (!is_name(peek()))
        expected("a name");
      const auto& name = take();
      if (const auto known =
              names_.emplace(read_name(name), known_name{declared, true}).first->second.declared;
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

  std::size_t statement_depth_ = 0;
};

} // namespace

expr::script parse(std::string_view text, std::vector<std::string>* notices) {
  parser reader{text};
  auto root = reader.script();
  if (notices != nullptr)
    notices->insert(notices->end(), reader.notices.begin(), reader.notices.end());
  return access::wrap<expr::script>(std::move(root));
}

} // namespace compute::detail::lang
