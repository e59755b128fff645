/* What the peers share. Each runs until its input closes, and never for more than two minutes. */
#include <poll.h>
#include <time.h>

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

/* Sleeps for about 2 ms. */
static int goes_on(void) {
  static int rounds;
  struct pollfd input = {0, POLLIN, 0};
  return ++rounds < 60000 && poll(&input, 1, 2) == 0;
}
