"""JSON request bodies."""

from collections.abc import Mapping
from typing import IO, Any

import msgspec
from django.conf import settings
from django.http import QueryDict
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser

from allocator.model.errors import InputTooLargeError


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if len(body := stream.read(limit + 1)) > limit:
            raise InputTooLargeError(f"the request is larger than the limit of {limit:,} bytes")
        return self.decode(body)

    def decode(self, body: bytes) -> Any:
        try:
            return msgspec.json.decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ParseError(str(error)) from None


class CurlParser(JsonParser):
    """`curl -d` calls its data a form, whether it is `name=prod` or JSON."""

    media_type = "application/x-www-form-urlencoded"

    def decode(self, body: bytes) -> Any:
        return super().decode(body) if body.lstrip().startswith(b"{") else QueryDict(body)
