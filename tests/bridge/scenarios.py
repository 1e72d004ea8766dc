"""Drawn uses of the plugin. Each yields steps: a description, and what it does on either side."""

import copy
import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy
import pandas
from drawn_types import STRAYS, ZONES, Drawer, Kind
from sides import Side, has_raised, outcome, server, stored

Steps = Iterator[tuple[Any, Callable[[Side], Any]]]
ODD_TYPES = "SETTINGS allow_suspicious_low_cardinality_types = 1, flatten_nested = 0"


def drawn_settings(draw: Drawer, share: float = 0.07, **more: Any) -> dict[str, Any]:
    offered = {
        "strings_as_bytes": True,
        "strings_encoding": draw.one_of("cp1251", "UTF8"),
        "use_client_time_zone": True,
        "session_timezone": draw.one_of(*ZONES),
        "no_such_setting": 1,
        "max_threads": 1,
        "quota_key": "k",
        **more,
    }
    return {name: value for name, value in offered.items() if draw.chance(share)}


def structure_of(kinds: list[Kind]) -> str:
    return ", ".join(f"c{at} {kind.name}" for at, kind in enumerate(kinds))


def drawn_rows(draw: Drawer, kinds: list[Kind]) -> list[Any]:
    draw.strays_left = draw.one_of(0, 0, 1)
    rows = [[draw.value(kind) for kind in kinds] for _ in range(draw.one_of(0, 1, 2, 5, 5, 20, 300))]
    draw.strays_left = 0
    return rows * 900 if len(rows) == 5 and draw.chance(0.01) else rows


def storing(structure: str, insert: Callable[[Side], Any]) -> Callable[[Side], Any]:
    def action(side: Side) -> Any:
        server(f"CREATE OR REPLACE TABLE t ({structure}) ENGINE = Memory {ODD_TYPES}")
        result = outcome(insert, side)
        return result, stored(), server("SELECT count() FROM t") if has_raised(result) else None

    return action


def numpy_share_for(structure: str) -> float:
    """With `use_numpy`, the driver fell out of step with the server at LowCardinality in a tuple."""
    return 0 if re.search("Tuple.*LowCardinality", structure) else 0.2


def reads(draw: Drawer, sql: str, numpy_share: float, **more: Any) -> Steps:
    settings = drawn_settings(draw, **more) | {"max_threads": 1} | ({"max_block_size": 3} if draw.chance(0.3) else {})
    if draw.chance(numpy_share):
        settings["use_numpy"] = True
    typed, chunk_size = draw.chance(0.5), draw.one_of(1, 1, 4)
    ways = {
        "rows": lambda client: client.execute(sql, with_column_types=typed, settings=settings),
        "columns": lambda client: client.execute(sql, with_column_types=typed, settings=settings, columnar=True),
        "stream": lambda client: list(client.execute_iter(sql, None, typed, settings=settings, chunk_size=chunk_size)),
        "frame": lambda client: client.query_dataframe(sql, settings=settings),
    }
    # The driver chose the shape of a result by the client's settings, not by the call's.
    own = {"use_numpy": True} if "use_numpy" in settings and draw.chance(0.7) else {}
    for name in draw.random.sample(sorted(ways), 2):

        def action(side: Side, name: str = name) -> Any:
            with side.hook(settings=own).get_conn() as client:
                return ways[name](client)

        yield (name, sql, settings, own, typed, chunk_size), action


