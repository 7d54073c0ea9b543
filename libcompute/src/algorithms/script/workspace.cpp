#include "algorithms/script/workspace.hpp"

#include "language/routine/arithmetic.hpp"

namespace compute::detail::script {

namespace {

constexpr std::size_t status_bytes = 32;

} // namespace

std::array<std::size_t, 3> around(const lang::shape& lengths, std::size_t axis) {
  const auto own = lengths.begin() + static_cast<std::ptrdiff_t>(axis);
  return {lang::count_of({lengths.begin(), own}), *own, lang::count_of({own + 1, lengths.end()})};
}

workspace::workspace(job_plan& steps, const lang::graph& script, const fusion& stages,
                     const kernel_set& fixed, const lang::measurement& measured)
    : plan{steps}, code{script}, fused{stages}, kernels{fixed}, sizes{measured},
      arrays(script.nodes.size()) {}

std::size_t workspace::bytes_of(node_id id) const {
  return lang::count_of(sizes.shapes[id]) * code[id].storage().size;
}

placed_array workspace::borrow(std::size_t bytes, const lang::shape& lengths) {
  auto best = spare_.end();
  for (auto next = spare_.begin(); next != spare_.end(); ++next)
    if (next->bytes >= bytes && (best == spare_.end() || next->bytes < best->bytes))
      best = next;
  const auto whole = best != spare_.end() ? *best : plan.scratch({bytes});
  if (best != spare_.end())
    spare_.erase(best);
  else
    spare_.reserve(++borrowed_); // So giving it back cannot throw.
  return {whole.part(0, bytes), lang::layout::tight(lengths), {nullptr, [this, whole](void*) {
                                                                 spare_.push_back(whole);
                                                               }}};
}

const placed_array& workspace::allocate(node_id id) {
  auto& own = arrays[id];
  if (own)
    return *own;
  const auto home = fused.homes.find(id);
  if (home == fused.homes.end())
    return own.emplace(borrow(bytes_of(id), sizes.shapes[id]));
  auto& within = own.emplace(allocate(home->second));
  const auto& whole = code[home->second];
  if (whole.kind != node_kind::concat) {
    within.where = lang::layout::tight(sizes.shapes[id]);
    return within;
  }
  const auto axis = whole.axes[0];
  for (auto part = whole.operands.begin(); *part != id; ++part)
    within.where.offset +=
        within.where.strides[axis] * static_cast<std::int64_t>(sizes.shapes[*part][axis]);
  return within;
}

placed_array workspace::find(node_id id) const {
  std::vector<node_id> views;
  for (; !fused.in_memory[id]; id = code[id].operands[0])
    views.push_back(id);
  auto result = arrays[id].value();
  for (; !views.empty(); views.pop_back()) {
    const auto& own = code[views.back()];
    result.where = own.kind == node_kind::view
                       ? result.where.viewed(own, sizes.runs[views.back()])
                       : result.where.spread(sizes.shapes[own.operands[0]], own.rank());
  }
  return result;
}

std::string workspace::describe(node_id id) const {
  const auto& own = code[id];
  const bool is_same = own.kind == node_kind::store && code[own.operands[0]].name == own.name;
  auto has_name = fused.in_memory;
  for (const auto& next : fused.stages)
    if (next.apart && !next.group.tasks.empty())
      has_name[*next.apart] = false;
  return lang::name_of(code, id) + " = " +
         lang::describe(code, is_same ? own.operands[0] : id, has_name);
}

region workspace::status() {
  if (!status_memory)
    status_memory = plan.scratch({status_bytes});
  return *status_memory;
}

lang::layout workspace::resolve(const parameter_form::access& access) const {
  lang::layout result{0, std::vector<std::int64_t>(no_axis + 1)};
  if (access.is == traced_value::kind::number)
    return result;
  const auto& lengths = sizes.shapes[access.id];
  const auto own = access.is == traced_value::kind::position ? lang::layout::tight(lengths)
                                                             : arrays[access.id].value().where;
  const auto runs = fused.routes.runs(access.at.route, code, sizes);
  result.offset = own.offset;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] == 1)
      continue;
    const auto [start, step] = runs[runs.size() - lengths.size() + i];
    result.offset += start * own.strides[i];
    result.strides[access.at.axes[i]] += step * own.strides[i];
  }
  return result;
}

void workspace::fill(const parameter_form::access& access, const lang::layout& where,
                     std::span<std::int64_t> numbers) const {
  auto next = access.first_number;
  if (access.is == traced_value::kind::number) {
    lang::store(code[access.id].of, &sizes.numbers[access.id],
                std::as_writable_bytes(numbers.subspan(next)).data(), 1);
    return;
  }
  numbers[next++] = where.offset;
  if (access.is == traced_value::kind::table)
    numbers[next] = static_cast<std::int64_t>(lang::count_of(sizes.shapes[access.id]));
  for (std::size_t axis = 0; axis <= gathered_axis; ++axis)
    if ((access.axes >> axis & 1U) != 0)
      numbers[next++] = where.strides[axis];
}

void workspace::append(std::vector<argument>& arguments,
                       std::span<const std::int64_t> numbers) const {
  for (std::size_t i = 0; i < numbers.size(); i += 4) {
    std::array<std::int64_t, 4> four{};
    std::copy_n(&numbers[i], std::min<std::size_t>(4, numbers.size() - i), four.begin());
    arguments.push_back(plan.value(four));
  }
}

} // namespace compute::detail::script
