/* Says whether a plain MPI_Init gives MPI_THREAD_MULTIPLE. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int level;
    MPI_Init(NULL, NULL);
    MPI_Query_thread(&level);
    fputs(level == MPI_THREAD_MULTIPLE ? "multiple" : "less", stdout);
    return MPI_Finalize();
}
