/* Prints a digest of a sum of doubles, whose last bits tell the order in which it was added up. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1024 };

int main(int argc, char **argv) {
    static double terms[COUNT], sums[COUNT];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    srand48(rank + 1);
    for (int i = 0; i < COUNT; i++) {
        terms[i] = drand48() * (1 + rank * 1e3);
    }
    MPI_Allreduce(terms, sums, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    uint64_t digest = 0;
    for (int i = 0; i < COUNT; i++) {
        uint64_t bits;
        memcpy(&bits, &sums[i], sizeof bits);
        digest = digest * 31 + bits;
    }
    if (rank == 0) {
        printf("%016llx\n", (unsigned long long)digest);
    }
    return MPI_Finalize();
}
