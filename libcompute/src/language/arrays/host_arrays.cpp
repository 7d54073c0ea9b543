#include "language/arrays/host_arrays.hpp"

#include "language/arrays/host_primitives.hpp"
#include "language/arrays/layout.hpp"
#include "language/routine/arithmetic.hpp"
#include "language/routine/interpreter.hpp"
#include "values/narrow.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace compute::detail::lang {

namespace {

/// The elements that are computed at once.
constexpr std::size_t host_chunk = 1024;

/// An array in memory that something else may own.
struct strided {
  cell at(std::int64_t offset) const {
    cell value;
    load(stored, data + offset * static_cast<std::int64_t>(storage_of(stored).size), &value, 1);
    return value;
  }

  type stored = type::boolean;
  const std::byte* data = nullptr;
  layout where{};
  std::shared_ptr<const std::vector<std::byte>> owner{};
};

/// Goes through an array's elements in row-major order, and then begins again.
class walker {
public:
  walker(strided array, shape lengths)
      : array_{std::move(array)}, lengths_{std::move(lengths)},
        indices_(lengths_.size()), offset_{array_.where.offset} {}

  std::int64_t next_offset() {
    const auto own = offset_;
    for (auto i = lengths_.size(); i-- > 0;) {
      offset_ += array_.where.strides[i];
      if (++indices_[i] < lengths_[i])
        break;
      offset_ -= array_.where.strides[i] * static_cast<std::int64_t>(std::exchange(indices_[i], 0));
    }
    return own;
  }

  cell next() { return array_.at(next_offset()); }

private:
  strided array_;
  shape lengths_;
  shape indices_;
  std::int64_t offset_;
};

class array_interpreter {
public:
  array_interpreter(const graph& code, std::span<const host_view> bound)
      : code_{code}, bound_{bound}, sizes_{measure(code, sizes_of(code, bound))},
        values_(code.nodes.size()), cells_(code.cells.size()), nodes_(code.blocks.size()),
        last_use_(code.nodes.size()) {
    for (node_id id = 0; id < code.nodes.size(); ++id) {
      if (!code[id].is_live)
        continue;
      nodes_[code[id].block].push_back(id);
      for (const auto operand : code[id].operands)
        last_use_[operand] =
            code[operand].block == code[id].block && last_use_[operand] != kept ? id : kept;
    }
  }

  std::vector<host_value> run() {
    std::uint64_t turns = 0;
    for (std::size_t at = 0;;) {
      for (const auto id : nodes_[at]) {
        values_[id] = value_of(id);
        for (const auto operand : code_[id].operands)
          if (last_use_[operand] == id)
            values_[operand] = {};
      }
      if (at + 1 == code_.blocks.size())
        break;
      const auto& [updates, condition, if_true, if_false, begins_turn] = code_.blocks[at];
      for (const auto& [target, stored] : updates)
        cells_[target] = values_[stored];
      const bool holds = !condition || values_[*condition].at(0).whole != 0;
      if (holds && begins_turn && turns++ == code_.options.step_limit)
        throw_too_many_steps(code_.options.step_limit);
      at = holds ? if_true : if_false;
    }
    std::vector<host_value> outputs;
    outputs.reserve(code_.outputs.size());
    for (const auto id : code_.outputs)
      outputs.push_back({code_[id].of, sizes_.shapes[id], *values_[id].owner});
    return outputs;
  }

private:
  static constexpr node_id kept = UINT32_MAX;

  /// Returns an array whose elements `fill` gives in chunks.
  template <class Fill>
  static strided filled(type of, const shape& lengths, Fill fill) {
    const auto count = count_of(lengths);
    const auto size = storage_of(of).size;
    auto bytes = std::make_shared<std::vector<std::byte>>(count * size);
    std::vector<cell> chunk(std::min(count, host_chunk));
    for (std::size_t done = 0; done < count; done += host_chunk) {
      const auto part = std::span{chunk}.first(std::min(host_chunk, count - done));
      fill(part);
      store(of, part.data(), bytes->data() + done * size, part.size());
    }
    return {of, bytes->data(), layout::tight(lengths), bytes};
  }

  /// Returns the value of a node whose elements `next` gives one by one.
  template <class Next>
  strided generated(node_id id, Next next) const {
    return filled(code_[id].of, sizes_.shapes[id], [&](std::span<cell> part) {
      std::generate(part.begin(), part.end(), std::ref(next));
    });
  }

  strided widened(node_id id, const element_type& narrow) const {
    return generated(id, [&, from = bound_[code_[id].subject].bytes.data()]() mutable {
      return cell{.real = load_narrow(narrow, std::exchange(from, from + narrow.size))};
    });
  }

