#include "algorithms/script/storage.hpp"

#include <algorithm>
#include <numeric>

namespace compute::detail::script {

namespace {

/// Work that costs more is stored where it would be repeated. An operator costs 1.
constexpr std::size_t most_repeated_cost = 24;
constexpr std::size_t function_cost = 10;
constexpr std::size_t load_cost = 4;

/// How often the elements of a value are needed.
struct demand {
  /// The kernel or view that needs each once.
  std::optional<node_id> user{};
  bool is_repeated = false;
};

/// Tells whether `own` needs each element of `operand` several times.
bool spreads(const node& own, const node& operand) {
  const auto count = [](const node& x) {
    return x.extents.size() - static_cast<std::size_t>(std::count(
                                  x.extents.begin(), x.extents.end(), lang::unit_extent));
  };
  return count(own) > count(operand);
}

std::vector<demand> find_demands(const lang::graph& code, const std::vector<bool>& in_memory) {
  std::vector<demand> demands(code.nodes.size());
  for (auto id = static_cast<node_id>(code.nodes.size()); id-- > 0;) {
    const auto& own = code[id];
    if (!own.is_live)
      continue;
    const bool is_own_user =
        in_memory[id] || demands[id].is_repeated || own.kind == node_kind::view;
    const auto user = is_own_user ? id : demands[id].user.value_or(id);
    for (const auto operand : own.operands) {
      auto& [known, is_repeated] = demands[operand];
      is_repeated = is_repeated || known.value_or(user) != user || spreads(own, code[operand]) ||
                    code[operand].block != own.block ||
                    (is_view(own) && !in_memory[id] && demands[id].is_repeated);
      known = user;
    }
  }
  return demands;
}

/// Counts what computing each node takes, and stores those for which that is too much.
class cost_counter {
public:
  cost_counter(const lang::graph& code, std::vector<bool>& in_memory)
      : code_{code}, in_memory_{in_memory}, demands_{find_demands(code, in_memory)},
        costs_(code.nodes.size()), leaves_(code.nodes.size()) {}

  void add(node_id id) {
    const auto& own = code_[id];
    if (!stands_apart(own)) {
      auto operands = own.operands;
      std::sort(operands.begin(), operands.end(),
                [&](node_id x, node_id y) { return words_of(x) < words_of(y); });
      for (gather(id); words_of(id) > most_words_of_one && !operands.empty(); gather(id)) {
        if (!code_[operands.back()].operands.empty())
          keep(operands.back());
        operands.pop_back();
      }
    }
    // A single value is computed once for each work item, outside of its loops.
    const auto most = own.rank() == 0 ? 16 * most_repeated_cost : most_repeated_cost;
    if (in_memory_[id] || (demands_[id].is_repeated && !is_view(own) && costs_[id] > most))
      keep(id);
  }

private:
  /// An array or a number that a kernel is given, and a hash of the views on the way to it.
  using leaf = std::pair<node_id, std::size_t>;

  void keep(node_id id) {
    in_memory_[id] = true;
    costs_[id] = load_cost;
    leaves_[id] = {{id, 0}};
  }

  std::size_t words_of(node_id id) const {
    return std::accumulate(leaves_[id].begin(), leaves_[id].end(), std::size_t{0},
                           [&](std::size_t words, const leaf& next) {
                             const auto& own = code_[next.first];
                             return words +
                                    (own.is_known && !in_memory_[next.first] ? 1 : own.rank() + 2);
                           });
  }

  void gather(node_id id) {
    const auto& own = code_[id];
    const bool is_constant = own.kind == node_kind::compute && own.operands.empty();
    auto& leaves = leaves_[id] = {};
    auto& cost = costs_[id] = own.kind == node_kind::routine ? 100 * function_cost
                              : own.step.code == lang::op::builtin || own.kind == node_kind::random
                                  ? function_cost
                              : is_constant || is_view(own) ? 0
                                                            : 1;
    if (own.operands.empty() && !is_constant)
      leaves.emplace_back(id, 0);
    for (auto next = own.operands.begin(); next != own.operands.end(); ++next) {
      if (std::find(own.operands.begin(), next, *next) != next)
        continue;
      cost = std::min(cost + costs_[*next], lang::max_operations);
      for (const auto& [source, way] : leaves_[*next]) {
        const bool moves = code_[source].rank() > 0 &&
                           (own.kind == node_kind::view || own.kind == node_kind::take);
        leaves.emplace_back(source, moves ? way * 1'000'003 + id : way);
      }
    }
    std::sort(leaves.begin(), leaves.end());
    leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());
  }

  const lang::graph& code_;
  std::vector<bool>& in_memory_;
  std::vector<demand> demands_;
  std::vector<std::size_t> costs_;
  std::vector<std::vector<leaf>> leaves_;
};

} // namespace

node_id base_of(const lang::graph& code, const std::vector<bool>& in_memory, node_id id) {
  while (!in_memory[id] && is_view(code[id]))
    id = code[id].operands[0];
  return id;
}

std::vector<bool> choose_stored(const lang::graph& code) {
  std::vector<bool> in_memory(code.nodes.size());
  for (node_id id = 0; id < code.nodes.size(); ++id) {
    const auto& own = code[id];
    if (!own.is_live)
      continue;
    in_memory[id] = stands_apart(own) || own.kind == node_kind::array ||
                    own.kind == node_kind::carried || own.kind == node_kind::check ||
                    own.kind == node_kind::store || own.kind == node_kind::reduce;
    const auto addressed = stands_apart(own)             ? own.operands.size()
                           : own.kind == node_kind::take ? 1
                                                         : 0;
    for (const auto operand : std::span{own.operands}.first(addressed))
      if (!in_memory[base_of(code, in_memory, operand)])
        in_memory[operand] = true;
  }
  cost_counter counter{code, in_memory};
  for (node_id id = 0; id < code.nodes.size(); ++id)
    if (code[id].is_live)
      counter.add(id);
  return in_memory;
}

} // namespace compute::detail::script
