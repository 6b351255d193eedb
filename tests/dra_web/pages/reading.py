"""Reading a page as its user would."""

import html
import re

from django.utils.html import strip_tags


def _words(markup):
    markup = re.sub(r"<script.*?</script>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(strip_tags(re.sub(r"</(td|th|p|dt|dd)>", " ", markup))).split())


def text(response):
    assert response.status_code == 200
    return _words(response.text)


def rows(response):
    """The text of each row of the page's tables, by the row's heading."""
    assert response.status_code == 200
    found = re.findall(r'<tr>\s*<th scope="row"[^>]*>(.*?)</th>(.*?)</tr>', response.text, re.DOTALL)
    return {_words(heading): _words(rest) for heading, rest in found}
