"""Bad input as HTTP statuses."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import serializers, status, views
from rest_framework.response import Response
from rest_framework.settings import api_settings

from allocator.model.errors import InputError, InputTooLargeError
from dra_web.runs.jobs import QueueFullError


class ProblemSerializer(serializers.Serializer[object]):
    detail = serializers.CharField(help_text="The cause and the place, in one sentence.")
    file = serializers.CharField(required=False)
    line = serializers.IntegerField(required=False)
    object = serializers.CharField(required=False)
    field = serializers.CharField(required=False)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RecursionError):
        error = InputError("the request is nested too deeply")
    if isinstance(error, serializers.ValidationError) and isinstance(error.detail, dict):
        field, problems = next(iter(error.detail.items()))
        problem = " ".join(map(str, problems)) if isinstance(problems, list) else str(problems)
        error = InputError(problem, field="" if field == api_settings.NON_FIELD_ERRORS_KEY else str(field))
    if not isinstance(error, InputError):
        return views.exception_handler(error, context)
    place = {"file": error.file, "line": error.line, "object": error.subject, "field": error.field}
    body = {"detail": str(error)} | {name: value for name, value in place.items() if value}
    if isinstance(error, QueueFullError):
        return Response(body, status.HTTP_429_TOO_MANY_REQUESTS, headers={"Retry-After": "10"})
    too_large = isinstance(error, InputTooLargeError)
    return Response(body, status.HTTP_413_REQUEST_ENTITY_TOO_LARGE if too_large else status.HTTP_400_BAD_REQUEST)


@csrf_exempt
def no_such_endpoint(request: HttpRequest, rest: str) -> JsonResponse:
    """Also for a missing last slash: after a redirect, most clients would turn a POST into a GET."""
    hint = "/api/docs/ lists them" if rest.endswith("/") else "their addresses end with a slash"
    return JsonResponse({"detail": f"There is no such endpoint; {hint}."}, status=404)
