"""Puts the engine's values into the OpenAPI schema, from their own types."""

from typing import Any

import msgspec
from drf_spectacular.extensions import (
    OpenApiAuthenticationExtension,
    OpenApiSerializerExtension,
    OpenApiSerializerFieldExtension,
)
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from rest_framework import serializers

from allocator.model.quantity import Quantity


class ValueField(serializers.Field[object, object, object, object]):
    """JSON in the shape of one of the given engine types. It is passed on as it is."""

    def __init__(self, *types: object, **options: Any) -> None:
        super().__init__(**options)
        self.types = types

    def to_representation(self, value: object) -> object:
        return value

    def to_internal_value(self, data: object) -> object:
        return data


class StoredJsonField(ValueField):
    def to_representation(self, value: object) -> msgspec.Raw:
        return msgspec.Raw(str(value))


class ValueSerializer(serializers.Serializer[object]):
    """Describes a response that is wholly one of some engine types."""

    types: tuple[object, ...]


def _custom_schema(kind: type) -> dict[str, Any]:
    if kind is not Quantity:
        raise NotImplementedError(kind)
    return {"type": "string", "examples": ["500m", "40Gi"]}


def _schema_of(types: tuple[object, ...], auto_schema: AutoSchema) -> dict[str, Any]:
    schemas, components = msgspec.json.schema_components(
        types, schema_hook=_custom_schema, ref_template="#/components/schemas/engine.{name}"
    )
    for name, schema in components.items():
        component = ResolvedComponent(f"engine.{name}", ResolvedComponent.SCHEMA, schema, f"engine.{name}")
        auto_schema.registry.register_on_missing(component)
    return schemas[0] if len(schemas) == 1 else {"anyOf": list(schemas)}


class ValueFieldSchema(OpenApiSerializerFieldExtension):
    target_class = ValueField
    match_subclasses = True

    def map_serializer_field(self, auto_schema: AutoSchema, direction: str) -> dict[str, Any]:
        return _schema_of(self.target.types, auto_schema)


class ValueSerializerSchema(OpenApiSerializerExtension):
    target_class = ValueSerializer
    match_subclasses = True

    def map_serializer(self, auto_schema: AutoSchema, direction: str) -> dict[str, Any]:
        return _schema_of(self.target.types, auto_schema)


class BearerSchema(OpenApiAuthenticationExtension):
    target_class = "dra_web.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "`dra-web token create NAME` prints one."}
