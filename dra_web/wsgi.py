"""The application, for any WSGI server."""

from django.core.handlers.wsgi import WSGIHandler

from dra_web.startup import setup_django

setup_django()
application = WSGIHandler()
