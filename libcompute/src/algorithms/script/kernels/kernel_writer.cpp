#include "algorithms/script/kernels/kernel_writer.hpp"

#include <fmt/format.h>

#include <bit>

namespace compute::detail::script {

namespace {

/// Longer code is bound by its arithmetic, and slow to compile several times over.
constexpr std::size_t most_repeated_values = 256;

/// A GPU needs so many loads under way for each work item.
constexpr std::size_t vectors_in_flight = 4;

/// The values that are added before a total takes them.
constexpr std::size_t part_length = 16;

const auto number = value_writer::number;

/// A member of a team takes each `width`-th vector of its chunk. It loads several before it
/// computes any. One that is past the end is computed like another, and then ignored.
constexpr std::string_view looping_pass = R"({{
enum {{ AHEAD = {unrolled} }};
{before}{start}const long end = min((t.chunk + 1) * {chunk}, {count});
NO_UNROLL for (long next = t.chunk * {chunk} + t.member; next < end;) {{
const long first = next;
{begin}NO_UNROLL for (int j = 0; j < {part} && next < end; j += AHEAD, next += AHEAD * t.width) {{
UNROLL_ON_DEVICE for (int u = 0; u < AHEAD; ++u) {{
const long i = next + u * t.width;
const bool is_live = u == 0 || i < end;
{split}{lanes}{loads}}}
UNROLL_ON_DEVICE for (int u = 0; u < AHEAD; ++u) {{
const long i = next + u * t.width;
const bool is_live = u == 0 || i < end;
{split}{lanes}{within}{each}}}
}}
{close}}}
{end}}}
)";

constexpr std::string_view kept_pass = R"({{
{before}{start}const int first = min(t.member, 1L << 20), j = 0;
{begin}UNROLL_ON_DEVICE for (int u = 0; u < KEPT; ++u) {{
const int i = first + u * (int)t.width;
const bool is_live = i < (int){count};
{split}{lanes}{within}{each}}}
{close}{end}}}
)";

/// What a group's values ask of its kernel.
struct group_needs {
  group_needs(const lang::graph& code, fusion& fused, const fused_group& group) {
    auto all = fused.trace_for(code, group);
    for (const auto& task : group.tasks) {
      all.add_root(task.id, task.axes);
      has_axes = has_axes || std::any_of(task.axes.begin(), task.axes.end(),
                                         [](auto x) { return x != no_axis; });
      if (code[task.id].kind == node_kind::reduce)
        folds_wide = folds_wide || lang::storage_of(code[domain_of(code, task)].of).size == 8;
    }
    is_heavy = all.values.size() > most_repeated_values;
    for (const auto& value : all.values) {
      const auto& own = code[value.id];
      has_doubles = has_doubles || (own.of == expr::type::float64 && value.axes != 0);
      if (value.is == traced_value::kind::computed) {
        is_scalar = is_scalar || own.kind == node_kind::routine || own.kind == node_kind::check;
        is_heavy = is_heavy || (own.kind == node_kind::routine && code.routines[own.subject].loops);
      }
    }
  }

  /// Two registers of each value give a CPU independent work.
  std::size_t lanes_on(const program_builder& builder) const {
    if (is_scalar || !has_axes)
      return 1;
    if (builder.kernels != strategy::cpu)
      return is_heavy ? 1 : folds_wide ? 2 : 4;
    return std::clamp<std::size_t>(
        std::bit_floor(builder.owner->info().vector_width) * (has_doubles ? 1 : 2), 4, 16);
  }

  bool has_axes = false;
  bool has_doubles = false;
  bool folds_wide = false;
  bool is_scalar = false;
  bool is_heavy = false;
};

/// Returns the statements that split `index` into the loop axes from `first` on.
std::string split_index(const std::string& index, std::size_t first,
                        const std::vector<std::string>& lengths, std::size_t lanes) {
  if (lengths.empty())
    return "";
  auto text = fmt::format("long rest{} = {};\n", first, index);
  for (auto i = lengths.size(); i-- > 0;) {
    const auto scale = i + 1 == lengths.size() ? lanes : 1;
    if (i == 0) {
      text += fmt::format("const long i{0} = rest{0} * {1};\n", first, scale);
      continue;
    }
    // Axes that have been merged into one need no division.
    text += fmt::format("const long size{0} = DIVIDE_UP({2}, {3});\n"
                        "const long above{0} = rest{1} < size{0} ? 0 : (ulong)rest{1} / size{0};\n"
                        "const long i{0} = (rest{1} - above{0} * size{0}) * {3};\n"
                        "rest{1} = above{0};\n",
                        first + i, first, lengths[i], scale);
  }
  return text;
}

