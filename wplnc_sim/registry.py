"""Named types and their parameters. Built-in and users' types register the same way."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_type_hints

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo, create_model, model_serializer

from wplnc_sim.errors import BadValueError, InputError
from wplnc_sim.params import Params
from wplnc_sim.scalars import read_choice, spelling

Factory = TypeVar("Factory", bound=Callable[..., Any])


class Spec(Params):
    """A registered type with values for its parameters, as a scenario names it."""

    kind: ClassVar["Kind"]
    type_name: ClassVar[str]
    factory: ClassVar[Any]
    parameters: ClassVar[tuple[str, ...]]

    @property
    def is_built_in(self) -> bool:
        return str(type(self).factory.__module__).startswith("wplnc_sim.")

    @model_serializer(mode="wrap")
    def _tag_first(self, dump: Any) -> Any:
        return {self.kind.tag: self.type_name} | dump(self)

    def build(self, context: Any) -> Any:
        """Calls the registered class or function with `context` and the parameters."""
        return type(self).factory(context, **{key: getattr(self, key) for key in self.parameters})


class Kind:
    """One extension point, such as detectors, and the types registered for it."""

    def __init__(self, name: str, tag: str = "type") -> None:
        self.name = name
        self.tag = tag
        self.types: dict[str, type[Spec]] = {}
        KINDS[name] = self

    def add(self, name: str, factory: Factory, base: type[Spec] = Spec) -> Factory:
        """Registers a class or function. Its arguments after the first become parameters.

        `base` contributes the parameters and checks that are not the factory's own.
        """
        if not isinstance(name, str):
            raise InputError(f'name the {self.name} in its decorator, as in ("my_name")')
        for taken, spec in self.types.items():
            # Running a definition again, as notebooks do, replaces it.
            if spelling(taken) == spelling(name) and _origin(spec.factory) != _origin(factory):
                raise InputError(
                    f"the {self.name} {taken!r} is already defined by {_origin(spec.factory)}"
                )
        fields = _parameters(factory)
        if reserved := [key for key in fields if key == self.tag or hasattr(Spec, key)]:
            raise InputError(f"{_origin(factory)}: {reserved[0]!r} cannot name a parameter")
        tag: dict[str, Any] = {self.tag: (Literal[name], ...)}
        spec = create_model(name, __base__=base, __doc__=factory.__doc__, **tag, **fields)
        spec.kind, spec.type_name, spec.factory = self, name, factory
        spec.parameters = tuple(fields)
        self.types[name] = spec
        return factory

    def find(self, name: str) -> type[Spec]:
        return self.types[read_choice(name, self.types, self.name)]

    def spec(self, name: str) -> Spec:
        """A type with its default parameters."""
        return self.find(name).model_validate({self.tag: name})

    def _read(self, value: Any, info: ValidationInfo) -> Spec:
        if isinstance(value, Spec):
            return value
        if isinstance(value, str) and value:
            value = {self.tag: value}
        keys = list(value) if isinstance(value, Mapping) else []
        tag = next((key for key in keys if spelling(str(key)) == self.tag), None)
        if tag is None:
            raise BadValueError(f"needs a {self.tag!r} key, one of: {', '.join(self.types)}")
        try:
            spec = self.find(str(value[tag]))
        except BadValueError as error:
            raise BadValueError(str(error), tag) from None
        return spec.model_validate(value, context=info.context)

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        """Lets `Annotated[Spec, kind]` mean any type registered for this kind."""
        annotated = Annotated[source, SerializeAsAny(), BeforeValidator(self._read)]
        return handler.generate_schema(annotated)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        names = {"type": "string", "enum": list(self.types)}
        specs = [handler(spec.__pydantic_core_schema__) for spec in self.types.values()]
        return {"anyOf": [names, *specs]}


KINDS: dict[str, Kind] = {}


def _origin(factory: Any) -> str:
    return f"{factory.__module__}.{factory.__qualname__}"


def _parameters(factory: Any) -> dict[str, Any]:
    hints = get_type_hints(
        factory.__init__ if inspect.isclass(factory) else factory, include_extras=True
    )
    fields = {}
    for parameter in list(inspect.signature(factory).parameters.values())[1:]:
        if parameter.name not in hints:
            raise InputError(
                f"{_origin(factory)}: give {parameter.name!r} a type, as in "
                f"'{parameter.name}: float'"
            )
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = (hints[parameter.name], default)
    return fields
