/* Stands in for libgomp's teams. Three threads take turns, the last first, each up to its next
   barrier. Real threads mostly run a short loop in its own order, which hides a dependence. */
#include <ucontext.h>

enum { TEAM_SIZE = 3 };
static struct { ucontext_t context; int is_done, singles; char stack[1 << 23]; } team[TEAM_SIZE];
static struct { ucontext_t context; void (*body)(void *); void *data; int singles; } region;
static int team_member, region_depth;

int omp_get_num_threads(void) { return region_depth == 1 ? TEAM_SIZE : 1; }
int omp_get_thread_num(void) { return region_depth == 1 ? team_member : 0; }

void GOMP_barrier(void) {
  if (region_depth == 1)
    swapcontext(&team[team_member].context, &region.context);
}

_Bool GOMP_single_start(void) {
  return region_depth != 1 || (team[team_member].singles++ == region.singles && ++region.singles);
}

static void run_team_member(void) {
  region.body(region.data);
  team[team_member].is_done = 1;
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
  if (region_depth || threads == 1) {
    region_depth += 2;
    body(data);
    region_depth -= 2;
    return;
  }
  region.body = body, region.data = data, region.singles = 0, region_depth = 1;
  for (int at = 0; at < TEAM_SIZE; at++) {
    getcontext(&team[at].context);
    team[at].context.uc_stack.ss_sp = team[at].stack;
    team[at].context.uc_stack.ss_size = sizeof team[at].stack;
    team[at].context.uc_link = &region.context;
    team[at].is_done = team[at].singles = 0;
    makecontext(&team[at].context, run_team_member, 0);
  }
  while (!team[0].is_done)
    for (team_member = TEAM_SIZE - 1; team_member >= 0; team_member--)
      if (!team[team_member].is_done)
        swapcontext(&region.context, &team[team_member].context);
  region_depth = 0;
}
