#include "cluster/server/catalog.hpp"

#include "cluster/server/served_kernel.hpp"
#include "support/output_file.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Returns texts without the `#line` directives that name their files.
std::vector<std::string> without_names(std::vector<std::string> texts) {
  for (auto& text : texts) {
    text.insert(0, "\n");
    std::string kept;
    for (std::size_t start = 0; start < text.size();) {
      const auto end = std::min(text.find('\n', start + 1), text.size());
      if (text.compare(start, 10, "\n#line 1 \"") != 0)
        kept.append(text, start, end - start);
      start = end;
    }
    text = std::move(kept);
  }
  return texts;
}

std::string list_of(std::span<const value_form> forms) {
  static constexpr std::array layouts{"", " array", " matrix", " image", " tensor"};
  std::string list;
  for (const auto& [layout, type, where] : forms)
    list += fmt::format("{}{}{}{}", list.empty() ? "" : ", ", where.resident ? "resident " : "",
                        to_string(type), layouts.at(static_cast<std::size_t>(layout)));
  return '(' + list + ')';
}

std::string signature_of(const actor_forms& forms) {
  return list_of(forms.inputs) + " -> " + list_of(forms.results);
}

} // namespace

failure to_failure(const caf::error& error) {
  const auto code = code_of(error);
  const auto text = compute::to_string(error);
  if (!code)
    return {errc::function_failed, text};
  return {*code, text.substr(std::min(to_string(*code).size() + 2, text.size()))};
}

catalog::unpacked::unpacked(const std::vector<std::string>& texts) : main{texts.front()} {
  for (std::size_t i = 1; i < texts.size(); ++i) {
    if (texts[i].empty())
      continue;
    if (!headers)
      headers = make_private_folder();
    output_file copy{fmt::format("{}/{}.h", headers->string(), i)};
    copy.write(std::as_bytes(std::span{texts[i]}));
    copy.commit();
  }
}

std::shared_ptr<const built_program> catalog::unpacked::build(manager_core& on,
                                                              const std::shared_ptr<engine>& device,
                                                              build_options options) const {
  if (headers)
    options.include_dirs.push_back(headers->string());
  return on.build(device, main, options);
}

catalog::catalog(std::shared_ptr<manager_core> manager, scope allowed, limits bounds)
    : core{std::move(manager)}, allows{allowed}, per_client{bounds} {
  if (allows == scope::published)
    return;
  welcome_ = {core->devices(), core->engine_for({})->info().index, allows == scope::source};
  // Opening blocks, so it must not be left to the network's thread.
  for (auto& next : welcome_.devices)
    next.available = next.available && attempt([&] { core->engine_for(next)->open(); });
}

void catalog::require_devices() const {
  if (allows == scope::published)
    throw failure{errc::not_permitted, "it offers published actors, and no device"};
}

std::shared_ptr<engine> catalog::device_at(std::size_t index) const {
  if (index == wire::any_device)
    return core->engine_for({});
  device wanted;
  wanted.index = index;
  if (index < welcome_.devices.size() && !welcome_.devices[index].available)
    throw failure{errc::no_device, fmt::format("its device {} is not available", index)};
  return core->engine_for(wanted);
}

void catalog::add_file(const std::string& path,
                       const std::map<std::string, manifest_text>& manifests) {
  const auto texts = wire::describe_source(source::file(path), {}, 0).texts;
  registered_file added{without_names(texts), unpacked{texts}, {}};
  const auto program = added.code.build(*core, core->engine_for({}), {});
  for (const auto& kernel : program->kernels) {
    try {
      const auto declared = manifests.find(kernel.name);
      if (declared == manifests.end())
        throw failure{errc::not_permitted, "it has no manifest"};
      for (const auto& other : files_)
        if (other.manifests.contains(kernel.name))
          throw failure{errc::invalid_source, "another file has a kernel of this name"};
      added.manifests[kernel.name] = std::make_shared<manifest>(declared->second, kernel);
    } catch (const failure& error) {
      throw error.within(fmt::format("kernel '{}'", kernel.name));
    }
  }
  for (const auto& declared : manifests)
    if (!added.manifests.contains(declared.first))
      throw failure{errc::unknown_kernel,
                    fmt::format("the manifest names '{}', which is no kernel", declared.first)};
  files_.push_back(std::move(added));
}

