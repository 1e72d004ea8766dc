from .base import ClickHouseHook

SHARED = ClickHouseHook()


def write(hook, number):
    hook.execute(f"INSERT INTO sink VALUES ({number}, 'written')")


def both():
    return SHARED, SHARED.get_conn()
