"""The endpoint of a cluster's policy. A plan is a kind of run."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from allocator.analysis.scaling import Policy, read_policy
from allocator.model.errors import InputError
from dra_web.api.errors import ProblemSerializer
from dra_web.api.schema import ValueSerializer
from dra_web.api.views import ClusterEndpoint
from dra_web.runs.api.upload_body import LeaveUnread, files_and_fields
from dra_web.scaling.policies import store_policy, stored_policy


class PolicySerializer(ValueSerializer):
    types = (Policy,)


class PolicyEndpoint(ClusterEndpoint):
    parser_classes = [LeaveUnread]

    @extend_schema(responses=PolicySerializer)
    def get(self, request: Request, cluster: str) -> Response:
        """The policy that a `scale-up` run uses unless it brings its own."""
        return Response(stored_policy(self.cluster))

    @extend_schema(
        request={"application/json": PolicySerializer, "application/yaml": OpenApiTypes.STR},
        responses={200: PolicySerializer, 400: ProblemSerializer, 413: ProblemSerializer},
    )
    def put(self, request: Request, cluster: str) -> Response:
        """Replace the policy with a policy file, in JSON or YAML. The answer is the policy as it is stored."""
        files, _fields = files_and_fields(request)
        if len(files) != 1:
            raise InputError("expected one policy as the body")
        [(name, data)] = files
        return Response(store_policy(self.cluster, read_policy(data.read(), name), request.user.get_username()))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str) -> Response:
        """Empty the policy."""
        store_policy(self.cluster, Policy(), request.user.get_username())
        return Response(status=status.HTTP_204_NO_CONTENT)
