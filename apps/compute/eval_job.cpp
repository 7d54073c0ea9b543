#include "eval_job.hpp"

#include "files/convert.hpp"
#include "files/npy.hpp"
#include "terminal/arguments.hpp"
#include "terminal/progress.hpp"

#include "language/checker.hpp"
#include "language/lexer.hpp"
#include "language/parser.hpp"
#include "language/routine/arithmetic.hpp"
#include "programs/source_text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace compute::cli {

namespace {

/// Removes the space with which the command line marks a value that starts with a minus.
std::string_view as_typed(std::string_view word) {
  return word.substr(word.starts_with(" -") ? 1 : 0);
}

expr::script read_script(const eval_options& options) {
  if (options.file.empty() && options.words.empty())
    throw terminal::usage_error{"an expression or --file is needed"};
  if (options.file.empty())
    return lang::parse(as_typed(options.words[0]));
  const auto text = detail::read_source(options.file);
  try {
    return lang::parse(text);
  } catch (const detail::failure& error) {
    throw error.within(options.file);
  }
}

/// Reads an array as the narrowest type of the language that holds it.
files::array read_numbers(const std::string& path) {
  auto values = files::read_npy(path);
  const auto [kind, size, lanes] = values.type;
  const bool fits_int = size < 4 || values.type == element_type_of<std::int32_t>;
  const auto to = kind == element_kind::floating_point
                      ? (size == 8 ? expr::type::float64 : expr::type::float32)
                  : fits_int ? expr::type::int32
                             : expr::type::int64;
  return files::convert(std::move(values), lang::storage_of(to), path);
}

expr::type type_of(const files::array& values) {
  return lang::type_stored_as(values.type).value();
}

std::vector<files::array> read_inputs(std::span<const std::string> paths) {
  for (const auto& path : paths)
    if (as_typed(path) != path)
      throw terminal::usage_error{fmt::format("{} is no option", as_typed(path))};
  if (paths.size() > 3)
    throw terminal::usage_error{
        fmt::format("it takes one expression and up to three arrays, not {}", paths.size())};
  std::vector<files::array> inputs;
  for (const auto& path : paths) {
    inputs.push_back(read_numbers(path));
    if (inputs.back().shape != inputs[0].shape)
      throw std::runtime_error{fmt::format("the shapes differ: {} has {}, and {} has {}", paths[0],
                                           files::shape_text(inputs[0].shape), path,
                                           files::shape_text(inputs.back().shape))};
  }
  return inputs;
}

/// Evaluates an expression without variables for a variable of the type `to`.
files::array read_constant(std::string_view text, expr::type to) {
  const auto code = lang::parse(text);
  const auto value_as = [&](expr::type of) {
    files::array value{lang::storage_of(of), {}, std::vector<std::byte>(lang::storage_of(of).size)};
    const auto routine = lang::lower(code, {.result = of});
    lang::interpreter{routine, {}}.run({}, value.bytes.data(), 1);
    return value;
  };
  auto value = value_as(to);
  const auto exact = files::load<double>(value_as(expr::type::float64).bytes.data());
  const auto held = lang::load_as(expr::type::float64, to, value.bytes.data()).real;
  if (lang::is_real(to) ? std::isinf(held) && !std::isinf(exact) : held != exact)
    throw std::runtime_error{fmt::format("the type {} cannot hold {}", to_string(to), exact)};
  return value;
}

files::array read_let(const lang::term& use, std::string text, expr::type real) {
  const auto to = use.declared == expr::type::real ? real : use.declared;
  if (use.code != lang::op::element && text.ends_with(".npy"))
    throw std::runtime_error{"it is given an array, but has no index"};
  if (use.code != lang::op::element)
    return read_constant(text, to);
  if (text.ends_with(".npy"))
    return lang::is_real(to) ? read_numbers(text)
                             : files::convert(files::read_npy(text), lang::storage_of(to), text);
  if (text.starts_with('[') && text.ends_with(']'))
    text = text.substr(1, text.size() - 2);
  return files::parse_values(text, lang::storage_of(to));
}

void bind_lets(eval_job& job, const std::vector<std::string>& lets, const lang::symbols& names) {
  for (const auto& let : lets) {
    const auto equals = let.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw terminal::usage_error{"--let takes NAME=VALUE, not " + lang::mention(let)};
    const auto name = let.substr(0, let.find_last_not_of(' ', equals - 1) + 1);
    const auto use = names.variables.find(name);
    if (use == names.variables.end()) {
      fmt::print(stderr, "compute: --let: the script has no variable {}\n", lang::mention(name));
      continue;
    }
    try {
      job.bound.push_back(
          read_let(*use->second, let.substr(equals + 1), job.environment.options.real));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error{fmt::format("--let {}: {}", name, error.what())};
    }
    job.environment.bindings.push_back(
        {name, use->second->code == lang::op::element, type_of(job.bound.back())});
  }
}

} // namespace

