#include "profile/async.h"
#include "profile/async_roles.h"
#include "support/every_view.h"
#include "support/property.h"
#include "support/unit.h"

static const char *const names[] = {
    "System.Threading.Thread.StartCallback()",
    "System.Threading.ThreadPoolWorkQueue.Dispatch()",
    "System.Threading.ExecutionContext.RunInternal(ExecutionContext)",
    "System.Threading.Tasks.Task.RunContinuations(object)",
    "System.Runtime.CompilerServices.AsyncMethodBuilderCore.Start<T>(ref T)",
    "System.Runtime.CompilerServices.AsyncTaskMethodBuilder<T>.AsyncStateMachineBox<U>.MoveNext()",
    "System.Threading.Tasks.Task<<<",
    "Load(int, (int, int))",
    ("Load(int, (int, int))" ASYNC_STEP_SUFFIX),
    "Load(",
    ASYNC_STEP_SUFFIX,
    ""};

static void fill_at_random(struct prng *prng, struct profile *profile)
{
    profile->info.has_calls = prng_below(prng, 2);
    profile_add_module(profile, &(struct profile_module){"System.Private.CoreLib.dll"});
    for (int i = 0; i < 200; i++) {
        struct profile_function function = {names[prng_below(prng, COUNT_OF(names))],
                                            prng_below(prng, 8) != 0};
        struct profile_frame frame = {profile_function(profile, &function),
                                      (enum code_kind)prng_below(prng, CODE_KIND_COUNT)};
        size_t count = arrlenu(profile->stacks);
        uint32_t parent = (uint32_t)(count - 1 - prng_below(prng, min_u64(count, 4)));
        struct profile_sample sample = {
            .weight = prng_below(prng, 1000),
            .stack = profile_stack(profile, parent, profile_frame(profile, &frame)),
            .count = 1};
        arrput(profile->samples, sample);
    }
}

static struct profile_function leaf_of(const struct profile *profile, size_t sample)
{
    uint32_t frame = profile->stacks[profile->samples[sample].stack].frame;
    return profile->functions[profile->frames[frame].function];
}

static void folding_keeps_the_model_whole_and_each_sample_in_its_module(void **state)
{
    (void)state;
    FILE *sink = tmpfile();
    struct prng prng = prng_seeded(1);
    for (int round = 0; round < 200; round++) {
        struct profile raw CLEANUP(profile_deinit), folded CLEANUP(profile_deinit);
        profile_init(&raw);
        profile_init(&folded);
        fill_at_random(&(struct prng){prng.state}, &raw);
        fill_at_random(&prng, &folded);
        profile_fold_async(&folded);

        size_t count = arrlenu(folded.stacks);
        assert_true(count <= arrlenu(raw.stacks));
        for (uint32_t i = 1; i < count; i++) {
            struct profile_stack stack = folded.stacks[i];
            assert_true(stack.parent < i && stack.frame && stack.frame < arrlenu(folded.frames));
            assert_int_equal(profile_stack(&folded, stack.parent, stack.frame), i);
        }
        for (size_t i = 0; i < arrlenu(raw.samples); i++) {
            assert_in_range(folded.samples[i].stack, 1, count - 1);
            assert_int_equal(folded.samples[i].weight, raw.samples[i].weight);
            assert_int_equal(leaf_of(&folded, i).module, leaf_of(&raw, i).module);
        }
        if (round % 20 == 0)
            run_every_view(&folded, sink);
    }
    fclose(sink);
}

static void any_names_can_be_compared(void **state)
{
    (void)state;
    assert_true(names_one_method("A<int>.B(List<int, int>, int)", "A<T>.B(T, (T, T))"));
    assert_true(names_one_method("A.B(int).IEnumerator<int>.MoveNextAsync()", "A.B(int)"));
    assert_false(names_one_method("A.B(int)", "A.B(int, int)"));
    assert_false(names_one_method("A.B()", "A.BC()"));
    struct prng prng = prng_seeded(2);
    for (int round = 0; round < 20000; round++) {
        char *texts[2];
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            size_t size = prng_below(&prng, 8);
            texts[i] = xcalloc(size + 1, 1);
            while (size--)
                texts[i][size] = "a<>(),[]"[prng_below(&prng, 8)];
        }
        assert_int_equal(names_one_method(texts[0], texts[1]),
                         names_one_method(texts[1], texts[0]));
        free(texts[0]);
        free(texts[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_the_model_whole_and_each_sample_in_its_module),
        cmocka_unit_test(any_names_can_be_compared)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