std::vector<std::string> numbers_from(std::size_t first, std::size_t count) {
  std::vector<std::string> texts;
  texts.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    texts.push_back(number(first + i));
  return texts;
}

class group_writer {
public:
  group_writer(const lang::graph& code, fusion& fused, const fused_group& group,
               source_parts& source, std::size_t lanes, bool for_gpu, kernel_form form)
      : code_{code}, fused_{fused}, group_{group}, source_{source}, lanes_{lanes},
        is_aligned_{for_gpu && lanes > 1}, unrolled_{for_gpu && !form.is_heavy ? vectors_in_flight
                                                                               : 1U},
        values_{code, source, group, lanes, is_aligned_}, form_{std::move(form)} {
    values_.reserve(control_numbers + group.outer.size());
    form_.first_level_number = values_.reserve(2 * group.levels);
    for (std::size_t i = 0; i < group.tasks.size(); ++i)
      add_to_pass(i);
  }

  written_kernel run() {
    const auto outer = numbers_from(control_numbers, group_.outer.size());
    body_ = split_index("row", 0, outer, group_.is_across ? lanes_ : 1);
    if (group_.is_across)
      body_ += lanes_left(outer.size() - 1, outer.back());
    for (std::size_t level = 0; level < group_.levels; ++level)
      write_level(level);
    body_ += fmt::format("if ({} == {}) {{\n", number(last_level), group_.levels);
    write_passes(group_.levels);
    write_row_stores();
    body_ += "}\n";

    form_.given = values_.form;
    std::string parameters;
    for (std::size_t i = 0; i < form_.given.pointers.size(); ++i) {
      const auto [id, is_written] = form_.given.pointers[i];
      parameters += fmt::format("global {}{}* restrict a{}, ", is_written ? "" : "const ",
                                stored_name(code_[id].storage()), i);
    }
    const auto text = fmt::format(
        "KERNEL(GROUP) @({}{}global uchar* partials{}, SLICED) {{\n{}{}"
        "const team t = find_team({}, GROUP_INDEX, {}, {}, {}, {});\nFOR_ROWS(t) {{\n{}}}\n}}\n\n",
        parameters, form_.given.has_status ? "volatile global uint* status, " : "",
        value_writer::number_list(form_.given.numbers, true),
        types_ + (keeps()
                      ? fmt::format("enum {{ KEPT = {} }};\n{}", form_.kept_vectors, values_.arrays)
                      : ""),
        totals_.empty()
            ? ""
            : fmt::format("typedef union {{ {}}} any_total;\nROOM(any_total);\n", totals_),
        group_.is_across, number(row_count), keeps() ? "1" : number(chunk_count),
        number(team_shift), number(rows_per_item), body_);
    return {source_.add(text), lanes_, std::move(form_)};
  }

private:
  const node& node_of(std::size_t task) const { return code_[group_.tasks[task].id]; }

  bool reduces(std::size_t task) const { return node_of(task).kind == node_kind::reduce; }

  bool keeps() const { return form_.kept_vectors > 0; }

  bool runs_like(const fused_task& task, const kernel_form::pass& pass) const {
    return inner_extents(code_, group_, task) ==
           inner_extents(code_, group_, group_.tasks[pass.tasks[0]]);
  }

  /// Tasks of one level and the same extents share a pass.
  void add_to_pass(std::size_t index) {
    const auto& task = group_.tasks[index];
    if (task.is_per_row || (!reduces(index) && !task.is_stored))
      return;
    const auto level = reduces(index) ? task.level : group_.levels;
    for (auto& pass : form_.passes) {
      if (pass.level == level && runs_like(task, pass)) {
        pass.tasks.push_back(index);
        return;
      }
    }
    form_.passes.push_back({level, {index}, values_.reserve(2 + group_.inner_axes)});
  }

