#include "base/table.h"
#include "support/property.h"
#include "support/unit.h"
#include "symbols/search_path.h"
#include "symbols/source_link.h"
#include "symbols/source_text.h"
#include "symbols/wanted.h"

// Folders stand alone, and a server is followed by its cache.
static void assert_places(const char *path, const char *expected)
{
    struct search_path search;
    search_path_init(&search, &path, 1);
    AUTO_BUFFER struct buffer places = {0};
    array_each (place, search.places) {
        buffer_printf(&places, "[%s%s%s]", place->location, place->cache ? " > " : "",
                      place->cache ? place->cache : "");
    }
    assert_string_equal(buffer_text(&places), expected);
    search_path_deinit(&search);
}

static void symbol_paths_are_parsed(void **state)
{
    (void)state;
    assert_places(";", "[/c/symbols]");
    assert_places(" /a b ;\"C:\\d\";/a b\r\n", "[/a b][C:\\d][/c/symbols]");
    assert_places("srv*http://s/", "[http://s > /c/symbols][/c/symbols]");
    assert_places("HTTPS://s", "[HTTPS://s > /c/symbols][/c/symbols]");
    assert_places("SRV*/near*/far*http://s", "[/near][/far][http://s > /near][/c/symbols]");
    assert_places("srv**http://s", "[http://s > /c/symbols][/c/symbols]");
    assert_places("symsrv*symsrv.dll*/near*http://s", "[/near][http://s > /near][/c/symbols]");
    assert_places("http://a;cache*/k;srv*http://b",
                  "[http://a > /c/symbols][/k][http://b > /k][/c/symbols]");
    assert_places("srv*/store;srvx;cached", "[/store][srvx][cached][/c/symbols]");
}

static void any_symbol_path_is_survived(void **state)
{
    (void)state;
    static const char *const words[] = {"srv",     "cache", "symsrv", "*", ";",
                                        "http://", "/",     " ",      "\""};
    struct prng prng = prng_seeded(1);
    for (int round = 0; round < 20000; round++) {
        AUTO_BUFFER struct buffer path = {0};
        for (uint64_t count = prng_below(&prng, 9); count > 0; count--)
            buffer_string(&path, words[prng_below(&prng, COUNT_OF(words))]);
        const char *text = buffer_text(&path);
        struct search_path search;
        search_path_init(&search, &text, 1);
        array_each (place, search.places)
            assert_true(*place->location && !strpbrk(place->location, "*;"));
        search_path_deinit(&search);
    }
}

static struct module_identity pdb_identity(const char *path)
{
    return (struct module_identity){
        MODULE_MANAGED, "", path, "f6727b490a39fc44878e5a2d63b6cc4b01020304", "", true};
}

static void keys_follow_the_conventions(void **state)
{
    (void)state;
    struct wanted_file wanted;
    struct module_identity identity = pdb_identity("C:\\obj\\Foo.pdb");
    assert_true(wanted_file_init(&wanted, &identity, "/app/Foo.dll", NULL));
    assert_string_equal(wanted.key, "foo.pdb/497b72f6390a44fc878e5a2d63b6cc4bFFFFFFFF/foo.pdb");
    assert_string_equal(wanted.id, "497b72f6390a44fc878e5a2d63b6cc4b-04030201");
    wanted_file_deinit(&wanted);

    identity = (struct module_identity){MODULE_NATIVE, "180a373d6afbabf0eb1f09be1bc45bd7"};
    assert_true(wanted_file_init(&wanted, &identity, "/lib/foo.so", NULL));
    assert_string_equal(wanted.key,
                        "_.debug/elf-buildid-sym-180a373d6afbabf0eb1f09be1bc45bd700000000/_.debug");
    wanted_file_deinit(&wanted);
}

static void no_key_leaves_its_store(void **state)
{
    (void)state;
    struct wanted_file wanted;
    static const char *const bad[] = {"", ".", "..", "a/..", "a\\.. ", "C:x.pdb", "a\n.pdb", "a/"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct module_identity identity = pdb_identity(bad[i]);
        assert_false(wanted_file_init(&wanted, &identity, "/app/Foo.dll", NULL));
    }
    struct module_identity identity = pdb_identity("Foo.pdb");
    identity.pdb_id = "../../../../../../../../../../../../../x";
    assert_false(wanted_file_init(&wanted, &identity, "/app/Foo.dll", NULL));
    identity = (struct module_identity){MODULE_NATIVE, "ab/../../.."};
    assert_false(wanted_file_init(&wanted, &identity, "/lib/foo.so", NULL));
}

static void assert_url(const char *file, const char *expected)
{
    static const char map[] = "\xef\xbb\xbf{\"documents\": {"
                              "\"C:\\\\src\\\\lib\\\\*\": \"http://lib/*?raw\","
                              "\"C:\\\\src\\\\*\": \"http://src/*\","
                              "\"C:\\\\src\\\\one.cs\": \"http://one\", \"/bad/*\": 1}}";
    AUTO_BUFFER struct buffer url = {0};
    assert_int_equal(source_link_url(span_of_string(map), file, &url, NULL), *expected != '\0');
    assert_string_equal(buffer_text(&url), expected);
}

static void source_link_takes_the_closest_pattern(void **state)
{
    (void)state;
    assert_url("c:\\SRC\\a\\C# é.cs", "http://src/a/C%23%20%C3%A9.cs");
    assert_url("C:\\src\\lib\\b.cs", "http://lib/b.cs?raw");
    assert_url("C:\\src\\one.cs", "http://one");
    assert_url("C:\\src\\one.csx", "http://src/one.csx");
    assert_url("C:\\other\\a.cs", "");
    assert_url("/bad/a.cs", "");
}

static void assert_decoded(struct span bytes, const char *file, const char *expected)
{
    AUTO_BUFFER struct buffer text = {0};
    source_text_decode(bytes, file, &text);
    assert_string_equal(buffer_text(&text), expected);
}

static void lines_end_where_the_compiler_ends_them(void **state)
{
    (void)state;
    assert_decoded(span_of_string("\xef\xbb\xbf"
                                  "a\r\nb\rc\nd\u2028e"),
                   "A.CS", "a\nb\nc\nd\ne");
    assert_decoded(span_of_string("d\u2028e"), "a.fs", "d\u2028e");
    assert_decoded(span_of("\xff\xfe\xe9\0\r\0\n\0", 8), "a.cs", "é\n");
    assert_decoded(span_of("a\0\xe9\n", 4), "a.cs", "a \ufffd\n");
    assert_decoded((struct span){0}, "a.cs", "");
}

int main(void)
{
    setenv("CLRLENS_CACHE", "/c", 1);
    unsetenv("_NT_SYMBOL_PATH");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbol_paths_are_parsed),
        cmocka_unit_test(any_symbol_path_is_survived),
        cmocka_unit_test(keys_follow_the_conventions),
        cmocka_unit_test(no_key_leaves_its_store),
        cmocka_unit_test(source_link_takes_the_closest_pattern),
        cmocka_unit_test(lines_end_where_the_compiler_ends_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