  strided spread(node_id id, std::size_t rank) const {
    auto value = values_[id];
    value.where = value.where.spread(sizes_.shapes[id], rank);
    return value;
  }

  /// Walks an operand as it is broadcast to `lengths`.
  walker walk(node_id id, const shape& lengths) const {
    return {spread(id, lengths.size()), lengths};
  }

  strided tight(node_id id, const shape& lengths) const {
    auto from = walk(id, lengths);
    return filled(code_[id].of, lengths, [&](std::span<cell> part) {
      std::generate(part.begin(), part.end(), [&] { return from.next(); });
    });
  }

  strided value_of(node_id id) {
    const auto& own = code_[id];
    const auto& lengths = sizes_.shapes[id];
    if (own.is_known)
      return generated(id, [&] { return sizes_.numbers[id]; });
    switch (own.kind) {
    case node_kind::array:
      if (own.narrow)
        return widened(id, *own.narrow);
      return {own.of, bound_[own.subject].bytes.data(), layout::tight(lengths)};
    case node_kind::carried:
      return cells_[own.subject];
    case node_kind::positions:
    case node_kind::places:
      return generated(id, [count = std::int64_t{0}]() mutable { return cell{count++}; });
    case node_kind::compute:
      return computed(id);
    case node_kind::lookup:
      return looked_up(id);
    case node_kind::routine:
      return run_routine(id);
    case node_kind::check:
      return checked(id);
    case node_kind::broadcast:
      return spread(own.operands[0], lengths.size());
    case node_kind::store:
      return tight(own.operands[0], lengths);
    case node_kind::view: {
      auto value = values_[own.operands[0]];
      value.where = value.where.viewed(own, sizes_.runs[id]);
      return value;
    }
    case node_kind::reshape: {
      auto value = tight(own.operands[0], sizes_.shapes[own.operands[0]]);
      value.where = layout::tight(lengths);
      return value;
    }
    case node_kind::take:
      return taken(id);
    case node_kind::reduce:
      return reduced(id);
    case node_kind::concat:
      return joined(id);
    case node_kind::product:
      return multiplied(id);
    case node_kind::random:
      return drawn(id);
    case node_kind::top_values:
      return std::move(values_[id]);
    default:
      return own.kind < node_kind::top_k ? along_axis(id) : primitive(id);
    }
  }

  strided drawn(node_id id) const {
    const auto& own = code_[id];
    const auto seed = static_cast<std::uint64_t>(
        values_[own.operands[1]].at(values_[own.operands[1]].where.offset).whole);
    return generated(id, [&, index = std::uint64_t{0}]() mutable {
      return cell{.real = random_number(own, seed, index++)};
    });
  }

  /// A `top_k` also leaves the value of its `top_values`.
  strided primitive(node_id id) {
    std::vector<strided> operands;
    std::vector<const std::byte*> addresses;
    for (const auto next : code_[id].operands)
      addresses.push_back(code_.is_sparse(next)
                              ? values_[next].data
                              : operands.emplace_back(tight(next, sizes_.shapes[next])).data);
    const auto cells = run_primitive(code_, sizes_, id, addresses);
    auto next = cells.begin();
    auto result = generated(id, [&] { return *next++; });
    if (const auto values = code_.values_of(id))
      values_[*values] = generated(*values, [&] { return *next++; });
    return result;
  }

  strided computed(node_id id) const {
    const auto& own = code_[id];
    std::vector<walker> operands;
    operands.reserve(own.operands.size());
    for (const auto operand : own.operands)
      operands.push_back(walk(operand, sizes_.shapes[id]));
    std::array<std::vector<cell>, 3> chunks;
    return filled(own.of, sizes_.shapes[id], [&](std::span<cell> part) {
      for (std::size_t i = 0; i < chunks.size(); ++i) {
        chunks.at(i).resize(part.size());
        if (i < operands.size())
          std::generate(chunks.at(i).begin(), chunks.at(i).end(),
                        [&] { return operands[i].next(); });
      }
      execute(own.step, {chunks[0].data(), chunks[1].data(), chunks[2].data()}, part.data(),
              part.size());
    });
  }

  strided looked_up(node_id id) const {
    const auto& operands = code_[id].operands;
    auto indices = walk(operands[0], sizes_.shapes[id]);
    const auto length = count_of(sizes_.shapes[operands[1]]);
    return generated(id, [&] {
      const auto index = indices.next().whole;
      return static_cast<std::size_t>(index) < length ? values_[operands[1]].at(index) : cell{};
    });
  }

