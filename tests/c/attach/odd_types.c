/* Gathers into the columns of a matrix, and reduces items that lie far from their pointer. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { N = 8, RANKS = 8, FAR = 1 << 24 };

static int *moved(void *pointer, intptr_t bytes) { return (int *)((intptr_t)pointer + bytes); }

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) moved(to, FAR)[i] += moved(from, FAR)[i];
}

int main(int argc, char **argv) {
    static int own[N], all[2 * N * RANKS], sums[N];
    int rank, size, wrong = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < N; i++) own[i] = i * size + rank;

    MPI_Datatype vector, column, distant;
    MPI_Type_vector(N, 1, size, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, sizeof(int), &column);
    MPI_Type_commit(&column);
    MPI_Allgather(own, N, MPI_INT, all, 1, column, MPI_COMM_WORLD);
    for (int i = 0; i < N * size; i++) wrong += all[i] != i;

    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){FAR}, MPI_INT, &distant);
    MPI_Type_commit(&distant);
    MPI_Allreduce(moved(own, -FAR), moved(sums, -FAR), N, distant, op, MPI_COMM_WORLD);
    for (int i = 0; i < N; i++) wrong += sums[i] != i * size * size + size * (size - 1) / 2;
    printf("rank %d: %d wrong\n", rank, wrong);
    return MPI_Finalize();
}
