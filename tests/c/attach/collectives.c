/* Calls every collective that can be retuned, on several communicators, and checks each element.
 * It goes on until rank 0 finds a file named "stop". Exit status 1 means a wrong result.
 *
 * A sum of ours sees whether MPI cuts a vector up, which tells the algorithms of allreduce apart.
 * Rank 0 prints a line "pieces N" whenever the shortest piece that it was given changes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST = 512, RANKS = 8 };
static int wrong, shortest;

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    if (*count < shortest) shortest = *count;
    for (int i = 0; i < *count; i++) ((int *)to)[i] += ((int *)from)[i];
}

/* It does not commute, so the result is rank 0's only if the order is kept. */
static void keep_left(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++) ((int *)to)[i] = ((int *)from)[i];
}

static int term(int rank, int at) { return rank * 1000 + at % 997 + 1; }

static int sum(int ranks, int at) { return ranks ? term(ranks - 1, at) + sum(ranks - 1, at) : 0; }

#define EXPECT(name, call, length, value)                                      \
    do {                                                                       \
        for (int i = 0; i < n * size; i++) in[i] = term(rank, i), out[i] = -1; \
        call;                                                                  \
        for (int i = 0; i < (length); i++)                                     \
            if (out[i] != (value) && !wrong++) fputs(name " is wrong\n", stderr); \
    } while (0)

#define COPY for (int i = 0; i < n * size; i++) out[i] = in[i]

static void exercise(MPI_Comm c, int n, int turn, MPI_Op left) {
    static int in[MOST * RANKS], out[MOST * RANKS];
    int rank, size;
    MPI_Comm_rank(c, &rank);
    MPI_Comm_size(c, &size);
    const int root = turn % size, at_root = rank == root ? n : 0;
    const MPI_Datatype t = MPI_INT;
    EXPECT("allreduce", MPI_Allreduce(in, out, n, t, MPI_SUM, c), n, sum(size, i));
    EXPECT("allreduce in place", COPY; MPI_Allreduce(MPI_IN_PLACE, out, n, t, MPI_SUM, c), n, sum(size, i));
    EXPECT("ordered allreduce", MPI_Allreduce(in, out, n, t, left, c), n, term(0, i));
    EXPECT("bcast", COPY; MPI_Bcast(out, n, t, root, c), n, term(root, i));
    EXPECT("allgather", MPI_Allgather(in, n, t, out, n, t, c), n * size, term(i / n, i % n));
    EXPECT("alltoall", MPI_Alltoall(in, n, t, out, n, t, c), n * size, term(i / n, rank * n + i % n));
    EXPECT("alltoall in place", COPY; MPI_Alltoall(MPI_IN_PLACE, 0, t, out, n, t, c), n * size,
           term(i / n, rank * n + i % n));
    EXPECT("reduce", MPI_Reduce(in, out, n, t, MPI_SUM, root, c), at_root, sum(size, i));
    EXPECT("reduce_scatter_block", MPI_Reduce_scatter_block(in, out, n, t, MPI_SUM, c), n, sum(size, rank * n + i));
    EXPECT("gather", MPI_Gather(in, n, t, out, n, t, root, c), at_root * size, term(i / n, i % n));
    EXPECT("scatter", MPI_Scatter(in, n, t, out, n, t, root, c), n, term(root, rank * n + i));
    EXPECT("scan", MPI_Scan(in, out, n, t, MPI_SUM, c), n, sum(rank + 1, i));
    EXPECT("exscan", MPI_Exscan(in, out, n, t, MPI_SUM, c), rank ? n : 0, sum(rank, i));
    MPI_Barrier(c);
}

/* Point to point, so that a broken collective cannot stop the ranks apart. */
static int goes_on(int rank, int size) {
    int more = access("stop", F_OK) != 0;
    if (rank) MPI_Recv(&more, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int to = 1; !rank && to < size; to++) MPI_Send(&more, 1, MPI_INT, to, 0, MPI_COMM_WORLD);
    return more;
}

int main(int argc, char **argv) {
    int rank, size, provided, turn = 0, told = 0;
    MPI_Init_thread(&argc, &argv, getenv("THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > RANKS) MPI_Abort(MPI_COMM_WORLD, 2);
    MPI_Op counting, left;
    MPI_Op_create(add, 1, &counting);
    MPI_Op_create(keep_left, 0, &left);
    MPI_Comm pair, brief;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, -rank, &pair);
    do {
        static int in[MOST], out[MOST];
        MPI_Request request;
        int one = 1, ranks = 0;
        MPI_Iallreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        exercise(MPI_COMM_WORLD, turn % 2 ? 3 : MOST, turn, left);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        wrong += ranks != size;
        exercise(pair, 16, turn, left);
        MPI_Comm_dup(MPI_COMM_WORLD, &brief);
        exercise(brief, 1, turn, left);
        MPI_Comm_free(&brief);

        shortest = MOST;
        MPI_Allreduce(in, out, MOST, MPI_INT, counting, MPI_COMM_WORLD);
        if (!rank && shortest != told) printf("pieces %d\n", told = shortest), fflush(stdout);
        turn++;
    } while (goes_on(rank, size));
    MPI_Comm_free(&pair);
    MPI_Finalize();
    return wrong != 0;
}
