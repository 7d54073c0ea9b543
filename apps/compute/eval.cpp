#include "command.hpp"
#include "eval_job.hpp"
#include "files/npy.hpp"
#include "files/print.hpp"
#include "host.hpp"
#include "load.hpp"
#include "terminal/progress.hpp"

#include "compute/actors/stream.hpp"
#include "compute/algorithms/transform.hpp"
#include "language/routine/generator.hpp"

#include <fmt/core.h>

#include <unistd.h>

namespace compute::cli {

namespace {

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

caf::actor spawn_transform(host& on, const eval_job& job, const detail::actor_options& actor,
                           std::shared_ptr<detail::message_adapter> typed) {
  using detail::role_kind;
  detail::transform_description what{
      .code = job.code, .options = job.environment.options, .actor = actor};
  what.actor.add(on.where());
  for (const auto& input : job.inputs)
    what.roles.push_back({{role_kind::in, input.type}});
  if (job.inputs.empty())
    what.roles.push_back({{role_kind::in, element_type_of<std::uint8_t>}});
  for (std::size_t i = 0; i < job.bound.size(); ++i) {
    const auto& value = job.bound[i];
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
std::size_t chunk_length(const device& where, const eval_job& job) {
  auto room = where.global_memory;
  for (const auto& value : job.bound)
    room -= std::min(room, value.bytes.size());
  auto element_bytes = lang::storage_of(job.routine.result_type()).size;
  for (const auto& input : job.inputs)
    element_bytes += input.type.size;
  const auto bytes =
      std::min({room / (2 * chunks_in_flight), where.max_allocation, std::size_t{64} << 20});
  return std::max<std::size_t>(bytes / element_bytes / 16, 1) * 16;
}

void run_on_device(host& on, const eval_job& job, const detail::actor_options& actor,
                   eval_results& results) {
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
      chunks[i] =
          borrow(std::span{input.bytes}.subspan(sent * input.type.size, part * input.type.size));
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
load_run run_under_load(host& on, const eval_job& job, detail::actor_options actor,
                        const load_options& load) {
  std::vector<detail::operand> request;
  request.reserve(job.inputs.size());
  for (const auto& input : job.inputs)
    request.push_back(shared_input(on, input.bytes));
  if (request.empty())
    request.push_back(shared_input(on, std::array<std::byte, 1>{}));
  load.prepare(actor, request);
  return {on, load, spawn_transform(on, job, actor, std::make_shared<detail::operand_adapter>()),
          request};
}

void check_options(const eval_options& options, const load_options& load) {
  if (options.emit && (options.on_host || !options.out.empty()))
    throw usage_error{"--emit runs nothing, and so takes neither --host nor --out"};
  load.check();
  if ((options.emit || options.on_host) && (load.wanted() || options.batching))
    throw usage_error{fmt::format("{} uses no device, and so takes none of --clients, --seconds "
                                  "and --batching",
                                  options.emit ? "--emit" : "--host")};
  if (load.as_json && options.out == "-")
    throw usage_error{"--json takes standard output for itself, so --out needs a file"};
}

void evaluate_line(host& on, const eval_options& options, const load_options& load) {
  check_options(options, load);
  const eval_job job{options};
  if (options.emit) {
    if (job.reduction)
      fmt::print(stderr, "compute: this kernel gives the elements, without their reduction\n");
    fmt::print("{}", lang::generate_kernel(job.routine));
    return;
  }
  // Checking has already computed a constant.
  const bool is_constant =
      job.inputs.empty() && job.routine.body.empty() && job.routine.result.size() == 1;
  eval_results results{job};
  detail::actor_options actor;
  if (options.batching)
    actor.add(detail::batch_rule{});
  std::optional<load_run> clients;
  if (load.wanted()) {
    const auto& answer = clients.emplace(run_under_load(on, job, actor, load)).last_answer().at(0);
    results.add({answer.host.data, answer.host.bytes});
  } else if (options.on_host || is_constant) {
    run_on_host(job, results);
  } else {
    run_on_device(on, job, actor, results);
  }
  const auto values = std::move(results).finish();
  const bool has_file = !options.out.empty() && options.out != "-";
  if (has_file)
    files::write_npy(options.out, values);
  else if (!load.as_json)
    files::print(stdout, values, isatty(STDOUT_FILENO) != 0);
  if (clients)
    clients->report(!has_file);
}

action declare_eval(arguments& line) {
  const auto options = std::make_shared<eval_options>();
  line.option("EXPRESSION", options->words,
              "The expression, then up to three .npy files: _1, _2, _3");
  line.option("--file", options->file, "Read a script from this file, in place of the expression");
  line.option("--let", options->lets, "NAME=VALUE: a number, or for an array 1,2,3 or a .npy file");
  line.option("--out", options->out, "Write the result to this .npy file");
  line.option("--reduce", options->reduce, "Reduce the results to one", {"sum", "min", "max"});
  line.option("--real", options->real, "The real type; by default that of the arrays, or double",
              {"float", "double"});
  line.option("--step-limit", options->step_limit,
              fmt::format("The most turns of loops for one element; by default {}",
                          expr::options{}.step_limit));
  line.flag("--fast-math", options->fast_math, "Let the device fuse, reorder and approximate");
  line.flag("--host", options->on_host, "Use the interpreter, and no device");
  line.flag("--emit", options->emit, "Print the kernel 'transform', and run nothing");
  line.flag("--batching", options->batching,
            "Let waiting requests merge also where that changes the last digits");
  const auto load = std::make_shared<load_options>();
  load->declare(line);
  line.footer("Examples:\n"
              "  compute eval 'pi * sqrt(2 + _1)' a.npy --out r.npy\n"
              "  compute eval 'k * _1 * _2' a.npy b.npy --let k=0.5 --reduce sum");
  return [options, load](host& on) { evaluate_line(on, *options, *load); };
}

const command eval_command{"eval", "Evaluate an expression for each element of arrays",
                           declare_eval};

} // namespace

} // namespace compute::cli
