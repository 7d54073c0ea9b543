// Scripts of whole arrays, beside PyTorch on a GPU and NumPy on a CPU.

#include "python_peer.hpp"
#include "resident.hpp"
#include "waiting_clients.hpp"

#include "compute/scheduling.hpp"
#include "compute/std_vectors.hpp"

namespace compute::bench {

namespace {

void require_near(std::span<const float> found, const expr::array_value& wanted) {
  const auto& values = std::get<on_host>(wanted).data;
  require(std::ranges::equal(
              found, values,
              [](float x, float y) { return std::abs(x - y) <= 1e-4F * std::abs(y) + 1e-6F; }),
          "the result is wrong");
}

expr::array_value interpreted(const std::string& text, const expr::array_inputs& given) {
  return value_of(expr::evaluate_arrays(value_of(expr::parse(text)), given)).result.value();
}

void measure_classifier(run& on, const python_peer& other) {
  const std::string text =
      "h = max(x @ w1 + b1, 0); g = max(h @ w2 + b2, 0); softmax(g @ w3 + b3, axis=1)";
  constexpr std::array<std::size_t, 4> widths{784, 256, 64, 10};
  expr::array_inputs given;
  const auto weights = [&](char kind, std::size_t layer) {
    const auto name = fmt::format("{}{}", kind, layer);
    const auto values =
        kind == 'w' ? seeded_tensor({widths.at(layer - 1), widths.at(layer)}, layer, 1.0F / 16)
                    : seeded_tensor({widths.at(layer)}, layer);
    given.arrays[name] = values;
    return constant{name, value_of(make_tensor(on.mgr, values))};
  };
  const array_script model{text,
                           input<on_host>{"x"},
                           weights('w', 1),
                           weights('b', 1),
                           weights('w', 2),
                           weights('b', 2),
                           weights('w', 3),
                           weights('b', 3),
                           output<on_host>{}};
  constexpr std::size_t clients = 256;
  std::vector<on_host> rows;
  rows.reserve(clients);
  for (std::size_t i = 0; i < clients; ++i)
    rows.push_back(seeded_tensor({1, widths[0]}, 100 + i));
  std::vector<on_host> answers(clients);
  const auto make = [&](std::size_t i) { return std::tuple{rows[i]}; };
  const auto take = [&](std::size_t i, on_host answer) { answers[i] = std::move(answer); };
  const auto check = [&](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      given.arrays["x"] = rows[i];
      require_near(answers[i].data, interpreted(text, given));
    }
  };
  if (const std::string name = "script classifier, one row"; on.wants(name)) {
    const auto ours = requests<on_host>(on.system, value_of(on.mgr.spawn(model)), make, take);
    on.compare(name, undisturbed(on, ours),
               other.baselines(on, "classify", 1, on.on_gpu() ? 0.5 : 0), [&](notes& extra) {
                 check(1);
                 const auto before = on.mgr.statistics().launches;
                 ours(1);
                 extra["launches"] = static_cast<double>(on.mgr.statistics().launches - before);
               });
  }
  if (const std::string name = "script classifier, 256 clients"; on.wants(name)) {
    const auto served = value_of(on.mgr.spawn(model, batching{}));
    const timer ours = [&](std::size_t count) {
      load::waiting_clients crowd{
          std::in_place_type<on_host>, on.system, served, clients, make, take};
      return static_cast<double>(count) / crowd.finish(0.05).requests_per_second();
    };
    on.compare(name, ours, other.baselines(on, "classify", 1, on.on_gpu() ? 1.0 / 15 : 0.5),
               [&](notes& extra) {
                 check(clients);
                 const auto seen = value_of(statistics_for(on.mgr, served));
                 extra["requests_per_batch"] =
                     static_cast<double>(seen.batched_requests) / static_cast<double>(seen.batches);
               });
  }
}

/// A script on a resident array of so many rows on a GPU, and a tenth of them on a CPU.
struct resident_row {
  std::string work;
  std::string text;
  std::size_t rows;
  std::size_t columns;
  double gpu_target;
  double cpu_target;
};

/// `check` gets the input, the centres and the result.
template <class T, class Check>
void measure_resident(run& on, const python_peer& other, const resident_row& row, Check check) {
  const auto name = "script " + row.work;
  if (!on.wants(name))
    return;
  const auto rows = row.rows / (on.on_gpu() ? 1 : 10);
  const auto x = seeded_tensor({rows, row.columns}, 1);
  const auto c = seeded_tensor({64, row.columns}, 2);
  const auto resident = value_of(make_tensor(on.mgr, x));
  const auto actor = value_of(on.mgr.spawn(
      array_script{row.text, input<on_device>{"x"}, constant{"c", value_of(make_tensor(on.mgr, c))},
                   output<buffer<T>>{}}));
  buffer<T> last;
  on.compare(name, resident_requests(on, actor, last, resident),
             other.baselines(on, row.work, rows, on.on_gpu() ? row.gpu_target : row.cpu_target),
             [&](notes&) { check(x, c, value_of(last.read())); });
}

void check_standardized(const on_host& x, const on_host&, const std::vector<float>& found) {
  const auto columns = x.shape[1];
  const auto rows = static_cast<double>(x.shape[0]);
  std::vector<double> means(columns);
  std::vector<double> spreads(columns);
  for (std::size_t i = 0; i < found.size(); ++i) {
    means[i % columns] += x.data[i] / rows;
    spreads[i % columns] += double{x.data[i]} * x.data[i] / rows;
  }
  for (std::size_t j = 0; j < columns; ++j)
    spreads[j] = std::sqrt(spreads[j] - means[j] * means[j]);
  for (std::size_t i = 0; i < found.size(); ++i)
    if (!(std::abs(found[i] - (x.data[i] - means[i % columns]) / spreads[i % columns]) < 1e-5))
      require(false, "the result is wrong");
}

void check_softmax(const on_host& x, const on_host&, const std::vector<float>& found) {
  for (std::size_t first = 0; first < found.size(); first += x.shape[1]) {
    double total = 0;
    for (auto i = first; i < first + x.shape[1]; ++i)
      total += std::exp(x.data[i]);
    for (auto i = first; i < first + x.shape[1]; ++i)
      if (!(std::abs(found[i] * total / std::exp(x.data[i]) - 1) < 1e-5))
        require(false, "the result is wrong");
  }
}

/// Checks each 61st row, as all would take longer than the benchmark.
void check_nearest(const on_host& x, const on_host& c, const std::vector<std::int64_t>& found) {
  const auto length = x.shape[1];
  for (std::size_t row = 0; row < found.size(); row += 61) {
    std::vector<double> distances(c.shape[0]);
    for (std::size_t i = 0; i < c.data.size(); ++i)
      distances[i / length] += std::pow(double{c.data[i]} - x.data[row * length + i % length], 2);
    require(distances.at(static_cast<std::size_t>(found[row])) < std::ranges::min(distances) + 1e-3,
            "the result is wrong");
  }
}

void measure_scripts(run& on) {
  constexpr std::array names{"classifier, one row", "classifier, 256 clients", "standardize",
                             "softmax", "nearest"};
  if (std::ranges::none_of(
          names, [&](const char* name) { return on.wants(std::string{"script "} + name); }))
    return;
  const python_peer other{on.on_gpu()};
  if (!other.is_installed(on, "script"))
    return;
  measure_classifier(on, other);
  measure_resident<float>(
      on, other, {"standardize", "(x - mean(x, axis=0)) / std(x, axis=0)", 4'000'000, 64, 1, 0.5},
      check_standardized);
  measure_resident<float>(on, other, {"softmax", "softmax(x, axis=1)", 65'536, 1024, 1.1, 0.5},
                          check_softmax);
  measure_resident<std::int64_t>(on, other,
                                 {"nearest",
                                  "argmin(sum(c * c, axis=1) - 2 * (x @ transpose(c)), axis=1)",
                                  1'000'000, 128, 0.9, 0.7},
                                 check_nearest);
}

const suite script_suite{45, measure_scripts};

} // namespace

} // namespace compute::bench
