"""The endpoints that take a finished run further: files, differences and fixes."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, status
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from dra_web.api.errors import ProblemSerializer
from dra_web.runs.api import serializers
from dra_web.runs.api.views import RunEndpoint, accepted
from dra_web.runs.downloads import DOWNLOADS, run_difference
from dra_web.runs.jobs import start_fix
from dra_web.runs.models import Run, Status

_FILES = sorted({name for files in DOWNLOADS.values() for name in files})


class Unfinished(exceptions.APIException):
    status_code = status.HTTP_409_CONFLICT


def _finished(run: Run) -> Run:
    if run.status != Status.FINISHED:
        raise Unfinished(f"Run {run.pk} is {run.status}. {run.error}".strip())
    return run


class RunFile(RunEndpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, str]:
        """The file's name sets its type, whatever the client says that it accepts."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(
        parameters=[OpenApiParameter("file", location="path", enum=_FILES)],
        responses={
            (200, "text/csv"): OpenApiTypes.STR,
            (200, "application/yaml"): OpenApiTypes.STR,
            409: ProblemSerializer,
        },
    )
    def get(self, request: Request, file: str, **_: int) -> HttpResponse:
        """A simulation or a capacity count as CSV, or the claims that a simulation allocated as Kubernetes YAML."""
        run = self.get_object()
        files = DOWNLOADS.get(run.kind, {})
        if file not in files:
            raise exceptions.NotFound(f"A run of this kind has {' and '.join(files) or 'no files'}.")
        headers = {"Content-Disposition": f'attachment; filename="run-{run.pk}-{file}"'}
        body = files[file].make(_finished(run))
        return HttpResponse(body, content_type=f"{files[file].media_type}; charset=utf-8", headers=headers)


class RunDifference(RunEndpoint):
    @extend_schema(responses={200: serializers.DifferenceSerializer, 409: ProblemSerializer})
    def get(self, request: Request, before: int, **_: int) -> Response:
        """The pods whose verdict in this run differs from that in run `before`."""
        return Response(run_difference(_finished(get_object_or_404(Run, pk=before)), _finished(self.get_object())))


class RunFix(RunEndpoint):
    @extend_schema(
        request=serializers.FixChoiceSerializer,
        responses={202: serializers.RunSerializer, 400: ProblemSerializer, 409: ProblemSerializer},
    )
    def post(self, request: Request, **_: int) -> Response:
        """Queue the same run with one of a pod's fixes added to its what-if."""
        asked = serializers.FixChoiceSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        run = start_fix(_finished(self.get_object()), **asked.validated_data, author=request.user.get_username())
        return accepted(run, request)
