"""What needs a kernel's settings changed, or sees other processes: in a QEMU guest of our own."""

import base64
import io
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from support import PROBE, TOOLS, TUTTI, Report, built, installed, lacking, run

pytestmark = pytest.mark.full

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
cd /out
cp /bin/stacks /bin/stranger
stranger 100000000 >/dev/null &
sleep 1
all='-s system-wide --sample-frequency 100' # an emulated CPU is slow
tutti profile $all -o root sh -c 'sleep 1; stacks 200' 2>root.txt
for level in 3 2 0; do
    echo $level >/proc/sys/kernel/perf_event_paranoid
    su user -c "tutti profile $all -o all$level sleep 1" 2>all$level.txt
    su user -c "tutti profile -o own$level stacks 200" 2>own$level.txt
done
tar c . | base64 >/dev/ttyS1
poweroff -f
"""


def make_root(root):
    programs = [TUTTI, built("stacks"), installed("busybox")]
    libraries = re.findall(r"/\S+(?= \(0x)", run("ldd", TUTTI, PROBE, built("stacks")).stdout)
    for folder in ("bin", "lib/tutti", "etc", "proc", "sys", "dev", "tmp", "out"):
        (root / folder).mkdir(parents=True)
        (root / folder).chmod(0o777)
    for program in programs:
        shutil.copy(program, root / "bin")
    shutil.copy(PROBE, root / "lib/tutti")
    for library in map(Path, libraries):
        (root / library.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
        shutil.copy(library, root / library.relative_to("/"))
    (root / "etc/passwd").write_text("user:x:1000:1000::/out:/bin/sh\n")
    (root / "init").write_text(INIT)
    for path in (root, root / "init"):
        path.chmod(0o755)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    kernel = next(TOOLS.glob("kernel/boot/vmlinuz-*"), None) or lacking("Debian's kernel")
    folder = tmp_path_factory.mktemp("guest")
    make_root(folder / "root")
    run("sh", "-c", "find . | busybox cpio -o -H newc >../initrd", cwd=folder / "root")
    machine = "-cpu max -smp 2 -m 1024 -nic none -display none -no-reboot -initrd initrd"
    ports = "-serial file:console -serial file:results"
    boot = ["-kernel", kernel, "-append", "console=ttyS0 quiet panic=-1"]
    run(installed("qemu-system-x86_64"), *machine.split(), *ports.split(), *boot, cwd=folder)
    archive = base64.b64decode((folder / "results").read_bytes())
    assert archive, (folder / "console").read_text()
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "out")
    return folder / "out"


def processes_with_samples(report):
    return report.column(
        "SELECT DISTINCT p.name FROM samples JOIN tracks t ON t.id = track_id "
        "JOIN tracks p ON p.kind = 'process' AND p.process_id = t.process_id"
    )


def test_a_process_that_ran_before_has_samples_stacks_and_turns(results):
    report = Report(results / "root.tutti")
    assert {"stranger", "stacks"} <= set(processes_with_samples(report))
    assert report.share(lambda stack: "main" in stack and "hot" in stack) > 0.3
    times = dict(report.rows("SELECT name, sum(dur) FROM spans WHERE kind = 'cpu' GROUP BY 1"))
    assert 0.5 < times["stranger"] / report.meta("duration") <= 1
    assert times["stacks"] > 0 and not any(name.startswith("swapper") for name in times)


@pytest.mark.parametrize("level", [3, 2])
def test_a_user_is_told_the_setting_that_denies_it(results, level):
    message = (results / f"all{level}.txt").read_text()
    assert f"kernel.perf_event_paranoid at 0 or less (it is {level})" in message
    assert not (results / f"all{level}.tutti").exists()


def test_and_that_setting_allows_it(results):
    assert "stranger" in processes_with_samples(Report(results / "all0.tutti"))


@pytest.mark.parametrize(
    ("level", "sampler"), [(3, "timers"), (2, "perf, user mode only"), (0, "perf")]
)
def test_each_setting_gives_the_best_sampler_that_it_allows(results, level, sampler):
    report = Report(results / f"own{level}.tutti")
    assert report.meta("sampler") == sampler
    assert processes_with_samples(report) == ["stacks"]
    assert report.share(lambda stack: "main" in stack) > 0.5
