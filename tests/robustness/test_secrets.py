"""Marked secrets are planted in every source, on valid and broken lines. None may come out."""

import re

import pytest
from lsprotocol import types as lsp

from harness import TASK_FILE, run, write_files

MARK = re.compile("hush", re.IGNORECASE)
ENVIRONMENT = {
    "FROM_SHELL": "hush1",
    "WITH_DOLLAR": "hush2$hush3 ${hush4",
    "AS_ENTRY": "hush5=hush6",
    "AS_PATH": "/hush7/x",
}
USES = ["FROM_SHELL", "WITH_DOLLAR", "AS_ENTRY", "AS_PATH", "FROM_DOTENV", "FROM_TOML", "FROM_FLAG", "FROM_CONFIG"]
FIELDS = """\
    user: ${X}
    restart: ${X}
    mem_limit: ${X}
    platform: ${X}
    network_mode: service:${X}
    command: run ${X} && b
    env_file: ["${X}"]
    ports: ["${X}:80"]
    expose: ["${X}"]
    cap_add: ["${X}"]
    volumes: ["${X}:/a", "./${X}:/b"]
    depends_on: ["${X}"]
    networks: ["${X}"]
    labels: ["${X}", "a=${X}"]
    sysctls: ["${X}=1"]
    extra_hosts: ["${X}:10.0.0.1", "a:${X}"]
    environment: ["${X}", "A=${X}", "${X}=1", X, {B: "${X}"}]
    healthcheck: {test: ["${X}"], retries: "${X}"}
    post_start: [{command: [["${X}"]], user: "${X}", environment: ["${X}=1"]}]
    deploy: {resources: {limits: {cpus: "${X}"}}}
"""
SOURCES = {
    "compose-overlay.toml": 'overlays = ["overlay.yaml"]\nconfigs = ["run.yaml"]\n',
    "task/task.toml": '[environment]\ndocker_image = "i"\n[environment.env]\nFROM_TOML = "${WITH_DOLLAR}"\nDB_PASSWORD = "hush8"\n',
    "task/environment/.env": "FROM_DOTENV=hush9\n",
    "task/environment/a.env": "FROM_FILE=hush10\n",
    "run.yaml": "api_key: hush11\nharbor_environment_server: {environment_servers: {harbor: {\n"
    "  compose_variables: {FROM_CONFIG: {value: '${api_key}'}},\n"
    "  compose_overlay: {files: ['${oc.env:AS_PATH}'], mcp_servers: [{name: '${api_key}', url: 'http://${oc.env:FROM_SHELL}/x'}]}}}}\n",
}
LITERALS = """\
services:
  main:
    env_file: a.env
    command: [serve, --api-key, hush12, --token=hush13, 5]
    environment:
      API_KEY: hush14
      DATABASE_URL: postgres://app:hush15@db/${UNSET}
      DEFAULTED: ${DB_SECRET:-hush16}
      PRIVATE_KEY: |
        hush17 ${1}
      DBPASS: &shared hush20
      SAME: *shared
      FIRST: &first hush30 ${1}
      ADMIN_TOKEN: *first
      LONG: &long |
        hush31 ${1}
      SIGNING_KEY: *long
      MYSQLPWD: hush21
      API_TOKENS: hush22
      REDIS: redis --requirepass hush23
      JSON: '{"api_key": "hush24"}'
      HEADER: "X-Api-Key: hush25"
      SLASH: redis://:hush26/hush27@db
      AT: mysql://root:hush28@hush29@db
    labels: [auth.password=hush18]
"""
BROKEN = {
    "task/environment/.env": [
        "A='hush\nhush=hush",
        "hush hush",
        'A="hush\nhush ${hush:?hush}"',
        "A=hush${hush:hush}",
        "hush/hush==",
    ],
    "task/environment/a.env": ["hush", "A: hush", 'A="hush', "A=x$hush"],
    "task/task.toml": [
        '[environment.env]\nAPI_KEY = "hush',
        "[environment.env]\nAPI_KEY = hush",
        '[environment.env]\nKEY = ["hush"]',
    ],
    "overlay.yaml": [
        "services:\n  main:\n    environment:\n      " + line
        for line in [
            "API_KEY: hush: hush",
            'API_KEY: "hush',
            "API_KEY: *hush",
            "API_KEY: !hush",
            "API_KEY:\thush",
            "API_KEY hush: [",
            "- API_KEY: hush",
            "- API_KEY:hush",
            '- "API_KEY: hush"',
            "- API_KEY hush",
            "A: b\n    command:\n      - --password\n      - hush ${",
            "API_KEY: hush$hush",
            "A: &a hush: hush\n      API_KEY: *a",
            "API_KEY: !reset hush",
            "API_KEY: hush\n      API_KEY: hush",
        ]
    ],
}


def with_variable(name):
    text = "services:\n  main:\n" + re.sub(r"\bX\b", name, FIELDS)
    return SOURCES | {TASK_FILE: text, "overlay.yaml": text}


STACKS = {name: with_variable(name) for name in USES}
STACKS["literals"] = SOURCES | {
    TASK_FILE: LITERALS,
    "overlay.yaml": "services: {main: {environment: !override {}, command: [a], labels: {a: b}}}\n",
}
STACKS["literals kept"] = SOURCES | {TASK_FILE: "services: {}\n", "overlay.yaml": LITERALS}
STACKS |= {
    f"{name} {i}": STACKS["literals kept"] | {name: text}
    for name, texts in BROKEN.items()
    for i, text in enumerate(texts)
}


def leaks(output):
    return [line for line in str(output).splitlines() if MARK.search(line)]


