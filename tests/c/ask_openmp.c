/* Prints what the runtime took, in the order: threads, dynamic, limit of threads, kind of schedule.
 * libgomp itself complains of what it ignores. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    printf("%d %d %d %d", omp_get_max_threads(), omp_get_dynamic(), omp_get_thread_limit(), kind & 7);
    return 0;
}