  /// Returns the prefix of a task's reducer: for whole vectors, or for what is kept of a row.
  std::string reducer_of(std::size_t task, bool is_kept) {
    return source_.reducer(node_of(task).folds, code_[node_of(task).operands[0]].of,
                           is_kept && !group_.is_across ? 1 : lanes_);
  }

  std::string lanes_left(std::size_t axis, const std::string& length) const {
    return is_aligned_ || lanes_ == 1
               ? fmt::format("const int n = {};\n", lanes_)
               : fmt::format("const int n = min({} - i{}, {}L);\n", length, axis, lanes_);
  }

  void write_passes(std::size_t level) {
    for (std::size_t i = 0; i < form_.passes.size(); ++i)
      if (form_.passes[i].level == level)
        write_pass(i);
  }

  void write_pass(std::size_t index) {
    const auto& pass = form_.passes[index];
    // Passes over the same extents can keep values for each other.
    auto owner = keeps() ? 0 : index;
    while (!runs_like(group_.tasks[pass.tasks[0]], form_.passes[owner]))
      ++owner;
    auto& needs = traces_.try_emplace(owner, fused_.trace_for(code_, group_)).first->second;
    const auto known = needs.values.size();
    std::vector<std::string> roots;
    roots.reserve(pass.tasks.size());
    for (const auto task : pass.tasks)
      roots.push_back(
          value_writer::name(needs.add_root(group_.tasks[task].id, group_.tasks[task].axes)));
    values_.loads = unrolled_ > 1 && !keeps() ? std::optional{std::string{}} : std::nullopt;
    values_.write(needs, owner, keeps() ? std::optional{known} : std::nullopt);
    const auto inner = numbers_from(pass.first_number + 2, group_.inner_axes);
    const auto spread = group_.is_across ? 1 : lanes_;
    std::string start;
    std::string begin;
    std::string each;
    std::string close;
    std::string end;
    for (std::size_t i = 0; i < roots.size(); ++i) {
      const auto place = pass.tasks[i];
      const auto& task = group_.tasks[place];
      if (!reduces(place)) {
        each +=
            fmt::format("if (is_live) {}\n", values_.store(task.id, task.axes, owner, roots[i]));
        continue;
      }
      const auto own = reducer_of(place, false);
      start += fmt::format("{0}total total{1} = {0}none();\n", own, place);
      begin += fmt::format("{0}part part{1} = {0}begin();\n", own, place);
      each += fmt::format("part{1} = {0}add(part{1}, {2}, {3} < (is_live ? {4} : 0), j + u);\n",
                          own, place, roots[i], values_.lane_numbers("int"),
                          group_.is_across ? std::to_string(lanes_) : "n");
      const auto closed =
          fmt::format("{}close(part{}, (long)first * {} + {}, t.width * {})", own, place, spread,
                      group_.is_across ? "0" : values_.lane_numbers("long"), spread);
      close +=
          fmt::format("total{} = {};\n", place,
                      keeps() ? closed : fmt::format("{}merge(total{}, {})", own, place, closed));
      end += fmt::format("s{}.t{} = {}(total{});\n", pass.level, place,
                         group_.is_across ? "" : own + "narrow", place);
    }
    body_ += fmt::format(
        fmt::runtime(keeps() ? kept_pass : looping_pass), fmt::arg("before", values_.before),
        fmt::arg("start", start), fmt::arg("count", number(pass.first_number)),
        fmt::arg("chunk", number(pass.first_number + 1)), fmt::arg("begin", begin),
        fmt::arg("part", part_length), fmt::arg("unrolled", unrolled_),
        fmt::arg("split", split_index(keeps() ? "is_live ? i : 0" : "is_live ? i : first",
                                      group_.outer.size(), inner, spread)),
        fmt::arg("lanes", group_.is_across
                              ? ""
                              : lanes_left(group_.outer.size() + inner.size() - 1, inner.back())),
        fmt::arg("loads", values_.loads.value_or("")), fmt::arg("within", values_.within),
        fmt::arg("each", each), fmt::arg("close", close), fmt::arg("end", end));
  }

  std::string partial(std::size_t level, const std::string& offset, const std::string& count,
                      std::string_view chunk) const {
    return fmt::format("((global level{}*)(partials + {}))[{}]", level, offset,
                       group_.is_across ? fmt::format("{} * {} + row", chunk, number(row_count))
                                        : fmt::format("row * {} + {}", count, chunk));
  }

