#include "algorithms/script/kernels/fused_kernel.hpp"

#include "values/checked.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

namespace compute::detail::script {

namespace {

/// A row has no more chunks than this in a level that reduces.
constexpr std::size_t most_chunks = 4096;

/// How a row is divided. All counts are of vectors.
struct division_rule {
  std::size_t width = 1;
  /// The longest row that is not cut, and the length of a chunk that reduces or that stores.
  std::size_t longest_whole;
  std::size_t reduced_chunk;
  std::size_t stored_chunk;
  std::size_t chunks = most_chunks;
  /// More partials than this get a launch that folds them.
  std::size_t most_gathered = 1;
};

std::int64_t as_number(std::size_t value) {
  return static_cast<std::int64_t>(value);
}

} // namespace

class fused_kernel::planning {
public:
  planning(const fused_kernel& owner, workspace& space, const fused_group& group,
           std::size_t variant)
      : owner_{owner}, space_{space}, group_{group}, variant_{variant},
        lanes_{owner.written_[variant].lanes}, form_{owner.written_[variant].form},
        outer_{group.outer.size()}, group_size_{owner.kernels_[0].group_size()} {
    for (const auto& [id, is_written] : form_.given.pointers)
      if (is_written)
        space.allocate(id);
    for (const auto& access : form_.given.accesses)
      places_.push_back(space.resolve(access));
    for (const auto& pass : form_.passes)
      lengths_.push_back(lengths_of(group.tasks[pass.tasks[0]]));
    lengths_.push_back(lengths_of(group.tasks[0]));
    lengths_.back().resize(outer_);
  }

  /// Returns false if this kernel cannot take the request.
  bool run() {
    const auto across = outer_ > 0 ? lengths_.back().back() : 1;
    if (lang::count_of(lengths_.back()) == 0)
      return true;
    merge_axes();
    if (variant_ + 1 < owner_.written_.size() && !is_aligned())
      return false;
    const auto& outer = lengths_.back();
    rows_ = group_.is_across ? vectors_in(outer, lanes_) : lang::count_of(outer);
    fill_numbers();
    std::size_t reduced = 0;
    for (std::size_t level = 0; level < group_.levels; ++level)
      reduced = std::max(reduced, longest(level));
    const auto stored = longest(group_.levels);
    if (form_.kept_vectors > 0) {
      const auto width = std::bit_ceil(divide_up(std::max(reduced, stored), form_.kept_vectors));
      const auto is_empty = [](const lang::shape& x) { return lang::count_of(x) == 0; };
      if (width > group_size_ || std::any_of(lengths_.begin(), lengths_.end(), is_empty))
        return false;
      launch(0, group_.levels, 1, width);
      return true;
    }
    const auto rule = rule_for(group_.levels > 0 ? reduced : stored, across);
    if (group_.levels > 0 && std::max(reduced, stored) <= rule.longest_whole)
      launch(0, group_.levels, 1, rule.width);
    else
      launch_levels(rule, across);
    return true;
  }

private:
  lang::shape lengths_of(const fused_task& task) const {
    lang::shape lengths(outer_ + group_.inner_axes, 1);
    for (std::size_t i = 0; i < task.axes.size(); ++i)
      if (task.axes[i] != no_axis)
        lengths[task.axes[i]] = space_.sizes.shapes[domain_of(space_.code, task)][i];
    return lengths;
  }

  static std::size_t vectors_in(std::span<const std::size_t> lengths, std::size_t lanes) {
    return std::accumulate(lengths.begin(), lengths.end() - 1, divide_up(lengths.back(), lanes),
                           std::multiplies{});
  }

  std::size_t vectors_of(std::size_t pass) const {
    return vectors_in(std::span{lengths_[pass]}.subspan(outer_), group_.is_across ? 1 : lanes_);
  }

  std::size_t longest(std::size_t level) const {
    std::size_t vectors = 0;
    for (std::size_t i = 0; i < form_.passes.size(); ++i)
      vectors = std::max(vectors, form_.passes[i].level == level ? vectors_of(i) : 0);
    return vectors;
  }

