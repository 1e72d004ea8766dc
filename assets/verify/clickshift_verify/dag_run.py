"""Runs every task of a DAG in order, and writes down what each one did."""

from __future__ import annotations

from typing import Any

from . import ddl, received
from .job import JOB, Side
from .server import Refused, Stopped
from .tasks import Result
from .warehouse import Facet, Needs, Warehouse, brief
from .worker import DagRun, Worker

Observations = dict[str, dict[str, Any]]
NO_SANDBOX = "this system has no sandbox, so only SQL tasks are run; --no-sandbox runs this one too"


def observe(worker: Worker, warehouse: Warehouse, dag_id: str, needs: Needs, sources: ddl.Sources) -> Observations:
    """Adds to `needs` what this run lacked."""
    warehouse.prepare(needs)
    received.take(warehouse.address)
    run, observations = DagRun(dag_id, needs.connections), {}
    for task_id, task in worker.dags[dag_id].items():
        result = worker.run(run, task_id) if JOB.runs_python or task["is_only_sql"] else Result(obstacle=NO_SANDBOX)
        statements: list[received.Received] = []
        facets = _own_facets(result)
        try:
            if result.touched.has_called or result.touched.may_have_called:
                statements = received.take(warehouse.address)
                facets |= received.facets(warehouse.address, statements)
                if task["is_only_sql"] and not (statements and statements[-1].kind in received.QUERIES):
                    # Each driver makes up its own result for a command. A task that reads it shows the difference.
                    facets = {name: it for name, it in facets.items() if not name.startswith("XCom return_value")}
                written = {table for statement in statements for table in statement.writes}
                facets |= warehouse.changes(written, any(statement.reshapes for statement in statements))
                _learn(needs, result, statements, warehouse, sources)
        except (Stopped, Refused) as failure:
            cause = f" ({brief(failure)})" if isinstance(failure, Refused) else ""
            result.obstacle = f"the throwaway ClickHouse stopped{cause}, and was started afresh"
            warehouse.recover()
            warehouse.prepare(needs)
        run.stored[task_id], run.variables = result.xcoms, result.variables or run.variables
        if result.obstacle or result.error:
            run.unfinished.add(task_id)
        observations[task_id] = {
            "facets": facets,
            "error": result.error and brief(result.error),
            "obstacle": result.obstacle,
            "refusal": next((statement.error for statement in statements if statement.is_refused), None),
            "has_called": result.touched.has_called or bool(statements),
            "sites": sorted(result.touched.sites),
            "named_values": sorted(result.touched.named_values),
        }
    return observations


def _own_facets(result: Result) -> dict[str, Facet]:
    states = [state + (f" [{index}]" if index >= 0 else "") for index, state in result.states.items()]
    values = {"state": ", ".join(states), "connection": ", ".join(sorted(result.touched.connections))}
    values |= {f"XCom {key}": text for key, text in result.shown_xcoms.items()}
    for side in Side:
        values = {name: text.replace(f"{side.tree}/", "") for name, text in values.items()}
    return {name: {"columns": [], "rows": [[text]]} for name, text in values.items() if text}


def _learn(
    needs: Needs, result: Result, statements: list[received.Received], warehouse: Warehouse, sources: ddl.Sources
) -> None:
    needs.connections |= result.touched.connections
    needs.databases |= result.touched.missing_databases
    for statement in statements:
        needs.databases.update(filter(None, [statement.missing_database()]))
        missing = statement.missing_table()
        definition = missing and sources.definition(*missing)
        if definition and definition not in needs.tables:
            needs.tables.append(definition)
        reads, writes = statement.reads, statement.writes
        needs.rows |= {table for table in warehouse.empty if ".".join(table) in reads}
        warehouse.empty -= {table for table in warehouse.empty if ".".join(table) in writes}
