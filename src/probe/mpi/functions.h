/* The functions that are traced, how, and what their parameters are.
 *
 * Of what is sent: b buffer, n count, v counts, t type, w types, d destination, g tag.
 * Of what is received, the same in capitals: B, N, V, T, W; s source, G tag.
 * c communicator, o new communicator, r root, q requests, k their number, S statuses, f flag,
 * i index, m number of indices, I indices, M matched message, and a dot for any other.
 * After the parameters, * marks a collective whose count is for each member.
 *
 * LARGE also has MPI 4's form with 64-bit counts. */
#pragma once

/* clang-format off */
#define MPI_FUNCTIONS(X, LARGE) \
    X(Init, init, "") X(Init_thread, init, "") X(Finalize, collective, "") X(Abort, plain, "") \
    \
    LARGE(Send, transfer, "bntdgc") LARGE(Isend, transfer, "bntdgcq") \
    LARGE(Ssend, transfer, "bntdgc") LARGE(Issend, transfer, "bntdgcq") \
    LARGE(Bsend, transfer, "bntdgc") LARGE(Ibsend, transfer, "bntdgcq") \
    LARGE(Rsend, transfer, "bntdgc") LARGE(Irsend, transfer, "bntdgcq") \
    LARGE(Recv, transfer, "BNTsGcS") LARGE(Irecv, transfer, "BNTsGcq") \
    LARGE(Sendrecv, transfer, "bntdgBNTsGcS") LARGE(Sendrecv_replace, transfer, "bntdgsGcS") \
    LARGE(Send_init, persistent, "bntdgcq") LARGE(Ssend_init, persistent, "bntdgcq") \
    LARGE(Bsend_init, persistent, "bntdgcq") LARGE(Rsend_init, persistent, "bntdgcq") \
    LARGE(Recv_init, persistent, "BNTsGcq") X(Start, start, "q") X(Startall, start, "kq") \
    X(Probe, probe, "sGcS") X(Iprobe, probe, "sGcfS") \
    X(Mprobe, probe, "sGcMS") X(Improbe, probe, "sGcfMS") \
    LARGE(Mrecv, exchange, "BNT") LARGE(Imrecv, exchange, "BNT") \
    \
    X(Wait, completion, "qS") X(Waitall, completion, "kqS") \
    X(Waitany, completion, "kqiS") X(Waitsome, completion, "kqmIS") \
    X(Test, poll, "qfS") X(Testall, poll, "kqfS") X(Testany, poll, "kqifS") \
    X(Testsome, poll, "kqmIS") X(Request_free, request_free, "q") X(Cancel, plain, "") \
    \
    X(Barrier, collective, "c") X(Ibarrier, collective, "cq") \
    LARGE(Bcast, collective, "bntrc") LARGE(Ibcast, collective, "bntrcq") \
    LARGE(Reduce, collective, ".Bnt.rc") LARGE(Ireduce, collective, ".Bnt.rcq") \
    LARGE(Allreduce, collective, ".Bnt.c") LARGE(Iallreduce, collective, ".Bnt.cq") \
    LARGE(Scan, collective, ".Bnt.c") LARGE(Iscan, collective, ".Bnt.cq") \
    LARGE(Exscan, collective, ".Bnt.c") LARGE(Iexscan, collective, ".Bnt.cq") \
    LARGE(Gather, collective, "bntBNTrc") LARGE(Igather, collective, "bntBNTrcq") \
    X(Gatherv, collective, "bntBV.Trc") X(Igatherv, collective, "bntBV.Trcq") \
    LARGE(Allgather, collective, "bntBNTc") LARGE(Iallgather, collective, "bntBNTcq") \
    X(Allgatherv, collective, "bntBV.Tc") X(Iallgatherv, collective, "bntBV.Tcq") \
    /* A scatter is told as a gather, so that its size is each member's part. */ \
    LARGE(Scatter, collective, "BNTbntrc") LARGE(Iscatter, collective, "BNTbntrcq") \
    X(Scatterv, collective, "BV.Tbntrc") X(Iscatterv, collective, "BV.Tbntrcq") \
    LARGE(Alltoall, collective, "bntBNTc*") LARGE(Ialltoall, collective, "bntBNTcq*") \
    X(Alltoallv, collective, "bv.tBV.Tc*") X(Ialltoallv, collective, "bv.tBV.Tcq*") \
    X(Alltoallw, collective, "bv.wBV.Wc*") X(Ialltoallw, collective, "bv.wBV.Wcq*") \
    X(Reduce_scatter, collective, ".Bvt.c*") X(Ireduce_scatter, collective, ".Bvt.cq*") \
    LARGE(Reduce_scatter_block, collective, ".Bnt.c*") \
    LARGE(Ireduce_scatter_block, collective, ".Bnt.cq*") \
    \
    X(Comm_dup, collective, "co") X(Comm_dup_with_info, collective, "c.o") \
    X(Comm_idup, collective, "coq") X(Comm_split, collective, "c..o") \
    X(Comm_split_type, collective, "c...o") X(Comm_create, collective, "c.o") \
    X(Cart_create, collective, "c....o") X(Cart_sub, collective, "c.o") \
    X(Graph_create, collective, "c....o") X(Dist_graph_create, collective, "c.......o") \
    X(Dist_graph_create_adjacent, collective, "c........o") X(Intercomm_merge, collective, "c.o") \
    X(Comm_create_group, group_creation, "...o") X(Intercomm_create, group_creation, ".....o") \
    X(Comm_free, release, "o") X(Comm_disconnect, release, "o") \
    \
    X(Neighbor_allgather, exchange, "") X(Ineighbor_allgather, exchange, "") \
    X(Neighbor_allgatherv, exchange, "") X(Ineighbor_allgatherv, exchange, "") \
    X(Neighbor_alltoall, exchange, "") X(Ineighbor_alltoall, exchange, "") \
    X(Neighbor_alltoallv, exchange, "") X(Ineighbor_alltoallv, exchange, "") \
    X(Neighbor_alltoallw, exchange, "") X(Ineighbor_alltoallw, exchange, "") \
    \
    X(Put, exchange, "BNT") X(Get, exchange, "BNT") X(Accumulate, exchange, "BNT") \
    X(Rput, exchange, "BNT") X(Rget, exchange, "BNT") X(Raccumulate, exchange, "BNT") \
    X(Get_accumulate, exchange, "") X(Fetch_and_op, exchange, "") \
    X(Compare_and_swap, exchange, "") X(Win_fence, exchange, "") X(Win_lock, exchange, "") \
    X(Win_unlock, exchange, "") X(Win_lock_all, exchange, "") X(Win_unlock_all, exchange, "") \
    X(Win_flush, exchange, "") X(Win_flush_all, exchange, "") X(Win_flush_local, exchange, "") \
    X(Win_start, exchange, "") X(Win_complete, exchange, "") X(Win_post, exchange, "") \
    X(Win_wait, exchange, "") X(Win_create, plain, "") X(Win_allocate, plain, "") \
    X(Win_allocate_shared, plain, "") X(Win_create_dynamic, plain, "") X(Win_free, plain, "") \
    \
    X(File_open, plain, "") X(File_close, plain, "") X(File_set_view, plain, "") \
    X(File_set_size, plain, "") X(File_sync, plain, "") \
    X(File_read, plain, "..NT") X(File_read_all, plain, "..NT") \
    X(File_read_at, plain, "...NT") X(File_read_at_all, plain, "...NT") \
    X(File_write, plain, "..NT") X(File_write_all, plain, "..NT") \
    X(File_write_at, plain, "...NT") X(File_write_at_all, plain, "...NT")
/* clang-format on */