  strided run_routine(node_id id) const {
    const auto& own = code_[id];
    const auto& statements = code_.routines[own.subject];
    const auto& lengths = sizes_.shapes[id];
    std::vector<strided> inputs;
    std::vector<const std::byte*> addresses;
    std::vector<bound_value> arrays;
    for (const auto operand : own.operands) {
      const auto of = code_[operand].of;
      if (inputs.size() < statements.inputs.size())
        addresses.push_back(inputs.emplace_back(tight(operand, lengths)).data);
      else
        arrays.push_back(
            {of, {values_[operand].data, count_of(sizes_.shapes[operand]) * storage_of(of).size}});
    }
    auto bytes =
        std::make_shared<std::vector<std::byte>>(count_of(lengths) * storage_of(own.of).size);
    try {
      interpreter{statements, std::move(arrays)}.run(addresses, bytes->data(), count_of(lengths));
    } catch (const index_fault& fault) {
      throw_out_of_range(code_, sizes_, fault.check - 1, fault.index, -1);
    }
    return {own.of, bytes->data(), layout::tight(lengths), bytes};
  }

  strided checked(node_id id) const {
    const auto& own = code_[id];
    auto indices = walk(own.operands[0], sizes_.shapes[id]);
    const auto length = sizes_.numbers[own.operands[1]].whole;
    return generated(id, [&, place = std::int64_t{0}]() mutable {
      const auto index = indices.next().whole;
      if (index < -length || index >= length)
        throw_out_of_range(code_, sizes_, own.subject, index, place);
      ++place;
      return cell{index < 0 ? index + length : index};
    });
  }

  strided taken(node_id id) const {
    const auto& own = code_[id];
    const auto axis = static_cast<std::ptrdiff_t>(own.axes[0]);
    auto from = values_[own.operands[0]];
    auto indices = values_[own.operands[1]];
    auto& strides = from.where.strides;
    const auto step = strides[own.axes[0]];
    strides.insert(strides.erase(strides.begin() + axis), indices.where.strides.size(), 0);
    indices.where.strides.insert(indices.where.strides.begin(), own.axes[0], 0);
    indices.where.strides.resize(own.rank());
    walker starts{from, sizes_.shapes[id]};
    walker chosen{indices, sizes_.shapes[id]};
    return generated(id,
                     [&] { return from.at(starts.next_offset() + chosen.next().whole * step); });
  }

  /// Walks an array with `axes` as its last ones.
  walker walk_along(node_id id, std::span<const std::size_t> axes) const {
    shape order(code_[id].rank());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(), [&](std::size_t axis) {
      return std::find(axes.begin(), axes.end(), axis) == axes.end();
    });
    auto value = values_[id];
    auto lengths = order;
    for (std::size_t i = 0; i < order.size(); ++i) {
      lengths[i] = sizes_.shapes[id][order[i]];
      value.where.strides[i] = values_[id].where.strides[order[i]];
    }
    return {value, lengths};
  }

  static cell extreme(walker& from, std::size_t length, type of, reducer folds) {
    const bool greatest = folds == reducer::max || folds == reducer::argmax;
    cell best = convert({.real = greatest ? -HUGE_VAL : HUGE_VAL}, type::float64, of);
    std::size_t place = 0;
    for (std::size_t i = 0; i < length; ++i) {
      const auto next = from.next();
      if (!std::isnan(best.real) && (std::isnan(next.real) || sorts_before(next, best, greatest))) {
        best = next;
        place = i;
      }
    }
    return folds <= reducer::max ? best : cell{static_cast<std::int64_t>(place)};
  }

  strided reduced(node_id id) const {
    const auto& own = code_[id];
    const auto operand = own.operands[0];
    auto from = walk_along(operand, own.axes);
    auto again = from;
    std::size_t length = 1;
    for (const auto axis : own.axes)
      length *= sizes_.shapes[operand][axis];
    return generated(id, [&] {
      if (own.folds >= reducer::min && own.folds <= reducer::argmax)
        return extreme(from, length, code_[operand].of, own.folds);
      auto total = own.folds == reducer::prod ? accumulator{1, 1} : accumulator{};
      for (std::size_t i = 0; i < length; ++i) {
        const auto next = from.next();
        if (own.folds == reducer::prod)
          total = {total.whole * static_cast<std::uint64_t>(next.whole), total.real * next.real};
        else
          total.add(next);
      }
      if (own.folds == reducer::squares) {
        const auto mean = std::exchange(total.real, 0) / static_cast<long double>(length);
        for (std::size_t i = 0; i < length; ++i) {
          const auto off = again.next().real - mean;
          total.real += off * off;
        }
      }
      return total.value();
    });
  }

