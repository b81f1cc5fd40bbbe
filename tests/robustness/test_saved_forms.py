"""A file as people really save it gives the clean file's result, or the runtime's own refusal with its cause."""

import pytest

from harness import TASK_FILE, findings, merged, run_on

CLEAN = {
    "compose-overlay.toml": '# é 😀\noverlays = ["overlay.yaml"]\nprompt-template = "t.j2"\n[variables]\nWHO = "zoë"\n',
    "task/task.toml": '# é 😀\n[environment]\ndocker_image = "python:3.12"\nenv = { CITY = "東京", N = "${UNSET}" }\n',
    "task/environment/.env": "FIRST=1\n# é\nLAST='a\nb'\n",
    "task/environment/a.env": 'FILE=é 😀\nTWO="a\nb"\nEND=x\n',
    TASK_FILE: 'services:\n  main:\n    labels: {a: "😀", b: 022}\n    env_file: a.env\n    command:\n      - |\n        a\n        b\n    user: $FIRST\n',
    "overlay.yaml": "services:\n  main:\n    environment:\n      ALL: ${WHO} ${CITY} ${LAST}\n    user:\n",
    "t.j2": "é 😀 {{ instruction }}\nsecond line\n",
}
FORMS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last newline": lambda text: text[:-1],
    "UTF-16": lambda text: text.encode("utf-16"),
    "Latin-1": lambda text: "# é\n".encode("latin-1") + text.encode(),
}


def outcome(files, target):
    return (
        findings(files, "--target", target),
        merged(files, "--target", target),
        run_on(files, "prompt", "task", "--target", target).out,
    )


@pytest.mark.parametrize("target", ["gym", "harbor"])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CLEAN)
def test_saved_forms(name, form, target):
    expected, saved = outcome(CLEAN, target), outcome(CLEAN | {name: FORMS[form](CLEAN[name])}, target)
    errors = [found["message"] for found in saved[0] if found["severity"] == "error"]
    if form in ("UTF-16", "Latin-1"):
        assert ["is not UTF-8" in message for message in errors] == [True]
    elif (name, form) == ("task/task.toml", "BOM"):
        assert ["byte order mark" in message for message in errors] == [True]
    elif (name, form) == ("t.j2", "BOM"):  # both runtimes pass it on to the agent
        assert saved == (*expected[:2], "\ufeff" + expected[2])
    else:
        assert saved == expected


def test_a_no_break_space_is_named():
    for name, text in [(TASK_FILE, "services:\xa0\n  main: {}\n"), ("task/task.toml", "version\xa0= '1'\n")]:
        (found,) = findings({name: text})
        assert found["line"] == 1
        assert "U+00A0" in found["message"]


def test_toml_with_old_mac_line_ends():
    assert outcome(CLEAN | {"task/task.toml": CLEAN["task/task.toml"].replace("\n", "\r")}, "gym") == outcome(
        CLEAN, "gym"
    )


def test_columns_count_code_points():
    (found,) = (found for found in findings(CLEAN) if found["code"] == "yaml-retyped")
    assert CLEAN[TASK_FILE].split("\n")[2][found["column"] - 1 : found["end_column"] - 1] == "022"


@pytest.mark.parametrize(("target", "after_colon"), [("gym", ["yaml-syntax"]), ("harbor", [])])
def test_tabs(target, after_colon):
    (indented,) = findings({TASK_FILE: "services:\n\tmain: {}\n"}, "--target", target)
    assert "tab is used as indentation" in indented["message"]
    assert [d["code"] for d in findings({TASK_FILE: "services:\n  main:\t{}\n"}, "--target", target)] == after_colon
    tabbed = {"task/task.toml": '[environment]\n\tdocker_image\t=\t"i"\n', "task/environment/.env": "\tA\t=\tb\t\n"}
    assert (
        merged(tabbed | {TASK_FILE: "services: {main: {user: $A}}\n"}, "--target", target)["services"]["main"]["user"]
        == "b"
    )
