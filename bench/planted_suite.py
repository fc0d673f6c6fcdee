"""The programs of bench/planted. The tests run them too."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Planted:
    program: str
    case: str
    culprit: str = "planted"

    def __str__(self) -> str:
        return f"{self.program} {self.case}"

    def command(self, build: Path, steps: int, factor: float) -> list[str]:
        script = Path(__file__).resolve().parent / "planted" / "planted.py"
        is_python = self.program == "python"
        start = (
            ["/usr/bin/python3", script] if is_python else [build / f"bench/planted_{self.program}"]
        )
        return [str(word) for word in (*start, self.case, steps, factor)]


THREAD_CASES = ("join", "barrier", "lock", "slow_producer", "slow_consumer")
SUITE = [
    *(Planted("threads", case) for case in THREAD_CASES),
    Planted("threads", "flag", "planted_function"),
    *(Planted("hand_offs", case) for case in ("pipe", "socket", "stdio", "futex", "openmp")),
    *(Planted("opencl", case) for case in ("kernel", "event", "host", "input")),
    *(Planted("python", case) for case in ("join", "gil", "producer", "pool", "child")),
    Planted("python", "lock", "planted_request"),
]
