/* Turns an export of Nsight Systems back into what CUPTI told it: replay_export FILE. Each record
 * comes some hundred calls late, and out of order. */
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/cases.h"
#include "calls.h"

enum { LATENESS = 700 };

union record {
    CUpti_ActivityKernel10 kernel;
    CUpti_ActivityMemcpy6 copy;
    CUpti_ActivityMemset4 memset;
};

/* Calls and their records, in order. Nsight numbers the kinds of memory from 0. */
static const char *const query =
    "SELECT * FROM ("
    "SELECT 0 AS kind, correlationId AS correlation, start, end, 0, 0, 0, value, "
    "  dense_rank() OVER (ORDER BY value), returnValue, 0, 0, 0, 0, 0, 0, 0 "
    "FROM CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON id = nameId WHERE globalTid >> 24 = ?1 "
    "UNION ALL SELECT 10, correlationId, start, end, deviceId, contextId, streamId, value, gridX, "
    "  gridY, gridZ, blockX, blockY, blockZ, registersPerThread, staticSharedMemory, "
    "  dynamicSharedMemory "
    "FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName WHERE globalPid >> 24 = "
    "?1 "
    "UNION ALL SELECT 1, correlationId, start, end, deviceId, contextId, streamId, NULL, bytes, "
    "  copyKind, srcKind + 1, dstKind + 1, 0, 0, 0, 0, 0 "
    "FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE globalPid >> 24 = ?1 "
    "UNION ALL SELECT 2, correlationId, start, end, deviceId, contextId, streamId, NULL, bytes, "
    "  memKind + 1, 0, 0, 0, 0, 0, 0, 0 "
    "FROM CUPTI_ACTIVITY_KIND_MEMSET WHERE globalPid >> 24 = ?1"
    ") ORDER BY correlation, kind, start";

enum { KIND, CORRELATION, START, END, DEVICE, CONTEXT, STREAM, NAME, DETAILS };

static sqlite3_stmt *row;
static uint64_t origin;

#define WORD(column) ((uint32_t)sqlite3_column_int64(row, column))
#define DETAIL(index) sqlite3_column_int(row, DETAILS + (index))
#define COMMON \
    .kind = WORD(KIND), .start = origin + sqlite3_column_int64(row, START), \
    .end = origin + sqlite3_column_int64(row, END), .deviceId = WORD(DEVICE), \
    .contextId = WORD(CONTEXT), .streamId = WORD(STREAM), .correlationId = WORD(CORRELATION)

static union record read_record(void)
{
    if (WORD(KIND) == CUPTI_ACTIVITY_KIND_MEMCPY)
        return (union record){.copy = {COMMON, .bytes = sqlite3_column_int64(row, DETAILS),
                                       .copyKind = (uint8_t)DETAIL(1),
                                       .srcKind = (uint8_t)DETAIL(2),
                                       .dstKind = (uint8_t)DETAIL(3)}};
    if (WORD(KIND) == CUPTI_ACTIVITY_KIND_MEMSET)
        return (union record){.memset = {COMMON, .bytes = sqlite3_column_int64(row, DETAILS),
                                         .memoryKind = (uint16_t)DETAIL(1)}};
    return (union record){
        .kernel = {COMMON, .name = strdup((const char *)sqlite3_column_text(row, NAME)),
                   .gridX = DETAIL(0), .gridY = DETAIL(1), .gridZ = DETAIL(2), .blockX = DETAIL(3),
                   .blockY = DETAIL(4), .blockZ = DETAIL(5),
                   .registersPerThread = (uint16_t)DETAIL(6), .staticSharedMemory = DETAIL(7),
                   .dynamicSharedMemory = DETAIL(8)}};
}

/* Callbacks name a function of the runtime without the version that it dates from. */
static void play_row_as_call(void)
{
    char name[128];
    snprintf(name, sizeof name, "%s", sqlite3_column_text(row, NAME));
    if (strncmp(name, "cuda", strlen("cuda")) == 0 && strstr(name, "_v"))
        *strstr(name, "_v") = '\0';
    play_call(name, WORD(DETAILS), WORD(CORRELATION), DETAIL(1));
}

static void play_process(sqlite3 *export, int64_t process)
{
    static union record waiting[LATENESS];
    size_t count = 0;
    unsigned chance = 1;
    MUST(sqlite3_prepare_v2(export, query, -1, &row, NULL) == SQLITE_OK);
    sqlite3_bind_int64(row, 1, process);
    double_inject();
    origin = double_now();
    while (sqlite3_step(row) == SQLITE_ROW) {
        if (!WORD(KIND)) {
            play_row_as_call();
            continue;
        }
        size_t place = count < LATENESS ? count++ : (size_t)rand_r(&chance) % LATENESS;
        if (waiting[place].kernel.kind)
            double_add_record(&waiting[place]);
        waiting[place] = read_record();
    }
    while (count)
        double_add_record(&waiting[--count]);
}

int main(int count, char **words)
{
    sqlite3 *export;
    sqlite3_stmt *processes;
    MUST(count == 2 && sqlite3_open_v2(words[1], &export, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK);
    /* A table with no rows is left out of an export. */
    sqlite3_exec(export,
                 "CREATE TEMP VIEW IF NOT EXISTS none AS SELECT * FROM (SELECT 0 AS memKind), "
                 "CUPTI_ACTIVITY_KIND_MEMCPY LIMIT 0",
                 NULL, NULL, NULL);
    if (sqlite3_table_column_metadata(export, NULL, "CUPTI_ACTIVITY_KIND_MEMSET", NULL, NULL, NULL,
                                      NULL, NULL, NULL) != SQLITE_OK)
        sqlite3_exec(export, "CREATE TEMP VIEW CUPTI_ACTIVITY_KIND_MEMSET AS SELECT * FROM none",
                     NULL, NULL, NULL);
    MUST(sqlite3_prepare_v2(export,
                            "SELECT DISTINCT globalTid >> 24 FROM CUPTI_ACTIVITY_KIND_RUNTIME", -1,
                            &processes, NULL) == SQLITE_OK);
    while (sqlite3_step(processes) == SQLITE_ROW) {
        int status;
        if (fork() == 0) {
            play_process(export, sqlite3_column_int64(processes, 0));
            return 0;
        }
        MUST(wait(&status) > 0 && status == 0);
    }
    return 0;
}
