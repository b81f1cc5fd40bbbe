import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("harness")

# The same examples on every run; HYPOTHESIS_PROFILE=long explores.
_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=60, **_COMMON)
settings.register_profile("long", max_examples=3000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
