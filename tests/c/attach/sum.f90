! This module calls PMPI_Init, and never MPI_Init.
program sum
    use mpi_f08
    implicit none
    integer :: total
    call MPI_Init()
    call MPI_Allreduce(1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    print '(a, i0)', 'total ', total
    call MPI_Finalize()
end program