  /// Has the axis `to` run through the axis `from` as well, if every array allows that. With a
  /// `pass`, it concerns that one alone.
  bool merge(std::size_t from, std::size_t to, std::optional<std::size_t> pass) {
    auto& lengths = lengths_[pass.value_or(to < outer_ ? form_.passes.size() : 0)];
    const auto& accesses = form_.given.accesses;
    if (lengths[from] == 1)
      return true;
    for (const bool changes : {false, true}) {
      for (std::size_t i = 0; i < accesses.size(); ++i) {
        auto& strides = places_[i].strides;
        if (pass && accesses[i].pass != pass)
          continue;
        const bool can_move = lengths[to] == 1 && (accesses[i].axes >> to & 1U) != 0;
        if (!changes && !can_move && strides[from] != strides[to] * as_number(lengths[to]))
          return false;
        if (changes && can_move)
          strides[to] = strides[from];
        if (changes)
          strides[from] = 0;
      }
    }
    const auto both = lengths[from] * lengths[to];
    for (auto& next : lengths_) {
      if (pass && &next != &lengths)
        continue;
      next[from] = 1;
      if (to < next.size())
        next[to] = both;
    }
    return true;
  }

  /// Fewer and longer axes spare divisions, and fill the vectors.
  void merge_axes() {
    const auto merge_all = [&](std::size_t first, std::size_t end,
                               std::optional<std::size_t> pass) {
      for (auto to = end - 1, from = end - 1; end > first && from-- > first;)
        to = merge(from, to, pass) ? to : from;
    };
    for (std::size_t i = 0; i < form_.passes.size(); ++i)
      merge_all(outer_, outer_ + group_.inner_axes, i);
    const bool is_one_loop = group_.levels == 0 && form_.passes.size() == 1;
    merge_all(0, outer_ + (is_one_loop ? 1 : 0), std::nullopt);
  }

  /// Tells whether every vector is whole, without gaps, and aligned.
  bool is_aligned() const {
    const auto lanes = as_number(lanes_);
    const auto axis = outer_ + (group_.is_across ? 0 : group_.inner_axes) - 1;
    for (const auto& lengths : lengths_)
      if (axis < lengths.size() && as_number(lengths[axis]) % lanes != 0)
        return false;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const auto& access = form_.given.accesses[i];
      const auto& [offset, strides] = places_[i];
      if (access.is != traced_value::kind::memory || (access.axes >> axis & 1U) == 0)
        continue;
      const auto is_odd = [&](std::int64_t x) { return x % lanes != 0; };
      if (strides[axis] != 1 || is_odd(offset) ||
          std::count_if(strides.begin(), strides.begin() + no_axis, is_odd) > 1)
        return false;
    }
    return true;
  }

  void fill_numbers() {
    numbers_.resize(form_.given.numbers);
    numbers_[row_count] = as_number(rows_);
    std::transform(lengths_.back().begin(), lengths_.back().end(),
                   numbers_.begin() + control_numbers, as_number);
    for (std::size_t i = 0; i < form_.passes.size(); ++i) {
      const auto first = form_.passes[i].first_number;
      numbers_[first] = as_number(vectors_of(i));
      for (std::size_t k = 0; k < group_.inner_axes; ++k)
        numbers_[first + 2 + k] = as_number(lengths_[i][outer_ + k]);
    }
    for (std::size_t i = 0; i < places_.size(); ++i)
      space_.fill(form_.given.accesses[i], places_[i], numbers_);
  }

