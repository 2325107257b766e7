/* Prints how many ranks add in an allreduce of 2,048 bytes: one if it is linear, else all. */
#include <mpi.h>
#include <stdio.h>

static int has_added;

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    has_added = 1;
    for (int i = 0; i < *count; i++) ((int *)to)[i] += ((int *)from)[i];
}

int main(int argc, char **argv) {
    static int in[512], out[512];
    int rank, adders;
    MPI_Op op;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(in, out, 512, MPI_INT, op, MPI_COMM_WORLD);
    MPI_Reduce(&has_added, &adders, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (!rank) printf("adders %d\n", adders);
    return MPI_Finalize();
}
