kernel void scale(global const int* x, global int* y, int n, int step) {
  if (get_global_id(0) < n)
    y[get_global_id(0)] = 3 * x[get_global_id(0) * step];
}
