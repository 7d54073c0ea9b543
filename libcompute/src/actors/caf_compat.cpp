#include "compute/actors/caf_compat.hpp"

#include "compute/actors/error.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/message_handler.hpp>

#if CAF_MAJOR_VERSION >= 1
#  include <caf/telemetry/metric_registry.hpp>
#endif

#include <cstdlib>

#include <cxxabi.h>

namespace compute::detail {

namespace {

using message_function = std::function<void(caf::message&, caf::response_promise&)>;

std::function<void(caf::error&)> return_requests(caf::event_based_actor* self) {
  return [self](caf::error& error) {
    if (self->current_mailbox_element()->mid.is_request())
      self->make_response_promise().deliver(std::move(error));
  };
}

} // namespace

std::string type_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> readable{
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free};
  std::string name = readable ? readable.get() : type.name();
  const auto allocator = name.find(", std::allocator<");
  return name.starts_with("std::vector<") ? name.substr(0, allocator) + '>' : name;
}

#if CAF_MAJOR_VERSION >= 1

bool failed(const caf::error& error) noexcept {
  return !error.empty();
}

bool is_ours(const caf::error& error) noexcept {
  return failed(error) && error.category() == caf::type_id_v<errc>;
}

bool has_receiver(const caf::response_promise& promise) {
  return promise.source() != nullptr;
}

// A promise that is dropped sends an error, also after a plain send. CAF leaves out the empty
// result.
void deliver_result(caf::response_promise& promise, caf::message result) {
  promise.deliver(std::move(result));
}

void watch_promises(caf::event_based_actor*, const caf::actor&,
                    std::function<void(const caf::actor_addr&)>) {}

std::string render_foreign(const caf::error& error) {
  return caf::to_string(error);
}

std::string type_names(const caf::message& message) {
  std::string list;
  for (const auto id : message.types())
    list.append(list.empty() ? "" : ", ").append(caf::query_type_name(id));
  return '(' + list + ')';
}

caf::config_option_set& options_of(caf::actor_system_config& config) {
  return config.custom_options();
}

std::function<void(std::int64_t)> make_metric(caf::actor_system& system, const char* name,
                                              const char* help, bool can_fall) {
  const auto adder = [](auto* metric) {
    return [metric](std::int64_t amount) {
      if (amount != 0)
        metric->inc(amount);
    };
  };
  if (can_fall)
    return adder(system.metrics().gauge_singleton("compute", name, help));
  return adder(system.metrics().counter_singleton("compute", name, help, "1", true));
}

std::function<void(double)> make_histogram(caf::actor_system& system, const char* name,
                                           const char* help, const char* unit,
                                           const std::string& actor,
                                           std::span<const double> bounds) {
  auto* const family = system.metrics().histogram_family<double>(
      "compute", name, {"actor"}, {bounds.data(), bounds.size()}, help, unit);
  return
      [metric = family->get_or_add({{"actor", actor}})](double value) { metric->observe(value); };
}

void prepare_errors() {
  static std::once_flag once;
  std::call_once(once, [] {
    caf::core::init_global_meta_objects();
    caf::init_global_meta_objects<caf::id_block::libcompute_errors>();
  });
}

void prepare_caf(caf::actor_system_config&) {
  prepare_errors();
}

caf::behavior with_error_handler(caf::event_based_actor*, const caf::message_handler& handlers,
                                 std::function<void(caf::error&)> handler) {
  return handlers.or_else([handler = std::move(handler)](caf::error& error) { handler(error); });
}

caf::behavior catch_all(caf::event_based_actor* self, message_function handler) {
  const caf::message_handler everything{
      [self, handler = std::move(handler)](caf::message& message) {
        auto promise = self->make_response_promise();
        handler(message, promise);
      }};
  return with_error_handler(self, everything, return_requests(self));
}

#else

bool failed(const caf::error& error) noexcept {
  return static_cast<bool>(error);
}

bool is_ours(const caf::error& error) noexcept {
  return failed(error) && error.category() == caf::atom("compute");
}

// An anonymous message to a composition has no source, but it has further stages.
bool has_receiver(const caf::response_promise& promise) {
  return promise.pending();
}

void deliver_result(caf::response_promise& promise, caf::message result) {
  if (!result.empty() || !promise.async())
    promise.deliver(std::move(result));
}

void watch_promises(caf::event_based_actor* self, const caf::actor& other,
                    std::function<void(const caf::actor_addr&)> handler) {
  self->set_down_handler([handler = std::move(handler)](caf::scheduled_actor*, caf::down_msg& x) {
    handler(x.source);
  });
  self->monitor(other);
}

std::string render_foreign(const caf::error& error) {
  return caf::actor_system_config::render(error);
}

std::string type_names(const caf::message& message) {
  std::string list;
  for (std::size_t i = 0; i < message.size(); ++i) {
    const auto [number, type] = message.type(i);
    list += (i == 0 ? "" : ", ") +
            (number == 0 ? type_name(*type) : caf::numbered_type_names[number - 1]);
  }
  return '(' + list + ')';
}

caf::config_option_set& options_of(caf::actor_system_config& config) {
  // The list is protected here, and a derived class may name it.
  struct derived : caf::actor_system_config {
    static auto member() { return &derived::custom_options_; }
  };
  return config.*derived::member();
}

std::function<void(std::int64_t)> make_metric(caf::actor_system&, const char*, const char*, bool) {
  return nullptr;
}

std::function<void(double)> make_histogram(caf::actor_system&, const char*, const char*,
                                           const char*, const std::string&,
                                           std::span<const double>) {
  return nullptr;
}

void prepare_errors() {}

void prepare_caf(caf::actor_system_config& config) {
  config.add_error_category(caf::atom("compute"), [](std::uint8_t code, caf::atom_value category,
                                                     const caf::message& text) {
    return compute::to_string(caf::error{code, category, text});
  });
}

caf::behavior with_error_handler(caf::event_based_actor* self, const caf::message_handler& handlers,
                                 std::function<void(caf::error&)> handler) {
  self->set_error_handler(
      [handler = std::move(handler)](caf::scheduled_actor*, caf::error& error) { handler(error); });
  return handlers;
}

caf::behavior catch_all(caf::event_based_actor* self, message_function handler) {
  self->set_default_handler(
      [self, handler = std::move(handler)](caf::scheduled_actor*,
                                           caf::message_view& view) -> caf::result<caf::message> {
        auto promise = self->make_response_promise();
        auto message = view.move_content_to_message();
        handler(message, promise);
        return caf::delegated<caf::message>{};
      });
  // An actor without a handler ends. Nobody can send this one's type.
  struct never {};
  return with_error_handler(self, {[](never) {}}, return_requests(self));
}

#endif

} // namespace compute::detail
