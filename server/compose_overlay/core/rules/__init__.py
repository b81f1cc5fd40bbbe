"""The catalogue. `explain` and `docs/rules.md` are generated from it, and a test runs every example."""

from compose_overlay.core.rules.fields import *
from compose_overlay.core.rules.files import *
from compose_overlay.core.rules.job import *
from compose_overlay.core.rules.merging import *
from compose_overlay.core.rules.rule import CATALOGUE as CATALOGUE
from compose_overlay.core.rules.rule import Rule as Rule
from compose_overlay.core.rules.rule import Severity as Severity
from compose_overlay.core.rules.services import *
from compose_overlay.core.rules.tags import *