  /// `across` is the length of the last outer axis.
  division_rule rule_for(std::size_t vectors, std::size_t across) const {
    if (!owner_.for_gpu_) {
      const auto chunk = form_.is_heavy ? 64 : group_.is_across ? 512 : 32768 / lanes_;
      return {1, (group_.is_across && across >= 1024 ? 8 : 2) * chunk, chunk, chunk, most_chunks,
              8};
    }
    const std::size_t each = form_.is_heavy ? 1 : group_.levels > 0 ? 8 : 4;
    const auto width = [&](std::size_t most) {
      return std::bit_floor(std::clamp<std::size_t>(vectors / each, 1, most));
    };
    if (!group_.is_across) {
      const auto members = width(group_size_);
      return {members,        32 * group_size_, 4 * each * members,
              each * members, most_chunks,      16 * members};
    }
    // Neighbouring teams read up to 512 bytes together.
    const auto teams =
        std::min({std::bit_ceil(divide_up(across, 4)), std::size_t{32}, group_size_});
    const auto members = width(group_size_ / teams);
    // Two waves of groups fill the device.
    const auto groups = 6 * std::max<std::size_t>(space_.plan.owner->info().compute_units, 1);
    const auto chunks = divide_up(groups, divide_up(across, 4 * teams));
    return {members, chunks == 1 ? SIZE_MAX : 64 * members, 32 * members, 16 * members, chunks};
  }

  void launch_levels(const division_rule& rule, std::size_t across) {
    std::vector<std::size_t> chunks;
    std::size_t partials = 0;
    for (std::size_t level = 0; level < group_.levels; ++level) {
      const auto vectors = longest(level);
      chunks.push_back(vectors <= rule.longest_whole
                           ? 1
                           : std::min(divide_up(vectors, rule.reduced_chunk), rule.chunks));
      partials += chunks.back() + 1;
    }
    const auto each = round_up(rows_ * form_.partial_bytes * (group_.is_across ? lanes_ : 1), 128);
    if (partials > 0)
      partials_ = space_.borrow(checked_multiply(partials, each));
    std::size_t used = 0;
    const auto leave = [&](std::size_t first, std::size_t level, std::size_t count,
                           std::size_t width) {
      numbers_[target_offset] = as_number(used * each);
      launch(first, level, count, width);
      numbers_[form_.first_level_number + 2 * level] =
          as_number(std::exchange(used, used + count) * each);
      numbers_[form_.first_level_number + 2 * level + 1] = as_number(count);
    };
    for (std::size_t level = 0; level < group_.levels; ++level) {
      leave(level, level, chunks[level], rule.width);
      const auto stored = longest(group_.levels);
      const bool is_read_once = level + 1 == group_.levels && stored == 0 && !group_.is_across;
      const auto most = is_read_once                                    ? SIZE_MAX
                        : stored > rule.reduced_chunk * rule.chunks / 4 ? 1
                                                                        : rule.most_gathered;
      if (chunks[level] > most)
        leave(level + 1, level, 1,
              std::min(std::bit_floor(divide_up(chunks[level], 4)),
                       across < 4096 ? group_size_ : rule.width));
    }
    const auto stored = longest(group_.levels);
    launch(group_.levels, group_.levels,
           std::max<std::size_t>(divide_up(stored, rule.stored_chunk), 1), rule.width);
  }

  void launch(std::size_t first, std::size_t last, std::size_t chunks, std::size_t width) {
    std::size_t vectors = 1;
    for (std::size_t i = 0; i < form_.passes.size(); ++i) {
      const auto& pass = form_.passes[i];
      const auto chunk = round_up(divide_up(vectors_of(i), chunks), width);
      numbers_[pass.first_number + 1] = as_number(chunk);
      vectors += pass.level >= first && pass.level <= last ? chunk : 0;
    }
    const auto teams = group_size_ / width;
    const auto each = owner_.for_gpu_ ? teams
                                      : std::max<std::size_t>((form_.is_heavy     ? 64
                                                               : group_.is_across ? 8192
                                                                                  : 4096) /
                                                                  vectors,
                                                              1);
    numbers_[chunk_count] = as_number(chunks);
    numbers_[team_shift] = std::countr_zero(width);
    numbers_[rows_per_item] = as_number(each);
    numbers_[first_level] = as_number(first);
    numbers_[last_level] = as_number(last);
    std::vector<argument> arguments;
    arguments.reserve(form_.given.pointers.size() + 2 + divide_up(numbers_.size(), 4));
    for (const auto& [id, is_written] : form_.given.pointers)
      arguments.push_back({argument::kind::memory, space_.arrays[id].value().memory, is_written});
    if (form_.given.has_status)
      arguments.push_back(writes(space_.status()));
    arguments.push_back(partials_ ? writes(partials_->memory) : arguments.front());
    space_.append(arguments, numbers_);
    const auto groups = owner_.for_gpu_ && !group_.is_across
                            ? divide_up(checked_multiply(rows_, chunks), teams)
                            : checked_multiply(divide_up(rows_, each), chunks);
    owner_.kernels_[variant_].launch(space_.plan, groups, std::move(arguments));
    space_.note([&] { return note_for(first, last, chunks); });
  }

