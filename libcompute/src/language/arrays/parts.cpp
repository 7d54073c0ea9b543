#include "language/arrays/parts.hpp"

#include "language/arrays/rows.hpp"
#include "language/routine/arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

namespace compute::detail::lang {

namespace {

std::vector<cell> cells_of(const host_value& array) {
  std::vector<cell> cells(count_of(array.lengths));
  load(array.stored, array.bytes.data(), cells.data(), cells.size());
  return cells;
}

/// Combines what the parts give for one total.
class running_total {
public:
  explicit running_total(const node& own) : folds_{own.folds} {}

  /// For an index, `values` are the extremes, and `places` count from `first`.
  void add(const host_value& values, const host_value* places, std::int64_t first) {
    const auto next = cells_of(values);
    const auto found = places != nullptr ? cells_of(*places) : std::vector<cell>{};
    const bool is_first = all_.empty();
    all_.resize(next.size());
    const bool greatest = folds_ == reducer::max || folds_ == reducer::argmax;
    for (std::size_t i = 0; i < next.size(); ++i) {
      auto& [whole, real, place] = all_[i];
      const auto [more, more_real] = next[i];
      const bool beats =
          greatest ? more > whole || more_real > real : more < whole || more_real < real;
      if (is_first ||
          (folds_ > reducer::prod && !std::isnan(real) && (beats || std::isnan(more_real)))) {
        all_[i] = {more, more_real, found.empty() ? 0 : first + found[i].whole};
      } else if (folds_ == reducer::sum) {
        __builtin_add_overflow(whole, more, &whole);
        real += more_real;
      } else if (folds_ == reducer::prod) {
        __builtin_mul_overflow(whole, more, &whole);
        real *= more_real;
      }
    }
  }

  host_value finish(type of, const shape& lengths) const {
    std::vector<cell> cells;
    cells.reserve(all_.size());
    for (const auto& [whole, real, place] : all_)
      cells.push_back({folds_ >= reducer::argmin ? place : whole, static_cast<double>(real)});
    host_value result{of, lengths, std::vector<std::byte>(cells.size() * storage_of(of).size)};
    store(of, cells.data(), result.bytes.data(), cells.size());
    return result;
  }

private:
  struct element {
    std::int64_t whole;
    long double real;
    std::int64_t place;
  };

  reducer folds_;
  std::vector<element> all_;
};

class part_passes {
public:
  part_passes(graph code, std::vector<host_view> bound, std::vector<bool> divided,
              std::size_t part_rows, const pass_maker& make_pass)
      : code_{std::move(code)}, bound_{std::move(bound)}, divided_{std::move(divided)},
        sizes_{measure(code_, sizes_of(code_, bound_))}, part_rows_{part_rows}, make_pass_{
                                                                                    make_pass} {
    for (std::size_t i = 0; i < bound_.size(); ++i)
      rows_ = divided_[i] ? bound_[i].lengths[0] : rows_;
  }

  std::optional<std::vector<host_value>> run() {
    auto found = find_row_uses(code_, sizes_, divided_);
    if (!found || std::any_of(code_.outputs.begin(), code_.outputs.end(),
                              [&](node_id id) { return (*found)[id].axis.value_or(0) != 0; }))
      return std::nullopt;
    uses_ = std::move(*found);
    std::map<std::size_t, std::vector<node_id>> totals;
    for (node_id id = 0; id < uses_.size(); ++id) {
      auto& own = code_.nodes[id];
      if (own.kind == node_kind::reshape && uses_[id].axis)
        own.guides[0] = own.operands[0];
      if (uses_[id].is_total && own.kind == node_kind::length) {
        host_value count{type::int64, {}, std::vector<std::byte>(sizeof(std::int64_t))};
        store(type::int64, &sizes_.numbers[id], count.bytes.data(), 1);
        bind(id, std::move(count));
      } else if (uses_[id].is_total && own.is_live) {
        totals[uses_[id].depth].push_back(id);
      }
    }
    for (const auto& [depth, ids] : totals)
      find_totals(ids);
    return find_outputs();
  }

private:
  /// Makes a node a binding with this value.
  void bind(node_id id, host_value value) {
    auto& own = code_.nodes[id];
    own.kind = own.is_known ? node_kind::number : node_kind::array;
    own.operands = own.guides = {};
    own.subject = bound_.size();
    code_.bindings.push_back(
        {name_of(code_, id), own.of, own.is_known ? std::nullopt : std::optional{own.rank()}});
    const auto& kept = known_.emplace_back(std::move(value));
    bound_.push_back({kept.lengths, kept.bytes});
    divided_.push_back(false);
  }

