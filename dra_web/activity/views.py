"""The record as a page and as a list of the API."""

import django_filters
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from rest_framework import generics, serializers

from dra_web.accounts.access import user_of
from dra_web.activity.models import Action, Event
from dra_web.pages import page_of


class EventFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(method="search", help_text="Part of the author, the cluster or the subject.")
    since = django_filters.IsoDateTimeFilter("time", "gte")

    class Meta:
        model = Event
        fields = ["author", "action", "cluster"]

    def search(self, events: QuerySet[Event], _name: str, text: str) -> QuerySet[Event]:
        return events.filter(Q(author__icontains=text) | Q(cluster__icontains=text) | Q(subject__icontains=text))


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = ["id", "time", "author", "action", "cluster", "subject"]


class EventList(generics.ListAPIView[Event]):
    """Who uploaded, ran or deleted what, newest first. Admins also see changes to accounts and tokens."""

    queryset = Event.objects.none()  # Tells the schema the model.
    serializer_class = EventSerializer
    filterset_class = EventFilter

    def get_queryset(self) -> QuerySet[Event]:
        return Event.objects.visible_to(user_of(self.request))


@require_safe
def activity(request: HttpRequest) -> HttpResponse:
    page = page_of(request, EventFilter(request.GET, Event.objects.visible_to(user_of(request))).qs)
    return render(request, "activity/events.html", {"tab": "activity", "page": page, "actions": Action.choices})
