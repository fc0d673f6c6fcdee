"""Frames whose answers can be worked out by hand. Times are microseconds."""

import random

import pytest
from scenes import analyze, kinds_found, table
from support import built, run, tutti

MAIN, WORKER = 10, 11
MS = 1000


class Game:
    """Each method lets the presenting thread spend some time."""

    def __init__(self, knows_scheduling: bool = True) -> None:
        self.lines: list[str] = []
        self.now = self.frame_start = 0
        if knows_scheduling:
            self.add("thread_state", "Running", 1)
            self.add("os", "read", 1, place=WORKER)

    def add(self, kind: str, name: str, length: int, after: int = 0, place: int = MAIN) -> None:
        self.lines.append(f"{kind} {place} {self.now + after} {length} {name}")

    def spend(self, length: int, name: str = "", kind: str = "api") -> "Game":
        if name:
            self.add(kind, name, length)
        self.now += length
        return self

    def submit(self, *passes: tuple[str, str, int]) -> "Game":
        self.spend(10, "vkQueueSubmit")
        after = 0
        for kind, name, length in passes:
            self.add(kind, name, length, after, place=0)
            after += length
        return self

    def present(self, length: int = 90) -> None:
        self.spend(length, "vkQueuePresentKHR")
        self.lines.append(f"frame {MAIN} {self.frame_start} {self.now - self.frame_start} frame")
        self.frame_start = self.now

    def usual(self, count: int = 1, cpu: int = 9900) -> "Game":
        for _ in range(count):
            self.submit(("draw", "scene", 2 * MS)).spend(cpu).present()
        return self

    def save(self, present_mode: str = "fifo") -> str:
        run(built("frame_scene"), "game.tutti", present_mode, input="\n".join(self.lines) + "\n")
        return "game.tutti"


def stutters(path: str, *options: str) -> dict[int, tuple[str, str]]:
    rows = table(path, "frame_trace", *options)
    return {row["Frame"]: (row["Stutter"], row["Evidence"]) for row in rows if row["Stutter"]}


def test_percentiles_are_exact_among_many_frames() -> None:
    lengths = [random.Random(seed).randrange(9000, 11000) for seed in range(20_000)]
    game = Game()
    for length in lengths:
        game.spend(length - 90).present()
    (row,) = table(game.save(), "frame_sum")
    ranked = [1000 * length for length in sorted(lengths)]
    for percent in (50, 90, 95, 99):
        assert row[f"P{percent} (ns)"] == ranked[200 * percent - 1]
    assert (row["Frames"], row["Max (ns)"], row["Stutters"]) == (20_000, ranked[-1], 0)
    assert row["FPS"] == pytest.approx(1e6 * len(lengths) / sum(lengths), abs=0.05)


def test_what_binds_a_frame() -> None:
    game = Game().usual()
    game.submit(("draw", "scene", 9 * MS)).spend(MS).spend(8 * MS, "vkWaitForFences").present(990)
    game.submit(("draw", "scene", 9 * MS)).spend(990).present(9 * MS)
    game.submit(("draw", "scene", 2 * MS)).spend(990).present(9 * MS)
    # The GPU works all through this wait, but it is not what ends it.
    game.spend(5 * MS).submit(("draw", "scene", 7 * MS)).present(4990)
    path = game.save()
    shares = ["Bound", "CPU (%)", "GPU (%)", "GPU Wait (%)", "Present Wait (%)"]
    assert [[row[name] for name in shares] for row in table(path, "frame_trace")] == [
        ["cpu", 99.1, 20, 0, 0.9],
        ["gpu", 10.1, 90, 80, 9.9],
        ["gpu", 10, 90, 80.1, 9.9],
        ["presentation", 10, 20, 10.1, 79.9],
        ["presentation", 50.1, 49.9, 0, 49.9],
    ]
    (row,) = table(path, "frame_sum")
    assert (row["CPU"], row["GPU"], row["Present"]) == (1, 2, 2)


def test_slack_binds_only_with_vsync() -> None:
    game = Game()
    game.submit(("draw", "scene", 6 * MS)).present(10 * MS)
    bounds = [table(game.save(mode), "frame_trace")[0]["Bound"] for mode in ("fifo", "immediate")]
    assert bounds == ["presentation", "gpu"]


def plant(game: Game, cause: str) -> None:
    calls = {
        "compilation": ("vkCreateGraphicsPipelines", "api"),
        "allocation": ("vkAllocateMemory", "api"),
        "driver": ("vkEndCommandBuffer", "api"),
        "presentation": ("vkAcquireNextImageKHR", "api"),
        "io": ("fsync", "os"),
        "sleep": ("nanosleep", "os"),
        "thread": ("pthread_mutex_lock", "os"),
        "blocked": ("Waiting", "thread_state"),
        "preemption": ("Unscheduled", "thread_state"),
        "fence": ("vkWaitForFences", "api"),
        "gpu": ("vkQueuePresentKHR", "api"),
        "cpu": ("", ""),
    }
    if cause in ("fence", "gpu"):
        game.submit(("kernel", "bake", 29 * MS))
    game.spend(30 * MS, *calls[cause]).usual()


