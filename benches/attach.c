/* Times collectives through the attached library and straight in the MPI, in turns within one job.
 * Usage: attach [allreduce|alltoall BYTES...]. With no arguments it only starts and ends. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURNS = 301 };

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *all) {
    qsort(all, TURNS, sizeof *all, rising);
    return all[TURNS / 2];
}

static void compare(const char *name, int bytes, void *mpi) {
    __typeof__(&MPI_Allreduce) allreduce[] = {dlsym(mpi, "PMPI_Allreduce"), MPI_Allreduce};
    __typeof__(&MPI_Alltoall) alltoall[] = {dlsym(mpi, "PMPI_Alltoall"), MPI_Alltoall};
    const int count = bytes / (int)sizeof(int), sums = !strcmp(name, "allreduce");
    const int calls = 4 + 512 / (1 + bytes / 1024);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int *from = calloc(size, bytes), *to = calloc(size, bytes);
    double times[2][TURNS], ratios[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        for (int step = 0; step < 2; step++) {
            const int way = (turn + step) % 2;
            const double began = MPI_Wtime();
            for (int call = 0; call < calls; call++)
                if (sums) allreduce[way](from, to, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
                else alltoall[way](from, count, MPI_INT, to, count, MPI_INT, MPI_COMM_WORLD);
            times[way][turn] = (MPI_Wtime() - began) / calls * 1e9;
        }
        ratios[turn] = times[1][turn] / times[0][turn];
    }
    if (!rank)
        printf("%s of %d bytes: %.0f ns alone, %.0f ns attached, ratio %.3f\n", name, bytes,
               median(times[0]), median(times[1]), median(ratios));
    free(from);
    free(to);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    for (int at = 2; at < argc; at++)
        compare(argv[1], atoi(argv[at]), dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
    return MPI_Finalize();
}
