"""Which static files are served."""

from django.contrib.staticfiles import apps


class StaticFilesConfig(apps.StaticFilesConfig):
    """Leaves out the parts of libraries that no page loads, which would be compressed at every first start."""

    ignore_patterns = [".*", "*~", "*.map", "datasets", "templates", "widgetbundle.js", "redoc", "rest_framework"]
