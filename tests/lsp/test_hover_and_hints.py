import pytest

from harness import TASK_FILE

STACK = """
    #- compose-overlay.toml
    overlays = ["overlay.yaml"]
    #- task/task.toml
    [environment]
    docker_image = "python:3.12"
    env = { REGION = "eu" }
    #- task/environment/app.env
    #- task/environment/docker-compose.yaml
    services:
      main:
        user: root
        expose: ["80", "443"]
        environment: [MODE=ci, API_TOKEN=hunter2]
        labels: {team: "a`b ``` [x](y)"}
        cpus: 2
    #- overlay.yaml
    services:
      main:
        user: agent  # not root
        expose: ["8080"]
        environment:
          MODE: ${REGION}
          API_TOKEN: !reset null
          OUTER: ${SHELL_SECRET}
        labels: !override {tier: "1"}
        cpus: 2
        env_file: app.env
        privileged: true
"""


@pytest.fixture(params=["gym", "harbor"])
def editor(edit, request):
    editor = edit(STACK)
    editor.open("overlay.yaml")
    editor.command("choose", target=request.param)
    return editor


def hover_on(editor, text):
    editor.move_to("overlay.yaml", text)
    return editor.hover()


def test_a_key_shows_its_meaning_its_merge_its_value_and_who_set_it(editor):
    shown = hover_on(editor, "expose")
    assert "Ports that other services use" in shown
    assert "supports it. Lists are appended" in shown
    assert '- "80"\n- "443"\n- "8080"' in shown
    assert "- `task/environment/docker-compose.yaml:4` sets it\n- `overlay.yaml:4` merges into it" in shown


def test_an_entry_is_traced_through_the_list_form(editor):
    shown = hover_on(editor, "MODE")
    assert "```yaml\neu\n```" in shown
    assert "docker-compose.yaml:5` sets it\n- `overlay.yaml:6` replaces it" in shown


def test_support_is_per_target(editor):
    editor.command("choose", target="both")
    assert "Gym **refuses** it." in hover_on(editor, "privileged")
    assert "Harbor supports it." in editor.hover()


def test_a_variable_a_path_and_a_tag(editor):
    assert hover_on(editor, "REGION") == "`REGION` is `eu`.\n\nSet by `[environment.env]`, at `task/task.toml:3`."
    assert "`********` (masked)" in hover_on(editor, "SHELL_SECRET")
    assert str(editor.root / "task/environment/app.env") in hover_on(editor, "app.env")
    shown = hover_on(editor, "!override")
    assert "Replaces this, from `task/environment/docker-compose.yaml:6`" in shown
    assert '````yaml\nteam: "a`b ``` [x](y)"\n````' in shown


def test_hover_works_on_a_line_that_does_not_parse(editor):
    editor.edit("overlay.yaml", 'expose: ["8080"]', 'expose: ["80')
    assert "Ports that other services use" in hover_on(editor, "expose")
    assert "```yaml\nagent\n```" in hover_on(editor, "user")


def test_hints(edit):
    editor = edit(STACK)
    editor.open("overlay.yaml")
    assert editor.hints() == [
        (3, "replaces root"),
        (4, "adds to 2"),
        (6, "= eu"),
        (6, "replaces ci"),
        (7, 'removes "********"'),
        (8, "= ********"),
        (9, 'replaces {team: "a`b ``` [x](y)"}'),
    ]
    editor.open(TASK_FILE)
    assert editor.hints() == []


def test_the_settings_file(edit):
    assert "merge onto every task" in edit({"compose-overlay.toml": "over‸lays = []\n"}).hover()
