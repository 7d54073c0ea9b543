#include "compute/expr/functions.hpp"

#include "language/builtins.hpp"

namespace compute::expr {

namespace {

template <class... Arguments>
expression call_builtin(std::string_view name, const Arguments&... arguments) {
  using detail::lang::access;
  return access::wrap(detail::lang::make_builtin_call(name, {access::root(arguments)...}));
}

} // namespace

// clang-format off

#define COMPUTE_UNARY(f) \
  expression f(const expression& x) { return call_builtin(#f, x); }

#define COMPUTE_BINARY(f) \
  expression f(const expression& x, const expression& y) { return call_builtin(#f, x, y); }

#define COMPUTE_TERNARY(f) \
  expression f(const expression& x, const expression& y, const expression& z) { \
    return call_builtin(#f, x, y, z); \
  }

COMPUTE_UNARY(abs) COMPUTE_UNARY(acos) COMPUTE_UNARY(acosh) COMPUTE_UNARY(asin) COMPUTE_UNARY(asinh)
COMPUTE_UNARY(atan) COMPUTE_UNARY(atanh) COMPUTE_UNARY(cbrt) COMPUTE_UNARY(ceil) COMPUTE_UNARY(cos)
COMPUTE_UNARY(cosh) COMPUTE_UNARY(degrees) COMPUTE_UNARY(erf) COMPUTE_UNARY(erfc) COMPUTE_UNARY(exp)
COMPUTE_UNARY(exp10) COMPUTE_UNARY(exp2) COMPUTE_UNARY(expm1) COMPUTE_UNARY(fabs)
COMPUTE_UNARY(floor) COMPUTE_UNARY(isfinite) COMPUTE_UNARY(isinf) COMPUTE_UNARY(isnan)
COMPUTE_UNARY(lgamma) COMPUTE_UNARY(log) COMPUTE_UNARY(log10) COMPUTE_UNARY(log1p)
COMPUTE_UNARY(log2) COMPUTE_UNARY(radians) COMPUTE_UNARY(rint) COMPUTE_UNARY(round)
COMPUTE_UNARY(rsqrt) COMPUTE_UNARY(sign) COMPUTE_UNARY(sin) COMPUTE_UNARY(sinh) COMPUTE_UNARY(sqr)
COMPUTE_UNARY(sqrt) COMPUTE_UNARY(tan) COMPUTE_UNARY(tanh) COMPUTE_UNARY(tgamma)
COMPUTE_UNARY(trunc)

COMPUTE_BINARY(atan2) COMPUTE_BINARY(copysign) COMPUTE_BINARY(fdim) COMPUTE_BINARY(fmax)
COMPUTE_BINARY(fmin) COMPUTE_BINARY(fmod) COMPUTE_BINARY(hypot) COMPUTE_BINARY(max)
COMPUTE_BINARY(min) COMPUTE_BINARY(pow) COMPUTE_BINARY(remainder) COMPUTE_BINARY(step)

COMPUTE_TERNARY(clamp) COMPUTE_TERNARY(fma) COMPUTE_TERNARY(mix) COMPUTE_TERNARY(smoothstep)

// clang-format on

} // namespace compute::expr
