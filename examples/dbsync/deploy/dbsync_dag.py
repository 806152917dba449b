"""Runs dbsync hourly on Airflow 3. The worker has the program on its PATH, and its variables."""

from datetime import datetime, timedelta, timezone

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG


def dbsync(task_id: str, arguments: str) -> BashOperator:
    # The run ID goes by the environment, so that the shell never reads it as code.
    return BashOperator(
        task_id=task_id,
        bash_command=f"dbsync {arguments}",
        env={"RUN_ID": "{{ run_id }}"},
        append_env=True,
    )


with DAG(
    dag_id="dbsync",
    schedule="@hourly",
    start_date=datetime(2026, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 3, "retry_delay": timedelta(minutes=5)},
):
    # A retry has the same run ID, and so does only the tables that are unfinished.
    dbsync("sync", 'run -id "$RUN_ID"') >> dbsync("check_freshness", "status")
