class Loader:
    def __init__(self, hook):
        self._hook = hook

    @property
    def hook(self):
        return self._hook

    def load(self, rows):
        return self.hook.execute("INSERT INTO staging.sink VALUES", rows)
