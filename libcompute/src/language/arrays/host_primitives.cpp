#include "language/arrays/host_primitives.hpp"

#include "language/routine/arithmetic.hpp"
#include "values/csr_layout.hpp"

#include <algorithm>
#include <cstring>
#include <numbers>
#include <numeric>

namespace compute::detail::lang {

namespace {

std::uint32_t low_word(std::uint64_t x) {
  return static_cast<std::uint32_t>(x);
}

class primitive_run {
public:
  primitive_run(const graph& code, const measurement& sizes, node_id id,
                std::span<const std::byte* const> operands)
      : code_{code}, sizes_{sizes}, own_{code[id]}, lengths_{sizes.shapes[id]}, operands_{operands},
        result_(count_of(lengths_)) {}

  std::vector<cell> run() {
    switch (own_.kind) {
    case node_kind::top_k:
      select();
      break;
    case node_kind::by_key:
      fold_by_key();
      break;
    case node_kind::bincount:
      for (std::size_t i = 0; i < count_of(shape_of(0)); ++i)
        ++result_[key_at(0, i)].whole;
      break;
    case node_kind::histogram:
      count_in_bins();
      break;
    default:
      multiply();
    }
    return std::move(result_);
  }

private:
  const shape& shape_of(std::size_t operand) const { return sizes_.shapes[own_.operands[operand]]; }

  cell at(std::size_t operand, std::size_t index, std::optional<type> wanted = {}) const {
    const auto of = code_[own_.operands[operand]].of;
    return load_as(wanted.value_or(of), of, operands_[operand] + index * storage_of(of).size);
  }

  std::size_t key_at(std::size_t operand, std::size_t index) const {
    const auto key = at(operand, index).whole;
    if (static_cast<std::size_t>(key) >= lengths_[0])
      throw_out_of_range(code_, sizes_, own_.subject, key, static_cast<std::int64_t>(index));
    return static_cast<std::size_t>(key);
  }

  /// Returns the elements from one index of an axis of the result to the next.
  std::size_t step_of(std::size_t axis) const {
    return count_of({lengths_.begin() + static_cast<std::ptrdiff_t>(axis) + 1, lengths_.end()});
  }

  void select() {
    const auto total = result_.size();
    if (total == 0)
      return;
    const auto count = lengths_[own_.axes[0]];
    const auto inner = step_of(own_.axes[0]);
    std::vector<std::pair<cell, std::int64_t>> line(shape_of(0)[own_.axes[0]]);
    result_.resize(2 * total);
    for (std::size_t i = 0; i < total / count; ++i) {
      for (std::size_t j = 0; j < line.size(); ++j)
        line[j] = {at(0, (i / inner * line.size() + j) * inner + i % inner), j};
      std::stable_sort(line.begin(), line.end(), [&](const auto& x, const auto& y) {
        return sorts_before(x.first, y.first, own_.subject == 1);
      });
      for (std::size_t j = 0; j < count; ++j) {
        const auto place = (i / inner * count + j) * inner + i % inner;
        result_[place].whole = line[j].second;
        result_[total + place] = line[j].first;
      }
    }
  }

  void fold_by_key() {
    const auto width = step_of(0);
    const bool greatest = own_.folds == reducer::max;
    std::vector<accumulator> sums(own_.folds == reducer::sum ? result_.size() : 0);
    std::ranges::fill(result_,
                      convert({.real = greatest ? -HUGE_VAL : HUGE_VAL}, type::float64, own_.of));
    for (std::size_t row = 0; row < shape_of(0)[0]; ++row) {
      const auto first = key_at(1, row) * width;
      for (std::size_t j = 0; j < width; ++j) {
        const auto next = at(0, row * width + j);
        auto& best = result_[first + j];
        if (own_.folds == reducer::sum)
          sums[first + j].add(next);
        else if (!std::isnan(best.real) &&
                 (std::isnan(next.real) || sorts_before(next, best, greatest)))
          best = next;
      }
    }
    std::ranges::transform(sums, result_.begin(), &accumulator::value);
  }

