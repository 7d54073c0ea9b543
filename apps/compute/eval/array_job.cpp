#include "eval/array_job.hpp"

#include "host.hpp"
#include "terminal/progress.hpp"

#include "actors/pipeline/dataflow.hpp"
#include "algorithms/script/script_planner.hpp"
#include "compute/arrays.hpp"
#include "language/arrays/parts.hpp"
#include "language/parser.hpp"
#include "language/routine/arithmetic.hpp"
#include "language/spellings.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

using detail::operand;
using detail::role_kind;
using detail::value_layout;

/// The bytes of the inputs in one part, unless the temporaries need smaller ones.
constexpr std::size_t part_bytes = std::size_t{64} << 20;

lang::array_environment environment_for(const eval_input& given) {
  lang::array_environment with{.options = given.how};
  for (const auto& next : given.inputs)
    with.bindings.push_back(
        {.stored = next.type(), .rank = next.values.shape.size(), .narrow = next.narrow()});
  for (const auto& next : given.lets) {
    auto& binding = with.bindings.emplace_back(lang::array_binding{next.name, next.type()});
    binding.narrow = next.narrow();
    binding.is_sparse = next.entries.has_value();
    if (next.is_array)
      binding.rank = next.values.shape.size();
    else
      binding.constant = lang::load_as(next.type(), next.type(), next.values.bytes.data());
  }
  return with;
}

expr::script with_reduction(const expr::script& code, const std::string& reduction) {
  lang::term_fields root = *lang::access::root(code);
  auto& result = root.operands[1];
  if (reduction.empty() || result->code == lang::op::block)
    return code;
  result = lang::make_library_call(reduction, {result}, result->position);
  return lang::access::wrap<expr::script>(lang::make_term(std::move(root)));
}

/// Returns an operand for bytes that outlive it.
operand lend(const lang::host_view& view, const lang::array_binding& binding) {
  operand result{.host = {std::make_shared<std::byte>(), const_cast<std::byte*>(view.bytes.data()),
                          view.bytes.size()},
                 .pitch = view.entries};
  if (binding.is_sparse)
    result.shape.size = {view.lengths[1], view.lengths[0]};
  else if (binding.rank)
    result.axes = view.lengths;
  return result;
}

/// Returns roles in which the arrays that are not `sent` are constants.
std::vector<detail::script_role> roles_for(host& on, const lang::graph& code,
                                           std::span<const lang::host_view> bound,
                                           const std::vector<bool>& sent) {
  std::vector<detail::script_role> roles;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const auto& [name, stored, rank, constant, is_sparse, narrow] = code.bindings[i];
    auto& role =
        roles.emplace_back(detail::script_role{rank && sent[i] ? role_kind::in : role_kind::fixed,
                                               {is_sparse ? value_layout::sparse
                                                : rank    ? value_layout::tensor
                                                          : value_layout::single,
                                                narrow.value_or(lang::storage_of(stored)),
                                                {.resident = rank && !sent[i]}},
                                               name.value_or(fmt::format("_{}", i + 1)),
                                               rank.value_or(0)});
    if (role.kind == role_kind::fixed)
      role.value = lend(bound[i], code.bindings[i]);
    if (role.form.where.resident) {
      const auto upload =
          detail::upload_task({std::exchange(role.value.host, {})}, false, on.where());
      role.value.resident = std::any_cast<operand>(
                                value_of(detail::run_now(*detail::access::state(on.mgr()), upload)))
                                .resident;
    }
  }
  for (const auto id : code.outputs)
    roles.push_back(
        {role_kind::out, {value_layout::tensor, lang::storage_of(code[id].of)}, std::nullopt});
  return roles;
}

std::vector<operand> request_of(const lang::graph& code, std::span<const lang::host_view> bound,
                                const std::vector<bool>& sent) {
  std::vector<operand> request;
  for (std::size_t i = 0; i < bound.size(); ++i)
    if (sent[i] && code.bindings[i].rank)
      request.push_back(lend(bound[i], code.bindings[i]));
  return request;
}

