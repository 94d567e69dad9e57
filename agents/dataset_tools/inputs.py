"""The arguments of the SQL tools."""

from pydantic import BaseModel, Field

from knowledge.datasets.query_runner import MOST_ROWS


class NoArguments(BaseModel):
    pass


class DatasetArguments(BaseModel):
    collection: str = Field(description="The collection's technical name.")


class OfTable(DatasetArguments):
    table: str = Field(description="The table's name, as list_datasets gives it.")


class GetSchema(DatasetArguments):
    dataset: str | None = Field(None, description="One table or file. Without it, all tables are described.")


class DescribeTable(OfTable):
    sample_rows: int = Field(5, ge=0, le=50)


class GetSample(OfTable):
    rows: int = Field(10, ge=1, le=1000)
    random: bool = Field(False, description="Rows from anywhere in the table instead of its first ones.")


class ExecuteSql(DatasetArguments):
    sql: str = Field(description="One SELECT in DuckDB's dialect, optionally after WITH clauses.")
    limit: int = Field(100, ge=1, le=MOST_ROWS, description="The most rows to return.")


class SaveTransform(OfTable):
    query: str = Field(description="One SELECT over the table, and perhaps others of the collection.")