  strided joined(node_id id) const {
    const auto& own = code_[id];
    std::vector<std::pair<walker, std::size_t>> parts;
    for (const auto operand : own.operands) {
      const auto& lengths = sizes_.shapes[operand];
      const auto axis = static_cast<std::ptrdiff_t>(own.axes[0]);
      parts.emplace_back(walk(operand, lengths), count_of({lengths.begin() + axis, lengths.end()}));
    }
    return generated(id, [&, part = std::size_t{0}, done = std::size_t{0}]() mutable {
      for (; done == parts[part].second; done = 0)
        part = (part + 1) % parts.size();
      ++done;
      return parts[part].first.next();
    });
  }

  strided multiplied(node_id id) const {
    const auto& own = code_[id];
    const auto depth = sizes_.shapes[own.operands[0]].back();
    std::array factors{values_[own.operands[0]], values_[own.operands[1]]};
    const auto [a, b] = factor_layouts(code_, sizes_, id, factors[0].where, factors[1].where);
    auto lengths = sizes_.shapes[id];
    if (code_[own.operands[0]].rank() == 1)
      lengths.insert(lengths.end() - (code_[own.operands[1]].rank() > 1 ? 1 : 0), 1);
    if (code_[own.operands[1]].rank() == 1)
      lengths.push_back(1);
    // Each walks the starts of its rows or columns, for all elements of the result.
    factors[0].where = a;
    factors[1].where = b;
    const auto a_step = std::exchange(factors[0].where.strides.back(), 0);
    const auto b_step = std::exchange(factors[1].where.strides[b.strides.size() - 2], 0);
    walker rows{factors[0], lengths};
    walker columns{factors[1], lengths};
    const auto rounded_to =
        own.of == type::float32
            ? narrow_type_of(code_.options.precision.value_or(matmul_precision::full))
            : std::nullopt;
    const auto read = [&](std::size_t factor, std::int64_t offset) {
      auto value = factors.at(factor).at(offset);
      if (rounded_to)
        value.real = round_through(*rounded_to, value.real);
      return value;
    };
    return generated(id, [&] {
      accumulator total;
      auto from_a = rows.next_offset();
      auto from_b = columns.next_offset();
      for (std::size_t k = 0; k < depth; ++k, from_a += a_step, from_b += b_step)
        total.add_product(read(0, from_a), read(1, from_b));
      return total.value();
    });
  }

  /// Runs `cumsum`, `sort` or `argsort`.
  strided along_axis(node_id id) const {
    const auto& own = code_[id];
    const auto axis = own.kind == node_kind::cumsum ? own.axes[0] : own.rank() - 1;
    auto from = walk_along(own.operands[0], {&axis, 1});
    auto lengths = sizes_.shapes[id];
    const auto place = static_cast<std::ptrdiff_t>(axis);
    std::rotate(lengths.begin() + place, lengths.begin() + place + 1, lengths.end());
    std::vector<std::pair<cell, std::int64_t>> line(count_of(lengths) > 0 ? lengths.back() : 0);
    auto done = line.size();
    const auto next = [&] {
      if (done == line.size()) {
        accumulator total;
        for (done = 0; done < line.size(); ++done) {
          line[done] = {from.next(), done};
          total.add(line[done].first);
          line[done].first = own.kind == node_kind::cumsum ? total.value() : line[done].first;
        }
        if (own.kind != node_kind::cumsum)
          std::stable_sort(line.begin(), line.end(), [&](const auto& x, const auto& y) {
            return sorts_before(x.first, y.first, own.subject == 1);
          });
        done = 0;
      }
      const auto& [value, index] = line[done++];
      return own.kind == node_kind::argsort ? cell{index} : value;
    };
    auto result = filled(own.of, lengths, [&](std::span<cell> part) {
      std::generate(part.begin(), part.end(), next);
    });
    auto& strides = result.where.strides;
    std::rotate(strides.begin() + place, strides.end() - 1, strides.end());
    return result;
  }

  const graph& code_;
  std::span<const host_view> bound_;
  measurement sizes_;
  std::vector<strided> values_;
  std::vector<strided> cells_;
  /// The live nodes of each block.
  std::vector<std::vector<node_id>> nodes_;
  std::vector<node_id> last_use_;
};

} // namespace

std::vector<bound_size> sizes_of(const graph& code, std::span<const host_view> bound) {
  std::vector<bound_size> sizes;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const auto stored = code.bindings[i].stored;
    sizes.push_back({bound[i].lengths, code.bindings[i].rank
                                           ? cell{static_cast<std::int64_t>(bound[i].entries)}
                                           : load_as(stored, stored, bound[i].bytes.data())});
  }
  return sizes;
}

std::vector<host_value> interpret(const graph& code, std::span<const host_view> bound) try {
  return array_interpreter{code, bound}.run();
} catch (const std::bad_alloc&) {
  throw failure{errc::out_of_memory, "the script's values need more memory than the host has"};
}

} // namespace compute::detail::lang