@pytest.mark.parametrize("files", STACKS.values(), ids=STACKS)
@pytest.mark.parametrize("target", ["gym", "harbor"])
def test_the_command_line(tmp_path, files, target):
    write_files(tmp_path, files)
    checks = [["check", "--format", form] for form in ("text", "json", "github", "sarif")] + [["check", "--exact-env"]]
    merges = [["merge", "task", *options] for options in (["--origins"], ["--diff"], ["--format", "json"])]
    for command in (*checks, *merges, ["prompt", "task"]):
        result = run(tmp_path, *command, "--target", target, "--var", "FROM_FLAG=hush19", env=ENVIRONMENT)
        assert leaks(result.out + result.err) == [], command


@pytest.mark.parametrize(
    "keys",
    [
        "environment: {\n API_KEY: &a 01234567,\n B: *a}",
        "environment: {\n B: &a 01234567,\n API_KEY: *a}",
        "environment: {\n B: &a 01234567},\n command: [run, --token, *a]",
        "environment: &a {\n B: 01234567},\n labels: {auth: *a}",
        "user: &b 01234567,\n labels: &a {\n b: *b},\n environment: {auth: *a}",
    ],
)
@pytest.mark.parametrize("target", ["gym", "harbor"])
def test_an_anchor_shares_the_mask_even_if_yaml_respells_the_value(tmp_path, keys, target):
    files = {
        TASK_FILE: f"services: {{main: {{{keys}}}}}\n",
        "overlay.yaml": "services: {main: {environment: [C=d], labels: [c=d]}}\n",
        "compose-overlay.toml": f'target = "{target}"\noverlays = ["overlay.yaml"]\n',
    }
    write_files(tmp_path, files)
    spellings = re.compile(f"1234567|{0o1234567}")
    assert spellings.search(run(tmp_path, "merge", "task", "--reveal").out)
    for command in (["check"], ["merge", "task"]):
        assert not spellings.search("".join(run(tmp_path, *command)[1:]))


@pytest.mark.parametrize("name", ["db.pw", ".pw", "db/pw"])
@pytest.mark.parametrize(
    "keys", ["user: &N hush\n    command: [run, --token, *N]", "user: &N hush: hush\n    labels: {auth: *N}"]
)
def test_an_anchor_of_any_name_shares_the_mask(tmp_path, keys, name):
    write_files(tmp_path, {TASK_FILE: f"services:\n  main:\n    {keys.replace('N', name)}\n"})
    for command in (["check"], ["merge", "task"]):
        assert leaks("".join(run(tmp_path, *command, "--target", "harbor")[1:])) == []


def test_a_service_with_a_credential_like_name_does_not_mask_what_it_shares(tmp_path):
    text = "services:\n  a: &a\n    image: shown\n  keycloak: *a\n  auth:\n    <<: *a\n"
    assert "********" not in run(write_files(tmp_path, {TASK_FILE: text}), "merge", "task").out


def test_reveal_shows_them(tmp_path):
    write_files(tmp_path, STACKS["literals kept"])
    assert {"hush10", "hush14", "hush16"} <= set(re.findall(r"hush\d+", run(tmp_path, "merge", "task", "--reveal").out))


@pytest.mark.parametrize("target", ["gym", "harbor"])
def test_the_editor(new_editor, tmp_path, capfd, target):
    editor = new_editor(env=ENVIRONMENT)
    for label in (
        "FROM_SHELL",
        "AS_ENTRY",
        "FROM_DOTENV",
        "FROM_CONFIG",
        "literals",
        "literals kept",
        "task/environment/.env 2",
    ):
        editor.load(tmp_path / label, STACKS[label]).open("overlay.yaml")
        editor.command("choose", target=target)
        editor.until(lambda: any("runs on" in lens for lens in editor.lenses()))
        shown = [editor.preview(kind) for kind in ("merged", "diff", "prompt", "tasks")]
        shown += [editor.hints(), editor.client.diagnostics, editor.about_file(lsp.TEXT_DOCUMENT_DOCUMENT_LINK)]
        shown += [action.title for action in editor.actions(editor.whole_file())]
        for match in re.finditer(r"\$\{|\w:|!o", editor.text("overlay.yaml")):
            editor.move_to("overlay.yaml", match.start() + 1)
            shown += [editor.hover(), *editor.completions().values()]
        assert [leak for output in shown for leak in leaks(output)] == [], label
        editor.unload()
    assert leaks(capfd.readouterr().err) == []


@pytest.mark.parametrize(
    "line",
    [
        "environment: ['API_KEY=${‸X}']",
        "command: [run, --token, '${‸X}']",
        "command: a://u:${‸X}@h",
        "user: &a ${‸X}\n    environment: {API_KEY: *a}",
    ],
)
def test_a_plain_variable_is_masked_where_it_is_used_as_a_credential(edit, line):
    settings = 'overlays = ["overlay.yaml"]\n[variables]\nX = "hush"\n'
    editor = edit({"compose-overlay.toml": settings, "overlay.yaml": f"services:\n  main:\n    {line}\n"})
    assert "(masked)" in editor.hover()
    assert leaks([editor.hover(), editor.hints()]) == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("services:\n  keycloak: {image: x, bogus: true}\n", "keycloak: {image: x, bogus: true}"),
        ("services:\n  main:\n    volumes:\n      - keys:/keys\n", "The volume `keys` is not declared"),
    ],
)
def test_a_service_or_volume_with_a_credential_like_name_stays_readable(tmp_path, text, shown):
    assert shown in run(write_files(tmp_path, {TASK_FILE: text}), "check").out
