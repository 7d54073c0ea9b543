// Serves a three-layer classifier to many clients, here and over the network, and replaces all of
// its weights while they ask. Each answer is checked against the same network in plain C++.

#include <compute/arrays.hpp>
#include <compute/ask.hpp>
#include <compute/cluster.hpp>
#include <compute/replacement.hpp>
#include <compute/scheduling.hpp>

#include <caf/all.hpp>

#include <atomic>
#include <cmath>
#include <future>
#include <iostream>
#include <random>

using namespace compute;

using rows = tensor<float>;
using classifier = actor_of<rows(rows)>;

/// A weight matrix and a bias for each layer.
using model = std::array<rows, 6>;

constexpr auto network = R"(
  h = max(x @ w1 + b1, 0);
  g = max(h @ w2 + b2, 0);
  softmax(g @ w3 + b3, axis=1)
)";

template <class T>
T checked(caf::expected<T>&& result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

rows random_rows(std::size_t count, std::size_t length, std::size_t seed) {
  std::mt19937_64 random{seed};
  rows result{std::vector<float>(count * length), {count, length}};
  for (auto& value : result.data)
    value = std::normal_distribution<float>{0, 1 / std::sqrt(static_cast<float>(count))}(random);
  return result;
}

model random_model(std::size_t seed) {
  return {random_rows(784, 256, seed),    random_rows(1, 256, seed + 1),
          random_rows(256, 64, seed + 2), random_rows(1, 64, seed + 3),
          random_rows(64, 10, seed + 4),  random_rows(1, 10, seed + 5)};
}

std::vector<float> classify_on_host(const model& weights, std::vector<float> x) {
  for (std::size_t layer = 0; layer < weights.size(); layer += 2) {
    auto y = weights.at(layer + 1).data;
    for (std::size_t i = 0; i < x.size(); ++i)
      for (std::size_t j = 0; j < y.size(); ++j)
        y[j] +=
            (layer > 0 ? std::max(x[i], 0.0F) : x[i]) * weights.at(layer).data[i * y.size() + j];
    x = std::move(y);
  }
  float total = 0;
  for (auto& value : x)
    total += value = std::exp(value);
  for (auto& value : x)
    value /= total;
  return x;
}

/// Asks again and again, and returns how many answers were of neither model.
int run_client(const classifier& service, const std::array<model, 2>& models, std::size_t seed,
               std::atomic<int>& answers) {
  const auto x = random_rows(1, 784, seed);
  const std::array right{classify_on_host(models[0], x.data), classify_on_host(models[1], x.data)};
  int wrong = 0;
  for (int turn = 0; turn < 100; ++turn, ++answers) {
    const auto p = ask(service, x).get();
    const auto is_near = [](float a, float b) { return std::abs(a - b) < 1e-4F; };
    const auto is_it = [&](const auto& wanted) {
      return std::ranges::equal(p->data, wanted, is_near);
    };
    wrong += p && std::ranges::any_of(right, is_it) ? 0 : 1;
  }
  return wrong;
}

int main() try {
  caf::actor_system_config config;
  setup_cluster(config);
  caf::actor_system system{config};
  const manager mgr{system};

  const std::array models{random_model(10), random_model(20)};
  std::array<tensor<buffer<float>>, 6> w;
  for (std::size_t i = 0; i < w.size(); ++i)
    w.at(i) = checked(make_tensor(mgr, models[0].at(i)));
  const classifier service = checked(
      mgr.spawn(array_script{network, input<rows>{"x"}, constant{"w1", w[0]}, constant{"b1", w[1]},
                             constant{"w2", w[2]}, constant{"b2", w[3]}, constant{"w3", w[4]},
                             constant{"b3", w[5]}, output<rows>{}},
                batching{}));
  const auto port = checked(publish(mgr, service));

  // Half of the clients have a connection of their own, as another process would.
  constexpr std::size_t client_count = 32;
  std::atomic<int> answers = 0;
  std::array<std::future<int>, client_count> clients;
  for (std::size_t i = 0; i < client_count; ++i) {
    clients.at(i) = std::async(std::launch::async, [&, i] {
      if (i % 2 == 0)
        return run_client(service, models, i, answers);
      const manager own{system};
      return run_client(checked(connect<classifier>(own, port.address())), models, i, answers);
    });
  }

  int wrong = 0;
  std::size_t replacements = 0;
  for (auto& client : clients) {
    do {
      replacement next;
      ++replacements;
      for (std::size_t i = 0; i < w.size(); ++i)
        next.add(w.at(i), models.at(replacements % 2).at(i));
      checked(next.commit());
      checked(w[0].data.ready().get());
    } while (client.wait_for(std::chrono::milliseconds{10}) != std::future_status::ready);
    wrong += client.get();
  }
  const auto seen = checked(statistics_for(mgr, service));
  std::cout << answers << " answers, " << wrong << " of neither model\n"
            << replacements << " replacements\n"
            << seen.batches << " batches, the largest of " << seen.largest_batch << " requests\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
