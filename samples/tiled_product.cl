// A group fetches each tile once, and works on it
// in __local memory. Compare product.cl.
#define N 16
#define T 8

__kernel __attribute__((reqd_work_group_size(T, T, 1)))
void tiled_product(__global const int *a,
                   __global const int *b, __global int *c) {
  __local int a_tile[T][T], b_tile[T][T];
  // room for a pragma
  size_t x = get_local_id(0), y = get_local_id(1);
  size_t column = get_global_id(0), row = get_global_id(1);
  int sum = 0;
  for (int start = 0; start < N; start += T) {
    a_tile[y][x] = a[row * N + start + x];
    b_tile[y][x] = b[(start + y) * N + column];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < T; k++)
      sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * N + column] = sum;
}