  /// Returns a reduction's result, in all lanes.
  std::string result_of(const kernel_form::pass& pass, std::size_t task) {
    auto text = fmt::format("{}finish(s{}.t{})", reducer_of(task, true), pass.level, task);
    const auto folds = node_of(task).folds;
    const bool finds = folds == lang::reducer::argmin || folds == lang::reducer::argmax;
    // The index has counted the lanes that fill up the last axis.
    if (finds && group_.inner_axes > 1 && !group_.is_across && lanes_ > 1)
      text = fmt::format("{0} - {0} / max(DIVIDE_UP({1}, {2}) * {2}, 1L) * (-{1} & {3})", text,
                         number(pass.first_number + 1 + group_.inner_axes), lanes_, lanes_ - 1);
    return fmt::format("const {0} r{1} = ({0})({2});\n", values_.type_name(node_of(task).of), task,
                       text);
  }

  void write_level(std::size_t level) {
    const auto offset = number(form_.first_level_number + 2 * level);
    const auto count = number(form_.first_level_number + 2 * level + 1);
    std::string fields;
    std::string nones;
    std::string merges;
    std::string combines;
    std::string results;
    std::size_t bytes = 0;
    for (const auto& pass : form_.passes) {
      for (const auto task : pass.level == level ? pass.tasks : std::vector<std::size_t>{}) {
        const auto own = reducer_of(task, true);
        fields += fmt::format("{}total t{}; ", own, task);
        nones += own + "none(), ";
        merges += fmt::format("s{1}.t{2} = {0}merge(s{1}.t{2}, more.t{2});\n", own, level, task);
        combines += fmt::format("s{1}.t{2} = {0}combine(s{1}.t{2}, t.low, high{1}, room);\n", own,
                                level, task);
        results += result_of(pass, task);
        bytes += node_of(task).folds == lang::reducer::squares ? 40U : 16U;
      }
    }
    form_.partial_bytes = std::max(form_.partial_bytes, bytes);
    totals_ += fields;
    types_ += fmt::format("typedef struct {{ {}}} level{};\n", fields, level);
    if (keeps()) {
      body_ += fmt::format("level{0} s{0};\nconst uint high{0} = t.high;\n", level);
      write_passes(level);
      body_ += combines + results;
      return;
    }
    const auto first = number(first_level);
    const auto last = number(last_level);
    body_ += fmt::format("level{0} s{0} = {{{1}}};\nif ({2} <= {0} && {0} <= {3}) {{\n", level,
                         nones, first, last);
    write_passes(level);
    // All members read a single partial, which spares them combining it.
    body_ += fmt::format(
        "}} else if ({0} < {1}) {{\n"
        "NO_UNROLL for (long c = {3} == 1 ? 0 : t.member; c < {3}; c += t.width) {{\n"
        "const level{0} more = {4};\n{5}}}\n}}\n"
        "const uint high{0} = {2} < {0} || ({0} < {1} && {3} == 1) ? t.low : t.high;\n{6}"
        "if ({2} == {0} && t.member == 0)\n{7} = s{0};\n{8}",
        level, first, last, count, partial(level, offset, count, "c"), merges, combines,
        partial(level, number(target_offset), number(chunk_count), "t.chunk"), results);
  }

  void write_row_stores() {
    auto needs = fused_.trace_for(code_, group_);
    std::vector<std::pair<std::size_t, std::string>> stored;
    for (std::size_t i = 0; i < group_.tasks.size(); ++i) {
      const auto& task = group_.tasks[i];
      if (task.is_stored && reduces(i))
        stored.emplace_back(i, fmt::format("r{}", i));
      else if (task.is_stored && task.is_per_row)
        stored.emplace_back(i, value_writer::name(needs.add_root(task.id, task.axes)));
    }
    values_.write(needs, std::nullopt);
    std::string stores;
    for (const auto& [task, value] : stored)
      stores +=
          values_.store(group_.tasks[task].id, row_axes(node_of(task)), std::nullopt, value) + "\n";
    body_ += fmt::format("if (t.member == 0 && t.chunk == 0) {{\n{}{}}}\n", values_.before, stores);
  }

