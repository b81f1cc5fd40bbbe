"""Hypothesis strategies for Compose files: mostly sensible, with the mistakes that people make."""

from hypothesis import strategies as st

VALUES = {
    "image": ["redis:7", "example/api:1"],
    "user": ["agent", "1000", "'1000:1000'", "022"],
    "working_dir": ["/app", "null"],
    "command": ["[serve, --fast]", "serve --fast", "[sleep, 30]", "a && b", "null"],
    "environment": ["{A: '1', B: off}", "[A=2, C=3]", "{A: !reset null}", "{}", "A=1"],
    "labels": ["{team: a}", "[team=b, tier=1]", "{team: null}"],
    "expose": ["['80', '443']", "[80]", "[]", "[!reset '80', '81']", "['53/udp']"],
    "ports": ["['80']", "['8080:80']", "['9090:90', '91']", "[22:22]", "[{target: 80, published: 0}]", "null"],
    "depends_on": ["[db]", "{db: {condition: service_healthy}}", "[dbb]", "{db: {condition: healthy}}"],
    "networks": ["[back]", "[default, back]", "{back: {aliases: [store]}}", "[ghost]"],
    "volumes": ["['data:/data']", "['other:/data']", "['/logs/agent:/logs/agent']"],
    "healthcheck": ["{test: [CMD, ok], retries: 3}", "{test: curl -f localhost}", "{interval: 5s}", "{intervall: 1s}"],
    "restart": ["no", "always", "Always"],
    "pull_policy": ["daily", "never", "often"],
    "deploy": [
        "{resources: {limits: {cpus: '0.5', memory: 1g}}}",
        "{replicas: 2}",
        "{resources: {reservations: {gpus: 1}}}",
    ],
    "extra_hosts": ["['a:10.0.0.1']", "{b: '::1'}", "[nothing]"],
    "post_start": ["[{command: [warm, 1], user: '0'}]", "[{user: root}]"],
    "sysctls": ["[a.b=1]", "{c: true}"],
    "tmpfs": ["/run", "[/tmp]", "[relative]"],
    "privileged": ["true"],
    "enviroment": ["{A: b}"],
}
TAGS = ["", "", "", "", "", "!reset ", "!override ", "!overide "]


@st.composite
def compose_files(draw, is_overlay):
    """Each value is in brackets on its key's line or, if it is a flat list, perhaps in block form with comments."""
    lines = ["# A stack.", "services:"]
    for name in (
        draw(st.lists(st.sampled_from(["main", "db"]), min_size=1, unique=True)) if is_overlay else ["main", "db"]
    ):
        lines.append(f"  {name}:  # a service")
        keys = draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4, unique=True))
        for key in keys if is_overlay or name == "main" or "image" in keys else ["image", *keys]:
            tag, value = draw(st.sampled_from(TAGS)) if is_overlay else "", draw(st.sampled_from(VALUES[key]))
            value = value if is_overlay else value.replace("!reset ", "")
            if value[0] == "[" and value != "[]" and "{" not in value and draw(st.booleans()):
                indent = draw(st.sampled_from(["    ", "      "]))
                lines += [
                    f"    {key}: {tag}".rstrip(),
                    *(f"{indent}- {item}  # an item" for item in value[1:-1].split(", ")),
                ]
            else:
                lines.append(f"    {key}: {tag}{value}  # a value")
    if not is_overlay:
        lines += ["networks:", "  back: {}", "volumes: {data: {}}"]
    return "\n".join(lines) + "\n"


@st.composite
def stacks(draw):
    overlays = draw(st.lists(compose_files(is_overlay=True), min_size=1, max_size=2))
    return {
        "task/environment/docker-compose.yaml": draw(compose_files(is_overlay=False)),
        **{f"overlay-{index}.yaml": text for index, text in enumerate(overlays)},
    }