std::vector<lang::host_value> values_of(const lang::graph& code, std::span<const operand> reply) {
  std::vector<lang::host_value> values;
  for (std::size_t i = 0; i < reply.size(); ++i) {
    const auto& memory = reply[i].host;
    values.push_back({code[code.outputs[i]].of,
                      reply[i].axes.value(),
                      {memory.data, memory.data + memory.bytes}});
  }
  return values;
}

std::vector<files::array> arrays_of(std::vector<lang::host_value> values) {
  std::vector<files::array> arrays;
  arrays.reserve(values.size());
  for (auto& [stored, lengths, bytes] : values)
    arrays.push_back({lang::storage_of(stored), std::move(lengths), std::move(bytes)});
  return arrays;
}

/// Throws the actor's error with its code.
std::vector<lang::host_value> ask_script(host& on, const caf::actor& receiver,
                                         const lang::graph& code, std::vector<operand> request) {
  const auto reply = on.ask_untyped(receiver, std::move(request));
  if (!reply)
    throw detail::failure_of(reply.error());
  return values_of(code, *reply);
}

detail::actor_options without_bounds(target where) {
  detail::actor_options options{where};
  options.bounds.bytes = std::numeric_limits<std::size_t>::max() / 2;
  return options;
}

caf::actor spawn_script(host& on, const expr::script& code, const lang::array_environment& with,
                        std::vector<detail::script_role> roles, detail::actor_options actor) {
  for (std::size_t i = 0; i < with.outputs.size(); ++i)
    roles[with.bindings.size() + i].name = with.outputs[i].name;
  const auto task = detail::script_task({code, std::move(roles), with.options, std::move(actor)},
                                        std::make_shared<detail::operand_adapter>());
  return std::any_cast<caf::actor>(
      value_of(detail::run_now(*detail::access::state(on.mgr()), task)));
}

std::shared_ptr<detail::script::script_planner>
plan_locally(host& on, const std::shared_ptr<const lang::graph>& code,
             const std::vector<detail::script_role>& roles) {
  using detail::script::script_planner;
  return std::static_pointer_cast<script_planner>(detail::program_builder::fitting(
      *detail::access::state(on.mgr()), {}, {}, [&](detail::program_builder& builder) {
        return std::make_shared<script_planner>(builder, code, detail::script::role_list{roles});
      }));
}

} // namespace

array_job::array_job(const eval_input& given, const std::string& reduction,
                     std::vector<lang::wanted_output> outputs)
    : code_{with_reduction(given.code, reduction)}, inputs_{given.inputs.size()},
      environment_{environment_for(given)} {
  environment_.outputs = std::move(outputs);
  for (const auto* const values : {&given.inputs, &given.lets})
    for (const auto& next : *values)
      bound_.push_back({next.values.shape, next.values.bytes, next.entries.value_or(0)});
  graph_ = lang::lower_arrays(code_, environment_);
  std::for_each(graph_.notices.begin(), graph_.notices.end(), notify);
  const auto is_float_product = [](const lang::node& x) {
    return x.kind == lang::node_kind::product && x.of == expr::type::float32;
  };
  if (given.how.precision != matmul_precision::full &&
      std::ranges::none_of(graph_.nodes, is_float_product))
    notify("--precision changes nothing, as the script has no product of float32");
  try {
    lang::measure(graph_, lang::sizes_of(graph_, bound_));
  } catch (const detail::failure& error) {
    const auto files = given.is_element_wise ? given.differing_shapes() : std::nullopt;
    throw files ? error.within(*files) : error;
  }
}

std::vector<files::array> array_job::run_on_host() const {
  return arrays_of(lang::interpret(graph_, bound_));
}

std::vector<bool> array_job::inputs_alone() const {
  std::vector<bool> sent(bound_.size());
  std::fill_n(sent.begin(), inputs_, true);
  return sent;
}

std::vector<files::array> array_job::run_on_device(host& on) const {
  const std::vector sent(bound_.size(), true);
  const auto actor = spawn_script(on, code_, environment_, roles_for(on, graph_, bound_, sent),
                                  without_bounds(on.where()));
  try {
    return arrays_of(ask_script(on, actor, graph_, request_of(graph_, bound_, sent)));
  } catch (const detail::failure& error) {
    if (error.code() != errc::out_of_memory || detail::route_of(on.where()) != 0)
      throw;
    if (auto values = run_in_parts(on))
      return arrays_of(std::move(*values));
    throw detail::failure{
        error.code(),
        fmt::format("{}; and the script cannot take the rows of its arrays a few at a time",
                    error.what())};
  }
}

