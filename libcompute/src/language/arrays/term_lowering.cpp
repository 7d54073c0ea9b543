#include "language/arrays/term_lowering.hpp"

#include "language/builtins.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

namespace compute::detail::lang {

namespace {

/// All passes together may take this many times the limit of operations.
constexpr std::size_t most_full_passes = 8;

constexpr std::size_t most_type_notices = 10;

std::vector<node_id> values_of(std::span<const item> operands) {
  std::vector<node_id> values;
  for (const auto& next : operands)
    values.push_back(array_library::value_of(next));
  return values;
}

} // namespace

term_lowering::term_lowering(graph& code, const term& root, const symbols& names,
                             const array_environment& with, findings& found,
                             std::size_t& operations)
    : build{code, code.options.real}, code_{code}, names_{names}, with_{with}, found_{found},
      operations_{operations}, library_{build, with, found.counted} {
  for (std::size_t i = 0; i < with.bindings.size(); ++i)
    bind(i);
  if (names.inputs > inputs.size())
    refuse(fmt::format("_{} is unbound: there {} {} input{}", names.inputs,
                       inputs.size() == 1 ? "is" : "are", inputs.size(),
                       inputs.size() == 1 ? "" : "s"));
  for (const auto* const tree : post_order(root)) {
    const auto has_index = [this](const term_ptr& x) { return indexing_.contains(x.get()); };
    if (tree->code == op::subscript || (tree->code == op::element && !is_flat(tree->name)) ||
        std::ranges::any_of(tree->operands, has_index))
      indexing_.insert(tree);
  }
}

void term_lowering::bind(std::size_t index) {
  const auto& [name, stored, rank, constant, is_sparse, narrow] = with_.bindings[index];
  const auto label = name.value_or(fmt::format("_{}", inputs.size() + 1));
  if (rank > max_axes)
    refuse(fmt::format("{} has {} axes, and the limit is {}", mention(label), *rank, max_axes));
  node fields{.kind = rank ? node_kind::array : node_kind::number,
              .of = stored,
              .subject = index,
              .name = label,
              .narrow = narrow};
  while (fields.rank() < rank.value_or(0))
    fields.extents.push_back(build.new_extent());
  const auto use = name ? names_.variables.find(*name) : names_.variables.end();
  const bool is_counted = !code_.is_element_wise && found_.counted.contains(index);
  if (!rank && use != names_.variables.end())
    fields.of = declared_type(*use->second).value_or(is_counted ? type::int64 : build.real);
  fields.is_size = is_counted && fields.of == type::int64;
  const auto id = build.add(std::move(fields));
  build.traits_of(id).is_typed = !code_.is_element_wise && (rank || is_counted);
  if (narrow)
    build.add(
        {.kind = node_kind::store, .of = stored, .operands = {id}, .extents = build[id].extents});
  if (!name)
    inputs.push_back(id);
  else if (!bound_.emplace(*name, id).second)
    refuse(mention(*name) + " is given twice");
}

std::optional<type> term_lowering::declared_type(const term& use) const {
  if (use.declared != type::real)
    return use.declared;
  return use.is_declared ? std::optional{build.real} : std::nullopt;
}

bool term_lowering::is_flat(std::string_view name) const {
  const auto found = bound_.find(name);
  return found != bound_.end() && build[found->second].kind == node_kind::array &&
         !names_.bare.contains(name);
}

std::optional<node_id> term_lowering::bound_value(const term& use) {
  const auto found = bound_.find(use.name);
  if (found == bound_.end())
    return std::nullopt;
  const auto declared = declared_type(use);
  return declared && !is_flat(use.name) && !code_.is_sparse(found->second)
             ? build.cast(found->second, *declared)
             : found->second;
}

void term_lowering::note_error(std::size_t position, const std::string& reason) {
  if (!error)
    error = code_.located(position, reason);
}

void term_lowering::notice(const std::string& text) {
  if (noticed_.size() < most_type_notices && noticed_.insert(build.position).second)
    code_.notices.push_back(code_.located(build.position, text));
}

void term_lowering::count_operation() {
  if (++own_operations_ > max_operations || ++operations_ > most_full_passes * max_operations)
    refuse(fmt::format("the script is past the limit of {} operations, with its calls expanded",
                       max_operations));
}

item term_lowering::named(const term& use) {
  if (const auto value = read_variable(use))
    return {.value = *value};
  if (!is_python_word(use.name))
    refuse(mention(use.name) + " is unbound: neither given nor assigned on every path before use");
  return use.name == "None" ? item{op::omitted} : item{.value = build.truth(use.name == "True")};
}

node_id term_lowering::indexed(node_id array, std::span<const item> indices) {
  const bool is_single = indices.size() == 1 && indices[0].is == op::constant;
  if (!is_for_each_element || !is_single || build[array].rank() != 1 ||
      build.traits_of(array).varies || build[indices[0].value].is_known)
    return library_.subscript(array, indices);
  // Only the elements that get here have their index checked.
  const auto whole = build.reshape(array, {build.whole(-1)});
  return build.varying({.kind = node_kind::lookup,
                        .of = build[array].of,
                        .operands = {build.convert(indices[0].value, type::int64), whole},
                        .subject = build.add_site(array, 0, std::nullopt) + 1},
                       {.is_typed = true});
}

node_id term_lowering::element(const term& tree, const item& index) {
  if (is_flat(tree.name) && index.is == op::constant) {
    if (build.formulas().is_constant(index.value) && build[index.value].step.value.whole < 0)
      notice(fmt::format("{0} is never used whole, so its one index is flat, and a negative one "
                         "reads 0; {0}[..., -1] is its last element",
                         spell(tree.name)));
    return build.lookup(bound_.at(tree.name), index.value, declared_type(tree));
  }
  const auto array = array_library::value_of(named(tree));
  if (build[array].kind == node_kind::number && index.is == op::constant)
    refuse(mention(tree.name) + " is indexed, but is given as one number");
  return indexed(array, {&index, 1});
}

std::size_t term_lowering::function_for(const term& call, node_id first) const {
  const bool is_fabs = builtins()[call.number].name == "abs" && is_real(build[first].of);
  return is_fabs ? *find_builtin("fabs") : call.number;
}

node_id term_lowering::operation(const term& tree, std::span<const item> operands) {
  auto values = values_of(operands);
  if (tree.code == op::cast)
    return build.convert(values[0], tree.declared == type::real ? build.real : tree.declared);
  if (tree.code == op::builtin)
    return build.apply(op::builtin, values, function_for(tree, values[0]));
  if (tree.code == op::product)
    return build.product(values[0], values[1]);
  if (tree.code == op::bit_not && build[values[0]].of == type::boolean)
    notice("'~' of a bool gives -1 or -2; its opposite is !x");
  const auto result = build.apply(tree.code, std::move(values));
  const auto is_typed_by_hand = [](const term_ptr& x) {
    return x->code == op::cast || (x->code == op::variable && x->declared != type::real);
  };
  if (tree.code == op::divide && !code_.is_element_wise && !is_real(build[result].of) &&
      std::ranges::none_of(tree.operands, is_typed_by_hand))
    divisions_.emplace(build.position, result);
  return result;
}

void term_lowering::notice_divisions() {
  for (const auto& [position, quotient] : divisions_) {
    build.position = position;
    if (!library_.is_part_of_size(quotient))
      notice("this divides integers, which drops the fraction: real(a) / b keeps it, and "
             "long(a) / b says that this is meant");
  }
}

/// Makes the indices of `tree` zero where its guard does not hold, so that they do not fail.
void term_lowering::guard_indices(const term& tree, node_id guard, std::span<item> operands) {
  if (tree.code != op::subscript && (tree.code != op::element || is_flat(tree.name)))
    return;
  for (auto& [is, index, parts, name] : operands.subspan(tree.code == op::subscript ? 1 : 0)) {
    if (is == op::constant && build[index].of != type::boolean &&
        !build.formulas().is_constant(index) && (!build[index].is_known || build[guard].is_known) &&
        (!build.traits_of(guard).varies || build.traits_of(index).varies))
      index = build.apply(op::select, {guard, index, build.whole(0)});
  }
}

/// Returns the condition under which an operand of `&&`, `||` or `?:` matters, if it is one value.
std::optional<node_id> term_lowering::guard_of(const term& tree, std::size_t place,
                                               const scope& within) {
  const auto& first = within.values.at(tree.operands[0].get());
  if (first.is != op::constant ||
      (build[first.value].rank() > 0 && !build.traits_of(first.value).varies))
    return within.guard;
  auto holds = build.cast(first.value, type::boolean);
  if (tree.code == op::logical_or || place == 2)
    holds = build.apply(op::logical_not, {holds});
  return within.guard ? build.apply(op::logical_and, {*within.guard, holds}) : holds;
}

item term_lowering::item_of(const term& tree, std::span<const item> operands, const scope& within) {
  switch (tree.code) {
  case op::constant:
    return {.value = tree.declared == type::boolean ? build.truth(tree.value.whole != 0)
                                                    : build.literal(tree.declared, tree.value)};
  case op::pi:
    return {.value = build.literal(type::float64, {.real = std::numbers::pi})};
  case op::input:
    return {.value = within.arguments[tree.number - 1]};
  case op::variable:
    return named(tree);
  case op::element:
    return {.value = element(tree, operands[0])};
  case op::subscript:
    return {.value = indexed(array_library::value_of(operands[0]), operands.subspan(1))};
  case op::array_call:
    return {.value = library_.call(tree.name, operands)};
  case op::tuple:
    values_of(operands);
    [[fallthrough]];
  case op::keyword:
  case op::slice:
  case op::omitted:
  case op::ellipsis:
    return {tree.code, 0, {operands.begin(), operands.end()}, tree.name};
  default:
    return {.value = operation(tree, operands)};
  }
}

/// Returns the expression that stands for a call, if any.
const term* term_lowering::body_of(const term& tree, std::span<const item> operands) const {
  if (tree.code == op::call)
    return names_.functions.at(tree.name)->operands[0].get();
  if (tree.code != op::builtin)
    return nullptr;
  return body_of_builtin(function_for(tree, array_library::value_of(operands[0])));
}

node_id term_lowering::lower(const term& root) {
  scope outermost{inputs};
  std::map<std::pair<const term*, std::vector<node_id>>, scope> calls;
  std::vector<std::pair<const term*, scope*>> open{{&root, &outermost}};
  std::map<std::tuple<const scope*, const term*, std::size_t>, scope> guarded;
  // An operand that has indices, and depends on a condition, is lowered in a scope of its own.
  const auto scope_of = [&](const term& tree, std::size_t place, scope& within) -> scope* {
    const bool chooses =
        tree.code == op::logical_and || tree.code == op::logical_or || tree.code == op::select;
    if (place == 0 || !chooses || !indexing_.contains(tree.operands[place].get()))
      return &within;
    if (!within.values.contains(tree.operands[0].get()))
      return nullptr;
    const auto [found, is_new] = guarded.try_emplace({&within, &tree, place});
    if (is_new)
      found->second = {within.arguments, within.position, guard_of(tree, place, within)};
    return found->second.guard == within.guard ? &within : &found->second;
  };
  std::vector<item> operands;
  while (!open.empty()) {
    const auto [tree, within] = open.back();
    if (within->values.contains(tree)) {
      open.pop_back();
      continue;
    }
    // A tree stays open until all that it needs is known.
    const auto waiting = open.size();
    for (auto i = tree->operands.size(); i-- > 0;)
      if (auto* const own = scope_of(*tree, i, *within);
          own != nullptr && !own->values.contains(tree->operands[i].get()))
        open.emplace_back(tree->operands[i].get(), own);
    if (open.size() > waiting)
      continue;
    operands.clear();
    for (std::size_t i = 0; i < tree->operands.size(); ++i)
      operands.push_back(scope_of(*tree, i, *within)->values.at(tree->operands[i].get()));
    build.position = within->position.value_or(tree->position);
    try {
      if (const auto* const body = body_of(*tree, operands)) {
        const auto place = tree->code == op::builtin ? std::optional{build.position} : std::nullopt;
        const auto arguments = values_of(operands);
        auto& inside = calls.try_emplace({body, arguments}, scope{arguments, place}).first->second;
        if (!inside.values.contains(body)) {
          open.emplace_back(body, &inside);
          continue;
        }
        within->values[tree] = inside.values.at(body);
      } else {
        if (within->guard)
          guard_indices(*tree, *within->guard, operands);
        within->values[tree] = item_of(*tree, operands, *within);
      }
    } catch (const failure& mistake) {
      note_error(build.position, mistake.what());
      within->values[tree] = {.value = build.whole(0)};
    }
    if (!operands.empty())
      count_operation();
  }
  const auto& result = outermost.values.at(&root);
  try {
    return array_library::value_of(result);
  } catch (const failure& mistake) {
    note_error(root.position, mistake.what());
    return build.whole(0);
  }
}

} // namespace compute::detail::lang
