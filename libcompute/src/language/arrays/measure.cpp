#include "language/arrays/measure.hpp"

#include "language/lexer.hpp"
#include "language/routine/arithmetic.hpp"
#include "values/csr_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace compute::detail::lang {

namespace {

using std::int64_t;

/// The shapes in a loop that have not settled after so many passes never do.
constexpr std::size_t most_settling_passes = 64;

int64_t signed_length(std::size_t length) {
  return static_cast<int64_t>(length);
}

/// Broadcasts `more` into `all`. If they do not fit, returns false and leaves `all` as it is.
bool broadcast_into(shape& all, std::span<const std::size_t> more) {
  auto both = all;
  if (more.size() > both.size())
    both.insert(both.begin(), more.size() - both.size(), 1);
  const auto own = std::span{both}.last(more.size());
  for (std::size_t i = 0; i < more.size(); ++i) {
    if (own[i] != more[i] && own[i] != 1 && more[i] != 1)
      return false;
    own[i] = own[i] == 1 ? more[i] : own[i];
  }
  all = std::move(both);
  return true;
}

/// One pass over the nodes. It goes on after an error, as the cells may not have their shapes yet.
class measuring {
public:
  measuring(const graph& code, std::span<const bound_size> bound, const std::vector<shape>& cells)
      : code_{code}, bound_{bound}, cells_{cells} {
    const auto count = code.nodes.size();
    result = {std::vector<shape>(count), std::vector<cell>(count),
              std::vector<std::vector<index_run>>(count)};
    for (id_ = 0; id_ < count; ++id_) {
      const auto& own = code[id_];
      auto& lengths = result.shapes[id_] = shape_of(own);
      if (code.is_sparse(id_)) {
        result.numbers[id_] = bound[own.subject].number;
      } else if (!is_within_limit(lengths)) {
        fail("the shape {} is past the limit of {} elements", to_string(lengths), max_elements);
        lengths.assign(own.rank(), 1);
      }
      if (own.is_known)
        result.numbers[id_] = number_of(own);
    }
  }

  /// Returns the broadcast of all that a cell is given.
  shape shape_of(const carrier_cell& own) {
    shape all(own.rank, 1);
    for (const auto source : own.sources)
      if (!broadcast_into(all, of(source)))
        note_second_shape(own, all, source);
    return all;
  }

  measurement result;
  std::optional<std::string> error;

private:
  static bool is_within_limit(const shape& lengths) {
    std::size_t count = 1;
    return std::none_of(lengths.begin(), lengths.end(), [&](std::size_t length) {
      return __builtin_mul_overflow(count, std::max<std::size_t>(length, 1), &count) ||
             count > max_elements;
    });
  }

  void note(std::size_t position, const std::string& reason) {
    if (!error)
      error = code_.located(position, reason);
  }

  void note_second_shape(const carrier_cell& own, const shape& all, node_id source) {
    note(own.position, fmt::format("{} has one shape {}, but is given {} and {}", mention(own.name),
                                   own.is_in_loop ? "throughout a loop" : "after an 'if'",
                                   to_string(all), to_string(of(source))));
  }

  /// After its statement, a cell's shape needs no further pass.
  shape carried(const node& reader) {
    const auto& own = code_.cells[reader.subject];
    const auto is_measured = [this](node_id source) { return source < id_; };
    if (!std::ranges::all_of(own.sources, is_measured))
      return cells_[reader.subject];
    auto all = shape_of(own);
    for (const auto source : own.sources)
      if (reader.is_live && !own.is_in_loop && !code_[source].is_known && of(source) != all)
        note_second_shape(own, all, source);
    return all;
  }

  template <class... Args>
  void fail(fmt::format_string<Args...> text, Args&&... args) {
    note(code_[id_].position, fmt::format(text, std::forward<Args>(args)...));
  }

  const shape& of(node_id id) const { return result.shapes[id]; }

