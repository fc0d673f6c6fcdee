"""Reads NVML's values for the first GPU, and times each call. Changes nothing."""

import ctypes
import statistics
import time

nvml = ctypes.CDLL("libnvidia-ml.so.1")
device = ctypes.c_void_p()

# The function, the arguments before its result, and the result's type.
ONE, TWO = ctypes.c_uint * 1, ctypes.c_uint * 2
WIDE, THREE_WIDE = ctypes.c_ulonglong * 1, ctypes.c_ulonglong * 3
QUERIES = [
    ("PowerUsage", [], ONE),
    ("EnforcedPowerLimit", [], ONE),
    ("TotalEnergyConsumption", [], WIDE),
    ("ClockInfo", [1], ONE),
    ("ClockInfo", [2], ONE),
    ("MaxClockInfo", [1], ONE),
    ("CurrentClocksEventReasons", [], WIDE),
    ("PerformanceState", [], ONE),
    ("Temperature", [0], ONE),
    ("FanSpeed", [], ONE),
    ("UtilizationRates", [], TWO),
    ("MemoryInfo", [], THREE_WIDE),
    ("PcieThroughput", [0], ONE),
]


def timed(function, *arguments):
    start = time.perf_counter_ns()
    return function(*arguments), time.perf_counter_ns() - start


def print_query(name, arguments, result_type):
    value = result_type()
    function = getattr(nvml, f"nvmlDeviceGet{name}")
    results, times = zip(
        *(timed(function, device, *arguments, value) for _ in range(15)), strict=True
    )
    print(
        f"call={name}({','.join(map(str, arguments))}) result={results[-1]}",
        f"value={','.join(map(str, value))}",
        f"median_ns={statistics.median(times)} most_ns={max(times)}",
    )


def print_power_changes():
    value, seen, end = ONE(), [], time.monotonic() + 1
    while time.monotonic() < end:
        nvml.nvmlDeviceGetPowerUsage(device, value)
        if value[0] not in seen[-1:]:
            seen.append(value[0])
        time.sleep(0.002)
    print(f"power_in_one_second={','.join(map(str, seen))}")


print("call=Init result={} ns={}".format(*timed(nvml.nvmlInit_v2)))
assert nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device)) == 0
for query in QUERIES:
    print_query(*query)
print_power_changes()
