#!/bin/csh -f
setenv MPICH_GPU_SUPPORT_ENABLED 1
setenv MPICH_ENV_DISPLAY
set ranks = (4 8)
if ( $?BIG ) then
    setenv MPIR_CVAR_BCAST_MIN_PROCS 64
else
    setenv MPIR_CVAR_BCAST_MIN_PROCS "16"
endif
if (! $?QUIET) setenv MPICH_PRINT_ERROR_STACK 1
switch ($SITE)
    case a:
        setenv MPICH_ALLTOALL_THROTTLE 8
        breaksw
    default:
        setenv MPICH_ALLTOALL_THROTTLE 16
endsw
cat << END > advice.txt
setenv MPICH_BCAST_MIN_PROCS oops
END
foreach n ($ranks)
    mpiexec -n $n \
        -genv MPICH_NOLOCAL 1 ./app >& log.$n
end
