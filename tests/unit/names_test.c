#include "unit.h"

#include "analysis/names.h"

struct renaming {
    const char *full, *expected; /* NULL if it stays as it is */
};

static void expect_kernels(const struct renaming *all, size_t count)
{
    struct kernel_names names = {0};
    for (size_t i = 0; i < 2 * count; i++)
        kernel_names_add(&names, all[i % count].full);
    kernel_names_shorten(&names);
    for (const struct renaming *one = all; one < all + count; one++)
        assert_string_equal(kernel_names_get(&names, one->full),
                            one->expected ? one->expected : one->full);
    kernel_names_free(&names);
}

TEST(a_kernel_alone_keeps_only_its_own_name)
{
    static const struct renaming all[] = {
        {"void at::native::<unnamed>::norm<float, (bool)0>(int, T2)", "norm"},
        {"void (anonymous namespace)::softmax<float>(float*) [clone .kd]", "softmax"},
        {"std::enable_if<!T7, void>::type blas::gemv<int, float>(T13)", "gemv"},
        {"<unnamed>::fused(<unnamed>::Tensor<(int)3>)", "fused"},
        {"void scale(float *)", "scale"},
        {"void cutlass::Kernel<cutlass_80_gemm>(T1::Params)", "Kernel<cutlass_80_gemm>"},
        {"void ns::cut_short<float, std::arr", "cut_short"},
        {"nvjet_tst_192x192"},
        {"_Z5saxpyifPfS_"},
        {"aten::add"},
        {"Memcpy DtoH (Device -> Pinned)"},
        {"second pass(3)"},
        {""},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        expect_kernels(all + i, 1);
    expect_kernels(all, COUNT_OF(all));
}

TEST(kernels_of_one_name_keep_the_words_that_differ)
{
    static const struct renaming all[] = {
        {"void at::each<(int)4, at::Add<float>, std::array<char *, 3>>(T2)", "each<Add, float>"},
        {"void at::each<(int)8, at::Add<c10::Half>, std::array<char *, 3>>(T2)", "each<Add, Half>"},
        {"void at::each<(int)4, at::Fill<float>, std::array<char *, 1>>(T2)", "each<Fill, 4>"},
        {"void at::each<(int)8, at::Fill<float>, std::array<char *, 1>>(T2)", "each<Fill, 8>"},
        {"void run<flux(int)::[lambda(int) (instance 1)]>(T1)", "run<flux, #1>"},
        {"void run<flux(int)::[lambda(int) (instance 2)]>(T1)", "run<flux, #2>"},
        {"void run<heat(int)::{lambda(int)#1}>(T1)", "run<heat>"},
        {"cpu::copy(int)", "cpu::copy"},
        {"gpu::copy(int)", "gpu::copy"},
        {"sum(int, float *)", "sum(float)"},
        {"sum(int, double *)", "sum(double)"},
        {"set(int *)"},
        {"set(int &)"},
    };
    expect_kernels(all, COUNT_OF(all));
}

TEST(different_kernels_never_share_a_short_name)
{
    static const char *const pieces[] = {"f", "g",  "1", "::", "<",     ">",      "(",   ")",
                                         " ", ", ", "*", "#",  "void ", "lambda", "\xff"};
    uint64_t random = 1;
    for (int round = 0; round < 300; round++) {
        struct kernel_names names = {0};
        for (int i = 0; i < 60; i++) {
            struct buffer name = {0};
            for (uint64_t size = random_below(&random, 9); size > 0; size--)
                buffer_add_text(&name, pieces[random_below(&random, COUNT_OF(pieces))]);
            kernel_names_add(&names, buffer_text(&name));
            vec_free(&name);
        }
        kernel_names_shorten(&names);
        struct interner distinct = {0};
        vec_each (full, &names.full.entries)
            interner_keep(&distinct, kernel_names_get(&names, full->bytes));
        assert_int_equal(distinct.entries.count, names.full.entries.count);
        interner_free(&distinct);
        kernel_names_free(&names);
    }
}

TEST(ranges_lose_their_counters_and_nothing_else)
{
    static const struct renaming all[] = {
        {"aten::to, op_id = 990347", "aten::to"},
        {"aten::mm, seq = 4, op_id = 7, sizes = [[2, 3]]", "aten::mm, sizes = [[2, 3]]"},
        {"MmBackward, stashed seq = 4, input_op_ids = [(5,0), (0,-1)]", "MmBackward"},
        {"ProfilerStep#12", "ProfilerStep"},
        {"Iteration 3", "Iteration"},
        {"step_10", "step"},
        {"Optimizer.step#AdamW.step"},
        {"FSDP::pre_forward (blocks.3)"},
        {"layer 3"},
        {"attention, seq = 4k"},
        {"read, size = 4096"},
        {"a, seq = "},
        {"#1"},
        {"12"},
        {""},
    };
    for (const struct renaming *one = all; one < all + COUNT_OF(all); one++) {
        struct buffer name = {0};
        range_name_add_short(&name, one->full);
        assert_string_equal(buffer_text(&name), one->expected ? one->expected : one->full);
        vec_free(&name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_kernel_alone_keeps_only_its_own_name),
        RUN(kernels_of_one_name_keep_the_words_that_differ),
        RUN(different_kernels_never_share_a_short_name),
        RUN(ranges_lose_their_counters_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
