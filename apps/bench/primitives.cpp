// Top-k, k-means, histograms, random numbers and sparse products, beside PyTorch, CUB and cuSPARSE
// on a GPU, and NumPy and SciPy on a CPU.

#include "peers/peer.hpp"
#include "python_peer.hpp"
#include "resident.hpp"

#include "compute/algorithms/primitives.hpp"
#include "compute/std_vectors.hpp"

#include <filesystem>
#include <fstream>
#include <random>

namespace compute::bench {

namespace {

using index_list = std::vector<std::int64_t>;

/// A square matrix, as SciPy and cuSPARSE take it.
struct plain_csr {
  void add(std::size_t column, float value) {
    columns.push_back(static_cast<int>(column));
    values.push_back(value);
  }

  void end_row() { offsets.push_back(static_cast<int>(values.size())); }

  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<float> values;
};

plain_csr grid_laplacian(std::size_t rows) {
  const auto side = static_cast<std::size_t>(std::sqrt(rows));
  plain_csr matrix;
  for (std::size_t i = 0; i < side * side; ++i, matrix.end_row()) {
    const std::array<std::pair<bool, std::size_t>, 5> neighbours{
        {{i >= side, i - side},
         {i % side > 0, i - 1},
         {true, i},
         {i % side + 1 < side, i + 1},
         {i + side < side * side, i + side}}};
    for (const auto& [exists, column] : neighbours)
      if (exists)
        matrix.add(column, column == i ? 4 : -1);
  }
  return matrix;
}

/// A share of 1 / n^1.2 of the rows has n entries or more, in random columns that are sorted.
plain_csr power_law(std::size_t rows) {
  std::mt19937_64 random{rows};
  plain_csr matrix;
  for (std::size_t i = 0; i < rows; ++i, matrix.end_row()) {
    const auto length = std::pow(1 - std::generate_canonical<double, 53>(random), -1 / 1.2);
    for (auto left = std::min(static_cast<std::size_t>(length), rows); left > 0; --left)
      matrix.add(random() % rows, static_cast<float>(random() % 9) - 4);
    std::sort(matrix.columns.begin() + matrix.offsets.back(), matrix.columns.end());
  }
  return matrix;
}

double dot_of_rows(const on_host& x, std::size_t i, const on_host& y, std::size_t j) {
  const auto length = x.shape[1];
  return std::inner_product(&x.data[i * length], &x.data[i * length] + length, &y.data[j * length],
                            0.0);
}

class primitive_rows {
public:
  /// The sizes are `tenths` tenths of those on a GPU.
  primitive_rows(run& on, const python_peer& python, std::size_t tenths, std::string suffix)
      : on_{on}, python_{python}, tenths_{tenths}, suffix_{std::move(suffix)} {}

  void measure() {
    if (wants("best") || wants("k-means")) {
      const auto x = seeded_tensor({scaled(1'000'000), 128}, 1);
      const auto resident = value_of(make_tensor(on_.mgr, x));
      if (wants("best"))
        best(x, resident);
      if (wants("k-means"))
        k_means(x, resident);
    }
    if (wants("histogram, even"))
      histogram("even", check::seeded_values<float>(scaled(1 << 26), 3));
    if (wants("histogram, one"))
      histogram("one", std::vector(scaled(1 << 26), 0.3F));
    if (wants("uniform"))
      uniform();
    if (wants("sparse, grid"))
      sparse("grid", grid_laplacian(scaled(1 << 22)));
    if (wants("sparse, power law"))
      sparse("power law", power_law(scaled(1 << 22)));
  }

private:
  std::size_t scaled(std::size_t size) const { return size * tenths_ / 10; }

  std::string name_of(const std::string& work) const { return "primitive " + work + suffix_; }

  bool wants(const std::string& work) const { return on_.wants(name_of(work)); }

  /// Only the usual sizes have targets.
  double target(double on_gpu, double on_cpu) const {
    return !suffix_.empty() ? 0 : on_.on_gpu() ? on_gpu : on_cpu;
  }

