"""The endpoints of a finished run: its report, files, differences and fixes."""

import gzip

import msgspec
from django.http import HttpResponse
from django.middleware.gzip import re_accepts_gzip
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_vary_headers
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema
from rest_framework import exceptions, status
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from dra_web.api.errors import ProblemSerializer
from dra_web.inventory.api.serializers import RevisionSerializer
from dra_web.runs.api import serializers
from dra_web.runs.api.views import RunEndpoint, accepted
from dra_web.runs.downloads import DOWNLOADS, compressed_file
from dra_web.runs.finding import find_run
from dra_web.runs.kinds import IMPORT
from dra_web.runs.models import Run
from dra_web.runs.results import result_json, run_difference
from dra_web.runs.variations import start_fix

_FILES = sorted({name for files in DOWNLOADS.values() for name in files})
_RESULT = PolymorphicProxySerializer("Result", [serializers.ReportSerializer, RevisionSerializer], None)


class Unfinished(exceptions.APIException):
    status_code = status.HTTP_409_CONFLICT


def _finished(run: Run) -> Run:
    if not run.is_finished:
        raise Unfinished(f"Run {run.pk} is {run.status}. {run.error}".strip())
    return run


def _gzip_response(request: Request, body: bytes, headers: dict[str, str]) -> HttpResponse:
    """Sends the body as it is stored, unless the client cannot take that."""
    if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        response = HttpResponse(body, headers=headers | {"Content-Encoding": "gzip"})
    else:
        response = HttpResponse(gzip.decompress(body), headers=headers)
    patch_vary_headers(response, ["Accept-Encoding"])
    return response


class RunReport(RunEndpoint):
    @extend_schema(responses={200: _RESULT, 409: ProblemSerializer})
    def get(self, request: Request, **_: int) -> Response:
        """A finished run's result, as the command line prints it."""
        run = _finished(self.get_object())
        if run.kind == IMPORT:
            return Response(RevisionSerializer(get_object_or_404(run.cluster.revisions, number=run.revision)).data)
        return Response(msgspec.Raw(result_json(run)))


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
        """A simulation or a capacity count as CSV; a simulation's claims or a plan's nodes as Kubernetes YAML."""
        run = self.get_object()
        files = DOWNLOADS.get(run.kind, {})
        if file not in files:
            raise exceptions.NotFound(f"A run of this kind has {' and '.join(files) or 'no files'}.")
        headers = {
            "Content-Type": f"{files[file].media_type}; charset=utf-8",
            "Content-Disposition": f'attachment; filename="run-{run.pk}-{file}"',
        }
        return _gzip_response(request, compressed_file(_finished(run), file), headers)


class RunDifference(RunEndpoint):
    @extend_schema(responses={200: serializers.DifferenceSerializer, 409: ProblemSerializer})
    def get(self, request: Request, before: int, **_: int) -> Response:
        """The pods whose verdict in this run differs from that in run `before`."""
        return Response(run_difference(_finished(find_run(before)), _finished(self.get_object())))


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
