#include "algorithms/script/fusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

namespace compute::detail::script {

namespace {

using lang::unit_extent;

/// The words of one kernel's arguments, of the 128 that every device takes.
constexpr std::size_t most_words = 120;
constexpr std::size_t most_tasks = 16;
constexpr std::size_t most_stages = 1000;

/// A task is offered to so many earlier kernels.
constexpr std::size_t most_candidates = 8;

bool is_leaf_array(const traced_value& value) {
  return value.is == traced_value::kind::memory || value.is == traced_value::kind::table;
}

std::vector<lang::extent_id> proper_extents(const node& own) {
  auto extents = own.extents;
  std::erase(extents, unit_extent);
  return extents;
}

/// Returns a group for one task, with loop axes for the domain's axes that are not always 1.
fused_group group_over(const node& domain, std::span<const std::size_t> inner) {
  fused_group group{.inner_axes = 0, .axes = axis_map(domain.rank(), no_axis)};
  for (const bool wants_inner : {false, true}) {
    for (std::size_t i = 0; i < domain.rank(); ++i) {
      if (domain.extents[i] == unit_extent ||
          std::binary_search(inner.begin(), inner.end(), i) != wants_inner)
        continue;
      group.axes[i] = static_cast<std::uint8_t>(group.outer.size() + group.inner_axes);
      if (wants_inner)
        ++group.inner_axes;
      else
        group.outer.push_back(domain.extents[i]);
    }
  }
  group.inner_axes = std::max<std::size_t>(group.inner_axes, 1);
  return group;
}

class stage_builder {
public:
  stage_builder(const lang::graph& code, fusion& result)
      : code_{code}, result_{result}, stages_{result.stages}, alone_(code.nodes.size()),
        stage_of_(code.nodes.size()) {}

  void run() {
    find_homes();
    std::vector<std::vector<node_id>> by_block(code_.blocks.size());
    for (node_id id = 0; id < code_.nodes.size(); ++id) {
      if (has_work(id)) {
        by_block[code_[id].block].push_back(id);
        describe_alone(id);
      }
    }
    find_finishers();
    find_selections();
    for (const auto& ids : by_block)
      for (const auto id : ids)
        place(id);
    find_last_reads();
  }

private:
  /// A node as a stage of its own.
  struct lone {
    fused_group group{};
    std::vector<node_id> reads{};
    /// A product whose elements it could take as they are finished.
    std::optional<node_id> product{};
    std::size_t readers = 0;
    bool is_finished_by_other = false;
    std::optional<node_id> selection{};
  };

  bool has_work(node_id id) const {
    const auto kind = code_[id].kind;
    return result_.in_memory[id] && kind != node_kind::array && kind != node_kind::carried &&
           !forwarded_.contains(id);
  }

  /// An output needs no copy of what has memory anyway.
  void find_homes() {
    for (node_id id = 0; id < code_.nodes.size(); ++id)
      if (code_[id].is_live && code_[id].kind == node_kind::concat)
        for (const auto part : code_[id].operands)
          result_.homes.emplace(part, id);
    for (const auto output : code_.outputs) {
      auto source = code_[output].operands[0];
      while (code_[source].kind == node_kind::reshape)
        source = code_[source].operands[0];
      if (!code_[output].narrow && has_work(source) && result_.homes.emplace(source, output).second)
        forwarded_.insert(output);
    }
  }

  void describe_alone(node_id id) {
    const auto& own = code_[id];
    auto& [group, reads, product, readers, is_finished, selection] = alone_[id];
    if (stands_apart(own)) {
      for (const auto operand : own.operands)
        reads.push_back(base_of(code_, result_.in_memory, operand));
    } else {
      describe_task(id);
    }
    for (const auto source : reads)
      ++alone_[source].readers;
  }

  void describe_task(node_id id) {
    const auto& own = code_[id];
    const bool reduces = own.kind == node_kind::reduce;
    const auto& domain = reduces ? code_[own.operands[0]] : own;
    auto inner = own.axes;
    if (!reduces) {
      inner.clear();
      for (std::size_t i = 0; i < domain.rank(); ++i)
        if (domain.extents[i] != unit_extent)
          inner = {i};
    }
    auto& result = alone_[id];
    auto& group = result.group = group_over(domain, inner);
    group.tasks = {{.id = id, .axes = group.axes, .is_per_row = !reduces && inner.empty()}};
    group.levels = reduces ? 1 : 0;
    trace needs{code_, result_.in_memory, result_.routes};
    needs.add_root(id, group.axes);
    // The array with the most axes decides the order in which memory is read.
    int most_axes = 0;
    const auto home = result_.homes.find(id);
    bool can_finish = !reduces && !own.narrow &&
                      (home == result_.homes.end() || code_[home->second].kind == node_kind::store);
    for (const auto& value : needs.values) {
      const auto& source = code_[value.id];
      const bool is_computed = value.is == traced_value::kind::computed;
      can_finish =
          can_finish &&
          !(is_computed && (source.kind == node_kind::routine || source.kind == node_kind::check));
      if (!is_leaf_array(value))
        continue;
      result.reads.push_back(value.id);
      if (reduces && std::popcount(value.axes) > most_axes) {
        most_axes = std::popcount(value.axes);
        const auto last = std::find_if(value.at.axes.rbegin(), value.at.axes.rend(),
                                       [](std::uint8_t axis) { return axis < gathered_axis; });
        group.is_across = last != value.at.axes.rend() && *last < group.outer.size();
      }
      if (source.kind == node_kind::product && source.of == own.of && source.block == own.block &&
          value.at == placement{group.axes})
        result.product = value.id;
    }
    if (!can_finish)
      result.product.reset();
    if (words_of(group) > most_words)
      lang::refuse(code_.located(own.position, "statements on each element can use about 20 arrays "
                                               "or 70 bound numbers, and these use more"));
  }

