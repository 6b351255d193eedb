"""The JSON of runs."""

from typing import Any

from rest_framework import serializers

from allocator.analysis.difference import Difference
from allocator.analysis.what_if import WhatIf
from allocator.analysis.what_if.screening import typed_what_if
from allocator.model.report import PodResult
from dra_web.api.schema import StoredJsonField, ValueField, ValueSerializer
from dra_web.inventory.api.serializers import counts_field
from dra_web.runs.kinds import KINDS, SIMULATE
from dra_web.runs.models import Run, Verdict

_OPTIONS = [kind.options for kind in KINDS.values()]


class NewRunSerializer(serializers.Serializer[object]):
    kind = serializers.ChoiceField(
        list(KINDS), default=SIMULATE, error_messages={"invalid_choice": f"expected one of {', '.join(KINDS)}"}
    )
    options = ValueField(*_OPTIONS, default=dict, help_text="Those of the kind.")
    what_if = ValueField(WhatIf, default=dict, help_text="Changes to the cluster, for this run alone.")
    revision = serializers.IntegerField(min_value=0, default=None, help_text="The newest unless given.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Returns the arguments of `start_run`."""
        # An option put beside `options` would otherwise be dropped, and the run would answer another question.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({unknown[0]: "Unknown field. A run's settings go inside `options`."})
        options = KINDS[attrs["kind"]].read_options(attrs["options"])
        return attrs | {"options": options, "what_if": typed_what_if(attrs["what_if"])}


class RunSerializer(serializers.ModelSerializer[Run]):
    url = serializers.HyperlinkedIdentityField("api-run", lookup_field="id")
    cluster = serializers.CharField(source="cluster.name")
    options = ValueField(*_OPTIONS)
    what_if = ValueField(WhatIf)
    outcomes = counts_field("Pods by outcome.")

    class Meta:
        model = Run
        fields = [
            *("id", "url", "cluster", "revision", "kind", "options", "what_if", "origin", "author"),
            *("status", "done", "total", "attempts", "error", "headline", "outcomes", "created", "started", "finished"),
        ]


class ReportSerializer(ValueSerializer):
    types = tuple(kind.result for kind in KINDS.values())


class DifferenceSerializer(ValueSerializer):
    types = (Difference,)


class FixChoiceSerializer(serializers.Serializer[object]):
    pod = serializers.CharField(help_text="`namespace/name`.")
    fix = serializers.IntegerField(min_value=0, default=0, help_text="Its place among the pod's fixes, from 0.")


class VerdictSerializer(serializers.ModelSerializer[Verdict]):
    result = StoredJsonField(PodResult, source="body")

    class Meta:
        model = Verdict
        fields = ["position", "name", "outcome", "node", "code", "message", "result"]


class UploadOptionsSerializer(serializers.Serializer[object]):
    node = serializers.CharField(default="", allow_blank=True, help_text="The node that node files are for.")
    selector = serializers.CharField(default="", allow_blank=True, help_text="Or the labels of the nodes.")
    replace = serializers.BooleanField(default=False, help_text="Remove the objects that the upload does not hold.")
