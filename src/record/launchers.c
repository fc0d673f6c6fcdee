#include "record/launchers.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"

static bool begins_with_any(const char *text, const char *const *beginnings)
{
    for (; *beginnings; beginnings++)
        if (strncmp(text, *beginnings, strlen(*beginnings)) == 0)
            return true;
    return false;
}

static bool starts_mpi(char *const *command)
{
    static const char *const names[] = {"mpirun", "mpiexec", "orterun",    "prterun", "srun",
                                        "jsrun",  "aprun",   "horovodrun", NULL};
    return begins_with_any(basename(*command), names);
}

bool launchers_include(char *const *command)
{
    static const char *const names[] = {"torchrun", "deepspeed", "accelerate", NULL};
    static const char *const modules[] = {"torch.distributed.", "deepspeed.launcher", "accelerate.",
                                          NULL};
    for (char *const *word = command + 1; *word; word++)
        if (strcmp(word[-1], "-m") == 0 && begins_with_any(*word, modules))
            return true;
    return starts_mpi(command) || begins_with_any(basename(command[0]), names);
}

bool launchers_suggest_mpi(char *const *command)
{
    return starts_mpi(command) || getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK") ||
           getenv("PMIX_RANK") || getenv("MV2_COMM_WORLD_RANK") || getenv("PALS_RANKID");
}

static pid_t parent_of(pid_t pid)
{
    char path[32], line[512];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    const char *close = file_first_line(path, line, sizeof line) ? strrchr(line, ')') : NULL;
    return close && strlen(close) > strlen(") S ") ? (pid_t)strtol(close + strlen(") S "), NULL, 10)
                                                   : 0;
}

/* MPICH's launcher names no job in the environment, but its proxies all call one port. */
static char *find_hydra_port(void)
{
    enum { MOST_WRAPPERS = 4 };
    static const char option[] = "--control-port";
    pid_t pid = getppid();
    for (int i = 0; i < MOST_WRAPPERS && pid > 1; i++, pid = parent_of(pid)) {
        char path[32], words[1024] = "";
        snprintf(path, sizeof path, "/proc/%d/cmdline", (int)pid);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        ssize_t size = fd < 0 ? 0 : read(fd, words, sizeof words - 1);
        if (fd >= 0)
            close(fd);
        const char *found = size > 0 ? memmem(words, (size_t)size, option, sizeof option) : NULL;
        if (found)
            return xstrdup(found + sizeof option);
    }
    return NULL;
}

static char *describe_launch(void)
{
    static const char *const ids[] = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID",
                                      "FLUX_JOB_ID"};
    const char *run = getenv("TORCHELASTIC_RUN_ID"), *host = getenv("MASTER_ADDR"),
               *port = getenv("MASTER_PORT");
    for (size_t i = 0; !run && i < COUNT_OF(ids); i++)
        if (getenv(ids[i]))
            return xstrdup(getenv(ids[i]));
    char *hydra = !run && getenv("PMI_RANK") ? find_hydra_port() : NULL;
    return hydra || !host || !port ? hydra : xformat("%s %s:%s", run ? run : "", host, port);
}

void launchers_name_job(char *name, size_t capacity)
{
    const char *job = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");
    /* Within an allocation, mpirun uses a step only on the other nodes. */
    bool is_step = job && step && !getenv("OMPI_COMM_WORLD_RANK") && !getenv("MPI_LOCALRANKID");
    char *launch = is_step ? NULL : describe_launch();
    if (is_step)
        snprintf(name, capacity, "%lu.%lu", strtoul(job, NULL, 10), strtoul(step, NULL, 10));
    else if (launch)
        snprintf(name, capacity, "%06x",
                 (unsigned)(hash_bytes(0, launch, strlen(launch)) & 0xffffff));
    else
        *name = '\0';
    free(launch);
}
