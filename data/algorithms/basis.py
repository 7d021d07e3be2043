"""Which kind of evidence a CPU time or a memory size rests on."""

from enum import StrEnum


class Basis(StrEnum):
    """A grade says how firm a source is. This says how close the source is to the scenario."""

    OWN = "own"
    """The user's benchmark, or a value that the user typed."""
    OWN_SCALED = "own-scaled"
    """A bundled time, scaled by the user's benchmark of other algorithms."""
    THIS_BOARD = "this-board"
    """A time that was measured on this board."""
    SAME_CORE = "same-core"
    """The library's own code, at the speed of other boards with this core."""
    OTHER_CORE = "other-core"
    """The library's own code, at the speed of another core."""
    VARIED_CODE = "varied-code"
    """Code whose speed differs much between boards: generic, older, or run without caches."""
    ACCELERATOR = "accelerator"
    """The median of other chips' accelerators."""
    PQM4 = "pqm4"
    """pqm4's code, or another of the catalogue's, in place of the library's."""
    OTHER_BOARD = "other-board"
    """Another board's cost of a byte and of a handshake."""
    THIS_BUILD = "this-build"
    """Memory that was measured with this library and build on a real board."""
    EMULATED = "emulated"
    """Memory of the library in an emulator, or scaled by it from another parameter set."""