  /// Checks each 13th query, as all would take longer than the benchmark.
  void best(const on_host& x, const on_device& resident) {
    const auto q = seeded_tensor({64, 128}, 2);
    const auto actor = value_of(
        on_.mgr.spawn(array_script{"arg_top_k(q @ transpose(x), 10)", input<on_device>{"q"},
                                   constant{"x", resident}, output<buffer<std::int64_t>>{}}));
    buffer<std::int64_t> last;
    on_.compare(name_of("best"),
                resident_requests(on_, actor, last, value_of(make_tensor(on_.mgr, q))),
                python_.baselines(on_, "best", x.shape[0], target(0.6, 0.5)), [&](notes&) {
                  const auto found = value_of(last.read());
                  std::vector<double> scores(x.shape[0]);
                  for (std::size_t query = 0; query < q.shape[0]; query += 13) {
                    for (std::size_t i = 0; i < scores.size(); ++i)
                      scores[i] = dot_of_rows(x, i, q, query);
                    std::array<double, 10> wanted{};
                    std::ranges::partial_sort_copy(scores, wanted, std::greater{});
                    for (std::size_t j = 0; j < wanted.size(); ++j)
                      require(std::abs(scores.at(static_cast<std::size_t>(found[query * 10 + j])) -
                                       wanted.at(j)) < 1e-4,
                              "the result is wrong");
                  }
                });
  }

  /// The row `script nearest` checks the keys, and this one the centres that follow from them.
  void k_means(const on_host& x, const on_device& resident) {
    const std::string keys = "keys = argmin(sum(c * c, axis=1) - 2 * (x @ transpose(c)), axis=1);";
    const auto spawn = [&](const std::string& text, const auto& result) {
      return value_of(on_.mgr.spawn(
          array_script{keys + text, input<on_device>{"c"}, constant{"x", resident}, result}));
    };
    const auto c = value_of(make_tensor(on_.mgr, seeded_tensor({64, 128}, 2)));
    const auto step =
        spawn("k = size(c, 0); segment_sum(x, keys, k) / max(bincount(keys, k), 1)[:, None]",
              output<buffer<float>>{});
    buffer<float> last;
    on_.compare(name_of("k-means"), resident_requests(on_, step, last, c),
                python_.baselines(on_, "k-means", x.shape[0], target(0.8, 0.5)), [&](notes&) {
                  buffer<std::int64_t> chosen;
                  resident_requests(on_, spawn("keys", output<buffer<std::int64_t>>{}), chosen,
                                    c)(1);
                  const auto found = value_of(last.read());
                  std::vector<double> sums(found.size());
                  std::vector<double> counts(64);
                  for (std::size_t row = 0; const auto key : value_of(chosen.read())) {
                    ++counts.at(static_cast<std::size_t>(key));
                    for (std::size_t j = 0; j < 128; ++j)
                      sums[static_cast<std::size_t>(key) * 128 + j] += x.data[row * 128 + j];
                    ++row;
                  }
                  for (std::size_t i = 0; i < sums.size(); ++i)
                    require(std::abs(found[i] - sums[i] / std::max(counts[i / 128], 1.0)) < 1e-5,
                            "the result is wrong");
                });
  }

  /// Returns a CUDA library's way, and has `theirs` read its result.
  std::vector<baseline> from_cuda(const std::string& library, problem work, double goal,
                                  std::function<void(void*)>& theirs) const {
    work.device_name = on_.info.name;
    const auto other = peer::named(library, work);
    if (!other) {
      fmt::print(stderr, "primitive: {} is not built in\n", library);
      return {};
    }
    theirs = other->read;
    return {{other->name, undisturbed(on_, timed(other->run)), goal}};
  }

  void histogram(const std::string& spread, const std::vector<float>& x) {
    std::function<void(void*)> theirs;
    const auto others =
        on_.on_gpu() ? from_cuda("CUB", {problem::kind::histogram, x.data(), nullptr, x.size()},
                                 target(1.2, 0), theirs)
                     : python_.baselines(on_, "histogram/" + spread, x.size(), target(0, 0.25));
    index_list last;
    const auto ours = requests<index_list>(
        on_.system, value_of(on_.mgr.spawn_histogram<buffer<float>>()),
        [resident = value_of(on_.mgr.make_buffer(x))](std::size_t) {
          return std::tuple{resident, std::int64_t{problem::bins}, -1.0, 1.0};
        },
        [&](std::size_t, index_list counts) { last = std::move(counts); });
    on_.compare(name_of("histogram, " + spread), undisturbed(on_, ours), others, [&](notes&) {
      index_list wanted(problem::bins);
      for (const double value : x)
        ++wanted[std::min(static_cast<std::size_t>(std::floor(value * 128) + 128),
                          problem::bins - 1)];
      require(last == wanted, "the result is wrong");
      std::vector<std::uint32_t> counts(problem::bins);
      if (theirs)
        theirs(counts.data());
      // CUB rounds a few values to the next bin.
      const auto is_near = [](std::int64_t a, std::int64_t b) { return std::abs(a - b) < 1000; };
      require(!theirs || std::ranges::equal(counts, wanted, is_near), "CUB's result is wrong");
    });
  }

