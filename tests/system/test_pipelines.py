"""Pipelines and shaders, recorded from a real driver."""

import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import Any

import pytest
from games import SHADERS, compile_shader, compile_shaders
from lavapipe import ONLY_VULKAN, driver
from support import Report, built, installed, profile, run, tutti

FILES = [*SHADERS, "churn.glsl"]


def record(case: str, *options: str, env: dict[str, str] | None = None) -> Report:
    words = [*ONLY_VULKAN, *options, built("game_pipelines"), case]
    return profile(*words, env=driver() | (env or {}))


def notes(report: Report, key: str) -> list[dict[str, Any]]:
    """The arguments of each instant that has that one."""
    having = f"SELECT event_id FROM args JOIN instants ON id = event_id WHERE key = '{key}'"
    found: dict[int, dict[str, Any]] = {}
    for event, name, value in report.rows(f"SELECT * FROM args WHERE event_id IN ({having})"):
        found.setdefault(event, {})[name] = value
    return [found[event] for event in sorted(found)]


def sources(report: Report) -> dict[str, str]:
    return {Path(note["file"]).name: note["source"] for note in notes(report, "source")}


def originals(names: list[str]) -> dict[str, str]:
    return {name: Path("shaders", name).read_text() for name in names}


def sha256(name: str) -> str:
    return hashlib.sha256(Path(f"{name}.spv").read_bytes()).hexdigest()


def by_name(report: Report) -> dict[str, dict[str, Any]]:
    return {row["Name"]: row for row in report.stats("pipeline_sum")}


def test_each_pipeline_has_its_name_time_and_invocations() -> None:
    compile_shaders("-g")
    report = record("plain", "--time-every-action")
    found = by_name(report)
    assert {name: (row["Uses"], row["Type"], row["Shaders"]) for name, row in found.items()} == {
        "<b>particles</b>": (2, "compute", "particles.comp"),
        "waves": (3, "graphics", "triangle.vert, waves.frag"),
        "compute pipeline 3": (1, "compute", "particles.comp"),
    }
    assert found["<b>particles</b>"]["Invocations"] == 2 * 5 * 32 * 2
    assert found["compute pipeline 3"]["Invocations"] == 5 * 4 * 2
    draws = report.value("SELECT sum(dur) FROM spans WHERE kind = 'draw'")
    assert found["waves"]["GPU Time (ns)"] == draws
    sizes = [note["local_size"] for note in notes(report, "local_size")]
    assert sizes == ["32 2 1", "4 2 1"]
    shaders = {row["Stage"]: row for row in report.stats("shader_sum")}
    assert [shaders[stage]["Hash"] for stage in ("vertex", "fragment", "compute")] == [
        sha256(name) for name in SHADERS
    ]
    assert (shaders["compute"]["Pipelines"], shaders["vertex"]["Invocations"]) == (2, 9)

    calls = "SELECT ts, dur FROM spans WHERE name LIKE 'vkCreate%Pipelines' ORDER BY ts"
    row = "SELECT s.ts, s.dur FROM spans s JOIN tracks t ON t.id = track_id"
    assert report.rows(f"{row} WHERE t.kind = 'pipelines' ORDER BY ts") == report.rows(calls)
    assert sources(report) == originals(FILES)
    assert not report.diagnostics()


def test_pipelines_of_one_call_and_of_one_pass() -> None:
    compile_shaders()
    report = record("batch")
    found = by_name(report)
    assert found["graphics pipeline 2"]["Compile (ns)"] == int(report.stdout) > 0
    assert found["graphics pipeline 1"]["Compile (ns)"] > 0
    assert [row["Uses"] for row in found.values()] == [1, 0, 0]
    assert next(iter(found)) == "[no single pipeline]"
    assert [row["Uses"] for row in by_name(record("batch", "--time-every-action")).values()] == [
        1,
        1,
    ]


def test_a_linked_pipeline_has_the_inline_shaders_of_its_libraries() -> None:
    compile_shaders()
    hashes = [sha256(name)[:12] for name in SHADERS[:2]]
    assert {name: row["Hashes"] for name, row in by_name(record("libraries")).items()} == {
        "graphics library 1": hashes[0],
        "graphics library 2": hashes[1],
        "graphics pipeline 3": " ".join(hashes),
    }


@pytest.mark.parametrize("form", ["-g", "-gVS"])
def test_a_long_source_is_whole_in_either_form(form: str) -> None:
    compile_shaders()
    with Path("shaders/particles.comp").open("a") as source:
        source.writelines(f"// line {line}\n" for line in range(20000 if form == "-g" else 3000))
    code = compile_shader("particles.comp", form, "--target-env", "vulkan1.2")
    listing = run(installed("spirv-dis"), code).stdout
    assert ("OpSourceContinued" if form == "-g" else "DebugSource") in listing
    assert sources(record("module"))["particles.comp"] == Path("shaders/particles.comp").read_text()


