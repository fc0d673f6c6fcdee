/* Stands for the half of CUPTI's PM sampling that needs a GPU, and aborts when its documented order
 * is broken. The real libcupti, which it links, plans and evaluates. It gives the samples that a
 * real GPU took, from the folder in PM_CAPTURE, once replay_log has told how it moves their time.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "fault.h"
#include "record/metrics/pm_abi.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define FUNCTION(name) \
    static uint32_t name(struct pm_##name *call); \
    uint32_t cupti##name(struct pm_##name *call); \
    uint32_t cupti##name(struct pm_##name *call) \
    { \
        REQUIRE(call->structSize == PM_ABI_SIZE_##name && !call->pPriv); \
        return name(call); \
    } \
    static uint32_t name(struct pm_##name *call)
#define REQUIRE_STATE(wanted) REQUIRE(call->pPmSamplingObject == &sampler && (wanted))

enum { MOST_SAMPLES = 256 };

static struct {
    enum { NEW, INITIALISED, ENABLED, CONFIGURED, STARTED, STOPPED } state;
    bool has_overflowed, is_image_clear, has_given;
    int enablings;
    size_t count; /* in the image */
    uint64_t shift, times[MOST_SAMPLES][2];
} sampler;

static FILE *open_capture(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("PM_CAPTURE"), name);
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    return file;
}

/* With no place for them, only gives their number. */
static size_t read_bytes(const char *name, void *bytes, size_t capacity)
{
    FILE *file = open_capture(name);
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    REQUIRE(!bytes || (size == capacity && pread(fileno(file), bytes, size, 0) == (ssize_t)size));
    fclose(file);
    return size;
}

static uint64_t clock_of(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint32_t cuptiGetTimestamp(uint64_t *now);
uint32_t cuptiGetTimestamp(uint64_t *now)
{
    /* Far from any clock of the machine's, but at the rate of the capture's. */
    *now = clock_of(CLOCK_MONOTONIC_RAW) + (1ULL << 60);
    return 0;
}

FUNCTION(ProfilerInitialize)
{
    (void)call;
    sampler.state = INITIALISED;
    return has_fault("cupti_crash") ? (uint32_t)raise(SIGKILL) : 0;
}

FUNCTION(DeviceGetChipName)
{
    REQUIRE(sampler.state && !call->deviceIndex);
    call->pChipName = "GH100";
    return 0;
}

FUNCTION(PmSamplingGetCounterAvailability)
{
    REQUIRE(sampler.state);
    call->counterAvailabilityImageSize = read_bytes(
        "pm_availability.bin", call->pCounterAvailabilityImage, call->counterAvailabilityImageSize);
    return has_fault("denied") ? PM_ABI_ERROR_INSUFFICIENT_PRIVILEGES : 0;
}

FUNCTION(PmSamplingEnable)
{
    REQUIRE(sampler.state == INITIALISED);
    if (has_fault("taken"))
        return PM_ABI_ERROR_HARDWARE_BUSY;
    sampler.state = ENABLED;
    sampler.has_overflowed = has_fault("overflow") && !sampler.enablings++;
    call->pPmSamplingObject = &sampler;
    return 0;
}

FUNCTION(PmSamplingSetConfig)
{
    REQUIRE_STATE(sampler.state == ENABLED && call->configSize && call->hardwareBufferSize);
    REQUIRE(call->triggerMode == PM_ABI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    FILE *log = fopen("intervals", "a");
    fprintf(log, "%" PRIu64 "\n", call->samplingInterval);
    fclose(log);
    sampler.state = CONFIGURED;
    return 0;
}

FUNCTION(PmSamplingGetCounterDataSize)
{
    REQUIRE_STATE(sampler.state >= ENABLED && call->numMetrics && call->maxSamples);
    call->counterDataSize = read_bytes("pm_data.bin", NULL, 0);
    return 0;
}

FUNCTION(PmSamplingCounterDataImageInitialize)
{
    REQUIRE_STATE(sampler.state >= ENABLED);
    memset(call->pCounterData, 0, call->counterDataSize);
    sampler.is_image_clear = true;
    sampler.count = 0;
    return 0;
}

FUNCTION(PmSamplingStart)
{
    REQUIRE_STATE(sampler.state == CONFIGURED);
    sampler.state = STARTED;
    return 0;
}

FUNCTION(PmSamplingStop)
{
    REQUIRE_STATE(sampler.state == STARTED);
    sampler.state = STOPPED;
    return 0;
}

FUNCTION(PmSamplingDisable)
{
    REQUIRE_STATE(sampler.state >= ENABLED && sampler.state != STARTED);
    sampler.state = INITIALISED;
    return 0;
}

static bool take_shift(void)
{
    char line[32];
    FILE *file = fopen("shift", "r");
    bool is_there = file && fgets(line, sizeof line, file) && strchr(line, '\n');
    if (is_there) {
        sampler.shift = strtoull(line, NULL, 10) + (1ULL << 60);
        unlink("shift");
    }
    if (file)
        fclose(file);
    return is_there;
}

static void read_times(void)
{
    char line[512];
    FILE *file = open_capture("pm_sampling.txt");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "sample=", strlen("sample=")) == 0) {
            uint64_t *times = sampler.times[sampler.count++];
            times[0] = strtoull(strstr(line, "start=") + strlen("start="), NULL, 10);
            times[1] = strtoull(strstr(line, "end=") + strlen("end="), NULL, 10);
        }
    fclose(file);
}

FUNCTION(PmSamplingDecodeData)
{
    REQUIRE_STATE(sampler.state >= STARTED && sampler.is_image_clear);
    sampler.is_image_clear = false;
    call->overflow = sampler.has_overflowed;
    if (sampler.has_overflowed)
        return PM_ABI_ERROR_OUT_OF_MEMORY;
    if (sampler.has_given || !take_shift())
        return 0;
    if (has_fault("late_crash"))
        raise(SIGKILL);
    read_bytes("pm_data.bin", (void *)call->pCounterDataImage, call->counterDataImageSize);
    read_times();
    sampler.has_given = true;
    return 0;
}

FUNCTION(PmSamplingGetCounterDataInfo)
{
    call->numTotalSamples = MOST_SAMPLES;
    call->numPopulatedSamples = call->numCompletedSamples = sampler.count;
    return 0;
}

FUNCTION(PmSamplingCounterDataGetSampleInfo)
{
    REQUIRE_STATE(sampler.state >= STARTED && call->sampleIndex < sampler.count);
    call->startTimestamp = sampler.times[call->sampleIndex][0] + sampler.shift;
    call->endTimestamp = sampler.times[call->sampleIndex][1] + sampler.shift;
    return 0;
}