  void count_in_bins() {
    const auto end = [&](std::size_t i) {
      return (operands_.size() > 1 ? at(i + 1, 0) : sizes_.numbers[graph::ends_of(own_)[i]]).real;
    };
    // These are the steps of numpy.linspace. An empty range grows to a width of 1.
    const auto margin = end(0) == end(1) ? 0.5 : 0;
    const auto low = end(0) - margin;
    const auto high = end(1) + margin;
    const auto step = (high - low) / static_cast<double>(result_.size());
    if (!std::isfinite(step) || step < 0)
      return;
    std::vector<double> edges(result_.size() + 1, high);
    for (std::size_t i = 0; i < result_.size(); ++i) {
      // Stored apart, the product is rounded before the sum.
      const volatile double distance = static_cast<double>(i) * step;
      edges[i] = distance + low;
    }
    if (code_[own_.operands[0]].of == type::float32)
      for (auto& edge : edges)
        edge = static_cast<float>(edge);
    for (std::size_t i = 0; i < count_of(shape_of(0)); ++i)
      if (const auto x = at(0, i, type::float64).real;
          x >= edges.front() && x <= edges.back() && !std::isinf(x))
        ++result_[static_cast<std::size_t>(std::upper_bound(edges.begin(), edges.end() - 1, x) -
                                           edges.begin() - 1)]
              .whole;
  }

  void multiply() {
    const auto matrix = own_.operands[0];
    const csr_layout layout{shape_of(0)[0], shape_of(0)[1],
                            static_cast<std::size_t>(sizes_.numbers[matrix].whole)};
    // As on a device, no content of the matrix leads outside of the arrays.
    const auto word = [&](std::size_t index, std::size_t most) {
      std::uint32_t value = 0;
      std::memcpy(&value, operands_[0] + index * sizeof value, sizeof value);
      return std::min<std::size_t>(value, most);
    };
    const auto first_value =
        layout.values_start() * sizeof(std::uint32_t) / storage_of(code_[matrix].of).size;
    const auto width = step_of(0);
    for (std::size_t i = 0; i < result_.size(); ++i) {
      accumulator total;
      const auto end = word(i / width + 1, layout.entries);
      for (auto entry = word(i / width, layout.entries); entry < end; ++entry) {
        const auto column = word(layout.columns_start() + entry, layout.columns - 1);
        total.add_product(at(0, first_value + entry, own_.of), at(1, column * width + i % width));
      }
      result_[i] = total.value();
    }
  }

  const graph& code_;
  const measurement& sizes_;
  const node& own_;
  const shape& lengths_;
  std::span<const std::byte* const> operands_;
  std::vector<cell> result_;
};

} // namespace

std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                    std::array<std::uint32_t, 2> key) noexcept {
  for (int round = 0; round < 10; ++round) {
    const auto x = std::uint64_t{0xd2511f53} * counter[0];
    const auto y = std::uint64_t{0xcd9e8d57} * counter[2];
    counter = {low_word(y >> 32) ^ counter[1] ^ key[0], low_word(y),
               low_word(x >> 32) ^ counter[3] ^ key[1], low_word(x)};
    key = {key[0] + 0x9e3779b9, key[1] + 0xbb67ae85};
  }
  return counter;
}

double random_number(const node& own, std::uint64_t seed, std::uint64_t index) noexcept {
  const auto word = [&](std::uint32_t stream) {
    return philox({low_word(index / 4), low_word(index / 4 >> 32), stream, 0},
                  {low_word(seed), low_word(seed >> 32)})
        .at(index % 4);
  };
  const bool is_float = own.of == type::float32;
  const auto fraction = [&](std::uint32_t stream) {
    return is_float ? (word(stream) >> 8) * 0x1p-24
                    : word(stream) * 0x1p-32 + (word(stream + 1) >> 11) * 0x1p-53;
  };
  if (own.subject == 0)
    return fraction(0);
  // Box and Muller's method. A float takes all 32 bits for the radius, which lengthens the tails.
  const auto level = is_float ? static_cast<float>(~word(2) | 1U) * 0x1p-32 : 1 - fraction(2);
  return std::sqrt(-2 * std::log(level)) * std::cos(2 * std::numbers::pi * fraction(4));
}

std::vector<cell> run_primitive(const graph& code, const measurement& sizes, node_id id,
                                std::span<const std::byte* const> operands) {
  return primitive_run{code, sizes, id, operands}.run();
}

} // namespace compute::detail::lang
