// Replies of a runtime's diagnostics server, whole and damaged.
#include "support/answered_call.h"
#include "support/property.h"
#include "support/unit.h"
#include <pthread.h>
#include <sys/socket.h>

static const char started[] = "DOTNET_IPC_V1\0\x1c\0\xff\0\0\0\1\0\0\0\2\0\0\0Nettrace";
static const char refused[] = "DOTNET_IPC_V1\0\x18\0\xff\xff\0\0\x85\x13\x13\x80";

static void a_reply_gives_a_session_or_an_error_code(void **state)
{
    (void)state;
    struct port_call call CLEANUP(port_call_deinit) =
        answered_call(span_of(started, sizeof started - 1));
    assert_true(port_call_read_reply(&call, NULL) && port_call_read_stream(&call, NULL));
    assert_true(call.succeeded && call.result == 0x200000001);
    assert_string_equal(call.stream.data, "Nettrace");

    struct port_call failed CLEANUP(port_call_deinit) =
        answered_call(span_of(refused, sizeof refused - 1));
    assert_true(port_call_read_reply(&failed, NULL));
    assert_true(!failed.succeeded && failed.result == 0x80131385);
}

static void a_reply_that_is_cut_short_is_no_answer(void **state)
{
    (void)state;
    for (size_t size = 0; size < sizeof started - sizeof "Nettrace"; size++) {
        struct port_call call CLEANUP(port_call_deinit) = answered_call(span_of(started, size));
        struct error error;
        assert_false(port_call_read_reply(&call, &error));
        assert_string_equal(error.message, "it hung up without an answer");
    }
}

static void a_damaged_reply_is_read_or_explained(void **state)
{
    (void)state;
    struct prng prng = prng_seeded(31);
    int answered = 0;
    for (int round = 0; round < 3000; round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = mutated_copy(&prng, started, sizeof started - 1, &size);
        struct port_call call CLEANUP(port_call_deinit) = answered_call(span_of(copy, size));
        struct error error = {""};
        bool was_read = port_call_read_reply(&call, &error);
        assert_true(was_read != (*error.message != 0));
        answered += was_read;
    }
    assert_in_range(answered, 100, 2900);
}

static void *send_until_refused(void *socket)
{
    static const char zeros[1 << 16];
    while (send(*(int *)socket, zeros, sizeof zeros, MSG_NOSIGNAL) > 0)
        continue;
    return NULL;
}

static void an_endless_stream_is_refused_at_the_limit(void **state)
{
    (void)state;
    int ends[2];
    pthread_t runtime;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(pthread_create(&runtime, NULL, send_until_refused, &ends[1]), 0);
    struct port_call call = {ends[0]};
    struct error error;
    assert_false(port_call_read_stream(&call, &error));
    assert_non_null(strstr(error.message, "limit of 1 GiB"));
    port_call_deinit(&call);
    pthread_join(runtime, NULL);
    os_file_close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_reply_gives_a_session_or_an_error_code),
                                       cmocka_unit_test(a_reply_that_is_cut_short_is_no_answer),
                                       cmocka_unit_test(a_damaged_reply_is_read_or_explained),
                                       cmocka_unit_test(an_endless_stream_is_refused_at_the_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