  /// Calls `take` with the outputs of each part of the first `rows`, and the part's first row.
  template <class Take>
  void for_each_part(graph pass, std::size_t rows, Take take) const {
    mark_live(pass);
    const auto shared = std::make_shared<const graph>(std::move(pass));
    part_runner runner;
    for (std::size_t first = 0; first < rows; first += part_rows_) {
      auto part = bound_;
      for (std::size_t i = 0; i < part.size(); ++i) {
        if (auto& [lengths, bytes, entries] = part[i]; divided_[i]) {
          lengths[0] = std::min(part_rows_, rows - first);
          bytes = bytes.subspan(bytes.size() / rows_ * first, bytes.size() / rows_ * lengths[0]);
        }
      }
      if (!runner)
        runner = make_pass_(shared, part, divided_);
      try {
        take(runner(part), first);
      } catch (const failure& error) {
        // The place of a bad index or key counts from the start of its part.
        throw first > 0 && error.code() == errc::invalid_argument
            ? error.within(fmt::format("in the part that starts at row {}", first))
            : error;
      }
    }
  }

  void find_totals(std::span<const node_id> ids) {
    auto pass = code_;
    pass.outputs.clear();
    const auto append = [&](node next) {
      pass.nodes.push_back(std::move(next));
      return static_cast<node_id>(pass.nodes.size() - 1);
    };
    const auto give_out = [&](node_id id) {
      pass.outputs.push_back(append({.kind = node_kind::store,
                                     .of = pass[id].of,
                                     .operands = {id},
                                     .extents = pass[id].extents}));
    };
    std::vector<running_total> totals;
    for (const auto id : ids) {
      auto own = code_[id];
      totals.emplace_back(own);
      give_out(id);
      if (own.folds >= reducer::argmin) {
        own.folds = own.folds == reducer::argmin ? reducer::min : reducer::max;
        own.of = code_[own.operands[0]].of;
        give_out(append(std::move(own)));
      }
    }
    for_each_part(std::move(pass), rows_,
                  [&](const std::vector<host_value>& outputs, std::size_t first) {
                    auto next = outputs.begin();
                    for (std::size_t i = 0; i < ids.size(); ++i) {
                      const auto& own = code_[ids[i]];
                      const auto* const places = own.folds >= reducer::argmin ? &*next++ : nullptr;
                      auto start = first;
                      for (std::size_t k = 1; places != nullptr && k < own.axes.size(); ++k)
                        start *= sizes_.shapes[own.operands[0]][own.axes[k]];
                      totals[i].add(*next++, places, static_cast<std::int64_t>(start));
                    }
                  });
    for (std::size_t i = 0; i < ids.size(); ++i)
      bind(ids[i], totals[i].finish(code_[ids[i]].of, sizes_.shapes[ids[i]]));
  }

  std::vector<host_value> find_outputs() {
    std::vector<host_value> results;
    bool has_rows = false;
    for (const auto id : code_.outputs) {
      results.push_back({code_[id].of, sizes_.shapes[id]});
      results.back().bytes.reserve(count_of(sizes_.shapes[id]) * storage_of(code_[id].of).size);
      has_rows = has_rows || uses_[id].axis;
    }
    for_each_part(code_, has_rows ? rows_ : 1,
                  [&](const std::vector<host_value>& outputs, std::size_t first) {
                    for (std::size_t i = 0; i < results.size(); ++i)
                      if (first == 0 || uses_[code_.outputs[i]].axis)
                        results[i].bytes.insert(results[i].bytes.end(), outputs[i].bytes.begin(),
                                                outputs[i].bytes.end());
                  });
    return results;
  }

  graph code_;
  std::vector<host_view> bound_;
  std::vector<bool> divided_;
  /// For all rows.
  measurement sizes_;
  std::size_t part_rows_;
  const pass_maker& make_pass_;
  std::size_t rows_ = 0;
  std::vector<row_use> uses_;
  std::deque<host_value> known_;
};

} // namespace

std::optional<std::vector<host_value>> run_in_parts(graph code, std::vector<host_view> bound,
                                                    std::vector<bool> divided,
                                                    std::size_t part_rows,
                                                    const pass_maker& make_pass) {
  return part_passes{std::move(code), std::move(bound), std::move(divided), part_rows, make_pass}
      .run();
}

} // namespace compute::detail::lang
