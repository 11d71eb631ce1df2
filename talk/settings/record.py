"""Defines the base class of every group of settings, and collects their declarations."""

from typing import Any, ClassVar, Self, dataclass_transform

from talk.settings.lists import as_text
from talk.settings.spec import Spec

SPECS: dict[str, Spec] = {}  # every declared setting, by name


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record:
    """A frozen group of settings, which `copy.replace` can vary.

    It acts as a dataclass does. Real ones would cost every command 6 ms to define.
    """

    names: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        """Moves each of the group's declarations into `SPECS`, and leaves the default in its place."""
        for name, declared in list(vars(cls).items()):
            if isinstance(declared, Spec):
                SPECS[name] = declared
                setattr(cls, name, declared.default)
        inherited = (base.names for base in cls.__bases__ if issubclass(base, Record))
        cls.names = frozenset(cls.__annotations__).union(*inherited)

    def __init__(self, **values: Any) -> None:
        if unknown := values.keys() - self.names:
            raise TypeError(f"{type(self).__name__} has no setting {unknown.pop()}")
        vars(self).update(values)

    def part[Group: Record](self, group: type[Group]) -> Group:
        """Returns only that group's settings, so that no other can affect a comparison or a cache key."""
        return group(**{name: value for name, value in vars(self).items() if name in group.names})

    def changed(self) -> dict[str, Any]:
        """Returns the settings that differ from their defaults."""
        return {name: value for name, value in vars(self).items() if value != getattr(type(self), name)}

    def changed_as_text(self) -> dict[str, Any]:
        """Returns the settings that differ from their defaults, with each list as a variable would give it."""
        return {name: as_text(value) if isinstance(value, tuple) else value for name, value in self.changed().items()}

    def __replace__(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("settings are frozen")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and type(other) is type(self) and other.changed() == self.changed()

    def __hash__(self) -> int:
        return hash(frozenset(self.changed().items()))
