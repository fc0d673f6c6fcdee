#include "record/python/thread_ids.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In what a pthread_t of glibc's points to. */
#if defined(__aarch64__)
enum { HANDLE_TID = 208 };
#else
enum { HANDLE_TID = 720 };
#endif

/* The id that a thread has in its own pid namespace. */
static long innermost_id(pid_t pid, long tid)
{
    char path[64], line[256];
    long id = 0;
    snprintf(path, sizeof path, "/proc/%d/task/%ld/status", pid, tid);
    FILE *file = fopen(path, "re");
    while (file && !id && fgets(line, sizeof line, file))
        if (strncmp(line, "NSpid:\t", strlen("NSpid:\t")) == 0)
            id = strtol(strrchr(line, '\t'), NULL, 10);
    if (file)
        fclose(file);
    return id;
}

static int64_t resolve(pid_t pid, uint64_t stated)
{
    if (!stated || stated > INT32_MAX)
        return 0;
    if (syscall(SYS_tgkill, pid, (pid_t)stated, 0) == 0 || errno == EPERM)
        return (int64_t)stated;
    char path[48];
    long tid = 0;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = innermost_id(pid, pid) != pid ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && !tid && (entry = readdir(folder));)
        if (innermost_id(pid, strtol(entry->d_name, NULL, 10)) == (long)stated)
            tid = strtol(entry->d_name, NULL, 10);
    if (folder)
        closedir(folder);
    return tid;
}

/* Python knows the id from 3.11, though in a fork some versions keep the parent's. */
bool thread_id_read(struct thread_id *id, const struct python_memory *memory, pid_t pid,
                    uint64_t thread)
{
    const struct python_layout *layout = memory->layout;
    uint64_t own = 0, handle;
    uint32_t in_handle = 0;
    if (layout->thread_tid && !python_read_word(memory, thread + layout->thread_tid, &own))
        return false;
    if (own != id->stated[0])
        *id = (struct thread_id){{own}, resolve(pid, own)};
    if (id->tid && !id->stated[1])
        return true;
    if (!python_read_word(memory, thread + layout->thread_handle, &handle) ||
        !memory->read(memory->context, handle + HANDLE_TID, &in_handle, sizeof in_handle))
        return false;
    if (in_handle != id->stated[1])
        *id = (struct thread_id){{own, in_handle}, resolve(pid, in_handle)};
    return id->tid;
}
