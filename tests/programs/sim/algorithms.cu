// Thrust and CUB, against the standard library.
#include <vector>

#include <cub/cub.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "check.cuh"

constexpr int COUNT = 100003;

struct Descending {
    __host__ __device__ bool operator()(int a, int b) const
    {
        return a > b;
    }
};

int main()
{
    int *in = random_below<int>(20000, COUNT), *out = managed<int>(COUNT);
    size_t room = 1 << 24;
    char *scratch = managed<char>(room);
    std::vector<int> sorted(in, in + COUNT), sums(COUNT);
    std::sort(sorted.begin(), sorted.end());
    std::partial_sum(in, in + COUNT, sums.begin());

    std::copy(in, in + COUNT, out);
    thrust::sort(thrust::device, out, out + COUNT);
    check("thrust_sort", out, COUNT, [&](int i) { return sorted[i]; });
    std::copy(in, in + COUNT, out);
    thrust::sort(thrust::device, out, out + COUNT, Descending());
    check("thrust_merge_sort", out, COUNT, [&](int i) { return sorted[COUNT - 1 - i]; });
    thrust::inclusive_scan(thrust::device, in, in + COUNT, out);
    check("thrust_scan", out, COUNT, [&](int i) { return sums[i]; });
    *out = thrust::reduce(thrust::device, in, in + COUNT);
    check("thrust_reduce", out, 1, [&](int) { return sums.back(); });

    cub::DeviceRadixSort::SortKeys(scratch, room, in, out, COUNT);
    check("cub_sort", out, COUNT, [&](int i) { return sorted[i]; });
    cub::DeviceScan::ExclusiveSum(scratch, room, in, out, COUNT);
    check("cub_scan", out, COUNT, [&](int i) { return sums[i] - in[i]; });
    cub::DeviceReduce::Max(scratch, room, in, out, COUNT);
    check("cub_reduce", out, 1, [&](int) { return sorted.back(); });
}