  cell number_of(const node& own) {
    if (own.kind == node_kind::length) {
      const auto times = [&](std::size_t x, std::size_t axis) {
        return x * of(own.guides[0])[axis];
      };
      return {.whole = signed_length(
                  std::accumulate(own.axes.begin(), own.axes.end(), std::size_t{1}, times))};
    }
    if (own.kind == node_kind::number) {
      const auto stored = code_.bindings[own.subject].stored;
      const auto given = bound_[own.subject].number;
      if (own.is_size && is_real(stored) &&
          (given.real != std::trunc(given.real) || std::fabs(given.real) >= 0x1p63))
        error = error.value_or(
            fmt::format("{} is used as a size, an axis, an index or a seed, but is {}",
                        mention(own.name), given.real));
      return convert(given, stored, own.of);
    }
    if (own.step.code == op::constant)
      return own.step.value;
    std::array<const cell*, 3> operands{};
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands.at(i) = &result.numbers[own.operands[std::min(i, own.operands.size() - 1)]];
    cell value;
    execute(own.step, operands, &value, 1);
    return value;
  }

  int64_t whole_of(node_id id) {
    const auto value = result.numbers[id];
    if (is_real(code_[id].of) && value.real != std::trunc(value.real))
      fail("a size or an index must be whole, but this is {}", value.real);
    return convert(value, code_[id].of, type::int64).whole;
  }

  shape broadcast(std::span<const node_id> first, std::span<const node_id> more = {}) {
    shape all;
    for (const auto ids : {first, more})
      for (const auto id : ids)
        // A cell reports a value that does not fit it in its own words.
        if (!broadcast_into(all, of(id)) && !code_[id].is_form)
          fail("the shapes {} and {} do not broadcast", to_string(all), to_string(of(id)));
    all.insert(all.begin(), code_[id_].rank() - all.size(), 1);
    return all;
  }

  shape shape_of(const node& own) {
    const std::span operands{own.operands};
    switch (own.kind) {
    case node_kind::number:
    case node_kind::length:
      return {};
    case node_kind::array:
      return bound_[own.subject].lengths;
    case node_kind::carried:
      return carried(own);
    case node_kind::positions:
    case node_kind::reshape:
      return from_lengths(own);
    case node_kind::lookup:
      return of(operands[0]);
    case node_kind::routine:
      return broadcast(operands.first(code_.routines[own.subject].inputs.size()));
    case node_kind::view:
      return viewed(own);
    case node_kind::take:
      return taken(own);
    case node_kind::reduce:
      return reduced(own);
    case node_kind::concat:
      return joined(own);
    case node_kind::product:
    case node_kind::sparse_product:
      return multiplied(own);
    case node_kind::top_k:
      return selected(own);
    case node_kind::by_key:
      return keyed(own);
    case node_kind::bincount:
      return {count_in(own, "keys", 0)};
    case node_kind::histogram:
      return binned(own);
    default:
      return broadcast(operands, own.guides);
    }
  }

  shape from_lengths(const node& own) {
    std::vector<int64_t> given;
    shape lengths;
    std::optional<std::size_t> open;
    for (const auto id : own.guides) {
      const auto length =
          given.emplace_back(code_[id].is_known ? whole_of(id) : signed_length(of(id)[0]));
      if (length == -1 && own.kind == node_kind::reshape && !open)
        open = lengths.size();
      else if (length < 0)
        fail("an axis cannot have the length {}", length);
      lengths.push_back(length < 0 ? 1 : static_cast<std::size_t>(length));
    }
    if (own.kind != node_kind::reshape || !is_within_limit(lengths))
      return lengths;
    const auto& from = of(own.operands[0]);
    const auto others = count_of(lengths);
    if (open && others > 0)
      lengths[*open] = count_of(from) / others;
    if (count_of(lengths) != count_of(from) || (open && others == 0))
      fail("the shape {} cannot be reshaped to ({}{})", to_string(from), fmt::join(given, ", "),
           given.size() == 1 ? "," : "");
    return lengths;
  }

