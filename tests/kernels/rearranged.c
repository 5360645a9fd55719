// Each of the moves, at sizes that its factors do not divide.
#define H 11
#define W 18

static int row_sums(const float m[H][W], float sums[H]) {
  int total = 0;
  for (int y = 0; y < H; y++) {
#pragma gatelens interleave rows=8
    float sum = sums[y];
    int last = 0;
    for (int x = 0; x < W; x++) {
      sum += m[y][x];
      if (m[y][x] > 0) last = x;
    }
    sums[y] = sum;
    total += last * y;
  }
  return total;
}

static void relax(int grid[H][W]) {
  for (int y = 1; y < H - 1; y++)
    for (int x = 1; x < W - 1; x++) {
#pragma HLS array_stencil variable=grid
      int around = (grid[y - 1][x] >> 2) + (grid[y + 1][x] >> 2) + (grid[y][x + 1] >> 2);
      if (around & 3) grid[y][x] = around + (grid[y][x - 1] >> 2);
    }
}

int rearranged(const float m[H][W], float sums[H], int grid[H][W], const short image[H][W],
               short turned[W][H], const unsigned char keys[40], unsigned short counts[9]) {
#pragma gatelens copy variable=counts
  for (int i = 0; i < 40; i++) {
#pragma gatelens forward
    counts[keys[i] & 3]++;
  }
  for (int y = 0; y < H; y++) {
#pragma gatelens tile rows=4 columns=8
    for (int x = 0; x < W; x++) {
#pragma gatelens copy variable=image
#pragma gatelens copy variable=turned
      turned[x][y] = image[y][x];
    }
  }
  relax(grid);
  return row_sums(m, sums);
}
