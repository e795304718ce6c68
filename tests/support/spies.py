"""Reach the objects that a planner keeps to itself."""


def instances_of(cls, monkeypatch):
    """Return a list to which each instance of `cls` that is made from now on is added."""
    made, init = [], cls.__init__

    def recording_init(self, *arguments):
        init(self, *arguments)
        made.append(self)

    monkeypatch.setattr(cls, "__init__", recording_init)
    return made