  /// Returns the length of a slice, as in Python.
  std::size_t sliced(int64_t length, const std::array<std::optional<int64_t>, 3>& bounds,
                     index_run& run) {
    const auto longest = signed_length(max_elements);
    auto step = std::clamp(bounds[2].value_or(1), -longest, longest);
    if (step == 0) {
      fail("the step of a slice cannot be zero");
      step = 1;
    }
    const auto low = step < 0 ? -1 : int64_t{0};
    const auto high = low + length;
    const auto end = [&](std::optional<int64_t> given, int64_t usual) {
      return given ? std::clamp(*given < 0 ? *given + length : *given, low, high) : usual;
    };
    const auto start = end(bounds[0], step < 0 ? high : low);
    const auto span = (end(bounds[1], step < 0 ? low : high) - start) * (step < 0 ? -1 : 1);
    const auto count = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
    run = {count > 0 ? start : 0, count > 1 ? step : 1};
    return static_cast<std::size_t>(count);
  }

  shape viewed(const node& own) {
    const auto& from = of(own.operands[0]);
    shape lengths;
    auto guide = own.guides.begin();
    for (const auto& [is, axis, given] : own.selectors) {
      auto& run = result.runs[id_].emplace_back(index_run{0, is == selector::kind::whole ? 1 : 0});
      if (is == selector::kind::index) {
        const auto index = whole_of(*guide++);
        const auto length = signed_length(from[axis]);
        if (index < -length || index >= length)
          fail("the index {} is out of range for axis {} of the shape {}", index, axis,
               to_string(from));
        run.start = index < 0 ? index + length : index;
      } else if (is == selector::kind::slice) {
        std::array<std::optional<int64_t>, 3> bounds;
        for (std::size_t i = 0; i < bounds.size(); ++i)
          bounds.at(i) = given.at(i) ? std::optional{whole_of(*guide++)} : std::nullopt;
        lengths.push_back(sliced(signed_length(from[axis]), bounds, run));
      } else {
        lengths.push_back(is == selector::kind::whole ? from[axis] : 1);
      }
    }
    return lengths;
  }

  shape taken(const node& own) {
    auto lengths = of(own.operands[0]);
    const auto& indices = of(own.operands[1]);
    if (lengths[own.axes[0]] == 0 && count_of(indices) > 0)
      fail("every index is out of range for axis {} of the shape {}", own.axes[0],
           to_string(lengths));
    lengths.insert(lengths.erase(lengths.begin() + static_cast<std::ptrdiff_t>(own.axes[0])),
                   indices.begin(), indices.end());
    return lengths;
  }

  shape reduced(const node& own) {
    const auto& from = of(own.operands[0]);
    shape lengths;
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (!std::binary_search(own.axes.begin(), own.axes.end(), i))
        lengths.push_back(from[i]);
      else if (from[i] == 0 && own.subject == 0)
        fail("axis {} of the shape {} is empty, and so has no minimum or maximum", i,
             to_string(from));
    }
    return lengths;
  }

  shape selected(const node& own) {
    auto lengths = of(own.operands[0]);
    auto& length = lengths[own.axes[0]];
    if (const auto count = whole_of(own.guides[0]); count < 0 || count > signed_length(length))
      fail("k is {}, and axis {} of the shape {} has {} elements", count, own.axes[0],
           to_string(lengths), length);
    else
      length = static_cast<std::size_t>(count);
    return lengths;
  }

  /// Returns the number of keys or bins.
  std::size_t count_in(const node& own, std::string_view what, int64_t least) {
    const auto count = whole_of(own.guides[0]);
    if (count >= least && count <= signed_length(csr_layout::most))
      return static_cast<std::size_t>(count);
    fail("the number of {} is {}, and must be from {} to {}", what, count, least, csr_layout::most);
    return 1;
  }

  shape keyed(const node& own) {
    auto lengths = of(own.operands[0]);
    if (const auto& keys = of(own.operands[1]); keys[0] != lengths[0])
      fail("the shape {} needs a key for each row, and the keys have the shape {}",
           to_string(lengths), to_string(keys));
    if (lengths[0] > csr_layout::most)
      fail("{} rows are past the limit of {} with keys", lengths[0], csr_layout::most);
    lengths[0] = count_in(own, "keys", 0);
    return lengths;
  }

