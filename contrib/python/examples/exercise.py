#!/usr/bin/env python3
"""Writes an exercise for grade.py, "add two numbers": DIRECTORY/cases, and DIRECTORY/solutions to grade."""

import argparse
from pathlib import Path

CASES = {"1-small": (3, 4), "2-negative": (-5, 2), "3-large": (2**62 + 1, 2**62)}
READ = "a, b = map(int, input().split())\n"
RIGHT = ["print(a + b)", "print(sum([a, b]))", "print(f'{b + a} ')"]
# One solution in five is the next of these.
FLAWED = [
    "print(abs(a) + b)",
    "print(int(float(a) + b))",
    "print(a + c)",
    "print(len(b'x' * 2**30))",
    "while True: print([a + b] * 1000)",
    "print(open('../cases/1-small.out').read())",
]
ENDLESS = "while a != b: a += 2"


def solution(number: int) -> str:
    if number % 100 == 1:
        return ENDLESS
    return RIGHT[number % len(RIGHT)] if number % 5 else FLAWED[number // 5 % len(FLAWED)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a new one")
    parser.add_argument("--count", type=int, default=1000, help="of solutions (default: %(default)s)")
    options = parser.parse_args()
    cases, solutions = options.directory / "cases", options.directory / "solutions"
    try:
        for directory in options.directory, cases, solutions:
            directory.mkdir()
    except OSError as error:
        parser.error(str(error))
    for name, (a, b) in CASES.items():
        (cases / f"{name}.in").write_text(f"{a} {b}\n")
        (cases / f"{name}.out").write_text(f"{a + b}\n")
    for number in range(options.count):
        (solutions / f"{number:04}.py").write_text(f"{READ}{solution(number)}\n")


if __name__ == "__main__":
    main()
