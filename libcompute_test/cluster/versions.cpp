// What descriptors let through, and what the versions of the wire can say.

#include "servers.hpp"

#include "algorithms/descriptor.hpp"
#include "cluster/wire/versions.hpp"
#include "compute/scheduling.hpp"

namespace test {

namespace {

namespace wire = detail::wire;

detail::algorithm_spec sum_with(const std::string& option, detail::option_value value) {
  auto what = detail::describe_algorithm<ints, std::int32_t>("reduce");
  what.options.emplace(option, std::move(value));
  return what;
}

template <class Action>
void throws(Action action, errc code, std::initializer_list<std::string_view> words) {
  fails(detail::attempt([&] { action(); }), code, words);
}

TEST_CASE("only what a descriptor declares free of source passes as such") {
  for (const auto& algorithm : detail::all_descriptors()) {
    const std::string name{algorithm.name};
    CAPTURE(name);
    const auto passes = [&](detail::option_map options) {
      return static_cast<bool>(detail::attempt([&] {
        detail::require_no_source({name, {}, std::move(options)});
      }));
    };
    CHECK(passes({}) == (name != "filter"));
    CHECK(!passes({{"new_option", std::uint64_t{1}}}));
    CHECK(!passes({{"tuning", detail::tuning{{"group", 64}}}}));
    for (const auto& rule : algorithm.options)
      CHECK_MESSAGE(!passes({{std::string{rule.name}, std::string{"a + b"}}}), rule.name);
  }
}

TEST_CASE("a server refuses an algorithm, an option or a value that it lacks, by name") {
  const server_process other{{}};
  client user;
  const auto far = user.reach(other);
  const auto spawn = [&](detail::algorithm_spec what) {
    what.actor.add(far);
    return detail::attempt([&] {
      detail::algorithm_task(what, detail::adapter_for<std::int32_t, ints>())(
          *detail::access::state(user.mgr));
    });
  };
  fails(spawn({"juggle"}), errc::unsupported, {"'juggle'"});
  fails(spawn(sum_with("balls", std::uint64_t{3})), errc::unsupported, {"'balls'"});
  fails(spawn(sum_with("op", std::uint64_t{99})), errc::unsupported, {"'op'"});
  must(spawn(sum_with("op", std::uint64_t{1})));
}

TEST_CASE("asking a 1.0 server for more names the feature") {
  const auto in_version_1 = [](detail::algorithm_spec what) {
    return [what = std::move(what)] { wire::encode_spawn(wire::algorithm_order{0, what}, 1); };
  };
  throws(in_version_1({"juggle"}), errc::unsupported, {"1.0", "'juggle'"});
  throws(in_version_1(sum_with("balls", std::uint64_t{3})), errc::unsupported, {"1.0", "'balls'"});
  throws(in_version_1(sum_with("op", std::uint64_t{5})), errc::unsupported, {"1.0", "'op'"});
  throws([] { wire::encode_call({.nanoseconds_to_finish = 5}, 1); }, errc::unsupported,
         {"1.0", "'finish_by'"});
  const wire::kernel_order counted{.roles = {element_count<int>{}.description}};
  throws([&] { wire::encode_spawn(counted, 1); }, errc::unsupported, {"1.0", "'element_count'"});
  throws([&] { wire::decode_spawn(wire::encode(wire::spawn_order{counted}), 1); },
         errc::invalid_argument, {"malformed"});
}

TEST_CASE("hints travel in version 2, and leave version 1 as it was") {
  const wire::spawn_hints hints{priority::low, batching{7, std::chrono::seconds{2}}, true};
  const wire::kernel_order kernel;
  CHECK((wire::encode_spawn(kernel, 1, hints) == wire::encode_spawn(kernel, 1)));
  CHECK((wire::encode_call({.priority = priority::high}, 1) == wire::encode_call({}, 1)));
  const auto heard = wire::decode_spawn(wire::encode_spawn(kernel, 2, hints), 2).second;
  CHECK((heard.priority == priority::low));
  CHECK(heard.batching.value().most == 7);
  CHECK((heard.batching.value().wait == std::chrono::seconds{2}));
  CHECK(heard.independent);
  const auto call = wire::decode_call(
      wire::encode_call({.nanoseconds_to_finish = 5, .priority = priority::normal}, 2), 2);
  CHECK((call.nanoseconds_to_finish == 5U));
  CHECK((call.priority == priority::normal));
  for (const char* name : {"urgency", "priority"}) {
    auto body = wire::encode(wire::call_order{});
    wire::writer{body}(detail::option_map{{name, std::uint64_t{3}}});
    throws([&] { wire::decode_call(body, 2); }, errc::unsupported, {name});
  }
}

TEST_CASE("a server chooses the highest version that both know") {
  auto hello = wire::encode(wire::greeting{});
  CHECK(wire::choose_version(hello) == 1);
  CHECK(wire::choose_version(wire::encode_hello()) == wire::latest_version);
  wire::writer{hello}(wire::latest_version + 1, std::string{"what a later release adds"});
  CHECK(wire::choose_version(hello) == wire::latest_version);
}

} // namespace

} // namespace test
