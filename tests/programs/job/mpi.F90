! The same calls through each of Fortran's three interfaces, on two ranks.
program calls
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
#elif defined(MODULE)
  use mpi
  implicit none
  integer :: request
#else
  implicit none
  include 'mpif.h'
  integer :: request
#endif
  integer :: rank, failure
  double precision :: numbers(10)

  call MPI_Init(failure)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, failure)
  numbers = rank + 1
  if (rank == 0) then
    call MPI_Send(numbers, 10, MPI_DOUBLE_PRECISION, 1, 4, MPI_COMM_WORLD, failure)
  else
    call MPI_Irecv(numbers, 10, MPI_DOUBLE_PRECISION, 0, 4, MPI_COMM_WORLD, request, failure)
    call MPI_Wait(request, MPI_STATUS_IGNORE, failure)
  end if
  call MPI_Allreduce(MPI_IN_PLACE, numbers, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, &
                     failure)
  if (rank == 0) print '(I0)', nint(numbers(1))
  call MPI_Finalize(failure)
end program