  step_note note_for(std::size_t first, std::size_t last, std::size_t chunks) const {
    std::map<std::pair<node_id, bool>, std::size_t> touched;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const auto& access = form_.given.accesses[i];
      const auto level = access.pass ? form_.passes[*access.pass].level : group_.levels;
      if (access.is == traced_value::kind::number || access.is == traced_value::kind::position ||
          level < first || level > last)
        continue;
      const auto& lengths = lengths_[access.pass.value_or(form_.passes.size())];
      auto bytes = space_.code[access.id].storage().size;
      for (std::size_t axis = 0; axis < lengths.size(); ++axis)
        bytes *= places_[i].strides[axis] != 0 ? lengths[axis] : 1;
      const bool is_indexed =
          access.is == traced_value::kind::table || access.axes >> gathered_axis != 0;
      auto& all = touched[{access.id, access.is_written}];
      all = std::min(is_indexed ? SIZE_MAX : all + bytes, space_.bytes_of(access.id));
    }
    std::array<std::size_t, 2> bytes{};
    for (const auto& [which, count] : touched)
      bytes.at(which.second ? 1 : 0) += count;
    const auto partial = rows_ * form_.partial_bytes * (group_.is_across ? lanes_ : 1);
    for (std::size_t level = 0; level < first && level < group_.levels; ++level)
      bytes[0] +=
          partial * static_cast<std::size_t>(numbers_[form_.first_level_number + 2 * level + 1]);
    bytes[1] += last < group_.levels ? partial * chunks : 0;
    const auto text = describe_tasks(space_, group_, std::min(first, last), last);
    return {first > last                         ? "the sum of the parts of " + text
            : last < group_.levels && chunks > 1 ? fmt::format("{}, in {} parts", text, chunks)
                                                 : text,
            std::pair{bytes[0], bytes[1]}};
  }

  const fused_kernel& owner_;
  workspace& space_;
  const fused_group& group_;
  std::size_t variant_;
  std::size_t lanes_;
  const kernel_form& form_;
  std::size_t outer_;
  std::size_t group_size_;
  std::vector<lang::layout> places_;
  /// The loop axes' lengths for each pass, and then the outer ones alone.
  std::vector<lang::shape> lengths_;
  std::size_t rows_ = 1;
  std::vector<std::int64_t> numbers_;
  std::optional<placed_array> partials_;
};

fused_kernel::fused_kernel(std::vector<written_kernel> written,
                           const std::shared_ptr<const built_program>& program, bool for_gpu)
    : written_{std::move(written)}, for_gpu_{for_gpu} {
  for (const auto& next : written_)
    kernels_.emplace_back(program, next.name);
}

void fused_kernel::plan(workspace& space, const fused_group& group) const {
  for (std::size_t variant = 0; !planning{*this, space, group, variant}.run();)
    ++variant;
}

std::string describe_tasks(const workspace& space, const fused_group& group, std::size_t first,
                           std::size_t last) {
  std::vector<std::string> parts;
  for (const auto& task : group.tasks) {
    const bool reduces = space.code[task.id].kind == node_kind::reduce;
    const bool is_computed = reduces && task.level >= first && task.level <= last;
    if (!is_computed && !(task.is_stored && last == group.levels))
      continue;
    parts.push_back(space.describe(task.id));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

} // namespace compute::detail::script
