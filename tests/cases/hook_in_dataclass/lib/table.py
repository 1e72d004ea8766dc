from dataclasses import dataclass
from typing import Any


@dataclass
class Table:
    hook: Any
    name: str = "events"

    def read(self, **options):
        return self.hook.execute(f"SELECT id FROM {self.name} ORDER BY id", **options)
