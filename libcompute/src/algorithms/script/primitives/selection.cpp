#include "algorithms/script/primitives/selection.hpp"

#include "algorithms/script/kernels/line_kernels.hpp"
#include "values/checked.hpp"

#include <bit>

namespace compute::detail::script {

namespace {

/// A work group has room for so many candidates. With half as many wanted, the lines are sorted.
constexpr std::size_t most_candidates_of_line = 2048;
constexpr std::size_t widest_match = 32;

/// The elements of a panel. On a CPU it stays in the cache, and on a GPU it outweighs the launches.
constexpr std::size_t cpu_panel = std::size_t{1} << 20;
constexpr std::size_t gpu_panel = std::size_t{1} << 25;
/// Panels are larger where there would be more.
constexpr std::size_t most_panels = 1024;
constexpr std::size_t panel_granule = 128;

/// An array without gaps, whose lines run along the middle axis.
struct line_array {
  placed_array from;
  std::size_t outer;
  std::size_t length;
  std::size_t inner;
  /// What an element's index is: that in its line plus this, or the one in the same place of a
  /// table.
  std::size_t first_index = 0;
  std::optional<region> table{};
};

/// Where the best values and their indices go.
struct ranking {
  region values;
  region indices;
  /// The first place, and the steps along the outer axis, the ranks and the inner axis.
  std::array<std::size_t, 4> steps;
};

class top_planner {
public:
  top_planner(workspace& space, node_id id)
      : space_{space}, id_{id}, of_{space.code[space.code[id].operands[0]].of},
        size_{lang::storage_of(of_).size}, count_{space.sizes.shapes[id][space.code[id].axes[0]]} {
    const auto values = space.code.values_of(id);
    values_ = values ? space.allocate(*values)
                     : space.borrow(lang::count_of(space.sizes.shapes[id]) * size_);
  }

  void whole() {
    const auto operand = space_.code[id_].operands[0];
    const auto [outer, length, inner] =
        around(space_.sizes.shapes[operand], space_.code[id_].axes[0]);
    select({find_tight(space_, operand), outer, length, inner},
           result({0, count_ * inner, inner, 1}));
  }

  void in_panels(std::size_t rows, std::size_t columns,
                 const std::function<void(const panel&)>& fill) {
    const auto elements =
        std::max(space_.kernels.for_gpu ? gpu_panel : cpu_panel, rows * columns / most_panels);
    const auto wanted =
        round_up(std::max({elements / columns, 64 * count_, 16 * panel_granule}), panel_granule);
    const auto down = sorts(rows) ? 1 : divide_up(rows, wanted);
    const auto height = down == 1 ? rows : round_up(divide_up(rows, down), panel_granule);
    const auto width = sorts(rows) ? columns : round_up(divide_up(elements, height), panel_granule);
    // The last panel also takes rows that are too few to give all the ranks.
    const auto count = 1 + (rows - count_) / height;
    const auto scores =
        space_.borrow(std::min(rows, height + count_) * std::min(width, columns) * size_);
    const auto across = space_.code[id_].axes[0] == 0;
    const auto in_result = result({0, 0, across ? columns : 1, across ? 1 : count_});
    const auto best = count > 1 ? count * count_ * columns : 0;
    const auto values = count > 1 ? space_.borrow(best * size_) : placed_array{};
    const auto indices = count > 1 ? space_.borrow(best * sizeof(std::int64_t)) : placed_array{};
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t first = 0; first < columns; first += width) {
        panel part{i * height, i + 1 < count ? height : rows - i * height, first,
                   std::min(width, columns - first), scores.memory};
        fill(part);
        auto to =
            count > 1
                ? ranking{values.memory, indices.memory, {i * count_ * columns, 0, columns, 1}}
                : in_result;
        to.steps[0] += first * to.steps[3];
        select({{scores.memory}, 1, part.rows, part.columns, part.first_row}, to);
      }
    }
    if (count > 1)
      select({values, 1, count * count_, columns, 0, indices.memory}, in_result);
  }

private:
  bool sorts(std::size_t length) const {
    return 2 * count_ > most_candidates_of_line || length > UINT32_MAX;
  }

  ranking result(const std::array<std::size_t, 4>& steps) const {
    return {values_.memory, space_.arrays[id_].value().memory, steps};
  }

  void select(const line_array& all, const ranking& to) {
    if (sorts(all.length))
      sort(all, to);
    else
      play_off(all, to);
  }

