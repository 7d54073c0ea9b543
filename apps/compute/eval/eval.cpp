#include "command.hpp"
#include "eval/array_job.hpp"
#include "eval/element_job.hpp"
#include "files/npy.hpp"
#include "files/print.hpp"

#include "language/lexer.hpp"

#include <fmt/core.h>

#include <unistd.h>

namespace compute::cli {

namespace {

void check_options(const eval_options& options, const load_options& load) {
  if (options.emit && (options.on_host || !options.out.empty()))
    throw usage_error{"--emit runs nothing, and so takes neither --host nor --out"};
  if (options.emit && (options.explain || !options.saves.empty()))
    throw usage_error{"--emit runs nothing, and so takes neither --explain nor --save"};
  if (options.explain && (options.on_host || load.wanted()))
    throw usage_error{"--explain prints the plan for a device, and so takes none of --host, "
                      "--clients and --seconds"};
  load.check();
  if ((options.emit || options.on_host) && (load.wanted() || options.batching))
    throw usage_error{fmt::format("{} uses no device, and so takes none of --clients, --seconds "
                                  "and --batching",
                                  options.emit ? "--emit" : "--host")};
  if (load.as_json && options.out == "-")
    throw usage_error{"--json takes standard output for itself, so --out needs a file"};
}

/// A value to give out, and its file. Without one, it is printed.
struct destination {
  lang::wanted_output value;
  std::string path;
};

std::vector<destination> destinations_of(const eval_options& options, const expr::script& code) {
  std::vector<destination> all;
  const bool has_result = lang::access::root(code)->operands[1]->code != lang::op::block;
  if (has_result || options.saves.empty() || !options.out.empty())
    all.push_back({{}, options.out == "-" ? "" : options.out});
  for (const auto& save : options.saves) {
    const auto equals = save.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == save.size())
      throw usage_error{"--save takes NAME=FILE, not " + lang::mention(save)};
    const auto path = save.substr(equals + 1);
    if (std::any_of(all.begin(), all.end(), [&](const destination& x) { return x.path == path; }))
      throw usage_error{fmt::format("{} would be written twice", path)};
    all.push_back({{save.substr(0, equals)}, path});
  }
  return all;
}

void evaluate_line(host& on, const eval_options& options, const load_options& load) {
  check_options(options, load);
  const eval_input given{options};
  if (options.emit) {
    if (!given.is_element_wise)
      throw std::runtime_error{
          "--emit prints the one kernel of a script that runs for each element; "
          "this script works on whole arrays, and --explain prints its plan"};
    fmt::print("{}", emit_kernel(given, options));
    return;
  }
  const auto destinations = destinations_of(options, given.code);
  std::optional<load_run> clients;
  std::vector<files::array> values;
  if (given.is_element_wise && !given.differing_shapes() && options.saves.empty() &&
      !options.explain) {
    notice_doubts(given);
    values.push_back(run_for_each_element(on, given, options, load, clients));
  } else {
    std::vector<lang::wanted_output> wanted;
    wanted.reserve(destinations.size());
    for (const auto& next : destinations)
      wanted.push_back(next.value);
    const array_job job{given, options.reduce, std::move(wanted)};
    if (options.explain)
      fmt::print("{}", job.explain(on));
    if (options.explain && options.out.empty() && options.saves.empty())
      return;
    values = load.wanted()     ? job.run_under_load(on, options.batching, load, clients)
             : options.on_host ? job.run_on_host()
                               : job.run_on_device(on);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!destinations[i].path.empty())
      files::write_npy(destinations[i].path, values[i]);
    else if (!load.as_json)
      files::print(stdout, values[i], isatty(STDOUT_FILENO) != 0);
  }
  if (clients)
    clients->report(destinations[0].path.empty());
}

action declare_eval(arguments& line) {
  const auto options = std::make_shared<eval_options>();
  line.option("EXPRESSION", options->words,
              "The expression, then up to three .npy files: _1, _2, _3");
  line.option("--file", options->file, "Read a script from this file, in place of the expression");
  line.option("--let", options->lets,
              "NAME=VALUE: a number, an array as 1,2,3 or .npy, or a sparse matrix as .npz");
  line.option("--out", options->out, "Write the result to this .npy file");
  line.option("--save", options->saves, "NAME=FILE: write a variable's last value to a .npy file");
  line.option("--reduce", options->reduce, "Reduce the results to one", {"sum", "min", "max"});
  line.option("--real", options->real, "The real type; by default that of the arrays, or double",
              {"float", "double"});
  options->precision.declare(line, "How @ multiplies float32");
  line.option("--step-limit", options->step_limit,
              fmt::format("The most turns of loops; by default {}", expr::options{}.step_limit));
  line.flag("--fast-math", options->fast_math, "Let the device fuse, reorder and approximate");
  line.flag("--host", options->on_host, "Use the interpreter, and no device");
  line.flag("--emit", options->emit, "Print the kernel 'transform', and run nothing");
  line.flag("--explain", options->explain, "Print the plan, and run it only for --out or --save");
  line.flag("--batching", options->batching,
            "Let waiting requests merge also where that changes the last digits");
  const auto load = std::make_shared<load_options>();
  load->declare(line);
  line.footer("Examples:\n"
              "  compute eval 'pi * sqrt(2 + _1)' a.npy --out r.npy\n"
              "  compute eval 'k * _1 * _2' a.npy b.npy --let k=0.5 --reduce sum\n"
              "  compute eval 'softmax(_1 @ w + b, axis=1)' x.npy --let w=w.npy --let b=b.npy");
  return [options, load](host& on) { evaluate_line(on, *options, *load); };
}

const command eval_command{"eval", "Run an expression or a script on arrays", declare_eval};

} // namespace

} // namespace compute::cli
