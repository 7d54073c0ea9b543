#include "algorithms/script/kernels/value_writer.hpp"

#include <fmt/format.h>

#include <bit>

namespace compute::detail::script {

value_writer::value_writer(const lang::graph& code, source_parts& source, const fused_group& group,
                           std::size_t lanes, bool is_aligned)
    : code_{code}, source_{source}, group_{group}, lanes_{lanes}, is_aligned_{is_aligned},
      lane_axis_{group.outer.size() + (group.is_across ? 0 : group.inner_axes) - 1} {
  source.dialect.use_lanes(lanes);
}

std::size_t value_writer::reserve(std::size_t count) {
  return std::exchange(form.numbers, form.numbers + count);
}

std::string value_writer::number(std::size_t index) {
  return fmt::format("n{}.s{}", index / 4, index % 4);
}

std::string value_writer::number_list(std::size_t count, bool has_types) {
  std::string list;
  for (std::size_t i = 0; i < divide_up(count, 4); ++i)
    list += fmt::format(", {}n{}", has_types ? "long4 " : "", i);
  return list;
}

std::string value_writer::name(std::size_t place) {
  return fmt::format("v{}", place);
}

std::string value_writer::lane_numbers(std::string_view type) const {
  std::string list = "0";
  for (std::size_t i = 1; i < lanes_; ++i)
    list += fmt::format(", {}", i);
  return lanes_ == 1 ? list : fmt::format("({}{})({})", type, lanes_, list);
}

bool value_writer::is_inner(unsigned axes) const {
  return (axes & ~(1U << gathered_axis)) >> group_.outer.size() != 0;
}

std::string value_writer::splat(expr::type of, const std::string& single) const {
  return lanes_ == 1 ? single : fmt::format("({})({})", source_.dialect.stored_name(of), single);
}

std::size_t value_writer::access_for(const traced_value& value, std::optional<std::size_t> pass,
                                     bool is_written) {
  if (!is_inner(value.axes))
    pass.reset();
  for (const auto& known : form.accesses)
    if (known.is == value.is && known.id == value.id && known.at == value.at && known.pass == pass)
      return known.first_number;
  const auto more = value.is == traced_value::kind::table ? 1 : std::popcount(value.axes);
  const auto first = reserve(static_cast<std::size_t>(more) + 1);
  form.accesses.push_back({value.is, value.id, value.at, value.axes, pass, first, is_written});
  return first;
}

value_writer::located value_writer::locate(const traced_value& value,
                                           std::optional<std::size_t> pass, bool is_written) {
  auto next = access_for(value, pass, is_written);
  auto per_row = number(next++);
  located result;
  for (std::size_t axis = 0; axis <= gathered_axis; ++axis) {
    if ((value.axes >> axis & 1U) == 0)
      continue;
    const bool is_unit =
        axis == lane_axis_ && is_aligned_ && value.is != traced_value::kind::position;
    const auto stride = is_unit ? "1" : number(next);
    ++next;
    if (axis == gathered_axis)
      result.gathered_step = stride;
    else
      (axis < group_.outer.size() ? per_row : result.start) +=
          fmt::format(" + i{} * {}", axis, stride);
    if (axis == lane_axis_ && lanes_ > 1)
      result.step = stride;
  }
  const auto address = fmt::format("p{}", addresses_++);
  result.start.insert(0, address);
  if (value.is == traced_value::kind::position) {
    before += fmt::format("const long {} = {};\n", address, per_row);
    return result;
  }
  auto& pointers = form.pointers;
  const std::pair pointer{value.id, is_written};
  const auto index = std::find(pointers.begin(), pointers.end(), pointer) - pointers.begin();
  if (index == std::ssize(pointers))
    pointers.push_back(pointer);
  const auto type = fmt::format("global {}{}*", is_written ? "" : "const ",
                                stored_name(code_[value.id].storage()));
  before += fmt::format("{0} const {1} = ({0})a{2} + ({3});\n", type, address, index, per_row);
  return result;
}

std::string value_writer::from_memory(node_id id, const std::string& stored) {
  const auto& own = code_[id];
  return own.narrow ? fmt::format("{}({})", source_.converter("from", *own.narrow, lanes_), stored)
                    : source_.dialect.from_stored(own.of, stored).text;
}

std::string value_writer::load(node_id id, const located& from) {
  const auto& own = code_[id];
  if (!from.step.empty())
    return from_memory(id,
                       fmt::format("{}({}, {}, n)", source_.mover("load", own.storage(), lanes_),
                                   from.start, from.step));
  auto single = fmt::format("*({})", from.start);
  if (own.narrow)
    single = fmt::format("{}({})", source_.converter("from", *own.narrow, 1), single);
  return source_.dialect.from_stored(own.of, splat(own.of, single)).text;
}

std::string value_writer::store(node_id id, const axis_map& axes, std::optional<std::size_t> pass,
                                const std::string& value) {
  traced_value target{traced_value::kind::memory, id, {axes}};
  for (const auto axis : axes)
    target.axes |= axis != no_axis ? 1U << axis : 0U;
  const auto to = locate(target, pass, true);
  const auto& own = code_[id];
  const auto stored =
      own.narrow ? fmt::format("{}({})", source_.converter("to", *own.narrow, lanes_), value)
                 : source_.dialect.to_stored(own.of, {value});
  if (to.step.empty())
    return fmt::format("*({}) = ({}){};", to.start, stored, lanes_ > 1 ? ".s0" : "");
  return fmt::format("{}({}, {}, {}, n);", source_.mover("store", own.storage(), lanes_), stored,
                     to.start, to.step);
}

std::string value_writer::scalar(const traced_value& value) {
  static constexpr std::array forms{"(uchar){}", "(int){}", "{}", "as_float((int){})",
                                    "as_double({})"};
  const auto of = code_[value.id].of;
  const auto single = fmt::format(fmt::runtime(forms.at(static_cast<std::size_t>(of))),
                                  number(access_for(value, std::nullopt, false)));
  return source_.dialect.from_stored(of, splat(of, single)).text;
}

std::string value_writer::table(const traced_value& value, bool wants_length) {
  return wants_length ? number(access_for(value, std::nullopt, false) + 1)
                      : locate(value, std::nullopt, false).start;
}

std::string value_writer::taken(const trace& all, const traced_value& value,
                                std::optional<std::size_t> pass) {
  const auto& array = all.values[value.operands[0]];
  // An axis of length 1 leaves no choice, and the kernel may have computed that element itself.
  if ((array.axes >> gathered_axis & 1U) == 0)
    return name(value.operands[0]);
  auto from = locate(array, pass, false);
  const auto index = name(value.operands[1]);
  if (lanes_ == 1 || (all.values[value.operands[1]].axes >> lane_axis_ & 1U) == 0) {
    from.start += fmt::format(" + {}{} * {}", index, lanes_ > 1 ? ".s0" : "", from.gathered_step);
    return load(array.id, from);
  }
  return from_memory(
      array.id, fmt::format("{}({}, {}, n, {} * {})",
                            source_.mover("gather", code_[array.id].storage(), lanes_), from.start,
                            from.step.empty() ? "0" : from.step, index, from.gathered_step));
}

std::string value_writer::computed(const trace& all, const traced_value& value,
                                   std::optional<std::size_t> pass) {
  auto& dialect = source_.dialect;
  const auto& own = code_[value.id];
  std::vector<lang::phrase> operands;
  operands.reserve(value.operands.size());
  for (const auto place : value.operands)
    operands.push_back({name(place)});
  switch (own.kind) {
  case node_kind::take:
    return taken(all, value, pass);
  case node_kind::lookup: {
    const auto& array = all.values[value.operands[1]];
    return dialect.element(own.of, table(array, false), table(array, true), operands[0]).text;
  }
  case node_kind::check:
    form.has_status = true;
    return fmt::format("checked_index({}, {}, {}, {}, status)", operands[0].text, operands[1].text,
                       own.subject + 1, operands[2].text);
  case node_kind::random:
    // Positions step evenly from lane to lane.
    return fmt::format(fmt::runtime(lanes_ > 1 ? "{0}{1}({2}.s0, {2}.s1 - {2}.s0, {3}.s0)"
                                               : "{0}{1}({2}, 0, {3})"),
                       source_.generator(own.of, lanes_), own.subject == 1 ? "normal" : "uniform",
                       operands[0].text, operands[1].text);
  case node_kind::routine: {
    std::vector<std::string> arguments;
    for (const auto place : value.operands) {
      const auto& given_value = all.values[place];
      if (given_value.is == traced_value::kind::table)
        arguments.insert(arguments.end(), {table(given_value, false), table(given_value, true)});
      else
        arguments.push_back(name(place));
    }
    if (const auto& statements = code_.routines[own.subject];
        statements.loops || statements.checks) {
      form.has_status = true;
      arguments.emplace_back("status");
    }
    return dialect
        .from_stored(own.of, fmt::format("{}({})", source_.routine(code_, own.subject),
                                         fmt::join(arguments, ", ")))
        .text;
  }
  default:
    return (operands.empty() ? dialect.constant(own.of, own.step.value)
                             : dialect.apply(own.step, operands))
        .text;
  }
}

void value_writer::write(const trace& all, std::optional<std::size_t> pass,
                         std::optional<std::size_t> kept) {
  using kind = traced_value::kind;
  before.clear();
  within.clear();
  for (std::size_t i = 0; i < all.values.size(); ++i) {
    const auto& value = all.values[i];
    // Whatever uses these reads them.
    if (value.is == kind::table || (value.axes >> gathered_axis & 1U) != 0)
      continue;
    const auto of = code_[value.id].of;
    std::string text;
    const auto array =
        kept && is_inner(value.axes) ? fmt::format("kept{}_{}", pass.value(), i) : "";
    if (!array.empty() && i < *kept) {
      text = array + "[u]";
    } else if (given && given->first == value.id) {
      text = given->second;
    } else if (value.is == kind::memory) {
      text = load(value.id, locate(value, pass, false));
      if (loads && is_inner(value.axes)) {
        before += fmt::format("{} ahead{}[AHEAD];\n", type_name(of), i);
        *loads += fmt::format("ahead{}[u] = {};\n", i, text);
        text = fmt::format("ahead{}[u]", i);
      }
    } else if (value.is == kind::position) {
      const auto at = locate(value, pass, false);
      text = at.step.empty() ? splat(of, at.start)
                             : fmt::format("{} + {} * {}", at.start, lane_numbers("long"), at.step);
    } else if (value.is == kind::total) {
      const auto is_it = [&](const fused_task& task) { return task.id == value.id; };
      text = fmt::format("r{}", std::find_if(group_.tasks.begin(), group_.tasks.end(), is_it) -
                                    group_.tasks.begin());
    } else {
      text = value.is == kind::number ? scalar(value) : computed(all, value, pass);
    }
    (given || is_inner(value.axes) ? within : before) +=
        fmt::format("const {} {} = {};\n", type_name(of), name(i), text);
    if (!array.empty() && i >= *kept) {
      arrays += fmt::format("{} {}[KEPT];\n", type_name(of), array);
      within += fmt::format("{}[u] = {};\n", array, name(i));
    }
  }
}

} // namespace compute::detail::script