void catalog::add_actor(const std::string& name, served_actor what) {
  const std::lock_guard lock{mutex_};
  if (!published_.emplace(name, std::move(what)).second)
    throw failure{errc::invalid_argument, fmt::format("the name '{}' is taken at this port", name)};
}

const catalog::registered_file* catalog::stand_in_for(const wire::source_order& order) const {
  if (allows == scope::source)
    return nullptr;
  if (wire::encode(order.options) == wire::encode(build_options{})) {
    const auto texts = without_names(order.texts);
    for (const auto& file : files_)
      if (file.texts == texts)
        return &file;
  }
  throw failure{errc::not_permitted,
                "it runs registered kernels only, and this source with these build options is none "
                "of them. To take any source, it must be started with --allow-source"};
}

const catalog::registered_file& catalog::file_with(const std::string& kernel) const {
  std::string names;
  for (const auto& file : files_) {
    if (file.manifests.contains(kernel))
      return file;
    for (const auto& other : file.manifests)
      names += (names.empty() ? "" : ", ") + other.first;
  }
  throw failure{errc::unknown_kernel, fmt::format("no kernel '{}' is registered; these are: {}",
                                                  kernel, names.empty() ? "none" : names)};
}

wire::built catalog::build(const wire::source_order& order) {
  require_devices();
  const auto device = device_at(order.device);
  if (!order.texts.empty()) {
    const auto* const file = stand_in_for(order);
    const auto program = file != nullptr
                             ? file->code.build(*core, device, {})
                             : unpacked{order.texts}.build(*core, device, order.options);
    return {program->kernels, program->log};
  }
  wire::built all;
  for (const auto& file : files_) {
    const auto program = file.code.build(*core, device, {});
    all.kernels.insert(all.kernels.end(), program->kernels.begin(), program->kernels.end());
  }
  std::sort(all.kernels.begin(), all.kernels.end(),
            [](const auto& x, const auto& y) { return x.name < y.name; });
  return all;
}

served_actor catalog::spawn(const wire::spawn_order& order, const client_terms& granted) {
  return std::visit([&](const auto& chosen) { return this->spawn(chosen, granted); }, order);
}

served_actor catalog::spawn(const wire::kernel_order& order, const client_terms& granted) {
  require_devices();
  const auto& [index, texts, options] = order.code;
  const auto device = device_at(index);
  const auto* const file = texts.empty() ? &file_with(order.name) : stand_in_for(order.code);
  if (file == nullptr)
    return serve_kernel(unpacked{texts}.build(*core, device, options), order, granted, nullptr);
  if (&file_with(order.name) != file)
    throw failure{errc::unknown_kernel, fmt::format("the program has no kernel '{}'", order.name)};
  const auto program = file->code.build(*core, device, {});
  const auto& rules = file->manifests.at(order.name);
  for (const auto& kernel : program->kernels)
    if (kernel.name == order.name)
      rules->check_kernel(kernel);
  return serve_kernel(program, order, granted, rules);
}

served_actor catalog::spawn(const wire::algorithm_order& order, const client_terms& granted) {
  require_devices();
  auto what = order.what;
  what.actor = granted.options;
  for (const auto& array : what.types)
    wire::check_type(array.type);
  if (allows != scope::source)
    require_no_source(what);
  auto forms = descriptor_of(what).signature(what);
  const auto behavior = make_planner(*core, what, device_at(order.device)->info());
  served_actor result{make_device_executor(behavior, granted.on(behavior->owner)),
                      std::move(forms),
                      {order.device}};
  for (std::size_t i = 0; i < result.forms.inputs.size(); ++i)
    result.facts.uses.push_back(behavior->built_in->changed_input == i ? usage::write
                                                                       : usage::read);
  return result;
}

served_actor catalog::spawn(const wire::published_order& order, const client_terms&) {
  const std::lock_guard lock{mutex_};
  const auto found = published_.find(order.name);
  if (found == published_.end())
    throw failure{errc::unknown_kernel, fmt::format("no actor is published as '{}'", order.name)};
  if (const auto& own = found->second.forms; wire::encode(own) != wire::encode(order.forms))
    throw failure{
        errc::signature_mismatch,
        fmt::format(
            "the published actor has other types than the handle: it is {}, and the handle is {}",
            signature_of(own), signature_of(order.forms))};
  return found->second;
}

} // namespace compute::detail