  const lang::graph& code_;
  fusion& fused_;
  const fused_group& group_;
  source_parts& source_;
  std::size_t lanes_;
  bool is_aligned_;
  std::size_t unrolled_;
  value_writer values_;
  kernel_form form_;
  /// By the pass that began them.
  std::map<std::size_t, trace> traces_;
  std::string types_;
  std::string totals_;
  std::string body_;
};

} // namespace

std::vector<written_kernel> write_kernels(const lang::graph& code, fusion& fused,
                                          const fused_group& group, const program_builder& builder,
                                          source_parts& source) {
  const group_needs needs{code, fused, group};
  const bool for_gpu = builder.kernels != strategy::cpu;
  const auto lanes = needs.lanes_on(builder);
  std::vector<written_kernel> kernels;
  const auto write = [&](std::size_t width, std::size_t kept) {
    kernels.push_back(group_writer{code,
                                   fused,
                                   group,
                                   source,
                                   width,
                                   for_gpu,
                                   {.is_heavy = needs.is_heavy, .kept_vectors = kept}}
                          .run());
  };
  if (for_gpu && lanes > 1 && group.levels > 0 && group.inner_axes == 1 && !group.is_across)
    write(lanes, vectors_in_flight);
  write(lanes, 0);
  if (for_gpu && lanes > 1)
    write(1, 0);
  return kernels;
}

written_finisher write_finisher(const lang::graph& code, fusion& fused, const stage& product,
                                const program_builder& builder, source_parts& source) {
  const auto& group = product.group;
  const auto& task = group.tasks[0];
  const auto stored = code[task.id].storage();
  const bool for_gpu = builder.kernels != strategy::cpu;
  const auto lanes = for_gpu ? 1 : group_needs{code, fused, group}.lanes_on(builder);
  value_writer values{code, source, group, lanes, false};
  const auto last = group.outer.size();
  const auto lengths = numbers_from(values.reserve(last + 1), last + 1);
  const auto own = fmt::format("(global {}*)c + at", to_string(stored));
  values.given = {product.apart.value(),
                  for_gpu ? "value"
                  : lanes > 1
                      ? fmt::format("{}({}, 1, n)", source.mover("load", stored, lanes), own)
                      : "*(" + own + ")"};
  auto needs = fused.trace_for(code, group);
  const auto result = value_writer::name(needs.add_root(task.id, task.axes));
  values.write(needs, 0);
  const auto before =
      split_index("row", 0, {lengths.begin(), lengths.end() - 1}, 1) + values.before;
  if (for_gpu) {
    const auto name =
        source.add(fmt::format("INLINE {0} @({0} value, long row, long i{1} FINISH_PARAMETERS) "
                               "{{\n{2}{3}return {4};\n}}\n\n",
                               to_string(stored), last, before, values.within, result));
    const auto on_value =
        fmt::format("variable = {}(variable, row, column FINISH_ARGUMENTS);", name);
    return {fmt::format("{{ const ulong at = first; c[at] = {0}(c[at], at / {1}, at % {1} "
                        "FINISH_ARGUMENTS); }}",
                        name, lengths.back()),
            on_value, std::move(values.form)};
  }
  const auto name = source.add(fmt::format(
      "INLINE void @(global void* c, long at, long end FINISH_PARAMETERS) {{\n"
      "NO_UNROLL do {{\nconst long row = (ulong)at / {length};\n"
      "long i{last} = at - row * {length};\n{before}"
      "const long stop = min(end, (row + 1) * {length});\n"
      "NO_UNROLL do {{\nconst int n = {lanes} == 1 ? 1 : min(stop - at, "
      "{lanes}L);\n{within}{store};\n"
      "at += n;\ni{last} += n;\n}} while (at < stop);\n}} while (at < end);\n}}\n\n",
      fmt::arg("length", lengths.back()), fmt::arg("last", last), fmt::arg("before", before),
      fmt::arg("lanes", lanes), fmt::arg("within", values.within),
      fmt::arg("store", lanes > 1 ? fmt::format("{}({}, {}, 1, n)",
                                                source.mover("store", stored, lanes), result, own)
                                  : fmt::format("*({}) = {}", own, result))));
  return {name + "(c, first, (first) + (count) FINISH_ARGUMENTS);", "", std::move(values.form)};
}

} // namespace compute::detail::script
