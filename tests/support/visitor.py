"""Someone at the review page of a running daemon, over plain HTTP."""

import re
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, build_opener


class Visitor:
    def __init__(self, address):
        self._address, self._opener = address, build_opener(HTTPCookieProcessor)

    def get(self, path, form=None):
        body = urlencode(form).encode() if form else None
        with self._opener.open(urljoin(self._address, path), body, timeout=60) as answer:
            return answer.read()

    def sign_in(self, name, password):
        token = re.search(r'name="csrf_token" value="([^"]+)"', self.get("/sign-in").decode())[1]
        self.get("/sign-in", {"csrf_token": token, "name": name, "password": password})