  /// `to` is a whole result.
  void sort(const line_array& all, const ranking& to) {
    const auto length = static_cast<std::int64_t>(all.length);
    const auto inner = static_cast<std::int64_t>(all.inner);
    auto from = all.from;
    from.where.strides = {length * inner, 1, inner};
    if (all.inner > 1)
      from = copy_view(space_, from, {all.outer, all.inner, all.length}, size_);
    const auto rows = all.outer * all.inner;
    const auto keys = space_.borrow(rows * all.length * size_);
    const auto indices = space_.borrow(rows * all.length * sizeof(std::int64_t));
    sort_rows(
        space_, id_,
        {from, of_, rows, all.length, space_.code[id_].subject == 1, keys.memory, indices.memory});
    lang::shape lengths{all.outer, all.inner, count_};
    lang::layout first{0, {length * inner, length, 1}};
    if (to.steps[2] != 1) {
      std::swap(lengths[1], lengths[2]);
      std::swap(first.strides[1], first.strides[2]);
    }
    copy_view(space_, {keys.memory, first}, lengths, size_, to.values);
    copy_view(space_, {indices.memory, first}, lengths, sizeof(std::int64_t), to.indices);
  }

  void play_off(const line_array& all, const ranking& to) {
    auto& plan = space_.plan;
    const auto ranks = std::bit_ceil(count_);
    // A match of about the root of length / k keeps the first two sorts equally short.
    const auto players =
        std::clamp<std::size_t>(std::size_t{1} << std::bit_width(all.length / count_) / 2, 2,
                                std::min(widest_match, most_candidates_of_line / ranks));
    const auto count = all.outer * all.inner;
    std::vector lengths{all.length};
    std::size_t winners = 0;
    while (lengths.back() > ranks * (space_.kernels.for_gpu ? players : 2))
      winners += count * lengths.emplace_back(divide_up(lengths.back(), players));
    const auto keys = space_.borrow(winners * size_);
    const auto indices = space_.borrow(winners * sizeof(std::uint32_t));
    const auto flip = plan.value(space_.code[id_].subject == 1 ? UINT64_MAX : 0);
    const auto type = to_string(of_);
    const auto entry = size_ + sizeof(std::uint32_t);
    auto from = static_cast<std::size_t>(all.from.where.offset);
    for (std::size_t round = 1, place = 0; round < lengths.size(); ++round) {
      const auto items = count * lengths[round];
      space_.kernels.launch(plan, "play_round_" + type, items, 1024,
                            {reads(round == 1 ? all.from.memory : keys.memory), writes(keys.memory),
                             writes(indices.memory),
                             plan.value(std::array{from, place, lengths[round - 1] * all.inner,
                                                   lengths[round] * all.inner}),
                             plan.value(items), plan.value(all.inner), flip,
                             plan.value(static_cast<std::uint32_t>(players)),
                             plan.value(round == 1 ? 1U : 0U)});
      from = std::exchange(place, place + items);
      space_.note([&] {
        return step_note{
            "the candidates for " + space_.describe(id_),
            std::pair{count * lengths[round - 1] * (round == 1 ? size_ : entry), items * entry}};
      });
    }
    const auto room = ranks * players;
    space_.kernels["rank_winners_" + type].launch(
        plan, count,
        {reads(all.from.memory), reads(keys.memory), reads(indices.memory),
         reads(all.table.value_or(all.from.memory)), writes(to.values), writes(to.indices),
         local_memory(room * size_), local_memory((room + ranks) * sizeof(std::uint32_t)),
         plan.value(to.steps), plan.value(all.from.where.offset), plan.value(count),
         plan.value(all.inner), plan.value(winners), flip,
         plan.value(all.table ? std::int64_t{-1} : static_cast<std::int64_t>(all.first_index)),
         plan.value(std::array{static_cast<std::uint32_t>(all.length),
                               static_cast<std::uint32_t>(count_),
                               static_cast<std::uint32_t>(std::countr_zero(players)),
                               static_cast<std::uint32_t>(lengths.size() - 1)})});
    space_.note([&] {
      return step_note{
          space_.describe(id_),
          std::pair{count * (lengths.back() + (lengths.size() - 1) * count_ * players) * entry,
                    count * count_ * (size_ + sizeof(std::int64_t))}};
    });
  }

  workspace& space_;
  node_id id_;
  expr::type of_;
  std::size_t size_;
  std::size_t count_;
  placed_array values_;
};

} // namespace

void add_selection_kernels(kernel_set& kernels, program_builder& builder, expr::type of) {
  builder.define("BITS", to_string(unsigned_type(lang::storage_of(of).size)));
  builder.define("INFINITE_BITS", of == expr::type::float32   ? "0x7f800000u"
                                  : of == expr::type::float64 ? "0x7ff0000000000000ul"
                                                              : "0");
  kernels.add(builder, {"play_round_", "rank_winners_"}, to_string(of),
#include "algorithms/script/primitives/selection.cl.inc"
  );
}

bool allocate_selection(workspace& space, node_id id) {
  if (const auto values = space.code.values_of(id))
    space.allocate(*values);
  return space.allocate(id).memory.bytes > 0;
}

void plan_selection(workspace& space, node_id id) {
  if (allocate_selection(space, id))
    top_planner{space, id}.whole();
}

void select_in_panels(workspace& space, node_id id, std::size_t rows, std::size_t columns,
                      const std::function<void(const panel&)>& fill) {
  top_planner{space, id}.in_panels(rows, columns, fill);
}

} // namespace compute::detail::script
