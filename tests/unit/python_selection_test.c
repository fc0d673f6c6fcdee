/* The rules that a selection gives. tests/system/test_python_selection.py has its refusals. */
#include "unit.h"

#include <sys/stat.h>

#include "cli/python_selection.h"

static char folder[] = "/tmp/tutti-selection-XXXXXX";

static int enter_folder(void **state __attribute__((unused)))
{
    return !mkdtemp(folder) || chdir(folder);
}

static int leave_folder(void **state __attribute__((unused)))
{
    return rmdir(folder);
}

/* `expected` has "module/function/domain;" for each rule, with * for NULL. */
static void check(const char *value, const char *expected)
{
    struct python_rules rules = {0};
    struct error error = {0};
    struct buffer found = {0};
    char *list = xstrdup(value);
    bool ok = python_selection_read(list, &rules, &error);
    assert_string_equal(error.message, "");
    assert_true(ok);
    vec_each (rule, &rules)
        buffer_format(&found, "%s/%s/%s;", rule->module ? rule->module : "*",
                      rule->function ? rule->function : "*", rule->domain ? rule->domain : "*");
    assert_string_equal(buffer_text(&found), expected);
    vec_free(&found);
    python_rules_free(&rules);
    free(list);
}

static void write_file(const char *path, const void *bytes, size_t size)
{
    int fd = creat(path, 0600);
    assert_true(file_write_at(fd, bytes, size, 0));
    close(fd);
}

/* Apostrophes stand for quotes. */
static void check_with_file(const char *path, const char *json, const char *value,
                            const char *expected)
{
    char *text = xstrdup(json);
    for (char *c = text; (c = strchr(c, '\''));)
        *c = '"';
    write_file(path, text, strlen(text));
    check(value, expected);
    unlink(path);
    free(text);
}

static void check_file(const char *json, const char *expected)
{
    check_with_file("f.json", json, "f.json", expected);
}

TEST(modules_share_a_prefix)
{
    check("all,module:a.b,c, d.e ,module: f,all", "*/*/*;a.b/*/*;c/*/*;d.e/*/*;f/*/*;*/*/*;");
    assert_int_equal(mkdir("package", 0700), 0);
    check("module:a,package", "a/*/*;package/*/*;");
    rmdir("package");
}

TEST(files_come_before_modules_and_commas)
{
    const char *json = "[{'module': 'm'}]";
    check_with_file("b", json, "module:a,b,module:c", "a/*/*;m/*/*;c/*/*;");
    check_with_file(" x, y.json", json, " x, y.json", "m/*/*;");
    check_with_file("x,y.json", json, "all,x,y.json,module:a", "*/*/*;m/*/*;a/*/*;");
    check_with_file("all", json, "all,./all", "*/*/*;m/*/*;");
}

TEST(functions_inherit_and_override)
{
    check_file("[{'module': 'a.b'}, {'domain': 'D', 'module': 'c'},"
               " {'functions': ['f', {'function': 'Adadelta.step', 'module': 'n', 'domain': 'Kid'},"
               "  {'function': 'g.<locals>.h'}, {'function': 'i', 'domain': ''}, 'j'],"
               "  'module': 'm', 'domain': 'Parent'},"
               " {'module': 'none', 'functions': []},"
               " {'module': 'a.b', 'domain': null, 'functions': ['caf\\u00e9']}]",
               "a.b/*/*;c/*/D;m/f/Parent;n/Adadelta.step/Kid;m/g.<locals>.h/Parent;m/i/*;"
               "m/j/Parent;a.b/café/*;");
}

TEST(the_forms_of_nsight_systems)
{
    check_file("[{'_comment': 'alone'}, {'_comment': ['x'], '_comment': 'y', 'domain': 'D',"
               " 'color': '0x008000', 'category': 1,"
               " 'functions': [{'module': 'm', 'function': 'f', 'color': 'red'}]}]",
               "m/f/D;");
    check_file("{'module': 'm', 'functions': ['f']}", "m/f/*;");
}

TEST(as_windows_saves_it)
{
    static const uint16_t wide[] = u"\ufeff[{\"module\":\r\n\"m\", \"domain\": \"é𝄞\"}]\r\n";
    check_file("\xef\xbb\xbf[\r\n{'module': 'm'}\r\n]\r\n", "m/*/*;");
    write_file("wide.json", wide, sizeof wide - sizeof *wide);
    check("wide.json", "m/*/é𝄞;");
    unlink("wide.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(modules_share_a_prefix),
        RUN(files_come_before_modules_and_commas),
        RUN(functions_inherit_and_override),
        RUN(the_forms_of_nsight_systems),
        RUN(as_windows_saves_it),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
