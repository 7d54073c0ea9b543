#pragma once

#include "compute/expr/expression.hpp"

namespace compute::expr {

/// @{
/// The function of this name in OpenCL C. `sqr` is the square.
expression abs(const expression& x);
expression acos(const expression& x);
expression acosh(const expression& x);
expression asin(const expression& x);
expression asinh(const expression& x);
expression atan(const expression& x);
expression atanh(const expression& x);
expression cbrt(const expression& x);
expression ceil(const expression& x);
expression cos(const expression& x);
expression cosh(const expression& x);
expression degrees(const expression& x);
expression erf(const expression& x);
expression erfc(const expression& x);
expression exp(const expression& x);
expression exp10(const expression& x);
expression exp2(const expression& x);
expression expm1(const expression& x);
expression fabs(const expression& x);
expression floor(const expression& x);
expression isfinite(const expression& x);
expression isinf(const expression& x);
expression isnan(const expression& x);
expression lgamma(const expression& x);
expression log(const expression& x);
expression log10(const expression& x);
expression log1p(const expression& x);
expression log2(const expression& x);
expression radians(const expression& x);
expression rint(const expression& x);
expression round(const expression& x);
expression rsqrt(const expression& x);
expression sign(const expression& x);
expression sin(const expression& x);
expression sinh(const expression& x);
expression sqr(const expression& x);
expression sqrt(const expression& x);
expression tan(const expression& x);
expression tanh(const expression& x);
expression tgamma(const expression& x);
expression trunc(const expression& x);

expression atan2(const expression& x, const expression& y);
expression copysign(const expression& x, const expression& y);
expression fdim(const expression& x, const expression& y);
expression fmax(const expression& x, const expression& y);
expression fmin(const expression& x, const expression& y);
expression fmod(const expression& x, const expression& y);
expression hypot(const expression& x, const expression& y);
expression max(const expression& x, const expression& y);
expression min(const expression& x, const expression& y);
expression pow(const expression& x, const expression& y);
expression remainder(const expression& x, const expression& y);
expression step(const expression& x, const expression& y);

expression clamp(const expression& x, const expression& y, const expression& z);
expression fma(const expression& x, const expression& y, const expression& z);
expression mix(const expression& x, const expression& y, const expression& z);
expression smoothstep(const expression& x, const expression& y, const expression& z);
/// @}

} // namespace compute::expr
