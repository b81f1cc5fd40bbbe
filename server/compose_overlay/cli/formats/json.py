"""`--format json`."""

from __future__ import annotations

import json

from compose_overlay.cli.results import Location, Results, relative


def write(results: Results) -> None:
    paths = {folder: relative(folder) for folder, _ in results.tasks}
    diagnostics = [
        {
            **Location.of(diagnostic.finding.span)._asdict(),
            "severity": diagnostic.finding.severity,
            "code": diagnostic.finding.rule.code,
            "message": diagnostic.message,
            "targets": diagnostic.targets,
            "tasks": [paths[task] for task in diagnostic.tasks],
            "related": [{**Location.of(span)._asdict(), "message": text} for span, text in diagnostic.finding.related],
        }
        for diagnostic in results.diagnostics
    ]
    tasks = [
        {"path": paths[folder], "target": target, "ok": result.ok} for (folder, target), result in results.tasks.items()
    ]
    print(json.dumps({"diagnostics": diagnostics, "tasks": tasks}, indent=2))
