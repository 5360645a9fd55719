// The same sum, already unrolled twice.
#define N 256

int total(const int v[N]) {
#pragma HLS interface bram port=v
  int sum = 0;
add:
  for (int i = 0; i < N; i++) {
#pragma HLS unroll factor=2
    sum += v[i];
  }
  return sum;
}
