// Requests to a script merge, and its constants change while they flow.

#include "scheduling/crowd.hpp"
#include "support.hpp"

#include "compute/replacement.hpp"

#include <set>

namespace test {
namespace {

/// Returns the largest batch, after checking that each answer is as it is alone.
template <class Handle>
std::uint64_t largest_batch(const Handle& actor, std::size_t columns, bool must_merge,
                            float tolerance = 0) {
  constexpr std::array<std::size_t, 8> rows{1, 3, 1, 17, 2, 1, 64, 5};
  const auto send = [&](std::size_t i) {
    return post<plane>(actor, random_tensor({rows.at(i), columns}, i));
  };
  std::vector<plane> alone;
  alone.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    alone.push_back(must(send(i).get()));
  // Whether requests merge depends on their measured times, which a busy machine can spoil.
  for (int tries = 0; tries < 2 || (must_merge && tries < 50 && seen_of(actor).largest_batch == 1);
       ++tries) {
    const auto together = ask_together(actor, rows.size(), send);
    for (std::size_t i = 0; i < rows.size(); ++i)
      check_near(must(together[i]), alone[i], tolerance);
  }
  return seen_of(actor).largest_batch;
}

template <class... Options>
auto spawn_rows(const std::string& text, const Options&... options) {
  return must(
      mgr().spawn(array_script{text, input<plane>{"x"},
                               constant{"w", must(make_tensor(mgr(), random_tensor({36, 5}, 9)))},
                               output<plane>{}},
                  options...));
}

TEST_CASE("independent rows merge unasked only where every bit stays") {
  for (const auto* const text :
       {"softmax(x, axis=1)",
        "x = reshape(x, (size(x, 0), -1, 4)); cumsum(x / std(x, axis=1, keepdims=true))"}) {
    CAPTURE(text);
    for (const std::size_t columns : {36U, 1028U})
      CHECK(largest_batch(spawn_rows(text), columns, true) > 1);
  }
  CHECK(largest_batch(spawn_rows("max(x @ w, 0)"), 36, false) == 1);
  CHECK(largest_batch(spawn_rows("max(x @ w, 0)", batching{}), 36, true, 1e-5F) > 1);
}

TEST_CASE("a script that mixes its rows never merges") {
  const auto x = random_tensor({36, 36}, 1);
  const auto merges = [&](const std::string& text) {
    CAPTURE(text);
    return must(explain(mgr(), spawn_rows(text), x)).find("requests merge") != std::string::npos;
  };
  for (const auto* const text :
       {"x - mean(x, axis=0)", "x / size(x, 0)", "x[::-1, :]", "x + x.T", "x @ x", "x + w[:, :1]",
        "x + arange(size(x, 0))[:, None]", "reshape(x, (36, 36))"})
    CHECK(!merges(text));
  for (const auto* const text : {"x / size(x, 1) + w[:, 0]", "(w.T @ x.T).T"})
    CHECK(merges(text));
  CHECK(largest_batch(spawn_rows("x - mean(x, axis=0)", batching{}), 36, false) == 1);
}

TEST_CASE("an index out of range fails only its own request of a merged launch") {
  const auto table = must(make_tensor(mgr(), plane{{1, 2, 3, 4, 5, 6}, {3, 2}}));
  const auto embed = must(mgr().spawn(
      array_script{"table[ids, :]", input<int>{"ids"}, constant{"table", table}, output<plane>{}}));
  for (int round = 0; round < 5; ++round) {
    const auto answers = ask_together(embed, 3, [&](std::size_t i) {
      return post<plane>(embed, ints{-1, static_cast<int>(i * 3 % 5)});
    });
    CHECK((must(answers[0]) == plane{{5, 6, 1, 2}, {2, 2}}));
    fails(answers[1], errc::invalid_argument,
          {"the index 3 at [1] is out of range for an axis of length 3"});
    CHECK((must(answers[2]) == plane{{5, 6, 3, 4}, {2, 2}}));
  }
}

TEST_CASE("each request sees all old constants or all new ones") {
  const auto filled = [](float value) { return plane{floats(64, value), {64}}; };
  const auto a = must(make_tensor(mgr(), filled(0)));
  const auto b = must(make_tensor(mgr(), filled(0)));
  const auto actor = must(mgr().spawn(
      array_script{"cumsum(x + a, axis=1) - cumsum(x + b, axis=1) + a", input<plane>{"x"},
                   constant{"a", a}, constant{"b", b}, output<plane>{}}));
  const plane x{floats(64, 1), {1, 64}};
  std::set<float> seen;
  for (int round = 1; round <= 50; ++round) {
    std::vector<decltype(post<plane>(actor, x))> open;
    for (int i = 0; i < 20; ++i) {
      open.push_back(post<plane>(actor, x));
      if (i == round % 20)
        must(replacement{}
                 .add(a, filled(static_cast<float>(round)))
                 .add(b, filled(static_cast<float>(round)))
                 .commit());
    }
    for (auto& next : open) {
      const auto answer = must(next.get()).data;
      CHECK(answer == floats(64, answer[0]));
      seen.insert(answer[0]);
    }
  }
  CHECK(seen.size() >= 45);
}

} // namespace
} // namespace test