def test_a_stripped_shader_gets_the_source_of_its_debug_build() -> None:
    compile_shaders("-g")
    Path("debug/deep").mkdir(parents=True)
    for index, name in enumerate(SHADERS):
        debug = shutil.move(f"{name}.spv", f"debug/deep/{index}.spv")
        run(
            installed("spirv-opt"),
            "--strip-debug",
            "--strip-nonsemantic",
            debug,
            "-o",
            f"{name}.spv",
        )
    Path("debug/deep/0.spv").unlink()
    report = record("plain", "--shader-search-path", "debug")
    assert sources(report) == originals(FILES[1:])
    assert report.diagnostics() == {"shader_source_missing": 1}
    assert {Path(note["found_in"]).name for note in notes(report, "source")} == {"1.spv", "2.spv"}
    for off in (
        ["--collect-external-shader-debug-info", "false"],
        ["--disable-collect-external-shader-debug-info"],
    ):
        assert not sources(record("module", "--shader-search-path", "debug", *off))


def name_only(path: str) -> None:
    """Leaves the compute shader with that name for its source, and without the text."""
    listing = run(installed("spirv-dis"), compile_shader("particles.comp", "-g")).stdout
    listing = re.sub(r'(OpSource GLSL \d+ %\w+) "(\\.|[^"\\])*"', r"\1", listing)
    listing = listing.replace('"shaders/particles.comp"', json.dumps(path))
    run(installed("spirv-as"), "-o", "particles.comp.spv", "-", input=listing)


def test_a_source_is_found_by_its_name_but_only_on_the_search_path() -> None:
    name_only("C:\\build\\effects\\particles.comp")
    for folder in ("one/effects", "one/old", "two/older"):
        Path(folder).mkdir(parents=True)
        Path(folder, "particles.comp").write_text(folder)
    assert sources(record("module", "--shader-search-path", "two,one")) == {
        "C:\\build\\effects\\particles.comp": "one/effects"
    }
    assert not sources(record("module", "--shader-search-path", "two,one/old"))
    Path("private").write_text("not a shader")
    for path in (str(Path("private").resolve()), "../private"):
        name_only(path)
        assert not sources(record("module", "--shader-search-path", "one"))
    refusal = tutti("profile", "--shader-search-path", "none", "true", status=2).stderr
    assert "--shader-search-path takes folders, and 'none' is none" in refusal


@pytest.mark.parametrize(
    ("options", "has_hashes", "has_sources"),
    [
        (["--collect-shaders", "false"], True, False),
        (["--disable-trace-shader-bindings"], False, True),
        (["--disable-collect-shader-pipelines", "--collect-shader-hashes=false"], False, False),
    ],
)
def test_collection_can_be_turned_off(
    options: list[str], has_hashes: bool, has_sources: bool
) -> None:
    compile_shaders("-g")
    report = record("plain", *options)
    assert (bool(notes(report, "hash")), bool(sources(report))) == (has_hashes, has_sources)
    assert by_name(report)["waves"]["Uses"] == 3
    assert not report.diagnostics()


def test_damaged_code_is_noted_and_still_hashed() -> None:
    code = compile_shader("particles.comp", "-g")
    code.write_bytes(code.read_bytes()[:200])
    report = record("module")
    assert report.diagnostics() == {"bad_spirv": 1}
    assert "is cut short" in report.stderr


def test_executable_properties_come_from_a_driver_that_has_them() -> None:
    compile_shaders()
    layer = {"name": "VK_LAYER_TEST_executables", "type": "GLOBAL", "api_version": "1.3.0"}
    layer |= {"library_path": str(built("libexecutables_layer.so"))}
    layer |= {"implementation_version": "1", "description": "a double"}
    Path("layer.json").write_text(json.dumps({"file_format_version": "1.1.2", "layer": layer}))
    env = {"VK_ADD_LAYER_PATH": str(Path.cwd()), "VK_INSTANCE_LAYERS": layer["name"]}
    told = {"executable": "CS", "stages": "compute", "subgroup_size": 32}
    told |= {"Register Count": 40, "Occupancy": 0.75, "Balance": -2, "Spills": 1}
    assert notes(record("plain", env=env), "executable") == [told | {"pipeline": n} for n in (1, 3)]
    assert not notes(record("plain", "--collect-shaders", "false", env=env), "executable")


@pytest.mark.full
def test_a_ray_tracing_pipeline() -> None:
    compile_shader("rays.rgen", "-g", "--target-env", "vulkan1.2")
    report = record("rays", env=driver(is_new=True))
    row = by_name(report)["rays"]
    assert (row["Type"], row["Hashes"]) == ("ray tracing", sha256("rays.rgen")[:12])
    assert notes(report, "stage")[0]["stage"] == "ray generation"