def insert_and_read(draw: Drawer) -> Steps:
    kinds = draw.some(draw.column, 1)
    rows, names = drawn_rows(draw, kinds), [f"c{at}" for at in range(len(kinds))]
    shape = draw.one_of("tuples", "lists", "dicts", "generator", "columns")
    data: Any = {
        "dicts": lambda: [dict(zip(names, row), spare=1) for row in rows],
        "columns": lambda: [draw.one_of(list, tuple)(column) for column in zip(*rows)],
        "lists": lambda: rows,
    }.get(shape, lambda: list(map(tuple, rows)))()
    if data and draw.chance(0.05):
        at = draw.random.randrange(len(data))
        data[at] = draw.one_of(list(data[at])[:-1], [*data[at], 1], None, {"c0": 1})
    settings = drawn_settings(draw, input_format_null_as_default=True, async_insert=0, limit=1, max_result_rows=1)
    settings |= {"insert_block_size": draw.one_of(1, 2, 5, 100) + len(rows) // 20} if draw.chance(0.3) else {}
    # The driver walked an array of JSON before it checked it, and so refused a bad one with another error.
    in_connection, types_check = draw.chance(0.3), draw.chance(0.2) and "Array(JSON)" not in structure_of(kinds)
    listed = draw.one_of("", " (*)", f"({', '.join(names)})", f" (`{'`, /* , */ `'.join(names)}`)")
    sql = f"{draw.one_of('INSERT INTO t', 'insert into table default.`t`')}{listed}"
    sql += draw.one_of(" VALUES", " values ", "\nVALUES;", " FORMAT CSV", " SETTINGS max_threads = 2 VALUES")

    # Columns that an insert with no list leaves out.
    structure = structure_of(kinds) + draw.one_of("", "", ", e UInt8 EPHEMERAL 3, m UInt8 MATERIALIZED e, a ALIAS m")

    def insert(side: Side) -> Any:
        given = copy.deepcopy(data)
        return side.hook(settings=settings if in_connection else {}).execute(
            sql,
            (row for row in given) if shape == "generator" else given,
            settings=None if in_connection else settings,
            types_check=types_check,
            columnar=shape == "columns",
        )

    yield (structure, sql, shape, settings, types_check, data), storing(structure, insert)
    yield from reads(draw, "SELECT * FROM t", numpy_share_for(structure_of(kinds)))


def read_random(draw: Drawer) -> Steps:
    """Values that the server makes up, which no insert of ours has shaped."""
    structure = structure_of(draw.some(draw.kind, 1)).replace("\\", "\\\\").replace("'", "\\'")
    source = f"generateRandom('{structure}', {draw.random.randrange(10**6)}, 4, 3)"
    limit = draw.one_of(0, 1, 7, 40)
    server(f"CREATE OR REPLACE TABLE t ENGINE = Memory AS SELECT * FROM {source} LIMIT {limit} {ODD_TYPES}")
    for description, action in reads(
        draw, "SELECT * FROM t", numpy_share_for(structure), allow_experimental_object_type=1
    ):
        yield (structure, description), action


def read_json(draw: Drawer) -> Steps:
    """JSON whose types the server infers."""
    kind = draw.one_of("JSON", "JSON", "JSON(max_dynamic_paths=1)", "JSON(max_dynamic_types=1)")
    documents = [json.dumps(draw.json()).replace('"7"', '"2024-07-01 10:00:00"') for _ in range(4)]
    texts = ", ".join(f"$json${document}$json$" for document in documents)
    yield from reads(draw, f"SELECT CAST(arrayJoin([{texts}]), '{kind}') AS j", numpy_share=0)


def drawn_array(draw: Drawer, count: int) -> tuple[str, Any]:
    """A type that the driver wrote from NumPy arrays, and values for it."""

    def many(value: Callable[[], Any], gap: Any = None) -> list[Any]:
        share = draw.one_of(0, 0, 0.3)
        return [gap if draw.chance(share) else value() for _ in range(count)]

    def times() -> Any:
        moments = many(lambda: min(draw.naive_time(), datetime(2262, 1, 1)))
        index = pandas.DatetimeIndex(moments).as_unit(draw.one_of("s", "us", "ns"))
        whole_days = index.normalize() + pandas.Timedelta(hours=12)
        as_text = numpy.array([moment and f"{moment:%Y-%m-%d %X}" for moment in moments], object)
        seconds = numpy.arange(count) * 10**8
        in_utc = index.tz_localize("UTC").array
        return draw.one_of(index.values, whole_days.values, numpy.array(moments, object), as_text, seconds, in_utc)

    def numbers() -> Any:
        values = many(lambda: draw.random.randrange(-3, 300))
        whole = numpy.array([value or 0 for value in values], draw.one_of("int64", "int16", "bool"))
        return draw.one_of(whole, numpy.array(values, float) / 2, numpy.array(values, object), pandas.array(values))

    def texts() -> Any:
        values = many(lambda: draw.one_of("", "a", "é", "abc"))
        extension = pandas.array(values, draw.one_of("string", "category"))
        return draw.one_of(numpy.array(values, object), numpy.array(values, str), extension)

    zone = draw.one_of(*ZONES)
    name, values = draw.one_of(
        (draw.one_of("UInt8", "Int16", "UInt32", "Int64", "UInt64", "Float32", "Float64", "Bool"), numbers),
        (draw.one_of("String", "FixedString(3)"), texts),
        (draw.one_of("Date", "DateTime", f"DateTime('{zone}')", "DateTime64(3)", f"DateTime64(9, '{zone}')"), times),
    )
    name = f"Nullable({name})" if draw.chance(0.3) else name
    return f"LowCardinality({name})" if draw.chance(0.2) and "64(" not in name else name, values()


def insert_arrays(draw: Drawer) -> Steps:
    count = draw.one_of(0, 1, 5, 30)
    names, arrays = zip(*draw.some(lambda: drawn_array(draw, count), 1, 2))
    structure = ", ".join(f"c{at} {name}" for at, name in enumerate(names))
    settings = drawn_settings(draw, 0.1, insert_block_size=4) | {"use_numpy": draw.chance(0.97)}
    as_frame = draw.chance(0.6)
    if not as_frame and draw.chance(0.3):  # a type that it wrote value by value
        kind = draw.one_of(Kind("Decimal(9, 2)", lambda: Decimal("1.5")), Kind("Array(UInt8)", lambda: [1]))
        structure += f", other {kind.name}"
        arrays += (pandas.Series([kind.value() for _ in range(count)], dtype=object).to_numpy(),)

    def insert(side: Side) -> Any:
        given = [array.copy() for array in arrays]
        with side.hook(settings=settings).get_conn() as client:
            if not as_frame:
                return client.execute("INSERT INTO t VALUES", given, columnar=True)
            frame = pandas.DataFrame({f"c{at}": array for at, array in enumerate(given)} | {"spare": 1})
            return client.insert_dataframe("INSERT INTO t VALUES", frame)

    yield (structure, settings, as_frame, arrays), storing(structure, insert)
    yield from reads(draw, "SELECT * FROM t", numpy_share=0.8)


def parameters(draw: Drawer) -> Steps:
    kind = draw.kind()
    value = draw.one_of(*STRAYS) if draw.chance(0.3) else kind.value()
    # The driver cut a server-side parameter at the first quote, unless it was text or a sequence.
    # Nor could it read a Date32 after 2299, which only such a parameter can put there.
    is_whole = isinstance(value, (str, list, tuple)) or "'" not in str(value)
    if draw.chance(0.3) and is_whole and "Date32" not in kind.name:
        sql, settings = f"SELECT {{v:{kind.name}}} AS v, '%%'", {"server_side_params": True}
    else:
        forms = ["SELECT %(v)s AS v", "SELECT '5%%', toString(%(v)s) AS v", "SELECT 1 IN %(v)s AS v", "SELECT %(v)d"]
        sql, settings = draw.one_of(*forms, *forms, "SELECT '5%'", "SELECT %(w)s", "SELECT '%%' -- {a:b}"), {}
    params = draw.one_of(*[{"v": value}] * 8, {}, None)
    settings |= drawn_settings(draw)
    yield (sql, params, settings), lambda side: side.hook().execute(sql, params, True, settings=settings)


def external_table(draw: Drawer) -> Steps:
    kinds = draw.some(draw.kind, 1, 2)
    rows = drawn_rows(draw, kinds)
    if not rows and re.search("LowCardinality|Tuple", structure_of(kinds)):  # on which the driver failed
        return
    structure = [(f"c{at}", kind.name) for at, kind in enumerate(kinds)]
    data = [dict(zip(dict(structure), row)) for row in rows] if draw.chance(0.5) else rows
    options = {"types_check": draw.chance(0.2), "with_column_types": True}
    options["settings"] = {"allow_suspicious_low_cardinality_types": 1}

    def action(side: Side) -> Any:
        table = {"name": "given", "structure": structure, "data": copy.deepcopy(data)}
        return side.hook().execute("SELECT * FROM given", external_tables=[table], **options)

    yield (structure, options, data), action


STATEMENTS = [
    "SET max_block_size = 77",
    "SET readonly = 1",
    "SET readonly = 2",
    "SET date_time_input_format = 'best_effort_us'",
    "SET session_timezone = 'Asia/Tokyo'",
    "SET join_use_nulls = 1",
    "SET no_such_setting = 1",
    "SET param_p = 3",
    "USE system",
    "USE default",
    "use missing",
    "CREATE TEMPORARY TABLE kept (n UInt8)",
    "CREATE OR REPLACE TEMPORARY TABLE kept AS SELECT 5 AS n",
    "INSERT INTO kept VALUES (1), (2)",
    "DROP TABLE IF EXISTS kept",
    "INSERT INTO default.t VALUES (1, '03/04/2024 10:00:00')",
    "INSERT INTO t SELECT 2, toDateTime(9) AS format",
    "ALTER TABLE t DELETE WHERE n = 1 SETTINGS mutations_sync = 1",
    "TRUNCATE TABLE t",
    "OPTIMIZE TABLE t FINAL",
]
QUERIES = [
    "SELECT sum(n) FROM kept",
    "SELECT * FROM t ORDER BY n",
    "SELECT n, n, n + 1, 'a;b' FROM t WHERE n > 9",
    "SELECT t.n, u.n FROM t LEFT JOIN t AS u ON t.n = u.n + 9 WHERE t.n > 9",
    "WITH 1 AS totals SELECT totals, (1, 'a')::Tuple(a Int8, b String) LIMIT 0",
    "(SELECT 1 WHERE 0) UNION ALL (SELECT 2 WHERE 0)",
    "SELECT currentDatabase(), currentUser(), getSetting('max_block_size'), toDateTime(0), '%%'",
    "SELECT 1 AS format ORDER BY format DESC",
    "SELECT 'FORMAT JSON', {p:UInt8}",
    "SELECT NULL, [], toIntervalDay(1), map()",
    "SELECT throwIf(number = 150) FROM numbers(200) SETTINGS max_block_size = 100",
    "SELECT sumState(1)",
    "SELECT missing",
    "SHOW TABLES FROM default LIKE 'absent'",
    "SHOW CREATE TABLE t",
    "DESCRIBE t",
    "EXISTS TABLE kept",
    "CHECK TABLE t SETTINGS check_query_single_value_result = 1",
    "EXPLAIN SYNTAX SELECT 1",
]


def statement_list(draw: Drawer) -> Steps:
    def statement() -> str:
        text = draw.one_of(*draw.one_of(STATEMENTS, QUERIES))
        if text in QUERIES and "SETTINGS" not in text and draw.chance(0.3):
            text += draw.one_of(" FORMAT JSON", "\nformat CSV", " FORMAT Null", " FORMAT TSV SETTINGS max_threads = 1")
        before = draw.one_of("", "", "\n ", "-- it's\n", "/* SET /* a */ */", "#! x\n")
        if text.startswith("USE"):  # the driver took whatever followed the name for a part of it
            return before + text
        return before + text + draw.one_of("", "", ";", ";\n", "; -- done", " /* ; */")

    statements = draw.some(statement, 0, 6)
    user = draw.one_of({}, {}, {"login": "airflow", "password": "secret"}, {"login": "reader", "password": "secret"})
    connection = {**user, "settings": {"max_block_size": 55} if draw.chance(0.2) else {}}
    options = {"with_column_types": draw.chance(0.7), "columnar": draw.chance(0.2)}
    way = draw.one_of("hook", "client", "cursor")

    def action(side: Side) -> Any:
        server("CREATE OR REPLACE TABLE t (n UInt8, at DateTime) ENGINE = MergeTree ORDER BY n")
        if way == "hook":
            results = outcome(lambda: side.hook(**connection).execute(statements, **options))
        elif way == "client":
            with side.hook(**connection).get_conn() as client:
                results = [outcome(lambda text=text: client.execute(text, **options)) for text in statements]
        else:
            with side.module.ClickHouseDbApiHook(side.connection(**connection)).get_conn().cursor() as cursor:

                def fetched(text: str) -> Any:
                    return cursor.execute(text), cursor.description, cursor.rowcount, cursor.fetchone(), list(cursor)

                results = [outcome(fetched, text) for text in statements]
        return results, server("SELECT * FROM t ORDER BY ALL")

    yield (way, statements, connection, options), action


SCENARIOS = [*[insert_and_read] * 6, read_random, read_random, read_json, insert_arrays, insert_arrays]
SCENARIOS += [parameters, parameters, external_table, statement_list, statement_list]
