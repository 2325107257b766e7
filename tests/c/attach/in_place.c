/* In place, the count and type to send mean nothing, so each rank passes others. */
#include <mpi.h>
#include <stdio.h>

enum { N = 16, RANKS = 8 };

int main(int argc, char **argv) {
    int rank, size, wrong = 0, all[N * RANKS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int count = rank ? N : 0;
    const MPI_Datatype type = rank ? MPI_INT : MPI_DATATYPE_NULL;
    for (int i = 0; i < N * size; i++) all[i] = i / N == rank ? i : -1;
    MPI_Allgather(MPI_IN_PLACE, count, type, all, N, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < N * size; i++) wrong += all[i] != i;
    MPI_Alltoall(MPI_IN_PLACE, count, type, all, N, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < N * size; i++) wrong += all[i] != rank * N + i % N;
    printf("rank %d: %d wrong\n", rank, wrong);
    return MPI_Finalize();
}
