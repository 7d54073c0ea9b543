#pragma once

#include "language/arrays/library.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

namespace compute::detail::lang {

/// The arguments of one call. Each named one must be taken.
class array_library::arguments {
public:
  arguments(std::string_view function, std::span<const item> all) : function_{function} {
    for (const auto& next : all) {
      if (next.is != op::keyword)
        plain.push_back(&next);
      else if (!named_.emplace(next.name, next.parts.data()).second)
        refuse(mention(next.name) + " is given twice");
    }
  }

  /// `usage` shows the arguments.
  void require(std::size_t least, std::size_t most, std::string_view usage) const {
    if (least > 1 && plain.size() < least && !named_.empty())
      refuse(fmt::format("the first {} arguments of {} have no names: write {}({})", least,
                         mention(function_), function_, usage));
    if (plain.size() < least || plain.size() > most)
      refuse(fmt::format("{0} is given {1} plain argument{2}: write {3}({4})", mention(function_),
                         plain.size(), plain.size() == 1 ? "" : "s", function_, usage));
  }

  const item* take(std::string_view name) {
    const auto found = named_.extract(name);
    return found ? found.mapped() : nullptr;
  }

  void refuse_others() const {
    if (named_.empty())
      return;
    const auto name = named_.begin()->first;
    refuse(fmt::format("{} takes no argument {}{}", mention(function_), mention(name),
                       name == "dim" || name == "axes" ? ": write axis=1"
                       : name == "keepdim"             ? ": write keepdims=true"
                                                       : ""));
  }

  node_id value(std::size_t place) const { return value_of(*plain[place]); }

  std::vector<const item*> plain;

private:
  std::string_view function_;
  std::map<std::string_view, const item*> named_;
};

} // namespace compute::detail::lang
