#include "command.hpp"
#include "data/outputs.hpp"
#include "host.hpp"
#include "run/run_images.hpp"
#include "run/run_request.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace compute::cli {

namespace {

struct run_options {
  std::string file;
  std::string kernel;
  std::string global;
  std::string local;
  std::string offset;
  std::vector<std::string> macros;
  std::vector<std::string> include_dirs;
  std::string language_version;
  std::vector<std::string> build_flags;
  std::vector<std::string> pixel_uses;
  std::optional<std::size_t> repeat;
  bool independent = false;
  load_options load;
  std::vector<std::string> words;
};

/// An array or picture on the device, which each run starts from its host contents.
class resident_data {
public:
  resident_data(manager& mgr, run_data data, std::string output)
      : data_{std::move(data)}, output_{std::move(output)} {
    const auto shape = data_.image;
    if (shape.size.empty()) {
      array_ = value_of(mgr.make_buffer<std::byte>(data_.size_in_bytes));
      values_ = value_of(mgr.make_host_array<std::byte>(data_.bytes.size()));
      std::copy(data_.bytes.begin(), data_.bytes.end(), values_.begin());
    } else {
      picture_ = value_of(mgr.make_image(shape));
      pixels_ = value_of(mgr.make_host_image(shape));
      data_.bytes.resize(pixels_.bytes().size());
      std::copy(data_.bytes.begin(), data_.bytes.end(), pixels_.bytes().begin());
    }
    data_.bytes = std::vector<std::byte>{};
  }

  detail::role role() const { return (is_image() ? fixed{picture_} : fixed{array_}).description; }

  void upload() const {
    value_of(is_image()        ? picture_.write(pixels_)
             : values_.empty() ? array_.fill({})
                               : array_.write(values_));
  }

  void wait() const { value_of(is_image() ? picture_.ready() : array_.ready()); }

  void download() {
    if (output_.empty())
      return;
    if (is_image()) {
      const auto result = value_of(picture_.read());
      data_.bytes.assign(result.bytes().begin(), result.bytes().end());
    } else {
      data_.bytes.resize(array_.size());
      value_of(array_.read_into(data_.bytes));
    }
  }

  void save() {
    if (!output_.empty())
      save_output(output_, std::move(data_));
  }

private:
  bool is_image() const noexcept { return !data_.image.size.empty(); }

