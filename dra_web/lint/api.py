"""The selector tester's endpoint. Lint itself is a kind of run."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from allocator.analysis.selectors import SelectorTrial
from dra_web.accounts.access import requires
from dra_web.accounts.models import Role
from dra_web.api.errors import ProblemSerializer
from dra_web.api.schema import ValueSerializer
from dra_web.api.views import ClusterEndpoint
from dra_web.lint.catalogues import try_on


class SelectorSerializer(serializers.Serializer[object]):
    expression = serializers.CharField(allow_blank=True, trim_whitespace=False, help_text="CEL, as in a request.")
    device_class = serializers.CharField(default="", allow_blank=True, help_text="Try it only on this class's devices.")


class SelectorTrialSerializer(ValueSerializer):
    types = (SelectorTrial,)


@requires(Role.VIEWER)
class SelectorTester(ClusterEndpoint):
    @extend_schema(request=SelectorSerializer, responses={200: SelectorTrialSerializer, 400: ProblemSerializer})
    def post(self, request: Request, cluster: str) -> Response:
        """Try a selector on the published devices. One that does not compile is answered with its `problem`."""
        asked = SelectorSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        return Response(try_on(self.cluster, **asked.validated_data))