  void find_finishers() {
    for (auto& next : alone_) {
      if (next.product &&
          (alone_[*next.product].readers != 1 || result_.homes.contains(*next.product)))
        next.product.reset();
      if (next.product)
        alone_[*next.product].is_finished_by_other = true;
    }
  }

  void find_selections() {
    for (node_id id = 0; id < code_.nodes.size(); ++id) {
      const auto& own = code_[id];
      if (own.kind != node_kind::top_k || !own.is_live)
        continue;
      const auto scores = own.operands[0];
      auto& source = alone_[scores];
      const auto& product = code_[source.product.value_or(scores)];
      const auto is_batch = [this](node_id factor) { return code_[factor].rank() > 2; };
      if (product.kind != node_kind::product || product.rank() != own.rank() ||
          product.block != own.block || source.readers != 1 || result_.homes.contains(scores) ||
          std::ranges::any_of(product.operands, is_batch))
        continue;
      source.selection = id;
      if (auto& axes = source.group.axes; own.axes[0] == 1 && axes == axis_map{0, 1})
        source.group.tasks[0].axes = axes = {1, 0};
    }
  }

  /// Returns a bound on the words of a kernel's arguments.
  std::size_t words_of(const fused_group& group) {
    std::set<node_id> pointers;
    std::set<std::tuple<node_id, placement, std::size_t, std::vector<lang::extent_id>>> accesses;
    auto words = 16 + group.outer.size() + 2 * group.levels;
    for (const auto& task : group.tasks) {
      auto needs = result_.trace_for(code_, group);
      needs.add_root(task.id, task.axes);
      const auto level = code_[task.id].kind == node_kind::reduce ? task.level : SIZE_MAX;
      const auto extents = inner_extents(code_, group, task);
      words += 4 + group.inner_axes + code_[task.id].rank();
      for (const auto& value : needs.values) {
        if (value.is == traced_value::kind::computed || value.is == traced_value::kind::total)
          continue;
        words += is_leaf_array(value) && pointers.insert(value.id).second ? 1U : 0U;
        const bool is_per_row = value.axes >> group.outer.size() == 0;
        if (accesses
                .emplace(value.id, value.at, is_per_row ? 0 : level,
                         is_per_row ? group.outer : extents)
                .second)
          words += static_cast<std::size_t>(std::popcount(value.axes)) +
                   (value.is == traced_value::kind::table ? 2 : 1);
      }
    }
    return words;
  }

  /// Returns how a node would run in a group, if its axes allow that.
  std::optional<fused_task> task_in(const fused_group& group, node_id id) const {
    const auto& own = code_[id];
    const auto& alone = alone_[id].group;
    if (own.kind == node_kind::reduce) {
      const bool fits =
          group.levels > 0 && group.outer == alone.outer && group.inner_axes == alone.inner_axes;
      return fits ? std::optional{alone.tasks[0]} : std::nullopt;
    }
    if (proper_extents(own) == group.outer && (group.levels > 0 || group.outer.empty()))
      return fused_task{.id = id, .axes = row_axes(own), .is_per_row = true};
    if (group.levels == 0)
      return group.outer == alone.outer ? std::optional{alone.tasks[0]} : std::nullopt;
    if (own.rank() != group.axes.size())
      return std::nullopt;
    fused_task task{id, group.axes};
    for (std::size_t i = 0; i < own.rank(); ++i) {
      const auto axis = group.axes[i];
      if (axis == no_axis ? own.extents[i] != unit_extent
                          : axis < group.outer.size() && own.extents[i] != group.outer[axis])
        return std::nullopt;
      task.axes[i] = own.extents[i] == unit_extent ? no_axis : axis;
    }
    return task;
  }