  shape binned(const node& own) {
    if (own.guides.size() > 1) {
      const auto low = result.numbers[own.guides[1]].real;
      const auto high = result.numbers[own.guides[2]].real;
      if (!std::isfinite(high - low) || low > high)
        fail("a histogram's range must be finite and must not fall, but is from {} to {}", low,
             high);
    }
    return {count_in(own, "bins", 1)};
  }

  shape joined(const node& own) {
    const auto axis = own.axes[0];
    const auto& first = of(own.operands[0]);
    auto lengths = first;
    for (const auto id : std::span{own.operands}.subspan(1)) {
      auto other = of(id);
      lengths[axis] += std::exchange(other[axis], first[axis]);
      if (other != first)
        fail("the shapes {} and {} cannot be joined along axis {}", to_string(first),
             to_string(of(id)), axis);
    }
    return lengths;
  }

  shape multiplied(const node& own) {
    const auto& a = of(own.operands[0]);
    const auto& b = of(own.operands[1]);
    const auto batch = [](const shape& x) {
      return std::span{x}.first(std::max<std::size_t>(x.size(), 2) - 2);
    };
    const auto depth = b[b.size() > 1 ? b.size() - 2 : 0];
    if (a.back() != depth)
      fail("the shapes {} and {} do not fit '@': {} columns against {} rows", to_string(a),
           to_string(b), a.back(), depth);
    shape lengths(std::max(batch(a).size(), batch(b).size()), 1);
    if (!broadcast_into(lengths, batch(a)) || !broadcast_into(lengths, batch(b)))
      fail("the shapes {} and {} do not fit '@': their batches do not broadcast", to_string(a),
           to_string(b));
    if (a.size() > 1)
      lengths.push_back(a[a.size() - 2]);
    if (b.size() > 1)
      lengths.push_back(b.back());
    return lengths;
  }

  const graph& code_;
  std::span<const bound_size> bound_;
  const std::vector<shape>& cells_;
  node_id id_ = 0;
};

} // namespace

std::string to_string(const shape& lengths) {
  return fmt::format("({}{})", fmt::join(lengths, ", "), lengths.size() == 1 ? "," : "");
}

std::size_t count_of(const shape& lengths) noexcept {
  return std::accumulate(lengths.begin(), lengths.end(), std::size_t{1}, std::multiplies{});
}

measurement measure(const graph& code, std::span<const bound_size> bound) {
  std::vector<shape> cells;
  cells.reserve(code.cells.size());
  for (const auto& next : code.cells)
    cells.emplace_back(next.rank, 1);
  for (std::size_t passes = 1;; ++passes) {
    measuring pass{code, bound, cells};
    std::optional<std::size_t> changed;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      auto now = pass.shape_of(code.cells[i]);
      changed = now != cells[i] ? i : changed;
      cells[i] = std::move(now);
    }
    const bool gives_up =
        passes == most_settling_passes + std::min(cells.size(), most_settling_passes);
    if (changed && !gives_up)
      continue;
    if (changed)
      pass.error =
          code.located(code.cells[*changed].position,
                       mention(code.cells[*changed].name) +
                           " has one shape throughout a loop, but its shape keeps changing");
    if (pass.error)
      throw failure{errc::invalid_argument, *pass.error};
    return std::move(pass.result);
  }
}

void throw_out_of_range(const graph& code, const measurement& sizes, std::size_t site,
                        std::int64_t index, std::int64_t place) {
  const auto& [position, length, indices, has_keys] = code.sites.at(site);
  auto where = indices && place >= 0 ? sizes.shapes[*indices] : shape{};
  for (auto i = where.size(); i-- > 0;) {
    const auto own = std::max<int64_t>(signed_length(where[i]), 1);
    where[i] = static_cast<std::size_t>(place % own);
    place /= own;
  }
  const auto value = fmt::format(
      "{}{}", index, where.empty() ? "" : fmt::format(" at [{}]", fmt::join(where, ", ")));
  const auto bound = sizes.numbers[length].whole;
  throw failure{
      errc::invalid_argument,
      code.located(position,
                   has_keys ? fmt::format("the key {} is out of range for {} keys", value, bound)
                            : fmt::format("the index {} is out of range for an axis of length {}",
                                          value, bound))};
}

} // namespace compute::detail::lang
