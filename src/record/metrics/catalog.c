#include "record/metrics/catalog.h"

#include <ctype.h>

#include "base/text.h"

#define SUMMARY (1U << SET_SUMMARY)
#define THROUGHPUT (1U << SET_THROUGHPUT)
#define MEMORY (1U << SET_MEMORY)
#define ALL (SUMMARY | THROUGHPUT | MEMORY)
#define RATE "bytes/s"

const struct metric_kind metric_kinds[METRIC_COUNT] = {
    [METRIC_SM_ACTIVE] = {"sm_active", "SM active", "Compute", "%", SUMMARY,
                          "the share of time in which a multiprocessor had a warp"},
    [METRIC_SM_OCCUPANCY] = {"sm_occupancy", "SM occupancy", "Compute", "%", SUMMARY,
                             "resident warps, of all that the multiprocessors can hold"},
    [METRIC_SM_ISSUE] = {"sm_issue", "SM issue", "Compute", "%", SUMMARY,
                         "instructions executed, of the most that could be"},
    [METRIC_TENSOR_ACTIVE] = {"tensor_active", "Tensor active", "Compute", "%", SUMMARY,
                              "the share of time in which the tensor cores worked"},
    [METRIC_SM_CLOCK] = {"sm_clock", "SM clock", "Compute", "MHz", SUMMARY,
                         "the multiprocessors' clock, as counted"},
    [METRIC_L1_THROUGHPUT] = {"l1_throughput", "L1 throughput", "Caches", RATE, MEMORY,
                              "what was asked of the L1 caches, in sectors of 32 bytes"},
    [METRIC_L2_THROUGHPUT] = {"l2_throughput", "L2 throughput", "Caches", RATE, MEMORY,
                              "what was asked of the L2 cache, in sectors of 32 bytes"},
    [METRIC_L1_HIT_RATE] = {"l1_hit_rate", "L1 hit rate", "Caches", "%", THROUGHPUT | MEMORY,
                            "the share of sectors that the L1 caches had"},
    [METRIC_L2_HIT_RATE] = {"l2_hit_rate", "L2 hit rate", "Caches", "%", THROUGHPUT | MEMORY,
                            "the share of sectors that the L2 cache had"},
    [METRIC_DRAM_READ] = {"dram_read", "DRAM read", "Memory", RATE, ALL,
                          "what was read from the device's memory"},
    [METRIC_DRAM_WRITE] = {"dram_write", "DRAM write", "Memory", RATE, ALL,
                           "what was written to the device's memory"},
    [METRIC_DRAM_BANDWIDTH] = {"dram_bandwidth", "DRAM bandwidth", "Memory", "%", ALL,
                               "both, of the most that the memory can move"},
    [METRIC_PCIE_IN] = {"pcie_in", "PCIe in", "Links", RATE, ALL, "what came over PCIe"},
    [METRIC_PCIE_OUT] = {"pcie_out", "PCIe out", "Links", RATE, ALL, "what left over PCIe"},
    [METRIC_NVLINK_IN] = {"nvlink_in", "NVLink in", "Links", RATE, ALL, "what came over NVLink"},
    [METRIC_NVLINK_OUT] = {"nvlink_out", "NVLink out", "Links", RATE, ALL, "what left over NVLink"},
    [METRIC_UTILIZATION] = {"utilization", "GPU utilization", "Sensors", "%", SUMMARY,
                            "the driver's share of recent time in which anything ran"},
    [METRIC_MEMORY_UTILIZATION] = {"memory_utilization", "Memory utilization", "Sensors", "%", ALL,
                                   "the driver's share of recent time in which memory was busy"},
    [METRIC_MEMORY_USED] = {"memory_used", "Memory used", "Sensors", "bytes", SUMMARY | MEMORY,
                            "by all processes"},
    [METRIC_POWER] = {"power", "Power", "Sensors", "W", SUMMARY, "of the whole board"},
    [METRIC_TEMPERATURE] = {"temperature", "Temperature", "Sensors", "°C", SUMMARY, "of the chip"},
    [METRIC_GPU_CLOCK] = {"gpu_clock", "GPU clock", "Sensors", "MHz", SUMMARY,
                          "the multiprocessors' clock, as the driver has set it"},
    [METRIC_MEMORY_CLOCK] = {"memory_clock", "Memory clock", "Sensors", "MHz", SUMMARY | MEMORY,
                             "the memory's clock"},
    [METRIC_BUSY] = {"busy", "Busy", "Traced activity", "%", ALL,
                     "the share of time in which traced work ran"},
    [METRIC_QUEUE_DEPTH] = {"queue_depth", "Queue depth", "Traced activity", "commands", SUMMARY,
                            "the traced work that was launched and had not ended, on average"},
    [METRIC_COPY_TO_DEVICE] = {"copy_to_device", "Copies to device", "Traced activity", RATE, ALL,
                               "traced copies from the host"},
    [METRIC_COPY_TO_HOST] = {"copy_to_host", "Copies to host", "Traced activity", RATE, ALL,
                             "traced copies to the host"},
    [METRIC_COPY_ON_DEVICE] = {"copy_on_device", "Copies on device", "Traced activity", RATE, ALL,
                               "traced copies within the device, or between devices"},
};

