"""JSON responses. The engine's values and stored JSON pass through without being taken apart."""

from collections.abc import Mapping

import msgspec
from rest_framework.renderers import BaseRenderer

# Quantities, and the framework's own subclasses of str, are all that msgspec cannot write by itself.
_encoder = msgspec.json.Encoder(enc_hook=lambda value: f"{value}"[:])


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: object, accepted_media_type: str | None = None, renderer_context: Mapping[str, object] | None = None
    ) -> bytes:
        return b"" if data is None else _encoder.encode(data)
