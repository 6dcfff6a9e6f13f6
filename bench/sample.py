"""Times commands in interleaved rounds, so that background load affects them all equally."""

import os
import random
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path
from statistics import median
from typing import Optional, Union

MiB = 1 << 20
TESTS = Path(__file__).resolve().parents[1] / "tests"

Argv = list[Union[str, Path]]
Sample = namedtuple("Sample", "wall cpu peak")
# run() returns the CompletedProcess of bench/measure. statuses lists the acceptable exit statuses.
Command = namedtuple("Command", "label run statuses")


class Unavailable(Exception):
    """This host cannot run a group of benchmarks."""


def need(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise Unavailable(f"{program} is not installed")


def take_sample(command: Command) -> Sample:
    result = command.run()
    status, *figures = result.stdout.split() or [-1]
    if int(status) not in command.statuses:
        raise SystemExit(f"{command.label} failed with status {status}: {result.stderr}")
    return Sample(*map(float, figures))


class Bench:
    def __init__(self, build: Path, runs: int) -> None:
        self.build, self.runs, self.missed = build, runs, False
        self.program = build / "tts-preflight"
        self.floor, self.measure = build / "bench/floor", build / "bench/measure"

    def command(self, label: str, argv: Optional[Argv] = None, env: Optional[dict[str, str]] = None,
                statuses: tuple[int, ...] = (0,)) -> Command:
        """Return a Command that runs argv under bench/measure. argv defaults to label.split()."""
        def run() -> subprocess.CompletedProcess[str]:
            return subprocess.run([self.measure, *(argv or label.split())], text=True,
                                  env={**os.environ, **(env or {})}, capture_output=True)
        return Command(label, run, statuses)

    def own(self, arguments: str, env: Optional[dict[str, str]] = None) -> Command:
        return self.command(arguments, [self.program, *arguments.split()], env)

    def interleave(self, *commands: Command, runs: Optional[int] = None) -> list[Sample]:
        """Print and return each command's medians. The first round only warms the caches."""
        runs, shuffler = runs or self.runs, random.Random(0)
        samples: dict[Command, list[Sample]] = {command: [] for command in commands}
        for _ in range(1 + runs):
            for command in shuffler.sample(commands, len(commands)):
                samples[command].append(take_sample(command))
        medians = [Sample(*map(median, zip(*samples[command][1:]))) for command in commands]
        print(f"  {f'median of {runs} runs':44} {'wall ms':>9} {'CPU ms':>9} {'peak MiB':>9}")
        for command, (wall, cpu, peak) in zip(commands, medians):
            print(f"  {command.label:44} {wall * 1e3:9.1f} {cpu * 1e3:9.1f} {peak / MiB:9.1f}")
        return medians

    def target(self, label: str, value: float, limit: float, unit: str = "x",
               at_least: bool = False) -> None:
        holds = value >= limit if at_least else value <= limit
        self.missed |= not holds
        print(f"  {'holds' if holds else 'MISSED':6} {label}: {value:.2f}{unit}, "
              f"at {'least' if at_least else 'most'} {limit}{unit}", flush=True)
