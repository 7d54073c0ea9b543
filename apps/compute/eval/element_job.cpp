#include "eval/element_job.hpp"

#include "host.hpp"
#include "terminal/progress.hpp"

#include "compute/actors/stream.hpp"
#include "compute/algorithms/transform.hpp"
#include "language/checker.hpp"
#include "language/routine/arithmetic.hpp"
#include "language/routine/generator.hpp"
#include "language/routine/interpreter.hpp"

#include <cmath>

namespace compute::cli {

namespace {

/// A checked script with its data.
struct element_job {
  element_job(const eval_input& given, const eval_options& options);

  /// Returns the elements of each input.
  std::size_t count() const { return inputs.empty() ? 1 : inputs[0].values.size(); }

  const expr::script& code;
  const std::vector<eval_value>& inputs;
  const std::vector<eval_value>& bound;
  std::optional<reduce_op> reduction;
  lang::environment environment;
  lang::routine routine{};
};

/// Takes a job's results in order, and keeps them or reduces them.
class element_results {
public:
  explicit element_results(const element_job& job);

  /// Takes more results, or reductions of some.
  void add(std::span<const std::byte> values);

  files::array finish() &&;

private:
  std::optional<reduce_op> reduction_;
  expr::type type_;
  files::array array_;
  bool empty_ = true;
  std::int64_t whole_ = 0;
  long double real_ = 0;
};

element_job::element_job(const eval_input& given, const eval_options& options)
    : code{given.code}, inputs{given.inputs}, bound{given.lets}, environment{.options = given.how} {
  for (const auto& input : inputs)
    environment.inputs.push_back(input.type());
  if (options.emit && inputs.empty())
    environment.inputs.assign(lang::check_names(code).inputs, given.how.real);
  for (const auto& next : bound)
    environment.bindings.push_back({next.name, next.is_array, next.type()});
  routine = lang::lower(code, environment);
  if (routine.result.empty())
    lang::refuse_missing_result();
  if (options.reduce.empty())
    return;
  reduction = options.reduce == "sum"   ? reduce_op::sum
              : options.reduce == "min" ? reduce_op::min
                                        : reduce_op::max;
  if (const auto least = reduction == reduce_op::sum ? expr::type::int64 : expr::type::int32;
      routine.result_type() < least) {
    environment.result = least;
    routine = lang::lower(code, environment);
  }
}

element_results::element_results(const element_job& job)
    : reduction_{job.reduction}, type_{job.routine.result_type()}, array_{lang::storage_of(type_),
                                                                          {},
                                                                          {}} {
  if (reduction_ || job.inputs.empty())
    return;
  array_.shape = job.inputs[0].values.shape;
  array_.bytes.reserve(job.count() * array_.type.size);
}

void element_results::add(std::span<const std::byte> values) {
  if (!reduction_) {
    array_.bytes.insert(array_.bytes.end(), values.begin(), values.end());
    return;
  }
  for (std::size_t i = 0; i < values.size(); i += array_.type.size) {
    const auto [whole, real] = lang::load_as(type_, type_, &values[i]);
    const auto beats = [&](auto x, auto best) {
      return reduction_ == reduce_op::min ? x < best : x > best;
    };
    if (reduction_ == reduce_op::sum) {
      __builtin_add_overflow(whole_, whole, &whole_);
      real_ += real;
    } else if (empty_ || beats(whole, whole_) || beats(real, real_) || std::isnan(real)) {
      whole_ = whole;
      real_ = real;
    }
    empty_ = false;
  }
}

files::array element_results::finish() && {
  if (reduction_) {
    if (empty_ && reduction_ != reduce_op::sum)
      throw std::runtime_error{"an empty array has no minimum or maximum"};
    const lang::cell total{whole_, static_cast<double>(real_)};
    array_.bytes.resize(array_.type.size);
    lang::store(type_, &total, array_.bytes.data(), 1);
  }
  return std::move(array_);
}

void run_on_host(const element_job& job, element_results& results) {
  constexpr std::size_t chunk = 4096;
  std::vector<lang::bound_value> bound;
  bound.reserve(job.bound.size());
  for (const auto& next : job.bound)
    bound.push_back({next.type(), next.values.bytes});
  lang::interpreter machine{job.routine, std::move(bound)};
  terminal::progress bar{"eval"};
  const auto count = job.count();
  std::vector<std::byte> part;
  for (std::size_t done = 0; done < count; done += chunk) {
    std::vector<const std::byte*> inputs;
    inputs.reserve(job.inputs.size());
    for (const auto& input : job.inputs)
      inputs.push_back(&input.values.bytes[done * input.values.type.size]);
    const auto length = std::min(chunk, count - done);
    part.resize(length * lang::storage_of(job.routine.result_type()).size);
    machine.run(inputs, part.data(), length);
    results.add(part);
    if (count > chunk)
      bar.show(static_cast<double>(done + length) / static_cast<double>(count));
  }
}

using raw_chunk = host_array<std::byte>;

/// Every transform is sent three arrays, and takes as many as it has inputs.
using three_chunks = std::tuple<raw_chunk, raw_chunk, raw_chunk>;
using chunk_adapter = detail::typed_adapter<three_chunks, std::tuple<raw_chunk>>;

constexpr std::size_t chunks_in_flight = 4;

/// Returns a view of bytes that outlive it.
raw_chunk borrow(std::span<const std::byte> bytes) {
  return detail::access::make<raw_chunk>(detail::host_memory{
      std::make_shared<std::byte>(), const_cast<std::byte*>(bytes.data()), bytes.size()});
}

caf::actor spawn_transform(host& on, const element_job& job, const detail::actor_options& actor,
                           std::shared_ptr<detail::message_adapter> typed) {
  using detail::role_kind;
  detail::transform_description what{
      .code = job.code, .options = job.environment.options, .actor = actor};
  what.actor.add(on.where());
  for (const auto& input : job.inputs)
    what.roles.push_back({{role_kind::in, input.values.type}});
  if (job.inputs.empty())
    what.roles.push_back({{role_kind::in, element_type_of<std::uint8_t>}});
  for (std::size_t i = 0; i < job.bound.size(); ++i) {
    const auto& value = job.bound[i].values;
    const auto& [name, is_array, stored] = job.environment.bindings[i];
    what.roles.push_back({{.kind = role_kind::fixed,
                           .type = value.type,
                           .request = {.resident = is_array},
                           .value = is_array ? detail::to_operand(value_of(
                                                   on.mgr().make_buffer(value.bytes, on.where())))
                                             : detail::to_operand(value.bytes)},
                          name});
  }
  what.roles.push_back({{role_kind::out, lang::storage_of(job.routine.result_type())}});
  if (job.reduction)
    what.reduction = *job.reduction;
  const auto spawned = value_of(detail::run_now(
      *detail::access::state(on.mgr()), detail::algorithm_task(spec_of(what), std::move(typed))));
  return std::any_cast<caf::actor>(spawned);
}

/// Returns the elements of a chunk, such that those in flight fill half of the device at most.
std::size_t chunk_length(const device& where, const element_job& job) {
  auto room = where.global_memory;
  for (const auto& value : job.bound)
    room -= std::min(room, value.values.bytes.size());
  auto element_bytes = lang::storage_of(job.routine.result_type()).size;
  for (const auto& input : job.inputs)
    element_bytes += input.values.type.size;
  const auto bytes =
      std::min({room / (2 * chunks_in_flight), where.max_allocation, std::size_t{64} << 20});
  return std::max<std::size_t>(bytes / element_bytes / 16, 1) * 16;
}

void run_on_device(host& on, const element_job& job, const detail::actor_options& actor,
                   element_results& results) {
  const auto receiver = caf::actor_cast<chunk_adapter::handle>(
      spawn_transform(on, job, actor, std::make_shared<chunk_adapter>()));
  const auto count = job.count();
  const auto length = chunk_length(value_of(on.mgr().default_device()), job);
  const std::array<std::byte, 1> no_input{};
  std::size_t sent = 0;
  const auto produce = [&]() -> std::optional<three_chunks> {
    if (sent == count)
      return std::nullopt;
    const auto part = std::min(length, count - sent);
    std::array<raw_chunk, 3> chunks{borrow(no_input)};
    for (std::size_t i = 0; i < job.inputs.size(); ++i) {
      const auto& input = job.inputs[i];
      chunks[i] = borrow(std::span{input.values.bytes}.subspan(sent * input.values.type.size,
                                                               part * input.values.type.size));
    }
    sent += part;
    return std::tuple_cat(std::move(chunks));
  };
  terminal::progress bar{"eval"};
  std::size_t done = 0;
  const auto consume = [&](const raw_chunk& values) {
    results.add(values);
    done = std::min(done + length, count);
    if (count > length)
      bar.show(static_cast<double>(done) / static_cast<double>(count));
  };
  value_of(stream_through(on.system(), receiver, produce, consume, {.chunks = chunks_in_flight}));
}

/// Each request holds the whole inputs.
load_run run_under_load(host& on, const element_job& job, detail::actor_options actor,
                        const load_options& load) {
  std::vector<detail::operand> request;
  request.reserve(job.inputs.size());
  for (const auto& input : job.inputs)
    request.push_back(shared_input(on, input.values.bytes));
  if (request.empty())
    request.push_back(shared_input(on, std::array<std::byte, 1>{}));
  load.prepare(actor, request);
  return {on, load, spawn_transform(on, job, actor, std::make_shared<detail::operand_adapter>()),
          request};
}

} // namespace

std::string emit_kernel(const eval_input& given, const eval_options& options) {
  const element_job job{given, options};
  if (job.reduction)
    notify("this kernel gives the elements, without their reduction");
  return lang::generate_kernel(job.routine);
}

files::array run_for_each_element(host& on, const eval_input& given, const eval_options& options,
                                  const load_options& load, std::optional<load_run>& clients) {
  const element_job job{given, options};
  // Checking has already computed a constant.
  const bool is_constant =
      job.inputs.empty() && job.routine.body.empty() && job.routine.result.size() == 1;
  element_results results{job};
  detail::actor_options actor;
  if (options.batching)
    actor.add(detail::batch_rule{});
  if (load.wanted()) {
    const auto& answer = clients.emplace(run_under_load(on, job, actor, load)).last_answer().at(0);
    results.add({answer.host.data, answer.host.bytes});
  } else if (options.on_host || is_constant) {
    run_on_host(job, results);
  } else {
    run_on_device(on, job, actor, results);
  }
  return std::move(results).finish();
}

} // namespace compute::cli
