import copy

from hypothesis import given, settings

from compose_overlay.runtime import compose_fields as fields
from compose_overlay.runtime import compose_overlay as overlay
from harness import findings, merged
from stacks import stacks

MARKERS = (overlay.OverrideMapping, overlay.OverrideSequence, overlay.OverrideScalar, type(overlay.RESET))


def through_the_api(files):
    document = {}
    for text in files.values():
        document = overlay.merge_compose(document, overlay.load_overlay_text(text))
    return fields.check_compose_fields(document)


def values_in(value):
    yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from values_in(child)


def without_what_the_api_leaves_to_later_steps(document):
    """Gym turns `environment` into strings between the merge and the field check."""
    return document | {
        "services": {n: {k: v for k, v in s.items() if k != "environment"} for n, s in document["services"].items()}
    }


@settings(max_examples=200)
@given(stacks())
def test_the_api_and_the_editor_agree(files):
    errors = [d for d in findings(files) if d["severity"] == "error" and "while preparing" in d["message"]]
    try:
        document = through_the_api(files)
    except (overlay.ComposeOverlayError, fields.ComposeFieldError):
        assert errors
        return
    # What remains is refused by the steps around the field check.
    assert all(
        d["code"] == "missing-image" or "`environment`" in d["message"] or "volume" in d["message"] for d in errors
    )
    assert without_what_the_api_leaves_to_later_steps(merged(files)) == without_what_the_api_leaves_to_later_steps(
        document
    )


@settings(max_examples=200)
@given(stacks())
def test_the_field_check_is_a_fixed_point_of_its_output(files):
    try:
        once = through_the_api(files)
    except ValueError:
        return
    assert repr(fields.check_compose_fields(copy.deepcopy(once))) == repr(once)


@settings(max_examples=200)
@given(stacks())
def test_a_merge_changes_neither_input_and_leaves_no_tag(files):
    try:
        base, later = map(overlay.load_overlay_text, list(files.values())[:2])
        before = copy.deepcopy((base, later))
        result = overlay.merge_compose(base, later)
    except overlay.ComposeOverlayError:
        return
    assert repr((base, later)) == repr(before)
    assert not any(isinstance(value, MARKERS) for value in values_in(result))
    inputs = {id(value) for value in values_in([base, later]) if isinstance(value, dict | list)}
    assert not any(id(value) in inputs for value in values_in(result))