std::optional<std::vector<lang::host_value>> array_job::run_in_parts(host& on) const {
  const auto largest =
      std::max_element(bound_.begin(), bound_.end(), [](const auto& x, const auto& y) {
        return x.bytes.size() < y.bytes.size();
      });
  if (largest == bound_.end() || largest->lengths.empty() || largest->bytes.empty())
    return std::nullopt;
  const auto rows = largest->lengths[0];
  auto with = environment_;
  with.has_plain_sums = true;
  const auto code = lang::lower_arrays(code_, with);
  auto part_rows = std::clamp<std::size_t>(part_bytes / (largest->bytes.size() / rows), 1, rows);
  terminal::progress bar{"eval"};
  const lang::pass_maker make_pass = [&](const auto& pass, auto first,
                                         const std::vector<bool>& divided) {
    const auto actor = detail::access::state(on.mgr())->spawn(
        plan_locally(on, pass, roles_for(on, *pass, first, divided)),
        std::make_shared<detail::operand_adapter>(), without_bounds({}));
    return [&, pass, actor, divided, done = 0.0](std::span<const lang::host_view> part) mutable {
      bar.show(
          std::exchange(done, done + static_cast<double>(part_rows) / static_cast<double>(rows)));
      return ask_script(on, actor, *pass, request_of(*pass, part, divided));
    };
  };
  // An array with as many rows as the largest may have them by chance.
  for (const bool is_alone : {false, true}) {
    std::vector<bool> divided;
    divided.reserve(bound_.size());
    for (const auto& next : bound_)
      divided.push_back(is_alone ? &next == &*largest
                                 : !next.lengths.empty() && next.lengths[0] == rows);
    for (bool repeats = true; std::exchange(repeats, false);) {
      try {
        if (auto values = lang::run_in_parts(code, bound_, divided, part_rows, make_pass))
          return values;
      } catch (const detail::failure& error) {
        if (error.code() != errc::out_of_memory || part_rows == 1)
          throw;
        part_rows = detail::divide_up(part_rows, 8);
        repeats = true;
      }
    }
  }
  return std::nullopt;
}

std::vector<files::array> array_job::run_under_load(host& on, bool batching,
                                                    const load_options& load,
                                                    std::optional<load_run>& clients) const {
  auto request = request_of(graph_, bound_, inputs_alone());
  for (auto& next : request)
    next.host = shared_input(on, {next.host.data, next.host.bytes}).host;
  detail::actor_options actor{on.where()};
  if (batching)
    actor.add(detail::batch_rule{});
  load.prepare(actor, request);
  clients.emplace(
      on, load,
      spawn_script(on, code_, environment_, roles_for(on, graph_, bound_, inputs_alone()), actor),
      request);
  return arrays_of(values_of(graph_, clients->last_answer()));
}

std::string array_job::explain(host& on) const {
  const auto sent = inputs_alone();
  return plan_locally(on, std::make_shared<const lang::graph>(graph_),
                      roles_for(on, graph_, bound_, sent))
      ->explain({request_of(graph_, bound_, sent), {}, {}});
}

void notice_doubts(const eval_input& given) {
  const auto& text = lang::access::root(given.code)->name;
  std::vector<std::string> notices;
  if (text.find('~') == std::string::npos) {
    lang::parse(text, &notices);
  } else {
    auto with = environment_for(given);
    for (std::size_t i = 0; i < given.inputs.size(); ++i)
      if (given.inputs[i].values.holds_bools)
        with.bindings[i].stored = expr::type::boolean;
    // Running the script reports its mistakes.
    if (const auto checked = detail::attempt([&] { return lang::lower_arrays(given.code, with); }))
      notices = checked->notices;
  }
  std::for_each(notices.begin(), notices.end(), notify);
}

} // namespace compute::cli
