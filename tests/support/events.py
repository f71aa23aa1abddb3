from collections import defaultdict

from thumbnailer.render.events import EngineEvents


class RecordedEvents(EngineEvents):
    def __init__(self):
        self.starts = defaultdict(list)
        self.failures = []
        self.fallbacks = []

    def started(self, engine, reason):
        self.starts[engine].append(reason)

    def failed(self, engine, error):
        self.failures.append((engine, error.code))

    def fell_back(self, format, cause):
        self.fallbacks.append(format)
