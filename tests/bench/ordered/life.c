enum { SIDE = 1024 };

/* One generation of Conway's game, on a board whose edges meet. */
void life(const unsigned char *restrict board, unsigned char *restrict next) {
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++) {
      int alive = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
          alive += board[((y + dy) & (SIDE - 1)) * SIDE + ((x + dx) & (SIDE - 1))];
      next[y * SIDE + x] = alive == 3 || (alive == 4 && board[y * SIDE + x]);
    }
}
