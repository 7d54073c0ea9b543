#include "command.hpp"
#include "data/inputs.hpp"
#include "data/outputs.hpp"
#include "files/convert.hpp"
#include "files/npy.hpp"
#include "files/print.hpp"
#include "host.hpp"
#include "matmul_check.hpp"
#include "precision.hpp"

#include "compute/algorithms/matmul.hpp"
#include "compute/algorithms/reduce.hpp"
#include "compute/float16.hpp"

#include <fmt/core.h>

#include <chrono>

namespace compute::cli {

namespace {

struct matmul_job {
  std::vector<std::string> paths;
  std::string out;
  std::string reduce;
  precision_option precision;
  std::optional<std::size_t> size;

  matmul_options options() const { return {.precision = precision.value()}; }

  reduce_op op() const {
    return reduce == "sum" ? reduce_op::sum : reduce == "min" ? reduce_op::min : reduce_op::max;
  }
};

/// Two arrays of one type, whose shapes fit.
struct factors {
  files::array a;
  files::array b;
  check::product_shape size;
  /// The product's shape. As in `numpy.matmul`, a 1-D factor adds no axis.
  std::vector<std::size_t> shape;
};

factors read_factors(const std::string& left, const std::string& right,
                     matmul_precision precision) {
  const auto read = [](const std::string& path) {
    auto values = array_place{path}.read();
    if (values.shape.empty() || values.shape.size() > 2)
      throw std::runtime_error{
          fmt::format("{}: its shape is {}, and a factor has 1 or 2 dimensions", path,
                      files::shape_text(values.shape))};
    return values;
  };
  auto a = read(left);
  auto b = read(right);
  if (a.shape.back() != b.shape.front())
    throw std::runtime_error{fmt::format(
        "shape mismatch: {} is {} and {} is {}, so {} columns meet {} rows", left,
        files::shape_text(a.shape), right, files::shape_text(b.shape), a.shape.back(), b.shape[0])};
  check::product_shape size{1, 1, b.shape[0]};
  std::vector<std::size_t> shape;
  if (a.shape.size() == 2)
    shape.push_back(size.m = a.shape[0]);
  if (b.shape.size() == 2)
    shape.push_back(size.n = b.shape[1]);
  const bool stays_narrow =
      detail::is_narrow(a.type) && a.type == b.type && detail::narrow_type_of(precision) == a.type;
  const auto type = stays_narrow ? a.type : files::product_type(a.type, b.type);
  return {files::convert(std::move(a), type, left), files::convert(std::move(b), type, right), size,
          shape};
}

template <class T>
files::array as_array(std::span<const T> values, std::vector<std::size_t> shape) {
  const auto bytes = std::as_bytes(values);
  return {element_type_of<T>, std::move(shape), {bytes.begin(), bytes.end()}};
}

factors seeded_factors(std::size_t n, const device& info) {
  if (n > 0 && n > info.max_allocation / sizeof(float) / n)
    throw std::runtime_error{
        fmt::format("a {0}x{0} matrix is too large: the device allocates {1} bytes at once", n,
                    info.max_allocation)};
  return {as_array<float>(check::seeded_values<float>(n * n, 1), {n, n}),
          as_array<float>(check::seeded_values<float>(n * n, 2), {n, n}),
          {n, n, n},
          {n, n}};
}

template <class T>
std::span<const T> values_of(const files::array& values) {
  return {reinterpret_cast<const T*>(values.bytes.data()), values.size()};
}

template <class T>
matrix<host_array<T>> host_matrix(host& on, const files::array& values, std::size_t rows,
                                  std::size_t columns) {
  auto data = value_of(on.mgr().make_host_array<T>(values.size(), on.where()));
  std::copy_n(values_of<T>(values).data(), data.size(), data.data());
  return {std::move(data), rows, columns};
}

template <class T>
void print_number(T value) {
  fmt::print("{}\n",
             files::format_value(element_type_of<T>, std::as_bytes(std::span{&value, 1}).data()));
}

/// The sum of integers takes 64 bits.
template <class T>
using reduced = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;

template <class Factor>
void multiply(host& on, const matmul_job& job, const factors& given) {
  using T = std::conditional_t<sizeof(Factor) == 2, float, Factor>;
  auto a = host_matrix<Factor>(on, given.a, given.size.m, given.size.k);
  auto b = host_matrix<Factor>(on, given.b, given.size.k, given.size.n);
  if (job.reduce.empty()) {
    const auto matmul = value_of(
        on.mgr().spawn_matmul<host_array<Factor>, host_array<T>>(job.options(), on.where()));
    const auto c = value_of(ask(matmul, std::move(a), std::move(b)));
    const auto product = as_array<T>(c.data, given.shape);
    if (job.out.empty())
      files::print(stdout, product, true);
    else
      files::write_npy(job.out, product);
    return;
  }
  const auto matmul =
      value_of(on.mgr().spawn_matmul<host_array<Factor>, buffer<T>>(job.options(), on.where()));
  const auto reduce = value_of(on.mgr().spawn_reduce<buffer<T>, reduced<T>>(job.op(), on.where()));
  const auto c = value_of(ask(matmul, std::move(a), std::move(b)));
  const auto number = value_of(ask(reduce, c.data));
  if (!job.out.empty())
    files::write_npy(job.out, as_array<T>(value_of(c.data.read()), given.shape));
  print_number(number);
}

/// Returns the seconds of the quickest of several runs. The first loads the kernels.
double best_time(const std::function<void()>& run) {
  using clock = std::chrono::steady_clock;
  run();
  auto best = clock::duration::max();
  const auto end = clock::now() + std::chrono::milliseconds{300};
  do {
    const auto start = clock::now();
    run();
    best = std::min(best, clock::now() - start);
  } while (clock::now() < end);
  return std::chrono::duration<double>{best}.count();
}

/// Multiplies seeded matrices that are on the device, and reports the speed.
void demonstrate(host& on, const matmul_job& job) {
  using resident = matrix<buffer<float>>;
  auto& mgr = on.mgr();
  // Resident factors stay where they are put, so of several nodes this measures the first.
  const auto nodes = on.nodes();
  auto info = nodes.empty() ? value_of(mgr.default_device()) : on.chosen_on(nodes.front());
  info.name += nodes.empty() ? "" : " at " + info.node;
  const auto n = job.size.value_or(info.type == device_type::cpu ? 1024 : 4096);
  const auto given = seeded_factors(n, info);
  const auto upload = [&](const files::array& values) {
    return resident{
        value_of(mgr.make_buffer(host_matrix<float>(on, values, n, n).data, on.where())), n, n};
  };
  const auto a = upload(given.a);
  const auto b = upload(given.b);
  const auto matmul = value_of(mgr.spawn_matmul<buffer<float>>(job.options(), on.where()));
  const auto reduce = value_of(
      mgr.spawn_reduce<buffer<float>>(job.reduce.empty() ? reduce_op::sum : job.op(), on.where()));
  resident c;
  const auto seconds = best_time([&] {
    c = {};
    c = value_of(ask(matmul, a, b));
    value_of(c.data.ready());
  });
  const auto number = value_of(ask(reduce, c.data));
  const auto product = value_of(c.data.read());
  const auto error = check::product_error<float>(given.size, values_of<float>(given.a),
                                                 values_of<float>(given.b), product);
  if (!(error <= check::allowed_error<float>(given.size, job.precision.value())))
    throw std::runtime_error{
        fmt::format("the product is wrong: its relative error is {:.2g}", error)};
  if (!job.out.empty())
    files::write_npy(job.out, as_array<float>(product, given.shape));
  // With --reduce, the number is the result, and the rest is a message.
  fmt::print(job.reduce.empty() ? stdout : stderr,
             "device   {0}\nproduct  {1}x{1} by {1}x{1}, {2}\ntime     {3:.3f} ms\n"
             "rate     {4:.1f} GFLOP/s\ncheck    passed on the host, relative error {5:.2g}\n",
             info.name, n, job.precision.name, seconds * 1e3, given.size.flops() / seconds / 1e9,
             error);
  if (job.reduce.empty())
    fmt::print("sum      ");
  print_number(number);
}

void run_matmul(host& on, const matmul_job& job) {
  check_npy_output(job.out);
  if (job.paths.empty()) {
    demonstrate(on, job);
    return;
  }
  if (job.paths.size() != 2)
    throw usage_error{"matmul takes two files, or none"};
  if (job.size)
    throw usage_error{"--size is for seeded matrices, and cannot go with files"};
  const auto given = read_factors(job.paths[0], job.paths[1], job.precision.value());
  auto typed = [&]<class T>(std::type_identity<T>) { multiply<T>(on, job, given); };
  files::visit_among<half, bfloat16, float, double, std::int32_t, std::int64_t>(given.a.type,
                                                                                typed);
}

action declare_matmul(arguments& line) {
  const auto job = std::make_shared<matmul_job>();
  line.option("FILES", job->paths,
              "A.npy and B.npy, or FILE:NAME; without them, seeded matrices are timed");
  line.option("--out", job->out, "Write the product to this .npy file");
  line.option("--reduce", job->reduce, "Print one number for the product", {"sum", "min", "max"});
  line.option("--size", job->size, "The rows and columns of the seeded matrices");
  job->precision.declare(line, "How float32 is multiplied");
  return [job](host& on) { run_matmul(on, *job); };
}

const command matmul_command{"matmul", "Multiply two matrices, and reduce the product",
                             declare_matmul};

} // namespace

} // namespace compute::cli
