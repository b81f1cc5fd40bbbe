"""The benchmark behind docs/performance.md. It prints Markdown tables; `make bench` runs it. Linux only."""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import OVERLAY, compose_file, write_job, write_schema
from wire import Connection

from compose_overlay.runtime import compose_fields, compose_overlay

OURS = [str(Path(sys.executable).with_name("compose-overlay"))]
SIZES = (65, 500, 5000)
TARGET_RATIOS = {
    "Keystroke to diagnostics, ms": (1 / 40, 1 / 15, 1 / 3),
    "Keystroke to hover, ms": (0.75, 0.5, 0.5),
    "Keystroke to completion, ms": (0.75, 0.5, 0.5),
    "Start to first diagnostics, ms": (0.6, 0.6, 0.75),
    "Peak memory, MiB": (0.55, 0.4, 0.3),
}
fresh = (f"v{number}{'x' * (number % 3)}" for number in itertools.count())  # of changing length, so the rest moves


def milliseconds(step):
    start = time.perf_counter()
    step()
    return (time.perf_counter() - start) * 1000


def median(step, runs=15):
    return statistics.median(milliseconds(step) for _ in range(runs))


def table(headings, rows):
    print(
        "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows)),
        end="\n\n",
        flush=True,
    )


def after_keystroke(server, ask, line=3):
    return median(lambda: (server.type(line, f"    user: {next(fresh)}"), ask()))


def to_diagnostics(server, line, good):
    is_wrong = itertools.cycle([True, False])

    def step():
        wrong = next(is_wrong)
        server.type(line, f"    {next(fresh)}: x" if wrong else good)
        server.diagnostics(lambda found: wrong == any(d["range"]["start"]["line"] == line for d in found))

    return median(step, runs=14)


def editor_figures(*start):
    def start_once():
        with Connection(*start):
            pass

    starting = median(start_once, runs=5)
    with Connection(*start) as server:
        hover = after_keystroke(server, lambda: server.ask("hover", 2, 6))
        completion = after_keystroke(server, lambda: server.ask("completion", 4, 4))
        return to_diagnostics(server, 2, "    working_dir: /work"), hover, completion, starting, server.peak_mib()


def against_the_peer(scratch, rng, peer):
    schema = write_schema(scratch / "schema.json")
    settings = {
        "yaml": {
            "validate": True,
            "hover": True,
            "completion": True,
            "schemaStore": {"enable": False},
            "kubernetesCRDStore": {"enable": False},
            "schemas": {schema.as_uri(): "*.yaml"},
        }
    }
    columns = []
    for index, size in enumerate(SIZES):
        root = scratch / f"peer-{size}"
        file = write_job(root, [compose_file(size, rng)])
        pairs = zip(
            editor_figures([*OURS, "serve"], root, file),
            editor_figures([peer, "--stdio"], root, file, settings),
            TARGET_RATIOS.values(),
            strict=True,
        )
        columns.append(
            [f"{ours:.1f} / {theirs:.1f} = **{ours / theirs:.3f}** ({goal[index]:.3f})" for ours, theirs, goal in pairs]
        )
    table(
        ["Ours / peer = ratio (target)", *(f"{size:,} lines" for size in SIZES)],
        zip(TARGET_RATIOS, *columns, strict=True),
    )


def feature_figures(root, file):
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": 60, "character": 0}}
    typo = {"start": {"line": 4, "character": 0}, "end": {"line": 4, "character": 0}}
    with Connection([*OURS, "serve"], root, file) as server:

        def preview(kind):
            assert server.request(
                "workspace/executeCommand",
                command="compose-overlay.preview",
                arguments=[{"uri": server.uri, "kind": kind}],
            )["text"]

        asks = {
            "Hover": lambda: server.ask("hover", 2, 6),
            "Merged preview": lambda: preview("merged"),
            "Diff preview": lambda: preview("diff"),
            "Prompt preview": lambda: preview("prompt"),
            "Rename a service": lambda: server.ask("rename", 5, 4, newName="renamed"),
            "Outline": lambda: server.ask("documentSymbol"),
            "Inlay hints": lambda: server.request(
                "textDocument/inlayHint", textDocument={"uri": server.uri}, range=whole
            ),
        }
        figures = {"Diagnostics": to_diagnostics(server, 2, "    working_dir: /work")}
        figures |= {name: after_keystroke(server, ask) for name, ask in asks.items()}
        server.type(4, "    enviroment: {A: b}")
        figures["Quick fix"] = after_keystroke(
            server, lambda: server.ask("codeAction", range=typo, context={"diagnostics": [], "only": ["quickfix"]})
        )
    figures["`check`, as a whole process"] = median(
        lambda: subprocess.run([*OURS, "check"], cwd=root, check=True, stdout=subprocess.DEVNULL), 7
    )
    return figures