  run_data data_;
  std::string output_;
  buffer<std::byte> array_;
  host_array<std::byte> values_;
  image picture_;
  host_image pixels_;
};

program build_file(manager& mgr, const run_options& options) {
  build_options settings{.include_dirs = options.include_dirs,
                         .language_version = options.language_version};
  for (const auto& flag : options.build_flags)
    settings.raw += ' ' + flag;
  for (const auto& macro : options.macros) {
    const auto equals = macro.find('=');
    settings.macros[macro.substr(0, equals)] =
        equals == std::string::npos ? "1" : macro.substr(equals + 1);
  }
  return value_of(mgr.build(source::file(options.file), settings));
}

const kernel_info& kernel_named(const program& built, const run_options& options) {
  std::string names;
  for (const auto& kernel : built.kernels()) {
    if (kernel.name == options.kernel)
      return kernel;
    names += (names.empty() ? "" : ", ") + kernel.name;
  }
  throw std::runtime_error{fmt::format("{} has no kernel '{}'; it has: {}", options.file,
                                       options.kernel, names.empty() ? "none" : names)};
}

/// Takes an array or a picture, and returns its role.
using memory_binder = std::function<detail::role(const run_argument&, run_data)>;

/// Loads the ARGs, and gives `kernel` its range and a role for each.
void bind_arguments(const run_options& options, const program& built, nd_range range,
                    detail::kernel_description& kernel, const memory_binder& bind) {
  using kind = run_argument::kind;
  const auto& info = kernel_named(built, options);
  const auto parameters = parameters_of(built, info, options.pixel_uses);
  const auto given = parse_run_arguments(options.words, info, parameters);
  std::vector<run_data> data(given.size());
  std::optional<run_data> first_image;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i].output == "-" && options.load.as_json)
      throw usage_error{"--json takes standard output for itself, so each output needs a file"};
    (takes_image(parameters[i]) ? check_output : check_npy_output)(given[i].output);
    if (given[i].is > kind::inout || given[i].is == kind::out ||
        parameters[i].kind == parameter_kind::value)
      continue;
    data[i] = load_input(given[i], parameters[i]);
    if (range.global.empty())
      range.global = data[i].items();
    if (!first_image && takes_image(parameters[i]))
      first_image = {
          .shape = data[i].shape, .pixels = data[i].pixels, .file_type = data[i].file_type};
  }
  if (range.global.empty())
    throw usage_error{"--global is needed, as there is no input to take a range from"};
  kernel.range = {range};

  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto& parameter = parameters[i];
    const auto& [is, input, output, count, sampling, is_raw] = given[i];
    if (is == kind::out && takes_image(parameter))
      data[i] =
          describe_image(output, parameter, range.global, first_image ? &*first_image : nullptr);
    else if (is == kind::out || is == kind::scratch || is == kind::local)
      data[i] = describe_zeros(parameter, count, range.global);
    if (takes_image(parameter) && !output.empty())
      check_image_path(output, data[i]);

    if (is == kind::sampler)
      kernel.roles.push_back(fixed{sampling}.description);
    else if (is == kind::local)
      kernel.roles.push_back(local<std::byte>{data[i].size_in_bytes}.description);
    else if (is == kind::null)
      kernel.roles.push_back(fixed{nullptr}.description);
    else if (is == kind::count)
      kernel.roles.push_back({detail::role_kind::count, parameter.type});
    else if (parameter.kind == parameter_kind::value)
      kernel.roles.push_back({.kind = detail::role_kind::fixed,
                              .type = parameter.type,
                              .value = detail::to_operand(load_value(given[i], parameter))});
    else
      kernel.roles.push_back(bind(given[i], std::move(data[i])));
  }
}

caf::actor spawn_kernel(host& on, const detail::kernel_description& kernel,
                        std::shared_ptr<detail::message_adapter> typed) {
  return std::any_cast<caf::actor>(value_of(detail::run_now(
      *detail::access::state(on.mgr()), detail::spawn_task(kernel, std::move(typed)))));
}

/// The times of one part of each run.
struct stopwatch {
  template <class Work>
  void time(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    samples.emplace_back(std::chrono::steady_clock::now() - start);
  }

  void report(const char* name) {
    std::sort(samples.begin(), samples.end());
    fmt::print(stderr, "{:<20} median {:.3f} ms, least {:.3f} ms\n", name,
               samples[samples.size() / 2].count(), samples.front().count());
  }

  std::vector<std::chrono::duration<double, std::milli>> samples;
};

/// Runs the kernel on arrays that stay on the device, so that each part of a run can be timed.
void run_resident(host& on, const run_options& options, const program& built,
                  const nd_range& range) {
  detail::kernel_description kernel{built, options.kernel};
  std::vector<resident_data> memory;
  bind_arguments(options, built, range, kernel, [&](const run_argument& given, run_data data) {
    return memory.emplace_back(on.mgr(), std::move(data), given.output).role();
  });
  const auto receiver =
      caf::actor_cast<actor_of<void(launch)>>(spawn_kernel(on, kernel, detail::make_adapter()));

  caf::scoped_actor self{on.system()};
  const auto each = [&](auto action) {
    for (auto& next : memory)
      std::invoke(action, next);
  };
  stopwatch uploads;
  stopwatch launches;
  stopwatch downloads;
  for (std::size_t i = 0; i < options.repeat.value_or(1); ++i) {
    uploads.time([&] {
      each(&resident_data::upload);
      each(&resident_data::wait);
    });
    launches.time([&] {
      caf::expected<void> done;
      detail::request(self, receiver, launch{})
          .receive([] {}, [&](caf::error& error) { done = std::move(error); });
      value_of(std::move(done));
      each(&resident_data::wait);
    });
    downloads.time([&] { each(&resident_data::download); });
  }
  each(&resident_data::save);
  if (!options.repeat)
    return;
  fmt::print(stderr, "{} runs on {}\n", *options.repeat, built.device().name);
  uploads.report("transfer to device");
  launches.report("kernel");
  downloads.report("transfer to host");
}

