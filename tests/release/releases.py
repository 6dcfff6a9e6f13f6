"""The scenarios of each release by its version, oldest first."""

from .scenarios import Replay
from .scenarios_0_2 import Replay020

RELEASES = {release.version: release for release in (Replay, Replay020)}
