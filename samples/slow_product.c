// The textbook product of two matrices in DDR,
// with no pragma at all.
#define N 20

void product(const int a[N][N], const int b[N][N],
             int c[N][N]) {
  // room for a pragma
rows:
  for (int i = 0; i < N; i++)
  columns:
    for (int j = 0; j < N; j++) {
      int sum = 0;
    dot:
      for (int k = 0; k < N; k++)
        sum += a[i][k] * b[k][j];
      c[i][j] = sum;
    }
}
