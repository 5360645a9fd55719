// A float sum for each row: the order within a row must be kept, but rows are independent.
#define ROWS 64
#define COLUMNS 64
void row_sums(const float m[ROWS][COLUMNS], float sums[ROWS]) {
    for (int r = 0; r < ROWS; r++) {
        float sum = 0;
        for (int c = 0; c < COLUMNS; c++) sum += m[r][c];
        sums[r] = sum;
    }
}
