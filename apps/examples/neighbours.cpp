// Serves the five nearest of 50,000 points to many clients. Queries that wait together become one
// product, which is never stored whole. Each answer is checked by a search in plain C++.

#include "example.hpp"

#include <compute/arrays.hpp>
#include <compute/scheduling.hpp>

#include <future>
#include <iostream>
#include <random>

using namespace compute;
using example::checked;

using points = tensor<float>;
using indices = tensor<std::int64_t>;

constexpr auto search = "arg_top_k(squares - 2 * (q @ transpose(x)), 5, largest=false)";

constexpr std::size_t count = 50'000;
constexpr std::size_t length = 8;

/// Their coordinates are whole, so distances are exact.
points random_points(std::size_t rows, std::size_t seed) {
  std::mt19937_64 random{seed};
  points result{std::vector<float>(rows * length), {rows, length}};
  for (auto& value : result.data)
    value = static_cast<float>(random() % 100);
  return result;
}

std::vector<float> squared_distances(const points& x, const std::vector<float>& to) {
  std::vector<float> squares(count);
  for (std::size_t i = 0; i < x.data.size(); ++i)
    squares[i / length] += (x.data[i] - to[i % length]) * (x.data[i] - to[i % length]);
  return squares;
}

bool is_nearest(const points& x, const points& query, const indices& found) {
  auto squares = squared_distances(x, query.data);
  const auto is_next = [&](std::int64_t index) {
    const auto nearest = std::min_element(squares.begin(), squares.end());
    *nearest = INFINITY;
    return index == nearest - squares.begin();
  };
  return found.data.size() == 5 && std::ranges::all_of(found.data, is_next);
}

int main() try {
  example::environment on;
  const auto x = random_points(count, 0);
  const auto squares = squared_distances(x, std::vector<float>(length));
  const actor_of<indices(points)> service = checked(on.manager.spawn(
      array_script{search, input<points>{"q"}, constant{"x", checked(make_tensor(on.manager, x))},
                   constant{"squares", checked(on.manager.make_buffer(squares))},
                   output<indices>{}},
      batching{}));

  std::array<std::future<int>, 32> clients;
  for (std::size_t i = 0; i < clients.size(); ++i) {
    clients.at(i) = std::async(std::launch::async, [&, i] {
      int right = 0;
      for (std::size_t turn = 1; turn <= 5; ++turn) {
        const auto query = random_points(1, 5 * i + turn);
        const auto found = checked(ask(service, query));
        right += is_nearest(x, query, found) ? 1 : 0;
      }
      return right;
    });
  }
  int right = 0;
  for (auto& client : clients)
    right += client.get();
  std::cout << right << " of 160 answers are right\n"
            << checked(statistics_for(on.manager, service)).batches << " batches\n";
  return right == 160 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
