"""The endpoints that start work, and those that follow it."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response

from dra_web.api.errors import ProblemSerializer
from dra_web.api.views import ClusterEndpoint
from dra_web.inventory.api.serializers import RevisionSerializer
from dra_web.runs.api import serializers
from dra_web.runs.api.upload_body import LeaveUnread, files_and_fields, hinting_at_curl
from dra_web.runs.filtersets import RunFilter, VerdictFilter
from dra_web.runs.finding import find_run
from dra_web.runs.jobs import cancel_run, start_run
from dra_web.runs.models import Run, Verdict
from dra_web.runs.uploads import accept_upload

_FILE = {"type": "string", "format": "binary"}


def accepted(run: Run, request: Request) -> Response:
    data = serializers.RunSerializer(run, context={"request": request}).data
    return Response(data, status.HTTP_202_ACCEPTED, headers={"Location": data["url"]})


class Uploads(ClusterEndpoint):
    parser_classes = [LeaveUnread]

    @extend_schema(
        parameters=[serializers.UploadOptionsSerializer],
        request={
            "multipart/form-data": {"type": "object", "properties": {"file": {"type": "array", "items": _FILE}}},
            "application/octet-stream": _FILE,
        },
        responses={
            201: RevisionSerializer,
            202: serializers.RunSerializer,
            400: ProblemSerializer,
            413: ProblemSerializer,
        },
    )
    def post(self, request: Request, cluster: str) -> Response:
        """Import dumps, manifests and node files, wholly or not at all. A large upload gives a job to follow."""
        target = self.cluster
        files, fields = files_and_fields(request)
        options = serializers.UploadOptionsSerializer(data=fields | request.query_params.dict())
        options.is_valid(raise_exception=True)
        with hinting_at_curl(request, files):
            outcome = accept_upload(target, files, author=request.user.get_username(), **options.validated_data)
        if isinstance(outcome, Run):
            return accepted(outcome, request)
        return Response(RevisionSerializer(outcome).data, status.HTTP_201_CREATED)


class RunEndpoint(generics.GenericAPIView[Run]):
    queryset = Run.objects.select_related("cluster")
    serializer_class = serializers.RunSerializer
    lookup_field = "id"

    def get_object(self) -> Run:
        return find_run(self.kwargs["id"])


class RunList(RunEndpoint, generics.ListAPIView[Run]):
    """Runs, newest first."""

    filterset_class = RunFilter


class ClusterRuns(ClusterEndpoint, generics.ListAPIView[Run]):
    """A cluster's runs, newest first."""

    serializer_class = serializers.RunSerializer
    filterset_class = RunFilter

    def get_queryset(self) -> QuerySet[Run]:
        return self.cluster.runs.all()

    @extend_schema(
        request=serializers.NewRunSerializer,
        responses={202: serializers.RunSerializer, 400: ProblemSerializer, 429: ProblemSerializer},
    )
    def post(self, request: Request, cluster: str) -> Response:
        """Queue a run. It never changes the inventory."""
        asked = serializers.NewRunSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        run = start_run(self.cluster, **asked.validated_data, author=request.user.get_username())
        return accepted(run, request)


class RunDetail(RunEndpoint, generics.RetrieveAPIView[Run]):
    """A run's status and progress."""


class RunCancel(RunEndpoint):
    @extend_schema(request=None)
    def post(self, request: Request, **_: int) -> Response:
        """Cancel a run. One that has ended stays as it is."""
        run = self.get_object()
        cancel_run(run, request.user.get_username())
        return Response(self.get_serializer(run).data)


class RunPods(generics.ListAPIView[Verdict]):
    """The pods of a run's report, in the order in which they were tried."""

    queryset = Verdict.objects.none()  # Tells the schema the model.
    serializer_class = serializers.VerdictSerializer
    filterset_class = VerdictFilter

    def get_queryset(self) -> QuerySet[Verdict]:
        return find_run(self.kwargs["id"]).verdicts.all()
