"""Finds an example of every page of a running server, from its links and from the URL configuration."""

import html
import re
from collections import deque
from urllib.parse import quote, unquote, urljoin, urlsplit

from django.urls import resolve

from dra_web.startup import setup_django
from tests.addresses import PARAMETER, routes

_LINK = re.compile(r'<a [^>]*?href="([^"]+)')
_NOT_OURS = ("/api/", "/static/")  # The API's documentation is Swagger UI's page.


def find_pages(server, client, cluster, known=()):
    """The `known` addresses, and one for each other route and each kind of run. `client` is Playwright's."""
    setup_django()
    kinds = {run["id"]: run["kind"] for run in server.api("runs/").json["results"]}
    values, pages, tried = {"cluster": cluster}, [], set()

    def visit(addresses):
        waiting = deque(addresses)
        while waiting:
            address = waiting.popleft()
            match = resolve(unquote(urlsplit(address).path))
            sort = match.url_name, kinds.get(match.kwargs.get("run")) if match.url_name == "run" else None
            if address in pages or address.startswith(_NOT_OURS) or (sort in tried and address not in known):
                continue
            response = client.get(address, max_redirects=0)
            assert response.status < 500, address
            if response.ok and response.body().lstrip().startswith(b"<!doctype html>"):
                tried.add(sort)
                pages.append(address)
                values.update(match.kwargs | values)
                links = (
                    urljoin(address, html.unescape(link)).partition("#")[0] for link in _LINK.findall(response.text())
                )
                waiting.extend(link for link in links if link.startswith("/"))

    visit([f"/clusters/{cluster}/", *known, *(f"/runs/{run}/" for run in kinds)])
    visit(PARAMETER.sub(lambda name: quote(str(values.get(name[1], 1))), route) for _, route in routes())
    return pages
