#include "actors/request_actor.hpp"

#include "compute/actors/type_ids.hpp"
#include "engine/ticket_state.hpp"

namespace compute::detail {

namespace {

constexpr std::size_t most_spare_requests = 512;

failure local_handles_away() {
  return {
      errc::unsupported,
      "its messages have a buffer, an image or a ticket, and CAF's own connections cannot carry "
      "those; use host arrays, or compute::publish"};
}

} // namespace

request_actor::request_actor(caf::actor_config& config, std::shared_ptr<actor_record> record,
                             std::shared_ptr<message_adapter> typed, const limits& bounds,
                             bool keeps_no_input)
    : caller{config}, record_{std::move(record)}, adapter_{std::move(typed)},
      lendable_{keeps_no_input && adapter_->is_plain() && !adapter_->has_rules()
                    ? std::optional{adapter_->request_types()}
                    : std::nullopt},
      load_{std::make_shared<load_gauge>(bounds)}, queue_{std::make_shared<task_queue>(address())},
      replies_{record_} {}

const request_actor* request_actor::behind(const caf::actor& handle) {
  return handle ? dynamic_cast<const request_actor*>(caf::actor_cast<caf::abstract_actor*>(handle))
                : nullptr;
}

bool request_actor::takes_loans(const type_list& types) const {
  return lendable_ &&
         std::ranges::equal(*lendable_, types, [](auto* x, auto* y) { return *x == *y; });
}

caf::behavior request_actor::make_behavior() {
  return catch_all(this, [this](caf::message& message, caf::response_promise& promise) {
    const bool is_remote = promise.source() && promise.source()->node() != node();
    if (is_remote && (adapter_->has_local_handles || !adapter_->accepts(message)))
      replies_.answer(promise,
                      refusal(adapter_->has_local_handles ? local_handles_away()
                                                          : adapter_->unexpected(message)));
    else if (adapter_->accepts(message) || message.match_elements<ask_message>())
      on_request(message, promise);
    else if (message.match_elements<signal>())
      on_signal();
    else
      replies_.answer(promise, refusal(adapter_->unexpected(message)));
  });
}

void request_actor::on_exit() {
  queue_->run();
  queue_->close();
  const failure ended{errc::shut_down, "the actor has ended"};
  while (!unanswered_.empty()) {
    const auto request = unanswered_.front();
    abandon(request->submitted, ended);
    // A job that has started goes on, and sets its ticket's status itself.
    if (request->submitted)
      request->ticket = nullptr;
    on_report(*request, failed_with(ended));
  }
  // CAF frees an actor only after its last handle, but what it holds should go now.
  adapter_ = nullptr;
  drop_spare_jobs();
  spare_requests_.clear();
}

void request_actor::on_request(caf::message& message, caf::response_promise& promise) {
  if (spare_requests_.empty())
    spare_requests_.push_back(std::make_shared<open_request>());
  const auto request = std::move(spare_requests_.back());
  spare_requests_.pop_back();
  request->message = std::move(message);
  starting_ = &promise;
  auto& values = values_;
  auto error = decode(*request, values);
  const bool has_priority = values.ticket && values.ticket->priority.load().level;
  report known;
  try {
    if (values.ticket)
      values.ticket->claim();
    request->ticket = values.ticket;
    if (!failed(error)) {
      request->shapes = {adapter_->shapes, values.inputs};
      known = start(request, std::move(values));
    }
  } catch (...) {
    error = refusal(current_failure());
  }
  if (failed(error)) {
    finish(*request, std::move(error));
  } else if (known.answers) {
    on_report(*request, std::move(known));
  } else if (!request->answered) {
    if (known.gated)
      report_out_of_line(promise);
    request->reply = replies_.open(std::move(promise), !known.gated && !has_priority);
    request->place = unanswered_.insert(unanswered_.end(), request);
  }
  starting_ = nullptr;
  values_.inputs.clear();
  values_.computed.clear();
  values_.ticket = nullptr;
  after_start();
}

void request_actor::charge(open_request& request, const request_values& values) const {
  std::size_t bytes = 0;
  for (const auto& input : values.inputs)
    bytes += input.host.bytes;
  request.charge.take(load_, bytes);
}

end_notice request_actor::answerer(open_request& request) {
  // The actor holds the request until it is answered, or until the queue is closed.
  return {queue_, [this, &request] { on_job_end(request); }, &spare_jobs_};
}

void request_actor::drop_spare_jobs() noexcept {
  spare_jobs_.clear();
  for (const auto& request : unanswered_)
    request->is_outdated = true;
}

void request_actor::on_job_end(open_request& request) {
  auto kept = *request.place;
  auto ended = request.submitted;
  auto news = take_report(*ended);
  on_report(request, std::move(news));
  if (request.is_outdated)
    return;
  // NOLINTNEXTLINE(bugprone-use-after-move): only the outputs' elements have been taken
  spare_jobs_.keep(std::move(ended), std::move(news.outputs));
  if (kept.use_count() == 1 && spare_requests_.size() < most_spare_requests) {
    request.reply.reset();
    request.answered = false;
    spare_requests_.push_back(std::move(kept));
  }
}

void request_actor::on_report(open_request& request, report&& news) {
  if (news.ends)
    request.charge.release();
  if (request.answered)
    return;
  if (news.answers) {
    if (news.error && request.ticket)
      request.ticket->status = ticket_status::failed;
    const auto code = news.error ? std::optional{news.error->code()} : std::nullopt;
    answer(request, news.error ? refusal(*news.error) : encode(news.outputs, request),
           news.refused || code == errc::cancelled || code == errc::deadline_exceeded);
  } else if (news.gated) {
    leave_line(*request.reply);
  }
}

void request_actor::finish(open_request& request, reply_queue::result outcome, bool at_once) {
  request.charge.release();
  settle(request, std::move(outcome), at_once);
}

void request_actor::settle(open_request& request, reply_queue::result outcome, bool at_once) {
  if (request.answered)
    return;
  if (request.ticket)
    request.ticket->status = outcome ? ticket_status::complete : ticket_status::failed;
  answer(request, std::move(outcome), at_once);
}

void request_actor::answer(open_request& request, reply_queue::result outcome, bool at_once) {
  request.answered = true;
  request.message = {};
  request.into.reset();
  request.submitted = nullptr;
  request.ticket = nullptr;
  if (!request.reply) {
    if (!outcome)
      report_out_of_line(*starting_);
    replies_.answer(*starting_, std::move(outcome));
    return;
  }
  if (at_once)
    leave_line(*request.reply);
  replies_.close(*request.reply, std::move(outcome));
  unanswered_.erase(request.place);
}

void request_actor::leave_line(reply_queue::place reply) {
  report_out_of_line(reply->promise);
  replies_.leave_line(reply);
}

caf::error request_actor::decode(open_request& request, request_values& values) {
  auto& message = request.message;
  request.into.reset();
  if (message.match_elements<ask_message>()) {
    auto asked = std::move(message.get_mutable_as<ask_message>(0));
    message = std::move(asked.typed);
    values.ticket = std::move(asked.ticket);
    request.into = std::move(asked.into);
    if (message.empty()) {
      values.inputs = std::move(asked.values);
      return {};
    }
    if (!adapter_->accepts(message))
      return refusal(adapter_->unexpected(message));
  }
  try {
    return adapter_->decode(message, values);
  } catch (...) {
    return refusal(current_failure(errc::function_failed).within("a mapping or size function"));
  }
}

reply_queue::result request_actor::encode(std::span<operand> outputs, const open_request& request) {
  try {
    request.shapes.apply(outputs);
    if (request.into)
      return caf::make_message(operand_message{{std::move(outputs.front())}});
    return adapter_->encode(outputs, request.message);
  } catch (...) {
    return refusal(current_failure(errc::function_failed).within("the reply's mapping"));
  }
}

} // namespace compute::detail
