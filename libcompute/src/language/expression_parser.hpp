#pragma once

#include "language/lexer.hpp"

#include <algorithm>
#include <set>

namespace compute::detail::lang {

/// Descends the grammar of expressions in docs/expressions.md. parser.cpp adds the statements.
class expression_parser {
public:
  /// What is probably not meant as it reads.
  std::vector<std::string> notices;

protected:
  explicit expression_parser(std::string_view text) : text_{text}, tokens_{tokenize(text)} {}

  const token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
  }

  const token& take() { return tokens_[std::min(position_++, tokens_.size() - 1)]; }

  bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }

  bool at_step(std::size_t ahead) const { return at("++", ahead) || at("--", ahead); }

  static bool is_name(const token& next) {
    return next.kind == token_kind::name || next.kind == token_kind::quoted_name;
  }

  std::size_t place_of(const token& where) const {
    return static_cast<std::size_t>(where.text.data() - text_.data());
  }

  bool accept(std::string_view text);
  void expect(std::string_view text);
  [[noreturn]] void fail(const token& where, const std::string& reason) const;
  [[noreturn]] void expected(std::string_view what) const;

  /// Calls `rule` one level deeper.
  template <class Rule>
  term_ptr nested(std::size_t& depth, std::size_t limit, Rule rule) {
    if (depth++ == limit)
      fail(peek(), "this is nested deeper than the limit of " + std::to_string(limit) + " levels");
    auto tree = rule();
    --depth;
    return tree;
  }

  static const notation* find_operator(std::string_view symbol, bool prefix);

  term_ptr expression();
  term_ptr variable(const token& name);

  /// Returns zero for a name that is no parameter of the function being defined.
  std::size_t parameter_number(const token& name) const;

  struct known_name {
    type declared = type::real;
    bool is_declared = false;
  };

  std::string_view text_;
  std::vector<token> tokens_;
  std::size_t position_ = 0;
  std::map<std::string, known_name> names_;
  std::map<std::string_view, term_ptr> labels_;
  /// The functions that the text defines, wherever that is.
  std::set<std::string> functions_;
  /// Of the function being defined. Those written as placeholders have no name.
  std::vector<std::optional<std::string>> parameters_;

private:
  term_ptr inner_expression();
  term_ptr infix(int least_precedence);
  term_ptr prefix();
  term_ptr inner_prefix();
  term_ptr postfix();
  term_ptr index();
  term_ptr member(const term_ptr& of);
  term_ptr primary();
  term_ptr parenthesized();
  term_ptr keyword();
  term_ptr call();
  term_ptr numpy_name();
  std::vector<term_ptr> arguments(std::vector<term_ptr> before = {});
  term_ptr use_of(std::string name, std::size_t position);
  term_ptr input(std::size_t number, const token& where) const;
  void take_sign();
  std::string_view sign() const;
  void notice_comment();

  /// Returns what `make` gives. Its error is placed at `where`.
  template <class Make>
  term_ptr placed(const token& where, Make make) const;

  std::size_t depth_ = 0;
  /// The token before which `notice_comment` has last looked.
  std::size_t noticed_ = 0;
};

} // namespace compute::detail::lang