const struct set_kind set_kinds[SET_COUNT] = {
    [SET_SUMMARY] = {"summary", "what the device is busy with, its clocks and its power"},
    [SET_THROUGHPUT] = {"throughput", "the traffic of its memory and its links"},
    [SET_MEMORY] = {"memory", "each level of its memory hierarchy"},
    [SET_NONE] = {"none", "only those of --gpu-metrics-list"},
};

/* A chip is of the first whose prefix fits it. */
const struct architecture architectures[] = {
    {"Turing", "TU", "TU104"},           {"Ampere GA100", "GA100", "GA100"},
    {"Ampere GA10x", "GA10", "GA102"},   {"Ada", "AD", "AD102"},
    {"Hopper", "GH", "GH100"},           {"Blackwell GB10x", "GB1", "GB100"},
    {"Blackwell GB20x", "GB2", "GB202"}, {"Ampere", "GA", "GA100"},
    {"Blackwell", "GB", "GB100"},        {NULL},
};

enum metric_id metric_named(const char *name)
{
    enum metric_id id = 0;
    while (id < METRIC_COUNT && strcmp(metric_kinds[id].name, name) != 0)
        id++;
    return id;
}

const char *metric_suggest(const char *name)
{
    /* The first that the name contains tells what it measures. */
    static const struct {
        const char *part;
        enum metric_id id;
    } meanings[] = {
        {"tensor", METRIC_TENSOR_ACTIVE},    {"issue", METRIC_SM_ISSUE},
        {"warps", METRIC_SM_OCCUPANCY},      {"occupancy", METRIC_SM_OCCUPANCY},
        {"kvd__", METRIC_L1_HIT_RATE},       {"ksd__", METRIC_L1_HIT_RATE},
        {"l2__", METRIC_L2_HIT_RATE},        {"icnlrx", METRIC_NVLINK_IN},
        {"icnltx", METRIC_NVLINK_OUT},       {"pcie__read", METRIC_PCIE_IN},
        {"pcie__write", METRIC_PCIE_OUT},    {"bytes_read", METRIC_DRAM_READ},
        {"bytes_write", METRIC_DRAM_WRITE},  {"dram", METRIC_DRAM_BANDWIDTH},
        {"dispatch", METRIC_BUSY},           {"cycles_elapsed", METRIC_SM_CLOCK},
        {"cycles_active", METRIC_SM_ACTIVE}, {"inst", METRIC_SM_ISSUE},
    };
    struct suggestion nearest = {.typed = name};
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        suggestion_consider(&nearest, metric_kinds[id].name);
    for (size_t i = 0; i < COUNT_OF(meanings) && !nearest.best; i++)
        if (strstr(name, meanings[i].part))
            nearest.best = metric_kinds[meanings[i].id].name;
    return nearest.best;
}

static bool begins_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

bool metric_is_ppus(const char *name)
{
    static const char *const units[] = {
        "ce__", "cu__", "gd__", "pu__", "kvd__", "ksd__", "l2__", "icnl", "dram__exclude_hbm"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (begins_with(name, units[i]))
            return true;
    return false;
}

enum metric_set metric_set_named(const char *name)
{
    for (enum metric_set set = 0; set < SET_COUNT; set++) {
        const char *own = set_kinds[set].name;
        if ((*name == (char)('0' + set) && !name[1]) || strcasecmp(name, own) == 0 ||
            (begins_with(name, own) && strcasecmp(name + strlen(own), " metrics") == 0))
            return set;
    }
    return SET_COUNT;
}

static const struct architecture *find_architecture(const char *name)
{
    const struct architecture *known = architectures;
    while (known->name && strcasecmp(known->name, name) != 0)
        known++;
    return known->name ? known : NULL;
}

const char *architecture_of(const char *chip)
{
    const struct architecture *known = architectures;
    while (known->name && !begins_with(chip, known->prefix))
        known++;
    return known->name;
}

const char *architecture_named(const char *name)
{
    const struct architecture *known = find_architecture(name);
    if (known)
        return known->name;
    return strlen(name) == strlen("GH100") && architecture_of(name) && isdigit(name[2]) ? name
                                                                                        : NULL;
}

bool architecture_includes(const char *architecture, const char *chip)
{
    const char *own = architecture_of(chip);
    return strcasecmp(architecture, chip) == 0 || (own && begins_with(own, architecture));
}

char *architecture_chip(const char *architecture)
{
    const struct architecture *known = find_architecture(architecture);
    char *chip = xstrdup(known ? known->example : architecture);
    for (char *letter = chip; *letter; letter++)
        *letter = (char)toupper(*letter);
    return chip;
}
