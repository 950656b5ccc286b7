from typing import Any

from django import template
from django.utils.http import urlencode

from reports.report import Column, Row, Table
from stats.bootstrap import Estimate

register = template.Library()
register.filter("query", urlencode)


@register.filter
def percent(rate: float) -> str:
    return f"{100 * rate:.1f}"


@register.filter
def cells(table: Table, row: Row) -> list[tuple[Column, Any]]:
    return list(zip(table.columns, row.cells, strict=True))


@register.inclusion_tag("reports/figure.html")
def figure(estimate: Estimate, unit: str) -> dict[str, Any]:
    low, high = estimate.interval or (0, 0)
    return {"estimate": estimate, "unit": unit, "low": low, "high": high, "width": high - low}
