kernel void negate(global int* x, int n) {
  if (get_global_id(0) < n)
    x[get_global_id(0)] = -x[get_global_id(0)];
}