def features(scratch, rng):
    cases = [(target, size) for size in (65, 5000) for target in ("gym", "harbor", "both")]
    roots = [scratch / f"{target}-{size}" for target, size in cases]
    columns = [
        feature_figures(root, write_job(root, [compose_file(size, rng)], target))
        for root, (target, size) in zip(roots, cases, strict=True)
    ]
    table(
        ["After a keystroke, ms", *(f"{size:,} lines, {target}" for target, size in cases)],
        [[name, *(f"{column[name]:.1f}" for column in columns)] for name in columns[0]],
    )


def library(rng):
    def figures(text):
        base, overlay = map(compose_overlay.load_overlay_text, (text, OVERLAY))
        steps = (
            lambda: compose_overlay.load_overlay_text(text),
            lambda: compose_overlay.merge_compose(base, overlay),
            lambda: compose_fields.check_compose_fields(base),
        )
        return [f"{median(step):.2f}" for step in steps]

    names = ("`load_overlay_text`", "`merge_compose`", "`check_compose_fields`")
    table(
        ["Library, ms", *(f"{size:,} lines" for size in SIZES)],
        zip(names, *(figures(compose_file(size, rng)) for size in SIZES), strict=True),
    )


def many_tasks(scratch, rng, compose):
    rows = []
    for count in (1, 1000, 5000, 10_000):
        root = scratch / f"tasks-{count}"
        file = write_job(root, [compose_file(rng.randint(20, 80), rng) for _ in range(count)])
        start = time.perf_counter()
        with subprocess.Popen([*OURS, "check", "--format", "json"], cwd=root, stdout=subprocess.PIPE) as process:
            assert [task["ok"] for task in json.load(process.stdout)["tasks"]] == [True] * count
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        seconds = time.perf_counter() - start
        (root / "base.yaml").write_text("services: {main: {image: example/agent}}\n")
        command = [
            compose,
            "-p",
            "bench",
            "-f",
            root / "base.yaml",
            "-f",
            file,
            "-f",
            root / "overlay.yaml",
            "config",
            "--quiet",
        ]
        theirs = median(lambda command=command: subprocess.run(command, check=True)) * count / 1000
        with Connection([*OURS, "serve"], root, root / "overlay.yaml") as server:
            diagnostics = to_diagnostics(server, 5, "    user: operator")
            waits = [
                milliseconds(lambda server=server: server.ask("hover", 5, 6))
                for _ in range(400)
                if not time.sleep(0.02)
            ]
        rows.append(
            [
                f"{count:,}",
                f"{seconds:.2f}",
                f"{theirs / seconds:.1f}",
                f"{peak:.0f}",
                f"{diagnostics:.1f}",
                f"{max(waits[1:]):.0f}",
            ]
        )
    table(
        [
            "Tasks",
            "`check`, s",
            "Times faster than Compose",
            "Largest process, MiB",
            "Overlay edit to diagnostics, ms",
            "Longest wait of a hover, ms",
        ],
        rows,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="the yaml-language-server executable")
    parser.add_argument("--compose", required=True, help="the docker-compose executable")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=("peer", "features", "library", "tasks"))
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        parts = {
            "peer": lambda: against_the_peer(scratch, rng, os.path.abspath(arguments.peer)),
            "features": lambda: features(scratch, rng),
            "library": lambda: library(rng),
            "tasks": lambda: many_tasks(scratch, rng, os.path.abspath(arguments.compose)),
        }
        for name in [arguments.only] if arguments.only else parts:
            parts[name]()


if __name__ == "__main__":
    main()
