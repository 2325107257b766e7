/* A profiling tool, which counts the calls that it sees. */
#include <mpi.h>
#include <stdio.h>

static int inits, scans;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    inits++;
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Scan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    scans++;
    return PMPI_Scan(from, to, count, type, op, comm);
}

int MPI_Finalize(void) {
    printf("profiled %d init and %d scans\n", inits, scans);
    return PMPI_Finalize();
}