EVIDENCE = {
    "compilation": "vkCreateGraphicsPipelines took 30.0 ms",
    "allocation": "vkAllocateMemory took 30.0 ms",
    "driver": "vkEndCommandBuffer took 30.0 ms",
    "presentation": "vkAcquireNextImageKHR took 30.0 ms",
    "io": "fsync took 30.0 ms",
    "sleep": "nanosleep took 30.0 ms",
    "thread": "pthread_mutex_lock took 30.0 ms",
    "blocked": "slept 30.0 ms longer",
    "preemption": "no CPU for 30.0 ms",
    "fence": "vkWaitForFences took 30.0 ms: the GPU was busy 29.0 ms longer than usual; bake took",
    "gpu": "bake took 29.0 ms",
    "cpu": "ran 30.0 ms longer",
}


def test_each_cause_is_named_with_its_evidence() -> None:
    game = Game().usual(4)
    for cause in EVIDENCE:
        plant(game, cause)
        game.usual(4)
    path = game.save()
    found = stutters(path)
    assert {frame: cause for frame, (cause, _) in found.items()} == {
        4 + 5 * index: cause for index, cause in enumerate(EVIDENCE)
    }
    for cause, evidence in found.values():
        assert EVIDENCE[cause] in evidence
    answer = analyze(path)
    assert {f"stutter_{cause}" for cause in EVIDENCE} <= set(kinds_found(answer))
    assert answer["steps"]["found_from"] == "frames"
    assert (answer["verdict"], answer["frames"]["stutter_count"]) == ("host", 12)
    assert "The frames are bound by the CPU" in tutti("analyze", path).stdout
    assert "frame_sum" in tutti("stats", path).stdout


def test_the_cause_is_what_exceeds_the_usual_and_not_what_is_longest() -> None:
    game = Game()
    for index in range(12):
        game.spend(20 * MS, "read", "os").spend(16 * MS * (index == 6) + 1, "vkAllocateMemory")
        game.usual()
    assert stutters(game.save()) == {6: ("allocation", "vkAllocateMemory took 16.0 ms")}


@pytest.mark.parametrize(("running", "cause"), [(1, "preemption"), (10, "compilation")])
def test_a_call_answers_for_preemption_only_if_it_is_slow_itself(running: int, cause: str) -> None:
    game = Game().usual(5)
    game.add("thread_state", "Unscheduled", 30 * MS)
    game.spend((30 + running) * MS, "vkCreateComputePipelines").usual(5)
    assert stutters(game.save())[5][0] == cause


def test_another_threads_compilation_counts_only_while_it_is_waited_for() -> None:
    game = Game().usual(5)
    game.add("api", "vkCreateComputePipelines", 80 * MS, place=WORKER)
    game.spend(30 * MS, "read", "os").usual(2)
    game.spend(30 * MS, "pthread_cond_wait", "os").usual(5)
    assert stutters(game.save()) == {
        5: ("io", "read took 30.0 ms"),
        7: ("compilation", "vkCreateComputePipelines took 80.0 ms on another thread"),
    }


def test_a_change_of_pace_and_small_jitter_are_no_stutters() -> None:
    game = Game().usual(15).usual(15, cpu=40 * MS).usual(15, cpu=900).usual(1, cpu=4 * MS)
    assert stutters(game.usual(15, cpu=900).save()) == {}


def test_missing_evidence_names_the_options() -> None:
    game = Game(knows_scheduling=False).usual(5).spend(30 * MS).usual(5)
    cause, evidence = stutters(game.save())[5]
    assert cause == "unknown"
    assert "osrt" in evidence
    assert "-s process-tree" in evidence


def test_a_window_judges_its_frames_as_the_whole_run_does() -> None:
    game = Game().usual(30)
    plant(game, "io")
    path = game.usual(30).save()
    whole = table(path, "frame_trace")
    assert table(path, "frame_trace", "--filter-time", "300ms/340ms") == whole[30:31]
    assert table(path, "frame_trace", "--filter-time", "295ms/345ms") == whole[29:32]
    (row,) = table(path, "frame_sum", "--filter-time", "340ms/")
    assert (row["Frames"], row["Stutters"], row["P99 (ns)"]) == (30, 0, 10_000_000)


def overlap_in(*passes: tuple[str, str, int], waits_between: bool = False) -> list[dict]:
    game = Game()
    for _ in range(10):
        for batch in [[each] for each in passes] if waits_between else [passes]:
            game.submit(*batch).spend(sum(length for *_, length in batch), "vkWaitForFences")
        game.present()
    return [each for each in analyze(game.save())["findings"] if each["kind"] == "queue_overlap"]


def test_independent_passes_on_one_queue_could_overlap() -> None:
    shadows, particles = ("draw", "shadows", 5 * MS), ("kernel", "particles", 3 * MS)
    barrier, blur = ("barrier", "-", 0), ("kernel", "blur", 4 * MS)
    (found,) = overlap_in(shadows, particles, barrier, blur)
    assert found["cost_ns"] == 10 * 3_000_000
    assert [entry["name"] for entry in found["evidence"]] == ["particles", "shadows"]
    assert "at most 30.0 ms" in found["detail"]
    assert not overlap_in(shadows, barrier, particles)
    assert not overlap_in(shadows, particles, waits_between=True)
    assert not overlap_in(blur, particles)


def test_vsync_is_the_verdict_where_it_binds() -> None:
    game = Game()
    for _ in range(10):
        game.submit(("draw", "scene", 2 * MS)).spend(MS).present(15 * MS)
    answer = analyze(game.save())
    assert (answer["verdict"], answer["findings"]) == ("presentation", [])
