// Sobel's edges of a 1080p frame, at a pixel a cycle.
#define ROWS 1080
#define COLUMNS 1920

static int size_of(int x) { return x < 0 ? -x : x; }

void edges(const unsigned char picture[ROWS][COLUMNS], unsigned char strength[ROWS][COLUMNS]) {
  static unsigned char lines[2][COLUMNS];
  int window[3][3] = {0};
  for (int y = 0; y < ROWS; y++)
    for (int x = 0; x < COLUMNS; x++) {
#pragma HLS pipeline
      const int column[3] = {lines[0][x], lines[1][x], picture[y][x]};
      lines[0][x] = column[1];
      lines[1][x] = column[2];
      int across = 0, down = 0;
      for (int k = 0; k < 3; k++) {
        window[k][0] = window[k][1];
        window[k][1] = window[k][2];
        window[k][2] = column[k];
      }
      for (int k = 0; k < 3; k++) {
        across += (k == 1 ? 2 : 1) * (window[k][2] - window[k][0]);
        down += (k == 1 ? 2 : 1) * (window[2][k] - window[0][k]);
      }
      int sum = size_of(across) + size_of(down);
      strength[y][x] = sum < 255 ? sum : 255;
    }
}
