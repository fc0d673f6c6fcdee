"""What --python-functions-trace refuses. tests/unit/python_selection_test.c has what it takes."""

from pathlib import Path

import pytest
from support import TUTTI, conda_tool, run, tutti


def refusal(value):
    said = tutti("profile", f"--python-functions-trace={value}", "touch", "ran", status=2).stderr
    assert not Path("ran").exists() and not list(Path().glob("*.tutti"))
    return said


# The place of each fault is marked with ^.
FAULTS = [
    ("^", "expected a value, but the file ends"),
    ('[{"module": "m"}\n^', "expected ',' or ']', but the file ends"),
    ('[{"module": "m"}\n ^{"module": "n"}]', "expected ',' or ']', not '{'"),
    ('[{"domain": "é𝄞" ^"module": "m"}]', "expected ',' or '}', not '\"'"),
    ('[{"module" ^"m"}]', "expected ':'"),
    ('[{^module: "m"}]', "expected a key in double quotes, not 'module'"),
    ('[{"module": ^torch}]', "expected a value, not 'torch'"),
    ('[{"module": ^“m”}]', "expected a value, not U+201C"),
    ('[{"module": "m", "domain": ^None}]', "expected a value, not 'None'"),
    ('[{"module": "m", "color": ^0xff}]', "expected a value, not '0xff'"),
    ('[{"module": "m"}^,\n]', "no comma after the last item"),
    ("[{^'module': 'm'}]", "double quotes"),
    ("[\n^// all of it\n]", "no comments"),
    ('[{"module": "m},^\n{"module": "n"}]', "no closing quote"),
    ('[{"module": "m^', "no closing quote"),
    ('[{"module": "m", "domain": "a^\\d"}]', "unknown escape"),
    ('[{"module": "m", "domain": "a^\tb"}]', "control character"),
    ('[{"module": "m^\0"}]', "byte 0x00"),
    ('{"module": "m"}\n^{"module": "n"}', "expected the end of the file"),
    ("[" * 256 + "^[", "nested too deeply"),
    ("^[]", "selects no function"),
    ('^[{"module": "m", "functions": []}]', "selects no function"),
    ('[^"torch"]', "an entry is an object"),
    ('[{"module": ^["m"]}]', "a module is named by a string, not a list"),
    ('[{"module": "m", "domain": ^1}]', "a domain is named by a string, not a number"),
    ('[{"module": "m", "functions": ^"f"}]', '"functions" takes a list, not a string'),
    ('[{"module": "m", "functions": [^null]}]', "a function is named by a string, not null"),
    ('[{"module": "m"}, ^{"domain": "D"}]', 'this entry has no "module"'),
    ('[{"functions": [^"f"]}]', 'nor its entry has a "module"'),
    ('[{"module": "m", "functions": [^{"domain": "D"}]}]', 'has no "function"'),
    ('[{"module": "m", ^"function": "f"}]', "unknown key 'function'; did you mean 'functions'?"),
    ('[{"functions": [{^"modul": "m"}]}]', "did you mean 'module'?"),
    ('[{"module": "m", ^"module": "n"}]', "given twice"),
    ('[{"module": ^""}]', "a module has a name such as"),
    ('[{"module": ^"torch.*"}]', "not 'torch.*'"),
    ('[{"module": "m", "functions": [^"f()"]}]', "not 'f()'"),
    ('[{"module": "m", "functions": [^"f\\n"]}]', "control character"),
    ('[{"module": "m", "domain": ^"a\\u0000b"}]', "control character"),
]


def check_fault(marked, cause, encoding="utf-8", newline="\n"):
    Path("f.json").write_bytes(marked.replace("^", "").replace("\n", newline).encode(encoding))
    lines = marked.partition("^")[0].split("\n")
    said = refusal("f.json")
    assert f"f.json:{len(lines)}:{len(lines[-1]) + 1}: " in said and cause in said, marked


def test_a_fault_has_its_place_and_cause():
    for marked, cause in FAULTS:
        check_fault(marked, cause)
    check_fault('[{"domain": "caf^é"}]', "byte 0xe9 is not text in UTF-8", "latin-1")


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_places_do_not_depend_on_how_it_was_saved(encoding, newline):
    check_fault('[{"domain": "é", ^1', "expected a key", encoding, newline)
    check_fault('[\n\n{"domain": "é", ^1', "expected a key", encoding, newline)


def test_wrong_items():
    for value, cause in {
        ", ": "takes module:NAME, all or a JSON file",
        "all,module:": "takes a name after module:",
        "module:a..b": "not 'a..b'",
        "module:a,all,torch": "did you mean module:torch?",
        "modules:a": "not 'modules:a'",
        "absent.json": "cannot read absent.json: No such file",
        "module:a,./absent": "cannot read ./absent: No such file",
        "./": "Is a directory",
        "/dev/zero": "larger than 16 MiB",
    }.items():
        assert cause in refusal(value)


def test_a_pipe():
    command = '"$0" profile --python-functions-trace <(echo "$1") echo ran'
    assert run("bash", "-c", command, TUTTI, '[{"module": "m"}]').stdout == "ran\n"
    assert ":1:2: an entry" in run("bash", "-c", command, TUTTI, "[1]", status=2).stderr


@pytest.mark.full
@pytest.mark.parametrize("name", ["annotations", "dask", "pytorch"])
def test_the_files_that_come_with_nsight_systems(name):
    path = conda_tool(f"nsys/nsight-compute-*/host/target-linux-*/PythonFunctionsTrace/{name}.json")
    assert tutti("profile", "--python-functions-trace", path, "echo", "ran").stdout == "ran\n"
