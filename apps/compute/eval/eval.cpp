#include "command.hpp"
#include "data/outputs.hpp"
#include "eval/array_job.hpp"
#include "eval/bindings.hpp"
#include "eval/element_job.hpp"
#include "files/archive.hpp"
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
  if (options.emit && !options.archive.empty())
    throw usage_error{"--emit runs nothing, and so takes no --archive"};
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

/// A value to give out.
struct destination {
  lang::wanted_output value;
  /// Its .npy file, and its name in the archive.
  std::string path;
  std::optional<std::string> member;
  bool is_printed = false;
};

/// Reads each `--save`, and checks that all files can be written.
std::vector<destination> saved_values(const eval_options& options) {
  std::vector<destination> all;
  std::set<std::string> paths{options.out};
  const auto claim = [&](const std::string& path) {
    if (!paths.insert(path).second)
      throw usage_error{fmt::format("{} would be written twice", path)};
  };
  for (const auto& save : options.saves) {
    const auto equals = save.find('=');
    const bool is_bare = equals == std::string::npos;
    if (save.empty() || equals == 0 || equals + 1 == save.size() ||
        (is_bare && options.archive.empty()))
      throw usage_error{"--save takes NAME=FILE, or NAME with --archive, not " +
                        lang::mention(save)};
    const auto name = variable_named(save.substr(0, equals));
    if (!is_bare)
      claim(all.emplace_back(destination{{name}, save.substr(equals + 1), {}}).path);
    else if (std::ranges::find(all, name, &destination::member) == all.end())
      all.push_back({{name}, {}, name});
  }
  if (!options.archive.empty()) {
    claim(options.archive);
    files::check_archive_path(options.archive);
  }
  check_output(options.archive);
  check_npy_output(options.out);
  for (const auto& next : all)
    check_npy_output(next.path);
  return all;
}

void add_result(std::vector<destination>& all, const eval_options& options,
                const expr::script& code) {
  const bool has_result = lang::access::root(code)->operands[1]->code != lang::op::block;
  if (!has_result && !all.empty() && options.out.empty())
    return;
  destination result{.value = {},
                     .path = {},
                     .member = {},
                     .is_printed =
                         options.out == "-" || (options.out.empty() && options.archive.empty())};
  if (!result.is_printed)
    result.path = options.out;
  if (!options.archive.empty())
    result.member = "result";
  if (result.member && std::ranges::find(all, result.member, &destination::member) != all.end())
    throw usage_error{"--save result: the archive has the script's result under this name"};
  all.insert(all.begin(), std::move(result));
}

void give_out(std::vector<files::array> values, const std::vector<destination>& destinations,
              const std::string& archive, bool may_print) {
  std::vector<files::named_array> members;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& [value, path, member, is_printed] = destinations[i];
    if (!path.empty())
      files::write_npy(path, values[i]);
    if (is_printed && may_print)
      files::print(stdout, values[i], isatty(STDOUT_FILENO) != 0);
    if (member)
      members.push_back({*member, std::move(values[i])});
  }
  if (!archive.empty())
    files::write_archive(archive, members);
}

void evaluate_line(host& on, const eval_options& options, const load_options& load) {
  check_options(options, load);
  auto destinations = saved_values(options);
  const eval_input given{options};
  if (options.emit) {
    if (!given.is_element_wise)
      throw std::runtime_error{
          "--emit prints the one kernel of a script that runs for each element; "
          "this script works on whole arrays, and --explain prints its plan"};
    fmt::print("{}", emit_kernel(given, options));
    return;
  }
  add_result(destinations, options, given.code);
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
    if (options.explain && options.out.empty() && options.saves.empty() && options.archive.empty())
      return;
    values = load.wanted()     ? job.run_under_load(on, options.batching, load, clients)
             : options.on_host ? job.run_on_host()
                               : job.run_on_device(on);
  }
  give_out(std::move(values), destinations, options.archive, !load.as_json);
  if (clients)
    clients->report(destinations[0].is_printed);
}

action declare_eval(arguments& line) {
  const auto options = std::make_shared<eval_options>();
  line.option("EXPRESSION", options->words,
              "The expression, then up to three arrays, as .npy or FILE:NAME: _1, _2, _3");
  line.option("--file", options->file, "Read a script from this file, in place of the expression");
  line.option("--let", options->lets,
              "NAME=VALUE: a number, an array as 1,2,3, .npy or FILE:NAME, or a sparse .npz");
  line.option("--load", options->loads,
              "Bind the arrays of a .npz or safetensors file by their names");
  line.option("--out", options->out, "Write the result to this .npy file");
  line.option(
      "--save", options->saves,
      "NAME=FILE: write a variable's last value to a .npy file; NAME alone: to the archive");
  line.option("--archive", options->archive,
              "Write the result and each --save NAME to this .npz or .safetensors file");
  line.option("--reduce", options->reduce, "Reduce the results to one", {"sum", "min", "max"});
  line.option("--real", options->real, "The real type; by default that of the arrays, or double",
              {"float", "double"});
  options->precision.declare(line, "How @ multiplies float32");
  line.option("--step-limit", options->step_limit,
              fmt::format("The most turns of loops; by default {}", expr::options{}.step_limit));
  line.flag("--fast-math", options->fast_math, "Let the device fuse, reorder and approximate");
  line.flag("--host", options->on_host, "Use the interpreter, and no device");
  line.flag("--emit", options->emit, "Print the kernel 'transform', and run nothing");
  line.flag("--explain", options->explain,
            "Print the plan, and run it only if it has files to write");
  line.flag("--batching", options->batching,
            "Let waiting requests merge also where that changes the last digits");
  const auto load = std::make_shared<load_options>();
  load->declare(line);
  line.footer("Examples:\n"
              "  compute eval 'pi * sqrt(2 + _1)' a.npy --out r.npy\n"
              "  compute eval 'k * _1 * _2' a.npy b.npy --let k=0.5 --reduce sum\n"
              "  compute eval 'softmax(_1 @ w + b, axis=1)' x.npy --load model.safetensors");
  return [options, load](host& on) { evaluate_line(on, *options, *load); };
}

const command eval_command{"eval", "Run an expression or a script on arrays", declare_eval};

} // namespace

} // namespace compute::cli