/// Runs the kernel on arrays that come with each request, as the clients of a service send them.
void run_requests(host& on, const run_options& options, const program& built,
                  const nd_range& range) {
  detail::kernel_description kernel{
      .code = built, .name = options.kernel, .independent = options.independent};
  run_request request;
  bool prints = false;
  bind_arguments(options, built, range, kernel, [&](const run_argument& given, run_data data) {
    prints = prints || given.output == "-";
    return request.add(on, given, std::move(data));
  });
  options.load.prepare(kernel.actor, request.values());
  const auto receiver = spawn_kernel(on, kernel, std::make_shared<detail::operand_adapter>());
  if (!options.load.wanted()) {
    request.save(value_of(on.ask_untyped(receiver, request.values())));
    return;
  }
  const load_run clients{on, options.load, receiver, request.values()};
  request.save(clients.last_answer());
  clients.report(prints);
}

void run_kernel(host& on, const run_options& options) {
  const nd_range range{parse_dims(options.global, "--global"), parse_dims(options.local, "--local"),
                       parse_dims(options.offset, "--offset")};
  if (options.repeat == 0U)
    throw usage_error{"--repeat needs at least 1"};
  options.load.check();
  const bool as_requests = options.independent || options.load.wanted();
  if (as_requests && options.repeat)
    throw usage_error{"--repeat times the parts of a lone run, and so takes none of --clients, "
                      "--seconds and --independent"};
  const auto built = build_file(on.mgr(), options);
  if (as_requests)
    run_requests(on, options, built, range);
  else
    run_resident(on, options, built, range);
}

action declare_run(arguments& line) {
  const auto options = std::make_shared<run_options>();
  line.option("FILE", options->file, "An OpenCL C file");
  line.option("KERNEL", options->kernel, "The kernel's name");
  line.option("ARG", options->words, "One for each parameter");
  line.require("FILE");
  line.require("KERNEL");
  line.option("--global", options->global, "The range, as 4,4; by default the first input's size");
  line.option("--local", options->local, "The size of a work group");
  line.option("--offset", options->offset, "The first global id");
  line.option("-D", options->macros, "Define a macro: NAME or NAME=VALUE");
  line.option("-I", options->include_dirs, "Search a folder for headers");
  line.option("--cl-std", options->language_version, "The version of OpenCL C, such as 2.0");
  line.option("--option", options->build_flags, "Any further build option");
  line.option("--image", options->pixel_uses,
              "NAME=float|uint|int: how the kernel takes an image's channels");
  line.option("--repeat", options->repeat, "Run N times from the same inputs, and report times");
  line.flag("--independent", options->independent,
            "Declare that each work item uses only its own elements, so that requests may merge");
  options->load.declare(line);
  line.footer("ARG is one of:\n"
              "  in:a.npy                 an input; for an image, also a PNG or JPEG file\n"
              "  raw:FILE                 an input that is the bytes of any file\n"
              "  out:c.npy[:COUNT]        a zeroed output, shaped like the range; - prints it\n"
              "  inout:x.npy:y.npy        read x, write y\n"
              "  local:N, scratch:N       N elements\n"
              "  sampler:linear,repeat,normalized\n"
              "  null                     a null pointer\n"
              "  count                    an integer that gets the number of work items\n"
              "  7, -2.5e3, 1,2,3,4       a scalar or vector");
  return [options](host& on) { run_kernel(on, *options); };
}

const command run_command{"run", "Run a kernel on arrays and pictures", declare_run};

} // namespace

} // namespace compute::cli