eval_job::eval_job(const eval_options& options)
    : code{read_script(options)}, inputs{read_inputs(std::span{options.words}.subspan(
                                      options.file.empty() ? 1 : 0))} {
  const auto names = lang::check_names(code);
  for (const auto& input : inputs)
    environment.inputs.push_back(type_of(input));
  auto& how = environment.options;
  how.real = lang::type_named(options.real).value_or(lang::default_real(environment.inputs));
  how.step_limit = options.step_limit.value_or(how.step_limit);
  how.fast_math = options.fast_math;
  if (options.emit && inputs.empty())
    environment.inputs.assign(names.inputs, how.real);
  bind_lets(*this, options.lets, names);
  routine = lang::lower(code, environment);
  if (routine.result.empty())
    lang::refuse_missing_result();
  if (options.reduce.empty())
    return;
  reduction = options.reduce == "sum"   ? reduce_op::sum
              : options.reduce == "min" ? reduce_op::min
                                        : reduce_op::max;
  if (const auto least = reduction == reduce_op::sum ? expr::type::int64 : expr::type::int32;
      routine.result_type() < least) {
    environment.result = least;
    routine = lang::lower(code, environment);
  }
}

eval_results::eval_results(const eval_job& job)
    : reduction_{job.reduction}, type_{job.routine.result_type()}, array_{lang::storage_of(type_),
                                                                          {},
                                                                          {}} {
  if (reduction_ || job.inputs.empty())
    return;
  array_.shape = job.inputs[0].shape;
  array_.bytes.reserve(job.count() * array_.type.size);
}

void eval_results::add(std::span<const std::byte> values) {
  if (!reduction_) {
    array_.bytes.insert(array_.bytes.end(), values.begin(), values.end());
    return;
  }
  for (std::size_t i = 0; i < values.size(); i += array_.type.size) {
    const auto [whole, real] = lang::load_as(type_, type_, &values[i]);
    const auto beats = [&](auto x, auto best) {
      return reduction_ == reduce_op::min ? x < best : x > best;
    };
    if (reduction_ == reduce_op::sum) {
      __builtin_add_overflow(whole_, whole, &whole_);
      real_ += real;
    } else if (empty_ || beats(whole, whole_) || beats(real, real_) || std::isnan(real)) {
      whole_ = whole;
      real_ = real;
    }
    empty_ = false;
  }
}

files::array eval_results::finish() && {
  if (reduction_) {
    if (empty_ && reduction_ != reduce_op::sum)
      throw std::runtime_error{"an empty array has no minimum or maximum"};
    const lang::cell total{whole_, static_cast<double>(real_)};
    array_.bytes.resize(array_.type.size);
    lang::store(type_, &total, array_.bytes.data(), 1);
  }
  return std::move(array_);
}

void run_on_host(const eval_job& job, eval_results& results) {
  constexpr std::size_t chunk = 4096;
  std::vector<lang::bound_value> bound;
  bound.reserve(job.bound.size());
  for (const auto& next : job.bound)
    bound.push_back({type_of(next), next.bytes});
  lang::interpreter machine{job.routine, std::move(bound)};
  terminal::progress bar{"eval"};
  const auto count = job.count();
  std::vector<std::byte> part;
  for (std::size_t done = 0; done < count; done += chunk) {
    std::vector<const std::byte*> inputs;
    inputs.reserve(job.inputs.size());
    for (const auto& input : job.inputs)
      inputs.push_back(&input.bytes[done * input.type.size]);
    const auto length = std::min(chunk, count - done);
    part.resize(length * lang::storage_of(job.routine.result_type()).size);
    machine.run(inputs, part.data(), length);
    results.add(part);
    if (count > chunk)
      bar.show(static_cast<double>(done + length) / static_cast<double>(count));
  }
}

} // namespace compute::cli