  void uniform() {
    const auto count = scaled(1 << 26) / 4 * 4;
    buffer<float> last;
    const auto ours = resident_requests(on_, value_of(on_.mgr.spawn_uniform<buffer<float>>()), last,
                                        static_cast<std::int64_t>(count), std::int64_t{0});
    on_.compare(name_of("uniform"), ours,
                python_.baselines(on_, "uniform", count, target(1.1, 0.5)), [&](notes&) {
                  const auto found = value_of(last.read());
                  const auto mean =
                      std::accumulate(found.begin(), found.end(), 0.0) / static_cast<double>(count);
                  // The first word of Philox 4x32-10 for a counter and a key of zero.
                  require(found[0] == (0x6627e8d5 >> 8) * 0x1p-24F && std::abs(mean - 0.5) < 1e-3,
                          "the result is wrong");
                });
  }

  void sparse(const std::string& kind, const plain_csr& matrix) {
    const auto& [offsets, columns, values] = matrix;
    const auto rows = offsets.size() - 1;
    const auto x = check::seeded_values<float>(rows, 4);
    const auto path = std::filesystem::temp_directory_path() /
                      fmt::format("compute-bench-{}-{}{}", ::getpid(), kind, suffix_);
    const std::unique_ptr<const std::filesystem::path, void (*)(const std::filesystem::path*)> file{
        &path, [](const std::filesystem::path* made) { ::unlink(made->c_str()); }};
    std::function<void(void*)> theirs;
    std::vector<baseline> others;
    if (on_.on_gpu()) {
      others = from_cuda("cuSPARSE",
                         {.is = problem::kind::sparse,
                          .a = values.data(),
                          .b = x.data(),
                          .m = rows,
                          .offsets = offsets.data(),
                          .columns = columns.data()},
                         target(1.15, 0), theirs);
    } else {
      std::ofstream out{path, std::ios::binary};
      const auto append = [&](const auto& words) {
        out.write(reinterpret_cast<const char*>(words.data()), 4 * std::ssize(words));
      };
      append(std::array{static_cast<int>(rows)});
      append(offsets);
      append(columns);
      append(values);
      others = python_.baselines(on_, "sparse", path.string(), target(0, 0.7));
      others.at(0).name = "SciPy";
    }
    using resident = csr_matrix<buffer<float>>;
    const resident a =
        value_of(make_csr(on_.mgr, value_of(make_csr(rows, rows, offsets, columns, values))));
    buffer<float> last;
    const auto ours =
        resident_requests(on_, value_of(on_.mgr.spawn_sparse_matmul<resident, buffer<float>>()),
                          last, a, value_of(on_.mgr.make_buffer(x)));
    on_.compare(name_of("sparse, " + kind), ours, others, [&](notes& extra) {
      auto found = value_of(last.read());
      require(is_product(matrix, x, found), "the result is wrong");
      if (theirs)
        theirs(found.data());
      require(is_product(matrix, x, found), "cuSPARSE's result is wrong");
      extra["entries"] = static_cast<double>(matrix.values.size());
    });
  }

  static bool is_product(const plain_csr& matrix, std::span<const float> x,
                         std::span<const float> y) {
    for (std::size_t row = 0, entry = 0; row < y.size(); ++row) {
      double sum = 0;
      double magnitude = 0;
      for (; std::cmp_less(entry, matrix.offsets[row + 1]); ++entry) {
        const double term =
            matrix.values[entry] * x[static_cast<std::size_t>(matrix.columns[entry])];
        sum += term;
        magnitude += std::abs(term);
      }
      if (!(std::abs(y[row] - sum) <= 1e-6 * magnitude))
        return false;
    }
    return true;
  }

  run& on_;
  const python_peer& python_;
  std::size_t tenths_;
  std::string suffix_;
};

void measure_primitives(run& on) {
  constexpr std::array names{"best",    "k-means",      "histogram, even",  "histogram, one",
                             "uniform", "sparse, grid", "sparse, power law"};
  if (std::ranges::none_of(names, [&](const char* name) {
        return on.wants(fmt::format("primitive {}, ten times the size", name));
      }))
    return;
  const python_peer python{on.on_gpu()};
  if (!python.is_installed(on, "primitive"))
    return;
  const std::size_t tenths = on.on_gpu() ? 10 : 1;
  primitive_rows{on, python, tenths, ""}.measure();
  if (on.sweep)
    primitive_rows{on, python, 10 * tenths, ", ten times the size"}.measure();
}

const suite primitive_suite{46, measure_primitives};

} // namespace

} // namespace compute::bench