  bool join(std::size_t index, node_id id) {
    if (stages_[index].apart || stages_[index].group.tasks.size() == most_tasks)
      return false;
    auto group = stages_[index].group;
    auto task = task_in(group, id);
    if (!task)
      return false;
    auto needs = result_.trace_for(code_, group);
    needs.add_root(id, task->axes);
    bool depends = false;
    for (const auto& value : needs.values) {
      if (is_leaf_array(value) && stage_of_[value.id] == index)
        return false;
      for (const auto& other : group.tasks) {
        depends = depends || other.id == value.id;
        if (other.id == value.id && value.is == traced_value::kind::total)
          task->level = std::max(task->level, other.level + 1);
      }
    }
    const bool reduces = code_[id].kind == node_kind::reduce;
    // A kernel that reduces may have too few work items for work of another size.
    if (!depends && !task->is_per_row && group.levels > 0 &&
        (inner_extents(code_, group, *task) != inner_extents(code_, group, group.tasks[0]) ||
         (reduces && group.is_across != alone_[id].group.is_across)))
      return false;
    group.levels = std::max(group.levels, reduces ? task->level + 1 : 0);
    group.tasks.push_back(std::move(*task));
    if (words_of(group) > most_words)
      return false;
    stages_[index].group = std::move(group);
    stage_of_[id] = index;
    return true;
  }

  void place(node_id id) {
    const auto& own = code_[id];
    const auto& alone = alone_[id];
    if (alone.is_finished_by_other)
      return;
    if (own.kind == node_kind::top_values ||
        (own.kind == node_kind::top_k && alone_[own.operands[0]].selection)) {
      stage_of_[id] = stage_of_[own.operands[0]];
      return;
    }
    if (!stands_apart(own) && !alone.product) {
      auto earliest = stages_.size() - std::min(stages_.size(), most_candidates);
      for (const auto source : alone.reads)
        earliest = std::max(earliest, stage_of_[source].value_or(0));
      for (auto i = stages_.size(); i-- > earliest && stages_[i].block == own.block;)
        if (join(i, id))
          return;
    }
    if (stages_.size() == most_stages)
      lang::refuse(fmt::format("the script is past the limit of {} kernels", most_stages));
    stage_of_[id] = stages_.size();
    stages_.push_back(
        {own.block, alone.group, stands_apart(own) ? id : alone.product, alone.selection});
  }

  std::vector<node_id> reads_of(const stage& next) {
    auto reads = next.apart ? alone_[*next.apart].reads : std::vector<node_id>{};
    auto needs = result_.trace_for(code_, next.group);
    for (const auto& task : next.group.tasks)
      needs.add_root(task.id, task.axes);
    for (const auto& value : needs.values)
      if (is_leaf_array(value))
        reads.push_back(value.id);
    return reads;
  }

  void find_last_reads() {
    std::map<node_id, std::size_t> last_reads;
    for (std::size_t i = 0; i < stages_.size(); ++i)
      for (const auto source : reads_of(stages_[i]))
        last_reads[source] = i;
    // What a loop reads of earlier work, it needs again in its next turn.
    for (std::size_t from = 0; from < code_.blocks.size(); ++from) {
      const auto to = code_.blocks[from].if_true;
      if (!code_.blocks[from].begins_turn || to > from)
        continue;
      const auto is_in_or_before = [from](const stage& x) { return x.block <= from; };
      const auto end = static_cast<std::size_t>(
          std::partition_point(stages_.begin(), stages_.end(), is_in_or_before) - stages_.begin());
      for (auto& [source, last] : last_reads)
        if (code_[source].block < to && stages_[last].block >= to && last < end)
          last = end - 1;
    }
    for (const auto& [source, last] : last_reads)
      stages_[last].releases.push_back(source);
    for (auto& next : stages_)
      for (auto& task : next.group.tasks)
        task.is_stored = code_[task.id].kind == node_kind::store || last_reads.contains(task.id) ||
                         result_.homes.contains(task.id);
  }

  const lang::graph& code_;
  fusion& result_;
  std::vector<stage>& stages_;
  std::vector<lone> alone_;
  std::vector<std::optional<std::size_t>> stage_of_;
  std::set<node_id> forwarded_;
};

} // namespace

fusion::fusion(const lang::graph& code) : in_memory{choose_stored(code)} {
  stage_builder{code, *this}.run();
}

trace fusion::trace_for(const lang::graph& code, const fused_group& group) {
  std::map<node_id, axis_map> at_hand;
  for (const auto& task : group.tasks)
    at_hand.emplace(task.id,
                    code[task.id].kind == node_kind::reduce ? row_axes(code[task.id]) : task.axes);
  return {code, in_memory, routes, std::move(at_hand)};
}

std::vector<lang::extent_id> inner_extents(const lang::graph& code, const fused_group& group,
                                           const fused_task& task) {
  std::vector extents(group.inner_axes, unit_extent);
  for (std::size_t i = 0; i < task.axes.size(); ++i)
    if (task.axes[i] != no_axis && task.axes[i] >= group.outer.size())
      extents[task.axes[i] - group.outer.size()] = code[domain_of(code, task)].extents[i];
  return extents;
}

axis_map row_axes(const node& own) {
  return group_over(own, {}).axes;
}

} // namespace compute::detail::script
