import http.client
import re

from .waiting import TIMEOUT


class Metrics:
    """One scrape. Called with a name and some labels, it sums the series that match."""

    def __init__(self, address):
        connection = http.client.HTTPConnection(address, timeout=TIMEOUT)
        try:
            connection.request("GET", "/metrics")
            self.text = connection.getresponse().read().decode()
        finally:
            connection.close()
        self.types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", self.text, re.MULTILINE))
        self._samples = re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", self.text, re.MULTILINE)

    def series(self, name, **labels):
        """A (labels, value) pair for each series that matches."""
        named = [
            (dict(re.findall(r'(\w+)="([^"]*)"', text)), float(value))
            for sample_name, text, value in self._samples
            if sample_name == name
        ]
        return [(has, value) for has, value in named if labels.items() <= has.items()]

    def __call__(self, name, **labels):
        series = self.series(name, **labels)
        assert series, f"no series {name} with {labels}"
        return sum(value for _, value in series)
