"""Each way of installing gives a Tutti that an unprivileged user can record and view with."""

import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest
from support import BUILD, NOBODY, ROOT, installed, needs_root, run, tutti


@pytest.fixture
def home():
    needs_root()
    with tempfile.TemporaryDirectory(prefix="a home ") as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


def record_and_view(program, home):
    user = [*NOBODY, "env", "-i", "PATH=/usr/bin:/bin", program]
    run(*user, "profile", "-o", "r", "sh", "-c", "sleep 0.05; true", cwd=home)
    assert "nanosleep" in run(*user, "stats", "-r", "osrt_sum", "r.tutti", cwd=home).stdout
    words = [*user, "view", "--no-open", "r.tutti"]
    with subprocess.Popen(
        words, cwd=home, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:
        try:
            address = next(
                found[0] for line in server.stdout if (found := re.search(r"http://\S+", line))
            )
            direct = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            assert b"Tutti" in direct.open(address, timeout=60).read()
        finally:
            server.terminate()


def test_cmake_installs(home):
    run("cmake", "--install", BUILD, "--prefix", home / "usr")
    record_and_view(home / "usr" / "bin" / "tutti", home)
    page = run(
        installed("man"),
        "--warnings",
        "-l",
        home / "usr/share/man/man1/tutti.1",
        env={"MANWIDTH": "200"},
    )
    assert "--python-sampling-frequency HZ" in page.stdout and not page.stderr


@pytest.fixture(scope="module")
def packages():
    subprocess.run([ROOT / "scripts" / "package"], check=True, capture_output=True)
    return ROOT / "build" / "dist"


@pytest.mark.full
def test_the_tarball_needs_only_glibc_2_28(packages, home):
    run("tar", "-C", home, "--strip-components=1", "-xf", *packages.glob("*.tar.gz"))
    record_and_view(home / "bin" / "tutti", home)
    for binary in [home / "bin" / "tutti", *home.rglob("*.so*")]:
        assert (
            max(
                map(int, re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-p", binary).stdout)),
                default=0,
            )
            <= 28
        )
        outside = [
            line.split()[0]
            for line in run("ldd", binary).stdout.splitlines()
            if str(home) not in line
        ]
        assert all(
            re.search(r"vdso|ld-linux|^lib(c|m|dl|rt|pthread|util)\.so", name) for name in outside
        )


@pytest.mark.full
def test_the_deb(packages, home):
    (home / "var/lib/dpkg").mkdir(parents=True)
    run(
        "dpkg",
        f"--root={home}",
        "--log=/dev/null",
        "--force-depends",
        "-i",
        *packages.glob("*.deb"),
    )
    record_and_view(home / "usr" / "bin" / "tutti", home)


@pytest.mark.full
def test_the_wheel(packages, home):
    run(sys.executable, "-m", "venv", home / "env")
    run(home / "env/bin/pip", "install", "--no-index", *packages.glob("*.whl"))
    record_and_view(home / "env" / "bin" / "tutti", home)
    script = """if True:
        import tutti
        with tutti.profile() as run, tutti.range("inside"): pass
        print(run.stats("nvtx_sum"))"""
    assert "inside" in run(*NOBODY, home / "env/bin/python", "-c", script, cwd=home).stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("an", "analyze"),
        ("sim --launch-c", "--launch-count"),
        ("stats -r nvtx_s", "nvtx_sum"),
        ("profile --on-full d", "drop"),
    ],
)
def test_the_shells_complete(typed, offered):
    Path("tutti").write_text(tutti("help", "--bash").stdout)
    script = """source ./tutti; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _tutti tutti "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    assert run("bash", "-c", script, "bash", "tutti", *typed.split()).stdout == f"{offered}\n"
    Path("_tutti").write_text(tutti("help", "--zsh").stdout)
    session = r"""zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -uD'
        zpty -w shell 'tutti() print "${*}:end"'
        zpty -w shell "tutti $1"$'\t'; zpty -w shell exit; zpty -r shell"""
    assert f"{offered}:end" in run(installed("zsh"), "-fc", session, "zsh", typed).stdout
