/* Prints the ints of one control variable as the linked MPI has them, or fails as its init does. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int provided, index, count, value[2];
    MPI_T_cvar_handle handle;
    if (argc != 2 || MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) != MPI_SUCCESS) return 1;
    if (MPI_T_cvar_get_index(argv[1], &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS || count > 2 ||
        MPI_T_cvar_read(handle, value) != MPI_SUCCESS)
        return 2;
    if (count == 2) printf("%d:%d", value[0], value[1]);
    else printf("%d", value[0]);
    return 0;
}
